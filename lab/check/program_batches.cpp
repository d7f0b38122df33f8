#include "lab/check/program_batches.hpp"

#include <algorithm>
#include <memory>

#include <fmt/ranges.h>

#include "fuzz/program_generator.hpp"
#include "fuzz/programs/code_writer.hpp"
#include "fuzz/sweeps/sweep.hpp"
#include "lab/check/probing.hpp"
#include "lab/inputs.hpp"
#include "oracles/case/case_file.hpp"
#include "oracles/checks/execution.hpp"
#include "oracles/checks/same_bytes.hpp"
#include "recompiler/rdna/assembly.hpp"
#include "recompiler/rdna/codec.hpp"

namespace lockstep::lab {
namespace {

constexpr std::uint64_t sample_period = 64;

constexpr std::ptrdiff_t shortest_folded_run = 3;

// The register of "v_mov_b32 vN, 0"; empty for any other line.
std::string cleared_vgpr(const rdna::AssemblyLine& line) {
  const std::string& text = line.text;
  if (!text.starts_with("v_mov_b32") || !text.ends_with(", 0") || std::ranges::count(text, ' ') != 2) return {};
  return text.substr(text.find(' ') + 1, text.find(',') - text.find(' ') - 1);
}

bool clears_a_vgpr(const rdna::AssemblyLine& line) { return !cleared_vgpr(line).empty(); }

std::uint64_t program_hash(const Shader& shader) {
  std::uint64_t hash = shader.launch.wave_size;
  for (const std::uint32_t word : shader.code) hash = mix(hash + word);
  return hash | 1;
}

std::vector<rdna::Opcode> distinct_opcodes(const Words& code) {
  std::vector<rdna::Opcode> opcodes;
  for (const rdna::Instruction& each : rdna::instructions_in(code)) opcodes.push_back(each.opcode);
  std::ranges::sort(opcodes);
  opcodes.erase(std::unique(opcodes.begin(), opcodes.end()), opcodes.end());
  return opcodes;
}

class SweepOrder {
 public:
  SweepOrder(const fuzz::Learned& learned, std::vector<rdna::Opcode> named) : each_round_(std::move(named)) {
    if (!each_round_.empty()) return;
    const std::vector<rdna::Opcode> all = *fuzz::swept_opcodes();
    for (const rdna::Opcode opcode : all) {
      if (!learned.left_out.contains(opcode))
        (learned.repertoire.has(opcode) ? each_round_ : refused_).push_back(opcode);
    }
    if (each_round_.empty() && refused_.empty()) each_round_ = all;
    refused_in_round_ = std::min<std::uint64_t>(refused_.size(), each_round_.size() / fuzz::beyond_period + 1);
  }

  [[nodiscard]] std::uint64_t round_size() const { return each_round_.size() + refused_in_round_; }

  [[nodiscard]] rdna::Opcode opcode(std::uint64_t seed, std::uint64_t number) const {
    const std::uint64_t place = number % round_size();
    if (place < each_round_.size()) return each_round_[place];
    const std::uint64_t turn = number / round_size() * refused_in_round_ + place - each_round_.size();
    return refused_[(mix(seed) % refused_.size() + turn) % refused_.size()];
  }

 private:
  std::vector<rdna::Opcode> each_round_;
  std::vector<rdna::Opcode> refused_;
  std::uint64_t refused_in_round_ = 0;
};

// Runs the checks that apply to one program.
class ProgramJudge {
 public:
  ProgramJudge(const ProgramCase& program, Bench& bench) : program_(program), bench_(bench) {}

  std::vector<Judgement> run(const std::string& source, Extras extras) && {
    const Result<Target> target = target_for(program_, bench_);
    if (!target) return {{source + ": execution", Verdict::unsupported(target.error().message)}};
    target_ = *target;

    const Truth truth = bench_.truth_of(program_);
    if (has_expectations(program_)) add(source, "expected", check_expected(program_, truth), program_.inputs.size());

    const ExecutionOptions options{.target = target_, .validate = extras.validate || !bench_.subject.options()};
    Judgement& executed =
        add(source, "execution", check_execution(program_, truth, bench_.subject, bench_.host, options),
            program_.inputs.size());
    if (is_within_tolerance(executed.verdict)) executed.row = tolerant_row(source);
    if (executed.verdict.agrees() || executed.verdict.is_mismatch()) {
      executed.program = program_hash(program_.shader);
      executed.opcodes = distinct_opcodes(program_.shader.code);
    }

    if (std::optional<CompileOptions> own = bench_.subject.options(); own && extras.compare_bytes) {
      own->target = target_;
      add(source, "same-bytes", check_same_bytes(program_.shader, *own), 1);
    }
    return std::move(judgements_);
  }

 private:
  Judgement& add(const std::string& source, const std::string& check, Verdict verdict, std::uint64_t comparisons) {
    Judgement& judgement = judgements_.emplace_back(Judgement{source + ": " + check, std::move(verdict), comparisons});
    judgement.decisive = check == "execution";
    if (judgement.verdict.is_mismatch()) {
      ProgramCase stored = program_;
      stored.finding = FindingNote{check, judgement.verdict.signature, bench_.subject.name(), target_.name};
      // A stored finding already says where it came from.
      stored.is_private = program_.is_private || (source == "given" && !program_.finding);
      judgement.is_private = stored.is_private;
      judgement.case_file = to_toml(stored);
      if (!program_.is_private) judgement.listing = program_listing(program_.shader);
      judgement.instructions = rdna::instructions_in(program_.shader.code).size();
    }
    return judgement;
  }

  const ProgramCase& program_;
  Bench& bench_;
  Target target_;
  std::vector<Judgement> judgements_;
};

}  // namespace

Result<Target> target_for(const ProgramCase& program, const Bench& bench) {
  if (bench.target) return *bench.target;
  if (program.finding && !program.finding->target.empty()) return find_target(program.finding->target);
  return bench.host.target();
}

Batch stored_programs(const std::string& source, const std::vector<std::string>& files,
                      std::vector<ProgramCase> cases) {
  const auto programs = std::make_shared<const std::vector<ProgramCase>>(std::move(cases));
  return Batch{
      .row = source + ": execution",
      .count = files.size(),
      .name = [programs](std::uint64_t index) { return (*programs)[index].name; },
      .replay = [files](std::uint64_t index) { return shell_quoted(files[index]); },
      .judge = [programs, source](std::uint64_t index,
                                  Bench& bench) { return ProgramJudge{(*programs)[index], bench}.run(source, {}); },
  };
}

std::string program_listing(const Shader& shader) {
  const auto lines = rdna::disassemble(shader.code, shader.launch.wave_size);
  if (!lines) return rdna::to_assembly(shader.code, shader.launch.wave_size);
  std::string text;
  for (auto line = lines->begin(); line != lines->end();) {
    const auto end = std::find_if_not(line, lines->end(), clears_a_vgpr);
    if (end - line < shortest_folded_run) {
      text += fmt::format("{:#06x}  {}\n", 4 * line->index, line->text);
      ++line;
      continue;
    }
    std::vector<std::string> names;
    for (auto each = line; each != end; ++each) names.push_back(cleared_vgpr(*each));
    text += fmt::format("{:#06x}  ; v_mov_b32 of 0 to each of {}\n", 4 * line->index, fmt::join(names, " "));
    line = end;
  }
  return text;
}

Batch made_programs(const std::string& source, const std::function<std::string(std::uint64_t index)>& name,
                    const std::function<ProgramCase(std::uint64_t index)>& make, std::uint64_t first,
                    std::uint64_t count, Extras always) {
  const auto named = [=](std::uint64_t index) {
    ProgramCase program = make(index);
    program.name = name(index);
    return program;
  };
  return Batch{
      .row = source + ": execution",
      .count = count,
      .name = name,
      .judge =
          [=](std::uint64_t index, Bench& bench) {
            const bool sampled = (first + index) % sample_period == 0;
            return ProgramJudge{named(index), bench}.run(source, sampled ? Extras{} : always);
          },
      .case_file =
          [=](std::uint64_t index) {
            ProgramCase program = named(index);
            program.finding = FindingNote{"execution"};
            return to_toml(program);
          },
  };
}

Batch generated_programs(const std::shared_ptr<const Probed>& probed, std::uint64_t seed, std::uint64_t first,
                         std::uint64_t count, Extras always) {
  const auto name = [=](std::uint64_t index) { return fmt::format("program-{}-{}", seed, first + index); };
  const auto make = [=](std::uint64_t index) {
    fuzz::Choices choices = fuzz::Choices::for_case(seed, first + index);
    return fuzz::generate_program(choices, fuzz::repertoire_for_case(probed->learned, seed, first + index));
  };
  Batch batch = made_programs("generated", name, make, first, count, always);
  batch.replay = [=](std::uint64_t index) {
    return fmt::format("--cases 1 --seed {} --first {}", seed, first + index);
  };
  return batch;
}

std::uint64_t sweeps_in_round(const Probed& probed, const std::vector<rdna::Opcode>& named) {
  return SweepOrder{probed.learned, named}.round_size();
}

Batch generated_sweeps(const std::shared_ptr<const Probed>& probed, const std::vector<rdna::Opcode>& named,
                       std::uint64_t seed, std::uint64_t first, std::uint64_t count, Extras always) {
  const SweepOrder order{probed->learned, named};
  const auto row = [=](std::uint64_t index) { return rdna::info(order.opcode(seed, first + index)); };
  const auto round = [first, size = order.round_size()](std::uint64_t index) { return (first + index) / size; };
  const auto name = [=](std::uint64_t index) {
    return fmt::format("{}-{}-{}", row(index).mnemonic, seed, round(index));
  };
  const auto make = [=](std::uint64_t index) {
    const rdna::Opcode opcode = row(index).opcode;
    const std::uint64_t own_seed = mix(seed) + static_cast<std::uint64_t>(opcode);
    const fuzz::Repertoire allowed = fuzz::repertoire_for_case(probed->learned, own_seed, round(index));
    return fuzz::numbered_sweep(opcode, seed, round(index), allowed).program;
  };
  Batch batch = made_programs("sweeps", name, make, first, count, always);
  batch.replay = [=](std::uint64_t index) {
    return fmt::format("--opcodes {} --cases 1 --seed {} --first {}", row(index).mnemonic, seed, round(index));
  };
  return batch;
}

}  // namespace lockstep::lab
