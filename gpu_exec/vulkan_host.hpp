#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu_exec/host.hpp"

namespace lockstep::gpu {

struct DeviceInfo {
  std::string name;
  std::string driver;  // name and version
  std::string api_version;
  bool is_lavapipe = false;
  std::uint32_t reported_subgroup_size = 0;
  std::uint32_t shared_bytes = 0;
};

// What a device does, found by running probes: drivers report some of it wrongly and most of it not at all.
struct DeviceProfile {
  std::uint32_t subgroup_size = 0;  // the lanes that subgroup operations really span
  bool fuses_fma32 = false;
  bool fuses_fma64 = false;
  bool contracts = false;  // a multiply and an add, without NoContraction
  bool keeps_denormals32 = false;
  bool keeps_denormals64 = false;
  bool keeps_nan_payload = false;
  std::optional<std::uint64_t> loop_cap;
};

struct VulkanOptions {
  std::string device;  // part of its name or driver in any case, or "#N" for the Nth; empty picks lavapipe
  bool validation = true;
  std::chrono::milliseconds time_limit{60'000};  // for one run, from loading the module to the last fence
  std::uint64_t memory_limit_bytes = 8ULL << 30;
  std::uint64_t runs_per_worker = 250;  // a driver keeps memory that only the end of its process gives back
};

// A Vulkan device, driven from a worker process that is restarted when it dies or overruns, and dies with us.
class VulkanHost : public Host {
 public:
  [[nodiscard]] virtual const DeviceInfo& info() const = 0;
  [[nodiscard]] virtual const DeviceProfile& profile() const = 0;
};

// A missing loader, device or validation layer is an Environment error that names the package. With validation on,
// success means that the layer was seen to object to a deliberate mistake.
Result<std::unique_ptr<VulkanHost>> open_vulkan(const VulkanOptions& options);

Result<std::vector<DeviceInfo>> list_devices();

}  // namespace lockstep::gpu
