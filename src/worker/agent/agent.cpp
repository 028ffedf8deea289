// The library that the driver loads into each traced process. It adds up CUPTI's records, and a
// thread of its own passes the sums on, so that little is lost when a process is killed.
#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "tables/slow_variables.hpp"
#include "worker/agent/ledger.hpp"
#include "worker/agent/process.hpp"

namespace cudasmoke::worker::agent {
namespace {

constexpr std::size_t buffer_bytes = std::size_t{1} << 20U;
/// The first kernel decides the verdict, so it is passed on sooner than the later ones.
constexpr int first_pause_ms = 20;
constexpr int pause_ms = 250;

struct Agent {
  const pid_t process = getpid();
  Activity cupti;
  std::atomic<std::uint64_t> lent = 0;
  std::atomic<std::uint64_t> returned = 0;
  sem_t aborting{};

  std::mutex records;  ///< guards the ledger against CUPTI's threads
  Ledger ledger{cupti};

  std::mutex turn;  ///< guards the rest, and our calls into CUPTI
  std::set<std::string> told_files;
  std::atomic<bool> recording = false;
  bool saw_kernel = false;

  std::atomic<bool> done = false;
};

/// Never freed: CUPTI's threads outlive static objects.
Agent* agent = nullptr;

void lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(buffer_bytes));
  *size = *buffer != nullptr ? buffer_bytes : 0;
  *most_records = 0;
  ++agent->lent;
}

void take_buffer(void* /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer,
                 std::size_t /*size*/, std::size_t filled) {
  const std::lock_guard lock(agent->records);
  KernelActivity* record = nullptr;
  while (agent->cupti.cuptiActivityGetNextRecord(buffer, filled, &record) == 0)
    agent->ledger.add(*record);
  std::free(buffer);
  ++agent->returned;
}

/// CUPTI has one listener, and a profiler inside the program takes our place without a word. So we
/// ask for the device records again, and see whether they come to us.
bool still_listening() {
  const auto dump = agent->cupti.cuptiActivityEnableAndDump;
  const auto returned = agent->returned.load();
  return dump == nullptr || dump(activity_kind::DEVICE) != 0 || agent->lent != returned;
}

void add_new_files(Strings& lines) {
  for (const auto& path : loaded_libraries()) {
    if (agent->told_files.insert(path).second) lines.push_back("library " + path);
  }
}

void finish(int exit_status, void* /*unused*/);

/// Passes on what has been recorded since the last time.
void report(bool last) {
  std::unique_lock lock(agent->records);
  const bool saw_device = agent->ledger.saw_device();
  lock.unlock();
  // OpenCL, which MPI may start, loads us too, and then there is no device until CUDA starts.
  const bool listening = agent->recording && (still_listening() || (!saw_device && !last));
  if (listening)
    agent->cupti.cuptiActivityFlushAll(last ? gpu::cupti::ACTIVITY_FLAG_FLUSH_FORCED : 0);
  lock.lock();
  auto lines = agent->ledger.take(last || !listening);
  const bool saw_kernel = agent->ledger.saw_kernel();
  const bool is_first_device = agent->ledger.saw_device() && !saw_device;
  lock.unlock();
  if (!listening && agent->recording.exchange(false)) lines.emplace_back("profiled");
  const bool is_first_kernel = listening && saw_kernel && !std::exchange(agent->saw_kernel, true);
  if (is_first_kernel) stop_recording_launches(agent->cupti);
  // Handlers run in the reverse order of their arrival, and ours must run before the driver's.
  if (!last && (is_first_kernel || is_first_device)) on_exit(finish, nullptr);
  add_new_files(lines);
  if (!tell(lines)) agent->done = true;
}

void finish(int exit_status, void* /*unused*/) {
  if (getpid() != agent->process) return;  // A forked child has our state, and no GPU.
  const std::lock_guard lock(agent->turn);
  if (agent->done) return;
  const bool started = driver_has_started();
  // Before the last report, since the question makes a record too.
  const int status = started && exit_status != 0 ? context_status() : 0;
  if (started) report(true);
  Strings lines;
  if (status != 0) lines.push_back("spoilt " + std::to_string(status));
  if (exit_status != 0) {
    const std::lock_guard records(agent->records);
    if (const auto error = agent->ledger.fatal_error()) lines.push_back(*error);
  }
  add_new_files(lines);
  if (!started || (agent->recording && agent->lent == agent->returned)) lines.emplace_back("end");
  tell(lines);
  agent->done = true;
}

/// Many programs abort on a CUDA error. The aborting thread may hold any lock, so it only wakes
/// ours, and waits for that no longer than a second.
void on_abort(int signal) {
  if (getpid() == agent->process && sem_post(&agent->aborting) == 0) {
    for (int left = 100; left > 0 && !agent->done && agent->recording; --left) poll(nullptr, 0, 10);
  }
  static_cast<void>(raise(signal));
}

void watch_for_abort() {
  struct sigaction action {};
  if (sigaction(SIGABRT, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return;
  action.sa_handler = on_abort;
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  sigaction(SIGABRT, &action, nullptr);
}

bool aborts_within(int milliseconds) {
  timespec until{};
  clock_gettime(CLOCK_REALTIME, &until);
  const auto nanoseconds = until.tv_nsec + milliseconds * 1'000'000L;
  until = {until.tv_sec + nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
  return sem_timedwait(&agent->aborting, &until) == 0;
}

void* keep_reporting(void* /*unused*/) {
  for (int pause = first_pause_ms; !aborts_within(pause);) {
    const std::lock_guard lock(agent->turn);
    if (agent->done || !agent->recording) return nullptr;
    // Before the first record, cuInit is still at work or has not been called.
    if (agent->lent > 0) report(false);
    if (agent->saw_kernel) pause = pause_ms;
  }
  finish(EXIT_FAILURE, nullptr);
  return nullptr;
}

void start_thread() {
  // The program's signals are for the program's threads.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  if (pthread_t thread{}; pthread_create(&thread, nullptr, keep_reporting, nullptr) == 0) {
    pthread_detach(thread);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void attach() {
  Strings lines{std::string("start ") + program_invocation_short_name};
  if (const char* const visible = std::getenv("CUDA_VISIBLE_DEVICES")) {
    lines.push_back(std::string("visible ") + visible);
  }
  for (const auto& row : tables::slow_variables) {
    const std::string name(row.name);
    if (const char* const value = std::getenv(name.c_str()))
      lines.push_back("variable " + name + " " + value);
  }
  if (!tell(lines)) return;
  agent = new Agent;
  const auto problem = start_recording(agent->cupti, lend_buffer, take_buffer);
  agent->recording = problem.empty();
  on_exit(finish, nullptr);
  if (!agent->recording) return static_cast<void>(tell({"blind " + problem}));
  if (records_single_calls(agent->cupti)) tell({"waits 0 0"});
  sem_init(&agent->aborting, 0, 0);
  start_thread();
  watch_for_abort();
}

}  // namespace
}  // namespace cudasmoke::worker::agent

// NOLINTNEXTLINE(readability-identifier-naming): the driver's name for it.
extern "C" int InitializeInjection() {
  static std::atomic_flag called;
  if (!called.test_and_set()) cudasmoke::worker::agent::attach();
  return 1;
}
