#include "fuzz/requests/growing_requests.hpp"

#include <algorithm>

#include "fuzz/programs/code_writer.hpp"
#include "fuzz/reduce/listing.hpp"
#include "recompiler/request/conversion.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::Operand;
using rdna::operand::exec_lo;
using rdna::operand::vcc_lo;
using rdna::operand::vgpr;
using enum rdna::Opcode;

// Four instructions open a level and four close it. The frame has as many on each side.
constexpr std::uint64_t level_instructions = 8;
constexpr std::uint64_t least_size = 2 * level_instructions;
constexpr std::uint32_t levels_in_a_row = 4096;
constexpr std::uint32_t nested_levels = 512;  // SPIR-V allows 1,023

constexpr Operand unknown = 8;
constexpr Operand counter = 9;
constexpr Operand saved_mask = 10;
constexpr Operand lane_offset = vgpr(1);
constexpr Operand value = vgpr(2);
constexpr Operand other = vgpr(3);

enum class Construct : std::uint8_t { Chain, SharedValue, Memory, If, MaskedIf, Loop };

struct Shape {
  std::string_view name;
  Construct construct;
  bool nested = false;
};

// The first has both long code and many blocks, so it is the one to try if there is time for no other.
constexpr Shape shapes[growing_shapes] = {{"branches", Construct::If},
                                          {"dependent-chain", Construct::Chain},
                                          {"loops", Construct::Loop},
                                          {"shared-value", Construct::SharedValue},
                                          {"memory-accesses", Construct::Memory},
                                          {"nested-branches", Construct::If, true},
                                          {"masked-branches", Construct::MaskedIf},
                                          {"nested-loops", Construct::Loop, true}};

class ShapeWriter {
 public:
  ShapeWriter(const Shape& shape, std::uint32_t wave_size) : shape_(shape), wide_(wave_size == 64) {}

  Words write() && {
    code_.add(v_lshlrev_b32, lane_offset, {Source::integer(2), vgpr(0)});
    access(buffer_load_dword, value, 0);
    code_.wait_for_memory();
    code_.add(v_readfirstlane_b32, unknown, {value});
    const std::uint32_t levels = shape_.nested ? nested_levels : levels_in_a_row;
    std::vector<std::size_t> places;
    for (std::uint32_t level = 0; level < levels; ++level) {
      places.push_back(open(level));
      if (!shape_.nested) close(places.back());
    }
    for (; shape_.nested && !places.empty(); places.pop_back()) close(places.back());
    code_.add(v_xor_b32, value, {unknown, value});
    access(buffer_store_dword, value, 0);
    code_.wait_for_memory();
    code_.add(s_endpgm);
    return code_.take();
  }

 private:
  void access(rdna::Opcode opcode, Operand data, std::uint32_t offset) {
    code_.add_memory(opcode, data,
                     {.address = lane_offset,
                      .data = data,
                      .base = 0,
                      .soffset = rdna::operand::zero,
                      .offset = offset,
                      .offen = true});
  }

  // Two instructions that no optimizer can fold into their neighbours.
  void mix(Source with) {
    code_.add(v_add_nc_u32, other, {with, value});
    code_.add(v_xor_b32, value, {other, value});
  }

  // Returns the place of the branch that skips the level, or of its head.
  std::size_t open(std::uint32_t level) {
    const Source constant = Source::literal(1000 + level);
    std::size_t place = code_.here();
    switch (shape_.construct) {
      case Construct::If:
        code_.add(s_cmp_lg_u32, 0, {unknown, constant});
        place = code_.branch_ahead(s_cbranch_scc0);
        break;
      case Construct::MaskedIf:
        code_.add_compare(v_cmp_lt_u32, vcc_lo, {constant, value});
        code_.add(wide_ ? s_and_saveexec_b64 : s_and_saveexec_b32, saved_mask, {vcc_lo});
        place = code_.branch_ahead(s_cbranch_execz);
        code_.add(v_add_nc_u32, value, {lane_offset, value});
        return place;
      case Construct::Memory:
        access(buffer_load_dword, other, 4 * (level % 1024));
        code_.wait_for_memory();
        code_.add(v_xor_b32, value, {other, value});
        access(buffer_store_dword, value, 4 * (level % 1024));
        return place;
      case Construct::SharedValue: mix(unknown); break;
      case Construct::Chain:
      case Construct::Loop: mix(constant); break;
    }
    mix(shape_.construct == Construct::SharedValue ? Source{unknown} : Source{lane_offset});
    return place;
  }

  void close(std::size_t place) {
    if (shape_.construct == Construct::Loop) {
      code_.add(v_readfirstlane_b32, counter, {value});
      code_.add(s_cmp_lt_u32, 0, {counter, unknown});
      code_.branch_back(s_cbranch_scc1, place);
      code_.add(v_add_nc_u32, value, {counter, value});
      return;
    }
    mix(shape_.construct == Construct::SharedValue ? Source{unknown} : Source{lane_offset});
    if (shape_.construct == Construct::If || shape_.construct == Construct::MaskedIf) code_.land(place);
    if (shape_.construct == Construct::MaskedIf) {
      code_.add(wide_ ? s_mov_b64 : s_mov_b32, exec_lo, {saved_mask});
      code_.add(v_xor_b32, value, {lane_offset, value});
    } else {
      mix(lane_offset);
    }
  }

  const Shape& shape_;
  bool wide_;
  CodeWriter code_;
};

}  // namespace

GrowingRequest growing_request(std::size_t shape, std::uint32_t wave_size, std::uint32_t version) {
  Shader shader{.code = ShapeWriter{shapes[shape], wave_size}.write(),
                .launch = {.wave_size = wave_size, .threads = {wave_size, 1, 1}}};
  add_descriptor(shader.launch.user_sgprs, {"data", 0x20'0000'0000, 8192});
  return {shapes[shape].name, request::fresh_request(shader, request::Stage::Compute, version)};
}

std::vector<std::uint64_t> sizes_within(const request::Request& request) {
  const std::uint64_t lines = shrink::list_code(request.program.code).size();
  std::vector<std::uint64_t> sizes{0};
  for (std::uint64_t size = least_size; size + level_instructions <= lines; size *= 2) sizes.push_back(size);
  return sizes;
}

request::Request cut_to_size(request::Request request, std::uint64_t size) {
  const shrink::Listing listing = shrink::list_code(request.program.code);
  const std::size_t half = (size + level_instructions) / 2;
  if (2 * half >= listing.size()) return request;
  if (auto code = shrink::assemble(shrink::without(listing, half, listing.size() - half))) {
    request::set_code(request, std::move(*code));
  }
  return request;
}

}  // namespace lockstep::fuzz
