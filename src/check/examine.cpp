#include "check/examine.hpp"

#include <fmt/format.h>

#include <future>

#include "check/gather.hpp"
#include "check/nvcc_stage.hpp"
#include "check/supervise.hpp"

namespace cudasmoke::check {
namespace {

/// The stages that workers run, in their fixed order.
Result<Strings> worker_stages(const Options& options, const Libraries& libraries) {
  if (options.stages.empty()) return libraries.stages;
  Strings stages;
  for (const auto& name : default_stages()) {
    // The nvcc stage learns of the GPUs from the device stage.
    const bool implied = name == "device" && contains(options.stages, "nvcc");
    if (!contains(options.stages, name) && !implied) continue;
    if (!contains(libraries.stages, name)) {
      return Problem{fmt::format("{} does not use the library that the {} stage checks",
                                 options.target.path, name)};
    }
    stages.push_back(name);
  }
  return stages;
}

/// Someone who leaves a stage out may well not have its library, and that is no fault.
void forget_unused_libraries(const Strings& stages, Libraries& libraries) {
  const bool cudnn_uses_cublas = contains(stages, "conv") && libraries.named("libcudnn.so.8");
  std::erase_if(libraries.resolutions, [&](const Resolution& library) {
    return library.stage != "device" && !contains(stages, library.stage) &&
           !(library.stage == "matmul" && cudnn_uses_cublas);
  });
}

/// A worker that crashes has no chance to ask a library for its version; its file may tell.
void add_versions_from_files(Record& record) {
  for (auto& stage : record.stages) {
    for (auto& mapped : stage.libraries) {
      for (const auto& library : record.facts.libraries->resolutions) {
        if (!mapped.version && library.chosen && library.chosen->real_path == mapped.path) {
          mapped.version = library.chosen->version;
        }
      }
    }
  }
}

}  // namespace

Result<Record> examine(const Options& options, Facts surveyed) {
  Record record{.facts = std::move(surveyed)};
  if (!record.facts.libraries) {
    record.stages.push_back({.name = "device"});
    fail(record.stages.back(), {.kind = FailureKind::crash,
                                .library = "cudasmoke",
                                .step = "the survey of the host",
                                .message = "failed: " + record.facts.libraries.reason()});
    return record;
  }
  if (const auto& program = record.facts.libraries->program;
      program && program->state != FileState::usable) {
    return Problem{fmt::format("--program {} {}", options.target.path, program->problem)};
  }
  const auto stages = worker_stages(options, *record.facts.libraries);
  if (!stages) return stages.error();
  forget_unused_libraries(*stages, *record.facts.libraries);

  auto toolchain = std::async(std::launch::async, ask_compilers, record.facts.toolchain.or_empty(),
                              options.environment);
  if (const auto problem = run_on_gpus(options, *stages, record)) return *problem;
  if (record.facts.toolchain) record.facts.toolchain = toolchain.get();
  add_versions_from_files(record);
  if (contains(options.stages, "nvcc")) run_nvcc_stage(options, record);
  return record;
}

}  // namespace cudasmoke::check
