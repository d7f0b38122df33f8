#include <string>

#include "recompiler/faults.hpp"
#include "recompiler/translate/memory/lower_memory.hpp"
#include "recompiler/translate/memory/ray_intersection.hpp"

namespace lockstep::translate {
namespace {

namespace operand = rdna::operand;
using rdna::Opcode;

// In the first word: dim, dmask, unorm, r128, tfe and lwe, and what a ray intersection must have there.
constexpr std::uint32_t fixed_fields = 0x3'9f38;
constexpr std::uint32_t ray_fields = 0x0'9f00;

// The address registers stand in a row, or the first is followed by a list, one in each byte of the extra words.
class AddressRegisters {
 public:
  AddressRegisters(Wave& wave, const rdna::Instruction& instruction) : wave_(wave), instruction_(instruction) {}

  Expr next() {
    const unsigned index = taken_++;
    const auto& words = instruction_.opaque;
    if (instruction_.words == 2 || index == 0) return wave_.read(operand::vgpr(words[1] & 0xff), index);
    const unsigned word = 2 + (index - 1) / 4;
    if (word < instruction_.words) return wave_.read(operand::vgpr((words[word] >> (8 * ((index - 1) % 4))) & 0xff));
    wave_.refuse("too few address registers");
    return wave_.builder().u32(0);
  }

  // Zeros fill it up.
  Expr next_quad(unsigned count) {
    std::array<Expr, 4> parts;
    for (unsigned index = 0; index < parts.size(); ++index)
      parts[index] = index < count ? next() : wave_.builder().u32(0);
    return make_quad(parts[0], parts[1], parts[2], parts[3]);
  }

 private:
  Wave& wave_;
  const rdna::Instruction& instruction_;
  unsigned taken_ = 0;
};

RayQuery read_query(Wave& wave, const rdna::Instruction& instruction) {
  const std::uint32_t second_word = instruction.opaque[1];
  const auto first = static_cast<Operand>(((second_word >> 16) & 31) * 4);
  RayQuery query;
  query.a16 = ((second_word >> 30) & 1) != 0;
  query.descriptor = make_quad(wave.read(first, 0), wave.read(first, 1), wave.read(first, 2), wave.read(first, 3));
  AddressRegisters registers(wave, instruction);
  query.node = registers.next();
  if (instruction.opcode == Opcode::image_bvh64_intersect_ray) query.node = pack(query.node, registers.next());
  query.start = registers.next_quad(4);
  query.directions[0] = registers.next_quad(3);
  query.directions[1] = registers.next_quad(query.a16 ? 0 : 3);
  query.active = wave.active();
  return query;
}

// One function serves every instruction with the same form of operands.
Expr call_shared_intersection(const RayQuery& query, Fault fault) {
  ir::Builder& builder = *query.node.builder;
  const bool named_a16 = query.a16 && fault != Fault::RayVariantsShared;
  const std::string name = "intersect_ray" + std::to_string(bit_width(query.node)) + (named_a16 ? "_a16" : "");
  const Expr node = fault == Fault::RayPointerCut ? query.node & 0xffff'ffffU : query.node;
  const auto arguments = {query.descriptor, node, query.start, query.directions[0], query.directions[1], query.active};
  const std::size_t helper = builder.helper(name, arguments, [&](ir::Builder&, std::span<const Expr> p) {
    return intersect_ray({p[0], p[1], p[2], {p[3], p[4]}, p[5], query.a16}, fault);
  });
  return builder.emit(ir::Op::CallReading, ir::Type::Quad, arguments, helper);
}

}  // namespace

void lower_image(Wave& wave, const rdna::Instruction& instruction, const CompileOptions& options) {
  if (instruction.opcode != Opcode::image_bvh_intersect_ray &&
      instruction.opcode != Opcode::image_bvh64_intersect_ray) {
    return wave.refuse();
  }
  const bool d16 = (instruction.opaque[1] >> 31) != 0;
  if ((instruction.opaque[0] & fixed_fields) != ray_fields || d16) return wave.refuse("these image modifiers");

  const RayQuery query = read_query(wave, instruction);
  wave.builder().emit(ir::Op::WaveFence);
  const Expr result = options.switches.share_ray_intersections ? call_shared_intersection(query, options.fault)
                                                               : intersect_ray(query, options.fault);
  const Operand dst = operand::vgpr((instruction.opaque[1] >> 8) & 0xff);
  for (unsigned index = 0; index < 4; ++index) wave.write_lanes(dst, index, quad_part(result, index), query.active);
}

}  // namespace lockstep::translate
