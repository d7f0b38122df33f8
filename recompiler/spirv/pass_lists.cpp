#include "recompiler/spirv/pass_lists.hpp"

#include <algorithm>

#include <spirv/unified1/GLSL.std.450.h>

namespace lockstep::spirv {
namespace {

constexpr std::string_view scalar_replacement_pass = "scalar-replacement";

// Whether a narrow type is declared without the capability that allows arithmetic on it.
bool has_storage_only_types(std::span<const std::uint32_t> module) {
  constexpr std::size_t header_words = 5;
  std::vector<spv::Capability> capabilities;
  const auto lacks = [&](spv::Capability wanted) { return std::ranges::count(capabilities, wanted) == 0; };
  for (std::size_t at = header_words, length = 0; at < module.size(); at += length) {
    const auto opcode = static_cast<spv::Op>(module[at] & spv::OpCodeMask);
    length = module[at] >> spv::WordCountShift;
    if (length == 0 || length > module.size() - at || opcode == spv::Op::OpFunction) break;
    if (opcode == spv::Op::OpCapability && length > 1) capabilities.push_back(spv::Capability{module[at + 1]});
    const std::uint32_t width = length > 2 ? module[at + 2] : 0;
    if (opcode == spv::Op::OpTypeInt && width == 8 && lacks(spv::Capability::Int8)) return true;
    if (opcode == spv::Op::OpTypeInt && width == 16 && lacks(spv::Capability::Int16)) return true;
    if (opcode == spv::Op::OpTypeFloat && width == 16 && lacks(spv::Capability::Float16)) return true;
  }
  return false;
}

// SPIRV-Tools 2023.1 folds these by the signedness of the operand's type, though the opcode alone decides.
bool reads_unsigned_as_signed(const Module& module, const Instruction& instruction) {
  const auto& operands = instruction.operands;
  const bool compares =
      instruction.opcode == spv::Op::OpExtInst && operands.size() > 2 &&
      (operands[1] == GLSLstd450SMin || operands[1] == GLSLstd450SMax || operands[1] == GLSLstd450SClamp);
  if (!compares && instruction.opcode != spv::Op::OpConvertSToF) return false;
  Instruction type = module.definition(module.definition(operands.back()).type);
  if (type.opcode == spv::Op::OpTypeVector) type = module.definition(type.operands[0]);
  return type.opcode == spv::Op::OpTypeInt && type.operands[1] == 0;
}

// It crashes on folding an insertion into one of these, and earlier passes make insertions out of stores.
bool is_null_aggregate(const Module& module, const Instruction& instruction) {
  if (instruction.opcode != spv::Op::OpConstantNull) return false;
  const spv::Op kind = module.definition(instruction.type).opcode;
  return kind == spv::Op::OpTypeArray || kind == spv::Op::OpTypeStruct;
}

bool would_be_folded_wrongly(std::span<const std::uint32_t> words) {
  const Result<Module> module = Module::parse(words);
  if (!module) return false;
  for (const Instruction instruction : *module) {
    if (reads_unsigned_as_signed(*module, instruction) || is_null_aggregate(*module, instruction)) return true;
  }
  return false;
}

// The library removes no dead branch from such a module, and merge-return then fails on the unreachable blocks.
bool has_group_decoration(const Module& module) {
  for (const Instruction instruction : module) {
    if (instruction.opcode == spv::Op::OpGroupDecorate) return true;
  }
  return false;
}

// private-to-local moves a variable into the one function that uses it, which then forgets it between calls.
bool callee_uses_private_variable(const Module& module) {
  std::vector<bool> is_private(module.id_limit());
  std::vector<bool> is_called(module.id_limit());
  for (const Instruction instruction : module) {
    if (instruction.opcode == spv::Op::OpFunctionCall) is_called[instruction.operands[0]] = true;
    if (instruction.opcode == spv::Op::OpVariable)
      is_private[instruction.result] = spv::StorageClass{instruction.operands[0]} == spv::StorageClass::Private;
  }
  bool in_callee = false;
  bool found = false;
  for (const Instruction instruction : module) {
    if (instruction.opcode == spv::Op::OpFunction) in_callee = is_called[instruction.result];
    if (in_callee) module.for_each_possible_id_operand(instruction, [&](Id id) { found |= is_private[id]; });
  }
  return found;
}

// merge-blocks can join such a loop's header to its merge block, and leave the dead back edge behind.
bool has_loop_that_never_continues(const Module& module) {
  std::vector<bool> is_branched_to(module.id_limit());
  std::vector<Id> continue_targets;
  for (const Instruction instruction : module) {
    if (instruction.opcode == spv::Op::OpLoopMerge) continue_targets.push_back(instruction.operands[1]);
    if (ends_block(instruction.opcode))
      module.for_each_possible_id_operand(instruction, [&](Id id) { is_branched_to[id] = true; });
  }
  return !std::ranges::all_of(continue_targets, [&](Id target) -> bool { return is_branched_to[target]; });
}

// A limit of 0 is none.
std::string scalar_replacement(const Switches& switches) {
  const std::uint32_t limit = switches.cap_scalar_replacement ? scalar_replacement_cap : 0;
  return std::string(scalar_replacement_pass) + "=" + std::to_string(limit);
}

void drop_folding(PassList& list) {
  std::erase_if(list, [](const std::string& name) { return name == "ccp" || name == "simplify-instructions"; });
}

}  // namespace

PassList default_list(std::span<const std::uint32_t> module, const Switches& switches) {
  const std::string dead_code{dead_code_pass};
  PassList list{"wrap-opkill",
                "eliminate-dead-branches",
                dead_code,
                "private-to-local",
                "eliminate-local-single-block",
                "eliminate-local-single-store",
                dead_code,
                scalar_replacement(switches),
                "convert-local-access-chains",
                "eliminate-local-single-block",
                "eliminate-local-single-store",
                dead_code,
                "eliminate-local-multi-store",
                dead_code,
                "ccp",
                dead_code,
                "eliminate-dead-branches",
                "redundancy-elimination",
                "simplify-instructions",
                dead_code,
                "merge-blocks",
                "simplify-instructions"};
  if (has_storage_only_types(module) || would_be_folded_wrongly(module)) drop_folding(list);
  return list;
}

PassList full_list(std::span<const std::uint32_t> module, const Switches& switches, PassList performance) {
  if (would_be_folded_wrongly(module)) drop_folding(performance);
  if (!has_storage_only_types(module)) return performance;
  drop_folding(performance);
  for (std::string& name : performance) {
    if (name.starts_with(scalar_replacement_pass)) name = scalar_replacement(switches);
  }
  return performance;
}

HazardTest hazard_test_for(std::string_view pass) {
  if (pass == "merge-return") return has_group_decoration;
  if (pass == "private-to-local") return callee_uses_private_variable;
  return pass == "merge-blocks" ? has_loop_that_never_continues : nullptr;
}

}  // namespace lockstep::spirv
