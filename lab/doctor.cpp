#include "lab/doctor.hpp"

#include "fuzz/glsl/glslang.hpp"
#include "gpu_exec/vulkan_host.hpp"
#include "lab/inputs.hpp"
#include "recompiler/rdna/assembly.hpp"
#include "recompiler/spirv/tools.hpp"

namespace lockstep::lab {
namespace {

Diagnosis needed(std::string part, const Result<std::string>& found, std::string disables) {
  return {std::move(part), found.ok(), true, found ? *found : found.error().message, std::move(disables)};
}

Diagnosis optional(std::string part, const Result<std::string>& found, std::string disables) {
  return {std::move(part), found.ok(), false, found ? *found : found.error().message, std::move(disables)};
}

Result<std::string> try_assembler() {
  LOCKSTEP_TRY(rdna::assemble("s_endpgm", 32));
  return rdna::llvm_version();
}

Result<std::string> try_device(const std::string& device, bool validation) {
  LOCKSTEP_ASSIGN(const auto host, gpu::open_vulkan({.device = device, .validation = validation}));
  if (validation) return std::string{"loaded, and seen to report an error"};
  return host->info().name + ", " + host->info().driver;
}

}  // namespace

std::vector<Diagnosis> diagnose(const std::string& device) {
  return {
      needed("SPIRV-Tools", spirv::tools_version(), "nothing: it is linked in"),
      needed("LLVM", try_assembler(), "assembly text: `rows`, cases written as text, and listings"),
      needed("Vulkan device", try_device(device, false), "`--on vulkan` and `devices`"),
      needed("validation layer", try_device(device, true), "`--on vulkan`, unless `--no-validation-layer` is given"),
      needed("built-in corpus", corpus_folder(), "`check` with no arguments"),
      optional("glslangValidator", fuzz::glslang_version(), "`check --only glsl`"),
  };
}

}  // namespace lockstep::lab
