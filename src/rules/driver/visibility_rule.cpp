#include <fmt/format.h>

#include "rules/advice/remedies.hpp"
#include "rules/install/rules.hpp"

namespace cudasmoke::rules {
namespace {

constexpr const char* visible_devices = "CUDA_VISIBLE_DEVICES";

/// The number that starts the entry, as the driver reads it: "1gpu" is 1.
std::optional<std::int64_t> leading_index(const std::string& entry) {
  const auto text = trim(entry, " \t+");
  return to_integer(text.substr(0, text.find_first_not_of("0123456789")));
}

bool is_uuid(const std::string& entry) {
  return entry.starts_with("GPU-") || entry.starts_with("MIG-");
}

/// Whether the entry names a GPU. Unknown when that takes a list of GPUs that we do not have.
std::optional<bool> names_a_gpu(const Diagnosis& diagnosis, const std::string& entry) {
  const auto& gpus = diagnosis.facts.nvml.or_empty().gpus;
  const auto index = leading_index(entry);
  if (!index && !is_uuid(entry)) return false;
  if (index == 0) return true;
  if (gpus.empty()) return std::nullopt;
  if (index) return static_cast<std::size_t>(*index) < gpus.size();
  if (entry.starts_with("GPU-")) {
    return std::ranges::count_if(gpus, [&](const NvmlGpu& gpu) {
             return lower(gpu.uuid).starts_with(lower(entry));
           }) == 1;
  }
  if (std::ranges::none_of(gpus, &NvmlGpu::mig_enabled)) return false;
  return std::nullopt;
}

struct Hiding {
  std::string why;  ///< empty when the value hides nothing
  bool certain = true;
};

Hiding judge_visible_devices(const Diagnosis& diagnosis, const std::string& value) {
  if (trim(value).empty()) return {"it is empty, which is not the same as unset"};
  const auto entries = split(value, ",", EmptyParts::keep);
  const auto first = names_a_gpu(diagnosis, entries.front());
  if (first == false) {
    if (lower(value) == "all") return {"only NVIDIA_VISIBLE_DEVICES accepts \"all\""};
    const bool well_formed = leading_index(entries.front()) || is_uuid(entries.front());
    return {well_formed ? fmt::format("there is no GPU {}", entries.front())
                        : fmt::format("{} is neither a GPU's index nor its UUID",
                                      shell_word(entries.front()))};
  }
  Strings seen;
  for (const auto& entry : entries) {
    // The driver ignores everything from the first entry that names no GPU.
    if (names_a_gpu(diagnosis, entry) == false) break;
    const auto index = leading_index(entry);
    const auto key = index ? std::to_string(*index) : entry;
    if (contains(seen, key)) return {fmt::format("it names GPU {} twice", key)};
    seen.push_back(key);
  }
  if (!first) return {fmt::format("the driver finds no GPU {}", entries.front()), false};
  return {};
}

/// The GPUs that the value was meant to name: "0,0", "[0, 1]" and "cuda:0" all say which.
std::string intended_list(const Diagnosis& diagnosis, const std::string& value) {
  Strings kept;
  for (auto entry :
       split(replace_all(lower(value).starts_with("cuda:") ? lower(value) : value, "cuda:", ""),
             ", ;[]()'\"\r\n")) {
    if (const auto index = leading_index(entry)) entry = std::to_string(*index);
    if (names_a_gpu(diagnosis, entry).value_or(true)) add_once(kept, entry);
  }
  return join(kept, ",");
}

const char* scheduler_of(const Environment& environment) {
  if (environment.contains("SLURM_JOB_ID")) return "Slurm (--gres=gpu:1)";
  if (environment.contains("PBS_JOBID")) return "PBS (-l select=1:ngpus=1)";
  return environment.contains("LSB_JOBID") ? "LSF (-gpu num=1)" : nullptr;
}

}  // namespace

void check_visible_devices(Diagnosis& diagnosis) {
  if (!diagnosis.environment.contains(visible_devices) || reached_gpu(diagnosis)) return;
  const auto value = variable(diagnosis.environment, visible_devices);
  const auto refused = diagnosis.failures(cuda_status({status::no_device, status::invalid_device}));
  const auto hiding = judge_visible_devices(diagnosis, value);
  const bool open_question = std::ranges::any_of(
      refused, [&](const Stage* stage) { return !diagnosis.is_covered(*stage); });
  if (hiding.why.empty() || (!hiding.certain && !open_question)) return;

  auto cause = new_cause(
      Code::devices_hidden,
      fmt::format("{}={} hides every GPU: {}", visible_devices, shell_word(value), hiding.why),
      visible_devices);
  const auto count = diagnosis.facts.nvml.or_empty().gpus.size();
  if (count > 0)
    add_evidence(cause, "present",
                 count == 1 ? "1 GPU, with index 0"
                            : fmt::format("{} GPUs, with indices 0 to {}", count, count - 1));
  add_evidence(cause, "required",
               "distinct indices or UUIDs separated by commas, or the variable unset");
  add_symptom(cause, refused);

  const auto intended = intended_list(diagnosis, value);
  if (!intended.empty() && intended != value) {
    offer(cause,
          Remedy{"Name each GPU once, by its index or UUID, here and where the variable is set.",
                 Change{.set = {{visible_devices, intended}}}});
  }
  if (const char* const scheduler = scheduler_of(diagnosis.environment)) {
    advise(cause, fmt::format("Ask {} for a GPU, and leave the variable as the scheduler sets it. "
                              "The node's other GPUs belong to other jobs.",
                              scheduler));
  } else {
    offer(cause, Remedy{"Unset the variable, here and in the start-up file or script that sets it.",
                        Change{.unset = {visible_devices}}});
    advise(cause, "Set the variable to GPUs from this list.", {"nvidia-smi -L"});
  }
  diagnosis.add(std::move(cause), refused);
}

}  // namespace cudasmoke::rules
