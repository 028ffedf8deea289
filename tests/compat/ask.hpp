#pragma once

#include <gtest/gtest.h>

#include "support/program.hpp"

namespace cudasmoke::test {

/// What `cudasmoke compat WORDS` prints, having checked its exit status.
inline std::string ask(const std::string& words, int status, const Environment& environment = {}) {
  auto arguments = split("compat " + words, " ");
  arguments.insert(arguments.begin(), built("cudasmoke"));
  const auto done = run_program(arguments, environment);
  EXPECT_EQ(done.status, status) << "compat " << words << "\n" << done.out << done.err;
  return done.out + done.err;
}

}  // namespace cudasmoke::test
