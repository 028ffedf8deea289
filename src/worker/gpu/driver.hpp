#pragma once

#include <cstddef>
#include <cstdint>

#include "catalog/status_names.hpp"
#include "worker/gpu/library.hpp"

namespace cudasmoke::worker::gpu {

using Address = unsigned long long;  ///< CUdeviceptr

// Optional here means that only the benchmarks call it, or that old drivers lack it.
#define CUDASMOKE_DRIVER_SYMBOLS(X)                                                         \
  X(required, cuInit, int(unsigned))                                                        \
  X(required, cuDriverGetVersion, int(int*))                                                \
  X(required, cuDeviceGetCount, int(int*))                                                  \
  X(required, cuDeviceGet, int(int*, int))                                                  \
  X(required, cuDeviceGetName, int(char*, int, int))                                        \
  X(optional, cuDeviceGetUuid, int(void*, int))                                             \
  X(optional, cuDeviceGetUuid_v2, int(void*, int))                                          \
  X(required, cuDeviceGetPCIBusId, int(char*, int, int))                                    \
  X(required, cuDeviceTotalMem_v2, int(std::size_t*, int))                                  \
  X(required, cuDeviceGetAttribute, int(int*, int, int))                                    \
  X(required, cuDeviceCanAccessPeer, int(int*, int, int))                                   \
  X(required, cuDevicePrimaryCtxRetain, int(void**, int))                                   \
  X(required, cuCtxSetCurrent, int(void*))                                                  \
  X(required, cuCtxSynchronize, int())                                                      \
  X(required, cuMemGetInfo_v2, int(std::size_t*, std::size_t*))                             \
  X(required, cuMemAlloc_v2, int(Address*, std::size_t))                                    \
  X(required, cuMemFree_v2, int(Address))                                                   \
  X(required, cuMemsetD8_v2, int(Address, unsigned char, std::size_t))                      \
  X(required, cuMemcpyHtoD_v2, int(Address, const void*, std::size_t))                      \
  X(required, cuMemcpyDtoH_v2, int(void*, Address, std::size_t))                            \
  X(optional, cuMemcpyDtoDAsync_v2, int(Address, Address, std::size_t, void*))              \
  X(optional, cuMemHostAlloc, int(void**, std::size_t, unsigned))                           \
  X(optional, cuMemFreeHost, int(void*))                                                    \
  X(optional, cuMemcpyHtoDAsync_v2, int(Address, const void*, std::size_t, void*))          \
  X(optional, cuMemcpyDtoHAsync_v2, int(void*, Address, std::size_t, void*))                \
  X(optional, cuMemcpyPeerAsync, int(Address, void*, Address, void*, std::size_t, void*))   \
  X(optional, cuCtxEnablePeerAccess, int(void*, unsigned))                                  \
  X(optional, cuStreamWaitEvent, int(void*, void*, unsigned))                               \
  X(required, cuPointerGetAttribute, int(void*, int, Address))                              \
  X(required, cuStreamCreate, int(void**, unsigned))                                        \
  X(required, cuStreamDestroy_v2, int(void*))                                               \
  X(required, cuEventCreate, int(void**, unsigned))                                         \
  X(required, cuEventDestroy_v2, int(void*))                                                \
  X(required, cuEventRecord, int(void*, void*))                                             \
  X(required, cuEventSynchronize, int(void*))                                               \
  X(optional, cuEventQuery, int(void*))                                                     \
  X(required, cuEventElapsedTime, int(float*, void*, void*))                                \
  X(required, cuModuleLoadData, int(void**, const void*))                                   \
  X(required, cuModuleUnload, int(void*))                                                   \
  X(required, cuModuleGetFunction, int(void**, void*, const char*))                         \
  X(required, cuLaunchKernel,                                                               \
    int(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, \
        void**, void**))

#define CUDASMOKE_DRIVER_CONSTANTS(X) \
  X(POINTER_ATTRIBUTE_CONTEXT, 1)     \
  X(POINTER_ATTRIBUTE_MEMORY_TYPE, 2) \
  X(EVENT_BLOCKING_SYNC, 1)           \
  X(EVENT_DISABLE_TIMING, 2)          \
  X(MEMORYTYPE_DEVICE, 2)

namespace cu {
enum : int { CUDASMOKE_DRIVER_CONSTANTS(CUDASMOKE_CONSTANT) };
inline constexpr int out_of_memory = 2;
inline constexpr int device_unavailable = 46;
inline constexpr int no_device = 100;
inline constexpr int jit_disabled = 223;
inline constexpr int not_ready = 600;
inline constexpr int peer_access_already_enabled = 704;
}  // namespace cu

struct Driver : Library {
  Driver(const std::string& soname, const Journal& journal)
      : Library(soname, journal, driver_status_name) {}
  CUDASMOKE_DRIVER_SYMBOLS(CUDASMOKE_BIND)
};

}  // namespace cudasmoke::worker::gpu
