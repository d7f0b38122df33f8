#pragma once

#include <cstdint>
#include <vector>

#include "gpu_exec/host.hpp"
#include "oracles/machine/built_ins.hpp"
#include "oracles/machine/machine.hpp"
#include "oracles/machine/run/memory.hpp"
#include "oracles/machine/run/stop.hpp"

namespace lockstep::machine {

// The state of a run. It keeps its storage from one program to the next.
class Executor {
 public:
  explicit Executor(const MachineOptions& options) : options_(options) {}

  // `module` is the program's source, which reports name.
  RunResult run(const Program& program, const spirv::Module& module, const spirv::Interface& interface,
                std::vector<spirv::Buffers> inputs);

  static RunResult refused(const Error& error);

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
  void take_edge(std::uint32_t index, const LaneSet& lanes);
  void branch(const Step& step);
  void choose_cases(const Step& step);
  void barrier(const Step& step);
  void built_in(const Step& step);
  void extent(const Step& step);
  [[nodiscard]] std::string explain(const Stop& stop, const spirv::Module& module) const;

  MachineOptions options_;
  const Program* program_ = nullptr;
  Launch launch_;
  Registers registers_;
  Memory memory_{registers_};
  std::uint64_t fuel_ = 0;
  std::uint64_t turns_ = 0;  // back edges taken in this workgroup
  std::uint64_t most_turns_ = 0;
  std::vector<Frame> frames_;
  std::uint32_t block_ = 0;
  std::uint32_t earliest_waiting_ = 0;      // no block of the running function before this one has lanes waiting
  std::vector<std::uint64_t> has_waiting_;  // a bit for each block
  std::vector<std::uint64_t> waiting_;      // the lanes, for each block that has any
};

}  // namespace lockstep::machine
