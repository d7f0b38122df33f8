// Addresses and atomics. Expected values are model-labelled: worked out from docs/memory.md, not measured.
#include <fmt/format.h>

#include "oracles/interpreter/semantics.hpp"
#include "oracles/interpreter/tests/examples.hpp"

namespace lockstep::interp {
namespace {

constexpr const char* flat_scratch =
    "s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), s0\ns_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), s1\n";
constexpr const char* fill_lds = "ds_write_b32 v1, v0\n";
constexpr const char* one_lane = "s_mov_b32 exec_lo, 1\n";

// Puts a descriptor of the test's memory in s[8:11].
std::string descriptor(unsigned stride, unsigned records, unsigned bounds_mode, unsigned last_word = 0,
                       bool swizzled = false) {
  return fmt::format("s_mov_b32 s8, s0\ns_or_b32 s9, s1, {:#x}\ns_mov_b32 s10, {}\ns_mov_b32 s11, {:#x}\n",
                     stride << 16 | unsigned{swizzled} << 31, records, bounds_mode << 28 | last_word);
}

constexpr unsigned add_tid = 1 << 23;
constexpr unsigned by_32 = 2 << 21;

TEST(Memory, EveryOpcodeRunsButThoseOfGdsAndTheClocks) {
  using enum rdna::Format;
  const Handler refusal = semantics_of(rdna::Opcode::exp).handler;
  for (const rdna::OpcodeInfo& info : rdna::all_opcodes()) {
    if (info.format != Smem && (info.format < Ds || info.format > Scratch)) continue;
    const std::string_view name = info.mnemonic;
    const bool left_out = name.starts_with("ds_gws") || name == "ds_ordered_count" || name.starts_with("s_mem");
    EXPECT_EQ(semantics_of(info.opcode).handler == refusal, left_out) << name;
  }
}

TEST(Memory, Buffers) {
  const std::string by_offset = "buffer_load_dword v2, v1, s[8:11], 0 offen";
  const std::string by_index = "buffer_load_dword v2, v0, s[8:11], 0 idxen offset:8";
  const std::string scratch = descriptor(0, 1, 2, add_tid | by_32, true);
  check({{descriptor(12, 4, 0) + by_index, 11, 3},
         {descriptor(12, 4, 0) + by_index, 0, 4},
         {descriptor(8, 4, 0) + by_index, 0, 3},
         {descriptor(8, 4, 1) + by_index, 8, 3},
         {descriptor(8, 4, 1) + by_index, 0, 4},
         {descriptor(8, 4, 2) + by_index, 10, 4},
         {descriptor(8, 0, 2) + by_index, 0, 4},
         {descriptor(0, 16, 3) + by_offset, 3, 3},
         {descriptor(0, 16, 3) + by_offset, 0, 4},
         {descriptor(12, 4, 1, add_tid) + "buffer_load_dword v2, off, s[8:11], 0", 9, 3},
         {descriptor(12, 4, 1, add_tid) + "buffer_load_dword v2, off, s[8:11], 0", 0, 4},
         {descriptor(16, 32, 0, 0, true) + by_index, 32 + 16 + 3, 11},
         {descriptor(16, 204, 3, 0, true) + by_index, 32 + 16 + 2, 10},
         {descriptor(16, 204, 3, 0, true) + by_index, 0, 11},
         {scratch + "buffer_load_dword v2, off, s[8:11], 16 offset:8", 4 + 64 + 5, 5},
         {scratch + "buffer_load_dwordx2 v[1:2], off, s[8:11], 0\nv_lshlrev_b32 v1, 2, v0", 32 + 5, 5},
         {scratch + "buffer_load_dword v2, off, s[8:11], 0 offset:2", 37 << 16, 5}});
}

TEST(Memory, OffsetsWrapBetweenPiecesButNotWithinOne) {
  const auto from = [](unsigned bounds_mode, int offset, const char* load) {
    return descriptor(0, 4, bounds_mode, 63 << 12) + fmt::format("v_mov_b32 v3, {}\n{}", offset, load);
  };
  constexpr const char* dword = "buffer_load_dword v2, v3, s[8:11], 0 offen offset:8";
  check({{from(1, -4, dword), 1, 0}, {from(3, -10, dword), 0, 0}});
  EXPECT_EQ(Program{from(1, -10, dword)}.run().ending, Ending::Unsupported);
  EXPECT_EQ(Program{from(1, -4, "buffer_load_format_x v2, v3, s[8:11], 0 offen")}.run().ending, Ending::Unsupported);
}

TEST(Memory, ScratchAndApertures) {
  const std::string start = std::string(flat_scratch) + fill_lds;
  const std::string aperture = start + "v_mov_b32 v4, 8\ns_mov_b64 s[8:9], src_{}_base\nv_mov_b32 v5, s9\n" +
                               "flat_load_dword v2, v[4:5] offset:4";
  for (const std::uint32_t size : {32U, 64U}) {
    check({{start + "s_mov_b32 s8, 12\nscratch_load_dword v2, off, s8 offset:-4", 2 * size + 7, 7},
           {start + "v_mov_b32 v3, 4\nscratch_load_dword v2, v3, off", size + 7, 7},
           {fmt::format(fmt::runtime(aperture), "private"), 3 * size + 7, 7},
           {fmt::format(fmt::runtime(aperture), "shared"), 3, 7}},
          size);
  }
  check({{"s_getreg_b32 s8, hwreg(HW_REG_SH_MEM_BASES)", 0x10002},
         {"s_mov_b32 s8, src_shared_limit", 0xffffffff},
         {start + "s_getreg_b32 s8, hwreg(HW_REG_FLAT_SCR_LO, 8, 8)", 0x10}},
        32, "\nv_mov_b32 v2, s8");
  EXPECT_EQ(Program{"scratch_load_dword v2, v1, off"}.run().ending, Ending::Undefined);
}

TEST(Memory, EachWaveGetsItsScratchOffsetAndScratchStartsOpen) {
  const Program program{
      "s_lshl_b32 s8, s4, 8\nv_add_nc_u32 v1, s8, v1\nv_mov_b32 v2, s5\n"
      "global_store_dword v1, v2, s[0:1]\nglobal_load_dword v2, v1, s[0:1] offset:1024\n"
      "global_store_dword v1, v2, s[0:1] offset:1024",
      64, 32, 2};
  Shader shader = program.shader();
  shader.launch.scratch_bytes = 12;
  shader.regions[0].scratch = true;
  const Outcome outcome = program.run(shader);
  for (std::size_t wave = 0; wave < 4; ++wave) EXPECT_EQ(word(outcome, wave * 32), wave * 12 * 32);
  EXPECT_EQ(open_bits(outcome, 0), 0U);
  EXPECT_EQ(open_bits(outcome, first_result), whole);
}

TEST(Memory, MisalignedAccessesGoByteByByte) {
  check({{"global_load_dword v2, v1, s[0:1] offset:1", 4 << 24, 3},
         {"buffer_load_ushort v2, v1, s[0:3], 0 offen offset:3", 4 << 8, 3},
         {std::string(fill_lds) + "ds_read_b32 v2, v1 offset:2", 4 << 16, 3},
         {std::string(one_lane) + "v_mov_b32 v3, 0xaabbccdd\nglobal_store_dword v1, v3, s[0:1] offset:7\n" +
              "global_load_dword v2, v1, s[0:1] offset:8",
          0xaabbcc}});
  EXPECT_EQ(open_result("buffer_load_dword v2, v1, s[0:3], 0 offen offset:2", 32, 14), 0U);
  EXPECT_EQ(open_result("buffer_load_dword v2, v1, s[0:3], 0 offen offset:2", 32, 15), whole);
  EXPECT_EQ(open_result("ds_write_b32 v1, v0 offset:1022\nds_read_u16 v2, v1 offset:1022"), 0xffffU);
  EXPECT_EQ(open_result(std::string(fill_lds) + "v_mov_b32 v3, -1\nds_read_b32 v2, v3"), whole);
  EXPECT_EQ(open_result(std::string(fill_lds) + "v_mov_b32 v3, -4\nds_read_b32 v2, v3"), 0U);
}

TEST(Memory, ScalarForms) {
  check({{"s_load_dword s8, s[0:1], 15", 3},
         {"s_mov_b32 s9, 6\ns_load_dword s8, s[0:1], s9 offset:6", 2},
         {"s_mov_b32 s9, 2\ns_scratch_load_dword s8, s[0:1], s9 offset:4", 33},
         {"s_mov_b32 s9, 1\ns_scratch_store_dwordx2 s[2:3], s[0:1], s9\ns_dcache_wb\ns_load_dword s8, s[0:1], 64", 64},
         {"s_buffer_store_dwordx2 s[2:3], s[0:3], 60\ns_load_dword s8, s[0:1], 60", 64},
         {"s_buffer_store_dwordx2 s[2:3], s[0:3], 60\ns_load_dword s8, s[0:1], 64", 16},
         {"s_mov_b32 s8, 5\ns_buffer_atomic_add s8, s[0:3], 64 glc", 0}},
        32, "\nv_mov_b32 v2, s8");
  EXPECT_EQ(word(Program{"s_get_waveid_in_workgroup s8\nv_mov_b32 v2, s8", 96}.run_and_store(), first_result + 70), 2U);
  const std::string reload = "s_store_dword s2, s[0:1], 0\ns_load_dword s8, s[0:1], 0\nv_mov_b32 v2, s8";
  EXPECT_EQ(open_result(reload), 0U);
  EXPECT_EQ(open_result(reload, 64), whole);
  EXPECT_EQ(open_result("global_store_dword v1, v0, s[0:1]\n" + reload), whole);
}

TEST(Memory, RareLdsForms) {
  const std::string start = std::string(fill_lds) + "s_mov_b32 m0, 0x10008\n";
  const std::string lone = start + one_lane + "v_mov_b32 v4, 0x80000007\nv_mov_b32 v5, 9\n";
  check({{start + "ds_read_addtid_b32 v2 offset:4", 8, 5},
         {start + "ds_write_addtid_b32 v0 offset:4\nds_read_b32 v2, v1", 2, 5},
         {start + "ds_append v2 offset:4", 3, 9},
         {start + "ds_append v3 offset:4\nds_read_b32 v2, v1", 35, 3},
         {start + "s_mov_b32 exec_lo, 7\nds_consume v3\nds_read_b32 v2, v1", 0xffffffff, 2},
         {lone + "ds_wrxchg2_rtn_b32 v[2:3], v1, v4, v5 offset0:3 offset1:6\nv_lshl_or_b32 v2, v2, 4, v3", 0x36},
         {lone + "ds_wrxchg2st64_rtn_b32 v[2:3], v1, v4, v5 offset1:1\nds_read_b32 v2, v1 offset:256", 9},
         {lone + "ds_wrxchg2_rtn_b64 v[2:5], v1, v[4:5], v[0:1] offset0:1 offset1:3\nv_mov_b32 v2, v5", 7},
         {lone + "ds_condxchg32_rtn_b64 v[2:3], v1, v[4:5] offset:12\nds_read_b64 v[2:3], v1 offset:8\n" +
              "v_lshl_or_b32 v2, v2, 4, v3",
          0x73},
         {lone + "v_mov_b32 v3, 20\nds_write_src2_b32 v3 offset:0x7ffe\nds_read_b32 v2, v3", 3},
         {lone + "v_mov_b32 v3, 0x60014\nds_add_src2_u32 v3 offset:0x8000\nds_read_b32 v2, v1 offset:20", 13}});
  EXPECT_EQ(open_result(start + "ds_add_src2_u32 v1\nds_read_b32 v2, v1"), 0U);
  EXPECT_EQ(open_result(start + "ds_add_src2_u32 v1 offset:1\nds_read_b32 v2, v1"), whole);
}

struct AtomicExample {
  std::string name;  // as outside DS, or empty
  std::string lds_name;
  char type;
  unsigned width;
  std::uint64_t m, a, expected;
  std::optional<std::uint64_t> b = std::nullopt;
};

// `m` is in the first words of memory and LDS, `a` in v4 and s12 on, and `b` follows it. `text` leaves the old value in
// v4 on and the new one in v10 on.
void check_atomic(const AtomicExample& x, const std::string& text) {
  SCOPED_TRACE(text);
  const std::uint64_t b = x.b.value_or(0);
  const std::uint64_t first_pair = x.width == 64 ? x.a : x.a | b << 32;
  std::string start = "v_mov_b32 v8, s0\nv_mov_b32 v9, s1\n";
  unsigned i = 0;
  for (const std::uint64_t pair : {x.m, first_pair, b}) {
    for (const std::uint64_t half : {pair & whole, pair >> 32}) {
      start += fmt::format("s_mov_b32 s{0}, {2:#x}\nv_mov_b32 v{1}, s{0}\n", 10 + i, 2 + i, half);
      ++i;
    }
  }
  const Outcome outcome = Program{start + "global_store_dwordx2 v1, v[2:3], s[0:1]\nds_write_b64 v1, v[2:3]\n" + text +
                                      "\nglobal_store_dwordx2 v1, v[4:5], s[0:1] offset:64\n" +
                                      "global_store_dwordx2 v1, v[10:11], s[0:1] offset:72",
                                  1}
                              .run();
  for (unsigned half = 0; half < x.width / 32; ++half) {
    EXPECT_EQ(word(outcome, 16 + half), x.m >> half * 32 & whole);
    EXPECT_EQ(word(outcome, 18 + half), x.expected >> half * 32 & whole);
    EXPECT_EQ(open_bits(outcome, 16 + half) | open_bits(outcome, 18 + half), 0U);
  }
}

std::string registers(char file, unsigned first, unsigned count) {
  return fmt::format("{}[{}:{}]", file, first, first + count - 1);
}

void check_outside_lds(const AtomicExample& x) {
  const unsigned words = x.width / 32;
  const unsigned data_words = x.b ? 2 * words : words;
  const std::string name = "atomic_" + x.name + (words == 2 ? "_x2" : "");
  const std::string result = registers('v', 4, words);
  const std::string data = registers('v', 4, data_words);
  const std::string reload = " glc\nglobal_load_dwordx2 v[10:11], v1, s[0:1]";
  check_atomic(x, fmt::format("global_{} {}, v1, {}, s[0:1]{}", name, result, data, reload));
  check_atomic(x, fmt::format("flat_{} {}, v[8:9], {}{}", name, result, data, reload));
  check_atomic(x, fmt::format("buffer_{} {}, off, s[0:3], 0{}", name, data, reload));
  if (x.type == 'f') return;
  check_atomic(x, fmt::format("s_{} {}, s[0:1], 0{}\nv_mov_b32 v4, s12\nv_mov_b32 v5, s13", name,
                              registers('s', 12, data_words), reload));
}

void check_in_lds(const AtomicExample& x) {
  const unsigned words = x.width / 32;
  const std::string data = registers('v', 4, words);
  const std::string reload = "\nds_read_b64 v[10:11], v1";
  check_atomic(x, fmt::format("ds_{}_rtn_{}{} {}, v1, {}{}{}", x.lds_name, x.type, x.width, data, data,
                              x.b ? ", " + registers('v', 4 + words, words) : "", reload));
  const std::string src2 = fmt::format("ds_{}_src2_{}{}", x.lds_name, x.type, x.width);
  if (!rdna::find_opcode(src2)) return;
  check_atomic(x, "ds_write_b64 v1, v[4:5] offset:12\nds_read_b64 v[4:5], v1\n" + src2 + " v1 offset:3" + reload);
}

TEST(Memory, Atomics) {
  constexpr std::uint64_t high = 1ULL << 32;
  constexpr std::uint64_t top = 1ULL << 63;
  const std::vector<AtomicExample> examples{
      {"add", "add", 'u', 64, 0xffffffff, 1, high},
      {"sub", "sub", 'u', 64, high, 1, 0xffffffff},
      {"", "rsub", 'u', 64, 1, high, 0xffffffff},
      {"smin", "min", 'i', 64, 0x80000000, top, top},
      {"smax", "max", 'i', 64, 1, 0x80000000, 0x80000000},
      {"smax", "max", 'i', 32, 1, 0x80000000, 1},
      {"umin", "min", 'u', 64, high, 5, 5},
      {"umax", "max", 'u', 64, 5, top, top},
      {"and", "and", 'b', 64, high + 3, high + 6, high + 2},
      {"or", "or", 'b', 64, high + 3, 6, high + 7},
      {"xor", "xor", 'b', 64, high + 3, high + 6, 5},
      {"inc", "inc", 'u', 64, 0xffffffff, high, high},
      {"inc", "inc", 'u', 32, 7, 7, 0},
      {"dec", "dec", 'u', 64, 0, high, high},
      {"dec", "dec", 'u', 32, 7, 7, 6},
      {"swap", "wrxchg", 'b', 64, 3, top, top},
      {"cmpswap", "", 'b', 64, high, 9, 9, high},
      {"cmpswap", "", 'b', 64, high, 9, high, 0},
      {"", "cmpst", 'b', 64, high, high, 9, 9},
      {"", "mskor", 'b', 64, high + 7, high + 1, top + 6, top},
      {"", "wrap", 'b', 32, 7, 7, 0, 100},
      {"", "wrap", 'b', 32, 6, 7, 106, 100},
      {"", "add", 'f', 32, 0x3f800001, 0x33800000, 0x3f800002},
      {"", "add", 'f', 32, 0x7f800001, 0x7fc00002, 0x7fc00001},
      {"", "add", 'f', 32, 1, 1, 0},
      {"fmin", "min", 'f', 32, 0, 0x80000000, 0x80000000},
      {"fmin", "min", 'f', 32, 0x7fc00000, 0x3f800000, 0x3f800000},
      {"fmin", "min", 'f', 32, 0x3f800000, 5, 5},
      {"fmax", "max", 'f', 32, 3, 5, 3},
      {"fmax", "max", 'f', 32, 0x3f800000, 0xff800001, 0xffc00001},
      {"fmax", "max", 'f', 64, 3, 5, 5},
      {"fcmpswap", "", 'f', 64, top, 9, 9, 0},
      {"fcmpswap", "", 'f', 32, 0x7fc00000, 0, 0x7fc00000, 0x7fc00000},
      {"", "cmpst", 'f', 32, 3, 0x3f800000, 0, 0x40000000},
  };
  for (const AtomicExample& example : examples) {
    if (!example.name.empty()) check_outside_lds(example);
    if (!example.lds_name.empty()) check_in_lds(example);
  }
}

TEST(Memory, AnAtomicRacesWithAStoreThatAnotherAtomicHasFollowed) {
  const auto raced = [](const std::string& between) {
    const std::string text = std::string(fill_lds) + between + "v_mov_b32 v2, 0\nds_add_f32 v2, v2";
    return Program{text, 64}.run_and_store().raced;
  };
  EXPECT_TRUE(raced(""));
  EXPECT_FALSE(raced("s_barrier\n"));
}

TEST(Memory, RacingAtomicsAreOpenUnlessTheyCommute) {
  const auto open_word = [](const std::string& text, std::size_t index) {
    const std::string start = "v_mov_b32 v3, 0\nv_mov_b32 v4, -1\nv_mov_b32 v5, 0\nv_cvt_f32_u32 v6, v0\n";
    return open_bits(Program{start + text, 64}.run(), index);
  };
  const std::string wide = "global_atomic_add_x2 v3, v[4:5], s[0:1]\n";
  const std::string narrow = "global_atomic_add v3, v4, s[0:1]\n";
  EXPECT_EQ(open_word(wide, 1), 0U);
  EXPECT_EQ(open_word("global_atomic_inc_x2 v3, v[4:5], s[0:1]", 1), whole);
  // One wave each: whether the wide one carries depends on which comes first.
  for (const auto& [first, second] : {std::pair{wide, narrow}, {narrow, wide}}) {
    EXPECT_EQ(open_word("v_cmp_gt_u32 vcc_lo, 32, v0\ns_cbranch_vccz 3\n" + first + "s_endpgm\n" + second, 1), whole);
  }
  EXPECT_EQ(open_word("global_atomic_fmax v3, v6, s[0:1]", 0), 0U);
  EXPECT_EQ(open_word("global_atomic_fmax v3, v0, s[0:1]", 0), whole);
  EXPECT_EQ(open_result("ds_write_b32 v1, v0\ns_barrier\ns_mov_b32 m0, 0\nds_append v2", 64), whole);
}

}  // namespace
}  // namespace lockstep::interp
