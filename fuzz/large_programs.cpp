#include "fuzz/large_programs.hpp"

#include "fuzz/programs/code_writer.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::Opcode;
using rdna::Operand;
using rdna::operand::exec_lo;
using rdna::operand::vcc_lo;
using rdna::operand::vgpr;
using enum rdna::Opcode;

constexpr std::size_t reach_of_a_branch = 32'000;  // in words
constexpr std::size_t most_words_of_a_level = 16;
constexpr Operand descriptor = 0;
constexpr Operand unknown = 8;  // read from memory, which is all zeros
constexpr Operand scalars[] = {10, 11};
constexpr Operand masks[] = {12, 14};
constexpr Operand vectors[] = {vgpr(2), vgpr(3)};
constexpr Operand loaded = vgpr(4);
constexpr Operand lane_offset = vgpr(1);

enum class Construct : std::uint8_t { Nothing, If, IfElse, MaskedIf, Loop, TwoEntryLoop, Break, Continue, Count };
enum class Link : std::uint8_t { Vector, Scalar, Mask, Float, CrossLane, Global, Lds, FanOut, Count };

template <class Kind>
std::vector<Kind> some_of(Choices& choices) {
  std::vector<Kind> kinds(choices.between(1, 2));
  for (Kind& kind : kinds) kind = static_cast<Kind>(choices.below(static_cast<std::uint32_t>(Kind::Count)));
  return kinds;
}

class LargeWriter {
 public:
  LargeWriter(Choices& choices, std::uint32_t wave_size)
      : choices_(choices),
        wide_(wave_size == 64),
        constructs_(some_of<Construct>(choices)),
        links_(some_of<Link>(choices)) {}

  Words write() && {
    const std::uint32_t levels = 16U << choices_.below(8);
    const std::uint32_t depth = choices_.pick({1U, 4U, levels, levels});
    integer_opcode_ = choices_.pick({v_add_nc_u32, v_xor_b32, v_mul_lo_u32, v_min_u32, v_or_b32});
    begin();
    for (std::uint32_t level = 1; level <= levels; ++level) {
      if (code_.here() + most_words_of_a_level * (open_.size() + 1) > reach_of_a_branch) break;
      open(choices_.pick(constructs_), level);
      add_link(choices_.pick(links_));
      if (open_.size() == depth) close_all();
    }
    close_all();
    for (const std::size_t branch : breaks_) code_.land(branch);
    use_every_chain();
    return code_.take();
  }

 private:
  struct Open {
    Construct construct = Construct::Nothing;
    std::uint32_t level = 0;
    std::size_t place = 0;  // of the branch that skips it, or of its head
  };

  void begin() {
    code_.add(v_lshlrev_b32, lane_offset, {Source::integer(2), vgpr(0)});
    for (const Operand each : {loaded, vectors[0], vectors[1]}) access(buffer_load_dword, each, lane_offset);
    code_.add(v_readfirstlane_b32, unknown, {loaded});
    for (std::size_t index = 0; index < 2; ++index) {
      code_.add(v_readfirstlane_b32, scalars[index], {vectors[index]});
      code_.add_compare(v_cmp_le_u32, masks[index], {vectors[index], lane_offset});
    }
    top_ = code_.here();
  }

  void access(Opcode opcode, Operand data, Operand address) {
    code_.add_memory(
        opcode, data,
        {.address = address, .data = data, .base = descriptor, .soffset = rdna::operand::zero, .offen = true});
  }

  // SCC ends up clear, but no compiler can know that.
  void test(std::uint32_t level) { code_.add_immediate(s_cmpk_eq_u32, level, unknown); }

  std::size_t skip(std::uint32_t level) {
    test(level);
    return code_.branch_ahead(s_cbranch_scc1);
  }

  void repeat_from(std::size_t head, std::uint32_t level) {
    test(level);
    code_.branch_back(s_cbranch_scc1, head);
  }

  void open(Construct construct, std::uint32_t level) {
    std::size_t place = code_.here();
    switch (construct) {
      case Construct::If:
      case Construct::IfElse: place = skip(level); break;
      case Construct::MaskedIf:
        code_.add_compare(v_cmp_le_u32, vcc_lo, {vectors[0], lane_offset});
        code_.add(wide_ ? s_and_saveexec_b64 : s_and_saveexec_b32, saved_exec(open_.size()), {vcc_lo});
        place = code_.branch_ahead(s_cbranch_execz);
        break;
      case Construct::TwoEntryLoop: {
        const std::size_t side_entry = skip(level);
        place = code_.here();
        add_link(Link::Scalar);
        code_.land(side_entry);
        break;
      }
      case Construct::Break: breaks_.push_back(skip(level)); break;
      case Construct::Continue: repeat_from(top_, level); break;
      default: break;
    }
    open_.push_back({construct, level, place});
  }

  void close_all() {
    for (; !open_.empty(); open_.pop_back()) {
      const auto [construct, level, place] = open_.back();
      if (construct == Construct::Loop || construct == Construct::TwoEntryLoop) repeat_from(place, level);
      if (construct == Construct::If || construct == Construct::MaskedIf) code_.land(place);
      if (construct == Construct::MaskedIf)
        code_.add(wide_ ? s_or_b64 : s_or_b32, exec_lo, {exec_lo, saved_exec(open_.size() - 1)});
      if (construct != Construct::IfElse) continue;
      const std::size_t past_else = code_.branch_ahead(s_branch);
      code_.land(place);
      add_link(choices_.pick(links_));
      code_.land(past_else);
    }
  }

  static Operand saved_exec(std::size_t depth) { return nth(16, 2 * (depth % 40)); }

  // Each new value of a chain uses the two before it, so the paths to its start grow as the Fibonacci numbers do.
  void add_link(Link link) {
    std::uint32_t& turn = link == Link::Scalar ? scalar_turn_ : link == Link::Mask ? mask_turn_ : vector_turn_;
    const std::uint32_t own = turn ^= 1;
    const Operand result = vectors[own];
    const Operand other = vectors[1 - own];
    switch (link) {
      case Link::Scalar: return code_.add(s_add_u32, scalars[own], {scalars[0], scalars[1]});
      case Link::Mask: return code_.add(mask_opcode(), masks[own], {masks[0], masks[1]});
      case Link::Float: return code_.add(v_add_f32, result, {result, other});
      case Link::CrossLane: return code_.add_memory(ds_bpermute_b32, result, {.address = result, .data = other});
      case Link::Global: return access(choices_.pick({buffer_load_dword, buffer_store_dword}), result, other);
      case Link::Lds: return code_.add_memory(ds_add_rtn_u32, result, {.address = result, .data = other});
      case Link::FanOut: return code_.add(v_add3_u32, result, {other, loaded, loaded});
      default: return code_.add(integer_opcode_, result, {result, other});
    }
  }

  Opcode mask_opcode() {
    return wide_ ? choices_.pick({s_xor_b64, s_orn2_b64}) : choices_.pick({s_xor_b32, s_orn2_b32});
  }

  // As a mask, as data, as an address and as a condition, since each use has analyses of its own.
  void use_every_chain() {
    code_.add(v_cndmask_b32, loaded, {vectors[0], vectors[1], masks[mask_turn_]});
    code_.add(v_add_nc_u32, lane_offset, {scalars[scalar_turn_], lane_offset});
    access(buffer_store_dword, loaded, lane_offset);
    code_.add_memory(ds_write_b32, 0, {.address = vectors[vector_turn_], .data = loaded});
    code_.add_compare(v_cmp_eq_u32, vcc_lo, {loaded, lane_offset});
    const std::size_t past_store = code_.branch_ahead(s_cbranch_vccz);
    access(buffer_store_dword, loaded, vectors[vector_turn_]);
    code_.land(past_store);
    code_.add(s_endpgm);
  }

  Choices& choices_;
  bool wide_;
  std::vector<Construct> constructs_;
  std::vector<Link> links_;
  Opcode integer_opcode_{};
  CodeWriter code_;
  std::size_t top_ = 0;
  std::vector<Open> open_;
  std::vector<std::size_t> breaks_;
  // Which of the two registers of each chain was written last.
  std::uint32_t vector_turn_ = 0;
  std::uint32_t scalar_turn_ = 0;
  std::uint32_t mask_turn_ = 0;
};

}  // namespace

ProgramCase generate_large_program(Choices& choices) {
  ProgramCase program{.name = "large"};
  Shader& shader = program.shader;
  shader.launch.wave_size = choices.pick({32U, 64U});
  shader.launch.threads = {shader.launch.wave_size * choices.between(1, 2), 1, 1};
  shader.launch.lds_bytes = 1024;
  shader.regions = {{"data", 0x20'0000'0000, 1024}};
  add_descriptor(shader.launch.user_sgprs, shader.regions[0]);
  shader.code = LargeWriter(choices, shader.launch.wave_size).write();
  program.inputs.push_back({.contents = {{}}});
  return program;
}

}  // namespace lockstep::fuzz
