#include "oracles/machine/run/subgroups.hpp"

#include <algorithm>

namespace lockstep::machine {
namespace {

// Calls visit(first lane, active lanes from there) for each run of `width` lanes that has an active one.
template <class Visit>
void for_each_cluster(const Registers& registers, std::uint32_t width, Visit visit) {
  for (std::uint32_t first = 0; first < registers.invocations(); first += width) {
    if (const std::uint64_t active = registers.active().slice(first, width); active != 0) visit(first, active);
  }
}

std::uint32_t lowest(std::uint64_t lanes) { return static_cast<std::uint32_t>(std::countr_zero(lanes)); }

void add_lanes(LaneSet& set, std::uint32_t first, std::uint64_t lanes) { set.bits[first / 64] |= lanes << first % 64; }

void fill_cluster(const Step& step, Registers& registers, std::uint32_t first, std::uint32_t width,
                  std::uint32_t value) {
  std::fill_n(registers.narrow(registers.destination(step)) + first, std::min(width, registers.invocations() - first),
              value);
}

}  // namespace

std::uint64_t combine(const Step& step, std::uint64_t left, std::uint64_t right) {
  alignas(64) const std::array<std::uint64_t, lane_block> a{left};
  alignas(64) const std::array<std::uint64_t, lane_block> b{right};
  alignas(64) std::array<std::uint64_t, lane_block> out;
  step.kernel.compute(out.data(), a.data(), b.data(), nullptr, lane_block);
  return is_wide(step.type) ? out[0] : static_cast<std::uint32_t>(out[0]);
}

void run_first_lane(const Step& step, Registers& registers, std::uint32_t width) {
  for_each_cluster(registers, width, [&](std::uint32_t first, std::uint64_t active) {
    fill_cluster(step, registers, first, width, lowest(active));
  });
  registers.commit(step);
  registers.mark_defined(step);
}

void run_ballot(const Step& step, Registers& registers, std::uint32_t width) {
  const LaneSet voted = registers.lanes_where(step.operands[0]);
  const LaneSet unknown = registers.undefined_lanes(step.operands[0]);
  LaneSet undefined = registers.no_lanes();
  for_each_cluster(registers, width, [&](std::uint32_t first, std::uint64_t active) {
    const auto word = [&](const LaneSet& set) {
      return static_cast<std::uint32_t>(set.slice(first, width) >> 32 * step.x);
    };
    fill_cluster(step, registers, first, width, word(voted));
    if (word(unknown) != 0) add_lanes(undefined, first, active);
  });
  registers.commit(step);
  registers.mark(step, undefined, registers.origin(step.operands[0]));
}

void run_shuffle(const Step& step, Registers& registers, std::uint32_t width) {
  const bool wide = is_wide(step.type);
  const Register value = step.operands[0];
  const std::uint32_t* source = registers.narrow(step.operands[1]);
  const LaneSet unknown = registers.undefined_lanes(value);
  LaneSet undefined = registers.undefined_lanes(step.operands[1]);
  const Step* origin = undefined.empty() ? nullptr : registers.origin(step.operands[1]);
  for_each_cluster(registers, width, [&](std::uint32_t first, std::uint64_t active) {
    const std::uint64_t usable = active & ~unknown.slice(first, width);
    for (std::uint64_t rest = active; rest != 0; rest &= rest - 1) {
      const std::uint32_t lane = first + lowest(rest);
      const std::uint32_t from = source[lane];
      if (from < width && (usable >> from & 1) != 0) {
        registers.set(step.result, wide, lane, registers.get(value, wide, first + from));
        continue;
      }
      registers.set(step.result, wide, lane, 0);
      undefined.add(lane);
      if (origin == nullptr) origin = from < width && (active >> from & 1) != 0 ? registers.origin(value) : &step;
    }
  });
  if (step.x != 0) {
    for_each_cluster(registers, step.x, [&](std::uint32_t first, std::uint64_t active) {
      for (std::uint64_t rest = active; rest != 0; rest &= rest - 1) {
        if (source[first + lowest(rest)] == source[first + lowest(active)]) continue;
        add_lanes(undefined, first, active);
        if (origin == nullptr) origin = &step;
      }
    });
  }
  registers.mark(step, undefined, origin);
}

void run_scan(const Step& step, Registers& registers) {
  const bool wide = is_wide(step.type);
  const auto kind = ScanKind{step.variant};
  const LaneSet unknown = registers.undefined_lanes(step.operands[0]);
  LaneSet undefined = registers.no_lanes();
  for_each_cluster(registers, step.x, [&](std::uint32_t first, std::uint64_t active) {
    std::uint64_t total = registers.get(step.operands[1], wide, 0);
    for (std::uint64_t rest = active; rest != 0; rest &= rest - 1) {
      const std::uint32_t lane = first + lowest(rest);
      const std::uint64_t own = registers.get(step.operands[0], wide, lane);
      const std::uint64_t before = total;
      total = rest == active ? own : combine(step, total, own);
      registers.set(step.result, wide, lane, kind == ScanKind::Exclusive ? before : total);
    }
    for (std::uint64_t rest = active; kind == ScanKind::Reduce && rest != 0; rest &= rest - 1) {
      registers.set(step.result, wide, first + lowest(rest), total);
    }
    if (const std::uint64_t bad = unknown.slice(first, step.x); bad != 0) {
      const std::uint64_t onwards = ~0ULL << lowest(bad) << (kind == ScanKind::Exclusive ? 1 : 0);
      add_lanes(undefined, first, kind == ScanKind::Reduce ? active : active & onwards);
    }
  });
  registers.mark(step, undefined, registers.origin(step.operands[0]));
}

}  // namespace lockstep::machine
