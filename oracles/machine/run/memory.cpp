#include "oracles/machine/run/memory.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "oracles/machine/run/storage.hpp"
#include "oracles/machine/run/subgroups.hpp"

namespace lockstep::machine {
namespace {

constexpr std::uint64_t most_variable_bytes = 1ULL << 28;
constexpr unsigned address_bits = 40;  // buffer n starts at (n + 1) << address_bits

bool holds(std::uint64_t whole, std::uint64_t offset, std::uint64_t size) {
  return offset <= whole && size <= whole - offset;
}

const char* verb(Access access) {
  constexpr const char* verbs[] = {"writes", "reads", "atomically writes", "atomically reads"};
  return verbs[static_cast<std::size_t>(access)];
}

bool is_bound(const Region& region) { return region.kind == RegionKind::Buffer || region.kind == RegionKind::Image; }

}  // namespace

Status Memory::prepare(const Program& program, const spirv::Interface& interface, const spirv::Buffers& buffers,
                       std::uint32_t subgroup_size) {
  program_ = &program;
  interface_ = &interface;
  LOCKSTEP_TRY(check_interface(buffers));
  races_.prepare(program.invocations(), subgroup_size, program.narrowest_access);
  views_.assign(program.regions.size() + 1 + buffers.size(), {});
  push_constants_ = interface.push_constants;
  LOCKSTEP_TRY(place_variables());
  watch_buffers(buffers);
  return {};
}

Status Memory::check_interface(const spirv::Buffers& buffers) const {
  const auto inside = [&](std::uint32_t buffer, std::uint64_t offset, std::uint64_t size) {
    return buffer < buffers.size() && holds(buffers[buffer].size(), offset, size);
  };
  for (const spirv::Binding& binding : interface_->bindings) {
    if (!inside(binding.buffer, binding.offset, binding.size)) {
      return bad_input("set {}, binding {} lies outside its buffer", binding.set, binding.binding);
    }
  }
  for (const spirv::AddressSlot& slot : interface_->addresses) {
    const bool fits = slot.holder == spirv::AddressSlot::in_push_constants
                          ? holds(interface_->push_constants.size(), slot.holder_offset, 8)
                          : inside(slot.holder, slot.holder_offset, 8);
    if (!fits || !inside(slot.buffer, slot.offset, 0)) {
      return bad_input("the address at byte {} lies, or points, outside its buffer", slot.holder_offset);
    }
  }
  return {};
}

Status Memory::place_variables() {
  const auto footprint = [&](const Region& region) -> std::uint64_t {
    if (region.kind == RegionKind::Invocation) return std::uint64_t{region.size()} * program_->invocations();
    return region.kind == RegionKind::Workgroup ? region.size() : 0;
  };
  std::uint64_t total = 0;
  for (const Region& region : program_->regions) total += footprint(region);
  if (total > most_variable_bytes) return unsupported("variables of more than {} MiB", most_variable_bytes >> 20);
  fit_storage(variables_, total);
  fit_storage(marks_, total);

  std::uint64_t used = 0;
  for (std::size_t i = 0; i < program_->regions.size(); ++i) {
    const Region& region = program_->regions[i];
    View& view = views_[i] = {.size = region.size(), .writable = region.writable};
    if (region.kind == RegionKind::PushConstants) view.bytes = push_constants_.data();
    if (footprint(region) == 0) continue;
    view.bytes = variables_.data() + used;
    view.marks = marks_.data() + used;
    used += footprint(region);
    if (region.kind == RegionKind::Invocation) {
      view.lane_stride = view.size;
    } else {
      view.memory = SharedMemory::Workgroup;
      view.watched_at = races_.watch(view.size);
    }
  }
  return {};
}

// Views of one buffer may overlap, so it is watched as a whole. One that nothing can write needs no watching.
void Memory::watch_buffers(const spirv::Buffers& buffers) {
  View* whole = views_.data() + program_->regions.size() + 1;
  const auto watch = [&](std::uint32_t buffer) {
    if (whole[buffer].watched_at == unwatched) whole[buffer].watched_at = races_.watch(buffers[buffer].size());
  };
  for (const spirv::AddressSlot& slot : interface_->addresses) {
    whole[slot.buffer].size = buffers[slot.buffer].size();
    whole[slot.buffer].writable = true;
    watch(slot.buffer);
  }
  for (const Region& region : program_->regions) {
    if (is_bound(region) && region.writable && (region.written || program_->writes_any_region)) {
      watch(interface_->bindings[region.binding].buffer);
    }
  }
  for (std::size_t i = 0; i < program_->regions.size(); ++i) {
    const Region& region = program_->regions[i];
    if (!is_bound(region)) continue;
    const spirv::Binding& binding = interface_->bindings[region.binding];
    if (region.kind == RegionKind::Image) views_[i].memory = SharedMemory::Image;
    if (whole[binding.buffer].watched_at != unwatched) {
      views_[i].watched_at = whole[binding.buffer].watched_at + binding.offset;
    }
  }
}

std::uint8_t* Memory::slot_bytes(const spirv::AddressSlot& slot, spirv::Buffers& buffers) {
  Bytes& holder = slot.holder == spirv::AddressSlot::in_push_constants ? push_constants_ : buffers[slot.holder];
  return holder.data() + slot.holder_offset;
}

void Memory::begin_dispatch(spirv::Buffers& buffers) {
  races_.begin_dispatch();
  const std::size_t regions = program_->regions.size();
  for (std::size_t i = 0; i < regions; ++i) {
    if (!is_bound(program_->regions[i])) continue;
    const spirv::Binding& binding = interface_->bindings[program_->regions[i].binding];
    views_[i].bytes = buffers[binding.buffer].data() + binding.offset;
  }
  for (std::size_t i = 0; i < buffers.size(); ++i) views_[regions + 1 + i].bytes = buffers[i].data();
  under_slots_.clear();
  for (const spirv::AddressSlot& slot : interface_->addresses) {
    const std::uint64_t address = ((slot.buffer + 1ULL) << address_bits) + slot.offset;
    std::memcpy(&under_slots_.emplace_back(), slot_bytes(slot, buffers), sizeof address);
    std::memcpy(slot_bytes(slot, buffers), &address, sizeof address);
  }
}

void Memory::end_dispatch(spirv::Buffers& buffers) {
  for (std::size_t i = under_slots_.size(); i-- > 0;) {
    std::memcpy(slot_bytes(interface_->addresses[i], buffers), &under_slots_[i], sizeof(std::uint64_t));
  }
}

std::string Memory::name(const View& view) const {
  const auto index = static_cast<std::size_t>(&view - views_.data());
  if (index > program_->regions.size()) return fmt::format("buffer {}", index - program_->regions.size() - 1);
  const Region& region = program_->regions[index];
  if (!is_bound(region)) return fmt::format("variable %{}", region.variable);
  const spirv::Binding& binding = interface_->bindings[region.binding];
  return fmt::format("set {}, binding {}, element {}", binding.set, binding.binding, binding.element);
}

// Reports the access unless it is harmless. Vulkan always drops a write outside an image.
void Memory::miss(const Step& step, std::uint32_t lane, const View& view, std::uint64_t offset, bool writes) const {
  if (reports_.has("out-of-bounds")) return;
  const auto report = [&](std::string what) {
    reports_.raise({RunStatus::Undefined, "out-of-bounds", std::move(what), &step, lane});
  };
  const char* action = writes ? "writes" : "reads";
  const auto index = static_cast<std::size_t>(&view - views_.data());
  const std::uint32_t bytes = bytes_in_memory(step.type);
  if (index == program_->regions.size()) {
    if (!step.physical) return report(fmt::format("{} through an index that is outside its array", action));
    return report(fmt::format("{} address {:#x}, which is in no buffer or came from an index outside its array", action,
                              registers_.wide(step.operands[0])[lane]));
  }
  const RegionKind kind = step.physical ? RegionKind::Invocation : program_->regions[index].kind;
  if (kind == RegionKind::Unbound) {
    throw Stop{RunStatus::Rejected, nullptr, fmt::format("uses {}, to which no descriptor is bound", name(view)), &step,
               lane};
  }
  if (writes && !view.writable && view.size != 0)
    return report(fmt::format("writes {}, which is read-only", name(view)));
  if (holds(view.size, offset, bytes)) {
    return report(fmt::format("{} {} bytes at the misaligned offset {} of {}", action, bytes, offset, name(view)));
  }
  if (kind == RegionKind::Image && step.kind == StepKind::Store) return;
  if (interface_->robust_buffers && (kind == RegionKind::Buffer || kind == RegionKind::Image)) return;
  if (kind == RegionKind::Image) return report(fmt::format("{} a texel outside the image at {}", action, name(view)));
  if (!step.physical && offset >= nowhere) {
    return report(fmt::format("{} {} through an index that is outside its array", action, name(view)));
  }
  return report(
      fmt::format("{} {} bytes at offset {} of {}, which has {}", action, bytes, offset, name(view), view.size));
}

// Every access to memory finds its place here.
template <class Visit>
void Memory::for_each_place(const Step& step, std::uint32_t bytes, bool writes, Visit visit) {
  reports_.require_defined(registers_, step, step.operands[0], "uses an undefined address");
  reports_.require_defined(registers_, step, step.operands[1], "uses an undefined address");
  const std::uint64_t none = program_->regions.size();
  const auto reach = [&](std::uint32_t lane, View& view, std::uint64_t offset) {
    const bool lands = offset + bytes <= view.size && (offset & (bytes - 1)) == 0 && (!writes || view.writable);
    if (!lands) [[unlikely]]
      miss(step, lane, view, offset, writes);
    visit(lane, Place{lands ? &view : nullptr, offset});
  };
  const std::uint64_t bias = step.y;
  if (!step.physical && step.operands[1] == 0) {
    View& view = views_[std::min<std::uint64_t>(step.x, none)];
    const std::uint32_t* offsets = registers_.narrow(step.operands[0]);
    return registers_.active().for_each([&](std::uint32_t lane) { reach(lane, view, offsets[lane] + bias); });
  }
  registers_.active().for_each([&](std::uint32_t lane) {
    const std::uint64_t pointer = registers_.get(step.operands[0], step.physical, lane);
    std::uint64_t index = std::min<std::uint64_t>(registers_.narrow(step.operands[1])[lane], none);
    if (step.physical) index = none + (pointer >> address_bits);
    reach(lane, views_[index < views_.size() ? index : none], (pointer & ((1ULL << address_bits) - 1)) + bias);
  });
}

inline void Memory::note(const Step& step, std::uint32_t lane, const Place& place, std::uint32_t bytes, Access access,
                         bool changes_nothing) {
  const View& view = *place.view;
  if (view.watched_at == unwatched) return;
  if (!races_.note(view.memory, view.watched_at + place.offset, bytes, access, lane, step.source, changes_nothing)) {
    report_race(step, lane, place, access);
  }
}

void Memory::report_race(const Step& step, std::uint32_t lane, const Place& place, Access access) const {
  const Races::Conflict& conflict = races_.conflict();
  if (reports_.has("race")) return;
  reports_.raise(
      {.kind = "race",
       .what = fmt::format("{} offset {} of {} with no barrier since invocation {}{} {} it", verb(access), place.offset,
                           name(*place.view), conflict.record.lane,
                           conflict.in_earlier_workgroup ? " of another workgroup" : "", verb(conflict.access)),
       .step = &step,
       .lane = lane,
       .rival = conflict.record.source});
}

// Null if the bytes are defined.
inline const Step* Memory::origin_at(const Step& step, const View& view, std::uint64_t at, std::uint32_t bytes) {
  if (view.marks == nullptr) return nullptr;
  std::uint64_t marks = 0;
  std::memcpy(&marks, view.marks + at, bytes);
  if (marks == 0) return nullptr;
  return view.marks[at] == Mark::Undefined ? view.origin : &step;
}

// `origin` is that of the value that is stored, or null.
inline void Memory::carry_mark(const Step& step, std::uint32_t lane, View& view, std::uint64_t at, std::uint32_t bytes,
                               const Step* origin) {
  if (origin != nullptr) [[unlikely]] {
    if (view.marks == nullptr) {
      throw Stop{RunStatus::Undefined, "undefined-value", "stores an undefined value", &step, lane, origin};
    }
    view.origin = origin;
  }
  if (view.marks != nullptr) std::fill_n(view.marks + at, bytes, origin != nullptr ? Mark::Undefined : Mark::Defined);
}

template <class Stored>
void Memory::load_as(const Step& step) {
  using Lane = std::conditional_t<sizeof(Stored) == 8, std::uint64_t, std::uint32_t>;
  auto* result = reinterpret_cast<Lane*>(registers_.narrow(step.result));
  LaneSet undefined = registers_.no_lanes();
  const Step* origin = nullptr;
  for_each_place(step, sizeof(Stored), false, [&](std::uint32_t lane, const Place& place) {
    Stored value = 0;
    if (place.view != nullptr) {
      const std::uint64_t at = place.offset + lane * place.view->lane_stride;
      std::memcpy(&value, place.view->bytes + at, sizeof value);
      note(step, lane, place, sizeof value, Access::Read);
      if (const Step* cause = origin_at(step, *place.view, at, sizeof value)) [[unlikely]] {
        undefined.add(lane);
        origin = origin != nullptr ? origin : cause;
      }
    } else if (reports_.goes_on()) {
      undefined.add(lane);
      origin = &step;
    }
    result[lane] = value;
  });
  registers_.mark(step, undefined, origin);
}

template <class Stored>
void Memory::store_as(const Step& step) {
  const Register from = step.operands[2];
  const LaneSet undefined = registers_.undefined_lanes(from);
  const Step* origin = registers_.origin(from);
  for_each_place(step, sizeof(Stored), true, [&](std::uint32_t lane, const Place& place) {
    if (place.view == nullptr) return;
    const auto value = static_cast<Stored>(registers_.get(from, sizeof(Stored) == 8, lane));
    const std::uint64_t at = place.offset + lane * place.view->lane_stride;
    std::uint8_t* bytes = place.view->bytes + at;
    carry_mark(step, lane, *place.view, at, sizeof value, origin != nullptr && undefined.has(lane) ? origin : nullptr);
    note(step, lane, place, sizeof value, Access::Write, std::memcmp(bytes, &value, sizeof value) == 0);
    std::memcpy(bytes, &value, sizeof value);
  });
}

void Memory::load(const Step& step) {
  switch (bytes_in_memory(step.type)) {
    case 1: return load_as<std::uint8_t>(step);
    case 2: return load_as<std::uint16_t>(step);
    case 4: return load_as<std::uint32_t>(step);
    default: return load_as<std::uint64_t>(step);
  }
}

void Memory::store(const Step& step) {
  switch (bytes_in_memory(step.type)) {
    case 1: return store_as<std::uint8_t>(step);
    case 2: return store_as<std::uint16_t>(step);
    case 4: return store_as<std::uint32_t>(step);
    default: return store_as<std::uint64_t>(step);
  }
}

// Lanes take their turns in ascending order.
void Memory::atomic(const Step& step) {
  const auto kind = AtomicKind{step.variant};
  const bool wide = is_wide(step.type);
  const std::uint32_t bytes = bytes_in_memory(step.type);
  const Register operand = step.operands[2];
  const Register comparator = step.operands[3];
  const LaneSet unknown_operands = registers_.undefined_lanes(operand);
  const LaneSet unknown_comparators = registers_.undefined_lanes(comparator);
  LaneSet undefined = registers_.no_lanes();
  const Step* origin = nullptr;
  for_each_place(step, bytes, kind != AtomicKind::Load, [&](std::uint32_t lane, const Place& place) {
    registers_.set(step.result, wide, lane, 0);
    if (place.view == nullptr) return;
    const std::uint64_t at = place.offset + lane * place.view->lane_stride;
    std::uint64_t before = 0;
    std::memcpy(&before, place.view->bytes + at, bytes);
    registers_.set(step.result, wide, lane, before);
    const Step* cause = origin_at(step, *place.view, at, bytes);
    if (cause != nullptr) {
      undefined.add(lane);
      origin = origin != nullptr ? origin : cause;
    }
    if (kind == AtomicKind::Store || kind == AtomicKind::Exchange) cause = nullptr;
    if (unknown_comparators.has(lane)) cause = registers_.origin(comparator);
    const bool fails = kind == AtomicKind::CompareExchange && before != registers_.get(comparator, wide, lane);
    const bool writes = kind != AtomicKind::Load && (!fails || cause != nullptr);
    note(step, lane, place, bytes, kind == AtomicKind::Load ? Access::AtomicRead : Access::AtomicWrite);
    if (!writes) return;
    carry_mark(step, lane, *place.view, at, bytes, unknown_operands.has(lane) ? registers_.origin(operand) : cause);
    std::uint64_t after = registers_.get(operand, wide, lane);
    if (kind == AtomicKind::Combine) after = combine(step, before, after);
    std::memcpy(place.view->bytes + at, &after, bytes);
  });
  registers_.mark(step, undefined, origin);
}

void Memory::reset(const Step& step) {
  const View& view = views_[step.x];
  const auto clear = [&](std::uint64_t at, std::uint64_t size) {
    std::fill_n(view.bytes + at, size, 0);
    std::fill_n(view.marks + at, size, step.y != 0 ? Mark::Defined : Mark::Uninitialised);
  };
  if (view.lane_stride == 0) return clear(0, view.size);
  if (registers_.all_are_active()) return clear(0, view.size * registers_.invocations());
  registers_.active().for_each([&](std::uint32_t lane) { clear(lane * view.size, view.size); });
}

}  // namespace lockstep::machine
