#include "gpu_exec/vulkan_host.hpp"

#include "gpu_exec/profile.hpp"
#include "gpu_exec/worker.hpp"

namespace lockstep::gpu {
namespace {

class WorkerHost final : public VulkanHost {
 public:
  explicit WorkerHost(const VulkanOptions& options)
      : worker_(options),
        limits_{.wall_time = options.time_limit, .memory_bytes = options.memory_limit_bytes},
        runs_per_worker_(options.runs_per_worker) {}

  Status open() {
    LOCKSTEP_ASSIGN(info_, worker_.start());
    const auto measured = measure_profile(info_, [this](const Words& module, const auto& interface, auto inputs) {
      return worker_.run(module, interface, std::move(inputs), start_up_limits);
    });
    if (!measured) return environment_error("cannot use {}: {}", info_.name, measured.error().message);
    profile_ = *measured;
    return {};
  }

  [[nodiscard]] std::string name() const override { return info_.is_lavapipe ? "lavapipe" : info_.name; }
  [[nodiscard]] Target target() const override { return best_target(info_, profile_); }
  [[nodiscard]] std::optional<std::uint64_t> loop_cap() const override { return profile_.loop_cap; }
  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  [[nodiscard]] const DeviceProfile& profile() const override { return profile_; }

  RunResult run(std::span<const std::uint32_t> module, const spirv::Interface& interface,
                std::vector<spirv::Buffers> inputs) override {
    if (interface.subgroup_size != 0 && info_.reported_subgroup_size != profile_.subgroup_size) {
      return {RunStatus::Unsupported, fmt::format("the device reports subgroups of {} lanes, but they span {}",
                                                  info_.reported_subgroup_size, profile_.subgroup_size)};
    }
    if (++runs_ > runs_per_worker_) {
      worker_.stop();
      runs_ = 1;
    }
    return worker_.run(module, interface, std::move(inputs), limits_);
  }

 private:
  Worker worker_;
  process::Limits limits_;
  std::uint64_t runs_per_worker_;
  std::uint64_t runs_ = 0;
  DeviceInfo info_;
  DeviceProfile profile_;
};

}  // namespace

Result<std::unique_ptr<VulkanHost>> open_vulkan(const VulkanOptions& options) {
  auto host = std::make_unique<WorkerHost>(options);
  LOCKSTEP_TRY(host->open());
  return std::unique_ptr<VulkanHost>(std::move(host));
}

}  // namespace lockstep::gpu
