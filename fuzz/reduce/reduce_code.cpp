#include "fuzz/reduce/code_steps.hpp"
#include "fuzz/reduce/signature.hpp"

namespace lockstep::fuzz {

Result<Reduced<Words>> reduce_code(const Words& code, const CodeCheck& check, const ReduceOptions& options) {
  shrink::Trials trials{[&](const Bytes& bytes) { return check(to_words(bytes)); }, options};
  LOCKSTEP_TRY(trials.start(to_bytes(code)));
  Words best = code;
  shrink::Listing listing = shrink::list_code(code);
  const shrink::CodeSteps steps{trials, listing, [&](shrink::Listing next) {
                                  std::optional<Words> words = assemble(next);
                                  if (!words || words->empty() || !trials.fails(to_bytes(*words))) return false;
                                  best = std::move(*words);
                                  listing = std::move(next);
                                  return true;
                                }};
  while (steps.remove_lines() || steps.simplify_flow() || steps.remove_modifiers() || steps.use_plain_opcodes()) {
  }
  Reduced<Words> reduced = trials.conclude(best, to_bytes(best));
  reduced.signature = signature_of(reduced.verdict, listing);
  reduced.instructions = count_instructions(listing);
  return reduced;
}

}  // namespace lockstep::fuzz
