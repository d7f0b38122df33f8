#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "oracles/machine/program.hpp"

namespace lockstep::machine {

// Writes a program's steps, folding constants as it goes. Steps name scalars until finish() gives them registers.
class Code final : public ScalarSink {
 public:
  explicit Code(Program& program) : program_(program) {}

  Scalar constant(ScalarType type, std::uint64_t bits) override;
  [[nodiscard]] const std::uint64_t* constant_bits(Scalar scalar) const override {
    const Facts& facts = scalars_[scalar.id];
    return facts.life == Life::Constant ? &facts.bits : nullptr;
  }
  Scalar apply(const Kernel& kernel, ScalarType result, std::initializer_list<Scalar> operands) override;
  Scalar select(Scalar condition, Scalar if_true, Scalar if_false) override;

  Scalar word(std::uint32_t bits) { return constant(ScalarType::Int32, bits); }
  Scalar undefined(ScalarType type, const char* cause);
  Scalar built_in(spv::BuiltIn built_in, std::uint32_t component);
  Scalar index(Scalar base, Scalar index, std::uint32_t stride, std::uint32_t count);
  Scalar extent(Scalar region, std::uint32_t which);

  // A scalar that is assigned in several places: a phi, a parameter or a variable.
  Scalar home(ScalarType type) { return add_scalar(type, Life::Home); }
  [[nodiscard]] bool is_home(Scalar scalar) const { return scalars_[scalar.id].life == Life::Home; }
  void assign(Scalar home, Scalar value);
  Scalar copy(Scalar value) { return produce({.kind = StepKind::Move, .type = value.type}, {value}); }

  void emit(const Step& step, std::initializer_list<Scalar> operands = {});
  Scalar produce(const Step& step, std::initializer_list<Scalar> operands = {});

  void set_source(spirv::Handle source) { source_ = source; }
  [[nodiscard]] spirv::Handle source() const { return source_; }
  [[nodiscard]] std::uint32_t position() const { return static_cast<std::uint32_t>(program_.steps.size()); }

  // `repeats` says that the block may run again while lanes that have left it wait.
  void begin_block(bool repeats);
  // A stretch of steps that no other steps interrupt. A block begins one, and so does the return from a call.
  void begin_stretch() { ++stretch_; }
  [[nodiscard]] std::uint32_t stretch() const { return stretch_; }

  // Drops unused steps, assigns registers and prices the blocks.
  void finish();

 private:
  enum class Life : std::uint8_t { Constant, Home, OneStretch, Longer };
  struct Facts {
    std::uint64_t bits = 0;
    std::uint32_t stretch = 0;
    Life life = Life::Constant;
    ScalarType type = ScalarType::Bool;
    bool repeats = false;
  };

  Scalar add_scalar(ScalarType type, Life life);
  void assign_registers();
  void price_blocks();

  Program& program_;
  std::vector<Facts> scalars_{Facts{}};
  std::array<std::uint32_t, 512> recent_constants_{};  // by hash; a collision only costs a register
  spirv::Handle source_ = spirv::no_instruction;
  std::uint32_t stretch_ = 0;
  bool repeats_ = false;
};

}  // namespace lockstep::machine
