#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "recompiler/spirv/interface.hpp"
#include "recompiler/target.hpp"

namespace lockstep {

enum class RunStatus : std::uint8_t {
  Finished,
  Unsupported,  // the module needs something that this host lacks
  Rejected,     // the module or its interface breaks a rule of Vulkan
  Undefined,    // the module did something whose result the specifications leave open
  TimedOut,
  HostFailed,  // the driver crashed or gave up, which says nothing about the module
};

struct RunResult {
  RunStatus status = RunStatus::Finished;
  std::string reason;
  std::vector<spirv::Buffers> outputs;  // one for each input, when Finished
  // From a host that counts: in no dispatch did a subgroup make more turns than this, of all loops together.
  std::optional<std::uint64_t> loop_turns;
};

// Something that runs compute modules.
class Host {
 public:
  virtual ~Host() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  // The named target that suits this host best.
  [[nodiscard]] virtual Target target() const = 0;
  // The number of loop iterations after which this host silently leaves a loop, if it has such a cap.
  [[nodiscard]] virtual std::optional<std::uint64_t> loop_cap() const = 0;

  // Prepares the module once, and dispatches it on each input. Inputs have buffers of the same sizes.
  virtual RunResult run(std::span<const std::uint32_t> module, const spirv::Interface& interface,
                        std::vector<spirv::Buffers> inputs) = 0;
};

}  // namespace lockstep
