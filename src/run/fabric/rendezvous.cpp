#include "run/fabric/rendezvous.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>
#include <thread>

#include <ctime>
#include "base/time.hpp"
#include "os/file.hpp"

namespace cudasmoke::run {
namespace {

/// `report` passes over this name.
constexpr const char* rendezvous_folder = ".cudasmoke-fabric";
constexpr const char* late_ranks = "late";
constexpr double looks_a_second = 4000;
constexpr os::Seconds between_touches{0.5};

bool is_token(std::string_view name) {
  return name.size() == 16 && name.find_first_not_of("0123456789abcdef") == std::string::npos;
}

/// Whether a run's folder would hold a file of this name.
bool is_message(const std::string& name) {
  const auto dot = name.find('.');
  return name.starts_with(os::draft_prefix) ||
         contains(Strings{"roster", "id", "status", "trouble"}, name) ||
         (dot != std::string::npos && to_integer(name.substr(0, dot)) &&
          contains(Strings{".state", ".ready", ".done"}, name.substr(dot)));
}

/// Removes the messages of a run, and its folder unless something else is in it.
void remove_run(const os::Folder& job, const std::string& name) {
  const auto run = job.enter(name);
  if (!run) return;
  const auto folder = run->status(".");
  for (const auto& entry : run->names()) {
    const auto file = is_message(entry) ? run->status(entry) : std::nullopt;
    if (file && folder && S_ISREG(file->st_mode) && file->st_uid == folder->st_uid)
      run->remove_file(entry);
  }
  job.remove_folder(name);
}

/// Removes what killed runs of this `owner` left over a day ago.
void sweep(const os::Folder& all, uid_t owner) {
  for (const auto& name : all.names()) {
    const auto job = is_token(name) ? all.enter(name) : ENOENT;
    for (const auto& run : job ? job->names() : Strings{}) {
      const auto entry = is_token(run) || run == late_ranks ? job->status(run) : std::nullopt;
      if (!entry || entry->st_uid != owner || entry->st_mtime >= std::time(nullptr) - one_day)
        continue;
      if (run != late_ranks) {
        remove_run(*job, run);
      } else if (S_ISREG(entry->st_mode)) {
        job->remove_file(run);
        all.remove_folder(name);
      }
    }
  }
}

}  // namespace

std::string new_token() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

Rendezvous::Rendezvous(std::string folder, const Launch& launch)
    : top_(std::move(folder)),
      job_(launch.job),
      leads_(launch.rank == 0),
      pause_(std::max(0.05, launch.ranks / looks_a_second)) {}

Result<os::Folder, int> Rendezvous::enter(const std::string& below, bool make) const {
  const auto top = os::Folder::open(top_, make);
  return top ? top->enter(rendezvous_folder + ("/" + below), make) : top.error();
}

std::optional<Problem> Rendezvous::open() {
  run_ = new_token();
  const auto run = enter(job_ + "/" + run_, true);
  const auto job = enter(job_);
  const int error = !run ? run.error() : !job ? job.error() : job->write("current", run_);
  if (error != 0) return os::file_problem("write to", top_ + "/" + rendezvous_folder, error);
  job->remove_file(late_ranks);
  // A file server may know us as another user, as it does root.
  const auto ours = run->status(".");
  if (const auto all = enter(""); all && ours) sweep(*all, ours->st_uid);
  return std::nullopt;
}

bool Rendezvous::follow() {
  const auto run = read(job_, "current").value_or(run_);
  return is_token(run) && run != std::exchange(run_, run);
}

bool Rendezvous::is_current() const { return read(job_, "current") == run_; }

void Rendezvous::give_up_on(const std::vector<int>& ranks) const {
  const auto job = enter(job_);
  if (job && !ranks.empty())
    job->write(late_ranks, join(map_each(ranks, [](int it) { return std::to_string(it); }), " "));
}

bool Rendezvous::has_given_up_on(int rank) const {
  return contains(split(read(job_, late_ranks).value_or(""), " "), std::to_string(rank));
}

void Rendezvous::close() const {
  const auto all = enter("");
  const auto job = enter(job_);
  if (!all || !job || run_.empty()) return;
  if (is_current()) job->remove_file("current");
  remove_run(*job, run_);
  all->remove_folder(job_);
}

bool Rendezvous::put(const std::string& name, std::string_view text) const {
  const auto run = enter(run_folder());
  return !run_.empty() && run && run->write(name, text) == 0;
}

void Rendezvous::remove(const std::string& name) const {
  if (const auto run = enter(run_folder())) run->remove_file(name);
}

std::optional<std::string> Rendezvous::read(const std::string& below,
                                            const std::string& name) const {
  touch();
  const auto folder = enter(below);
  return folder ? folder->read(name, largest_record_bytes) : std::nullopt;
}

std::set<int> Rendezvous::ranks_with(std::string_view suffix) const {
  touch();
  std::set<int> ranks;
  const auto run = enter(run_folder());
  for (const auto& name : run ? run->names() : Strings{}) {
    if (!name.ends_with(suffix)) continue;
    const auto number = to_integer(name.substr(0, name.size() - suffix.size())).value_or(-1);
    if (number >= 0 && number < std::int64_t{most_ranks}) ranks.insert(static_cast<int>(number));
  }
  return ranks;
}

Handle<std::string> Rendezvous::claim(const std::string& name) const {
  const auto mark = name + "-" + run_;
  if (const auto job = enter(job_, true); job && job->make_folder(mark) == EEXIST) return {};
  return {mark, [this](const std::string& held) {
            if (const auto job = enter(job_)) job->remove_folder(held);
          }};
}

void Rendezvous::touch() const {
  if (!leads_ || os::Clock::now() < next_touch_) return;
  for (const auto& folder : {os::Folder::open(top_), enter(""), enter(job_), enter(run_folder())}) {
    if (folder) folder->touch();
  }
  // A client's own change renews only its listing, and through that the names.
  if (const auto run = enter(run_folder())) run->names();
  next_touch_ = os::in(std::max(between_touches, pause_));
}

bool Rendezvous::wait(const os::Clock::time_point& deadline,
                      const std::function<bool()>& done) const {
  while (!done()) {
    const os::Seconds left = deadline - os::Clock::now();
    if (left.count() <= 0) return false;
    std::this_thread::sleep_for(std::min(pause_, left));
  }
  return true;
}

}  // namespace cudasmoke::run
