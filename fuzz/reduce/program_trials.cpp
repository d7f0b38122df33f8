#include "fuzz/reduce/program_trials.hpp"

#include <algorithm>

#include "fuzz/reduce/row_probe.hpp"
#include "gpu_exec/process/message.hpp"
#include "oracles/case/probe.hpp"

namespace lockstep::fuzz::shrink {
namespace {

constexpr std::uint64_t least_fuel = 512;

// Visits all that a step may change. `size` writes or reads the length of a list.
void with_fields(auto& program, auto use, auto size) {
  auto& shader = program.shader;
  auto& launch = shader.launch;
  use(shader.code, launch.wave_size, launch.threads, launch.groups, launch.user_sgprs, launch.group_id,
      launch.group_size_word, launch.thread_id_components, launch.lds_bytes, launch.mode, launch.scratch_bytes,
      shader.code_address);
  size(shader.regions);
  for (auto& region : shader.regions) use(region.name, region.address, region.size, region.scratch);
  size(program.inputs);
  for (auto& input : program.inputs) {
    size(input.contents);
    size(input.expected);
    for (auto& each : input.expected) use(each.region, each.offset, each.words, each.ulps, each.any_nan);
  }
}

Bytes pack(const ProgramCase& program) {
  process::MessageWriter writer;
  with_fields(
      program, [&](const auto&... fields) { writer.put(fields...); },
      [&](const auto& list) { writer.put(list.size()); });
  // The seed goes in two parts, as the padding of an optional would make equal cases differ.
  for (const InputSet& input : program.inputs) {
    for (const Contents& each : input.contents) {
      writer.put(each.words, each.fill, each.seed.has_value(), each.seed.value_or(0));
    }
  }
  return writer.take();
}

ProgramCase unpack(const Bytes& bytes, const ProgramCase& original) {
  ProgramCase program{.name = original.name, .finding = original.finding};
  process::MessageReader reader{bytes};
  with_fields(
      program, [&](auto&... fields) { reader.get(fields...); },
      [&](auto& list) {
        std::size_t size = 0;
        reader.get(size);
        list.resize(size);
      });
  for (InputSet& input : program.inputs) {
    for (Contents& each : input.contents) {
      bool seeded = false;
      std::uint64_t seed = 0;
      reader.get(each.words, each.fill, seeded, seed);
      if (seeded) each.seed = seed;
    }
  }
  return program;
}

}  // namespace

ProgramTrials::ProgramTrials(const ProgramCase& original, const ProgramCheck& check, const ReduceOptions& options)
    : original_(original),
      trials_([&](const Bytes& bytes) { return check(unpack(bytes, original)); }, options),
      interpreter_(options.interpreter),
      best_{original, list_code(original.shader.code)} {
  best_.base.shader.code.clear();
}

Status ProgramTrials::start() {
  LOCKSTEP_TRY(trials_.start(pack(original_)));
  const std::uint64_t most_fuel = interpreter_.fuel;
  for (std::uint64_t fuel = least_fuel;; fuel *= 4) {
    interpreter_.fuel = std::min(fuel, most_fuel);
    standing_ = standing_of(original_);
    if (standing_ != Standing::OutOfFuel || fuel >= most_fuel) break;
  }
  // A frame adds a few instructions for each register.
  interpreter_.fuel = std::min(interpreter_.fuel + 2 * least_fuel, most_fuel);
  runs_ = standing_ >= Standing::LeavesOpenBits && !original_.inputs.empty();
  notice_wrapper();
  return {};
}

// A check that involves a runner gives itself away: one more user SGPR makes the probe unsupported.
void ProgramTrials::notice_wrapper() {
  const std::optional<Words> body = body_in_wrapper(original_.shader.code);
  if (!body || !runs_ || original_.shader.regions.size() <= probe_output_region) return;
  ProgramCase other = original_;
  other.shader.launch.user_sgprs.push_back(0);
  if (fails(other) || !trials_.was_unsupported(pack(other))) return;
  best_.body = list_code(*body);
  best_.wrapped = true;
}

std::optional<ProgramCase> ProgramTrials::program_of(const Candidate& candidate) {
  if (candidate.wrapped && candidate.frame) {
    std::optional<RowProbe> probe = as_row_probe(candidate);
    return probe ? std::optional{std::move(probe->program)} : std::nullopt;
  }
  std::optional<Built> built = build(candidate);
  return built ? std::optional{std::move(built->program)} : std::nullopt;
}

ProgramTrials::Standing ProgramTrials::standing_of(const ProgramCase& program) const {
  const Shader& shader = program.shader;
  Standing worst = Standing::Defined;
  for (const InputSet& input : program.inputs) {
    const interp::Outcome outcome = interp::run(shader, initial_memory(shader, input), interpreter_);
    if (outcome.ending == interp::Ending::OutOfFuel) return Standing::OutOfFuel;
    if (outcome.ending != interp::Ending::Finished) return Standing::Stops;
    for (std::size_t region = 0; region < shader.regions.size(); ++region) {
      const bool open = std::ranges::any_of(outcome.open[region], [](std::uint32_t bits) { return bits != 0; });
      if (open && !shader.regions[region].scratch) worst = Standing::LeavesOpenBits;
    }
  }
  return worst;
}

bool ProgramTrials::fails(const ProgramCase& program) {
  return trials_.fails(pack(program), [&] { return !runs_ || standing_of(program) >= standing_; });
}

bool ProgramTrials::fails(const Candidate& candidate) {
  if (trials_.exhausted()) return false;
  const std::optional<ProgramCase> program = program_of(candidate);
  return program && fails(*program);
}

bool ProgramTrials::fails_or_is_unsupported(const Candidate& candidate) {
  const std::optional<ProgramCase> program = program_of(candidate);
  return program && (fails(*program) || trials_.was_unsupported(pack(*program)));
}

bool ProgramTrials::offer(std::optional<Candidate> candidate) {
  if (!candidate || !fails(*candidate)) return false;
  best_ = std::move(*candidate);
  return true;
}

bool ProgramTrials::edit(const std::function<void(Candidate&)>& change) {
  Candidate candidate = best_;
  change(candidate);
  const bool unchanged = candidate.base == best_.base && candidate.frame == best_.frame;
  return !unchanged && offer(std::move(candidate));
}

Reduced<ProgramCase> ProgramTrials::conclude(ProgramCase program) {
  const Bytes bytes = pack(program);
  ProgramCase result = original_;
  result.shader = std::move(program.shader);
  result.inputs = std::move(program.inputs);
  return trials_.conclude(std::move(result), bytes);
}

}  // namespace lockstep::fuzz::shrink
