#include "fuzz/record.hpp"
#include "lab/entries/entries.hpp"

// Built once for each line of entries.inc, with LOCKSTEP_ENTRY set to its function.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  lockstep::fuzz::record(lockstep::lab::LOCKSTEP_ENTRY({data, size}));
  return 0;
}
