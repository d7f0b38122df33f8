#pragma once

#include <string>
#include <vector>

#include "gpu_exec/process/launcher.hpp"
#include "lab/compare/options.hpp"

namespace lockstep::compare {

struct HashedFile {
  std::string path;
  std::string sha256;
  std::string stamp;  // changes when the file is written or replaced
};

Result<HashedFile> hash_file(const std::string& path);
Status check_unchanged(const HashedFile& file);

// One of the two builds.
struct Side {
  std::string label;
  process::CommandLine line;  // with the side's flags and environment, {in}, and {out} unless it is the replay tool
  bool is_replay_tool = false;
  std::vector<HashedFile> files;  // the program, then each file that its arguments name, such as a script
};

Result<Side> make_side(const SideOptions& options, process::Launcher& launcher);

// Copies of one binary count as the same.
bool same_in_every_way(const Side& a, const Side& b);

}  // namespace lockstep::compare
