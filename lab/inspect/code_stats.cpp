#include "lab/inspect/code_stats.hpp"

#include <algorithm>

#include "fuzz/mutators/listing.hpp"

namespace lockstep::lab {
namespace {

using rdna::Format;
using rdna::Operand;
using rdna::OperandType;
namespace operand = rdna::operand;

class FanOut {
 public:
  explicit FanOut(unsigned wave_size) : wave_size_(wave_size) {}

  void add(const rdna::Instruction& instruction) {
    const rdna::OpcodeInfo& row = rdna::info(instruction.opcode);
    if (row.format == Format::Mimg || row.format == Format::Exp) return;  // their operands are not decoded
    if (row.format == Format::Smem || row.format >= Format::Ds) {
      read_memory_operands(row, instruction.memory);
    } else {
      for (unsigned i = 0; i < row.sources.size(); ++i) read(instruction.src[i], row.sources[i]);
    }
    if ((row.effects & rdna::ReadsDst) != 0) read(instruction.dst, OperandType::B32);
    std::ranges::fill(counters(instruction.dst, row.result), 0);
    if ((row.effects & rdna::WritesMask) != 0) std::ranges::fill(counters(instruction.sdst, OperandType::Mask), 0);
  }

  [[nodiscard]] std::uint64_t largest() const { return largest_; }

 private:
  std::span<std::uint64_t> counters(Operand first, OperandType type) {
    const bool is_constant = first == operand::null || (first >= operand::zero && first < operand::first_vgpr);
    if (is_constant || type == OperandType::None) return {};
    return std::span{reads_}.subspan(first,
                                     std::min<std::size_t>(register_count(type, wave_size_), reads_.size() - first));
  }

  void read(Operand first, OperandType type) {
    for (std::uint64_t& reads : counters(first, type)) largest_ = std::max(largest_, ++reads);
  }

  void read_memory_operands(const rdna::OpcodeInfo& row, const rdna::MemoryFields& memory) {
    const bool is_buffer = row.format == Format::Mubuf || row.format == Format::Mtbuf;
    if (is_buffer ? memory.offen || memory.idxen : row.format != Format::Smem) read(memory.address, OperandType::B32);
    read(memory.data, row.sources[0]);
    read(memory.data1, row.sources[1]);
    read(memory.base, OperandType::B32);
    read(memory.soffset, OperandType::B32);
  }

  unsigned wave_size_;
  std::array<std::uint64_t, 512> reads_{};
  std::uint64_t largest_ = 0;
};

bool ends_block(rdna::Opcode opcode) {
  using enum rdna::Opcode;
  return (rdna::info(opcode).effects & rdna::Branches) != 0 || opcode == s_endpgm || opcode == s_setpc_b64 ||
         opcode == s_swappc_b64;
}

}  // namespace

CodeStats code_stats(std::span<const std::uint32_t> code, unsigned wave_size) {
  const fuzz::Listing listing{code};
  CodeStats stats{.words = code.size()};
  std::vector<std::uint64_t> branches_to(listing.size());
  for (std::size_t index = 0; index < listing.size(); ++index) {
    if (const auto target = listing[index].target) stats.fan_in = std::max(stats.fan_in, ++branches_to[*target]);
  }
  FanOut fan_out{wave_size};
  bool leads = true;
  for (std::size_t index = 0; index < listing.size(); ++index) {
    const std::optional<rdna::Instruction>& instruction = listing[index].instruction;
    if (!instruction || instruction->opcode == rdna::Opcode::s_code_end) continue;
    ++stats.instructions;
    stats.blocks += leads || branches_to[index] != 0 ? 1 : 0;
    leads = ends_block(instruction->opcode);
    fan_out.add(*instruction);
  }
  stats.fan_out = fan_out.largest();
  return stats;
}

}  // namespace lockstep::lab
