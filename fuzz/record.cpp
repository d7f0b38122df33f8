#include "fuzz/record.hpp"

#include <cstdio>
#include <cstdlib>

#include "fuzz/pairs/pair.hpp"
#include "oracles/machine/machine.hpp"

namespace lockstep::fuzz {

void record(const EntryResult& result) {
  if (!result.verdict.is_mismatch()) return;
  fmt::print(stderr, "{}\n\n{}", result.verdict.explanation, result.case_file);
  std::abort();
}

void fuzz_pair(std::string_view name, std::span<const std::uint8_t> bytes) {
  static const std::unique_ptr<Host> machine = *machine::open_machine({});
  const Pair& pair = **find_pair(name);
  Choices choices{bytes};
  std::optional<AnyCase> test;
  const PairResult result = check_generated(pair, choices, {*machine, {.target = machine->target()}}, test);
  if (result.verdict.is_mismatch()) record({result.verdict, finding_text(pair, *test, result, "builtin")});
}

}  // namespace lockstep::fuzz
