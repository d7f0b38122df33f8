// Learning starts from the plainest program and adds one thing at a time: a frame, its features, each opcode, each
// form of each opcode, and then the features of the body.
#include "fuzz/probing/learn.hpp"

#include <algorithm>
#include <iterator>

#include "fuzz/probing/features.hpp"
#include "fuzz/probing/opcode_probes.hpp"
#include "fuzz/program_generator.hpp"
#include "fuzz/programs/code_writer.hpp"
#include "fuzz/sweeps/sweep.hpp"
#include "recompiler/rdna/codec.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::Opcode;

class Learner {
 public:
  Learner(const Ask& ask, const std::set<Opcode>& left_out) : questioner_(ask), left_out_(left_out) {}

  Learned run() && {
    Learned result{.left_out = left_out_, .has_frame = find_frame()};
    if (result.has_frame) {
      probe_threads();
      for (const Feature& feature : frame_features()) probe_frame_feature(feature);
      probe_all_opcodes();
      for (const Feature& feature : body_features()) probe_body_feature(feature);
      vouch();
      probe_memory_limit(questioner_, learned_);
      probe_length(result);
    } else {
      learned_ = {.refused = left_out_};
    }
    result.repertoire = std::move(learned_);
    result.partly = std::move(partly_);
    result.first_refusal = questioner_.first_refusal();
    result.gave_up = questioner_.gave_up();
    result.questions = questioner_.questions();
    result.failures = questioner_.failures();
    return result;
  }

 private:
  // The first that is right. If none is, the failures are findings, and the first that compiles will do.
  bool find_frame() {
    for (const Depth depth : {Depth::Run, Depth::Compile}) {
      frame_depth_ = depth;
      for (bool Repertoire::* const kind : {&Repertoire::buffer_frame, &Repertoire::global_frame}) {
        for (const bool wide : {true, false}) {
          learned_ = without_features();
          learned_.*kind = true;
          learned_.wide_frame = wide;
          if (find_wave_sizes()) return true;
          if (questioner_.met_a_hang()) return false;
        }
      }
    }
    return false;
  }

  bool find_wave_sizes() {
    std::vector<std::uint32_t> sizes;
    for (const std::uint32_t lanes : {64U, 32U}) {
      learned_.wave_size = lanes;
      if (accepts(plain_program(learned_, lanes), frame_depth_)) sizes.push_back(lanes);
    }
    learned_.wave_size = sizes.size() == 1 ? std::optional{sizes.front()} : std::nullopt;
    return !sizes.empty();
  }

  void probe_threads() {
    for (std::uint32_t threads = 64; threads <= Repertoire{}.most_threads; threads *= 2) {
      if (!accepts(plain_program(learned_, threads), threads <= 128 ? frame_depth_ : Depth::Compile)) return;
      learned_.most_threads = threads;
    }
  }

  // Every case has the frame, so every sample must pass.
  void probe_frame_feature(const Feature& feature) {
    if (learned_.*feature.flag) return;
    const std::vector<ProgramCase> samples = samples_of(feature, learned_, 6);
    const auto is_left_out = [&](Opcode opcode) {
      return left_out_.contains(opcode) && !questioner_.opcodes_in_accepted().contains(opcode);
    };
    const auto passes = [&](const ProgramCase& each) {
      return !holds(each, is_left_out) && accepts(each, frame_depth_);
    };
    learned_.*feature.flag = !samples.empty() && std::ranges::all_of(samples, passes);
  }

  void probe_all_opcodes() {
    std::vector<Opcode> opcodes = *swept_opcodes();
    std::erase_if(opcodes, [&](Opcode opcode) { return left_out_.contains(opcode); });
    learned_.refused = left_out_;
    learned_.refused_forms.clear();
    probe_opcodes(opcodes, questioner_, learned_);
  }

  // An opcode that is refused on any operands may still be taken in control code, so the samples may hold such opcodes.
  // A refusal of one that does is no count against the feature, as later programs will not have that opcode.
  void probe_body_feature(const Feature& feature) {
    learned_.supporting.clear();
    std::ranges::set_difference(learned_.refused, left_out_,
                                std::inserter(learned_.supporting, learned_.supporting.end()));
    const auto is_doubtful = [&](Opcode opcode) {
      return !learned_.has(opcode) && !questioner_.opcodes_in_accepted().contains(opcode);
    };
    unsigned accepted = 0;
    unsigned refused = 0;
    for (const ProgramCase& sample : samples_of(feature, learned_, 10)) {
      const bool doubtful = holds(sample, is_doubtful);
      if (!doubtful && accepted >= 4 && refused == 0) continue;
      const Answer answer = questioner_.ask(sample, Depth::Compile);
      if (answer == Answer::Failed) return;
      accepted += answer == Answer::Accepted ? 1 : 0;
      refused += answer == Answer::Refused && !doubtful ? 1 : 0;
    }
    learned_.*feature.flag = accepted > 0 && accepted >= 2 * refused;
    if (accepted > 0 && !(learned_.*feature.flag)) partly_.push_back(feature.flag);
  }

  void vouch() {
    std::erase_if(learned_.supporting,
                  [&](Opcode opcode) { return !questioner_.opcodes_in_accepted().contains(opcode); });
  }

  // Whatever the reason for most refusals is, a limit on size or a context that no probe had, shorter programs meet it
  // less often.
  void probe_length(Learned& result) {
    constexpr std::uint32_t count = 24;
    result.programs_asked = count;
    for (const std::uint32_t most : {learned_.most_statements, 16U, 8U, 4U, 2U}) {
      Repertoire shorter = learned_;
      shorter.most_statements = most;
      std::uint32_t accepted = 0;
      for (std::uint64_t index = 0; index < count; ++index) {
        Choices choices = Choices::for_case(0, index);
        ProgramCase program = generate_program(choices, shorter);
        program.name = fmt::format("probe-program-{}", index);
        accepted += accepts(program, Depth::Compile) ? 1 : 0;
      }
      if (accepted > result.programs_accepted) {
        result.programs_accepted = accepted;
        learned_.most_statements = most;
      }
      if (2 * accepted >= count) return;
    }
  }

  bool accepts(const ProgramCase& program, Depth depth) { return questioner_.ask(program, depth) == Answer::Accepted; }

  static bool holds(const ProgramCase& program, const std::function<bool(Opcode)>& is_such) {
    return std::ranges::any_of(rdna::instructions_in(program.shader.code), is_such, &rdna::Instruction::opcode);
  }

  Questioner questioner_;
  const std::set<Opcode>& left_out_;
  Repertoire learned_;
  std::vector<bool Repertoire::*> partly_;
  Depth frame_depth_ = Depth::Run;
};

}  // namespace

Learned learn_repertoire(const Ask& ask, const std::set<Opcode>& left_out) { return Learner{ask, left_out}.run(); }

Repertoire repertoire_for_case(const Learned& learned, std::uint64_t seed, std::uint64_t index) {
  Repertoire allowed = learned.repertoire;
  Choices choices = Choices::for_case(mix(~seed), index);
  if (!learned.partly.empty() && choices.one_in(beyond_period / 2)) allowed.*choices.pick(learned.partly) = true;
  if (!choices.one_in(beyond_period)) return allowed;
  std::vector<Feature> missing;
  const auto is_missing = [&](const Feature& feature) { return !(allowed.*feature.flag); };
  std::ranges::copy_if(body_features(), std::back_inserter(missing), is_missing);
  if (!missing.empty() && choices.one_in(2)) {
    allowed.*choices.pick(missing).flag = true;
  } else if (choices.one_in(2)) {
    allowed.refused_forms.clear();
  } else {
    allowed.refused = learned.left_out;
    allowed.refused_in_wave32.clear();
  }
  return allowed;
}

}  // namespace lockstep::fuzz
