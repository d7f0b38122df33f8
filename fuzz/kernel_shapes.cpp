// Timings of different compilers are comparable only on the same bytes, so these kernels must never change.

#include "fuzz/kernel_shapes.hpp"

#include "fuzz/programs/code_writer.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::Operand;
using rdna::operand::exec_lo;
using rdna::operand::vcc_lo;
using rdna::operand::vgpr;
using enum rdna::Opcode;

constexpr std::uint32_t lanes = 64;
constexpr std::uint32_t data_registers = 16;
constexpr std::uint32_t room_for_a_construct = 25;
constexpr std::uint32_t arm_length = 6;
constexpr Operand input_descriptor = 0;
constexpr Operand output_descriptor = 4;
constexpr Operand saved_exec = 20;
constexpr Operand trip_count = 22;
constexpr Operand lane_offset = vgpr(1);

Operand data_register(std::uint32_t index) { return vgpr(4 + index % data_registers); }

class KernelWriter {
 public:
  Words write(Shape shape, std::uint32_t body_length) && {
    constexpr std::uint16_t wait_for_vector_memory = 0x3f70;
    left_ = body_length;
    code_.add(v_lshlrev_b32, lane_offset, {Source::integer(6), vgpr(0)});
    add_transfers(buffer_load_dwordx4, input_descriptor);
    code_.add({.opcode = s_waitcnt, .encoding = rdna::Format::Sopp, .simm16 = wait_for_vector_memory});
    while (shape == Shape::Branchy && left_ >= room_for_a_construct) add_construct();
    add_arithmetic(left_);
    add_transfers(buffer_store_dwordx4, output_descriptor);
    code_.add(s_endpgm);
    return code_.take();
  }

 private:
  std::uint32_t draw(std::uint32_t bound) {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return static_cast<std::uint32_t>(state_ >> 33) % bound;
  }

  void add_transfers(rdna::Opcode opcode, Operand descriptor) {
    for (std::uint32_t word = 0; word < data_registers; word += 4) {
      code_.add_memory(opcode, data_register(word),
                       {.address = lane_offset,
                        .data = data_register(word),
                        .base = descriptor,
                        .soffset = rdna::operand::zero,
                        .offset = 4 * word,
                        .offen = true});
    }
  }

  void add_arithmetic(std::uint32_t count) {
    constexpr rdna::Opcode opcodes[] = {v_add_f32, v_sub_f32, v_mul_f32, v_min_f32, v_max_f32, v_fma_f32};
    for (std::uint32_t i = 0; i < count; ++i) {
      const Operand result = data_register(operations_++);
      const rdna::Opcode opcode = opcodes[draw(std::size(opcodes))];
      Sources sources{result, data_register(draw(data_registers))};
      if (opcode == v_fma_f32) sources[2] = data_register(draw(data_registers));
      code_.add(opcode, result, sources);
    }
    left_ -= count;
  }

  void add_construct() {
    const std::uint32_t kind = draw(3);
    if (kind == 2) {
      add_loop();
    } else {
      add_if(kind == 1);
    }
    add_arithmetic(4);
  }

  void add_arm(rdna::Opcode mask_opcode, Operand dst, const Sources& sources) {
    code_.add(mask_opcode, dst, sources);
    const std::size_t skip = code_.branch_ahead(s_cbranch_execz);
    add_arithmetic(arm_length);
    code_.land(skip);
    left_ -= 2;
  }

  void add_if(bool with_else) {
    const std::uint32_t first = draw(data_registers);
    const std::uint32_t second = first + 1 + draw(data_registers - 1);
    code_.add_compare(v_cmp_lt_f32, vcc_lo, {data_register(first), data_register(second)});
    add_arm(s_and_saveexec_b64, saved_exec, {vcc_lo});
    if (with_else) add_arm(s_andn2_b64, exec_lo, {saved_exec, exec_lo});
    code_.add(s_mov_b64, exec_lo, {saved_exec});
    left_ -= 2;
  }

  void add_loop() {
    code_.add(s_mov_b32, trip_count, {Source::integer(0)});
    const std::size_t top = code_.here();
    add_arithmetic(arm_length);
    code_.add(s_add_u32, trip_count, {trip_count, Source::integer(1)});
    code_.add(s_cmp_lt_u32, 0, {trip_count, Source::integer(3)});
    code_.branch_back(s_cbranch_scc1, top);
    left_ -= 4;
  }

  CodeWriter code_;
  std::uint64_t state_ = 1;
  std::uint32_t operations_ = 0;
  std::uint32_t left_ = 0;
};

}  // namespace

ProgramCase shaped_kernel(Shape shape, std::uint32_t instructions) {
  constexpr std::uint64_t bytes = 4ULL * data_registers * lanes;
  ProgramCase program{.name = shape == Shape::Straight ? "straight" : "branchy"};
  Shader& shader = program.shader;
  shader.code = KernelWriter{}.write(shape, instructions - smallest_kernel);
  shader.launch.wave_size = lanes;
  shader.launch.threads = {lanes, 1, 1};
  shader.regions = {{"in", 0x20'0000'0000, bytes}, {"out", 0x20'0001'0000, bytes}};
  for (const Region& region : shader.regions) add_descriptor(shader.launch.user_sgprs, region);
  program.inputs.push_back({.contents = {{.seed = 1}, {}}});
  return program;
}

}  // namespace lockstep::fuzz
