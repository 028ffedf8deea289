#pragma once

#include "record/json_types.hpp"
#include "record/protocol.hpp"

// The keys of each struct, in the order in which they are written. Those of a record are fixed, and
// tests/snapshots pins them: a member that is renamed keeps its key as `Field("key", it.member)`.
namespace cudasmoke {

#define KEY(member) Field(#member, it.member)
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type.
#define KEYS(Type, ...) \
  inline void map_json(Mapper& mapper, [[maybe_unused]] Type& it) { mapper.object({__VA_ARGS__}); }

/// Any word is allowed here, since a later release may know more kinds of install.
inline void map_json(Mapper& mapper, Layout& layout) {
  map_json(mapper, layout, static_cast<std::size_t>(Layout::none));
}

inline void map_json(Mapper& mapper, PythonKind& kind) {
  map_json(mapper, kind, static_cast<std::size_t>(PythonKind::plain));
}

inline void map_json(Mapper& mapper, SkipReason& reason) {
  map_json(mapper, reason, static_cast<std::size_t>(SkipReason::cut_short));
}

inline void map_json(Mapper& mapper, Damage& damage) {
  map_json(mapper, damage, static_cast<std::size_t>(Damage::malformed));
}

KEYS(Target, KEY(kind), KEY(path), KEY(automatic), KEY(script_folder), KEY(frameworks))
KEYS(GpuCode, KEY(capability), KEY(ptx), KEY(exact))
KEYS(LibraryFile, KEY(path), KEY(real_path), KEY(link_target), KEY(source), KEY(state),
     KEY(problem), KEY(denied), KEY(soname), KEY(version), KEY(cuda_major), KEY(stub),
     KEY(executable_stack), KEY(trusted), KEY(writable), KEY(environment), KEY(needed),
     KEY(gpu_code), KEY(stray), KEY(damage).only_if(it.damage.has_value()))
KEYS(Refused, KEY(path), KEY(why))
KEYS(SearchStep, KEY(source), KEY(folders))
KEYS(MissingSymbol, KEY(symbol), KEY(provider))
KEYS(Resolution, KEY(name), KEY(needed_by), KEY(stage), KEY(need), KEY(opened_later), KEY(chosen),
     KEY(passed_over), KEY(hidden), KEY(searched), KEY(missing_symbols), KEY(only_logged))
KEYS(PlugIn, KEY(path), KEY(cuda), KEY(gpu_code), KEY(unloadable))
KEYS(Libraries, KEY(cuda), KEY(other_runtimes), KEY(stages), KEY(target_folders), KEY(program),
     KEY(program_missing_symbols), KEY(resolutions), KEY(plug_ins), KEY(no_cuda))
KEYS(Search, KEY(copies), KEY(loader_configuration), KEY(complete))
KEYS(System, KEY(distribution), KEY(distribution_like), KEY(distribution_version), KEY(kernel),
     KEY(architecture), KEY(glibc), KEY(container), KEY(wsl), KEY(jetson), KEY(secure_boot),
     KEY(suspend_count), KEY(address_space_limit), KEY(user), KEY(home), KEY(root), KEY(iommu),
     KEY(product))
KEYS(PcieLink, KEY(generation), KEY(width))
KEYS(PciDevice, KEY(address), KEY(device_id), KEY(nvswitch), KEY(driver), KEY(answers),
     KEY(set_aside), KEY(unassigned_memory), KEY(slot))
KEYS(KernelModule, KEY(version), KEY(open), KEY(uvm_major), KEY(gpus), KEY(nvswitches))
KEYS(ModulesOnDisk, KEY(kernels), KEY(path), KEY(version), KEY(open), KEY(server_packages),
     KEY(branchless_packages))
KEYS(DeviceNode, KEY(path), KEY(character_device), KEY(major), KEY(mode), KEY(group),
     KEY(open_error))
inline void map_json(Mapper& mapper, ErrorCounters& it) {
  mapper.object({KEY(ecc_corrected), KEY(ecc_uncorrected), KEY(rows_remapped_corrected),
                 KEY(rows_remapped_uncorrected), KEY(pcie_replays), KEY(repair_pending),
                 KEY(remap_failed), KEY(pages_retired_corrected), KEY(pages_retired_uncorrected),
                 KEY(nvlink_retries), KEY(nvlink_recoveries), KEY(brake_ns)});
  // A flag that is left out is not false. Without their counts, the repairs are not read.
  if (mapper.reading && !(mapper.has("repair_pending") && mapper.has("remap_failed")))
    it.rows_remapped_corrected = it.pages_retired_corrected = std::nullopt;
}
KEYS(CardReport, KEY(counters), KEY(lifetime_ecc_corrected), KEY(lifetime_ecc_uncorrected),
     KEY(lifetime_sram_uncorrected), KEY(sram_threshold_exceeded), KEY(recovery_action),
     KEY(inforom_corrupt), KEY(clock_reasons), KEY(link), KEY(best_link), KEY(nvlinks),
     KEY(nvlinks_up), KEY(fabric), KEY(fabric_status), KEY(fabric_health), KEY(virtualisation),
     KEY(c2c), KEY(nvlink_rate), KEY(nvlink_ends), KEY(vbios), KEY(statuses))
KEYS(GpuProcess, KEY(pid), KEY(name), KEY(user), KEY(bytes), KEY(computes), KEY(draws))
KEYS(Occupancy, KEY(processes), KEY(unlisted_bytes), KEY(display), KEY(utilisation))
KEYS(NvmlGpu, KEY(status), KEY(uuid), KEY(name), KEY(capability), KEY(memory_bytes),
     KEY(free_bytes), KEY(processes), KEY(mig_enabled), KEY(mig_instances), KEY(pci_address),
     KEY(occupancy), KEY(report))
KEYS(Nvml, KEY(status), KEY(driver), KEY(gpus))
KEYS(Toolkit, KEY(root), KEY(layout), KEY(version), KEY(named_by), KEY(exists), KEY(nvcc),
     KEY(nvcc_version), KEY(libdevice), KEY(newest_gcc), KEY(library_folders), KEY(installer))
KEYS(CudnnHeader, KEY(path), KEY(version))
KEYS(Compiler, KEY(path), KEY(version))
KEYS(Toolchain, KEY(toolkits), KEY(cudnn_headers), KEY(host_compiler), KEY(other_compilers),
     KEY(xla_data_folder), KEY(xla_finds_libdevice))

KEYS(PythonPackage, KEY(name), KEY(version), KEY(site), KEY(installer), KEY(requirements),
     KEY(extends), KEY(cuda))
KEYS(Overlap, KEY(packages), KEY(files), KEY(owner))
KEYS(Framework, KEY(name), KEY(package), KEY(version), KEY(folder), KEY(shadowed_by), KEY(cpu_only),
     KEY(cuda), KEY(cudnn), KEY(source), KEY(gpu_code), KEY(needs_libdevice), KEY(libdevice),
     KEY(libraries), KEY(required_by), KEY(selected), KEY(stage_suffix))
KEYS(CompiledModule, KEY(path), KEY(framework), KEY(cuda), KEY(python), KEY(main), KEY(gpu_code),
     KEY(problem), KEY(missing_libraries), KEY(missing_symbols), KEY(preloads))
KEYS(Extension, KEY(name), KEY(version), KEY(installer), KEY(in_place), KEY(pin), KEY(required_by),
     KEY(modules))
KEYS(Assembler, KEY(path), KEY(variable), KEY(serves_from), KEY(release), KEY(targets))
KEYS(Triton, KEY(folder), KEY(compiler), KEY(missing_headers), KEY(links_bare_driver),
     KEY(assemblers))
KEYS(Python, KEY(interpreter), KEY(executable), KEY(version), KEY(prefix), KEY(directory),
     KEY(path), KEY(library_path), KEY(modules), KEY(kind), KEY(package_count), KEY(packages),
     KEY(overlaps), KEY(frameworks), KEY(headers), KEY(extensions), KEY(unread), KEY(triton),
     KEY(shared_memory_bytes), KEY(interfaces))

KEYS(ContainerEngine, KEY(name), KEY(in_use), KEY(unreadable), KEY(registered_in), KEY(runtime),
     KEY(runtime_exists))
KEYS(CdiFile, KEY(path), KEY(readable), KEY(driver), KEY(gone))
KEYS(ContainerHost, KEY(engines), KEY(toolkit), KEY(hook), KEY(cdi_files))

KEYS(Launcher, KEY(kind), KEY(pid), KEY(name), KEY(file), KEY(shared), KEY(python), KEY(sets),
     KEY(strips), KEY(gave))
KEYS(Mapping, KEY(path), KEY(state), KEY(soname), KEY(version), KEY(stub))
KEYS(EnvironmentTrial, KEY(reference), KEY(values), KEY(set), KEY(unset), KEY(unrecorded),
     KEY(cures), Field("passed", it.outcome.passed), Field("remaining", it.outcome.remaining),
     Field("all_passed", it.outcome.all_passed))
KEYS(GpuHolder, KEY(pid), KEY(name))
KEYS(ProcessContext, KEY(pid), KEY(name), KEY(executable), KEY(directory), KEY(user),
     KEY(other_user), KEY(environment_from), KEY(lacks_groups), KEY(set_too_late), KEY(launchers),
     KEY(mapped), Field("comparison", it.environment_trial), KEY(holders), KEY(frameworks),
     KEY(asks_itself), KEY(device_group), KEY(ended), KEY(login_shell), KEY(context_status))

KEYS(Gpu, KEY(index), KEY(uuid), KEY(name), KEY(pci_address), KEY(capability), KEY(memory_bytes),
     KEY(attributes), KEY(peers))
KEYS(WrongValues, KEY(type), KEY(unit), KEY(multiprocessor), KEY(count), KEY(place), KEY(wanted),
     KEY(found))
KEYS(Failure, KEY(kind), KEY(library), KEY(step), KEY(code), KEY(message), KEY(standard_error),
     KEY(free_bytes), KEY(wrong_values).only_if(!it.wrong_values.empty()),
     KEY(temperature_celsius).only_if(it.temperature_celsius.has_value()),
     KEY(memory_temperature_celsius).only_if(it.memory_temperature_celsius.has_value()))
KEYS(Kernel, KEY(name), KEY(device), KEY(duration_ns))
KEYS(Operation, KEY(name), KEY(placement), KEY(evidence), KEY(evidence_note), KEY(elements),
     KEY(max_error), KEY(tolerance), KEY(duration_ns), KEY(kernels))
KEYS(MappedLibrary, KEY(name), KEY(path), KEY(version), KEY(built_for))
KEYS(StepTime, KEY(step), KEY(duration_ns))
KEYS(Stage, KEY(name), KEY(device), KEY(status), KEY(reason), KEY(work), KEY(failure), KEY(kernels),
     KEY(operations), KEY(libraries), KEY(slow_steps), KEY(duration_ns), KEY(allocated_bytes),
     KEY(skip), KEY(blocker).only_if(!it.blocker.empty()))
KEYS(Link, KEY(path), KEY(target))
KEYS(Change, KEY(prepend), KEY(drop), KEY(set), KEY(unset), KEY(new_folder), KEY(links))
KEYS(Fix, KEY(text), KEY(commands), KEY(verified), KEY(trial))

inline void map_json(Mapper& mapper, Finding& it) {
  mapper.object({KEY(code), KEY(severity), KEY(summary), KEY(evidence), KEY(fix), KEY(stages),
                 KEY(devices), KEY(nodes).only_if(!it.nodes.empty())});
  if (!mapper.reading) return;
  key_as_stored(it);
  if (it.code != Code::run_not_passed) return;
  std::string stored;
  mapper.object({{"code", stored}});
  if (stored != word(it.code)) it.evidence.push_back({"stored code", stored});
}

KEYS(Trial, KEY(change), KEY(cured), KEY(module_commands).only_if(!it.module_commands.empty()),
     Field("passed", it.outcome.passed), Field("remaining", it.outcome.remaining),
     Field("all_passed", it.outcome.all_passed))

KEYS(Conditions, KEY(clock_hz), KEY(memory_clock_hz), KEY(power_watts), KEY(temperature_celsius),
     KEY(clock_reasons), KEY(link), KEY(other_processes), KEY(time_taken_by_others),
     KEY(memory_temperature_celsius).only_if(it.memory_temperature_celsius.has_value()))
KEYS(Metric, KEY(id), KEY(device), KEY(value), KEY(unit), KEY(peak), KEY(noise), KEY(samples),
     KEY(undersized), KEY(rating), KEY(peak_doubt), KEY(conditions))
KEYS(Health, KEY(device), KEY(unreadable), KEY(power_limit_watts), KEY(default_power_limit_watts),
     KEY(best_link), KEY(mig), KEY(before), KEY(after), KEY(xids_watched), KEY(xids),
     KEY(serial).only_if(!it.serial.empty()))
KEYS(Digest, KEY(id), KEY(device), KEY(basis), KEY(value))
KEYS(Screening, KEY(device), KEY(multiprocessors), KEY(slowest), KEY(slowest_unit),
     KEY(slowest_ratio))
KEYS(BurnWindow, KEY(id), KEY(device), KEY(end_seconds), KEY(value), KEY(checked_words),
     KEY(wrong_words), KEY(conditions))

KEYS(KernelTotal, KEY(name), KEY(device), KEY(count), KEY(duration_ns))
KEYS(TraceGap, KEY(program), KEY(reason), KEY(advice), KEY(brief))
KEYS(Slice, KEY(active_ns), KEY(kernel_ns), KEY(copy_ns), KEY(kernels), KEY(pauses),
     KEY(after_download_ns), KEY(before_upload_ns))
KEYS(LibraryTotal, KEY(library), KEY(count), KEY(duration_ns), KEY(filled_ns), KEY(plain_fp32_ns))
KEYS(CopyTotal, KEY(direction), KEY(pageable), KEY(count), KEY(bytes), KEY(duration_ns))
KEYS(Synchronisations, KEY(count), KEY(duration_ns))
KEYS(GpuUse, KEY(device), KEY(peak_bytes), KEY(busy), KEY(copying), KEY(slices), KEY(by_library),
     KEY(copies))
KEYS(FailedCall, KEY(call), KEY(status))
KEYS(UnfitFile, KEY(path), KEY(gpu_code))
KEYS(Trace, KEY(program), KEY(status), KEY(signal), KEY(cuda_processes), KEY(devices),
     KEY(top_kernels), KEY(libraries), KEY(gaps), KEY(obstacle), KEY(slice_ns), KEY(cpu_ns),
     KEY(uses), KEY(start_up_ns), KEY(working_ns), KEY(visible_devices), KEY(visible_gpus),
     KEY(variables), KEY(frameworks_on_cpu), KEY(failed_launches), KEY(context_status),
     KEY(fatal_call), KEY(synchronisations), KEY(unfit), KEY(mapped))

KEYS(Setting, KEY(what), KEY(device), KEY(value))
KEYS(Difference, KEY(what), KEY(device), KEY(before), KEY(after), KEY(time))
KEYS(Baseline, KEY(id), KEY(unit), KEY(level), KEY(runs), Field("scatter", it.stddev), KEY(nights),
     KEY(forming), KEY(previous), KEY(latest), KEY(last_good), KEY(slow_since), KEY(accepted))
KEYS(Visibility, KEY(restriction), KEY(visible), KEY(installed))
KEYS(PastDigest, KEY(id), KEY(basis), KEY(usual), KEY(latest), KEY(last_good), KEY(differs_since),
     KEY(accepted))
KEYS(GpuHistory, KEY(uuid), KEY(index), KEY(name), KEY(last_seen), KEY(seen_in), KEY(missing_since),
     Field("tracks", it.baselines), KEY(digests).only_if(!it.digests.empty()))
KEYS(Test, KEY(name), KEY(device), KEY(extent))
KEYS(OpenError, KEY(finding), KEY(time), Field("seal", it.digest), KEY(tests))
KEYS(NodeHistory, KEY(runs), KEY(gpus), KEY(setup), KEY(changes), KEY(open_errors))
KEYS(PeerStats, KEY(device), KEY(id), KEY(median), KEY(spread), KEY(count))
KEYS(UsualVersion, KEY(what), KEY(value), KEY(nodes))
KEYS(History, Field("seal", it.digest), KEY(selection), KEY(overlapped), KEY(past),
     Field("like_gpus", it.peer_stats), KEY(usual_versions), KEY(skipped), KEY(follows),
     KEY(shares_name), KEY(folder))

KEYS(NetworkPort, KEY(name), KEY(model), KEY(layer), KEY(state), KEY(physical), KEY(gigabits),
     KEY(errors))
KEYS(Network, KEY(ports), KEY(memlock_bytes), KEY(peer_memory), KEY(slingshot_adapters))
KEYS(NcclLog, KEY(version), KEY(interface), KEY(network), KEY(provider), KEY(adapters),
     KEY(crossed), KEY(gpu_direct), KEY(adapter), KEY(warnings))
KEYS(Exchange, KEY(partner), KEY(rate), KEY(wrong))
KEYS(RankWork, KEY(step), KEY(progress), KEY(nccl), KEY(bytes), KEY(latency), KEY(bus_bandwidth),
     KEY(wrong_sum), KEY(exchanges), KEY(between_rounds).only_if(it.between_rounds))
KEYS(Rank, KEY(number), KEY(local_number), KEY(local_count), KEY(node), KEY(token),
     Field("fate", it.status), KEY(device), KEY(model), KEY(ecc), KEY(driver), KEY(variables),
     KEY(findings), KEY(network), KEY(network_after), KEY(work), KEY(failure), KEY(timed_out))
KEYS(Fabric, KEY(launcher), KEY(timeout_seconds), KEY(absent_hosts), KEY(ranks))

KEYS(FaultyFile, KEY(path), KEY(fault), KEY(size), KEY(listed_size))
KEYS(InstalledPackage, KEY(system), KEY(name), KEY(version), KEY(root), KEY(files), KEY(faults))
KEYS(Integrity, KEY(packages), KEY(not_installed), KEY(unverifiable), KEY(verified))
KEYS(Facts, KEY(target), KEY(environment), KEY(system), KEY(pci), KEY(kernel_module),
     KEY(modules_on_disk), KEY(device_nodes), KEY(kernel_log), KEY(nvml), KEY(driver_cuda),
     KEY(gpus), KEY(libraries), KEY(toolchain), KEY(search), KEY(unresponsive), KEY(python),
     Field("workplace", it.context), KEY(network), KEY(containers), KEY(refused),
     KEY(failed_readings), KEY(integrity).only_if(it.integrity.was_examined()))
KEYS(PairRate, KEY(from), KEY(to), KEY(value))
KEYS(Slot, KEY(id), KEY(device), KEY(start_seconds), KEY(end_seconds))
KEYS(Repeat, KEY(id), KEY(device), KEY(values))
KEYS(Measurement, KEY(cases), KEY(health), KEY(timeline), KEY(pairs), KEY(schedule), KEY(repeats),
     KEY(digests).only_if(!it.digests.empty()), KEY(screenings).only_if(!it.screenings.empty()))
KEYS(Record, KEY(schema), KEY(version), KEY(host), KEY(time), KEY(verdict), KEY(duration_ns),
     KEY(findings), KEY(stages), KEY(metrics), Field("load", it.measurement), KEY(trace),
     KEY(history), KEY(trials), KEY(facts), KEY(selection), KEY(interrupted), KEY(expectations),
     KEY(fabric), KEY(seed).only_if(it.seed != 0))
// Between a parent and its workers.
KEYS(Proposal, KEY(own), KEY(paths), KEY(stand_ins))
KEYS(ManifestJob, KEY(in_use), KEY(hashes_all), KEY(to_hash), KEY(verified))
KEYS(HostJob, KEY(task), KEY(environment), KEY(target), KEY(also_needed), KEY(avoid), KEY(python),
     KEY(mapped), KEY(proposal), KEY(stages), KEY(stages_if_installed), KEY(manifests))
KEYS(ExtraLibrary, KEY(stage), KEY(name), KEY(path))
KEYS(LoadPlan, KEY(driver), KEY(libraries), KEY(cupti), KEY(cupti_note), KEY(before), KEY(after))
KEYS(StageJob, KEY(plan), KEY(stages), KEY(selection), KEY(blocker), KEY(skipped_busy), KEY(seed))
KEYS(NvmlJob, KEY(lists_processes), KEY(before_load))
KEYS(OtherProcesses, KEY(processes), KEY(cuda_work), KEY(display))
KEYS(MeasureJob, KEY(plan), KEY(device), KEY(selection), KEY(cases), KEY(burn_seconds),
     KEY(other_work), KEY(yields), KEY(prefetches), KEY(seed))
KEYS(Order, KEY(id), KEY(device), KEY(other_work))
KEYS(RankJob, KEY(driver), KEY(nccl), KEY(device), KEY(place), KEY(nccl_id), KEY(numbers),
     KEY(partners), KEY(neighbours))
KEYS(NcclId, KEY(bytes))
KEYS(Membership, KEY(tokens), KEY(nodes), KEY(sharers))
KEYS(Step, KEY(library), KEY(call))
KEYS(Inventory, KEY(driver_cuda), KEY(uuids))
KEYS(GpuReady)
KEYS(Idle)
KEYS(Quiet)
KEYS(Progress, KEY(share))
KEYS(StageProgress, KEY(stage))

#undef KEY
#undef KEYS

}  // namespace cudasmoke
