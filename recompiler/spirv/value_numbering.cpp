// Two instructions have one value if they are pure and agree in opcode, result type, decorations and operands, where
// an operand stands for its own number if it has one yet. One pass in file order is enough, because only a phi can
// name a later instruction, and then the id itself is compared. Stores are not analysed: a load is pure only if
// nothing can write what it reads.

#include "recompiler/spirv/value_numbering.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include "recompiler/spirv/grammar.hpp"
#include "recompiler/support/near_table.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep::spirv {
namespace {

using spv::Op;

// Maps sequences of words to the first value given for each. The keys lie in one array; NearTable explains homes.
class KeyTable {
 public:
  explicit KeyTable(std::size_t homes = 1) : offsets_(homes) {}

  std::uint32_t find_or_add(std::span<const std::uint32_t> key, std::uint32_t value, std::size_t home = 0) {
    std::uint32_t& offset = offsets_.find(home, hash_of(key), [&](std::uint32_t at) {
      return std::ranges::equal(key, std::span(records_).subspan(at + 2, records_[at + 1]));
    });
    if (offset == 0) {
      offset = static_cast<std::uint32_t>(records_.size());
      records_.push_back(value);
      records_.push_back(static_cast<std::uint32_t>(key.size()));
      records_.insert(records_.end(), key.begin(), key.end());
    }
    return records_[offset];
  }

 private:
  static std::uint32_t hash_of(std::span<const std::uint32_t> key) {
    std::uint64_t hash = key.size();
    for (const std::uint32_t word : key) hash = (std::rotl(hash, 23) ^ word) * 0x9e3779b97f4a7c15;
    return static_cast<std::uint32_t>(mix(hash));
  }

  NearTable offsets_;
  Words records_{0};  // each is a value, a length and a key
};

// Reduces the set of decorations on each id, direct or through groups, to one number; 0 is the empty set.
class Decorations {
 public:
  explicit Decorations(const Module& module) : sets_(module.id_limit()) {
    std::vector<Handle> group_uses;
    for (const Instruction instruction : module) {
      if (instruction.opcode == Op::OpFunction) break;
      if (instruction.opcode == Op::OpGroupDecorate) group_uses.push_back(instruction.handle);
      if (instruction.opcode == Op::OpDecorate || instruction.opcode == Op::OpDecorateId ||
          instruction.opcode == Op::OpDecorateString) {
        add(instruction);
      }
    }
    std::ranges::sort(applied_);
    apply_groups(module, group_uses);
    number_sets();
  }

  [[nodiscard]] std::uint32_t set_of(Id id) const { return sets_[id]; }

  [[nodiscard]] bool has(Id id, spv::Decoration decoration) const {
    return std::ranges::any_of(applied_to(id), [&](const Applied& applied) { return applied.kind == decoration; });
  }

 private:
  struct Applied {
    Id target;
    Handle first_alike;  // the first instruction that gives this decoration with these parameters
    spv::Decoration kind;

    auto operator<=>(const Applied&) const = default;
  };

  [[nodiscard]] std::span<const Applied> applied_to(Id id) const {
    const auto found = std::ranges::equal_range(applied_, id, {}, &Applied::target);
    return {found.begin(), found.end()};
  }

  void add(const Instruction& instruction) {
    const auto kind = static_cast<spv::Decoration>(instruction.operands[1]);
    if (kind == spv::Decoration::LinkageAttributes) return;
    const Handle first_alike = decorations_.find_or_add(instruction.operands.subspan(1), instruction.handle);
    applied_.push_back({instruction.operands[0], first_alike, kind});
  }

  void apply_groups(const Module& module, const std::vector<Handle>& group_uses) {
    std::vector<Applied> inherited;
    for (const Handle handle : group_uses) {
      const auto operands = module.at(handle).operands;
      for (const Applied& applied : applied_to(operands[0])) {
        for (const Id target : operands.subspan(1)) inherited.push_back({target, applied.first_alike, applied.kind});
      }
    }
    if (inherited.empty()) return;
    applied_.insert(applied_.end(), inherited.begin(), inherited.end());
    std::ranges::sort(applied_);
  }

  void number_sets() {
    KeyTable sets;
    Words key;
    for (std::size_t i = 0; i < applied_.size(); ++i) {
      const Id target = applied_[i].target;
      if (key.empty() || key.back() != applied_[i].first_alike) key.push_back(applied_[i].first_alike);
      if (i + 1 < applied_.size() && applied_[i + 1].target == target) continue;
      sets_[target] = sets.find_or_add(key, target);
      key.clear();
    }
  }

  KeyTable decorations_;
  std::vector<Applied> applied_;
  std::vector<std::uint32_t> sets_;
};

bool reads_memory(Op opcode) {
  return opcode == Op::OpLoad || is_between(opcode, Op::OpImageSampleImplicitLod, Op::OpImageRead) ||
         is_between(opcode, Op::OpImageSparseSampleImplicitLod, Op::OpImageSparseDrefGather) ||
         opcode == Op::OpImageSparseRead;
}

// Types are pure too, but no value takes one as an operand, so their numbers would never be compared.
bool is_pure_computation(Op opcode) {
  constexpr std::pair<Op, Op> pure_ranges[] = {
      {Op::OpSNegate, Op::OpSMulExtended},
      {Op::OpLogicalEqual, Op::OpFUnordGreaterThanEqual},
      {Op::OpShiftRightLogical, Op::OpBitCount},
      {Op::OpVectorExtractDynamic, Op::OpTranspose},
      {Op::OpConvertFToU, Op::OpQuantizeToF16},
      {Op::OpAny, Op::OpIsInf},
      {Op::OpAccessChain, Op::OpInBoundsAccessChain},
      {Op::OpConstantTrue, Op::OpConstantNull},
      {Op::OpImageQueryFormat, Op::OpImageQuerySize},
      {Op::OpImageQueryLevels, Op::OpImageQuerySamples},
  };
  constexpr Op other_pure[] = {Op::OpBitcast,
                               Op::OpPhi,
                               Op::OpUndef,
                               Op::OpImageTexelPointer,
                               Op::OpArrayLength,
                               Op::OpSizeOf,
                               Op::OpImageSparseTexelsResident};
  return std::ranges::any_of(pure_ranges, [&](auto range) { return is_between(opcode, range.first, range.second); }) ||
         std::ranges::find(other_pure, opcode) != std::end(other_pure);
}

bool derives_from_first_operand(Op opcode) {
  return is_between(opcode, Op::OpAccessChain, Op::OpPtrAccessChain) || opcode == Op::OpInBoundsPtrAccessChain ||
         opcode == Op::OpImageTexelPointer || opcode == Op::OpCopyObject;
}

// Scopes and lines describe the place where they stand.
bool marks_a_place(std::uint32_t debug_instruction) {
  return debug_instruction == NonSemanticShaderDebugInfo100DebugScope ||
         debug_instruction == NonSemanticShaderDebugInfo100DebugNoScope ||
         debug_instruction == NonSemanticShaderDebugInfo100DebugLine ||
         debug_instruction == NonSemanticShaderDebugInfo100DebugNoLine;
}

class Numbering {
 public:
  explicit Numbering(const Module& module)
      : module_(module),
        decorations_(module),
        numbers_(module.id_limit()),
        read_only_(module.id_limit()),
        values_(module.id_limit()) {}

  std::vector<Id> run() && {
    for (const Instruction instruction : module_) {
      const Op opcode = instruction.opcode;
      if (opcode == Op::OpCapability) note_capability(static_cast<spv::Capability>(instruction.operands[0]));
      if (instruction.result == 0 || opcode == Op::OpLabel) continue;
      if (opcode == Op::OpFunction || opcode == Op::OpFunctionParameter) continue;
      read_only_[instruction.result] = leads_to_read_only_memory(instruction);
      numbers_[instruction.result] = is_pure(instruction) ? number_of(instruction) : instruction.result;
    }
    return std::move(numbers_);
  }

 private:
  void note_capability(spv::Capability capability) {
    declares_shader_ = declares_shader_ || capability == spv::Capability::Shader;
    declares_kernel_ = declares_kernel_ || capability == spv::Capability::Kernel;
  }

  [[nodiscard]] bool is_pure(const Instruction& instruction) const {
    if (!instruction.understood) return false;
    if (instruction.opcode == Op::OpExtInst) return is_pure_extended(instruction.operands[0], instruction.operands[1]);
    if (declares_kernel_ && !declares_shader_) return false;
    if (reads_memory(instruction.opcode)) return read_only_[instruction.operands[0]];
    return is_pure_computation(instruction.opcode);
  }

  [[nodiscard]] bool is_pure_extended(Id import, std::uint32_t number) const {
    const std::string set = literal_string(module_.definition(import).operands);
    if (set == "GLSL.std.450") return number != GLSLstd450Modf && number != GLSLstd450Frexp;
    return set == "NonSemantic.Shader.DebugInfo.100" && !marks_a_place(number);
  }

  [[nodiscard]] bool leads_to_read_only_memory(const Instruction& instruction) const {
    if (derives_from_first_operand(instruction.opcode)) return read_only_[instruction.operands[0]];
    if (instruction.opcode == Op::OpVariable) return is_read_only_variable(instruction);
    if (instruction.opcode != Op::OpLoad) return false;
    const Instruction type = module_.definition(instruction.type);
    return type.opcode == Op::OpTypeSampledImage && is_sampled_image_type(module_.definition(type.operands[0]));
  }

  static bool is_sampled_image_type(const Instruction& type) {
    constexpr std::size_t sampled_operand = 5;
    return type.opcode == Op::OpTypeImage && type.operands[sampled_operand] == 1;
  }

  [[nodiscard]] bool is_read_only_variable(const Instruction& variable) const {
    const Instruction pointer = module_.definition(variable.type);
    if (pointer.opcode != Op::OpTypePointer) return false;
    if (decorations_.has(variable.result, spv::Decoration::NonWritable)) return true;
    Instruction element = module_.definition(pointer.operands[1]);
    if (element.opcode == Op::OpTypeArray || element.opcode == Op::OpTypeRuntimeArray) {
      element = module_.definition(element.operands[0]);
    }
    switch (static_cast<spv::StorageClass>(pointer.operands[0])) {
      case spv::StorageClass::Input:
      case spv::StorageClass::PushConstant: return true;
      case spv::StorageClass::UniformConstant:
        return element.opcode != Op::OpTypeImage || is_sampled_image_type(element);
      case spv::StorageClass::Uniform:
        return element.opcode != Op::OpTypeStruct || !decorations_.has(element.result, spv::Decoration::BufferBlock);
      default: return false;
    }
  }

  // The number that a copy, or a phi of equal inputs, passes on; otherwise 0.
  [[nodiscard]] Id forwarded_number(const Instruction& instruction) const {
    if (instruction.opcode != Op::OpCopyObject && instruction.opcode != Op::OpPhi) return 0;
    const auto inputs = instruction.operands;
    if (inputs.empty() || decorations_.set_of(inputs[0]) != decorations_.set_of(instruction.result)) return 0;
    for (std::size_t i = 2; i < inputs.size(); i += 2) {
      if (numbers_[inputs[i]] != numbers_[inputs[0]]) return 0;
    }
    return numbers_[inputs[0]];
  }

  Id number_of(const Instruction& instruction) {
    if (const Id forwarded = forwarded_number(instruction); forwarded != 0) return forwarded;
    constexpr std::uint32_t numbered = 1U << 31;
    constexpr std::size_t head = 3;
    const std::size_t length = head + instruction.operands.size();
    if (key_.size() < length) key_.resize(length);
    key_[0] = static_cast<std::uint32_t>(instruction.opcode);
    key_[1] = instruction.type;
    key_[2] = decorations_.set_of(instruction.result);
    Id newest = 0;
    for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
      const std::uint32_t word = instruction.operands[i];
      const Id number = module_.is_id_operand(instruction, i) ? numbers_[word] : 0;
      key_[head + i] = number != 0 ? numbered | number : word;
      newest = std::max(newest, number);
    }
    return values_.find_or_add(std::span(key_).first(length), instruction.result, newest);
  }

  const Module& module_;
  Decorations decorations_;
  std::vector<Id> numbers_;
  std::vector<bool> read_only_;  // by id: a pointer or image through which only unchanging memory is reached
  KeyTable values_;
  Words key_;
  bool declares_shader_ = false;
  bool declares_kernel_ = false;
};

}  // namespace

std::vector<Id> number_values(const Module& module) { return Numbering(module).run(); }

}  // namespace lockstep::spirv
