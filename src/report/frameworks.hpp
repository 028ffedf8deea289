#pragma once

#include "report/page.hpp"

namespace cudasmoke::report {

/// "Python 3.12.3, venv /opt/env, 212 packages".
std::string environment_text(const Python& python);
/// What each framework is built for, and what our stages run on. Nothing unless the target is
/// Python.
void put_frameworks(Page& page, const Record& record);

}  // namespace cudasmoke::report
