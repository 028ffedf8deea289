#include "os/folder.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <random>
#include <system_error>

#include "os/file.hpp"

namespace cudasmoke::os {
namespace {

/// NFS remembers for up to a minute that a name was missing, unless its folder is opened again.
void revalidate(int folder) { close(openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC)); }

}  // namespace

/// Resolves a path name by name, as the kernel would, to see each link before following it.
struct PathWalk {
  bool make = false;
  int links_left = 40;

  /// Linux has a like rule, fs.protected_symlinks, but only for sticky folders and only if it is
  /// on.
  static bool may_follow(const Folder& holder, const struct stat& link, const Destination& end) {
    if (link.st_uid == geteuid() || link.st_uid == 0) return true;
    const auto place = holder.status(".");
    if (geteuid() != 0 && place && (place->st_mode & (S_IWGRP | S_IWOTH)) == 0) return true;
    // Its maker gains nothing by a link to a file of their own.
    auto target = end.folder.status(end.name);
    if (!target) target = end.folder.status(".");
    return target && target->st_uid == link.st_uid;
  }

  Result<Destination, int> follow(Folder holder, const std::string& name) {
    const auto link = holder.status(name);
    if (!link || !S_ISLNK(link->st_mode) || holder.is_in_proc())
      return Destination{std::move(holder), name};
    if (--links_left < 0) return ELOOP;
    std::array<char, PATH_MAX> target{};
    if (readlinkat(holder.descriptor(), name.c_str(), target.data(), target.size() - 1) < 0)
      return errno;
    const bool makes = std::exchange(make, false);
    auto end = walk(holder.descriptor(), target.data());
    make = makes;
    if (end && !may_follow(holder, *link, *end)) return refused_link;
    return end;
  }

  Result<Folder, int> enter(const Destination& place) const {
    const int parent = place.folder.descriptor();
    if (make && !place.folder.status(place.name) &&
        mkdirat(parent, place.name.c_str(), 0777) != 0 && errno != EEXIST)
      return errno;
    return Folder::open_at(parent, place.name, place.folder.is_in_proc() ? 0 : O_NOFOLLOW);
  }

  Result<Destination, int> walk(int from, const std::string& path) {
    auto folder = Folder::open_at(from, path.starts_with('/') ? "/" : ".", 0);
    auto names = split(path, "/");
    if (names.empty() || path.ends_with('/')) names.emplace_back(".");
    for (std::size_t i = 0; folder; ++i) {
      auto place = follow(std::move(*folder), names[i]);
      if (!place || i + 1 == names.size()) return place;
      folder = enter(*place);
    }
    return folder.error();
  }
};

std::string error_text(int error) {
  return error == refused_link ? "a symbolic link is in the way, which another user may have made"
                               : std::generic_category().message(error);
}

Result<Destination, int> locate(const std::string& path) { return PathWalk().walk(AT_FDCWD, path); }

Result<Folder, int> Folder::open_at(int parent, const std::string& name, int flags) {
  flags |= O_PATH | O_DIRECTORY | O_CLOEXEC;
  int opened = openat(parent, name.c_str(), flags);
  if (opened < 0) {
    revalidate(parent);
    opened = openat(parent, name.c_str(), flags);
  }
  if (opened < 0) return errno;
  return Folder(own(opened, "openat"));
}

Result<Folder, int> Folder::open(const std::string& path, bool make) {
  auto end = PathWalk{make}.walk(AT_FDCWD, path + "/");
  if (!end) return end.error();
  return std::move(end->folder);
}

Result<Folder, int> Folder::enter(const std::string& below, bool make) const {
  auto folder = open_at(descriptor(), ".", 0);
  for (const auto& name : split(below, "/")) {
    if (!folder) break;
    if (const int error = make ? folder->make_folder(name) : 0; error != 0 && error != EEXIST)
      return error;
    if (const auto entry = folder->status(name); entry && S_ISLNK(entry->st_mode))
      return refused_link;
    folder = open_at(folder->descriptor(), name, O_NOFOLLOW);
  }
  return folder;
}

bool Folder::is_in_proc() const {
  struct statfs system {};
  return fstatfs(descriptor(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

std::optional<struct stat> Folder::status(const std::string& name) const {
  struct stat entry {};
  if (fstatat(descriptor(), name.c_str(), &entry, AT_SYMLINK_NOFOLLOW) != 0) return std::nullopt;
  return entry;
}

Strings Folder::names() const {
  Strings all;
  DIR* const listing = fdopendir(openat(descriptor(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (listing == nullptr) return all;
  while (const auto* const entry = readdir(listing)) {
    if (const std::string name = entry->d_name; name != "." && name != "..") all.push_back(name);
  }
  closedir(listing);
  return all;
}

std::optional<std::string> Folder::read(const std::string& name, std::size_t limit) const {
  revalidate(descriptor());
  const auto entry = status(name);
  if (!entry || !S_ISREG(entry->st_mode)) return std::nullopt;
  std::string bytes;
  const int opened =
      openat(descriptor(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (read_opened(opened, bytes, limit) != 0 || bytes.size() > limit) return std::nullopt;
  return bytes;
}

int Folder::write(const std::string& name, std::string_view text,
                  const std::optional<struct stat>& like) const {
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file sizes is then an error like a full disk.
  std::random_device random;
  const auto draft = fmt::format("{}{:08x}{:08x}", draft_prefix, random(), random());
  const int file = openat(descriptor(), draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                          like ? 0600 : 0666);
  if (file < 0) return errno;
  int error = 0;
  if (like &&
      (fchown(file, like->st_uid, like->st_gid) != 0 || fchmod(file, like->st_mode & 0777) != 0))
    error = EPERM;
  // NFS reports a full disk only on fsync or close.
  if (error == 0 && (!write_all(file, text) || fsync(file) != 0)) error = errno;
  if (close(file) != 0 && error == 0) error = errno;
  // Unlike link(), this works on SMB and FUSE too.
  if (error == 0 && renameat(descriptor(), draft.c_str(), descriptor(), name.c_str()) != 0)
    error = errno;
  if (error != 0) {
    remove_file(draft);
    return error;
  }
  const Descriptor listing(openat(descriptor(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC), close);
  fsync(listing.get());
  return 0;
}

int Folder::make_folder(const std::string& name) const {
  if (mkdirat(descriptor(), name.c_str(), 0777) != 0) return errno;
  const Descriptor made(
      openat(descriptor(), name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), close);
  if (const auto own = status(".")) fchmod(made.get(), own->st_mode & 07777);
  return 0;
}

void Folder::touch() const { utimensat(descriptor(), ".", nullptr, 0); }

void Folder::remove_file(const std::string& name) const { unlinkat(descriptor(), name.c_str(), 0); }

void Folder::remove_folder(const std::string& name) const {
  unlinkat(descriptor(), name.c_str(), AT_REMOVEDIR);
}

}  // namespace cudasmoke::os
