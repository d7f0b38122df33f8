#include "oracles/requests/request_program.hpp"

#include <algorithm>

#include "recompiler/rdna/codec.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep {
namespace {

using request::Request;
using request::Snapshot;

constexpr std::uint64_t address_space = 1ULL << 48;
// Made-up memory comes in pieces of this size: enough for 16 bytes from each of 1,024 threads.
constexpr std::uint64_t piece_bytes = 16384;
// Each costs a run of the interpreter, and a test in every access of the module.
constexpr unsigned most_added_pieces = 48;
// A larger region goes into a request with only its literal words.
constexpr std::uint64_t largest_copied_region = 1 << 20;

enum class Filling : std::uint8_t { Random, SmallIntegers, Floats };

std::uint32_t made_up_word(std::uint64_t address, Filling filling) {
  const auto bits = static_cast<std::uint32_t>(mix(mix(address) + static_cast<std::uint64_t>(filling)));
  if (filling == Filling::SmallIntegers) return bits % 16;  // as counts and indices, these end soon and stay near
  if (filling == Filling::Floats) return (bits & 0x81ffffff) + 0x3f000000;  // from 0.5 to 8, of either sign
  return bits;
}

struct Range {
  std::uint64_t first = 0;
  std::uint64_t end = 0;
};

// The known bytes of guest memory, and the ranges around them that are mapped.
class MemoryMap {
 public:
  Status add_known(Snapshot snapshot) {
    if (snapshot.bytes.empty()) return {};
    if (snapshot.address >= address_space || snapshot.bytes.size() > address_space - snapshot.address) {
      return bad_input("the memory at {:#x} lies outside the 48-bit address space", snapshot.address);
    }
    ranges_.push_back({snapshot.address & ~3ULL, round_up(snapshot.address + snapshot.bytes.size(), 4)});
    known_.push_back(std::move(snapshot));
    return {};
  }

  // False if the address is none that can be mapped.
  bool add_made_up(std::uint64_t address, std::uint64_t size) {
    if (address >= address_space || size == 0) return false;
    const Range range{address & ~3ULL, std::min(round_up(address + size, 4), address_space)};
    if (holds(range)) return true;
    ranges_.push_back(range);
    has_made_up_ = true;
    return true;
  }

  [[nodiscard]] bool holds(Range part) const {
    return std::ranges::any_of(ranges_,
                               [&](Range range) { return range.first <= part.first && part.end <= range.end; });
  }
  [[nodiscard]] bool has_made_up() const { return has_made_up_; }
  [[nodiscard]] bool empty() const { return ranges_.empty(); }

  // Ranges that touch are one region.
  [[nodiscard]] std::vector<Region> regions() const {
    std::vector<Range> sorted = ranges_;
    std::ranges::sort(sorted, {}, &Range::first);
    std::vector<Region> regions;
    for (const Range range : sorted) {
      if (regions.empty() || regions.back().address + regions.back().size < range.first) {
        regions.push_back({fmt::format("memory-{:x}", range.first), range.first});
      }
      regions.back().size = std::max(regions.back().size, range.end - regions.back().address);
    }
    return regions;
  }

  [[nodiscard]] InputSet input_set(const std::vector<Region>& regions, Filling filling) const {
    InputSet input;
    for (const Region& region : regions) {
      Words& words = input.contents.emplace_back().words;
      for (std::uint64_t at = 0; at < region.size; at += 4) words.push_back(made_up_word(region.address + at, filling));
    }
    for (const Snapshot& snapshot : known_) {
      const auto index =
          std::ranges::upper_bound(regions, snapshot.address, {}, &Region::address) - regions.begin() - 1;
      auto* const first = reinterpret_cast<std::uint8_t*>(input.contents[index].words.data());
      std::ranges::copy(snapshot.bytes, first + (snapshot.address - regions[index].address));
    }
    return input;
  }

 private:
  std::vector<Snapshot> known_;
  std::vector<Range> ranges_;
  bool has_made_up_ = false;
};

// A guess, since the register may have been changed by then. A wrong one only maps memory that nothing touches.
void map_operand(MemoryMap& map, const rdna::Instruction& instruction, const Words& user_sgprs) {
  const rdna::OpcodeInfo& info = rdna::info(instruction.opcode);
  const bool by_descriptor = info.mnemonic.find("buffer_") != std::string_view::npos;
  const std::size_t base = instruction.memory.base;
  if (base + (by_descriptor ? 4 : 2) > user_sgprs.size()) return;
  const std::uint64_t address = user_sgprs[base] | std::uint64_t{user_sgprs[base + 1] & 0xffff} << 32;
  if (by_descriptor) {
    const std::uint64_t stride = std::max((user_sgprs[base + 1] >> 16) & 0x3fff, 1U);
    map.add_made_up(address, std::min(stride * user_sgprs[base + 2], piece_bytes));
  } else if (!map.holds({address, address + 4})) {
    map.add_made_up(address, piece_bytes);
  }
}

Result<MemoryMap> first_map(const Request& request, const Shader& shader) {
  using enum rdna::Format;
  MemoryMap map;
  for (const Snapshot& snapshot : request.memory) LOCKSTEP_TRY(map.add_known(snapshot));
  bool accesses_memory = false;
  bool reads_own_address = false;
  for (std::size_t index = 0; index < shader.code.size();) {
    const Result<rdna::Instruction> instruction = rdna::decode(shader.code, index);
    index += instruction ? instruction->words : 1;
    if (!instruction) continue;
    reads_own_address = reads_own_address || instruction->opcode == rdna::Opcode::s_getpc_b64;
    if (instruction->encoding != Smem && instruction->encoding <= Ds) continue;
    accesses_memory = true;
    map_operand(map, *instruction, shader.launch.user_sgprs);
  }
  if (reads_own_address) LOCKSTEP_TRY(map.add_known({shader.code_address, to_bytes(shader.code)}));
  // Without any region, the module would leave its accesses out.
  if (accesses_memory && map.empty()) map.add_made_up(0, piece_bytes);
  return map;
}

// Maps piece after piece until the run touches nothing else. True if it then finishes.
bool map_what_is_touched(MemoryMap& map, Shader shader, Filling filling, const interp::Options& options) {
  for (unsigned added = 0; added <= most_added_pieces; ++added) {
    shader.regions = map.regions();
    if (!validate(shader)) return false;
    const interp::Outcome outcome =
        interp::run(shader, initial_memory(shader, map.input_set(shader.regions, filling)), options);
    if (!outcome.unmapped) return outcome.ending == interp::Ending::Finished;
    if (!map.add_made_up(*outcome.unmapped / piece_bytes * piece_bytes, piece_bytes)) return false;
  }
  return false;
}

}  // namespace

Request to_request(const ProgramCase& program, request::Stage stage, std::uint32_t version) {
  Request request = request::fresh_request(program.shader, stage, version);
  for (std::size_t index = 0; index < program.shader.regions.size(); ++index) {
    const Region& region = program.shader.regions[index];
    const Contents contents = program.inputs.empty() ? Contents{} : program.inputs[0].contents[index];
    const std::uint64_t size = region.size <= largest_copied_region ? region.size : 4 * contents.words.size();
    if (size != 0) request.memory.push_back({region.address, initial_bytes(contents, size)});
  }
  return request;
}

Result<Shader> mapped_shader(const Request& request) {
  LOCKSTEP_ASSIGN(Shader shader, request::to_shader(request));
  LOCKSTEP_ASSIGN(const MemoryMap map, first_map(request, shader));
  shader.regions = map.regions();
  LOCKSTEP_TRY(validate(shader));
  return shader;
}

Result<ProgramCase> to_program(const RequestCase& test, const interp::Options& options) {
  ProgramCase program{test.name, test.description, {}, {}, test.finding, test.is_private};
  Shader& shader = program.shader;
  LOCKSTEP_ASSIGN(shader, request::to_shader(test.request));
  LOCKSTEP_ASSIGN(MemoryMap map, first_map(test.request, shader));

  std::vector<Filling> finishing;
  for (const Filling filling : {Filling::Random, Filling::Floats, Filling::SmallIntegers}) {
    MemoryMap grown = map;
    const bool finishes = map_what_is_touched(grown, shader, filling, options);
    // If none finishes, the last is kept with its memory, so that a check names the real obstacle.
    const bool is_last = filling == Filling::SmallIntegers || !grown.has_made_up();
    if (finishes || (is_last && finishing.empty())) {
      map = std::move(grown);
      finishing.push_back(filling);
    }
    if (is_last) break;
  }
  shader.regions = map.regions();
  LOCKSTEP_TRY(validate(shader));
  for (const Filling filling : finishing) program.inputs.push_back(map.input_set(shader.regions, filling));
  return program;
}

}  // namespace lockstep
