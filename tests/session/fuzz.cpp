#include "fuzz/target.hpp"
#include "session/parsers.hpp"

void cudasmoke::fuzz::try_input(std::string_view input) {
  if (const auto status = session::parse_status(input)) {
    require(status->leader >= 0 && status->parent >= 0 && status->inner_pid >= 0);
  }
  session::parse_address_space(input);
  session::parse_secure(input);
  for (const auto& [name, value] : session::parse_environ(input).value_or(Environment{})) {
    require(!name.empty() && !mentions(name, "=") && value.find('\0') == std::string::npos);
  }
  for (const auto& path : session::parse_maps(input)) require(path.starts_with('/'));
  require(session::parse_cgroup(input).container.size() % 12 == 0);
}
