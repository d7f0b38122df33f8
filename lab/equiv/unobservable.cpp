#include "lab/equiv/unobservable.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

namespace lockstep::equiv {
namespace {

using spirv::Id;
using spirv::Instruction;
using spv::Op;
using Kind = spv::Decoration;

struct Fact {
  std::set<Hash> forms;      // several variables can share a binding
  bool is_optional = false;  // where only one module has it, a run shows whether that matters
};
using Facts = std::map<std::string, Fact>;

class FactReader {
 public:
  explicit FactReader(const Side& side) : side_(side), declarations_(side.declarations) {}

  Facts read() && {
    for (const Instruction instruction : side_.module) {
      if (instruction.opcode == Op::OpFunction) break;
      read_declaration(instruction);
      read_uses(instruction);
    }
    for (const LiveCode::Block& block : side_.code.blocks) {
      for_each_instruction(side_.module, block, [&](const Instruction& instruction) {
        read_hints(instruction);
        read_uses(instruction);
      });
    }
    return std::move(facts_);
  }

 private:
  void read_declaration(const Instruction& instruction) {
    const Hash hash = hash_instruction(side_.module, instruction, [&](Id id) { return declarations_.hash(id); });
    switch (instruction.opcode) {
      case Op::OpMemoryModel: facts_["the memory model"].forms.insert(hash); break;
      case Op::OpEntryPoint: {
        const std::string name = spirv::literal_string(instruction.operands.subspan(2));
        Hash form = combine(instruction.operands[0], side_.code.node(instruction.operands[1]));
        for (const char letter : name) form = combine(form, static_cast<unsigned char>(letter));
        facts_[fmt::format("the stage or name of entry point {}", entry_points_++)].forms.insert(form);
        break;
      }
      case Op::OpExecutionMode:
      case Op::OpExecutionModeId:
        facts_[fmt::format("execution mode {}", instruction.operands[1])].forms.insert(
            combine(hash, side_.code.node(instruction.operands[0])));
        break;
      case Op::OpVariable: read_variable(instruction); break;
      default:
        if (instruction.type == 0) break;
        if (const std::string id = parameter(instruction.result, Kind::SpecId, ""); !id.empty()) {
          facts_["specialization constant" + id].forms.insert(declarations_.hash(instruction.result));
        } else if (declarations_.find(instruction.result, Kind::BuiltIn) != nullptr) {
          facts_["the workgroup size"].forms.insert(declarations_.hash(instruction.result));
        }
    }
  }

  [[nodiscard]] std::string parameter(Id id, Kind kind, std::string_view label) const {
    const Decoration* decoration = declarations_.find(id, kind);
    return decoration == nullptr ? "" : fmt::format("{} {}", label, decoration->instruction.operands.back());
  }

  [[nodiscard]] bool forces_sample_shading(Id input) const {
    if (declarations_.find(input, Kind::Sample) != nullptr) return true;
    const Decoration* decoration = declarations_.find(input, Kind::BuiltIn);
    if (decoration == nullptr) return false;
    const auto built_in = static_cast<spv::BuiltIn>(decoration->instruction.operands.back());
    return built_in == spv::BuiltIn::SampleId || built_in == spv::BuiltIn::SamplePosition;
  }

  void read_variable(const Instruction& variable) {
    const auto storage = static_cast<spv::StorageClass>(variable.operands[0]);
    if (storage == spv::StorageClass::Private || storage == spv::StorageClass::Workgroup) return;
    const Id id = variable.result;
    std::string subject = "the declaration of the ";
    subject += storage == spv::StorageClass::Input          ? "input"
               : storage == spv::StorageClass::Output       ? "output"
               : storage == spv::StorageClass::PushConstant ? "push constants"
                                                            : "resource";
    subject += parameter(id, Kind::DescriptorSet, " in set") + parameter(id, Kind::Binding, " at binding") +
               parameter(id, Kind::Location, " at location") + parameter(id, Kind::Component, ", component") +
               parameter(id, Kind::BuiltIn, " with built-in");
    Fact& fact = facts_[subject];
    fact.forms.insert(combine(declarations_.hash(variable.type), declarations_.decorations_hash(id)));
    fact.is_optional = storage != spv::StorageClass::Output && !forces_sample_shading(id);
  }

  // Runs keep the defaults, so they cannot tell a specialization constant from a copy of its default.
  void read_uses(const Instruction& instruction) {
    if (is_decoration(instruction.opcode) || declarations_.is_debug(instruction)) return;
    side_.module.for_each_id_operand(instruction, [&](Id id) {
      if (!is_spec_constant(side_.module.definition(id).opcode)) return;
      const std::string number = parameter(id, Kind::SpecId, "");
      if (!number.empty()) facts_.try_emplace("a use of specialization constant" + number);
    });
  }

  // Values that only move data come and go with inlining and SSA rewriting, and their decorations with them.
  void read_hints(const Instruction& instruction) {
    const Op opcode = instruction.opcode;
    if (opcode == Op::OpLoad || opcode == Op::OpPhi || opcode == Op::OpVariable || opcode == Op::OpFunctionCall ||
        opcode == Op::OpCopyObject || opcode == Op::OpUndef) {
      return;
    }
    for (const Decoration& decoration : declarations_.decorations(instruction.result)) {
      facts_[fmt::format("decoration {} of {}", static_cast<std::uint32_t>(decoration.kind),
                         spirv::opcode_name(opcode))]
          .forms.insert(declarations_.hash(decoration));
    }
  }

  const Side& side_;
  const Declarations& declarations_;
  std::size_t entry_points_ = 0;
  Facts facts_;
};

bool agree(const Fact& a, const Fact& b) {
  if (!a.is_optional || !b.is_optional) return a.forms == b.forms;
  return std::ranges::includes(a.forms, b.forms) || std::ranges::includes(b.forms, a.forms);
}

}  // namespace

std::vector<std::string> find_unobservable_differences(const Side& a, const Side& b) {
  const Facts of_a = FactReader(a).read();
  const Facts of_b = FactReader(b).read();
  std::vector<std::string> lines;
  for (const auto& [subject, fact] : of_a) {
    if (const auto other = of_b.find(subject); other != of_b.end()) {
      if (!agree(fact, other->second)) lines.push_back(subject + " differs");
    } else if (!fact.is_optional) {
      lines.push_back(subject + " is only in the first module");
    }
  }
  for (const auto& [subject, fact] : of_b) {
    if (!fact.is_optional && !of_a.contains(subject)) lines.push_back(subject + " is only in the second module");
  }
  return lines;
}

}  // namespace lockstep::equiv
