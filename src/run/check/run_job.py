"""Does in PyTorch what a job does beyond plain operations, and reports as run_framework.py does.

Arguments: the stage, a scratch folder, the matrices' side, the GPU's index, this process's rank,
the number of ranks, and the folder to import from if that is first on the path. Standard input
holds two matrices as float32, and every result is their product.
"""

# ruff: noqa: E402
import sys

sys.path = [entry for entry in sys.path if entry]

import importlib
import os
import struct
import time
import traceback
from collections.abc import Callable, Iterator
from typing import Any

STAGE, SCRATCH = sys.argv[1:3]
SIDE, GPU, RANK, RANKS = map(int, sys.argv[3:7])
# An image of 3x224x224 goes with each row, so that the batches outgrow a container's 64 MiB.
IMAGE_FLOATS = 3 * 224 * 224

# Triton reads a kernel's source from its file. tl.dot would ask for tensor cores.
KERNEL = """
import triton
import triton.language as tl


@triton.jit
def product(left, right, result, SIDE: tl.constexpr):
    row, column, along = tl.program_id(0), tl.program_id(1), tl.arange(0, SIDE)
    terms = tl.load(left + row * SIDE + along) * tl.load(right + along * SIDE + column)
    tl.store(result + row * SIDE + column, tl.sum(terms, axis=0))
"""


def send(fields: "list[str]", payload: bytes = b"") -> None:
    message = b"\0".join([field.encode("utf-8", "replace") for field in fields] + [payload])
    message = struct.pack("=I", len(message)) + message
    while message:
        message = message[os.write(3, message) :]


def read_matrix(torch: Any, device: str) -> Any:
    values = struct.unpack(f"={SIDE * SIDE}f", sys.stdin.buffer.read(4 * SIDE * SIDE))
    return torch.tensor(list(values), device=device).reshape((SIDE, SIDE))


def run_compile(torch: Any, device: str) -> "Iterator[tuple[str, Callable[[], Any]]]":
    send(["step", "import triton"])
    send(["version", importlib.import_module("triton").__version__])
    left, right = read_matrix(torch, device), read_matrix(torch, device)

    def by_kernel() -> Any:
        with open(os.path.join(SCRATCH, "cudasmoke_kernel.py"), "w") as source:
            source.write(KERNEL)
        sys.path.append(SCRATCH)
        result = torch.zeros_like(left)
        kernel = importlib.import_module("cudasmoke_kernel").product
        kernel[(SIDE, SIDE)](left, right, result, SIDE)
        return result

    def by_compiler() -> Any:
        # A matmul would be left to cuBLAS, and nothing would be compiled.
        compiled = torch.compile(lambda a, b: (a[:, :, None] * b[None]).sum(1), fullgraph=True)
        result = compiled(left, right)
        if not importlib.import_module("torch._dynamo.utils").counters["stats"]["unique_graphs"]:
            raise RuntimeError("torch.compile is switched off, and compiled nothing")
        return result

    yield "Triton's kernel", by_kernel
    yield "torch.compile", by_compiler


def run_distributed(torch: Any, device: str) -> "Iterator[tuple[str, Callable[[], Any]]]":
    left, right = read_matrix(torch, "cpu"), read_matrix(torch, device)
    send(["step", "init_process_group"])
    meeting = "file://" + os.path.join(SCRATCH, "group")
    torch.distributed.init_process_group("nccl", meeting, rank=RANK, world_size=RANKS)
    version = torch.cuda.nccl.version()
    send(["version", ".".join(map(str, version)) if isinstance(version, tuple) else ""])

    def reduce() -> Any:
        share = torch.matmul(left.to(device)[:, RANK::RANKS], right[RANK::RANKS])
        torch.distributed.all_reduce(share)
        return share

    def load() -> Any:
        data = importlib.import_module("torch.utils.data")
        images = torch.zeros(1).expand(SIDE, IMAGE_FLOATS if RANK == 0 else 1)
        # A worker that has no room for its batch may hang, not die.
        loader = data.DataLoader(
            data.TensorDataset(left, images), SIDE // 4, num_workers=2, timeout=15
        )
        batches = list(loader)
        return torch.matmul(torch.cat([rows for rows, _ in batches]).to(device), right)

    yield "all_reduce", reduce
    yield "DataLoader", load


def send_mapped_files() -> None:
    with open("/proc/self/maps", "rb") as maps:
        paths = {line.split(None, 5)[-1].rstrip(b"\n") for line in maps if b".so" in line}
    send(["mapped"], b"\n".join(sorted(paths)))


def main() -> None:
    sys.path[:0] = sys.argv[7:]
    sys.argv = sys.argv[:1]
    send(["step", "import"])
    try:
        started = time.monotonic()
        torch = importlib.import_module("torch")
        send(["imported", str(int((time.monotonic() - started) * 1e9))])
        send(["step", "start-up"])
        torch.cuda.set_device(GPU)
        for name, operation in globals()["run_" + STAGE](torch, f"cuda:{GPU}"):
            send(["step", name])
            started = time.monotonic()
            result = operation()
            values = result.reshape(-1).tolist()
            place = ["gpu" if result.is_cuda else "cpu", str(result.device), "Tensor.device"]
            taken = str(int((time.monotonic() - started) * 1e9))
            send(["result", *place, taken], struct.pack(f"={len(values)}f", *values))
        send_mapped_files()
        send(["done"])
    except Exception as error:
        traceback.print_exc()
        send_mapped_files()
        send(["error", f"{type(error).__name__}: {error}"])
    os._exit(0)


main()
