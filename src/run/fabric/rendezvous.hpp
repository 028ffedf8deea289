#pragma once

#include <functional>
#include <set>

#include "os/child.hpp"
#include "os/folder.hpp"
#include "record/json.hpp"
#include "run/fabric/launch.hpp"

namespace cudasmoke::run {

/// The files by which the ranks of one job talk, under DIR/.cudasmoke-fabric/JOB. There `current`
/// names a folder that rank 0 has made for this run, and that holds:
///
///   N.state, N.ready, N.done   rank N: its last step, the end of its check, and its result
///   membership, id, status         who takes part, NCCL's id, and the exit status
///   trouble                    that some rank has given up
///
/// An earlier run may have left `current` behind, so a rank trusts only a membership that has its
/// token.
class Rendezvous {
 public:
  Rendezvous(std::string folder, const Launch& launch);

  /// For rank 0: makes the run's folder, and removes what its user's killed runs left a day ago.
  std::optional<Problem> open();
  /// For the others: follows `current`. True if it has changed.
  bool follow();
  /// Whether `current` still names our run. It does not if another job has our identity.
  bool is_current() const;
  /// For rank 0: leaves word for those that come too late, which the job's next run removes.
  void give_up_on(const std::vector<int>& ranks) const;
  bool has_given_up_on(int rank) const;
  /// For rank 0, at the end.
  void close() const;

  /// False if it cannot be written.
  bool put(const std::string& name, std::string_view text) const;
  bool put_message(const std::string& name, const Message& note) const {
    return put(name, encode_message(note));
  }
  std::optional<std::string> get(const std::string& name) const { return read(run_folder(), name); }
  void remove(const std::string& name) const;
  template <class Kind>
  std::optional<Kind> get_message(const std::string& name) const {
    const auto note = decode_message(get(name).value_or(""));
    return note && std::holds_alternative<Kind>(*note) ? std::optional(std::get<Kind>(*note))
                                                       : std::nullopt;
  }
  /// The ranks that have a file with this suffix.
  std::set<int> ranks_with(std::string_view suffix) const;
  /// True for the first rank that asks. It holds until the handle goes.
  Handle<std::string> claim(const std::string& name) const;

  /// Between two looks of a rank. It grows with the job, to spare the file server.
  os::Seconds pause() const { return pause_; }
  /// Looks until `done` says so, or the deadline, which it may move, has passed.
  bool wait(const os::Clock::time_point& deadline, const std::function<bool()>& done) const;

 private:
  /// A folder under DIR/.cudasmoke-fabric. It is opened anew each time, as rank 0 may replace it.
  Result<os::Folder, int> enter(const std::string& below, bool make = false) const;
  std::optional<std::string> read(const std::string& below, const std::string& name) const;
  /// Rank 0 keeps renewing the times of the folders. NFS 3 tells a change by that time alone,
  /// so it misses a name that came in the same tick as the one before, until another client changes
  /// the folder.
  void touch() const;
  std::string run_folder() const { return job_ + "/" + run_; }

  std::string top_;
  std::string job_;
  bool leads_;
  mutable os::Clock::time_point next_touch_;
  std::string run_;
  os::Seconds pause_;
};

/// Sixteen random hexadecimal digits.
std::string new_token();

}  // namespace cudasmoke::run
