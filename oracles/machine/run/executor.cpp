// A workgroup runs as one wide wave. A branch leaves lanes waiting at blocks, and the earliest block that has any runs
// next, with all of them. The loader's order of blocks makes that reconverge at every merge block and continue target.
#include "oracles/machine/run/executor.hpp"

#include <algorithm>

#include "oracles/machine/run/subgroups.hpp"

namespace lockstep::machine {
namespace {

constexpr std::uint64_t most_register_bytes = 1ULL << 31;

bool same_sizes(const spirv::Buffers& first, const spirv::Buffers& second) {
  return std::equal(first.begin(), first.end(), second.begin(), second.end(),
                    [](const Bytes& a, const Bytes& b) { return a.size() == b.size(); });
}

}  // namespace

RunResult Executor::run(const Program& program, const spirv::Module& module, const spirv::Interface& interface,
                        std::vector<spirv::Buffers> inputs) {
  if (inputs.empty()) return {};
  program_ = &program;
  most_turns_ = 0;
  if (const Status ready = prepare(interface, inputs); !ready) return refused(ready.error());
  try {
    for (spirv::Buffers& buffers : inputs) dispatch(buffers);
  } catch (const Stop& stop) {
    return {stop.status, explain(stop, module)};
  }
  return {RunStatus::Finished, {}, std::move(inputs), most_turns_};
}

Status Executor::prepare_alone(const Program& program, const spirv::Interface& interface) {
  program_ = &program;
  reports_.begin(true);
  return prepare(interface, {spirv::Buffers{}});
}

void Executor::run_alone(const std::array<std::uint32_t, 3>& groups, const std::array<std::uint32_t, 3>& group,
                         std::uint64_t fuel, Outside& outside) {
  launch_.groups = groups;
  launch_.group = group;
  fuel_ = std::min(fuel, most_fuel);
  outside_ = &outside;
  races().begin_dispatch();
  run_workgroup();
}

RunResult Executor::refused(const Error& error) {
  return {error.kind == ErrorKind::Unsupported ? RunStatus::Unsupported : RunStatus::Rejected, error.message};
}

Status Executor::prepare(const spirv::Interface& interface, const std::vector<spirv::Buffers>& inputs) {
  for (const spirv::Buffers& buffers : inputs) {
    if (!same_sizes(buffers, inputs[0])) return bad_input("the inputs have buffers of different sizes");
  }
  if (program_->registers * round_up(program_->invocations(), lane_block) * 4 > most_register_bytes) {
    return unsupported("registers of more than {} MiB", most_register_bytes >> 20);
  }
  launch_ = {.local_size = program_->local_size, .groups = interface.groups, .subgroup_size = options_.subgroup_size};
  registers_.prepare(*program_);
  frames_.clear();
  has_waiting_.assign(program_->blocks.size() / 64 + 1, 0);
  waiting_.resize(program_->blocks.size() * registers_.all().words);
  return memory_.prepare(*program_, interface, inputs[0], options_.subgroup_size);
}

void Executor::dispatch(spirv::Buffers& buffers) {
  if (std::find(launch_.groups.begin(), launch_.groups.end(), 0) != launch_.groups.end()) return;
  fuel_ = std::min(options_.fuel, most_fuel);
  memory_.begin_dispatch(buffers);
  auto& [x, y, z] = launch_.group;
  for (z = 0; z < launch_.groups[2]; ++z) {
    for (y = 0; y < launch_.groups[1]; ++y) {
      for (x = 0; x < launch_.groups[0]; ++x) run_workgroup();
    }
  }
  memory_.end_dispatch(buffers);
}

void Executor::run_workgroup() {
  const std::uint32_t width = options_.subgroup_size;
  memory_.begin_workgroup();
  turns_ = 0;
  registers_.activate(registers_.all());
  frames_.push_back({&program_->functions[0], nullptr, 0, registers_.all()});
  for (const Step* next = enter(0); next != nullptr;) {
    const Step& step = *next++;
    switch (step.kind) {
      case StepKind::Nothing: break;
      case StepKind::Compute: registers_.compute(step); break;
      case StepKind::Select: registers_.select(step); break;
      case StepKind::Index: registers_.index(step); break;
      case StepKind::Undefine: registers_.undefine(step); break;
      case StepKind::BuiltIn: built_in(step); break;
      case StepKind::Extent: extent(step); break;
      case StepKind::Move: registers_.move(step); break;
      case StepKind::FirstLane: run_first_lane(step, registers_, width); break;
      case StepKind::Ballot: run_ballot(step, registers_, width); break;
      case StepKind::Shuffle: run_shuffle(step, registers_, width); break;
      case StepKind::Scan: run_scan(step, registers_); break;
      case StepKind::Load: memory_.load(step); break;
      case StepKind::Store: memory_.store(step); break;
      case StepKind::Atomic: memory_.atomic(step); break;
      case StepKind::Reset: memory_.reset(step); break;
      case StepKind::Barrier: barrier(step); break;
      case StepKind::WorldValue:
      case StepKind::WorldAction: outside_->run(step); break;
      case StepKind::Kill: next = kill(); break;
      case StepKind::Call: next = call(step); break;
      case StepKind::Jump:
      case StepKind::Branch:
      case StepKind::Switch: branch(step); [[fallthrough]];
      case StepKind::Return: next = resume(); break;
      case StepKind::Unreachable:
        throw Stop{RunStatus::Undefined, "unreachable", "is reached", &step, registers_.active().first()};
    }
  }
}

// Every block starts here.
const Step* Executor::enter(std::uint32_t block) {
  const Block& entered = program_->blocks[block];
  const Step* first = &program_->steps[entered.first_step];
  const std::uint64_t cost = entered.cost * registers_.all().words;
  if (cost > fuel_) {
    throw Stop{RunStatus::TimedOut, nullptr, "finds the fuel used up", first, registers_.active().first()};
  }
  fuel_ -= cost;
  block_ = block;
  earliest_waiting_ = block + 1;
  return first;
}

const Step* Executor::call(const Step& step) {
  const Function& callee = program_->functions[step.x];
  frames_.push_back({&callee, &step + 1, block_, registers_.active()});
  return enter(callee.first_block);
}

// Goes to the earliest block that has lanes waiting, or back to the caller once all have returned.
const Step* Executor::resume() {
  const Frame& frame = frames_.back();
  const std::uint32_t end = frame.function->end_block;
  for (std::uint32_t block = earliest_waiting_; block < end; block = (block | 63) + 1) {
    const std::uint64_t onwards = has_waiting_[block / 64] >> block % 64;
    if (onwards == 0) continue;
    block += static_cast<std::uint32_t>(std::countr_zero(onwards));
    if (block >= end) break;
    has_waiting_[block / 64] &= ~(1ULL << block % 64);
    LaneSet lanes = registers_.no_lanes();
    for (std::uint32_t w = 0; w < lanes.words; ++w) lanes.bits[w] = waiting_[std::size_t{block} * lanes.words + w];
    registers_.activate(lanes);
    return enter(block);
  }
  registers_.activate(frame.lanes);
  block_ = frame.caller_block;
  earliest_waiting_ = block_ + 1;
  const Step* next = frame.return_to;
  frames_.pop_back();
  return next;
}

// A call that no lane returns from ends its caller's block too.
const Step* Executor::kill() {
  for (Frame& frame : frames_) frame.lanes -= registers_.active();
  const Step* next = resume();
  while (next != nullptr && registers_.active().empty()) next = resume();
  return next;
}

void Executor::take_edge(std::uint32_t index, const LaneSet& lanes) {
  if (lanes.empty()) return;
  const Edge& edge = program_->edges[index];
  if (edge.first_move != edge.end_move) registers_.activate(lanes);
  for (std::uint32_t i = edge.first_move; i < edge.end_move; ++i) registers_.move(program_->steps[i]);
  std::uint64_t& flags = has_waiting_[edge.target / 64];
  const std::uint64_t kept = 0 - (flags >> edge.target % 64 & 1);
  std::uint64_t* waiting = &waiting_[std::size_t{edge.target} * lanes.words];
  for (std::uint32_t w = 0; w < lanes.words; ++w) waiting[w] = (waiting[w] & kept) | lanes.bits[w];
  flags |= 1ULL << edge.target % 64;
  earliest_waiting_ = std::min(earliest_waiting_, edge.target);
  if (edge.target > block_) return;
  most_turns_ = std::max(most_turns_, ++turns_);
  if (turns_ > allowed_turns_) fuel_ = 0;
}

void Executor::branch(const Step& step) {
  if (step.kind == StepKind::Jump) return take_edge(step.x, registers_.active());
  reports_.require_defined(registers_, step, step.operands[0], "branches on an undefined value");
  if (step.kind == StepKind::Switch) return choose_cases(step);
  const LaneSet taken = registers_.lanes_where(step.operands[0]);
  const LaneSet others = registers_.active() - taken;
  take_edge(step.x, taken);
  take_edge(step.x + 1, others);
}

// An edge's moves may change the selector, but only in lanes that are done with it.
void Executor::choose_cases(const Step& step) {
  const std::vector<SwitchCase>& cases = program_->cases[step.y];
  const bool wide = is_wide(step.type);
  for (LaneSet rest = registers_.active(); !rest.empty();) {
    registers_.activate(rest);
    const std::uint64_t value = registers_.get(step.operands[0], wide, rest.first());
    const LaneSet alike = registers_.lanes_equal(step.operands[0], wide, value);
    const auto found =
        std::partition_point(cases.begin(), cases.end(), [&](const SwitchCase& c) { return c.value < value; });
    take_edge(found != cases.end() && found->value == value ? found->edge : step.x, alike);
    rest -= alike;
    fuel_ -= std::min<std::uint64_t>(fuel_, 2ULL * rest.words);
  }
}

void Executor::barrier(const Step& step) {
  if (static_cast<Reach>(step.x) == Reach::Workgroup && !registers_.all_are_active()) {
    const std::uint32_t absent = (registers_.all() - registers_.active()).first();
    throw Stop{RunStatus::Undefined, "divergent-barrier", fmt::format("is reached without invocation {}", absent),
               &step, registers_.active().first()};
  }
  memory_.barrier(step);
}

void Executor::built_in(const Step& step) {
  fill_built_in(spv::BuiltIn{step.x}, step.y, launch_,
                {registers_.narrow(registers_.destination(step)), registers_.invocations()});
  registers_.commit(step);
  registers_.mark_defined(step);
}

void Executor::extent(const Step& step) {
  const std::vector<Region>& regions = program_->regions;
  registers_.active().for_each([&](std::uint32_t lane) {
    const std::uint32_t region = registers_.narrow(step.operands[0])[lane];
    registers_.narrow(step.result)[lane] = region < regions.size() ? regions[region].extents[step.x] : 0;
  });
  registers_.inherit_marks(step);
}

std::string Executor::explain(const Stop& stop, const spirv::Module& module) const {
  if (stop.step == nullptr) return stop.what;
  std::string text = stop.kind != nullptr ? std::string(stop.kind) + ": " : "";
  const auto& group = launch_.group;
  text +=
      fmt::format("{}, in invocation {} (lane {}) of workgroup ({}, {}, {}), {}", describe(module, stop.step->source),
                  stop.lane, stop.lane % options_.subgroup_size, group[0], group[1], group[2], stop.what);
  if (stop.rival != spirv::no_instruction) text += " by " + describe(module, stop.rival);
  if (stop.origin != nullptr) {
    text += ", from " + describe(module, stop.origin->source);
    if (stop.origin->kernel.cause != nullptr) text += fmt::format(": {}", stop.origin->kernel.cause);
  }
  return text;
}

}  // namespace lockstep::machine
