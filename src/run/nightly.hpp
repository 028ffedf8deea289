#pragma once

#include "run/check/check.hpp"
#include "run/fleet/fleet.hpp"

// What a node does to the folder of records: `nightly`, `burn --dir` and `rebaseline`.
namespace cudasmoke::run {

struct NodeChoice {
  std::string folder;
  std::string node;  ///< empty: this host's name
  Strings cases;     ///< filters, as for `bench`
};

/// Waits for other runs on this machine, then measures, judges against the folder, and stores.
Result<fleet::Night> nightly(const Options& options, const NodeChoice& choice);

/// `burn`, stored beside the node's nightly runs.
Result<fleet::Night> stored_burn(const Options& options, const NodeChoice& choice,
                                 os::Seconds duration);

/// Takes the node's newest run as its baseline.
Result<fleet::Accepted> accept(const Options& options, const NodeChoice& choice,
                               const std::string& reason);

}  // namespace cudasmoke::run
