// Expected values are model-labelled: worked out from docs/memory.md, not measured.
#include <fmt/format.h>

#include "oracles/interpreter/buffer_format.hpp"
#include "oracles/interpreter/tests/examples.hpp"

namespace lockstep::interp {
namespace {

using enum NumberType;

TEST(Formats, HaveTheNumbersThatLlvmGivesThem) {
  constexpr std::array<const char*, 7> types{"UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "FLOAT"};
  std::string by_name;
  std::string by_number;
  for (unsigned number = 1; number <= last_buffer_format; ++number) {
    const BufferFormat format = buffer_format(number);
    std::string name = types[static_cast<std::size_t>(format.type)];
    for (const unsigned bits : format.bits) {
      if (bits != 0) name.insert(0, fmt::format("{}_", bits));
    }
    by_name += fmt::format("tbuffer_load_format_x v2, off, s[0:3], 0 format:[BUF_FMT_{}]\n", name);
    by_number += fmt::format("tbuffer_load_format_x v2, off, s[0:3], 0 format:{}\n", number);
  }
  EXPECT_EQ(Program{by_name}.shader().code, Program{by_number}.shader().code);
}

struct Conversion {
  Channel channel;
  u64 from;
  u64 to;
  unsigned width = 32;
};

TEST(Formats, Decode) {
  const std::vector<Conversion> examples{
      {{8, Unorm}, 1, 0x3b808081},       {{2, Unorm}, 1, 0x3eaaaaab},        {{8, Snorm}, 0x80, 0xbf800000},
      {{2, Snorm}, 1, 0x3f800000},       {{10, Uscaled}, 1023, 0x447fc000},  {{10, Sscaled}, 1023, 0xbf800000},
      {{11, Sint}, 0x400, 0xfffffc00},   {{16, Float}, 1, 0x33800000},       {{16, Float}, 0xfc01, 0xff802000},
      {{11, Float}, 0x3e0, 0x3fc00000},  {{10, Float}, 0x3e0, 0x7f800000},   {{32, Float}, 0x7f800001, 0x7f800001},
      {{32, Uint}, 0x10000, 0xffff, 16}, {{32, Sint}, 1U << 31, 0x8000, 16}, {{32, Float}, 0x3f801fff, 0x3c00, 16},
      {{16, Uscaled}, 2051, 0x6802, 16}, {{16, Float}, 0x7c01, 0x7c01, 16},
  };
  for (const Conversion& x : examples) EXPECT_EQ(decode_channel(x.channel, x.from, x.width), x.to) << x.from;
}

TEST(Formats, Encode) {
  const std::vector<Conversion> examples{
      {{8, Unorm}, 0x3f000000, 128},
      {{8, Unorm}, 0x7f800000, 255},
      {{8, Unorm}, 0x7fc00000, 0},
      {{8, Unorm}, 0xbf800000, 0},
      {{8, Snorm}, 0xc0000000, 0x81},
      {{2, Snorm}, 0x3f000000, 0},
      {{8, Uscaled}, 0x3ff00000, 1},
      {{8, Sscaled}, 0xff800000, 0x80},
      {{10, Uint}, 0xffffffff, 1023},
      {{10, Sint}, 0xffffffff, 1023},
      {{10, Sint}, 512, 511},
      {{16, Float}, 0x7f000000, 0x7bff},
      {{11, Float}, 0xbf800000, 0},
      {{11, Float}, 0xff800001, 0x7e0},
      {{10, Float}, 0x3fffffff, 0x1ff},
      {{32, Sint}, 0xffff, whole, 16},
      {{32, Float}, 0x3c00, 0x3f800000, 16},
  };
  for (const Conversion& x : examples) EXPECT_EQ(encode_channel(x.channel, x.from, x.width), x.to) << x.from;
}

TEST(Formats, StoringWhatWasLoadedChangesNothing) {
  for (const NumberType type : {Unorm, Snorm, Uscaled, Sscaled, Uint, Sint}) {
    for (const unsigned bits : {2U, 8U, 11U, 16U}) {
      for (u64 x = 0; x >> bits == 0; x += 1 + x / 512) {
        const bool second_minus_one = type == Snorm && x == u64{1} << (bits - 1);
        ASSERT_EQ(encode_channel({bits, type}, decode_channel({bits, type}, x, 32), 32), x + second_minus_one);
      }
    }
  }
}

// One lane, with 0x04030201 in word 0 and in v3. `selectors` is in octal, x last.
std::string with_format(unsigned format, unsigned selectors, const std::string& text) {
  return fmt::format(
      "s_mov_b32 exec_lo, 1\nv_mov_b32 v3, 0x04030201\nv_mov_b32 v2, -1\nglobal_store_dword v1, v3, s[0:1]\n"
      "s_mov_b32 s3, {:#x}\n{}",
      3 << 28 | format << 12 | selectors, text);
}

TEST(Formats, Instructions) {
  constexpr unsigned bytes_4 = 60;  // all UINT
  constexpr unsigned bytes_2 = 18;
  const std::string load_x = "buffer_load_format_x v2, off, s[0:3], 0";
  const std::string last = "\nv_mov_b32 v2, v7";
  const std::string reload = "\nglobal_load_dword v2, v1, s[0:1]";
  check({{with_format(bytes_4, 06, load_x), 3},
         {with_format(bytes_4, 01, load_x + " offset:64"), 1},
         {with_format(bytes_4, 04, load_x + " offset:64"), 0},
         {with_format(0, 01, load_x), 0},
         {with_format(14, 07, load_x), 0x3f800000},
         {with_format(bytes_2, 06, load_x), 0},
         {with_format(75, 07654, "buffer_load_format_xyzw v[4:7], off, s[0:3], 0 offset:8" + last), 5},
         {with_format(54, 05, load_x), 0xc0},
         {with_format(bytes_4, 047, "buffer_load_format_d16_xy v2, off, s[0:3], 0"), 0x10004},
         {with_format(bytes_4, 05, "buffer_load_format_d16_hi_x v2, off, s[0:3], 0"), 0x2ffff},
         {with_format(bytes_4, 07654, "v_mov_b32 v7, -1\nbuffer_load_format_d16_xyz v[6:7], off, s[0:3], 0" + last),
          0xffff0003},
         {with_format(0, 0, "tbuffer_load_format_d16_xy v2, off, s[0:3], 0 format:18 offset:2"), 0x40003},
         {with_format(0, 07654, "tbuffer_load_format_xyzw v[4:7], off, s[0:3], 0 format:18" + last), 0},
         {with_format(bytes_4, 07456, "v_mov_b32 v3, 7\nbuffer_store_format_xy v[2:3], off, s[0:3], 0" + reload),
          0xff0700},
         {with_format(bytes_2, 054, "buffer_store_format_d16_hi_x v3, off, s[0:3], 0" + reload), 0x040300ff},
         {with_format(0, 0,
                      "v_mov_b32 v3, 0x3c000000\ntbuffer_store_format_d16_xy v3, off, s[0:3], 0 format:14" + reload),
          0x0403ff00}});
  EXPECT_EQ(open_result(with_format(62, 04, load_x + " offset:56")), 0U);
  EXPECT_EQ(open_result(with_format(62, 04, load_x + " offset:60")), whole);
  for (const std::string& text :
       {with_format(78, 04, load_x), with_format(1, 02, load_x), with_format(bytes_4, 04, load_x + " offset:2")}) {
    EXPECT_EQ(Program{text}.run().ending, Ending::Unsupported) << text;
  }
}

}  // namespace
}  // namespace lockstep::interp
