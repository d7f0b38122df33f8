#include "oracles/machine/load/types.hpp"

#include <algorithm>

namespace lockstep::machine {
namespace {

using enum spv::Op;

// Beyond every limit, and small enough that a product with a 32-bit count fits in 64 bits.
std::uint64_t saturated(std::uint64_t value) { return std::min<std::uint64_t>(value, nowhere); }

void set_scalars(Type& type, ScalarType scalar, std::uint32_t count) {
  type.scalar = scalar;
  type.parts = count;
  type.natural_alignment = bytes_in_memory(scalar);
  type.natural_size = std::uint64_t{count} * type.natural_alignment;
}

}  // namespace

void Decorations::add(const Instruction& instruction) {
  const auto words = instruction.operands;
  const auto literal = [&](std::size_t at) { return at < words.size() ? words[at] : 0; };
  switch (instruction.opcode) {
    case OpDecorate: entries_.push_back({words[0], whole, words[1], literal(2)}); break;
    case OpMemberDecorate: entries_.push_back({words[0], words[1], words[2], literal(3)}); break;
    case OpGroupDecorate:
      for (const Id target : words.subspan(1)) group_uses_.push_back({words[0], target, whole});
      break;
    default:
      for (std::size_t i = 1; i + 1 < words.size(); i += 2) group_uses_.push_back({words[0], words[i], words[i + 1]});
  }
}

void Decorations::seal(Budget& budget) {
  std::sort(entries_.begin(), entries_.end());
  if (group_uses_.empty()) return;
  const std::vector<Entry> direct = entries_;
  for (const GroupUse& use : group_uses_) {
    auto entry = std::lower_bound(direct.begin(), direct.end(), Entry{use.group, 0, 0, 0});
    for (; entry != direct.end() && entry->target == use.group; ++entry) {
      budget.spend(1);
      entries_.push_back({use.target, use.member, entry->decoration, entry->literal});
    }
  }
  std::sort(entries_.begin(), entries_.end());
}

std::optional<std::uint32_t> Decorations::find(Id target, spv::Decoration decoration, std::uint32_t member) const {
  const Entry key{target, member, static_cast<std::uint32_t>(decoration), 0};
  const auto found = std::lower_bound(entries_.begin(), entries_.end(), key);
  if (found == entries_.end() || Entry{found->target, found->member, found->decoration, 0} != key) return std::nullopt;
  return found->literal;
}

void Types::declare(const Instruction& instruction, std::uint64_t length) {
  if (instruction.opcode == OpTypePointer || instruction.opcode == OpTypeForwardPointer) {
    return declare_pointer(instruction);
  }
  require(index_[instruction.result] == 0, "it was announced as a pointer");
  Type type{.opcode = instruction.opcode, .operands = instruction.operands};
  switch (instruction.opcode) {
    case OpTypeVoid: type.is_sized = false; break;
    case OpTypeBool: set_scalars(type, ScalarType::Bool, 1); break;
    case OpTypeInt:
    case OpTypeFloat: describe_number(type); break;
    case OpTypeStruct: describe_struct(type, instruction.result); break;
    case OpTypeImage:
      type.element = type.operands[0];
      set_scalars(type, ScalarType::Int32, 1);  // its region
      break;
    case OpTypeSampler: set_scalars(type, ScalarType::Int32, 1); break;
    case OpTypeSampledImage:
      type.element = type.operands[0];
      set_scalars(type, ScalarType::Int32, 2);  // the image and the sampler
      break;
    case OpTypeFunction:
      type.element = type.operands[0];
      type.is_sized = false;
      break;
    default:
      describe_sequence(type, length);
      type.array_stride = decorations_.find(instruction.result, spv::Decoration::ArrayStride).value_or(0);
  }
  index_[instruction.result] = static_cast<std::uint32_t>(types_.size());
  types_.push_back(type);
}

void Types::declare_pointer(const Instruction& instruction) {
  const bool is_forward = instruction.opcode == OpTypeForwardPointer;
  const Id id = is_forward ? instruction.operands[0] : instruction.result;
  Type type{.opcode = OpTypePointer, .storage = spv::StorageClass{instruction.operands[is_forward ? 1 : 0]}};
  type.is_physical_pointer() ? set_scalars(type, ScalarType::Int64, 1) : set_scalars(type, ScalarType::Int32, 2);
  type.array_stride = decorations_.find(id, spv::Decoration::ArrayStride).value_or(0);
  if (!is_forward) {
    type.element = instruction.operands[1];
    require(index_[type.element] != 0, "the pointee is not a type that is declared by now");
  }
  if (index_[id] == 0) {
    index_[id] = static_cast<std::uint32_t>(types_.size());
    types_.push_back(type);
    return;
  }
  require(!is_forward && types_[index_[id]].storage == type.storage, "it does not match its forward declaration");
  types_[index_[id]] = type;
}

void Types::describe_number(Type& type) const {
  const bool is_int = type.is(OpTypeInt);
  if (!is_int && type.operands.size() > 1) decline("a float encoding other than IEEE 754");
  type.is_signed = is_int && type.operands[1] != 0;
  switch (type.operands[0]) {
    case 16: return set_scalars(type, is_int ? ScalarType::Int16 : ScalarType::Float16, 1);
    case 32: return set_scalars(type, is_int ? ScalarType::Int32 : ScalarType::Float32, 1);
    case 64: return set_scalars(type, is_int ? ScalarType::Int64 : ScalarType::Float64, 1);
    default:
      if (!is_int || type.operands[0] != 8) reject("no number has {} bits", type.operands[0]);
      return set_scalars(type, ScalarType::Int8, 1);
  }
}

void Types::describe_sequence(Type& type, std::uint64_t length) const {
  type.element = type.operands[0];
  const Type& element = (*this)[type.element];
  if (type.is_array()) {
    require(!element.is(OpTypeVoid) && !element.is(OpTypeFunction), "the element type has no values");
    require(type.is(OpTypeRuntimeArray) || length > 0, "the length is not positive");
    type.count = static_cast<std::uint32_t>(saturated(length));
  } else {
    type.count = type.operands[1];
    require(type.count >= 2 && type.count <= 4, "the count is not 2, 3 or 4");
    require(type.is(OpTypeVector) ? element.is_scalar() : element.is(OpTypeVector) && is_floating(element.scalar),
            "the element type does not suit it");
  }
  type.scalar = element.scalar;
  type.is_signed = element.is_signed;
  type.holds_matrix = type.is(OpTypeMatrix) || element.holds_matrix;
  type.is_sized = element.is_sized && !type.is(OpTypeRuntimeArray);
  type.parts = saturated(element.parts * type.count);
  type.natural_size = saturated(element.natural_size * type.count);
  type.natural_alignment = element.natural_alignment;
}

void Types::describe_struct(Type& type, Id id) {
  type.first_member = static_cast<std::uint32_t>(members_.size());
  type.is_block = decorations_.find(id, spv::Decoration::Block) || decorations_.find(id, spv::Decoration::BufferBlock);
  for (const Id member_id : type.operands) {
    const Type& inner = (*this)[member_id];
    require(!inner.is(OpTypeVoid) && !inner.is(OpTypeFunction), "a member's type has no values");
    require(type.is_sized, "a runtime array is not the last member");
    Member member{member_id, type.parts, round_up(type.natural_size, inner.natural_alignment),
                  decorations_.find(id, spv::Decoration::Offset, type.count)};
    if (inner.holds_matrix) {
      member.layout = {decorations_.find(id, spv::Decoration::MatrixStride, type.count).value_or(0),
                       decorations_.find(id, spv::Decoration::RowMajor, type.count).has_value()};
    }
    members_.push_back(member);
    ++type.count;
    type.is_sized = inner.is_sized;
    type.parts = saturated(type.parts + inner.parts);
    type.natural_size = saturated(member.natural_offset + inner.natural_size);
    type.natural_alignment = std::max(type.natural_alignment, inner.natural_alignment);
  }
  type.natural_size = saturated(round_up(type.natural_size, type.natural_alignment));
}

const Member& Types::member(const Type& type, std::uint64_t index) const {
  if (index >= type.count) reject("the struct has no member {}", index);
  return members_[type.first_member + index];
}

Component Types::component(Id composite, std::uint64_t index) const {
  const Type& type = (*this)[composite];
  if (type.is(OpTypeStruct)) return {member(type, index).type, member(type, index).first_part};
  if (!type.has_elements() || index >= type.count) reject("type %{} has no component {}", composite, index);
  return {type.element, index * (*this)[type.element].parts};
}

std::uint32_t Types::stride(const Type& type, MatrixLayout layout, bool is_explicit) const {
  if (!is_explicit) return static_cast<std::uint32_t>((*this)[type.element].natural_size);
  if (type.is_array()) {
    require(type.array_stride != 0, "an array in a buffer has no ArrayStride");
    return type.array_stride;
  }
  require(!type.is(OpTypeMatrix) || layout.stride != 0, "a matrix in a buffer has no MatrixStride");
  return type.is(OpTypeMatrix) != layout.row_major ? layout.stride : bytes_in_memory(type.scalar);
}

std::uint64_t Types::offset(const Member& member, bool is_explicit) {
  if (!is_explicit) return member.natural_offset;
  if (!member.offset) reject("a struct member in a buffer has no Offset");
  return *member.offset;
}

std::span<const Leaf> Types::leaves(Id root, MatrixLayout root_layout, bool is_explicit) {
  struct Pending {
    Id type;
    MatrixLayout layout;
    std::uint64_t offset;
  };
  if (!(*this)[root].is_sized) reject("type %{} has no values", root);
  leaves_.clear();
  std::vector<Pending> stack;
  for (Pending at{root, root_layout, 0};; at = stack.back(), stack.pop_back()) {
    const Type& type = (*this)[at.type];
    budget_.spend(type.count);
    if (type.is(OpTypeStruct)) {
      for (std::uint32_t i = type.count; i-- > 0;) {
        const Member& inner = member(type, i);
        stack.push_back({inner.type, inner.layout, at.offset + offset(inner, is_explicit)});
      }
    } else if (type.is_array() || type.is(OpTypeMatrix)) {
      const std::uint64_t step = stride(type, at.layout, is_explicit);
      for (std::uint32_t i = type.count; i-- > 0;) stack.push_back({type.element, at.layout, at.offset + i * step});
    } else {
      require(!is_explicit || type.scalar != ScalarType::Bool, "a buffer holds a Boolean");
      const std::uint64_t step =
          type.is(OpTypeVector) ? stride(type, at.layout, is_explicit) : bytes_in_memory(type.scalar);
      for (std::uint32_t i = 0; i < type.parts; ++i) leaves_.push_back({type.scalar, at.offset + i * step});
    }
    if (stack.empty()) return leaves_;
  }
}

bool Types::match_logically(Id first, Id second) {
  std::vector<std::pair<Id, Id>> stack{{first, second}};
  while (!stack.empty()) {
    const auto [left_id, right_id] = stack.back();
    stack.pop_back();
    if (left_id == right_id) continue;
    const Type& left = (*this)[left_id];
    const Type& right = (*this)[right_id];
    if (left.opcode != right.opcode || left.count != right.count) return false;
    if (!left.is(OpTypeArray) && !left.is(OpTypeStruct)) return false;
    const std::uint32_t kinds = left.is(OpTypeArray) ? 1 : left.count;
    budget_.spend(kinds);
    for (std::uint32_t i = 0; i < kinds; ++i) stack.emplace_back(left.operands[i], right.operands[i]);
  }
  return true;
}

}  // namespace lockstep::machine
