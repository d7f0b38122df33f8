#include "oracles/machine/machine.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "oracles/machine/haste.hpp"
#include "oracles/machine/load/load.hpp"
#include "oracles/machine/run/executor.hpp"
#include "oracles/machine/width.hpp"

namespace lockstep::machine {
namespace {

class Machine final : public Host {
 public:
  Machine(const MachineOptions& options, Target target)
      : options_(options), target_(std::move(target)), executor_(options) {}

  [[nodiscard]] std::string name() const override {
    return fmt::format("machine (subgroup {}, {})", options_.subgroup_size, options_.profile.name);
  }
  [[nodiscard]] Target target() const override { return target_; }
  [[nodiscard]] std::optional<std::uint64_t> loop_cap() const override { return std::nullopt; }

  RunResult run(std::span<const std::uint32_t> words, const spirv::Interface& interface,
                std::vector<spirv::Buffers> inputs) override {
    if (interface.subgroup_size != 0 && interface.subgroup_size != options_.subgroup_size) {
      return Executor::refused(unsupported("the module needs subgroups of {}, and the machine has {}",
                                           interface.subgroup_size, options_.subgroup_size));
    }
    const Result<spirv::Module> module = spirv::Module::parse(words);
    if (!module) return Executor::refused(module.error());
    if (const Status loaded = load_program(*module, interface, options_, program_); !loaded) {
      return Executor::refused(loaded.error());
    }
    return executor_.run(program_, *module, interface, std::move(inputs));
  }

  Host* with_width(std::uint32_t least, std::uint32_t most) {
    MachineOptions wanted = options_;
    wanted.subgroup_size = std::min(std::max(options_.subgroup_size, least), most);
    if (wanted.subgroup_size == options_.subgroup_size) return this;
    if (!check_options(wanted)) return nullptr;
    std::unique_ptr<Host>& other = others_[wanted.subgroup_size];
    if (!other) other = *open_machine(wanted);
    return is_hasty_ ? &hasty(*other) : other.get();
  }

  Machine& hasty_twin() {
    if (is_hasty_) return *this;
    if (!twin_) twin_ = std::make_unique<Machine>(options_, target_);
    twin_->is_hasty_ = true;
    return *twin_;
  }

  RunResult run_expecting(std::uint64_t turns, std::span<const std::uint32_t> words, const spirv::Interface& interface,
                          std::vector<spirv::Buffers> inputs) {
    if (is_hasty_) executor_.limit_turns(turns);
    RunResult result = run(words, interface, std::move(inputs));
    executor_.limit_turns(Executor::any_turns);
    return result;
  }

 private:
  MachineOptions options_;
  Target target_;
  Program program_;
  Executor executor_;
  std::map<std::uint32_t, std::unique_ptr<Host>> others_;  // by width
  std::unique_ptr<Machine> twin_;
  bool is_hasty_ = false;
};

}  // namespace

Host* with_width(Host& host, std::uint32_t least, std::uint32_t most) {
  auto* const machine = dynamic_cast<Machine*>(&host);
  return machine != nullptr ? machine->with_width(least, most) : nullptr;
}

Host& hasty(Host& host) {
  auto* const machine = dynamic_cast<Machine*>(&host);
  return machine != nullptr ? machine->hasty_twin() : host;
}

RunResult run_expecting(Host& host, std::uint64_t turns, std::span<const std::uint32_t> module,
                        const spirv::Interface& interface, std::vector<spirv::Buffers> inputs) {
  auto* const machine = dynamic_cast<Machine*>(&host);
  if (machine == nullptr) return host.run(module, interface, std::move(inputs));
  return machine->run_expecting(turns, module, interface, std::move(inputs));
}

Status check_options(const MachineOptions& options) {
  const std::uint32_t width = options.subgroup_size;
  if (width < 4 || width > 64 || !std::has_single_bit(width)) {
    return bad_input("the subgroup size is {}; it must be 4, 8, 16, 32 or 64", width);
  }
  return {};
}

Result<std::unique_ptr<Host>> open_machine(const MachineOptions& options) {
  LOCKSTEP_TRY(check_options(options));
  const std::uint32_t width = options.subgroup_size;
  LOCKSTEP_ASSIGN(Target target, find_target(width < 32 ? "portable" : fmt::format("subgroup{}", width)));
  return std::unique_ptr<Host>(std::make_unique<Machine>(options, std::move(target)));
}

}  // namespace lockstep::machine
