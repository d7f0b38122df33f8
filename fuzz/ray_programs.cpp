// Scenes are drawn on an integer grid, so that rays meet edges and corners exactly and a seed gives the same floats
// everywhere. Half of the scenes then get noise in their last bits, and a few numbers become edge values.
#include "fuzz/ray_programs.hpp"

#include <algorithm>
#include <bit>

#include "fuzz/programs/code_writer.hpp"
#include "fuzz/programs/values.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::Operand;
using rdna::operand::vgpr;
using enum rdna::Opcode;
using Point = std::array<int, 3>;

constexpr unsigned threads = 64;
constexpr unsigned input_sets = 3;
constexpr unsigned most_intersections = 4;
constexpr unsigned node_words = 32;  // two node indices for each lane
constexpr std::uint64_t node_address = 0x40'0000'0000;

// A lane's ray, in memory and from v4 on: pointer pair, extent, origin, direction, inverse, and the last two as f16.
enum RayWord : unsigned { Pointer = 0, Direction = 6, Halves = 12, RayWords = 16 };
constexpr unsigned first_ray_register = 4;
constexpr unsigned first_copy = first_ray_register + RayWords;
constexpr unsigned first_result = first_copy + RayWords;

constexpr Operand ray_address = 0;
constexpr Operand output_address = 2;
constexpr Operand first_descriptor = 4;  // for 32-bit pointers, then for 64-bit ones

std::uint32_t to_half(std::uint32_t single) {
  const std::uint32_t sign = (single >> 16) & 0x8000;
  const int exponent = static_cast<int>((single >> 23) & 0xff) - 112;
  const std::uint32_t fraction = (single >> 13) & 0x3ff;
  if (exponent <= 0) return sign | fraction;
  return sign | (static_cast<std::uint32_t>(std::min(exponent, 31)) << 10) | fraction;
}

void append_halves(Words& words, const Words& singles) {
  for (std::size_t i = 0; i < singles.size(); i += 2)
    words.push_back(to_half(singles[i]) | to_half(singles[i + 1]) << 16);
}

// One lane's node and ray.
class Scene {
 public:
  explicit Scene(Choices& choices) : choices_(choices), noisy_(choices.one_in(2)), has_edges_(choices.one_in(6)) {}

  // Each of these two gives a point to aim at.
  Point write_triangles(Words& node, unsigned type) {
    constexpr unsigned corners[4][3] = {{0, 1, 2}, {1, 3, 2}, {2, 3, 4}, {2, 4, 0}};
    std::array<Point, 5> vertices;
    for (Point& vertex : vertices) append(node, vertex = point(8));
    std::uint32_t id = 0;
    for (unsigned shift = 0; shift < 32; shift += 2) id |= choices_.below(3) << shift;  // weight 3 is open
    node.push_back(id);
    // Eighths of each corner; the last is negative outside the triangle.
    const int u = static_cast<int>(choices_.below(7));
    const int v = static_cast<int>(choices_.below(7));
    const auto& [a, b, c] = corners[type];
    Point target;
    for (unsigned axis = 0; axis < 3; ++axis) {
      target[axis] = (u * vertices[a][axis] + v * vertices[b][axis] + (8 - u - v) * vertices[c][axis]) / 8;
    }
    return target;
  }

  // The boxes crowd round one point, so that a ray often hits several.
  Point write_boxes(Words& node, bool halves) {
    for (unsigned box = 0; box < 4; ++box) node.push_back(choices_.one_in(12) ? ~0U : choices_.word());
    const Point centre = point(4);
    Words planes;
    for (unsigned box = 0; box < 4; ++box) {
      Point corner = point(1);
      for (unsigned axis = 0; axis < 3; ++axis) corner[axis] += centre[axis] - 16;
      append(planes, corner);
      for (int& coordinate : corner) coordinate += static_cast<int>(choices_.below(48));
      append(planes, corner);
    }
    if (halves) {
      append_halves(node, planes);
    } else {
      node.insert(node.end(), planes.begin(), planes.end());
    }
    return centre;
  }

  void write_ray(Words& ray, const Point& target) {
    Point origin = point(8);
    if (choices_.one_in(4)) origin[0] = target[0];  // an infinite inverse
    const int way = choices_.one_in(8) ? -1 : 1;
    ray.push_back(number(choices_.pick({100.0F, 100.0F, 1.0F, 0.75F})));
    append(ray, origin);
    Words directions(6);
    for (unsigned axis = 0; axis < 3; ++axis) {
      const auto length = static_cast<float>(way * (target[axis] - origin[axis]));
      directions[axis] = number(length);
      directions[3 + axis] = length == 0 ? 0x7f80'0000 : number(1 / length);
    }
    ray.insert(ray.end(), directions.begin(), directions.end());
    append_halves(ray, directions);
  }

 private:
  Point point(int spacing) {
    Point made;
    for (int& coordinate : made) coordinate = spacing * (static_cast<int>(choices_.below(33)) - 16);
    return made;
  }

  std::uint32_t number(float value) {
    if (has_edges_ && choices_.one_in(8)) return edge_value(choices_, rdna::OperandType::F32);
    return std::bit_cast<std::uint32_t>(value) ^ (noisy_ ? choices_.below(1 << 14) : 0);
  }

  void append(Words& words, const Point& at) {
    for (const int coordinate : at) words.push_back(number(static_cast<float>(coordinate)));
  }

  Choices& choices_;
  bool noisy_;
  bool has_edges_;
};

// The scenes come from a seed of their own, so that they do not use up a fuzzer's bytes.
InputSet make_input_set(std::uint64_t seed, std::uint32_t high_pointer) {
  Choices choices{seed};
  Words rays;
  Words nodes;
  for (unsigned lane = 0; lane < threads; ++lane) {
    const unsigned type = choices.one_in(16) ? choices.between(6, 7) : choices.pick({0U, 1U, 2U, 3U, 4U, 4U, 5U, 5U});
    Scene scene(choices);
    const Point target = type < 4 ? scene.write_triangles(nodes, type) : scene.write_boxes(nodes, type == 4);
    rays.insert(rays.end(), {(2 * lane << 3) | type, high_pointer});
    scene.write_ray(rays, target);
    nodes.resize(std::size_t{node_words} * (lane + 1));
    rays.resize(std::size_t{RayWords} * (lane + 1));
  }
  return {.contents = {{.words = rays}, {.words = nodes}, {}}};
}

// With the high half of the pointer, an index starts far from zero, and the base makes up for it.
void add_bvh_descriptor(Choices& choices, Words& user_sgprs, std::uint32_t high_pointer) {
  const std::uint64_t first_index = std::uint64_t{high_pointer} << 29;
  const std::uint64_t base = (node_address - 64 * first_index) >> 8;
  const std::uint64_t last_index = first_index + 2 * (threads - 1) - choices.below(6);
  const std::uint32_t growth = choices.pick({0U, 1U, 3U, 6U, 255U});
  const std::uint32_t sorts = choices.below(2);
  const std::uint32_t gives_weights = choices.below(2);
  user_sgprs.insert(user_sgprs.end(), {static_cast<std::uint32_t>(base),
                                       static_cast<std::uint32_t>(base >> 32) | growth << 23 | sorts << 31,
                                       static_cast<std::uint32_t>(last_index),
                                       static_cast<std::uint32_t>(last_index >> 32) | gives_weights << 24 | 8U << 28});
}

// The address registers are either copied into a row, or listed where they are.
void add_intersection(Choices& choices, CodeWriter& code) {
  const bool wide = choices.one_in(2);
  const bool a16 = choices.one_in(2);
  const bool listed = choices.one_in(2);
  std::vector<unsigned> registers;
  for (unsigned word = 0; word < (a16 ? Halves + 3 : Halves); ++word) {
    const bool skipped = (word == Pointer + 1 && !wide) || (a16 && word >= Direction && word < Halves);
    if (!skipped) registers.push_back(first_ray_register + word);
  }
  rdna::Instruction instruction{.opcode = wide ? image_bvh64_intersect_ray : image_bvh_intersect_ray,
                                .encoding = rdna::Format::Mimg};
  auto& words = instruction.opaque;
  const auto extra_words = static_cast<std::uint32_t>(listed ? (registers.size() + 2) / 4 : 0);
  words[0] = (wide ? 0xf19c'9f01 : 0xf198'9f01) | extra_words << 1;
  words[1] = (listed ? registers[0] : first_copy) | first_result << 8 |
             (first_descriptor / 4 + (wide ? 1U : 0U)) << 16 | (a16 ? 1U << 30 : 0);
  for (unsigned index = 0; index < registers.size(); ++index) {
    if (!listed) code.add(v_mov_b32, vgpr(first_copy + index), {vgpr(registers[index])});
    if (listed && index > 0) words[2 + (index - 1) / 4] |= registers[index] << (8 * ((index - 1) % 4));
  }
  instruction.words = static_cast<std::uint8_t>(2 + extra_words);

  const bool masked = choices.one_in(4);
  if (masked) code.add(s_mov_b32, rdna::operand::exec_lo, {Source::literal(~choices.word())});
  code.add(instruction);
  if (masked) code.add(s_mov_b32, rdna::operand::exec_lo, {Source::integer(-1)});
  code.wait_for_memory();
}

Words write_code(Choices& choices) {
  static_assert(RayWords == 4 * most_intersections, "one offset serves for a lane's ray and for its results");
  constexpr Operand address = vgpr(1);
  CodeWriter code;
  code.add(v_lshlrev_b32, address, {Source::integer(std::countr_zero(4U * RayWords)), vgpr(0)});
  for (unsigned word = 0; word < RayWords; word += 4) {
    code.add_memory(global_load_dwordx4, vgpr(first_ray_register + word),
                    {.address = address, .base = ray_address, .offset = 4 * word});
  }
  code.wait_for_memory();
  for (unsigned word = 0; word < 4; ++word) code.add(v_mov_b32, vgpr(first_result + word), {vgpr(0)});
  const unsigned count = choices.between(1, most_intersections);
  for (unsigned index = 0; index < count; ++index) {
    add_intersection(choices, code);
    code.add_memory(global_store_dwordx4, 0,
                    {.address = address, .data = vgpr(first_result), .base = output_address, .offset = 16 * index});
  }
  code.add(s_endpgm);
  return code.take();
}

}  // namespace

ProgramCase generate_ray_program(Choices& choices) {
  constexpr std::uint64_t ray_bytes = std::uint64_t{4} * RayWords * threads;
  ProgramCase program{.name = "rays"};
  Shader& shader = program.shader;
  shader.launch.threads[0] = threads;
  shader.launch.wave_size = choices.pick({32U, 64U});
  shader.regions = {{"rays", 0x1000, ray_bytes},
                    {"nodes", node_address, std::uint64_t{4} * node_words * threads},
                    {"out", 0x10000, ray_bytes}};
  shader.launch.user_sgprs = {0x1000, 0, 0x10000, 0};
  const std::uint32_t high_pointer = choices.below(8);
  add_bvh_descriptor(choices, shader.launch.user_sgprs, 0);
  add_bvh_descriptor(choices, shader.launch.user_sgprs, high_pointer);
  shader.code = write_code(choices);
  const std::uint64_t seed = choices.wide();
  for (unsigned set = 0; set < input_sets; ++set)
    program.inputs.push_back(make_input_set(mix(seed + set), high_pointer));
  return program;
}

}  // namespace lockstep::fuzz
