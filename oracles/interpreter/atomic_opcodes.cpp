// The atomics of DS, MUBUF, FLAT and GLOBAL: where each kind finds its addresses and operands.
#include <algorithm>
#include <vector>

#include "oracles/interpreter/atomics.hpp"

namespace lockstep::interp {
namespace {

using Requests = std::vector<AtomicRequest>;

AtomicVariant variant_of(const Step& step) { return atomic_variants()[step.semantics->variant]; }

// The value of `width` bits that comes `index` values after `first`.
Marked lane_value(const Wave& wave, Operand first, unsigned index, unsigned width, unsigned lane) {
  if (width == 32) return wave.vgpr(first, index)[lane];
  return with_field(wave.vgpr(first, index * 2)[lane], 32, wave.vgpr(first, index * 2 + 1)[lane]);
}

// Each lane has `each` requests in a row, and their results fill its destination in that order.
void return_results(Wave& wave, const Step& step, const Requests& requests, unsigned each) {
  const unsigned words = variant_of(step).width / 32;
  for (unsigned i = 0; i < requests.size(); ++i) {
    for (unsigned word = 0; word < words; ++word) {
      wave.writable_vgpr(step.dst, i % each * words + word)
          .set(requests[i].lane, field(requests[i].old, word * 32, 32));
    }
  }
}

void update_lanes(Dispatch& dispatch, Wave& wave, const Step& step) {
  const auto [atomic, width] = variant_of(step);
  const rdna::MemoryFields& fields = step.memory;
  const bool in_lds = step.info->format == rdna::Format::Ds;
  const Addresses addresses(dispatch, wave, step);
  Requests requests;
  requests.reserve(wave.size);
  for (const unsigned lane : SetBits{addresses.lanes()}) {
    Marked second;
    if (atomic->takes_second) second = lane_value(wave, in_lds ? fields.data1 : fields.data, !in_lds, width, lane);
    requests.push_back({addresses.cell(lane, in_lds ? fields.offset : 0, width / 8), lane,
                        lane_value(wave, fields.data, 0, width, lane), second});
  }
  const bool returns = in_lds ? step.info->result != OperandType::None : fields.glc;
  perform_atomics(dispatch, wave, step, requests, returns);
  if (returns) return_results(wave, step, requests, 1);
}

template <unsigned Scale>
void exchange_pairs(Dispatch& dispatch, Wave& wave, const Step& step) {
  const unsigned width = variant_of(step).width;
  const Addresses addresses(dispatch, wave, step);
  Requests requests;
  for (const unsigned lane : SetBits{addresses.lanes()}) {
    for (unsigned which = 0; which < 2; ++which) {
      requests.push_back({addresses.cell(lane, pair_displacement(step, which, Scale * width / 8), width / 8), lane,
                          lane_value(wave, which == 0 ? step.memory.data : step.memory.data1, 0, width, lane)});
    }
  }
  perform_atomics(dispatch, wave, step, requests, true);
  return_results(wave, step, requests, 2);
}

u64 address_register(const Wave& wave, const Step& step, unsigned lane) {
  return known(wave.vgpr(step.memory.address)[lane], address_role);
}

u64 conditional_address(const Wave& wave, const Step& step, unsigned lane) {
  return (address_register(wave, step, lane) + step.memory.offset) & 0xfff8;
}

void exchange_marked_words(Dispatch& dispatch, Wave& wave, const Step& step) {
  const Addresses addresses(dispatch, wave, step, conditional_address);
  Requests requests;
  for (const unsigned lane : SetBits{addresses.lanes()}) {
    for (unsigned word = 0; word < 2; ++word) {
      requests.push_back({addresses.cell(lane, u64{word} * 4, 4), lane, wave.vgpr(step.memory.data, word)[lane]});
    }
  }
  perform_atomics(dispatch, wave, step, requests, true);
  return_results(wave, step, requests, 2);
}

void count_lanes(Dispatch& dispatch, Wave& wave, const Step& step) {
  const Addresses addresses(dispatch, wave, step, lds_address_in_m0);
  const SetBits lanes{addresses.lanes()};
  if (lanes.rest == 0) return;
  AtomicRequest request{
      addresses.cell(*lanes, step.memory.offset, 4), *lanes, {static_cast<u64>(std::popcount(lanes.rest))}};
  perform_atomics(dispatch, wave, step, {&request, 1}, true);
  for (const unsigned lane : lanes) wave.writable_vgpr(step.dst).set(lane, request.old);
}

bool has_distance_in_vgpr(const Step& step) { return bit(step.memory.offset, 15); }

u64 src2_address(const Wave& wave, const Step& step, unsigned lane) {
  return field(address_register(wave, step, lane), 0, has_distance_in_vgpr(step) ? 17 : 32);
}

bool writes_word(const AtomicRequest& request, const Target& word) {
  return std::ranges::any_of(request.cell.words, [&](const Target& written) {
    return written.memory != nullptr && written.memory == word.memory && written.offset == word.offset;
  });
}

// The src2 forms take their operand from a second place in LDS.
void update_from_lds(Dispatch& dispatch, Wave& wave, const Step& step) {
  const unsigned bytes = variant_of(step).width / 8;
  const Addresses addresses(dispatch, wave, step, src2_address);
  Requests requests;
  for (const unsigned lane : SetBits{addresses.lanes()}) requests.push_back({addresses.cell(lane, 0, bytes), lane});
  for (AtomicRequest& request : requests) {
    const u64 distance =
        has_distance_in_vgpr(step) ? address_register(wave, step, request.lane) >> 17 : step.memory.offset;
    for (unsigned after = 0; after < bytes; after += 4) {
      const u64 displacement = static_cast<u64>(sign_extend(distance, 15) * 4) + after;
      Marked word = addresses.load(request.lane, displacement, 4);
      const Target source = addresses.cell(request.lane, displacement, 4).words[0];
      for (const AtomicRequest& other : requests) {
        if (&other != &request && writes_word(other, source)) word.open = low_mask(32);
      }
      request.a = with_field(request.a, after * 8, word);
    }
  }
  perform_atomics(dispatch, wave, step, requests, false);
}

void add_lds_forms(SemanticsTable& table, unsigned variant) {
  const auto [atomic, width] = atomic_variants()[variant];
  const std::string_view name = atomic->lds_name;
  const auto add = [&, type = fmt::format("{}{}", atomic->lds_type, width)](std::string_view form, Handler handler) {
    table.add_if_listed(fmt::format("ds_{}{}_{}", name, form, type), handler, variant);
  };
  if (name == "append" || name == "consume") {
    if (width == 32) table.add(fmt::format("ds_{}", name), count_lanes, variant);
  } else if (name == "condxchg32") {
    if (width == 32) table.add("ds_condxchg32_rtn_b64", exchange_marked_words, variant);
  } else if (name.starts_with("wrxchg2")) {
    add("_rtn", name == "wrxchg2" ? exchange_pairs<1> : exchange_pairs<64>);
  } else {
    if (name != "write") add("", update_lanes);
    add("_rtn", update_lanes);
    add("_src2", update_from_lds);
  }
}

}  // namespace

void add_atomic_opcodes(SemanticsTable& table) {
  for (unsigned i = 0; i < atomic_variants().size(); ++i) {
    const auto [atomic, width] = atomic_variants()[i];
    if (!atomic->lds_name.empty()) add_lds_forms(table, i);
    if (atomic->name.empty()) continue;
    table.add(fmt::format("global_atomic_{0}{1} flat_atomic_{0}{1} buffer_atomic_{0}{1}", atomic->name,
                          width == 64 ? "_x2" : ""),
              update_lanes, i);
  }
}

}  // namespace lockstep::interp
