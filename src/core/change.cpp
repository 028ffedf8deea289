#include "core/change.hpp"

#include <fmt/format.h>

namespace cudasmoke {
namespace {

bool needs_no_quotes(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(), [](char c) {
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
           mentions("/._-+:,", std::string_view(&c, 1));
  });
}

/// Every byte that is not plain ASCII as \xNN, for bash's $'...' and for fish's bare words.
std::string escaped(std::string_view text) {
  std::string out;
  for (const char c : text) {
    out += needs_no_quotes(std::string_view(&c, 1))
               ? std::string(1, c)
               : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return out;
}

std::string csh_word(std::string_view text) {
  // A backslash before each character: inside csh's quotes, "!" would still be history.
  std::string out;
  for (const char c : text) {
    const bool plain = needs_no_quotes(std::string_view(&c, 1)) || (c & 0x80) != 0;
    out += c == '\n' ? std::string("'\\\n'") : (plain ? "" : "\\") + std::string(1, c);
  }
  return text.empty() ? "''" : out;
}

std::string assignment(const std::string& name, const std::string& value, Shell shell) {
  const char* const form = shell == Shell::fish  ? "set -gx {} {}"
                           : shell == Shell::csh ? "setenv {} {}"
                                                 : "export {}={}";
  return fmt::format(fmt::runtime(form), shell_word(name, shell), shell_word(value, shell));
}

std::string removal(const std::string& name, Shell shell) {
  const char* const verb = shell == Shell::fish  ? "set -e "
                           : shell == Shell::csh ? "unsetenv "
                                                 : "unset ";
  return verb + shell_word(name, shell);
}

}  // namespace

Environment apply_change(const Change& change, Environment environment) {
  if (!change.prepend.empty() || !change.drop.empty()) {
    auto entries = change.prepend;
    for (const auto& entry : library_path(environment)) {
      if (!contains(change.drop, entry)) entries.push_back(entry);
    }
    set_library_path(environment, entries);
  }
  for (const auto& [name, value] : change.set) environment[name] = value;
  for (const auto& name : change.unset) environment.erase(name);
  return environment;
}

std::string shell_word(std::string_view text, Shell shell) {
  if (needs_no_quotes(text)) return std::string(text);
  if (shell == Shell::csh) return csh_word(text);
  const bool visible = printable(text) == text;
  if (shell == Shell::fish) {
    if (!visible) return escaped(text);
    return "'" + replace_all(replace_all(std::string(text), "\\", "\\\\"), "'", "\\'") + "'";
  }
  if (!visible) return "$'" + escaped(text) + "'";
  return "'" + replace_all(std::string(text), "'", "'\\''") + "'";
}

Strings shell_lines(const Change& change, const Environment& before, Shell shell,
                    const std::string& privilege) {
  Strings out;
  if (!change.new_folder.empty()) out.push_back("mkdir -p " + shell_word(change.new_folder, shell));
  for (const auto& link : change.links) {
    const auto verb = link.target.empty() ? "rm" : "ln -sfn " + shell_word(link.target, shell);
    out.push_back((change.edits_install() ? privilege : "") + verb + " " +
                  shell_word(link.path, shell));
  }
  const auto now = apply_change(change, before);
  const bool bourne = shell == Shell::bash || shell == Shell::zsh;
  for (const auto& [name, value] : now) {
    if (before.contains(name) && before.at(name) == value) continue;
    if (bourne && name == library_path_variable && change.drop.empty() &&
        !variable(before, name).empty()) {
      // The short form stays right when pasted into a start-up file.
      out.push_back(assignment(name, join(change.prepend, ":"), shell) +
                    "${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}");
    } else {
      out.push_back(assignment(name, value, shell));
    }
  }
  for (const auto& entry : before) {
    if (!now.contains(entry.first)) out.push_back(removal(entry.first, shell));
  }
  return out;
}

}  // namespace cudasmoke
