#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "gpu_exec/process/launcher.hpp"

// Do these inputs reach the changed function, and how much of the time is spent there? Measured with perf, in runs of
// their own: a profiled run is no good for timing.
namespace lockstep::compare {

// Samples in user space.
struct Samples {
  std::uint64_t total = 0;
  std::uint64_t own = 0;           // in the function itself
  std::uint64_t with_callees = 0;  // a lower bound, unless the program keeps frame pointers

  Samples& operator+=(const Samples& other) {
    total += other.total;
    own += other.own;
    with_callees += other.with_callees;
    return *this;
  }
};

enum class SymbolPresence : std::uint8_t {
  Present,
  Absent,   // misspelt, inlined everywhere, or in a library or another program
  Unknown,  // the program is stripped, or is a script
};

// Fails, with the mend, when perf is missing or may not sample. Ask before a long job.
Status check_profiler(process::Launcher& launcher);

// Runs the command once under perf. A run that fails or is interrupted is an error.
Result<Samples> profile(process::Launcher& launcher, const process::Command& command, const std::string& symbol,
                        const process::Launcher::Interrupted& interrupted = {});

SymbolPresence find_symbol(const std::string& program, const std::string& symbol);

// "12.5% of 4000 samples (31.0% with its callees)", or what it means that there are none.
std::string describe(const Samples& samples, SymbolPresence presence);

// Whether `symbol` names this demangled function. It may leave out leading scopes, template arguments and parameters,
// and may be mangled. Overloads, the compiler's clones and lambdas inside the function all count.
bool names_function(std::string_view symbol, std::string_view function);

}  // namespace lockstep::compare
