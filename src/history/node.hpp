#pragma once

#include "history/replay.hpp"

namespace cudasmoke::history {

/// How a series is compared with those of other GPUs.
struct Likeness {
  std::string model;
  Measure measure;
  bool counts = false;  ///< its newest value is from a run that passed
};

/// A node as far as its own files tell.
struct NodeStudy {
  Node node;
  Past past;  ///< its GPUs and tracks are in the order of the node's
  std::vector<std::vector<Likeness>> likeness;  ///< for each series of each GPU
  std::vector<Attention> attention;
};

/// `files` are in order and hold a run. Trends start after `shown_from`.
NodeStudy study_node(const std::string& folder, const NodeFiles& files, UnixTime shown_from);

}  // namespace cudasmoke::history
