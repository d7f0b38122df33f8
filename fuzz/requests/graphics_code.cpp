#include "fuzz/requests/graphics_code.hpp"

#include "fuzz/programs/code_writer.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::Opcode;
using rdna::Operand;
using rdna::operand::exec_lo;
using rdna::operand::m0;
using rdna::operand::vcc_lo;
using rdna::operand::vgpr;
using request::Stage;
using enum rdna::Opcode;

// Registers below these belong to the stage's inputs and the user data.
constexpr unsigned first_value = 12;
constexpr unsigned value_count = 8;
constexpr Operand address = vgpr(first_value + value_count);
constexpr Operand constants = 40;  // four of them
constexpr Operand saved_masks = 44;
constexpr Operand counters = 52;
constexpr unsigned deepest = 2;

// Of the descriptors within the user data.
constexpr unsigned vertices_at = 4;
constexpr unsigned image_at = 8;
constexpr unsigned sampler_at = 16;

enum ExportTarget : std::uint8_t { Colour = 0, Depth = 8, Position = 12, Primitive = 20, Parameter = 32 };
enum ExportFlag : std::uint16_t { Packed = 1 << 10, Done = 1 << 11, ValidMask = 1 << 12 };

constexpr Operand value(unsigned index) { return vgpr(first_value + index); }

class GraphicsWriter {
 public:
  GraphicsWriter(Choices& choices, Stage stage, std::uint32_t wave_size)
      : choices_(choices), stage_(stage), wide_(wave_size == 64) {}

  GraphicsCode write() && {
    fill_user_data();
    code_.add_memory(s_buffer_load_dwordx4, constants, {.base = user(0)});
    if (stage_ == Stage::Fragment) {
      interpolate();
    } else {
      fetch();
    }
    code_.wait_for_memory();
    statements(choices_.between(1, 16), 0);
    if (stage_ == Stage::Fragment) {
      export_colours();
    } else if (stage_ == Stage::Local || stage_ == Stage::TessControl) {
      hand_on();
    } else {
      export_vertex();
    }
    code_.add(s_endpgm);
    result_.words = code_.take();
    return std::move(result_);
  }

 private:
  [[nodiscard]] Operand user(unsigned index) const { return static_cast<Operand>(result_.user_data_base + index); }
  [[nodiscard]] Operand vertex_index() const { return vgpr(stage_ == Stage::Vertex || stage_ == Stage::Mesh ? 5 : 2); }
  Operand any_value() { return value(choices_.below(value_count)); }

  // Two buffers, a 64 by 64 texture of four bytes a texel, and a bilinear sampler.
  void fill_user_data() {
    constexpr std::uint32_t stride = 32;
    constexpr std::uint32_t four_floats = 0x0104dfac;
    result_.user_data_base = stage_ == Stage::Fragment ? 0 : 8;
    Words& data = result_.user_data;
    add_descriptor(data, {"constants", 0x20'0000'0000, 256});
    data.insert(data.end(), {0x10000, 0x20 | stride << 16, 1024, four_floats});
    data.insert(data.end(), {0x20000200, 0xc3800000, 0x800fc00f, 0x90000fac, 0, 0, 0, 0});
    data.insert(data.end(), {0, 0x00fff000, 0x00500000, 0});
  }

  // v0 and v1 hold the barycentrics, and the SGPR after the user data says where the attributes are.
  void interpolate() {
    constexpr Operand first_vertex = 2;
    result_.attributes = choices_.between(1, 4);
    code_.add(s_mov_b32, m0, {user(static_cast<unsigned>(result_.user_data.size()))});
    for (unsigned index = 0; index < value_count; ++index) {
      const auto attribute = static_cast<Operand>(64 * (index % 4) + choices_.below(result_.attributes));
      if (choices_.one_in(6)) {
        code_.add(v_interp_mov_f32, value(index), {attribute, first_vertex});
      } else {
        code_.add(v_interp_p1_f32, value(index), {attribute, vgpr(0)});
        code_.add(v_interp_p2_f32, value(index), {attribute, vgpr(1)});
      }
    }
  }

  void fetch() {
    code_.add(v_lshlrev_b32, address, {Source::integer(5), vertex_index()});
    for (const unsigned first : {0U, 4U}) {
      if (stage_ == Stage::TessControl) {
        code_.add_memory(ds_read_b128, value(first), {.address = address, .offset = 4 * first});
      } else {
        code_.add_memory(choices_.pick({buffer_load_format_xyzw, buffer_load_dwordx4}), value(first),
                         {.address = vertex_index(),
                          .base = user(vertices_at),
                          .soffset = rdna::operand::zero,
                          .offset = 4 * first,
                          .idxen = true});
      }
    }
  }

  void statements(std::uint32_t count, unsigned depth) {
    for (; count > 0; --count) {
      const std::uint32_t kind = choices_.below(depth < deepest ? 16 : 13);
      if (kind < 11) {
        arithmetic();
      } else if (kind == 11) {
        sample();
      } else if (kind == 12) {
        derivative();
      } else if (kind < 15) {
        masked_if(depth);
      } else {
        loop(depth);
      }
    }
  }

  void arithmetic() {
    const Opcode opcode =
        choices_.pick({v_mul_f32, v_add_f32, v_fma_f32, v_fmac_f32, v_sub_f32, v_max_f32, v_min_f32, v_med3_f32,
                       v_rcp_f32, v_rsq_f32, v_exp_f32, v_log_f32, v_fract_f32, v_floor_f32, v_sin_f32, v_cvt_i32_f32,
                       v_cvt_f32_u32, v_and_b32, v_cubeid_f32});
    const Operand result = any_value();
    const Operand first = choices_.one_in(3) ? nth(constants, choices_.below(4)) : any_value();
    const Operand second = any_value();
    const Operand third = any_value();
    code_.add(opcode, result, {first, second, third});
  }

  void add_opaque(Opcode opcode, std::uint32_t first, std::uint32_t second) {
    code_.add({.opcode = opcode, .encoding = rdna::info(opcode).format, .opaque = {first, second}});
  }

  // Only fragments have the neighbours that an implicit level of detail needs.
  void sample() {
    constexpr std::uint32_t all_channels_of_2d = 0xf0000f08;
    const Opcode opcode = stage_ == Stage::Fragment ? choices_.pick({image_sample, image_sample_lz, image_sample_b})
                                                    : choices_.pick({image_sample_lz, image_sample_l});
    const std::uint32_t coordinates = first_value + choices_.below(value_count - 2);
    const std::uint32_t texel = first_value + 4 * choices_.below(2);
    add_opaque(opcode, all_channels_of_2d | std::uint32_t{rdna::info(opcode).code} << 18,
               coordinates | texel << 8 | (user(image_at) / 4U) << 16 | (user(sampler_at) / 4U) << 21);
    code_.wait_for_memory();
  }

  void derivative() {
    constexpr std::uint32_t right_neighbours = 0xf5;
    if (stage_ != Stage::Fragment) return arithmetic();
    const Operand of = any_value();
    rdna::Instruction difference = make_instruction(v_sub_f32, any_value(), {of, of});
    difference.extension = rdna::Extension::Dpp16;
    difference.dpp.control = right_neighbours;
    code_.add(difference);
  }

  void compare() {
    const Operand left = any_value();
    code_.add_compare(v_cmp_lt_f32, vcc_lo, {left, any_value()});
  }

  void masked_if(unsigned depth) {
    const Operand saved = nth(saved_masks, std::size_t{2} * depth);
    compare();
    code_.add(wide_ ? s_and_saveexec_b64 : s_and_saveexec_b32, saved, {vcc_lo});
    const std::size_t skip = code_.branch_ahead(s_cbranch_execz);
    statements(choices_.between(1, 4), depth + 1);
    code_.land(skip);
    code_.add(wide_ ? s_mov_b64 : s_mov_b32, exec_lo, {saved});
  }

  void loop(unsigned depth) {
    const Operand counter = nth(counters, depth);
    code_.add(s_mov_b32, counter, {Source::integer(0)});
    const std::size_t head = code_.here();
    statements(choices_.between(1, 4), depth + 1);
    code_.add(s_add_u32, counter, {counter, Source::integer(1)});
    code_.add(s_cmp_lt_u32, 0, {counter, Source::integer(choices_.between(2, 8))});
    code_.branch_back(s_cbranch_scc1, head);
  }

  // Of the values from `first` on.
  void export_to(std::uint32_t target, unsigned first, std::uint32_t channels, std::uint32_t flags) {
    const std::uint32_t sources = (first_value + first) * 0x01010101U + 0x03020100U;
    const std::uint32_t used = (flags & Packed) != 0 ? 0xffff : channels == 1 ? 0xff : ~0U;
    add_opaque(Opcode::exp, 0xf8000000 | flags | target << 4 | channels, sources & used);
  }

  void export_colours() {
    result_.kills = choices_.one_in(4);
    if (result_.kills) {
      compare();
      code_.add(wide_ ? s_andn2_b64 : s_andn2_b32, exec_lo, {exec_lo, vcc_lo});
    }
    result_.exports_depth = choices_.one_in(5);
    if (result_.exports_depth) export_to(Depth, 4, 1, 0);
    result_.packs_colours = choices_.one_in(2);
    result_.colour_targets = choices_.pick({1U, 1U, 2U, 4U});
    for (std::uint32_t target = 0; target < result_.colour_targets; ++target) {
      const unsigned first = 4 * (target % 2);
      for (unsigned half = 0; half < 2 && result_.packs_colours; ++half) {
        code_.add(v_cvt_pkrtz_f16_f32, value(first + half), {value(first + 2 * half), value(first + 2 * half + 1)});
      }
      const std::uint32_t last = target + 1 == result_.colour_targets ? Done | ValidMask : 0;
      export_to(Colour + target, first, 0xf, last | (result_.packs_colours ? Packed : 0));
    }
  }

  // A primitive shader first asks for room for its vertices and primitives, and exports those too.
  void export_vertex() {
    constexpr std::uint32_t allocate_message = 9;
    constexpr std::uint32_t one_triangle = 1 << 12 | 3;
    constexpr std::uint32_t its_corners = 2 << 20 | 1 << 10;
    if (stage_ == Stage::Mesh || stage_ == Stage::Geometry || choices_.one_in(4)) {
      code_.add(s_mov_b32, m0, {Source::literal(one_triangle)});
      code_.add_immediate(s_sendmsg, allocate_message);
      code_.add(v_mov_b32, address, {Source::literal(its_corners)});
      export_to(Primitive, value_count, 1, Done);
    }
    export_to(Position, 0, 0xf, Done);
    const std::uint32_t parameters = choices_.below(4);
    for (std::uint32_t index = 0; index < parameters; ++index) export_to(Parameter + index, 4 - index, 0xf, 0);
  }

  // The stages before the tessellator export nothing, but leave their results in memory.
  void hand_on() {
    if (stage_ == Stage::Local) return code_.add_memory(ds_write_b128, 0, {.address = address, .data = value(0)});
    code_.add(s_barrier);
    code_.add_memory(
        buffer_store_dwordx4, value(0),
        {.address = address, .data = value(0), .base = user(0), .soffset = rdna::operand::zero, .offen = true});
  }

  Choices& choices_;
  Stage stage_;
  bool wide_;
  CodeWriter code_;
  GraphicsCode result_;
};

}  // namespace

GraphicsCode generate_graphics_code(Choices& choices, Stage stage, std::uint32_t wave_size) {
  return GraphicsWriter{choices, stage, wave_size}.write();
}

}  // namespace lockstep::fuzz
