#pragma once

#include <array>

// The codes of the findings that come from comparing runs. Those in a stored record are worked out
// again, never believed.
namespace cudasmoke::history::code {

inline constexpr const char* regression = "performance-regression";
inline constexpr const char* outlier = "fleet-outlier";
inline constexpr const char* drift = "version-drift";
inline constexpr const char* vanished = "gpu-vanished";
inline constexpr const char* moved = "gpu-moved";
inline constexpr const char* silent = "node-silent";
inline constexpr const char* skew = "clock-skew";
inline constexpr const char* unexplained = "run-not-passed";
inline constexpr const char* skipped = "record-skipped";
inline constexpr const char* no_records = "no-records";

inline constexpr std::array compared{regression, outlier, drift,       vanished, moved,
                                     silent,     skew,    unexplained, skipped,  no_records};

/// This one is the run's own.
inline constexpr const char* overlap = "run-overlaps";

}  // namespace cudasmoke::history::code
