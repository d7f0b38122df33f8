#include "lab/equiv/block_hashes.hpp"

#include <spirv/unified1/GLSL.std.450.h>

#include "recompiler/spirv/grammar.hpp"
#include "recompiler/support/flat_map.hpp"

namespace lockstep::equiv {
namespace {

using spirv::Id;
using spirv::Instruction;
using spirv::is_between;
using spv::Op;

bool is_pure_glsl(std::uint32_t number) {
  return number != GLSLstd450Modf && number != GLSLstd450Frexp &&
         (number < GLSLstd450InterpolateAtCentroid || number > GLSLstd450InterpolateAtOffset);
}

class BlockHasher {
 public:
  BlockHasher(const Side& side, std::span<const Hash> names)
      : module_(side.module),
        declarations_(side.declarations),
        code_(side.code),
        names_(names),
        is_read_only_(module_.id_limit()) {}

  BlockHashes run() && {
    hashes_.event_at.resize(module_.instruction_bound());
    hashes_.values.resize(module_.id_limit());
    for (Id id = 1; id < module_.id_limit(); ++id) hashes_.values[id] = declarations_.hash(id);
    name_globals();
    for (std::uint32_t node = 0; node < code_.blocks.size(); ++node) hashes_.events.push_back(hash_events(node));
    if (!names_.empty()) hash_edges();
    return std::move(hashes_);
  }

 private:
  [[nodiscard]] Hash name(std::uint32_t node) const { return node < names_.size() ? names_[node] : 0; }
  [[nodiscard]] Hash value(Id id) const { return hashes_.values[id]; }
  [[nodiscard]] Hash hash(const Instruction& instruction) const {
    return hash_instruction(module_, instruction, [&](Id id) { return value(id); });
  }

  // Tells apart the things of one block that look alike.
  Hash unique(Hash looks, Hash place) {
    if (names_.empty()) return looks;
    const Hash key = combine(looks, place);
    return combine(key, ++counts_[key]);
  }

  // From the last, because inlining puts its variables first. Pairing variables by their uses instead would take a
  // store to the wrong variable for a renaming.
  void name_variables(const std::vector<Instruction>& variables, Hash place) {
    for (auto variable = variables.rbegin(); variable != variables.rend(); ++variable) {
      const Hash looks = combine(hash(*variable), declarations_.hash(variable->result));
      hashes_.values[variable->result] = unique(looks, place);
    }
  }

  void name_globals() {
    std::vector<Instruction> variables;
    for (const Instruction instruction : module_) {
      if (instruction.opcode == Op::OpFunction) {
        hashes_.values[instruction.result] =
            combine(value(instruction.operands[1]), name(code_.node(instruction.result)));
      } else if (instruction.opcode == Op::OpVariable && declarations_.hash(instruction.result) != 0) {
        variables.push_back(instruction);
        is_read_only_[instruction.result] = is_read_only(instruction);
      }
    }
    name_variables(variables, 0);
  }

  [[nodiscard]] bool is_read_only(const Instruction& variable) const {
    if (declarations_.find(variable.result, spv::Decoration::Volatile) != nullptr) return false;
    switch (static_cast<spv::StorageClass>(variable.operands[0])) {
      case spv::StorageClass::UniformConstant:
      case spv::StorageClass::PushConstant: return true;
      case spv::StorageClass::Input: {
        const Decoration* built_in = declarations_.find(variable.result, spv::Decoration::BuiltIn);
        return built_in == nullptr ||
               static_cast<spv::BuiltIn>(built_in->instruction.operands.back()) != spv::BuiltIn::HelperInvocation;
      }
      case spv::StorageClass::Uniform: {
        const Instruction pointer = module_.definition(variable.type);
        if (pointer.opcode != Op::OpTypePointer) return false;
        Instruction type = module_.definition(pointer.operands[1]);
        if (type.opcode == Op::OpTypeArray || type.opcode == Op::OpTypeRuntimeArray) {
          type = module_.definition(type.operands[0]);
        }
        return declarations_.find(type.result, spv::Decoration::Block) != nullptr;
      }
      default: return false;
    }
  }

  [[nodiscard]] bool is_pure(const Instruction& instruction) const {
    const Op opcode = instruction.opcode;
    if (opcode == Op::OpLoad) return instruction.operands.size() == 1 && is_read_only_[instruction.operands[0]];
    if (opcode == Op::OpExtInst) {
      return spirv::literal_string(module_.definition(instruction.operands[0]).operands) == "GLSL.std.450" &&
             is_pure_glsl(instruction.operands[1]);
    }
    return derives_pointer(opcode) || opcode == Op::OpUndef || opcode == Op::OpArrayLength || opcode == Op::OpImage ||
           opcode == Op::OpCopyLogical || is_between(opcode, Op::OpVectorExtractDynamic, Op::OpSampledImage) ||
           is_between(opcode, Op::OpConvertFToU, Op::OpBitCount);
  }

  // Gives what the function's callers, or the client, decide about its start.
  Hash enter_function(std::uint32_t node) {
    const LiveCode::Block& block = code_.blocks[node];
    Hash signature = value(block.function);
    for (Instruction at = module_.definition(block.function); at.result != block.label;) {
      at = module_.at(module_.next(at.handle));
      if (at.opcode != Op::OpFunctionParameter) continue;
      hashes_.values[at.result] = signature = combine(signature, value(at.type));
    }
    return signature;
  }

  Hash hash_events(std::uint32_t node) {
    const LiveCode::Block& block = code_.blocks[node];
    Hash events = block.is_entry ? enter_function(node) : 0;
    std::vector<Instruction> variables;
    for_each_instruction(module_, block, [&](const Instruction& instruction) {
      if (instruction.opcode == Op::OpVariable) variables.push_back(instruction);
    });
    name_variables(variables, name(node));
    for_each_instruction(module_, block, [&](const Instruction& instruction) {
      const Op opcode = instruction.opcode;
      if (opcode == Op::OpVariable || declarations_.is_debug(instruction)) return;
      if (opcode == Op::OpPhi) {
        hashes_.values[instruction.result] = unique(combine(value(instruction.type), 0), name(node));
      } else if (opcode == Op::OpSelectionMerge || opcode == Op::OpLoopMerge) {
        // Where invocations meet again shows in derivatives and subgroup operations.
        module_.for_each_id_operand(instruction, [&](Id label) { events = combine(events, name(code_.node(label))); });
      } else if (is_pure(instruction)) {
        hashes_.values[instruction.result] = hash(instruction);
        if (derives_pointer(opcode)) is_read_only_[instruction.result] = is_read_only_[instruction.operands[0]];
      } else {
        const Hash event = hash(instruction);
        events = combine(events, event);
        hashes_.event_at[instruction.handle] = event;
        if (instruction.result != 0) hashes_.values[instruction.result] = unique(event, name(node));
      }
    });
    return events;
  }

  void hash_edges() {
    const auto edge_key = [](std::uint64_t from, std::uint32_t to) { return from << 32 | to; };
    FlatMap<Hash> flows;
    for (std::uint32_t node = 0; node < code_.blocks.size(); ++node) {
      for_each_instruction(module_, code_.blocks[node], [&](const Instruction& phi) {
        if (phi.opcode != Op::OpPhi) return;
        for (std::size_t i = 0; i + 1 < phi.operands.size(); i += 2) {
          flows[edge_key(code_.node(phi.operands[i + 1]), node)] += combine(value(phi.result), value(phi.operands[i]));
        }
      });
    }
    for (std::uint32_t node = 0; node < code_.blocks.size(); ++node) {
      std::vector<Hash>& edges = hashes_.edges.emplace_back();
      const Instruction branch = module_.at(code_.blocks[node].terminator);
      const Hash condition = code_.graph.successors[node].size() > 1 ? value(branch.operands[0]) : 0;
      for (const std::uint32_t to : code_.graph.successors[node]) {
        edges.push_back(combine(combine(condition, name(to)), flows[edge_key(node, to)]));
      }
    }
  }

  const spirv::Module& module_;
  const Declarations& declarations_;
  const LiveCode& code_;
  std::span<const Hash> names_;
  std::vector<bool> is_read_only_;  // by pointer
  FlatMap<std::uint32_t> counts_;
  BlockHashes hashes_;
};

}  // namespace

BlockHashes hash_blocks(const Side& side, std::span<const Hash> names) { return BlockHasher(side, names).run(); }

}  // namespace lockstep::equiv
