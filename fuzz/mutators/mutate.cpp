#include "fuzz/mutators/mutate.hpp"

#include <algorithm>

#include "fuzz/mutators/instructions.hpp"
#include "fuzz/mutators/listing.hpp"
#include "fuzz/programs/values.hpp"
#include "recompiler/request/conversion.hpp"

namespace lockstep::fuzz {
namespace {

constexpr std::uint32_t most_changes = 4;
constexpr std::uint32_t longest_run = 12;
// Most instructions cannot take most changes, so a change is drawn again until one can be made.
constexpr unsigned attempts = 32;

class Mutator {
 public:
  Mutator(Shader& shader, Choices& choices, std::span<const std::uint32_t> donor, const Repertoire& allowed)
      : launch_(shader.launch),
        choices_(choices),
        allowed_(allowed),
        listing_(shader.code),
        donor_(donor.empty() ? shader.code : donor) {}

  Words run() && {
    for (std::uint32_t changes = choices_.between(1, most_changes); changes > 0; --changes) {
      const auto change = choices_.pick<bool (Mutator::*)()>(
          {&Mutator::opcode, &Mutator::opcode, &Mutator::opcode, &Mutator::operand, &Mutator::operand,
           &Mutator::operand, &Mutator::modifier, &Mutator::modifier, &Mutator::splice, &Mutator::splice,
           &Mutator::remove, &Mutator::branch_target, &Mutator::branch_target, &Mutator::wave_size,
           &Mutator::float_mode, &Mutator::descriptor});
      bool changed = false;
      for (unsigned attempt = 0; attempt < attempts && !changed; ++attempt) changed = (this->*change)();
      if (!changed) float_mode();
    }
    return listing_.code();
  }

 private:
  std::size_t index_below(std::size_t bound) { return choices_.below(static_cast<std::uint32_t>(bound)); }

  // The last line is left alone here and elsewhere, because it is mostly the end of the program.
  bool edit_instruction(auto edit) {
    if (listing_.size() < 2) return false;
    const std::size_t index = index_below(listing_.size() - 1);
    std::optional<rdna::Instruction> instruction = listing_[index].instruction;
    if (!instruction) return false;
    edit(*instruction);
    return allowed_.admits(*instruction) && listing_.replace(index, *instruction);
  }

  bool opcode() {
    return edit_instruction([&](rdna::Instruction& instruction) { change_opcode(instruction, choices_); });
  }

  bool operand() {
    return edit_instruction([&](rdna::Instruction& instruction) {
      change_operand(instruction, listing_[index_below(listing_.size())].instruction.value_or(instruction), choices_);
    });
  }

  bool modifier() {
    return edit_instruction([&](rdna::Instruction& instruction) { change_modifier(instruction, choices_); });
  }

  // A run of lines that leaves out the last: its first line and its length.
  std::pair<std::size_t, std::size_t> run_in(const Listing& listing) {
    const std::size_t first = index_below(listing.size() - 1);
    return {first, std::min<std::size_t>(choices_.between(1, longest_run), listing.size() - 1 - first)};
  }

  bool splice() {
    if (donor_.size() < 2 || listing_.size() == 0) return false;
    const auto [first, count] = run_in(donor_);
    for (std::size_t line = first; line < first + count; ++line) {
      const std::optional<rdna::Instruction>& instruction = donor_[line].instruction;
      if (instruction && !(allowed_.may_occur(instruction->opcode) && allowed_.has_forms_of(*instruction)))
        return false;
    }
    listing_.insert(index_below(listing_.size()), donor_, first, count);
    return true;
  }

  bool remove() {
    if (listing_.size() < 2) return false;
    const auto [first, count] = run_in(listing_);
    listing_.erase(first, count);
    return true;
  }

  // Moves a branch, or adds one where an instruction was.
  bool branch_target() {
    if (listing_.size() < 2) return false;
    std::vector<std::size_t> branches;
    for (std::size_t index = 0; index < listing_.size(); ++index) {
      if (listing_[index].target) branches.push_back(index);
    }
    const bool adds = branches.empty() || choices_.one_in(3);
    const std::size_t index = adds ? index_below(listing_.size() - 1) : choices_.pick(branches);
    if (adds) {
      using enum rdna::Opcode;
      const rdna::Opcode branch = choices_.pick({s_cbranch_scc0, s_cbranch_scc1, s_cbranch_vccz, s_cbranch_vccnz,
                                                 s_cbranch_execz, s_cbranch_execnz, s_branch});
      if (!allowed_.may_occur(branch)) return false;
      if (!listing_.replace(index, {.opcode = branch, .encoding = rdna::Format::Sopp})) return false;
    }
    // Forward more often than not, since a branch backward seldom ends.
    const std::size_t first = index + 1 == listing_.size() || choices_.one_in(3) ? 0 : index + 1;
    listing_.retarget(index, first + index_below(listing_.size() - first));
    return true;
  }

  bool wave_size() {
    if (allowed_.wave_size) return false;
    launch_.wave_size = launch_.wave_size == 32 ? 64 : 32;
    return true;
  }

  bool float_mode() {
    FloatMode mode = launch_.mode;
    if (choices_.one_in(3)) {
      bool* const flag = choices_.pick({&mode.ieee, &mode.dx10_clamp, &mode.fp16_overflow});
      *flag = !*flag;
    } else {
      std::uint8_t* const field = choices_.pick({&mode.denorm32, &mode.denorm16, &mode.round32, &mode.round16});
      *field ^= static_cast<std::uint8_t>(choices_.between(1, 3));
    }
    if (mode != allowed_.nearest(mode)) return false;
    launch_.mode = mode;
    return true;
  }

  // Reads any four aligned user words as a buffer descriptor.
  bool descriptor() {
    Words& sgprs = launch_.user_sgprs;
    if (sgprs.empty()) return false;
    if (sgprs.size() < 4 || choices_.one_in(8)) {
      const std::size_t index = index_below(sgprs.size());
      sgprs[index] = edge_value(choices_, rdna::OperandType::B32);
      return true;
    }
    const std::span words = std::span{sgprs}.subspan(4 * index_below(sgprs.size() / 4), 4);
    const bool may[] = {allowed_.buffer_bounds,      allowed_.buffer_bounds,    allowed_.misaligned,
                        allowed_.structured_buffers, allowed_.swizzled_buffers, allowed_.buffer_bounds,
                        allowed_.buffer_formats};
    const std::uint32_t change = choices_.below(std::size(may));
    if (!may[change]) return false;
    switch (change) {
      case 0: words[2] = choices_.one_in(2) ? words[2] / 2 : words[2] - choices_.between(1, 16); break;  // records
      case 1: words[2] = choices_.pick<std::uint32_t>({0, 1, 4, 0xffffffff}); break;
      case 2: words[0] += choices_.pick<std::uint32_t>({4, 16, 1, 2}); break;                 // base
      case 3: words[1] ^= choices_.pick<std::uint32_t>({4, 16, 12, 1, 0x3fff}) << 16; break;  // stride
      case 4: words[1] ^= 1U << 31; break;                                                    // swizzle
      case 5: words[3] ^= choices_.between(1, 3) << 28; break;                                // range check
      default: words[3] ^= 1U << choices_.below(24);  // channel selectors, format, index stride and lane addition
    }
    return true;
  }

  Launch& launch_;
  Choices& choices_;
  const Repertoire& allowed_;
  Listing listing_;
  const Listing donor_;
};

}  // namespace

ProgramCase mutate(ProgramCase program, Choices& choices, std::span<const std::uint32_t> donor,
                   const Repertoire& allowed) {
  Shader& shader = program.shader;
  const std::uint32_t wave_size = shader.launch.wave_size;
  shader.code = Mutator{shader, choices, donor, allowed}.run();
  // Wider waves can take scratch memory past its limit.
  if (shader.launch.wave_size != wave_size && !validate(shader)) shader.launch.wave_size = wave_size;
  for (InputSet& input : program.inputs) input.expected.clear();
  program.finding.reset();
  return program;
}

request::Request mutate(request::Request request, Choices& choices, std::span<const std::uint32_t> donor) {
  const FloatMode mode = request::float_mode(request);
  Shader shader{.code = request.program.code,
                .launch = {.wave_size = request.wave_size, .user_sgprs = request.user_data, .mode = mode}};
  request::set_code(request, Mutator{shader, choices, donor, Repertoire{}}.run());
  request.wave_size = shader.launch.wave_size;
  request.user_data = std::move(shader.launch.user_sgprs);
  if (shader.launch.mode != mode) request::set_float_mode(request, shader.launch.mode);
  return request;
}

}  // namespace lockstep::fuzz
