#include "worker/agent/activity.hpp"

#include <dlfcn.h>
#include <glob.h>

#include <cstdlib>

#include <sys/stat.h>
#include "worker/agent/process.hpp"
#include "worker/agent/wire.hpp"

namespace cudasmoke::worker::agent {
namespace {

void add_matches(const std::string& folder, const std::string& pattern, Strings& paths) {
  std::string escaped;
  for (const char c : folder) escaped += c == '/' ? std::string("/") : std::string{'\\', c};
  glob_t found{};
  glob((escaped + pattern).c_str(), 0, nullptr, &found);
  for (std::size_t i = 0; i < found.gl_pathc; ++i) add_once(paths, found.gl_pathv[i]);
  globfree(&found);
}

/// The job has loaded `library`, so it trusts that file's owner. The agent cannot ask
/// inspect::Gate, as it runs in the job and links nothing of ours.
bool is_installed_with(const std::string& cupti, const std::string& library) {
  struct stat trusted {};
  if (stat(library.c_str(), &trusted) != 0) return false;
  return std::ranges::all_of(Strings{cupti, cupti.substr(0, cupti.rfind('/'))}, [&](auto& path) {
    struct stat found {};
    return stat(path.c_str(), &found) == 0 && (found.st_mode & S_IWOTH) == 0 &&
           (found.st_uid == trusted.st_uid || found.st_uid == 0);
  });
}

/// A program that opens CUPTI later gets the copy that we load now, so its own comes first: the one
/// in memory, then the one installed with its other libraries.
Strings cupti_candidates() {
  Strings paths;
  const auto loaded = loaded_libraries();
  for (const auto& path : loaded) {
    if (mentions(path, "/libcupti")) return {path};
  }
  for (const char* companion : {"/libcudart.", "/libcublas.", "/libnvrtc."}) {
    for (const auto& path : loaded) {
      if (!mentions(path, companion)) continue;
      for (const char* beside : {"", "/../../cuda_cupti/lib", "/../extras/CUPTI/lib64",
                                 "/../../../extras/CUPTI/lib64"}) {
        Strings found;
        add_matches(path.substr(0, path.rfind('/')) + beside, "/libcupti.so.*", found);
        for (const auto& cupti : found) {
          if (is_installed_with(cupti, path)) add_once(paths, cupti);
        }
      }
    }
  }
  if (const char* const system = std::getenv(cupti_variable)) add_once(paths, system);
  return paths;
}

/// CUPTI starts to record a call only if it is asked before the first context exists.
void record_calls(const Activity& cupti, std::initializer_list<CallRole> roles, bool wanted) {
  constexpr std::uint32_t most_calls = 2000;
  for (std::uint32_t call = 1; call < most_calls; ++call) {
    if (contains(roles, role_of(call_name(cupti, false, call))))
      cupti.cuptiActivityEnableDriverApi(call, wanted ? 1 : 0);
    if (contains(roles, role_of(call_name(cupti, true, call))))
      cupti.cuptiActivityEnableRuntimeApi(call, wanted ? 1 : 0);
  }
}

/// CUPTI's status, or -1 if the library lacks a function.
int enable(void* library, Activity& cupti, BufferRequest lend, BufferReturn take) {
#define CUDASMOKE_FIND(presence, name, ...)                                   \
  cupti.name = reinterpret_cast<decltype(cupti.name)>(dlsym(library, #name)); \
  if (cupti.name == nullptr && gpu::Presence::presence == gpu::Presence::required) return -1;
  CUDASMOKE_AGENT_SYMBOLS(CUDASMOKE_FIND)
#undef CUDASMOKE_FIND
  int status = cupti.cuptiActivityRegisterCallbacks(lend, take);
  if (status == 0) status = cupti.cuptiActivityEnable(activity_kind::DEVICE);
  if (status == 0) status = cupti.cuptiActivityEnable(gpu::cupti::ACTIVITY_KIND_CONCURRENT_KERNEL);
  if (status != 0) return status;
  // Kernels are still counted where an old CUPTI refuses one of these.
  for (const int kind : {activity_kind::MEMCPY, activity_kind::MEMCPY2, activity_kind::MEMORY2})
    cupti.cuptiActivityEnable(kind);
  // CUPTI's own records of synchronisations make every call into the driver dearer.
  if (records_single_calls(cupti)) {
    record_calls(cupti, {CallRole::launch, CallRole::wait, CallRole::memory}, true);
  } else {
    cupti.cuptiActivityEnable(activity_kind::DRIVER);
    cupti.cuptiActivityEnable(activity_kind::RUNTIME);
  }
  return 0;
}

}  // namespace

std::string start_recording(Activity& cupti, BufferRequest lend, BufferReturn take) {
  std::string problem = "has no CUPTI library, and the system has none";
  for (const auto& path : cupti_candidates()) {
    void* const library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
      problem = std::string("cannot load CUPTI: ") + dlerror();
      continue;
    }
    // Two copies of CUPTI in one process are not supported, so the first that loads decides.
    const int status = enable(library, cupti, lend, take);
    return status == 0 ? "" : "got status " + std::to_string(status) + " from " + path;
  }
  return problem;
}

std::string_view call_name(const Activity& cupti, bool of_runtime, std::uint32_t call) {
  const char* name = nullptr;
  if (cupti.cuptiGetCallbackName == nullptr ||
      cupti.cuptiGetCallbackName(of_runtime ? runtime_domain : driver_domain, call, &name) != 0) {
    return {};
  }
  std::string_view whole(name);
  if (whole.starts_with("__")) whole.remove_prefix(2);
  return whole.substr(0, whole.find('_'));
}

CallRole role_of(std::string_view call) {
  const auto has = [&](auto... parts) { return (mentions(call, parts) || ...); };
  const bool copies = call.starts_with("cudaMemcpy") || call.starts_with("cuMemcpy");
  if (has("Launch", "ModuleLoad", "LibraryLoad")) return CallRole::launch;
  if (has("Synchronize") || (copies && !has("Async"))) return CallRole::wait;
  if (copies || has("Malloc", "MemAlloc", "MemCreate", "HostAlloc")) return CallRole::memory;
  return CallRole::none;
}

void stop_recording_launches(const Activity& cupti) {
  if (records_single_calls(cupti)) return record_calls(cupti, {CallRole::launch}, false);
  if (cupti.cuptiActivityDisable == nullptr) return;
  cupti.cuptiActivityDisable(activity_kind::DRIVER);
  cupti.cuptiActivityDisable(activity_kind::RUNTIME);
}

}  // namespace cudasmoke::worker::agent
