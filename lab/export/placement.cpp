#include "lab/export/placement.hpp"

#include <algorithm>

#include "fuzz/programs/code_writer.hpp"
#include "oracles/case/probe.hpp"
#include "recompiler/rdna/register_fields.hpp"

namespace lockstep::exporting {
namespace {

namespace operand = rdna::operand;
using fuzz::nth;
using fuzz::shrink::is_vector;
using fuzz::shrink::Line;
using fuzz::shrink::Registers;

constexpr Operand first_sgpr = 8;
constexpr Operand end_of_sgprs = 48;
constexpr Operand first_vgpr = operand::vgpr(26);
constexpr Operand end_of_vgprs = operand::vgpr(128);
constexpr std::uint64_t most_extra_bytes = 16 << 20;
constexpr std::uint64_t kept_alignment = 256;
constexpr std::uint64_t address_mask = (1ULL << 48) - 1;

bool named_with(const rdna::Instruction& instruction, std::string_view part) {
  return rdna::info(instruction.opcode).mnemonic.find(part) != std::string_view::npos;
}

// An address field that the opcode ignores must stay zero, or the instruction has no text.
void for_each_used_field(rdna::Instruction& instruction, unsigned wave_size,
                         const std::function<void(Operand& first, unsigned count)>& visit) {
  const bool ignores_address = std::ranges::any_of(std::array{"addtid", "ds_append", "ds_consume", "ds_nop"},
                                                   [&](const char* part) { return named_with(instruction, part); });
  rdna::for_each_register_field(instruction, wave_size, [&](Operand& first, unsigned count, bool) {
    if (!ignores_address || &first != &instruction.memory.address) visit(first, count);
  });
}

Registers named_registers(const Candidate& candidate) {
  Registers named{candidate.frame->outputs.begin(), candidate.frame->outputs.end()};
  for (const Column& column : candidate.frame->inputs) named.insert(column.name);
  std::vector<bool> indexed_files;  // true for VGPRs
  for (Line line : candidate.body) {
    if (!line.instruction) continue;
    if (named_with(*line.instruction, "rel")) indexed_files.push_back(named_with(*line.instruction, "v_"));
    for_each_used_field(*line.instruction, candidate.launch().wave_size, [&](Operand& first, unsigned count) {
      for (unsigned i = 0; i < count; ++i) named.insert(nth(first, i));
    });
  }
  std::erase_if(named, [](Operand name) { return name >= operand::sgpr_count && !is_vector(name); });
  // A relative move needs the distances between registers.
  for (const bool vectors : indexed_files) {
    const auto first = vectors ? named.lower_bound(operand::first_vgpr) : named.begin();
    const auto end = vectors ? named.end() : named.lower_bound(operand::first_vgpr);
    if (first == end) continue;
    for (Operand name = *first, last = *std::prev(end); name < last; ++name) named.insert(name);
  }
  return named;
}

Registers address_registers(const Candidate& candidate) {
  Registers firsts;
  for (const Line& line : candidate.body) {
    if (!accesses_memory(line)) continue;
    const rdna::MemoryFields& memory = line.instruction->memory;
    const bool has_base = line.instruction->encoding != rdna::Format::Flat && memory.base != operand::null;
    firsts.insert(has_base ? memory.base : memory.address);
  }
  return firsts;
}

class Relocator {
 public:
  Relocator(const Candidate& candidate, std::size_t lanes)
      : candidate_(candidate), regions_(candidate.base.shader.regions), lanes_(lanes) {}

  Result<Relocated> run() && {
    result_.inputs = candidate_.frame->inputs;
    const Registers addresses = address_registers(candidate_);
    if (addresses.empty()) return std::move(result_);
    for (Column& low : result_.inputs) {
      const auto high = std::ranges::find(result_.inputs, nth(low.name, 1), &Column::name);
      const bool is_taken = std::ranges::count(result_.pointers, static_cast<Operand>(low.name - 1)) != 0;
      if (high == result_.inputs.end() || is_taken) continue;
      LOCKSTEP_TRY(relocate(low, *high, addresses.contains(low.name)));
    }
    return std::move(result_);
  }

 private:
  static std::uint64_t pair_at(const Column& low, const Column& high, std::size_t thread) {
    return std::uint64_t{high.values[thread]} << 32 | low.values[thread];
  }

  // The nearest, if an offset of `reach` bytes could lead there.
  [[nodiscard]] std::optional<std::size_t> region_near(std::uint64_t pointer, std::uint64_t reach) const {
    const std::uint64_t address = pointer & address_mask;
    std::optional<std::size_t> nearest;
    for (std::size_t index = 0; index < regions_.size(); ++index) {
      const Region& region = regions_[index];
      const std::uint64_t last = region.address + region.size - 1;
      const std::uint64_t distance = std::max(address, region.address) - std::min(address, last);
      if (distance >= reach) continue;
      nearest = index;
      reach = distance;
    }
    return nearest;
  }

  Status relocate(Column& low, Column& high, bool is_address) {
    const std::uint64_t reach = is_address ? 1ULL << 32 : 1;
    std::optional<std::size_t> region;
    for (std::size_t thread = 0; thread < low.values.size(); ++thread) {
      const std::uint64_t pointer = pair_at(low, high, thread);
      const bool in_aperture = pointer >> 32 == shared_aperture >> 32 || pointer >> 32 == private_aperture >> 32;
      if (is_address && is_vector(low.name) && in_aperture) {
        return unsupported("a FLAT address lies in the LDS or scratch aperture, whose place differs on hardware");
      }
      if (!region) region = region_near(pointer, reach);
    }
    if (!region) return {};
    for (std::size_t thread = 0; thread < low.values.size(); ++thread) {
      const std::size_t own = region_near(pair_at(low, high, thread), reach).value_or(*region);
      LOCKSTEP_TRY(place(own));
      const std::uint64_t offset = pair_at(low, high, thread) - regions_[own].address + result_.places[own];
      low.values[thread] = static_cast<std::uint32_t>(offset);
      high.values[thread] = static_cast<std::uint32_t>(offset >> 32);
    }
    result_.pointers.push_back(low.name);
    return {};
  }

  // With room behind it for each lane to read one more word.
  Status place(std::size_t index) {
    if (result_.places.contains(index)) return {};
    const Region& region = regions_[index];
    Bytes& extra = result_.extra;
    if (extra.size() + region.size > most_extra_bytes) return unsupported("its memory is larger than 16 MiB");
    extra.resize(round_up(extra.size(), kept_alignment) + region.address % kept_alignment);
    result_.places[index] = lanes_ * sizeof(Row) + extra.size();
    Bytes bytes = initial_bytes(candidate_.base.inputs.front().contents[index], region.size);
    bytes.resize(round_up(bytes.size(), 4 * lanes_));
    extra.insert(extra.end(), bytes.begin(), bytes.end());
    return {};
  }

  const Candidate& candidate_;
  const std::vector<Region>& regions_;
  std::size_t lanes_;
  Relocated result_;
};

}  // namespace

Result<Renamed> rename_registers(const Candidate& candidate) {
  Renamed renamed;
  Operand next_vector = first_vgpr;
  std::map<Operand, Operand> blocks;  // of four SGPRs
  for (const Operand name : named_registers(candidate)) {
    if (!is_vector(name)) blocks.try_emplace(name / 4, nth(first_sgpr, 4 * blocks.size()));
    renamed.names[name] = is_vector(name) ? next_vector++ : nth(blocks[name / 4], name % 4);
  }
  if (next_vector > end_of_vgprs || nth(first_sgpr, 4 * blocks.size()) > end_of_sgprs) {
    return unsupported("it needs more registers than the wrapper leaves free");
  }
  fuzz::shrink::Listing body = candidate.body;
  for (Line& line : body) {
    if (!line.instruction) continue;
    rdna::Instruction instruction = *line.instruction;
    for_each_used_field(instruction, candidate.launch().wave_size,
                        [&](Operand& first, unsigned) { first = renamed[first]; });
    if (instruction == line.instruction) continue;
    const std::optional<Line> encoded = fuzz::shrink::line_of(instruction);
    if (!encoded) return unsupported("{} cannot take other registers", rdna::info(instruction.opcode).mnemonic);
    line.words = encoded->words;
  }
  const std::optional<Words> code = fuzz::shrink::assemble(body);
  if (!code) return unsupported("a branch cannot reach its target");
  renamed.code = *code;
  return renamed;
}

Result<Relocated> relocate_memory(const Candidate& candidate, std::size_t lanes) {
  return Relocator{candidate, lanes}.run();
}

bool accesses_memory(const Line& line) {
  if (!line.instruction) return false;
  const rdna::OpcodeInfo& row = rdna::info(line.instruction->opcode);
  const bool moves_data = row.result != rdna::OperandType::None || row.sources[0] != rdna::OperandType::None;
  return moves_data && (row.format == rdna::Format::Smem || row.format > rdna::Format::Ds);
}

}  // namespace lockstep::exporting
