#include "recompiler/translate/translate.hpp"

#include <gmock/gmock.h>

#include "recompiler/cfg/code_graph.hpp"
#include "recompiler/ir/verify.hpp"
#include "recompiler/rdna/assembly.hpp"
#include "recompiler/rdna/codec.hpp"
#include "recompiler/translate/mode_flow.hpp"

namespace lockstep::translate {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Words assembled(const std::string& text) {
  const auto code = rdna::assemble(text, 32);
  EXPECT_TRUE(code) << code.error().message;
  return code ? *code : Words{};
}

Result<ir::Program> translated(Words code, unsigned wave_size = 32) {
  Shader shader;
  shader.code = std::move(code);
  shader.launch.wave_size = wave_size;
  return translate(shader, {});
}

void expect_error(const std::string& text, ErrorKind kind, const std::string& message) {
  const auto program = translated(assembled(text));
  ASSERT_FALSE(program) << text;
  EXPECT_EQ(program.error().kind, kind) << text;
  EXPECT_THAT(program.error().message, HasSubstr(message));
}

// The graph of code that must also translate to valid IR.
cfg::CodeGraph graph_of(const std::string& text) {
  const Words code = assembled(text);
  const auto program = translated(code);
  EXPECT_TRUE(program && ir::verify(*program)) << text;
  return *cfg::build_code_graph({.code = code});
}

TEST(CodeGraph, KeepsBlocksPastTheFirstEndAndSkipsUnreachableWords) {
  const auto graph = graph_of("s_cbranch_scc1 late\ns_endpgm\n.long 0xffffffff\nlate: s_nop 0\ns_endpgm");
  ASSERT_EQ(graph.blocks.size(), 3U);
  EXPECT_THAT(graph.blocks[0].successors, ElementsAre(2, 1));
  EXPECT_THAT(graph.blocks[1].successors, IsEmpty());
  EXPECT_EQ(graph.blocks[2].instructions[0].index, 3U);
}

TEST(CodeGraph, TakesIrreducibleLoopsAndLoopsToTheStart) {
  const auto graph = graph_of("top: s_cbranch_scc1 b\na: s_cbranch_vccz top\nb: s_cbranch_execz a\ns_endpgm");
  ASSERT_EQ(graph.blocks.size(), 4U);
  EXPECT_THAT(graph.blocks[1].successors, ElementsAre(0, 2));
  EXPECT_THAT(graph.blocks[2].successors, ElementsAre(1, 3));
}

TEST(CodeGraph, FollowsTheFarthestBranches) {
  const auto graph = graph_of("s_branch far\nback: s_endpgm\n.fill 32766, 4, 0\nfar: s_branch back");
  ASSERT_EQ(graph.blocks.size(), 3U);
  EXPECT_EQ(graph.blocks[2].instructions[0].index, 32768U);
  EXPECT_THAT(graph.blocks[2].successors, ElementsAre(1));
}

TEST(CodeGraph, ReadsALiteralAsAnInstructionWhenABranchLandsOnIt) {
  const auto graph = graph_of("s_cbranch_scc1 1\ns_mov_b32 s0, 0xbf800001\ns_endpgm");
  ASSERT_EQ(graph.blocks.size(), 4U);
  EXPECT_EQ(graph.blocks[2].instructions[0].instruction.opcode, rdna::Opcode::s_nop);
  EXPECT_THAT(graph.blocks[1].successors, ElementsAre(3));
  EXPECT_THAT(graph.blocks[2].successors, ElementsAre(3));
}

TEST(CodeGraph, NestedCallsDoNotBlowUp) {
  std::string text = "s_call_b64 s[0:1], f0\ns_endpgm\n";
  for (unsigned depth = 0; depth < 40; ++depth) {
    text += fmt::format("f{0}: s_call_b64 s[{1}:{2}], f{3}\ns_call_b64 s[{1}:{2}], f{3}\ns_setpc_b64 s[{4}:{5}]\n",
                        depth, 2 * depth + 2, 2 * depth + 3, depth + 1, 2 * depth, 2 * depth + 1);
  }
  EXPECT_LT(graph_of(text + "f40: s_add_u32 s100, s100, 1\ns_setpc_b64 s[80:81]").blocks.size(), 4000U);
}

TEST(CodeGraph, FollowsALinkThatACalleeSavesInItsFrame) {
  const auto graph = graph_of(R"(
    s_call_b64 s[30:31], outer
    s_endpgm
  outer:
    v_writelane_b32 v40, s30, 0
    v_writelane_b32 v40, s31, 1
    s_call_b64 s[30:31], inner
    v_readlane_b32 s30, v40, 0
    v_readlane_b32 s31, v40, 1
    s_setpc_b64 s[30:31]
  inner:
    s_and_b32 s33, s32, 0xfffff000
    buffer_store_dword v40, off, s[0:3], s33 offset:8
    v_mov_b32 v40, 0
    s_add_i32 s4, s33, 64
    buffer_store_dword v40, off, s[0:3], s4 offset:8
    s_addk_i32 s4, -64
    buffer_load_dword v40, off, s[0:3], s4 offset:8
    s_setpc_b64 s[30:31])");
  EXPECT_EQ(graph.blocks.size(), 7U);
}

TEST(CodeGraph, RefusesRecursionAndTargetsThatAreNotConstant) {
  const std::string call = "s_call_b64 s[0:1], f\ns_endpgm\nf: ";
  expect_error(call + "s_cbranch_scc0 1\ns_call_b64 s[0:1], f\ns_setpc_b64 s[0:1]", ErrorKind::Unsupported,
               "recursive");
  for (const std::string clobber :
       {"s_load_dword s0, s[2:3], 0", "s_cbranch_scc0 1\ns_mov_b32 s1, 0", "v_cmp_eq_u32 s0, v0, v1",
        "s_movreld_b32 s0, 0", "v_writelane_b32 v1, s0, 3\nv_readlane_b32 s0, v1, 4",
        "v_writelane_b32 v1, s0, 3\nv_mov_b32 v1, 0\nv_readlane_b32 s0, v1, 3"}) {
    expect_error(call + clobber + "\ns_setpc_b64 s[0:1]", ErrorKind::Unsupported, "the target is not constant");
  }
  expect_error("s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, 64\ns_setpc_b64 s[0:1]", ErrorKind::Unsupported,
               "no word of the code");
}

TEST(CodeGraph, KeepsAReturnAddressThatARelativeMoveCannotReach) {
  const auto routine = [](const std::string& body) {
    return "s_call_b64 s[8:9], f\ns_endpgm\nf: " + body + "\ns_setpc_b64 s[8:9]";
  };
  const std::pair<std::string, std::string> short_and_far[] = {
      {"s_and_b32 m0, s0, 3\ns_movreld_b32 s4, 0", "s_and_b32 m0, s0, 4\ns_movreld_b32 s4, 0"},
      {"s_mov_b32 m0, 2\ns_movreld_b64 s[4:5], 0", "s_mov_b32 m0, 3\ns_movreld_b64 s[4:5], 0"},
      {"s_and_b32 m0, 0x300ff, s0\ns_movrelsd_2_b32 s4, s0", "s_and_b32 m0, 0x40000, s0\ns_movrelsd_2_b32 s4, s0"},
      {"s_and_b32 s1, s0, 3\ns_mov_b32 m0, s1\ns_movreld_b32 s4, 0",
       "s_and_b32 s1, s0, 3\ns_add_u32 m0, s1, 1\ns_movreld_b32 s4, 0"},
  };
  for (const auto& [stays_short, may_reach] : short_and_far) {
    EXPECT_TRUE(translated(assembled(routine(stays_short)))) << stays_short;
    expect_error(routine(may_reach), ErrorKind::Unsupported, "the target is not constant");
  }
}

TEST(Translate, RejectsBrokenCodeWithItsOffset) {
  expect_error("s_nop 0\ns_branch 1\ns_endpgm", ErrorKind::BadInput, "s_branch at offset 0x4");
  expect_error("s_branch -2", ErrorKind::BadInput, "s_branch at offset 0x0");
  expect_error("s_nop 0\ns_nop 0", ErrorKind::BadInput, "offset 0x4");
  expect_error("s_nop 0\n.long 0xffffffff\ns_endpgm", ErrorKind::BadInput, "0x4");
  EXPECT_FALSE(translated({}));
}

TEST(Translate, RefusesByNameAndOffset) {
  for (const std::string line :
       {"s_sendmsg 1", "s_setpc_b64 s[0:1]", "s_trap 2", "s_mov_b32 s0, ttmp0", "s_getreg_b32 s0, hwreg(2)",
        "s_setreg_imm32_b32 hwreg(1, 12, 1), 1", "s_memtime s[0:1]", "ds_write_b32 v0, v1 gds",
        "buffer_load_dword off, s[0:3], 0 lds", "buffer_load_dword v[0:1], off, s[0:3], 0 tfe", "ds_gws_init v0 gds",
        "v_mov_b32 v0, src_pops_exiting_wave_id"}) {
    expect_error("s_nop 0\n" + line + "\ns_endpgm", ErrorKind::Unsupported,
                 line.substr(0, line.find(' ')) + " at offset 0x4");
  }
}

TEST(FloatModeFlow, FollowsChangesAcrossBlocks) {
  const auto graph = graph_of(
      "s_denorm_mode 7\ns_cbranch_scc1 join\ns_round_mode 1\nv_add_f32 v0, v0, v0\ns_round_mode 0\n"
      "join: s_setreg_imm32_b32 hwreg(1, 9, 1), 1\ns_branch last\nlast: v_add_f32 v0, v0, v0\ns_endpgm");
  EXPECT_EQ(trace_modes(graph, {}).back().assumed(), (FloatMode{.denorm32 = 3, .denorm16 = 1, .ieee = true}));
}

TEST(FloatModeFlow, LowersAnInstructionOnlyForTheOpenBitsThatMatterToIt) {
  const auto helpers = [](const std::string& text) {
    return translated(assembled(text + "\ns_endpgm"))->helpers.size();
  };
  const std::string diverge = "s_cbranch_scc1 join\ns_round_mode 1\njoin: ";
  EXPECT_EQ(helpers(diverge + "v_add_f32 v0, v0, v0"), 2U);
  EXPECT_EQ(helpers(diverge + "v_add_f16 v0, v0, v0"), 1U);
  EXPECT_EQ(helpers(diverge + "s_round_mode 0\nv_add_f32 v0, v0, v0"), 1U);
  EXPECT_EQ(helpers("s_setreg_b32 hwreg(1, 0, 2), s0\nv_add_f32 v0, v0, v0"), 4U);
}

// A plain instance of the opcode, with registers wherever it has fields for them.
rdna::Instruction instance_of(const rdna::OpcodeInfo& info) {
  using rdna::Format;
  namespace operand = rdna::operand;
  const bool scalar = info.mnemonic.starts_with("s_");
  const auto in_file = [&](unsigned index) {
    return scalar ? static_cast<rdna::Operand>(index) : operand::vgpr(index);
  };
  rdna::Instruction instruction{.opcode = info.opcode, .encoding = info.format};
  instruction.dst = info.effects & rdna::ScalarDst ? 16 : in_file(16);
  instruction.sdst = info.effects & rdna::WritesExec ? operand::exec_lo : operand::vcc_lo;
  const bool selects_lanes = info.mnemonic.find("lane") != std::string_view::npos;
  for (unsigned index = 0; index < 3; ++index) {
    instruction.src[index] = info.sources[index] == rdna::OperandType::Mask ? operand::vcc_lo : in_file(index * 2);
    if (selects_lanes && (index > 0 || info.opcode == rdna::Opcode::v_writelane_b32)) instruction.src[index] = 2;
  }
  if (info.mnemonic.find("mk_f") != std::string_view::npos) instruction.src[1] = operand::literal;
  if (info.mnemonic.find("ak_f") != std::string_view::npos) instruction.src[2] = operand::literal;
  instruction.memory.data = instruction.dst;
  if (info.format == Format::Smem || info.format == Format::Mubuf || info.format == Format::Mtbuf)
    instruction.memory.base = 0;
  return instruction;
}

TEST(Translate, GivesValidIrOrARefusalForEveryOpcode) {
  const std::uint32_t end = assembled("s_endpgm").at(0);
  for (const unsigned wave_size : {32, 64}) {
    unsigned accepted = 0;
    for (const auto& info : rdna::all_opcodes()) {
      Words code;
      if (!rdna::encode(instance_of(info), code)) continue;
      code.push_back(end);
      const auto program = translated(code, wave_size);
      if (program) {
        ++accepted;
        const Status valid = ir::verify(*program);
        EXPECT_TRUE(valid) << info.mnemonic << ": " << valid.error().message;
      } else {
        EXPECT_EQ(program.error().kind, ErrorKind::Unsupported) << program.error().message;
        EXPECT_THAT(program.error().message, HasSubstr(std::string(info.mnemonic) + " at offset 0x0"));
      }
    }
    EXPECT_GE(accepted, 750U);
  }
}

}  // namespace
}  // namespace lockstep::translate
