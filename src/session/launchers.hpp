#pragma once

#include "core/session.hpp"
#include "session/proc.hpp"

namespace cudasmoke::session {

/// Whether a batch scheduler started the job. It copies the variables of the shell that submitted
/// it, and decides which GPUs the job sees.
bool is_batch_job(const Environment& environment);

/// What the process, whose variables are now `environment`, runs under; the nearest first.
std::vector<Launcher> launchers_of(host::Files& files, const Process& process,
                                   const Environment& environment);

}  // namespace cudasmoke::session
