#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lab/inspect/any_file.hpp"

namespace lockstep::lab {

struct ConvertJob {
  std::string input;
  std::string output;
  std::string to;                      // empty to go by the output's ending
  std::optional<std::uint64_t> index;  // from 1, in a file that holds several
  std::string stage;                   // this and the version make a fresh request
  std::optional<std::uint32_t> version;
  std::uint32_t threads = default_kernel_threads;
};

std::vector<std::string> output_forms();
std::vector<std::string> request_stages();

// `warnings` learns what the output cannot hold.
Status run_convert(const ConvertJob& job, std::vector<std::string>& warnings);

}  // namespace lockstep::lab
