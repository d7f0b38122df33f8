#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lab/check/batch.hpp"
#include "lab/check/report.hpp"
#include "oracles/case/any_case.hpp"

namespace lockstep::lab {

inline constexpr std::string_view requests_batch = "requests";

// Compiles each request, and runs it on made-up memory. `files` has the file of each.
Batch stored_requests(const std::string& source, const std::vector<std::string>& files, std::vector<RequestCase> cases);

// Mutants of the compute requests and programs in these files and folders. With no paths: of the corpus and of
// generated programs. They are compiled, and never run.
Result<Batch> mutated_requests(const std::vector<std::string>& paths, std::uint64_t seed, std::uint64_t first,
                               std::uint64_t count);

// Nothing unless the case is a program whose finding came from compiling a request.
std::optional<Batch> stored_compile_finding(const std::string& file, const AnyCase& test);

// A line that says how many of the mutants compiled. Empty if there were none.
std::string compiled_share(const CheckReport& report);

}  // namespace lockstep::lab
