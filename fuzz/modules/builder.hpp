#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string_view>

#include "recompiler/spirv/grammar.hpp"
#include "recompiler/support/bytes.hpp"

// Operands travel in braces, which C++ evaluates from left to right, so that a seed gives the same ids everywhere.
namespace lockstep::fuzz::modules {

using spirv::Id;
using spv::Op;

inline constexpr std::uint32_t spirv_1_0 = 0x10000;
inline constexpr std::uint32_t spirv_1_3 = 0x10300;
inline constexpr std::uint32_t spirv_1_5 = 0x10500;

constexpr std::uint32_t literal(auto enumerator) { return static_cast<std::uint32_t>(enumerator); }

void append(Words& code, Op opcode, const Words& operands, const Words& more = {});

// The sections of a compute module. Unlike the emitter's writer, it lets a module be as untidy as other producers'.
class Builder {
 public:
  explicit Builder(std::uint32_t version) : version_(version) {}

  [[nodiscard]] std::uint32_t version() const { return version_; }
  Id new_id() { return bound_++; }
  void require(spv::Capability capability) { capabilities_.insert(capability); }
  Id glsl_instructions();

  Id type(Op opcode, const Words& operands = {});  // shared between equal requests
  Id new_type(Op opcode, const Words& operands);
  Id word_type() { return type(Op::OpTypeInt, {32, 0}); }
  Id pointer_type(spv::StorageClass storage, Id pointee) {
    return type(Op::OpTypePointer, {literal(storage), pointee});
  }

  Id constant(Op opcode, Id type, const Words& operands = {});  // likewise shared
  Id new_constant(Op opcode, Id type, const Words& operands = {});
  Id word(std::uint32_t bits) { return constant(Op::OpConstant, word_type(), {bits}); }

  Id variable(spv::StorageClass storage, Id pointee, const Words& initializer = {});
  Id invocation_index();  // the variable of LocalInvocationIndex
  // A storage buffer that holds an array of words, in the form that this version has for it.
  Id word_buffer(std::uint32_t set, std::uint32_t binding);
  [[nodiscard]] spv::StorageClass buffer_storage() const;
  void bind(Id variable, std::uint32_t set, std::uint32_t binding);

  void decorate(Id target, spv::Decoration decoration, const Words& literals = {});
  void decorate_through_group(Id target, spv::Decoration decoration);
  void set_offset(Id structure, std::uint32_t member, std::uint32_t offset);
  void name(Id target, std::string_view text);
  Id source_file();

  Words& functions() { return functions_; }
  [[nodiscard]] Words finish(Id entry, std::uint32_t invocations) const;

 private:
  struct Group {
    Id id = 0;
    Words targets;
  };

  std::uint32_t version_;
  Id bound_ = 1;
  Id glsl_ = 0;
  Id source_file_ = 0;
  Id invocation_index_ = 0;
  std::set<spv::Capability> capabilities_{spv::Capability::Shader};
  std::map<Words, Id> shared_;
  std::map<spv::Decoration, Group> groups_;
  Words interface_;
  Words names_;
  Words decorations_;
  Words globals_;
  Words functions_;
};

}  // namespace lockstep::fuzz::modules
