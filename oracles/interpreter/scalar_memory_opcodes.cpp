// SMEM: loads, stores and atomics on whole dwords, once for the wave.
#include <algorithm>
#include <string>

#include "oracles/interpreter/atomics.hpp"

namespace lockstep::interp {
namespace {

// Each term of an address loses its low two bits.
constexpr u64 dword_bits = ~u64{3};

struct Range {
  u64 address = 0;
  u64 bytes_in_bounds = all_ones;
};
using RangeRule = Range (*)(const Wave&, const Step&);

u64 offset_of(const Wave& wave, const Step& step, u64 scale) {
  return (known(wave.scalar(step.memory.soffset, OperandType::B32), address_role) * scale & dword_bits) +
         (static_cast<u64>(sign_extend(step.memory.offset, 21)) & dword_bits);
}

template <u64 Scale>
Range from_pointer(const Wave& wave, const Step& step) {
  const u64 base = known(wave.scalar(step.memory.base, OperandType::B64), address_role);
  return {(base & dword_bits) + offset_of(wave, step, Scale)};
}

Range from_buffer(const Wave& wave, const Step& step) {
  if (bit(step.memory.offset, 20)) refuse("a negative buffer offset");
  const BufferDescriptor buffer = read_buffer_descriptor(wave, step.memory.base);
  const u64 size = std::max<u64>(buffer.stride, 1) * buffer.records;
  const u64 offset = offset_of(wave, step, 1);
  return {(buffer.base & dword_bits) + offset, size - std::min(offset, size)};
}

void check_registers(Operand first, unsigned count) {
  if (count > 1 && (first % std::min(count, 4U) != 0 || first >= rdna::operand::m0)) refuse("this data register");
}

// The variant of a load or store is its number of dwords.
template <RangeRule Rule>
void load_words(Dispatch& dispatch, Wave& wave, const Step& step) {
  const Range range = Rule(wave, step);
  const unsigned count = step.semantics->variant;
  check_registers(step.dst, count);
  dispatch.progress.work += 2 * work_per_access * count;
  for (unsigned i = 0; i < count; ++i) {
    const Fit fit = fit_below(range.bytes_in_bounds, u64{i} * 4, 4);
    Marked word{0, fit == Fit::Straddling ? low_mask(32) : 0};
    if (fit == Fit::Inside) {
      const Target target = global_target(dispatch, range.address + u64{i} * 4);
      word = target.memory->read_through_scalar_cache(target.offset);
    }
    wave.set_scalar(static_cast<Operand>(step.dst + i), 32, word);
  }
}

template <RangeRule Rule>
void store_words(Dispatch& dispatch, Wave& wave, const Step& step) {
  const Range range = Rule(wave, step);
  const unsigned count = step.semantics->variant;
  check_registers(step.memory.data, count);
  dispatch.progress.work += 2 * work_per_access * count;
  ++dispatch.clock.instruction;
  for (unsigned i = 0; i < count; ++i) {
    const Fit fit = fit_below(range.bytes_in_bounds, u64{i} * 4, 4);
    if (fit == Fit::Outside) break;
    Marked word = wave.scalar(static_cast<Operand>(step.memory.data + i), OperandType::B32);
    if (fit == Fit::Straddling) word.open = low_mask(32);
    write(dispatch, global_target(dispatch, range.address + u64{i} * 4), 4, word, {.scalar_store = true},
          {dispatch.progress.group, wave.index, 0, step.index});
  }
}

template <RangeRule Rule>
void update_words(Dispatch& dispatch, Wave& wave, const Step& step) {
  const auto [atomic, width] = atomic_variants()[step.semantics->variant];
  const Range range = Rule(wave, step);
  const unsigned words = width / 32;
  check_registers(step.memory.data, atomic->takes_second ? 2 * words : words);
  const OperandType type = words == 1 ? OperandType::B32 : OperandType::B64;
  AtomicRequest request{.cell = {fit_below(range.bytes_in_bounds, 0, words * 4)},
                        .a = wave.scalar(step.memory.data, type)};
  if (atomic->takes_second) request.b = wave.scalar(static_cast<Operand>(step.memory.data + words), type);
  if (request.cell.fit != Fit::Outside) {
    if (range.address % (width / 8) != 0) refuse("a misaligned atomic");
    for (u64 i = 0; i < words; ++i) request.cell.words[i] = global_target(dispatch, range.address + i * 4);
  }
  perform_atomics(dispatch, wave, step, {&request, 1}, step.memory.glc);
  if (step.memory.glc) wave.set_scalar(step.dst, width, request.old);
}

void get_wave_index(Dispatch&, Wave& wave, const Step& step) { wave.set_scalar(step.dst, 32, {wave.index}); }

}  // namespace

void add_scalar_memory_opcodes(SemanticsTable& table) {
  table.add("s_get_waveid_in_workgroup", get_wave_index);
  for (unsigned count = 1; count <= 16; count *= 2) {
    const std::string end = count == 1 ? "dword" : "dwordx" + std::to_string(count);
    table.add("s_load_" + end, load_words<from_pointer<1>>, count);
    table.add("s_buffer_load_" + end, load_words<from_buffer>, count);
    if (count > 4) continue;
    table.add("s_scratch_load_" + end, load_words<from_pointer<64>>, count);
    table.add("s_store_" + end, store_words<from_pointer<1>>, count);
    table.add("s_buffer_store_" + end, store_words<from_buffer>, count);
    table.add("s_scratch_store_" + end, store_words<from_pointer<64>>, count);
  }
  for (unsigned i = 0; i < atomic_variants().size(); ++i) {
    const auto [atomic, width] = atomic_variants()[i];
    if (atomic->name.empty() || atomic->lds_type == 'f') continue;
    const std::string end = fmt::format("atomic_{}{}", atomic->name, width == 64 ? "_x2" : "");
    table.add("s_" + end, update_words<from_pointer<1>>, i);
    table.add("s_buffer_" + end, update_words<from_buffer>, i);
  }
}

}  // namespace lockstep::interp
