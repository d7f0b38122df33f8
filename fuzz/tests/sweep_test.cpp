#include "fuzz/sweeps/sweep.hpp"

#include <gtest/gtest.h>

#include "recompiler/rdna/codec.hpp"

namespace lockstep::fuzz {
namespace {

void expect_its_opcode(const Sweep& sweep, rdna::Opcode opcode) {
  SCOPED_TRACE(rdna::info(opcode).mnemonic);
  EXPECT_TRUE(validate(sweep.program.shader));
  const auto instruction = rdna::decode(sweep.program.shader.code, sweep.instruction);
  ASSERT_TRUE(instruction);
  EXPECT_EQ(instruction->opcode, opcode);
}

TEST(Sweep, HoldsItsOpcodeWhateverTheChoices) {
  const auto opcodes = swept_opcodes();
  ASSERT_TRUE(opcodes);
  for (const rdna::Opcode opcode : *opcodes) {
    expect_its_opcode(numbered_sweep(opcode, 3, 0), opcode);
    Choices none{std::span<const std::uint8_t>{}};
    expect_its_opcode(generate_sweep(none, opcode), opcode);
  }
}

TEST(Sweep, PatternsPickOpcodes) {
  using enum rdna::Opcode;
  EXPECT_EQ(*swept_opcodes("v_*c_*y_f32,s_nop"), (std::vector{v_mac_legacy_f32, s_nop}));
  EXPECT_EQ(swept_opcodes("s_nop,v_ad").error().message, "no opcode is called 'v_ad'");
  EXPECT_FALSE(swept_opcodes("image_*"));
}

}  // namespace
}  // namespace lockstep::fuzz
