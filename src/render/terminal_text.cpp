#include "render/terminal_text.hpp"

#include <array>

namespace cudasmoke::render {
namespace {

/// The words, but a command in backquotes stays whole, so that it can be copied.
Strings unbroken_parts(std::string_view words) {
  const auto is_open = [](std::string_view text) { return std::ranges::count(text, '`') % 2 != 0; };
  const bool are_paired = !is_open(words);
  Strings parts;
  for (const auto& next : split(words, " ", EmptyParts::keep)) {
    if (are_paired && !parts.empty() && is_open(parts.back())) {
      parts.back() += " " + next;
    } else {
      parts.push_back(next);
    }
  }
  return parts;
}

}  // namespace

TerminalText& TerminalText::put(std::string_view words, Tone tone) {
  constexpr std::array codes{"", "1", "32", "1;31", "1;33"};
  const auto safe = printable(words);
  text_ += style_.colour && tone != Tone::plain
               ? fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(tone)), safe)
               : safe;
  return *this;
}

TerminalText& TerminalText::put(Mark mark, int width) {
  return put(fmt::format("{:<{}}", mark.text, width), mark.tone);
}

void TerminalText::end_line() {
  text_.erase(text_.find_last_not_of(' ') + 1);
  text_ += '\n';
}

void TerminalText::gap() {
  if (!text_.empty() && !text_.ends_with("\n\n")) text_ += '\n';
}

void TerminalText::heading(std::string_view title) {
  gap();
  put(title, Tone::strong).end_line();
}

void TerminalText::paragraph(const std::string& label, std::string_view words) {
  constexpr std::size_t width = 100;
  auto row = label;
  for (const auto& next : unbroken_parts(words)) {
    if (row.size() > label.size() && row.size() + next.size() > width) {
      put(row).end_line();
      row.assign(label.size(), ' ');
    }
    row += next + ' ';
  }
  put(row).end_line();
}

}  // namespace cudasmoke::render
