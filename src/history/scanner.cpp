#include "history/scanner.hpp"

#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>

#include "core/text.hpp"

namespace cudasmoke::history {
namespace {

constexpr int deepest_nesting = 32;

/// The top bit of each byte of `word` that is under `limit`. Only the lowest such bit is sure.
constexpr std::uint64_t bytes_under(std::uint64_t word, unsigned char limit) {
  return (word - 0x0101010101010101U * limit) & ~word & 0x8080808080808080U;
}

constexpr std::uint64_t bytes_equal(std::uint64_t word, unsigned char wanted) {
  return bytes_under(word ^ (0x0101010101010101U * wanted), 1);
}

void append_utf8(std::string& text, unsigned code) {
  const unsigned following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  const unsigned lead = following == 0 ? 0 : 0xff80U >> following;
  text += static_cast<char>(lead | code >> 6 * following);
  for (unsigned left = following; left-- > 0;)
    text += static_cast<char>(0x80U | (code >> 6 * left & 0x3fU));
}

}  // namespace

Scanner::Scanner(const std::string& text)
    : start_(text.c_str()), at_(start_), end_(start_ + text.size()) {
  if (text.starts_with("\xef\xbb\xbf")) at_ += 3;
}

void Scanner::read(std::string& value) {
  if (null()) return;
  std::string unescaped;
  value = string(unescaped);
}

void Scanner::read(double& value) {
  if (null()) return;
  const auto text = number();
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc())
    fail("a number that a double can hold");
}

void Scanner::read(bool& value) {
  if (null()) return;
  value = literal("true");
  if (!value && !literal("false")) fail("true or false");
}

void Scanner::skip() {
  switch (peek()) {
    case '{':
      return object([this](std::string_view /*key*/) { skip(); });
    case '[':
      return array([this] { skip(); });
    case '"': {
      std::string unescaped;
      string(unescaped);
      return;
    }
    default:
      if (!null() && !literal("false") && !literal("true")) number();
  }
}

void Scanner::finish() {
  peek();
  if (at_ != end_) fail("the end");
}

bool Scanner::open(char opening, char closing) {
  if (null()) return false;
  expect(opening);
  if (depth_ == deepest_nesting) throw ScanError("it is nested more than 32 levels deep");
  if (peek() == closing) {
    ++at_;
    return false;
  }
  ++depth_;
  return true;
}

bool Scanner::goes_on(char closing) {
  if (peek() == ',') {
    ++at_;
    return true;
  }
  expect(closing);
  --depth_;
  return false;
}

void Scanner::expect(char wanted) {
  if (peek() != wanted) fail({&wanted, 1});
  ++at_;
}

bool Scanner::literal(std::string_view word) {
  if (peek() != word.front() || !std::string_view(at_, end_).starts_with(word)) return false;
  at_ += word.size();
  return true;
}

std::string_view Scanner::string(std::string& unescaped) {
  expect('"');
  const char* from = at_;
  pass_plain_text();
  if (*at_ == '"') return {from, at_++};
  unescaped.assign(from, at_);
  while (*at_ == '\\') {
    unescape(unescaped);
    from = at_;
    pass_plain_text();
    unescaped.append(from, at_);
  }
  if (*at_ != '"') fail("the end of a string");
  ++at_;
  return unescaped;
}

/// Stops at a quote, a backslash or a control character. Most of a record is strings, so this
/// looks at eight bytes at a time.
void Scanner::pass_plain_text() {
  static_assert(std::endian::native == std::endian::little);
  for (std::uint64_t word = 0; end_ - at_ >= 8; at_ += 8) {
    std::memcpy(&word, at_, 8);
    const auto stops = bytes_equal(word, '"') | bytes_equal(word, '\\') | bytes_under(word, ' ');
    if (stops != 0) {
      at_ += std::countr_zero(stops) / 8;
      return;
    }
  }
  while (*at_ != '"' && *at_ != '\\' && static_cast<unsigned char>(*at_) >= ' ') ++at_;
}

void Scanner::unescape(std::string& into) {
  constexpr std::string_view letters = R"("\/bfnrt)";
  constexpr std::string_view meanings = "\"\\/\b\f\n\r\t";
  if (const auto found = letters.find(at_[1]); found != std::string_view::npos) {
    into += meanings[found];
    at_ += 2;
    return;
  }
  auto code = code_unit();
  if (code >= 0xd800 && code < 0xe000) {
    const auto low = code_unit();
    if (code >= 0xdc00 || low < 0xdc00 || low >= 0xe000) fail("a pair of surrogates");
    code = 0x10000 + ((code - 0xd800) << 10U) + (low - 0xdc00);
  }
  append_utf8(into, code);
}

unsigned Scanner::code_unit() {
  unsigned code = 0;
  if (end_ - at_ < 6 || at_[0] != '\\' || at_[1] != 'u' ||
      std::from_chars(at_ + 2, at_ + 6, code, 16).ptr != at_ + 6) {
    fail("an escape");
  }
  at_ += 6;
  return code;
}

std::string_view Scanner::number() {
  const char* const from = at_;
  if (*at_ == '-') ++at_;
  if (*at_ == '0') {
    ++at_;
  } else {
    pass_digits();
  }
  if (*at_ == '.') {
    ++at_;
    pass_digits();
  }
  if (*at_ == 'e' || *at_ == 'E') {
    at_ += at_[1] == '+' || at_[1] == '-' ? 2 : 1;
    pass_digits();
  }
  return {from, at_};
}

void Scanner::pass_digits() {
  if (!is_digit(*at_)) fail("a number");
  while (is_digit(*at_)) ++at_;
}

void Scanner::fail(std::string_view wanted) const {
  if (at_ == end_) throw ScanError("it is cut short");
  throw ScanError("it is not a record in JSON: expected " + std::string(wanted) + " at byte " +
                  std::to_string(at_ - start_ + 1));
}

}  // namespace cudasmoke::history
