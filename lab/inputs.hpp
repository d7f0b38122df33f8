#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gpu_exec/process/command_line.hpp"
#include "recompiler/support/result.hpp"

namespace lockstep::lab {

// Files stand for themselves, and folders for the files below them that have one of these endings, in name order.
// A folder with no such file is an error. No endings takes every file.
Result<std::vector<std::string>> expand_paths(const std::vector<std::string>& paths,
                                              const std::vector<std::string_view>& endings);

// The folder of built-in cases, which lies at a fixed place relative to the running program.
Result<std::string> corpus_folder();

Status make_folder(const std::string& path);

using process::shell_quoted;

}  // namespace lockstep::lab
