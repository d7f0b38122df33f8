// Expected values are model-labelled: worked out from the geometry, not measured.
#include <limits>

#include <fmt/format.h>

#include "oracles/interpreter/tests/examples.hpp"

namespace lockstep::interp {
namespace {

constexpr std::uint32_t none = 0xffffffff;
constexpr float infinity = std::numeric_limits<float>::infinity();

std::uint32_t bits(float x) { return std::bit_cast<std::uint32_t>(x); }

// For values that are exact in f16 and not denormal.
std::uint32_t half(float x) {
  const std::uint32_t size = bits(x) & 0x7fffffff;
  return (bits(x) >> 31 << 15) | (size == 0 ? 0 : x == infinity ? 0x7c00 : (size >> 13) - (112 << 10));
}

void append(Words& words, const std::vector<float>& numbers, bool as_halves = false) {
  for (std::size_t i = 0; i < numbers.size(); i += as_halves ? 2 : 1) {
    words.push_back(as_halves ? half(numbers[i]) | half(numbers[i + 1]) << 16 : bits(numbers[i]));
  }
}

// A ray along z against node 2.
struct Query {
  std::uint32_t type = 0;
  Words node;
  std::vector<float> origin{0.5F, 1, 0};
  float extent = 100;
  std::uint32_t growth = 0;
  bool sorted = false;
  bool weights = false;
  std::uint32_t last_index = 2;

  // The address registers are listed in falling order.
  [[nodiscard]] Words run(bool wide, bool a16) const {
    Words operands{2 << 3 | type};
    if (wide) operands.push_back(0);
    append(operands, {extent, origin[0], origin[1], origin[2]});
    append(operands, {0, 0, 1, infinity, infinity, 1}, a16);
    std::string text = fmt::format(
        "s_mov_b32 s8, {:#x}\ns_mov_b32 s9, {:#x}\ns_mov_b32 s10, {}\ns_mov_b32 s11, {:#x}\n", Program::address >> 8,
        growth << 23 | unsigned{sorted} << 31, last_index, 8U << 28 | unsigned{weights} << 24);
    for (std::size_t i = 0; i < node.size(); ++i) {
      text += fmt::format("v_mov_b32 v2, {:#x}\nglobal_store_dword v1, v2, s[0:1] offset:{}\n", node[i], 128 + 4 * i);
    }
    std::string list;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      text += fmt::format("v_mov_b32 v{}, {:#x}\n", 15 - i, operands[i]);
      list += fmt::format("{}v{}", i == 0 ? "" : ", ", 15 - i);
    }
    text +=
        fmt::format("image_bvh{}_intersect_ray v[12:15], [{}], s[8:11]{}\nglobal_store_dwordx4 v1, v[12:15], s[0:1]",
                    wide ? "64" : "", list, a16 ? " a16" : "");
    const Outcome outcome = Program{text, 1}.run();
    Words result;
    for (std::size_t i = 0; i < 4; ++i) {
      EXPECT_EQ(open_bits(outcome, i), 0U);
      result.push_back(word(outcome, i));
    }
    return result;
  }

  void expect(const Words& expected) const {
    for (unsigned variant = 0; variant < 4; ++variant) EXPECT_EQ(run(variant / 2 != 0, variant % 2 != 0), expected);
  }
};

TEST(Bvh, Boxes) {
  for (const std::uint32_t type : {4U, 5U}) {
    Query query{.type = type, .node = {10, 11, 12, 13}};
    append(query.node, {0, 0, 8, 2, 2, 9, /**/ 1, 0, 1, 2, 2, 2, /**/ 0, 0, 4, 2, 2, 5, /**/ 0.5F, 0, -1, 2, 2, 1},
           type == 4);
    query.expect({10, none, 12, 13});
    query.sorted = true;
    query.expect({13, 12, 10, none});
    query.extent = std::bit_cast<float>(bits(8) - 1);
    query.expect({13, 12, none, none});
    query.growth = 2;
    query.expect({13, 12, 10, none});
    query.last_index = 1;
    query.expect({none, none, none, none});
  }
  Query{.type = 6}.expect({none, none, none, none});
}

TEST(Bvh, Triangles) {
  Query query;
  append(query.node, {0, 0, 2, /**/ 4, 0, 2, /**/ 0, 4, 2, /**/ 4, 4, 2, /**/ -4, 0, 2});
  query.node.push_back(0x0209);
  query.expect({bits(-32), bits(-16), 0x0209, 1});
  query.weights = true;
  query.expect({bits(-32), bits(-16), bits(-2), bits(-4)});
  query.type = 1;
  query.origin = {3.5F, 1, 0};
  query.expect({bits(-32), bits(-16), bits(-2), bits(-12)});
  query.weights = false;
  for (const std::uint32_t type : {0U, 3U}) {
    query.type = type;
    query.expect({bits(infinity), bits(1), 0x0209, 0});
  }
  query.origin = {-1, 1, 0};
  query.expect({bits(-32), bits(-16), 0x0209, 1});
  query.origin = {-1, 1, 3};
  query.expect({bits(infinity), bits(1), 0x0209, 0});
}

TEST(Bvh, AnOpenOperandOpensTheResultOnlyIfTheTestUsesIt) {
  std::string start = "s_mov_b32 s8, 0x2000010\ns_mov_b32 s9, 0\ns_mov_b32 s10, 0\ns_mov_b32 s11, 0x80000000\n";
  for (unsigned i = 10; i < 16; ++i) start += fmt::format("v_mov_b32 v{}, 0\n", i);
  const std::string test = "image_bvh_intersect_ray v[2:5], v[8:15], s[8:11] a16";  // the extent is open
  EXPECT_EQ(open_result(start + "v_mov_b32 v8, 0\n" + test), 0U);
  EXPECT_EQ(open_result(start + "v_mov_b32 v8, 5\n" + test), whole);
}

}  // namespace
}  // namespace lockstep::interp
