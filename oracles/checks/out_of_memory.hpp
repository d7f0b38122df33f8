#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "oracles/verdict.hpp"
#include "recompiler/compile.hpp"

namespace lockstep {

struct OutOfMemoryResult {
  Verdict verdict;
  std::uint64_t failures = 0;  // compiles in which an allocation was made to fail
  std::optional<std::uint64_t> failing_allocation;
};

// Fails each allocation of a compile in turn, once and then persistently. Every such compile must give what an
// undisturbed one does, or report that it ran out of memory, and must free all that it allocated. They run in a child
// process, so that a crash has its index too; the caller must be single-threaded.
// `suspect` is tried first. The others still follow, because indices move whenever the code does.
OutOfMemoryResult check_out_of_memory(const std::function<Result<CompiledShader>()>& compile,
                                      std::optional<std::uint64_t> suspect = std::nullopt);

}  // namespace lockstep
