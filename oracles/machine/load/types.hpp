#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "oracles/machine/load/refusal.hpp"
#include "oracles/machine/program.hpp"

namespace lockstep::machine {

using spirv::Id;
using spirv::Instruction;

class Decorations {
 public:
  static constexpr std::uint32_t whole = 0xffffffff;

  // Takes OpDecorate and its kin. All of them come before seal(), and all questions after.
  void add(const Instruction& instruction);
  void seal(Budget& budget);

  // The decoration's first literal, or 0 if it has none.
  [[nodiscard]] std::optional<std::uint32_t> find(Id target, spv::Decoration decoration,
                                                  std::uint32_t member = whole) const;

 private:
  struct Entry {
    Id target;
    std::uint32_t member;
    std::uint32_t decoration;
    std::uint32_t literal;
    auto operator<=>(const Entry&) const = default;
  };
  struct GroupUse {
    Id group;
    Id target;
    std::uint32_t member;
  };

  std::vector<Entry> entries_;
  std::vector<GroupUse> group_uses_;
};

// A struct member's decorations, which hold for the matrices and columns inside it.
struct MatrixLayout {
  std::uint32_t stride = 0;
  bool row_major = false;
};

struct Member {
  Id type = 0;
  std::uint64_t first_part = 0;
  std::uint64_t natural_offset = 0;
  std::optional<std::uint32_t> offset;
  MatrixLayout layout;
};

struct Type {
  spv::Op opcode = spv::Op::OpNop;
  ScalarType scalar = ScalarType::Bool;  // of a scalar, vector or matrix
  bool is_signed = false;
  bool holds_matrix = false;  // it is a matrix, or arrays of one
  bool is_block = false;      // by Block or BufferBlock
  bool is_sized = true;       // it can be a value
  Id element = 0;             // or the pointee, or the return type
  std::uint32_t count = 0;    // of components, columns, elements or members
  std::uint32_t array_stride = 0;
  spv::StorageClass storage = spv::StorageClass::Max;
  std::uint32_t first_member = 0;
  std::uint64_t parts = 0;  // its scalars; this and the size saturate
  std::uint64_t natural_size = 0;
  std::uint32_t natural_alignment = 1;
  std::span<const std::uint32_t> operands;

  [[nodiscard]] bool is(spv::Op other) const { return opcode == other; }
  [[nodiscard]] bool is_scalar() const {
    return is(spv::Op::OpTypeInt) || is(spv::Op::OpTypeFloat) || is(spv::Op::OpTypeBool);
  }
  [[nodiscard]] bool is_scalar_or_vector() const { return is_scalar() || is(spv::Op::OpTypeVector); }
  [[nodiscard]] bool is_array() const { return is(spv::Op::OpTypeArray) || is(spv::Op::OpTypeRuntimeArray); }
  [[nodiscard]] bool has_elements() const {
    return is_array() || is(spv::Op::OpTypeVector) || is(spv::Op::OpTypeMatrix);
  }
  [[nodiscard]] bool is_physical_pointer() const { return storage == spv::StorageClass::PhysicalStorageBuffer; }
};

constexpr bool is_integer(ScalarType type) { return type >= ScalarType::Int8 && type <= ScalarType::Int64; }
constexpr bool is_floating(ScalarType type) { return type >= ScalarType::Float16; }

// Other storage is laid out as the machine likes: every scalar at its natural alignment.
constexpr bool has_explicit_layout(spv::StorageClass storage) {
  return storage == spv::StorageClass::Uniform || storage == spv::StorageClass::StorageBuffer ||
         storage == spv::StorageClass::PushConstant || storage == spv::StorageClass::PhysicalStorageBuffer;
}

inline spv::Dim dimension(const Type& image) { return spv::Dim{image.operands[1]}; }
inline bool is_arrayed(const Type& image) { return image.operands[3] != 0; }

// A cube's third coordinate counts faces, through all its layers.
inline std::uint32_t coordinate_count(const Type& image) {
  switch (dimension(image)) {
    case spv::Dim::Dim1D:
    case spv::Dim::Buffer: return is_arrayed(image) ? 2 : 1;
    case spv::Dim::Dim2D:
    case spv::Dim::SubpassData:
    case spv::Dim::Rect: return is_arrayed(image) ? 3 : 2;
    default: return 3;
  }
}

// One scalar of a type, and where it lies in memory.
struct Leaf {
  ScalarType type;
  std::uint64_t offset;
};

// A part of a composite.
struct Component {
  Id type;
  std::uint64_t first_part;
};

class Types {
 public:
  Types(Id id_limit, const Decorations& decorations, Budget& budget)
      : decorations_(decorations), budget_(budget), index_(id_limit) {}

  // `length` is that of an OpTypeArray. Declaring ends the life of references to types.
  void declare(const Instruction& instruction, std::uint64_t length);

  const Type& operator[](Id id) const {
    if (index_[id] == 0) [[unlikely]]
      reject("%{} is not a type that is declared by now", id);
    return types_[index_[id]];
  }
  [[nodiscard]] const Member& member(const Type& type, std::uint64_t index) const;
  [[nodiscard]] Component component(Id composite, std::uint64_t index) const;

  [[nodiscard]] std::uint32_t stride(const Type& type, MatrixLayout layout, bool is_explicit) const;
  [[nodiscard]] static std::uint64_t offset(const Member& member, bool is_explicit);

  // In the order of a value's parts. The next call ends the life of the result.
  std::span<const Leaf> leaves(Id type, MatrixLayout layout = {}, bool is_explicit = false);

  // As OpCopyLogical demands.
  bool match_logically(Id first, Id second);

 private:
  void describe_number(Type& type) const;
  void describe_sequence(Type& type, std::uint64_t length) const;
  void describe_struct(Type& type, Id id);
  void declare_pointer(const Instruction& instruction);

  const Decorations& decorations_;
  Budget& budget_;
  std::vector<std::uint32_t> index_;
  std::vector<Type> types_{Type{}};
  std::vector<Member> members_;
  std::vector<Leaf> leaves_;
};

}  // namespace lockstep::machine
