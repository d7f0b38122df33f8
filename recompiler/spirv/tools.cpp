#include "recompiler/spirv/tools.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include <spirv-tools/libspirv.hpp>
#include <spirv-tools/optimizer.hpp>
#include <spirv/unified1/spirv.hpp11>

#include "lockstep/foreign_code.hpp"
#include "recompiler/spirv/pass_lists.hpp"
#include "recompiler/support/limits.hpp"

namespace lockstep::spirv {
namespace {

constexpr auto id_bound = static_cast<std::uint32_t>(limits::spirv_words);
constexpr spv_target_env newest_environment = SPV_ENV_UNIVERSAL_1_6;

spv_target_env environment_for(std::span<const std::uint32_t> module) {
  const std::uint32_t minor_version = module.size() > 1 ? (module[1] >> 8) & 0xff : 0;
  if (minor_version == 0) return SPV_ENV_VULKAN_1_0;
  if (minor_version <= 3) return SPV_ENV_VULKAN_1_1;
  if (minor_version == 4) return SPV_ENV_VULKAN_1_1_SPIRV_1_4;
  return minor_version == 5 ? SPV_ENV_VULKAN_1_2 : SPV_ENV_VULKAN_1_3;
}

// The assembler stamps a module with its environment's version, so text is assembled for the version that its
// header comment names, as the disassembler writes it.
spv_target_env environment_for(std::string_view text) {
  constexpr std::string_view marker = "; Version: 1.";
  constexpr spv_target_env by_minor_version[] = {SPV_ENV_UNIVERSAL_1_0, SPV_ENV_UNIVERSAL_1_1, SPV_ENV_UNIVERSAL_1_2,
                                                 SPV_ENV_UNIVERSAL_1_3, SPV_ENV_UNIVERSAL_1_4, SPV_ENV_UNIVERSAL_1_5};
  const std::size_t at = text.find(marker);
  if (at == std::string_view::npos || at + marker.size() == text.size()) return SPV_ENV_UNIVERSAL_1_3;
  const auto minor_version = static_cast<std::size_t>(text[at + marker.size()] - '0');
  return minor_version < std::size(by_minor_version) ? by_minor_version[minor_version] : newest_environment;
}

// The language is only a note, but a validator refuses one that is newer than itself, as 2023.1 refuses Slang.
Words without_source_language(std::span<const std::uint32_t> module) {
  Words words(module.begin(), module.end());
  for (std::size_t at = 5; at + 1 < words.size() && words[at] > spv::OpCodeMask;
       at += words[at] >> spv::WordCountShift) {
    if (static_cast<spv::Op>(words[at] & spv::OpCodeMask) == spv::Op::OpSource) words[at + 1] = 0;
  }
  return words;
}

// Keeps the first error, which is the cause of any others.
spvtools::MessageConsumer first_error_into(std::string& message) {
  return [&message](spv_message_level_t level, const char*, const spv_position_t& position, const char* text) {
    if (level > SPV_MSG_ERROR || !message.empty()) return;
    const bool in_text = position.line != 0 || position.column != 0;
    message = in_text ? fmt::format("line {}: {}", position.line + 1, text) : text;
    message.erase(message.find_last_not_of(" \n") + 1);
  };
}

std::vector<std::string> names_of_passes(const spvtools::Optimizer& optimizer) {
  const std::vector<const char*> names = optimizer.GetPassNames();
  return {names.begin(), names.end()};
}

PassList performance_list(spv_target_env environment) {
  spvtools::Optimizer optimizer(environment);
  return names_of_passes(optimizer.RegisterPerformancePasses());
}

// No flag asks for the form of dead-code elimination that leaves the entry point's interface alone.
bool register_pass(spvtools::Optimizer& optimizer, const std::string& name) {
  if (name != dead_code_pass) return optimizer.RegisterPassFromFlag("--" + name);
  optimizer.RegisterPass(spvtools::CreateAggressiveDCEPass(/*preserve_interface=*/true));
  return true;
}

Result<Words> run_passes(const Words& module, const PassList& list, OptimizerLog* log) {
  std::string message;
  spvtools::Optimizer optimizer(environment_for(module));
  optimizer.SetMessageConsumer(first_error_into(message));
  for (const std::string& name : list) {
    if (!register_pass(optimizer, name)) return internal_error("SPIRV-Tools has no pass {}: {}", name, message);
  }
  if (log != nullptr) std::ranges::move(names_of_passes(optimizer), std::back_inserter(log->runs.back()));
  spvtools::OptimizerOptions options;
  options.set_run_validator(false);
  options.set_max_id_bound(id_bound);
  options.set_preserve_bindings(true);
  options.set_preserve_spec_constants(true);
  Words optimized;
  if (!optimizer.Run(module.data(), module.size(), &optimized, options)) {
    return bad_input("SPIRV-Tools could not optimize the module: {}", message);
  }
  return optimized;
}

}  // namespace

Status validate(std::span<const std::uint32_t> module, ValidFor client) {
  const bool any_client = client == ValidFor::AnyClient;
  const Words anonymous = any_client ? without_source_language(module) : Words{};
  if (any_client) module = anonymous;
  const ForeignCode spirv_tools;
  spvtools::ValidatorOptions options;
  options.SetSkipBlockLayout(any_client);
  options.SetFriendlyNames(false);
  for (const spv_validator_limit limit :
       {spv_validator_limit_max_id_bound, spv_validator_limit_max_control_flow_nesting_depth,
        spv_validator_limit_max_local_variables, spv_validator_limit_max_global_variables}) {
    options.SetUniversalLimit(limit, id_bound);
  }
  std::string message;
  spvtools::SpirvTools tools(any_client ? newest_environment : environment_for(module));
  tools.SetMessageConsumer(first_error_into(message));
  if (module.empty()) return bad_input("invalid SPIR-V: the module is empty");
  if (!tools.Validate(module.data(), module.size(), options)) return bad_input("invalid SPIR-V: {}", message);
  return {};
}

Result<Words> assemble(std::string_view text) {
  std::string message;
  const ForeignCode spirv_tools;
  spvtools::SpirvTools tools(environment_for(text));
  tools.SetMessageConsumer(first_error_into(message));
  Words module;
  if (!tools.Assemble(std::string(text), &module, SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS)) {
    return bad_input("bad SPIR-V assembly: {}", message);
  }
  return module;
}

Result<std::string> disassemble(std::span<const std::uint32_t> module) {
  std::string message;
  const ForeignCode spirv_tools;
  spvtools::SpirvTools tools(newest_environment);
  tools.SetMessageConsumer(first_error_into(message));
  std::string text;
  if (!tools.Disassemble(module.data(), module.size(), &text, SPV_BINARY_TO_TEXT_OPTION_NONE)) {
    return bad_input("malformed SPIR-V: {}", message);
  }
  return text;
}

Result<Words> optimize(Words module, OptLevel level, const Switches& switches, OptimizerLog* log) {
  if (log != nullptr) log->runs.emplace_back();
  if (level == OptLevel::None) return module;
  const ForeignCode spirv_tools;
  const PassList list = level == OptLevel::Full ? full_list(module, switches, performance_list(environment_for(module)))
                                                : default_list(module, switches);
  PassList waiting;
  for (const std::string& name : list) {
    if (const HazardTest would_go_wrong = hazard_test_for(name)) {
      LOCKSTEP_ASSIGN(module, run_passes(module, std::exchange(waiting, {}), log));
      if (const Result<Module> parsed = Module::parse(module); parsed && would_go_wrong(*parsed)) continue;
    }
    waiting.push_back(name);
  }
  return run_passes(module, waiting, log);
}

std::string tools_version() { return spvSoftwareVersionString(); }

}  // namespace lockstep::spirv
