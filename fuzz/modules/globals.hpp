#pragma once

#include <vector>

#include "fuzz/modules/builder.hpp"
#include "fuzz/modules/plan.hpp"
#include "oracles/case/module_case.hpp"

namespace lockstep::fuzz::modules {

inline constexpr std::uint32_t buffer_words = 16;  // of a buffer that is only read
inline constexpr std::uint32_t slot_words = 4;     // of each invocation in a written buffer; the first is its checksum
inline constexpr std::uint32_t table_words = 8;

std::uint32_t bit_width(Type type);  // of a number

// What the generator knows of an id.
struct Facts {
  Type type = Type::Other;
  bool fixed = false;    // it follows from constants and specialization constants alone
  bool visible = false;  // its definition dominates the place being written
  bool used = false;
};

struct Helper {
  Id id = 0;
  Type result = Type::U32;
  std::vector<Type> parameters;
  std::uint32_t cost = 0;  // a bound on the statements that one call runs
};

// What the functions of one generated module share: types, constants and resources, each made when first needed.
class Globals {
 public:
  explicit Globals(Choices& source);

  Facts& facts(Id id);
  Id type(Type type);
  Id array_type(std::uint32_t length);
  Type any_integer() { return choices.pick(plan.integers); }
  Type any_type();

  Id constant(Type type, std::uint64_t bits);  // of a scalar type
  Id word(std::uint32_t bits) { return constant(Type::U32, bits); }
  Id setting(Type type, std::uint64_t bits);  // the same, but a specialization constant if the plan has those
  Id any_constant(Type type);
  void add_unused_constants();

  Id output() const { return output_; }
  Id input() const { return input_; }
  Id new_buffer(bool writable);
  Id uniforms();        // a block of four words
  Id push_constants();  // likewise, and the first is zero
  Id table(bool writable);

  void decorate_sometimes(Id id, spv::Decoration decoration);
  void name_sometimes(Id id);

  ModuleCase finish(Id entry);

  Choices& choices;
  const Plan plan;
  Builder builder;
  std::vector<Helper> helpers;  // those that may be called

 private:
  Id known(Id id, Type type);
  Id constant_expression();
  Id block_of_words(spv::StorageClass storage);
  std::uint32_t any_word();
  spirv::Binding add_binding(spirv::BindingKind kind, std::uint32_t words);

  std::vector<Facts> facts_;
  ModuleCase case_;
  Id output_ = 0;
  Id input_ = 0;
  Id uniforms_ = 0;
  Id push_constants_ = 0;
  Id read_table_ = 0;
  Id written_table_ = 0;
};

}  // namespace lockstep::fuzz::modules
