#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>
#include <string_view>

#include "base/result.hpp"
#include "base/text.hpp"
#include "os/descriptor.hpp"

namespace cudasmoke::os {

/// The error of a symbolic link that is not followed. No system call has this number.
inline constexpr int refused_link = -1;

/// The words for an errno, or for `refused_link`.
std::string error_text(int error);

/// An open folder that other users may write to. Every operation takes a plain name, acts in this
/// very folder whatever is renamed meanwhile, and follows no link. An `int` is an errno, or 0.
class Folder {
 public:
  /// The folder that the user names, which `make` creates if need be. A link on the way is followed
  /// unless another user may have planted it.
  static Result<Folder, int> open(const std::string& path, bool make = false);

  /// The folder at a relative path. New ones get the mode of this one, so that whoever may write
  /// here can write in them, whichever user came first.
  Result<Folder, int> enter(const std::string& below, bool make = false) const;

  int descriptor() const { return descriptor_.get(); }
  bool is_in_proc() const;
  /// Of the entry itself, also if it is a link. "." is this folder.
  std::optional<struct stat> status(const std::string& name) const;
  /// In no order. Listing also makes NFS forget that a name was missing.
  Strings names() const;
  /// The bytes of a regular file of at most `limit` bytes.
  std::optional<std::string> read(const std::string& name, std::size_t limit) const;

  /// Writes a hidden draft and renames it, so that `name` has the whole text or stays as it was.
  /// The new file takes the owner and mode of `like`, and EPERM says that it could not.
  int write(const std::string& name, std::string_view text,
            const std::optional<struct stat>& like = {}) const;
  /// Fails with EEXIST for all callers but one.
  int make_folder(const std::string& name) const;
  void touch() const;
  void remove_file(const std::string& name) const;
  /// Only an empty one.
  void remove_folder(const std::string& name) const;

 private:
  friend struct PathWalk;
  explicit Folder(Descriptor descriptor) : descriptor_(std::move(descriptor)) {}
  static Result<Folder, int> open_at(int parent, const std::string& name, int flags);

  Descriptor descriptor_;
};

/// The start of the name of a file that is still being written, or whose writer was killed.
inline constexpr const char* draft_prefix = ".cudasmoke-";

/// Where a path leads: a name, which need not exist, in a folder.
struct Destination {
  Folder folder;
  std::string name;
};

/// Follows the links of a path that the user names, by the rule of `Folder::open`. Those of /proc,
/// which stand for open files, are left for the kernel to follow.
Result<Destination, int> locate(const std::string& path);

}  // namespace cudasmoke::os
