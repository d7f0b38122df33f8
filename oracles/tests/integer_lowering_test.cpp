// Everything that the recompiler lowers apart from floats, run on lavapipe against the interpreter.
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "gpu_exec/vulkan_host.hpp"
#include "oracles/case/probe.hpp"
#include "oracles/checks/execution.hpp"
#include "recompiler/rdna/assembly.hpp"
#include "recompiler/rdna/opcode.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep {
namespace {

using rdna::Format;
using rdna::OperandType;

// Assembly text that reads its row and leaves `results` dwords from v30 on, or from s30 on if it is scalar. Lane
// masks are spelled VCC and EXEC, and the width of their instructions .mask, whatever the wave size.
struct Snippet {
  std::string text;
  unsigned results = 1;
};
using Snippets = std::vector<Snippet>;

constexpr unsigned row_count = 256;
constexpr unsigned results_per_probe = 16;

// Every pair of twelve edge values in the first two columns, then a mix of edges, small counts and random words.
std::vector<Row> edge_rows() {
  constexpr std::uint32_t edges[] = {0,          1,          31,         32,         0x7fff,     0x00808000,
                                     0x00ffffff, 0x7fffffff, 0x80000000, 0x8000ffff, 0xfffffffe, 0xffffffff};
  Random random(1);
  const auto draw = [&] {
    const std::uint64_t bits = random.next();
    const auto word = static_cast<std::uint32_t>(bits >> 32);
    const std::uint32_t choices[] = {edges[word % 12], word & 0x007f007f, word & 0x0f0f0f0f, word};
    return choices[bits % 4];
  };
  std::vector<Row> rows;
  for (const std::uint32_t a : edges) {
    for (const std::uint32_t b : edges) rows.push_back({a, b, draw(), draw()});
  }
  while (rows.size() < row_count) rows.push_back({draw(), draw(), draw(), draw()});
  return rows;
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
}

// About a quarter of the lanes are off, and the result registers start with data that must survive in those.
std::string vector_body(const Snippets& snippets) {
  std::string body = "v_mul_lo_u32 v3, v0, 0x9e3779b1\n";
  unsigned next = 10;
  for (const Snippet& snippet : snippets) {
    for (unsigned index = 0; index < snippet.results; ++index) body += fmt::format("v_not_b32 v{}, v3\n", 30 + index);
    body += "v_cmp_gt_i32 VCC, 0, v7\nv_cmpx_lt_u32 0x40000000, v3\n" + snippet.text + "\ns_mov.mask EXEC, -1\n";
    for (unsigned index = 0; index < snippet.results; ++index) {
      body += fmt::format("v_mov_b32 v{}, v{}\n", next++, 30 + index);
    }
  }
  return body;
}

// A loop loads each row of the wave into s8 to s11, and the lane of that row keeps the results. SCC comes back last.
std::string scalar_body(const Snippets& snippets) {
  std::string body =
      "v_readfirstlane_b32 s20, v0\nrow:\ns_lshl_b32 s21, s20, 4\ns_load_dwordx4 s[8:11], s[4:5], s21\ns_waitcnt "
      "lgkmcnt(0)\n"
      "v_cmp_eq_u32 VCC, s20, v0\n";
  unsigned next = 10;
  for (const Snippet& snippet : snippets) {
    body += fmt::format("s_mov_b64 s[30:31], s[10:11]\ns_bitcmp1_b32 s11, 0\n{}\ns_cselect_b32 s{}, 1, 0\n",
                        snippet.text, 29 + snippet.results);
    for (unsigned index = 0; index < snippet.results; ++index, ++next) {
      body += fmt::format("v_cndmask_b32_e64 v{0}, v{0}, s{1}, VCC\n", next, 30 + index);
    }
  }
  return body + "s_add_u32 s20, s20, 1\nv_cmp_eq_u32 VCC, s20, v0\ns_cbranch_vccnz row\n";
}

class IntegerLowering : public testing::Test {
 protected:
  void SetUp() override {
    auto opened = gpu::open_vulkan({});
    ASSERT_TRUE(opened) << opened.error().message;
    host_ = std::move(*opened);
  }

  void expect_agreement(std::string body, unsigned wave_size) {
    const bool wide = wave_size == 64;
    replace_all(body, "VCC", wide ? "vcc" : "vcc_lo");
    replace_all(body, "EXEC", wide ? "exec" : "exec_lo");
    replace_all(body, ".mask", wide ? "_b64" : "_b32");
    const auto program = probe_from_rows(body, edge_rows(), {.wave_size = wave_size, .lds_bytes = 8192});
    ASSERT_TRUE(program) << program.error().message << "\n" << body;
    expect_agreement(*program);
  }

  void expect_agreement(const ProgramCase& program) {
    const Verdict verdict = check_execution(program, *host_);
    EXPECT_TRUE(verdict.agrees()) << "wave" << program.shader.launch.wave_size << ": " << verdict.explanation;
  }

  // Packs as many snippets into each probe as it has results.
  void expect_agreement(const Snippets& snippets, std::string (*wrap)(const Snippets&), unsigned wave_size = 32) {
    ASSERT_FALSE(snippets.empty());
    Snippets batch;
    unsigned results = 0;
    for (const Snippet& snippet : snippets) {
      if (results + snippet.results > results_per_probe) {
        expect_agreement(wrap(batch), wave_size);
        batch.clear();
        results = 0;
      }
      batch.push_back(snippet);
      results += snippet.results;
    }
    expect_agreement(wrap(batch), wave_size);
  }

  void expect_agreement_in_both_sizes(const Snippets& snippets) {
    for (const unsigned wave_size : {32, 64}) expect_agreement(snippets, vector_body, wave_size);
  }

 private:
  std::unique_ptr<gpu::VulkanHost> host_;
};

bool mentions(const rdna::OpcodeInfo& info, std::initializer_list<std::string_view> words) {
  for (const std::string_view word : words) {
    if (info.mnemonic.find(word) != std::string_view::npos) return true;
  }
  return false;
}

unsigned dwords(OperandType type) { return type == OperandType::None ? 0 : rdna::register_count(type, 32); }

std::string registers(char file, unsigned first, OperandType type) {
  if (type == OperandType::Mask) return "VCC";
  return dwords(type) == 2 ? fmt::format("{}[{}:{}]", file, first, first + 1) : fmt::format("{}{}", file, first);
}

// The instruction on the row's columns, from register `row` on. A pair takes the first two columns or the last two.
std::string on_row(const rdna::OpcodeInfo& info, char file, unsigned row) {
  std::vector<std::string> operands;
  if (info.result != OperandType::None) operands.push_back(registers(file, 30, info.result));
  if (file == 'v' && (info.effects & rdna::WritesMask) && !(info.effects & rdna::WritesExec)) operands.push_back("VCC");
  for (unsigned index = 0; index < 3 && info.sources[index] != OperandType::None; ++index) {
    const unsigned column = dwords(info.sources[index]) == 2 ? (index == 0 ? 0 : 2) : index;
    operands.push_back(registers(file, row + column, info.sources[index]));
  }
  std::string text(info.mnemonic);
  for (std::size_t index = 0; index < operands.size(); ++index) text += (index == 0 ? " " : ", ") + operands[index];
  return text;
}

Snippet vector_snippet(std::string_view mnemonic, std::string_view modifiers = "") {
  const rdna::OpcodeInfo& info = rdna::info(rdna::find_opcode(mnemonic).value());
  Snippet snippet{fmt::format("{} {}", on_row(info, 'v', 4), modifiers), dwords(info.result)};
  if (info.effects & rdna::WritesExec) snippet.text += "\ns_mov.mask VCC, EXEC";
  if (info.effects & rdna::WritesMask) {
    snippet.text += fmt::format("\ns_mov.mask EXEC, -1\nv_cndmask_b32 v{}, 0, 1, VCC", 30 + snippet.results++);
  }
  return snippet;
}

bool is_vector_integer(const rdna::OpcodeInfo& info) {
  return info.mnemonic.starts_with("v_") && info.sources[0] != OperandType::None &&
         !mentions(info, {"f16", "f32", "f64", "rel", "lane", "qsad_u32", "swap"});
}

TEST_F(IntegerLowering, ScalarArithmetic) {
  Snippets snippets;
  for (const auto& info : rdna::all_opcodes()) {
    const bool plain = info.format == Format::Sop1 || info.format == Format::Sop2 || info.format == Format::Sopc;
    if (plain && !mentions(info, {"pc_b64", "rfe", "movrel", "exec"})) {
      snippets.push_back({on_row(info, 's', 8), dwords(info.result) + 1});
    }
  }
  expect_agreement(snippets, scalar_body);
}

TEST_F(IntegerLowering, ScalarImmediatesAndConstants) {
  Snippets snippets;
  for (const auto& info : rdna::all_opcodes()) {
    if (info.format == Format::Sopk && mentions(info, {"k_"})) {
      snippets.push_back({fmt::format("{} s30, 0xfffe", info.mnemonic), dwords(info.result) + 1});
    }
  }
  for (const char* constant : {"-16", "64", "-4.0", "0.15915494309189532", "0x87654321", "src_scc", "src_vccz"}) {
    snippets.push_back({fmt::format("s_xor_b64 s[30:31], s[8:9], {}", constant), 3});
  }
  snippets.push_back({"s_ashr_i64 s[30:31], 0x87654321, s8", 3});
  snippets.push_back({"s_getpc_b64 s[30:31]", 3});
  expect_agreement(snippets, scalar_body);
}

TEST_F(IntegerLowering, ScalarOperationsOnExec) {
  Snippets snippets;
  for (const auto& info : rdna::all_opcodes()) {
    if (info.format != Format::Sop1 || !mentions(info, {"exec"})) continue;
    snippets.push_back({fmt::format("s_mov_b64 exec, s[10:11]\n{}\ns_mov_b64 s[32:33], exec\ns_mov_b64 exec, -1",
                                    on_row(info, 's', 8)),
                        5});
  }
  expect_agreement(snippets, scalar_body, 64);
}

TEST_F(IntegerLowering, VectorArithmetic) {
  Snippets snippets;
  for (const auto& info : rdna::all_opcodes()) {
    if (is_vector_integer(info) && info.format != Format::Vopc) snippets.push_back(vector_snippet(info.mnemonic));
  }
  expect_agreement(snippets, vector_body);
}

TEST_F(IntegerLowering, VectorCompares) {
  Snippets snippets;
  for (const auto& info : rdna::all_opcodes()) {
    if (is_vector_integer(info) && info.format == Format::Vopc) snippets.push_back(vector_snippet(info.mnemonic));
  }
  expect_agreement(snippets, vector_body, 64);
}

TEST_F(IntegerLowering, Clamp) {
  Snippets snippets;
  for (const char* mnemonic :
       {"v_add_nc_u32",      "v_sub_nc_u32",    "v_subrev_nc_u32", "v_add_nc_i32",  "v_sub_nc_i32",  "v_add_nc_u16",
        "v_sub_nc_u16",      "v_add_nc_i16",    "v_sub_nc_i16",    "v_mul_u32_u24", "v_mul_i32_i24", "v_mad_u32_u24",
        "v_mad_i32_i24",     "v_mad_u16",       "v_mad_i16",       "v_mad_u32_u16", "v_mad_i32_i16", "v_sad_u8",
        "v_sad_hi_u8",       "v_sad_u16",       "v_sad_u32",       "v_msad_u8",     "v_add_co_u32",  "v_sub_co_u32",
        "v_add_co_ci_u32",   "v_sub_co_ci_u32", "v_subrev_co_u32", "v_pk_add_u16",  "v_pk_add_i16",  "v_pk_sub_u16",
        "v_pk_sub_i16",      "v_pk_mad_u16",    "v_pk_mad_i16",    "v_mad_u64_u32", "v_mad_i64_i32", "v_qsad_pk_u16_u8",
        "v_mqsad_pk_u16_u8", "v_pk_max_i16"}) {
    snippets.push_back(vector_snippet(mnemonic, "clamp"));
  }
  expect_agreement(snippets, vector_body);
}

TEST_F(IntegerLowering, OperandModifiers) {
  Snippets snippets{
      {"v_cndmask_b32 v30, -v4, |v5|, VCC"},
      {"v_mad_u16 v30, v4, v5, v6 op_sel:[1,0,1,1]"},
      {"v_mad_i32_i16 v30, v4, v5, v6 op_sel:[0,1,0,0]"},
      {"v_pk_sub_i16 v30, v4, v5 op_sel:[1,0] op_sel_hi:[0,1]"},
      {"v_pk_add_u16 v30, v4, -3"},
      {"v_pk_add_u16 v30, v4, 0x12345678"},
      {"v_add_nc_u16 v30, v4, -16"},
      {"v_mad_u32_u16 v30, v4, v5, v6 op_sel:[1,0,1,1]"},
      {"v_fma_mixhi_f16 v30, v4, 2.0, 0.5 op_sel_hi:[1,1,0]"},
      {"v_mqsad_u32_u8 v[30:33], v[4:5], v6, v[4:7]", 4},
      {"v_mqsad_u32_u8 v[30:33], v[4:5], v6, v[4:7] clamp", 4},
      {"v_xor_b32 v30, 0.15915494, v4"},
      {"v_lshrrev_b64 v[30:31], v4, -2", 2},
      {"v_lshrrev_b64 v[30:31], v4, 0.5", 2},
      {"v_mov_b32 v31, v4\nv_swap_b32 v30, v31", 2},
      {"v_cmp_lt_i32_sdwa VCC, sext(v4), v5 src0_sel:BYTE_1 src1_sel:WORD_0\nv_cndmask_b32 v30, 0, 1, VCC"},
  };
  const char* selections[] = {"BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"};
  const char* unused[] = {"PAD", "SEXT", "PRESERVE"};
  for (unsigned index = 0; index < 21; ++index) {
    snippets.push_back(
        {fmt::format("v_sub_nc_u32_sdwa v30, sext(v4), v5 dst_sel:{} dst_unused:UNUSED_{} src0_sel:{} "
                     "src1_sel:{}",
                     selections[index % 7], unused[index % 3], selections[index / 3], selections[(index + 2) % 7])});
  }
  expect_agreement(snippets, vector_body);
}

TEST_F(IntegerLowering, Dpp) {
  Snippets snippets{{"v_sub_nc_u32_dpp v30, v3, v5 dpp8:[7,0,3,3,1,6,2,4]"},
                    {"v_sub_nc_u32_dpp v30, v3, v5 dpp8:[7,0,3,3,1,6,2,4] fi:1"}};
  for (const char* control : {"quad_perm:[2,0,3,3]", "row_shl:3", "row_shr:5", "row_ror:7", "row_mirror",
                              "row_half_mirror", "row_share:9", "row_xmask:6"}) {
    for (const char* flags :
         {"row_mask:0xf bank_mask:0xf", "row_mask:0x6 bank_mask:0xd bound_ctrl:1", "row_mask:0xb bank_mask:0xf fi:1"}) {
      snippets.push_back({fmt::format("v_sub_nc_u32_dpp v30, v3, v5 {} {}", control, flags)});
    }
  }
  expect_agreement_in_both_sizes(snippets);
}

TEST_F(IntegerLowering, CrossLane) {
  Snippets snippets{
      {"v_readfirstlane_b32 s8, v3\nv_mov_b32 v30, s8"},
      {"s_mov.mask EXEC, 0\nv_readfirstlane_b32 s8, v3\nv_writelane_b32 v30, s8, 37"},
      {"v_readfirstlane_b32 s8, v3\nv_readlane_b32 s9, v3, s8\nv_writelane_b32 v30, s9, s8"},
      {"v_mbcnt_lo_u32_b32 v30, exec_lo, 0\nv_mbcnt_hi_u32_b32 v30, 5, v30"},
      {"ds_permute_b32 v30, v6, v3 offset:8"},
      {"ds_bpermute_b32 v30, v6, v3 offset:12"},
      vector_snippet("v_add_co_ci_u32"),
      vector_snippet("v_cmpx_lt_u32"),
  };
  for (const char* pattern : {"0x2493", "0x804b", "0xc020", "0xc4ac", "0xe000", "0xe003"}) {
    snippets.push_back({fmt::format("ds_swizzle_b32 v30, v3 offset:{}", pattern)});
  }
  for (const char* form : {"16", "x16"}) {
    for (const char* flags : {"0,0", "1,0", "0,1"}) {
      snippets.push_back(
          {fmt::format("s_mov_b32 s8, 0x1f2e3d4c\ns_mov_b32 s9, 0x8a9b7c60\n"
                       "v_permlane{}_b32 v30, v3, s8, s9 op_sel:[{}]",
                       form, flags)});
    }
  }
  expect_agreement_in_both_sizes(snippets);
}

// Each lane works on its own 16 bytes of the input, which is compared afterwards along with the results.
TEST_F(IntegerLowering, GlobalAndBufferTransfers) {
  const std::string setup =
      "s_mov_b64 s[8:9], s[4:5]\ns_mov_b32 s10, 4096\ns_mov_b32 s11, 0x31016fac\nv_not_b32 v26, v4\nv_mov_b32 v27, v4\n"
      "v_mov_b32 v28, v3\nv_mov_b32 v29, v6\n";
  for (const Format format : {Format::Global, Format::Mubuf}) {
    Snippets snippets;
    for (const auto& info : rdna::all_opcodes()) {
      if (info.format != format || !mentions(info, {"load", "store", "atomic"})) continue;
      if (mentions(info, {"format", "addtid", "_x2", "atomic_f", "inc", "dec", "csub"})) continue;
      const bool loads = mentions(info, {"load"});
      const unsigned count = dwords(loads ? info.result : info.sources[0]);
      const unsigned first = loads ? 30 : 26;
      const std::string data = fmt::format("v[{}:{}]", first, first + count - 1);
      const unsigned offset = mentions(info, {"byte"}) ? 7 : mentions(info, {"short"}) ? 10 : count == 4 ? 0 : 4;
      const bool returns = mentions(info, {"atomic"});
      std::string text = fmt::format("{}{} ", setup, info.mnemonic);
      if (format == Format::Mubuf) {
        text += data + ", v1, s[8:11], 0 offen";
      } else {
        text += (loads ? data + ", v1" : (returns ? "v26, v1, " : "v1, ") + data) + ", s[4:5]";
      }
      text +=
          fmt::format(" offset:{} {}\ns_waitcnt 0\n", offset, returns ? "glc\ns_waitcnt 0\nv_mov_b32 v30, v26" : "");
      if (!loads) text += "global_load_dwordx4 v[31:34], v1, s[4:5]\ns_waitcnt 0\nv_xor3_b32 v31, v31, v33, v34";
      snippets.push_back({text, loads ? count : 3});
    }
    expect_agreement(snippets, vector_body);
  }
}

TEST_F(IntegerLowering, Addresses) {
  const std::string address = "v_add_co_u32 v26, VCC, s4, v1\nv_add_co_ci_u32 v27, VCC, s5, 0, VCC\n";
  Snippets snippets{
      {address + "flat_load_dwordx2 v[30:31], v[26:27]", 2},
      {address +
           "v_add_nc_u32 v30, 16, v26\nv_mov_b32 v31, v27\nglobal_load_dwordx2 v[30:31], v[30:31], off offset:-12",
       2},
      {"s_movk_i32 s8, 0x900\ns_load_dwordx2 s[8:9], s[4:5], s8 offset:-8\ns_waitcnt 0\nv_xor_b32_e64 v30, s8, s9"},
      {"s_mov_b64 s[8:9], s[4:5]\ns_mov_b64 s[10:11], 0x908\ns_buffer_load_dwordx4 s[8:11], s[8:11], 0x900\n"
       "s_waitcnt 0\nv_mov_b32 v30, s9\nv_mov_b32 v31, s10",
       2},
  };
  // A stride of 16 and 100 records, in each bounds mode.
  for (unsigned mode = 0; mode < 4; ++mode) {
    snippets.push_back({fmt::format("s_mov_b32 s8, s4\ns_or_b32 s9, s5, 0x100000\ns_movk_i32 s10, 100\n"
                                    "s_mov_b32 s11, {:#x}\nv_and_b32 v26, 127, v3\nv_and_b32 v27, 0x7c, v6\n"
                                    "buffer_load_dwordx2 v[30:31], v[26:27], s[8:11], 8 idxen offen offset:4",
                                    0x01016fac | mode << 28),
                        2});
  }
  expect_agreement(snippets, vector_body);
}

// Each lane owns 16 bytes at v1, and 16 more 4096 bytes further on.
TEST_F(IntegerLowering, LocalDataShare) {
  const std::string fill = "ds_write_b128 v1, v[4:7]\nds_write_b128 v1, v[4:7] offset:4096\n";
  const std::string read_back = "\nds_read_b128 v[31:34], v1\ns_waitcnt 0\nv_xor3_b32 v31, v31, v33, v34";
  Snippets snippets{
      {fill + "ds_read_b64 v[30:31], v1 offset:8", 2},
      {fill + "ds_read_b96 v[30:32], v1", 3},
      {fill + "ds_read2_b32 v[30:31], v1 offset0:3 offset1:1", 2},
      {fill + "ds_read2_b64 v[30:33], v1 offset0:1", 4},
      {fill + "ds_write2st64_b32 v1, v3, v6 offset1:16\nds_read2st64_b32 v[30:31], v1 offset0:16", 2},
      {fill + "ds_write2st64_b64 v1, v[2:3], v[6:7] offset1:8\nds_read2st64_b64 v[30:33], v1 offset0:8", 4},
      {fill + "ds_write2_b32 v1, v3, v6 offset0:3 offset1:1" + read_back, 3},
      {fill + "ds_write2_b64 v1, v[2:3], v[6:7] offset0:1" + read_back, 3},
      {fill + "ds_write_b96 v1, v[5:7]" + read_back, 3},
      {fill + "ds_cmpst_rtn_b32 v30, v1, v5, v3" + read_back, 3},
      {fill + "ds_cmpst_b32 v1, v5, v3" + read_back, 3},
      {fill + "ds_wrxchg_rtn_b32 v30, v1, v3" + read_back, 3},
  };
  for (const char* width :
       {"u8", "i8", "u16", "i16", "u8_d16", "i8_d16", "u16_d16", "u8_d16_hi", "i8_d16_hi", "u16_d16_hi", "b32"}) {
    snippets.push_back({fmt::format("{}ds_read_{} v30, v1 offset:{}", fill, width, width[0] == 'b' ? 4 : 6)});
  }
  for (const char* width : {"b8", "b16", "b8_d16_hi", "b16_d16_hi"}) {
    snippets.push_back({fmt::format("{}ds_write_{} v1, v3 offset:6\nds_read_b32 v30, v1 offset:4", fill, width)});
  }
  for (const std::string_view name :
       {"add_u32", "sub_u32", "min_i32", "min_u32", "max_i32", "max_u32", "and_b32", "or_b32", "xor_b32"}) {
    const auto type = name.find('_');
    snippets.push_back({fmt::format("{}ds_{} v1, v5\nds_{}_rtn{} v30, v1, v6\nds_read_b32 v31, v1", fill, name,
                                    name.substr(0, type), name.substr(type)),
                        2});
  }
  expect_agreement(snippets, vector_body);
}

// Groups of 5 x 3 x 7 threads, so that the last wave is partial. Each thread stores its ids and the group-size word.
TEST_F(IntegerLowering, LaunchState) {
  constexpr std::string_view text = R"(
    s_lshl1_add_u32 s8, s4, s3
    s_lshl1_add_u32 s8, s8, s2
    v_mad_u32_u24 v4, s8, 7, v2
    v_mad_u32_u24 v4, v4, 3, v1
    v_mad_u32_u24 v4, v4, 5, v0
    v_lshlrev_b32 v4, 4, v4
    v_and_b32_e64 v3, s5, 0x80000fff
    global_store_dwordx4 v4, v[0:3], s[0:1]
    s_endpgm)";
  for (const unsigned wave_size : {32, 64}) {
    const auto code = rdna::assemble(text, wave_size);
    ASSERT_TRUE(code) << code.error().message;
    ProgramCase program;
    program.shader.code = *code;
    program.shader.launch = {.wave_size = wave_size,
                             .threads = {5, 3, 7},
                             .groups = {2, 2, 3},
                             .user_sgprs = {0x1000, 0},
                             .group_id = {true, true, true},
                             .group_size_word = true,
                             .thread_id_components = 3};
    program.shader.regions = {{"output", 0x1000, 0x8000}};
    program.inputs = {{.contents = {{.fill = 0xeeeeeeee}}}};
    expect_agreement(program);
  }
}

}  // namespace
}  // namespace lockstep
