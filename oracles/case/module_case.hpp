#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "oracles/case/program_case.hpp"
#include "recompiler/spirv/interface.hpp"

namespace lockstep {

class CaseDocument;

// A SPIR-V compute module from any producer, and the inputs to dispatch it on.
struct ModuleCase {
  std::string name;
  std::string description;
  Words module;
  spirv::Interface interface;
  std::vector<std::uint64_t> buffer_sizes;
  std::vector<std::vector<Contents>> inputs;  // each has one for each buffer
  std::optional<FindingNote> finding;
};

// The buffers of each input set.
std::vector<spirv::Buffers> initial_buffers(const ModuleCase& test);

// Errors name the line and the cause. Bindings and addresses lie inside their buffers; the module is not validated.
Result<ModuleCase> read_module_case(const CaseDocument& document, std::string_view text);

std::string to_toml(const ModuleCase& test);

}  // namespace lockstep
