#include "lab/campaign/sieve.hpp"

#include <algorithm>

#include "fuzz/programs/code_writer.hpp"
#include "fuzz/reduce/signature.hpp"
#include "lab/reduce/hasty_reduction.hpp"
#include "lab/reduce/noted_check.hpp"
#include "oracles/checks/compiles.hpp"

namespace lockstep::lab {
namespace {

namespace shrink = fuzz::shrink;
using shrink::Listing;
using Standing = Sifted::Standing;

// A loop may have lost its counter.
constexpr interp::Options blanked_fuel{.fuel = 20'000};

class Sieve {
 public:
  Sieve(const Failure& failure, ProgramCase program, const Suspects& suspects, Workbench& workbench)
      : failure_(failure),
        suspects_(suspects),
        workbench_(workbench),
        program_(std::move(program)),
        code_(shrink::list_code(program_.shader.code)),
        verdict_(failure.judgement.verdict) {}

  Sifted run() && {
    const std::string diagnosed = shrink::signature_of(verdict_, {});
    if (diagnosed != verdict_.signature && std::ranges::count(suspects_.alike, diagnosed) != 0) {
      return {Standing::Explained, diagnosed};
    }
    if (!fitting_suspect().empty()) {
      const std::optional<Verdict> without_rare = try_blanks(false);
      if (without_rare && without_rare->agrees() && !blanked_for_.empty()) return {Standing::Explained, blanked_for_};
      try_blanks(true);
    }
    std::string suspect = fitting_suspect();
    return {suspect.empty() ? Standing::Unexplained : Standing::Doubtful, std::move(suspect),
            has_blanks_ ? case_text(program_) : ""};
  }

 private:
  [[nodiscard]] std::string fitting_suspect() const {
    const shrink::Named named{code_, verdict_};
    const auto& candidates =
        verdict_.signature == failure_.judgement.verdict.signature ? suspects_.alike : suspects_.others;
    for (const std::string& signature : candidates) {
      if (signature.starts_with(verdict_.signature) && named.lines(signature)) return signature;
    }
    return {};
  }

  [[nodiscard]] bool is_common(const shrink::Line& line) const {
    const std::string operation = shrink::operation_of(rdna::info(line.instruction->opcode));
    return shrink::modifiers_of(*line.instruction).empty() && std::ranges::count(suspects_.common, operation) != 0;
  }

  // Whether the signature names any line.
  bool blank(const shrink::Named& named, const std::string& signature, bool common_too, Listing& code) const {
    static const shrink::Line nop = *shrink::line_of(fuzz::make_instruction(rdna::Opcode::s_nop, 0, {}));
    bool any = false;
    for (const std::size_t line : named.lines(signature).value_or(std::vector<std::size_t>{})) {
      if (!common_too && is_common(code_[line])) continue;
      code[line] = nop;
      any = true;
    }
    return any;
  }

  // Keeps the blanks if the program still fails. Nothing, if there are none to make.
  std::optional<Verdict> try_blanks(bool common_too) {
    const shrink::Named named{code_, verdict_};
    Listing code = code_;
    bool any = false;
    for (const std::string& signature : suspects_.alike) {
      if (blank(named, signature, common_too, code) && !std::exchange(any, true)) blanked_for_ = signature;
    }
    for (const std::string& signature : suspects_.others) any = blank(named, signature, common_too, code) || any;
    std::optional<Words> words = any ? shrink::assemble(code) : std::nullopt;
    if (!words) return std::nullopt;

    ProgramCase blanked = program_;
    blanked.shader.code = std::move(*words);
    for (InputSet& input : blanked.inputs) input.expected.clear();
    Bench bench = in_haste(workbench_.bench(failure_.setup));
    bench.interpreter = blanked_fuel;
    const Verdict verdict = run_noted_check(blanked, bench);
    if (verdict.is_mismatch()) {
      program_ = std::move(blanked);
      code_ = std::move(code);
      verdict_ = verdict;
      has_blanks_ = true;
    }
    return verdict;
  }

  const Failure& failure_;
  const Suspects& suspects_;
  Workbench& workbench_;
  ProgramCase program_;  // what still fails, with its code and its verdict
  Listing code_;
  Verdict verdict_;
  bool has_blanks_ = false;
  std::string blanked_for_;  // the likeliest suspect that has had a line blanked
};

}  // namespace

Sifted sift(const Failure& failure, const Suspects& suspects, Workbench& workbench) {
  Result<AnyCase> test = parse_case(failure.judgement.case_file);
  auto* const program = test ? std::get_if<ProgramCase>(&*test) : nullptr;
  // The signatures of other checks, such as a pair's, say little about the code.
  if (program == nullptr || !program->finding ||
      (program->finding->check != "execution" && program->finding->check != compiles_check)) {
    return unsifted(suspects);
  }
  return Sieve{failure, std::move(*program), suspects, workbench}.run();
}

Sifted unsifted(const Suspects& suspects) {
  return suspects.alike.empty() ? Sifted{} : Sifted{Standing::Doubtful, suspects.alike.front()};
}

}  // namespace lockstep::lab
