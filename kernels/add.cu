// add.ptx as machine code, for users who switch the driver's compiler off (CUDA_DISABLE_PTX_JIT).
extern "C" __global__ void cudasmoke_add(int a, int b, int* sum) { *sum = a + b; }
