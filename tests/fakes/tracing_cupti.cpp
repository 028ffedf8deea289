// A libcupti that, like the real one, has one listener and hands over records when it is flushed.
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string_view>

#include "worker/agent/activity.hpp"

using namespace cudasmoke::worker::agent;

namespace {

union Entry {
  KernelActivity kernel;
  DeviceActivity device;
  CopyActivity copy;
  MemoryActivity memory;
  CallActivity call;
};

std::mutex one_at_a_time;
BufferRequest request = nullptr;
BufferReturn give_back = nullptr;
std::uint8_t* buffer = nullptr;
std::size_t room = 0;
std::size_t filled = 0;
constexpr std::array call_names{"__cudaLaunchKernel_v13000", "cudaEventQuery_v3020",
                                "cudaMalloc_v3020", "cudaDeviceSynchronize_v3020",
                                "cudaHostAlloc_v3020"};
std::array<std::atomic<bool>, call_names.size() + 1> recorded_calls;

void flush() {
  if (buffer != nullptr) give_back(nullptr, 0, std::exchange(buffer, nullptr), room, filled);
}

void add(const Entry& entry) {
  const std::lock_guard lock(one_at_a_time);
  if (request == nullptr) return;
  if (entry.call.kind == activity_kind::RUNTIME && !recorded_calls.at(entry.call.call)) return;
  if (filled + sizeof entry > room) flush();
  if (std::size_t most = 0; buffer == nullptr) {
    request(&buffer, &room, &most);
    filled = 0;
  }
  std::memcpy(buffer + filled, &entry, sizeof entry);
  filled += sizeof entry;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int cuptiGetTimestamp(std::uint64_t* now) {
  *now = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  return 0;
}

/// A kernel that has just ended. Some names stand for a copy of a megabyte, or for a wait.
void fake_work(const char* name, std::uint32_t gpu, std::uint64_t nanoseconds) {
  std::uint64_t now = 0;
  cuptiGetTimestamp(&now);
  const std::string_view kind(name);
  if (kind == "wait") return add({.call = {activity_kind::RUNTIME, 4, now - nanoseconds, now}});
  if (kind == "upload" || kind == "download") {
    return add({.copy = {.kind = activity_kind::MEMCPY,
                         .direction = static_cast<std::uint8_t>(kind == "upload" ? copy_to_device
                                                                                 : copy_to_host),
                         .source = static_cast<std::uint8_t>(kind == "upload" ? memory_kind_pageable
                                                                              : memory_kind_device),
                         .bytes = 1'000'000,
                         .start = now - nanoseconds,
                         .end = now,
                         .device = gpu + 100}});
  }
  add({.kernel = {.kind = cudasmoke::worker::gpu::cupti::ACTIVITY_KIND_CONCURRENT_KERNEL,
                  .start = now - nanoseconds,
                  .end = now,
                  .device = gpu + 100,
                  .grid = {5, 5, 1},
                  .name = name}});
}

void fake_launch(const char* name, std::uint32_t gpu) {
  fake_work(name, gpu, 100 * std::strlen(name));
}

/// Frees for a negative size.
void fake_allocate(std::uint32_t gpu, long bytes) {
  add({.memory = {.kind = activity_kind::MEMORY2,
                  .operation = bytes > 0 ? memory_allocation : 2,
                  .memory_kind = memory_kind_device,
                  .bytes = static_cast<std::uint64_t>(std::abs(bytes)),
                  .device = gpu + 100}});
}

void fake_call(std::uint32_t call, std::uint32_t status) {
  std::uint64_t now = 0;
  cuptiGetTimestamp(&now);
  add({.call = {.kind = activity_kind::RUNTIME,
                .call = call,
                .start = now,
                .end = now,
                .status = status}});
}

int cuptiGetCallbackName(int /*domain*/, std::uint32_t call, const char** name) {
  if (call == 0 || call > call_names.size()) return 1;
  *name = call_names.at(call - 1);
  return 0;
}

int cuptiActivityEnableDriverApi(std::uint32_t /*call*/, std::uint8_t /*wanted*/) { return 0; }

int cuptiActivityEnableRuntimeApi(std::uint32_t call, std::uint8_t wanted) {
  recorded_calls.at(call) = wanted != 0;
  return 0;
}

int cuptiActivityRegisterCallbacks(BufferRequest new_request, BufferReturn new_give_back) {
  const std::lock_guard lock(one_at_a_time);
  request = new_request;
  give_back = new_give_back;
  return 0;
}

int cuptiActivityEnableAndDump(int kind) {
  // Until CUDA has started, there is no device to tell of.
  if (std::getenv("FAKE_OPENCL_FIRST") != nullptr) return 0;
  for (std::uint32_t gpu = 0; gpu < 2 && kind == activity_kind::DEVICE; ++gpu) {
    Entry entry{.device = {.kind = activity_kind::DEVICE,
                           .multiprocessors = 100,
                           .id = gpu + 100,
                           .name = "Fake GPU"}};
    entry.device.uuid.fill(static_cast<std::uint8_t>(0x11 * (gpu + 1)));
    add(entry);
  }
  return 0;
}

int cuptiActivityEnable(int kind) { return cuptiActivityEnableAndDump(kind); }

int cuptiActivityFlushAll(std::uint32_t) {
  const std::lock_guard lock(one_at_a_time);
  flush();
  return 0;
}

int cuptiActivityGetNextRecord(std::uint8_t* bytes, std::size_t size, Entry** entry) {
  *entry = *entry == nullptr ? reinterpret_cast<Entry*>(bytes) : *entry + 1;
  return reinterpret_cast<std::uint8_t*>(*entry) < bytes + size ? 0 : 12;
}
}
// NOLINTEND(readability-identifier-naming)
