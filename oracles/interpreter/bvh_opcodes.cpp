// image_bvh_intersect_ray: its operands, the descriptor and the layouts of the nodes.
#include "oracles/interpreter/addressing.hpp"
#include "oracles/interpreter/close_calls.hpp"
#include "oracles/interpreter/leeway.hpp"
#include "oracles/interpreter/ray_intersection.hpp"

namespace lockstep::interp {
namespace {

constexpr u64 work_per_ray = 100 * work_per_access;
constexpr u64 half_box_node = 4;
constexpr u64 single_box_node = 5;

using Answer = std::array<Marked, 4>;

// Dwords that are taken apart into numbers, and whether any bit that was taken is open.
class Numbers {
 public:
  void append(Marked word) { words_[count_++] = word; }
  [[nodiscard]] Marked word(unsigned index) const { return words_[index]; }
  [[nodiscard]] bool any_open() const { return open_ != 0; }

  // Number `index` of those that start at dword `first`, as an f32.
  u64 number(unsigned first, unsigned index = 0, unsigned width = 32) {
    const Marked x = field(words_[first + index * width / 32], index * width % 32, width);
    open_ |= x.open;
    return width == 16 ? bvh::widen_half(x.value) : x.value;
  }
  bvh::Vector vector(unsigned first, unsigned index, unsigned width = 32) {
    return {number(first, index * 3, width), number(first, index * 3 + 1, width), number(first, index * 3 + 2, width)};
  }

 private:
  std::array<Marked, 28> words_;
  unsigned count_ = 0;
  u64 open_ = 0;
};

struct Descriptor {
  u64 base = 0;
  u64 growth = 0;
  bool sorted = false;
  u64 last_index = 0;
  bool returns_weights = false;
};

Descriptor read_descriptor(const Wave& wave, Operand first) {
  const u64 low = descriptor_word(wave, first, 0) | descriptor_word(wave, first, 1) << 32;
  const u64 high = descriptor_word(wave, first, 2) | descriptor_word(wave, first, 3) << 32;
  if (field(high, 60, 4) != 8) refuse("a descriptor that is not a BVH's");
  return {field(low, 0, 40) * 256, field(low, 55, 8), bit(low, 63), field(high, 0, 42), bit(high, 56)};
}

// The fields of the MIMG encoding. The variant is the number of dwords in the node pointer.
struct Fields {
  explicit Fields(const Step& step)
      : words(step.opaque), pointer_words(step.semantics->variant), direction_width(bit(words[1], 30) ? 16 : 32) {
    constexpr u32 fixed_bits = 0x39f38;  // dim, dmask, unorm, r128, tfe and lwe
    if ((words[0] & fixed_bits) != 0x9f00 || bit(words[1], 31)) refuse("a ray intersection with these modifiers");
    if (extra_words() != 0 && 1 + 4 * extra_words() < address_count()) refuse("too short an address list");
  }

  [[nodiscard]] u64 extra_words() const { return field(words[0], 1, 2); }
  [[nodiscard]] unsigned address_count() const { return pointer_words + 4 + 6 * direction_width / 32; }
  [[nodiscard]] Operand descriptor() const { return static_cast<Operand>(field(words[1], 16, 5) * 4); }
  [[nodiscard]] Operand destination() const { return vgpr_in(1, 1); }
  [[nodiscard]] Operand vgpr_in(unsigned word, unsigned byte) const {
    return rdna::operand::vgpr(static_cast<unsigned>(field(words[word], byte * 8, 8)));
  }
  [[nodiscard]] const Vgpr& address(const Wave& wave, unsigned index) const {
    if (index == 0 || extra_words() == 0) return wave.vgpr(vgpr_in(1, 0), index);
    return wave.vgpr(vgpr_in(2 + (index - 1) / 4, (index - 1) % 4));
  }

  std::array<u32, 5> words;
  unsigned pointer_words;
  unsigned direction_width;
};

Answer intersect_boxes(const Descriptor& descriptor, const bvh::Ray& ray, Numbers& node, unsigned width,
                       bool unpinned) {
  std::array<bvh::Box, 4> boxes;
  for (unsigned i = 0; i < 4; ++i) {
    boxes[i] = {node.number(i), node.vector(4, 2 * i, width), node.vector(4, 2 * i + 1, width)};
  }
  const std::array<u64, 4> children = bvh::test_boxes(ray, boxes, descriptor.growth, descriptor.sorted);
  const u64 open = unpinned && bvh::is_close_call(ray, boxes, descriptor.growth, descriptor.sorted) ? all_ones : 0;
  return {{{children[0], open}, {children[1], open}, {children[2], open}, {children[3], open}}};
}

Answer intersect_triangle(const Descriptor& descriptor, const bvh::Ray& ray, Numbers& node, unsigned type,
                          bool unpinned) {
  constexpr std::array<std::array<u8, 3>, 4> corners{{{0, 1, 2}, {1, 3, 2}, {2, 3, 4}, {2, 4, 0}}};
  const auto [a, b, c] = corners[type];
  const std::array vertices{node.vector(0, a), node.vector(0, b), node.vector(0, c)};
  const bvh::TriangleResult found = bvh::test_triangle(ray, vertices);
  const bool close = unpinned && bvh::is_close_call(ray, vertices);
  // Only the quotients of a hit's numbers mean anything, and their last bits are not fixed.
  const u64 open = close || (unpinned && found.hit) ? all_ones : 0;
  const Marked id = node.word(15);
  if (!descriptor.returns_weights)
    return {{{found.numerator, open}, {found.denominator, open}, id, {found.hit, close}}};
  const auto weight = [&](unsigned first) {
    const Marked selector = field(id, type * 8 + first, 2);
    return selector.open != 0 || selector.value == 3 ? Marked{0, all_ones}
                                                     : Marked{found.weights[selector.value], unpinned ? all_ones : 0};
  };
  return {{{found.numerator, open}, {found.denominator, open}, weight(0), weight(2)}};
}

Answer intersect(Dispatch& dispatch, const Fields& fields, const Descriptor& descriptor, Numbers& operands,
                 bool unpinned) {
  u64 pointer = known(operands.word(0), address_role);
  if (fields.pointer_words == 2) pointer |= known(operands.word(1), address_role) << 32;
  const auto type = static_cast<unsigned>(pointer % 8);
  if (type > single_box_node || pointer / 8 > descriptor.last_index) {
    return {{{bvh::no_node}, {bvh::no_node}, {bvh::no_node}, {bvh::no_node}}};
  }
  Numbers node;
  for (u64 i = 0; i < (type == single_box_node ? 28 : 16); ++i) {
    const Target word = global_target(dispatch, descriptor.base + pointer / 8 * 64 + i * 4);
    node.append(word.memory->read(word.offset, 4));
  }
  // Only what the test uses is taken, so the rest may be open.
  const unsigned first = fields.pointer_words;
  bvh::Ray ray{.origin = operands.vector(first + 1, 0)};
  Answer result;
  if (type < half_box_node) {
    ray.direction = operands.vector(first + 4, 0, fields.direction_width);
    result = intersect_triangle(descriptor, ray, node, type, unpinned);
  } else {
    ray.extent = operands.number(first);
    ray.inverse = operands.vector(first + 4, 1, fields.direction_width);
    result = intersect_boxes(descriptor, ray, node, type == half_box_node ? 16 : 32, unpinned);
  }
  if (operands.any_open() || node.any_open()) {
    for (Marked& word : result) word.open = all_ones;
  }
  return result;
}

void intersect_rays(Dispatch& dispatch, Wave& wave, const Step& step) {
  const Fields fields(step);
  const u64 lanes = wave.active_lanes();
  if (lanes == 0) return;
  const Descriptor descriptor = read_descriptor(wave, fields.descriptor());
  const bool unpinned = dispatch.leeway != nullptr && (dispatch.leeway->kinds(step.opcode) & (Unpinned | LastBit)) != 0;
  for (const unsigned lane : SetBits{lanes}) {
    dispatch.progress.work += work_per_ray;
    Numbers operands;
    for (unsigned i = 0; i < fields.address_count(); ++i) operands.append(fields.address(wave, i)[lane]);
    const Answer result = intersect(dispatch, fields, descriptor, operands, unpinned);
    for (unsigned i = 0; i < result.size(); ++i) wave.writable_vgpr(fields.destination(), i).set(lane, result[i]);
  }
}

}  // namespace

void add_bvh_opcodes(SemanticsTable& table) {
  table.add("image_bvh_intersect_ray", intersect_rays, 1);
  table.add("image_bvh64_intersect_ray", intersect_rays, 2);
}

}  // namespace lockstep::interp
