#pragma once

#include <functional>
#include <string>

#include "base/result.hpp"
#include "os/child.hpp"
#include "record/record.hpp"

namespace cudasmoke::run {

/// Which fixes are rehearsed after a failure.
enum class Trials {
  none,
  all,
  environment,  ///< only those that leave the install as it is, until no error is left
};

struct Options {
  /// The cudasmoke program, which is executed again as each worker.
  std::string program = "/proc/self/exe";
  Environment environment = os::current_environment();
  std::string directory;  ///< where the work runs; empty: here
  Target target;
  int pid = 0;        ///< the process whose environment, directory and interpreter are checked
  Strings stages;     ///< empty: those that the target uses
  Strings selection;  ///< of GPUs; empty: all
  Strings also_needed;
  Strings expectations;     ///< the terms of --expect
  os::Seconds timeout{60};  ///< for each stage
  bool always_search = false;
  bool may_choose_python = false;  ///< the one on PATH, where the system has no toolkit
  Trials trials = Trials::all;
  bool even_if_busy = false;  ///< load a GPU that another job is using
  bool before_load = false;   ///< look first at who uses each GPU, and leave a job's alone
  Strings spared;             ///< the UUIDs of those
  /// Told which of the driver's GPUs are checked, as soon as it has listed them.
  std::function<void(const Strings& uuids, const std::vector<int>& indices)> gpus_chosen =
      [](const Strings&, const std::vector<int>&) {};
  /// Told, from any thread, that a worker has made its context.
  std::function<void()> context_made = [] {};
  /// Told what the user should know before the run has ended.
  std::function<void(const std::string& sentence)> notice = [](const std::string&) {};
  /// Told what is going on, from any thread, and "" when that is over.
  std::function<void(const std::string& activity)> progress = [](const std::string&) {};

  /// Whether to see who uses the GPUs, and how much, before our own stages do.
  bool watches_use() const { return before_load || pid != 0; }
};

/// Inspects the host, runs the stages, and diagnoses. A problem means that the options are wrong.
Result<Record> check(const Options& options);

/// What `check` does, for a caller that has more to do in the same place.
using Check = std::function<Result<Record>(const Options&)>;

/// Calls `work` as the user of `options.pid`, with options that hold that process's environment.
Result<Record> in_workplace(
    const Options& options,
    const std::function<Result<Record>(const Options&, const Check&)>& work);

}  // namespace cudasmoke::run
