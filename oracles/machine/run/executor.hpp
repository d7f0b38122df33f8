#pragma once

#include <cstdint>
#include <vector>

#include "gpu_exec/host.hpp"
#include "oracles/machine/built_ins.hpp"
#include "oracles/machine/machine.hpp"
#include "oracles/machine/run/memory.hpp"
#include "oracles/machine/run/stop.hpp"

namespace lockstep::machine {

// Runs the steps that reach a World.
class Outside {
 public:
  virtual ~Outside() = default;
  virtual void run(const Step& step) = 0;
};

// The state of a run. It keeps its storage from one program to the next.
class Executor {
 public:
  explicit Executor(const MachineOptions& options) : options_(options) {}

  // `module` is the program's source, which reports name.
  RunResult run(const Program& program, const spirv::Module& module, const spirv::Interface& interface,
                std::vector<spirv::Buffers> inputs);

  // A workgroup that takes more back edges than this has no fuel left.
  void limit_turns(std::uint64_t turns) { allowed_turns_ = turns; }
  static constexpr std::uint64_t any_turns = UINT64_MAX;

  static RunResult refused(const Error& error);

  // A run of one workgroup that has no buffers, and goes on after what reports it can. It may throw a Stop.
  Status prepare_alone(const Program& program, const spirv::Interface& interface);
  void run_alone(const std::array<std::uint32_t, 3>& groups, const std::array<std::uint32_t, 3>& group,
                 std::uint64_t fuel, Outside& outside);
  Registers& registers() { return registers_; }
  Reports& reports() { return reports_; }
  Races& races() { return memory_.races(); }
  [[nodiscard]] std::uint64_t fuel_left() const { return fuel_; }
  [[nodiscard]] std::string explain(const Stop& stop, const spirv::Module& module) const;

  static constexpr std::uint64_t most_fuel = 0xf0000000;  // the race clock ticks at most once for two units

 private:
  struct Frame {
    const Function* function;
    const Step* return_to;
    std::uint32_t caller_block;
    LaneSet lanes;
  };

  Status prepare(const spirv::Interface& interface, const std::vector<spirv::Buffers>& inputs);
  void dispatch(spirv::Buffers& buffers);
  void run_workgroup();
  const Step* enter(std::uint32_t block);
  const Step* call(const Step& step);
  const Step* resume();
  const Step* kill();
  void take_edge(std::uint32_t index, const LaneSet& lanes);
  void branch(const Step& step);
  void choose_cases(const Step& step);
  void barrier(const Step& step);
  void built_in(const Step& step);
  void extent(const Step& step);

  MachineOptions options_;
  const Program* program_ = nullptr;
  Launch launch_;
  Registers registers_;
  Reports reports_;
  Memory memory_{registers_, reports_};
  Outside* outside_ = nullptr;
  std::uint64_t fuel_ = 0;
  std::uint64_t turns_ = 0;  // back edges taken in this workgroup
  std::uint64_t most_turns_ = 0;
  std::uint64_t allowed_turns_ = any_turns;
  std::vector<Frame> frames_;
  std::uint32_t block_ = 0;
  std::uint32_t earliest_waiting_ = 0;      // no block of the running function before this one has lanes waiting
  std::vector<std::uint64_t> has_waiting_;  // a bit for each block
  std::vector<std::uint64_t> waiting_;      // the lanes, for each block that has any
};

}  // namespace lockstep::machine
