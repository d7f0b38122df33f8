#include <memory>

#include "gpu_exec/vulkan_host.hpp"
#include "lab/cli/commands.hpp"
#include "lab/cli/shared_arguments.hpp"
#include "lab/cli/terminal.hpp"
#include "lab/doctor.hpp"

namespace lockstep::cli {
namespace {

void print_device(const gpu::VulkanHost& host) {
  const gpu::DeviceInfo& info = host.info();
  const gpu::DeviceProfile& profile = host.profile();
  const auto fusing = [](bool fused) { return fused ? "fused" : "not fused"; };
  const auto denormals = [](bool kept) { return kept ? "kept" : "flushed"; };
  const std::vector<std::vector<std::string>> table{
      {"driver", fmt::format("{}, Vulkan {}", info.driver, info.api_version)},
      {"subgroup", fmt::format("{} lanes measured, {} reported", profile.subgroup_size, info.reported_subgroup_size)},
      {"workgroup memory", fmt::format("{} bytes", info.shared_bytes)},
      {"fma", fmt::format("f32 {}, f64 {}", fusing(profile.fuses_fma32), fusing(profile.fuses_fma64))},
      {"multiply and add", profile.contracts ? "contracted unless NoContraction" : "never contracted"},
      {"denormals",
       fmt::format("f32 {}, f64 {}", denormals(profile.keeps_denormals32), denormals(profile.keeps_denormals64))},
      {"NaN payloads", profile.keeps_nan_payload ? "kept" : "lost"},
      {"loops",
       profile.loop_cap ? fmt::format("silently left after {} iterations", *profile.loop_cap) : "run to the end"},
      {"target", host.target().name},
  };
  fmt::print("{}\n{}", info.name, indented(format_table(table, 2), 2));
}

Result<Exit> run_devices(const std::string& chosen) {
  std::vector<gpu::VulkanOptions> devices;
  if (chosen.empty()) {
    LOCKSTEP_ASSIGN(const auto all, gpu::list_devices());
    for (std::size_t i = 0; i < all.size(); ++i)
      devices.push_back({.device = fmt::format("#{}", i + 1), .validation = false});
  } else {
    devices.push_back({.device = chosen, .validation = false});
  }
  Exit exit = Exit::BadUsage;
  for (const gpu::VulkanOptions& device : devices) {
    if (const auto host = gpu::open_vulkan(device)) {
      print_device(**host);
      exit = Exit::Agreed;
    } else {
      fmt::print(stderr, "lockstep: {}\n", host.error().message);
    }
  }
  return exit;
}

Result<Exit> run_doctor(const std::string& device) {
  std::vector<std::vector<std::string>> table;
  Exit exit = Exit::Agreed;
  for (const lab::Diagnosis& diagnosis : lab::diagnose(device)) {
    table.push_back({diagnosis.present ? "ok" : "missing", diagnosis.part, diagnosis.detail});
    if (diagnosis.present) continue;
    table.push_back({"", "", "this disables " + diagnosis.disables});
    if (diagnosis.needed_by_check) exit = Exit::BadUsage;
  }
  fmt::print("{}", format_table(table, 3));
  return exit;
}

}  // namespace

Command devices_command() {
  const auto device = std::make_shared<std::string>();
  return {"devices",
          "List Vulkan devices, each with its measured profile.",
          "lockstep devices",
          {device_argument(*device)},
          [device] { return run_devices(*device); }};
}

Command doctor_command() {
  const auto device = std::make_shared<std::string>();
  return {"doctor",
          "Show what is installed, what is missing, and what each gap disables.",
          "lockstep doctor",
          {device_argument(*device)},
          [device] { return run_doctor(*device); }};
}

}  // namespace lockstep::cli
