#include "recompiler/rdna/assembly.hpp"

#include <gmock/gmock.h>

#include "recompiler/rdna/codec.hpp"

namespace lockstep::rdna {
namespace {

using operand::vgpr;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

// Also checks that the encoder gives back LLVM's words.
Instruction decoded(const std::string& text) {
  const auto code = assemble(text, 32);
  EXPECT_TRUE(code) << code.error().message;
  const auto instruction = decode(code ? *code : Words{}, 0);
  EXPECT_TRUE(instruction) << text;
  if (!instruction) return {};
  Words again;
  EXPECT_TRUE(encode(*instruction, again)) << text;
  EXPECT_EQ(again, *code) << text;
  return *instruction;
}

std::string assembly_error(const std::string& text, int first_line = 1) {
  const auto code = assemble(text, 32, first_line);
  if (code) return "no error";
  EXPECT_EQ(code.error().kind, ErrorKind::BadInput);
  return code.error().message;
}

TEST(Codec, ReadsLongFormModifiers) {
  const Instruction fma = decoded("v_fma_f32 v1, -v2, |s3|, 0x12345 clamp div:2");
  EXPECT_THAT(fma.src, ElementsAre(vgpr(2), 3, operand::literal));
  EXPECT_EQ(std::tuple(fma.neg, fma.abs, fma.omod, fma.clamp, fma.literal), std::tuple(1, 2, 3, true, 0x12345U));
  EXPECT_EQ(decoded("v_fma_f16 v1, v2, v3, v4 op_sel:[0,1,0,1]").op_sel, 0b1010);
  const Instruction packed =
      decoded("v_pk_fma_f16 v1, v2, v3, v4 op_sel:[1,0,0] op_sel_hi:[0,1,1] neg_lo:[0,1,0] neg_hi:[0,0,1]");
  EXPECT_EQ(std::tuple(packed.op_sel, packed.op_sel_hi, packed.neg, packed.neg_hi), std::tuple(1, 6, 2, 4));
  const Instruction scale = decoded("v_div_scale_f32 v1, s15, v2, v3, v4");
  EXPECT_EQ(std::tuple(scale.sdst, scale.abs, scale.op_sel), std::tuple(15, 0, 0));
}

TEST(Codec, LaysShortFormsOutAsLongOnes) {
  const Instruction carry = decoded("v_add_co_ci_u32_e32 v1, vcc_lo, v2, v3, vcc_lo");
  EXPECT_EQ(std::tuple(carry.sdst, carry.src[2]), std::tuple(operand::vcc_lo, operand::vcc_lo));
  EXPECT_THAT(decoded("v_fmamk_f32 v1, v2, 0x123, v3").src, ElementsAre(vgpr(2), operand::literal, vgpr(3)));
  EXPECT_THAT(decoded("v_fmaak_f32 v1, v2, v3, 0x123").src, ElementsAre(vgpr(2), vgpr(3), operand::literal));
  for (const char* form : {"e32", "e64", "sdwa"}) {
    EXPECT_EQ(decoded(fmt::format("v_cmpx_lt_f32_{} v1, v2", form)).sdst, operand::exec_lo);
  }
  EXPECT_EQ(decoded("v_interp_p1_f32_e32 v1, v2, attr5.z").src, decoded("v_interp_p1_f32_e64 v1, v2, attr5.z").src);
  EXPECT_EQ(decoded("s_setreg_imm32_b32 hwreg(HW_REG_MODE), 0x1234").literal, 0x1234U);
}

TEST(Codec, ReadsSdwaAndDpp) {
  const Instruction sdwa = decoded(
      "v_add_f32_sdwa v1, -s2, |v3| clamp mul:4 dst_sel:WORD_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_2 src1_sel:WORD_0");
  EXPECT_THAT(sdwa.src, ElementsAre(2, vgpr(3), 0));
  EXPECT_TRUE(sdwa.sdwa == (SdwaFields{{2, 4}, {}, 5, 1}));
  EXPECT_EQ(std::tuple(sdwa.neg, sdwa.abs, sdwa.omod, sdwa.clamp), std::tuple(1, 2, 2, true));
  const Instruction compare = decoded("v_cmp_lt_i32_sdwa s9, v2, sext(s3) src0_sel:DWORD src1_sel:BYTE_1");
  EXPECT_EQ(std::tuple(compare.sdst, compare.src[1]), std::tuple(9, 3));
  EXPECT_TRUE(compare.sdwa == (SdwaFields{{6, 1}, {false, true}}));

  const Instruction dpp = decoded("v_add_f32_dpp v1, |v2|, -v3 row_shr:3 row_mask:0x5 bank_mask:0x9 bound_ctrl:1");
  EXPECT_TRUE(dpp.dpp == (DppFields{0x113, 5, 9, true, false}));
  EXPECT_EQ(std::tuple(dpp.src[0], dpp.neg, dpp.abs), std::tuple(vgpr(2), 2, 1));
  EXPECT_TRUE(decoded("v_mov_b32_dpp v1, v2 row_mirror fi:1").dpp == (DppFields{0x140, 15, 15, false, true}));
  EXPECT_TRUE(decoded("v_mov_b32 v1, v2 dpp8:[7,6,5,4,3,2,1,0] fi:1").dpp ==
              (DppFields{01234567, 15, 15, false, true}));
}

TEST(Codec, ReadsMemoryFields) {
  const auto fields = [](const char* text) { return decoded(text).memory; };
  EXPECT_TRUE(fields("s_load_dword s1, s[2:3], s4 offset:-8 dlc") ==
              (MemoryFields{.data = 1, .base = 2, .soffset = 4, .offset = 0x1ffff8, .dlc = true}));
  EXPECT_TRUE(fields("ds_write2_b32 v1, v2, v3 offset0:4 offset1:5 gds") ==
              (MemoryFields{.address = vgpr(1), .data = vgpr(2), .data1 = vgpr(3), .offset = 0x504, .gds = true}));
  EXPECT_TRUE(
      fields("buffer_load_dword v1, v2, s[8:11], s3 offen offset:12 slc") ==
      (MemoryFields{
          .address = vgpr(2), .data = vgpr(1), .base = 8, .soffset = 3, .offset = 12, .offen = true, .slc = true}));
  EXPECT_TRUE(fields("tbuffer_store_format_d16_x v1, v2, s[8:11], 0 format:77 idxen glc") ==
              (MemoryFields{.address = vgpr(2),
                            .data = vgpr(1),
                            .base = 8,
                            .soffset = operand::zero,
                            .format = 77,
                            .idxen = true,
                            .glc = true}));
  EXPECT_TRUE(fields("global_store_dword v1, v2, s[4:5] offset:-4 slc") ==
              (MemoryFields{.address = vgpr(1), .data = vgpr(2), .base = 4, .offset = 0xffc, .slc = true}));
  EXPECT_TRUE(fields("global_load_dword v1, v[2:3], off dlc") == (MemoryFields{.address = vgpr(2), .dlc = true}));
}

TEST(Codec, WalksOverListedImageAddresses) {
  EXPECT_EQ(decoded("image_bvh64_intersect_ray v[0:3], [v1, v3, v5, v7, v9, v11, v13, v15, v17, v19, v21, v23], s[0:3]")
                .words,
            5);
}

TEST(Codec, NamesTheOffsetOfBadCode) {
  EXPECT_THAT(decode(Words{0xbf800000, 0x7e0002ff}, 1).error().message,
              HasSubstr("inside the instruction at offset 0x4"));
  EXPECT_THAT(decode(Words{0, 0, 0xffffffff}, 2).error().message, HasSubstr("offset 0x8 is not an instruction"));
  EXPECT_FALSE(decode(Words{0xbf800000}, 1));
}

TEST(Codec, RefusesWhatDoesNotFitAndAppendsNothing) {
  const auto refuses = [](const char* text, void (*change)(Instruction&)) {
    Instruction instruction = decoded(text);
    change(instruction);
    Words code;
    return !encode(instruction, code) && code.empty();
  };
  const char* add = "v_add_f32_e32 v1, v2, v3";
  EXPECT_FALSE(refuses(add, [](Instruction& in) { in.encoding = Format::Vop3; }));
  EXPECT_TRUE(refuses(add, [](Instruction& in) { in.encoding = Format::Sop2; }));
  EXPECT_TRUE(refuses(add, [](Instruction& in) { in.src[1] = 3; }));
  EXPECT_TRUE(refuses(add, [](Instruction& in) { in.src[0] = 250; }));
  EXPECT_TRUE(refuses(add, [](Instruction& in) { in.neg = 1; }));
  EXPECT_TRUE(refuses("v_cmp_lt_f32_e32 vcc_lo, v2, v3", [](Instruction& in) { in.sdst = 4; }));
  EXPECT_TRUE(refuses("v_fmac_f32_e32 v1, v2, v3", [](Instruction& in) { in.extension = Extension::Sdwa; }));
  EXPECT_TRUE(refuses("s_mov_b32 s1, s2", [](Instruction& in) { in.src[0] = vgpr(2); }));
  EXPECT_TRUE(refuses("s_load_dword s1, s[2:3], 0", [](Instruction& in) { in.memory.base = 3; }));
  EXPECT_TRUE(refuses("global_load_dword v1, v[2:3], off", [](Instruction& in) { in.memory.offset = 4096; }));
}

TEST(Assembly, ResolvesLabelsAndPrintsThemAgain) {
  const auto code = assemble("top: s_nop 0 ; wait\n s_cbranch_scc1 top // again\n s_branch end\n s_branch 9\nend:", 32);
  ASSERT_TRUE(code) << code.error().message;
  EXPECT_THAT(*code, ElementsAre(0xbf800000, 0xbf85fffe, 0xbf820001, 0xbf820009));
  EXPECT_EQ(to_assembly(*code, 32),
            "L0000:\n  s_nop 0\n  s_cbranch_scc1 L0000\n  s_branch L0010\n  s_branch 9\nL0010:\n");
}

TEST(Assembly, KeepsALiteralThatTextWouldInline) {
  const auto lines = disassemble(Words{0xbe8003ff, 1, 0xbf810000}, 32);
  ASSERT_TRUE(lines);
  ASSERT_EQ(lines->size(), 2U);
  EXPECT_THAT(lines->front().text, StartsWith(".long 0xbe8003ff, 0x00000001"));
  EXPECT_EQ(std::pair(lines->back().index, lines->back().text), std::pair(std::size_t{2}, std::string("s_endpgm")));
}

TEST(Assembly, WaveSizeDecidesTheNameOfVcc) {
  EXPECT_TRUE(assemble("v_cmp_lt_f32 vcc, v1, v2", 64));
  EXPECT_FALSE(assemble("v_cmp_lt_f32 vcc, v1, v2", 32));
  EXPECT_FALSE(assemble("s_nop 0", 16));
}

TEST(Assembly, ErrorsNameTheLine) {
  EXPECT_EQ(assembly_error("s_nop 0\n  v_foo v1\n", 10), "line 11: invalid instruction, in `v_foo v1`");
  EXPECT_THAT(assembly_error("s_nop 0\ns_branch nop"), StartsWith("line 2: undefined label 'nop'"));
  EXPECT_THAT(assembly_error("\n\nv_mov_b32 v0, typo"), StartsWith("line 3: label 'typo' is not defined"));
  EXPECT_THAT(assembly_error(".macro m\nbad\n.endm\nm"), StartsWith("line 4: "));
  EXPECT_THAT(assembly_error(std::string("\ns_nop\0 0", 9)), StartsWith("line 2: a NUL byte"));
  EXPECT_THAT(assembly_error("s_nop 0\n.data\ns_nop 0"), StartsWith("line 2: only .text"));
  EXPECT_THAT(assembly_error(".byte 1"), HasSubstr("whole number of words"));
}

TEST(Assembly, RunawayTextIsAnError) {
  for (const std::string& text : {std::string(".macro m\nm\n.endm\nm"), std::string(".abort"),
                                  std::string(".fill 4000001, 4, 0"), std::string(".include \"LICENSE\""),
                                  std::string(".incbin \"LICENSE\", 0, 4"), "s_nop " + std::string(1000000, '(')}) {
    EXPECT_THAT(assembly_error(text), StartsWith("line ")) << text.substr(0, 40);
  }
}

}  // namespace
}  // namespace lockstep::rdna
