#include "fuzz/record.hpp"

// Built once for each line of pairs.inc, with LOCKSTEP_PAIR set to its name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  lockstep::fuzz::fuzz_pair(LOCKSTEP_PAIR, {data, size});
  return 0;
}
