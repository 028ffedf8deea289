#include "machine.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <mutex>
#include <optional>
#include <sstream>
#include <thread>
#include <utility>

#include "card.hpp"

namespace fake {

namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// The time on the host's clock and on the GPU's, when work was first queued after a wait.
thread_local std::optional<std::pair<Clock::time_point, double>> busy_since;

void take_time(const std::string& kind) {
  const int turn = kind.starts_with("serial") ? open(std::getenv("FAKE_LOG"), O_CREAT, 0600) : -1;
  flock(turn, LOCK_EX);
  std::this_thread::sleep_for(
      std::chrono::milliseconds(std::stoi(kind.substr(kind.find(':') + 1))));
  close(turn);
}

}  // namespace

double& gpu_time() {
  thread_local double seconds = 1;
  if (!busy_since) busy_since = {Clock::now(), seconds};
  return seconds;
}

double speed() {
  static const bool dips =
      !fault("dip").empty() &&
      mkdir((std::getenv("FAKE_LOG") + std::string(".dip")).c_str(), 0700) == 0;
  return setting(dips ? "dip" : "speed", 100) / 100.0;
}

void catch_up() {
  const double now = gpu_time();
  const auto [host, gpu] = *std::exchange(busy_since, std::nullopt);
  if (number("FAKE_REAL_TIME", 0) != 0) std::this_thread::sleep_until(host + Seconds(now - gpu));
}

int number(const char* variable, int otherwise) {
  const char* const text = std::getenv(variable);
  return text != nullptr ? std::atoi(text) : otherwise;
}

std::atomic<int>& current_gpu() {
  static std::atomic gpu = -1;
  return gpu;
}

std::atomic<bool>& has_context() {
  static std::atomic made = false;
  return made;
}

std::vector<Kernel>& kernels() {
  static std::vector<Kernel> launched;
  return launched;
}

void log(const std::string& line) {
  if (const char* const path = std::getenv("FAKE_LOG")) {
    std::ofstream(path, std::ios::app) << line + "\n";
  }
}

std::string fault(const std::string& call, int gpu) {
  const bool in_warm_up =
      syscall(SYS_gettid) != getpid() && std::getenv("FAKE_THREAD_FAULTS") != nullptr;
  const char* const all = std::getenv(in_warm_up ? "FAKE_THREAD_FAULTS" : "FAKE_FAULTS");
  std::istringstream entries(all != nullptr ? all : "");
  for (std::string entry; std::getline(entries, entry, ',');) {
    if (!entry.starts_with(call + "=")) continue;
    const auto at = entry.find('@');
    if (at != std::string::npos && std::stoi(entry.substr(at + 1)) != gpu) continue;
    return entry.substr(0, at).substr(call.size() + 1);
  }
  return "";
}

int enter(const std::string& call) {
  const auto kind = fault(call);
  if (kind.empty()) return 0;
  if (kind.starts_with("slow:") || kind.starts_with("serial:")) {
    take_time(kind);
    return 0;
  }
  std::fprintf(stderr, "last words of %s\n", call.c_str());
  if (kind == "abort") std::abort();
  if (kind == "sigbus") std::raise(SIGBUS);
  if (kind == "freeze") std::raise(SIGSTOP);
  if (kind == "kill-parent" && kill(getppid(), SIGKILL) == 0) pause();
  if (kind == "exit") std::exit(0);
  if (kind == "hang") {
    log("hang " + std::to_string(getpid()));
    std::signal(SIGINT, SIG_IGN);
    std::signal(SIGTERM, SIG_IGN);
    while (true) pause();
  }
  return std::atoi(kind.c_str());
}

void deliver(const std::string& call, std::vector<float> values, void* output) {
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  const auto kind = fault(call);
  if (kind == "wrong") values.back() += 0.05F;
  if (kind == "nan") values[values.size() / 2] = std::nanf("");
  if (kind != "idle") std::memcpy(output, values.data(), values.size() * sizeof(float));
  if (kind != "cpu") kernels().push_back({call + "_kernel", std::uint32_t(current_gpu())});
}

}  // namespace fake
