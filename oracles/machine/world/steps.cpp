#include "oracles/machine/world/steps.hpp"

#include <algorithm>
#include <bit>

#include "oracles/machine/run/subgroups.hpp"
#include "oracles/machine/world/texels.hpp"

namespace lockstep::machine {
namespace {

constexpr std::size_t most_cells = 1 << 19;         // with the world's own words, about 150 MiB
constexpr std::size_t cells_watched_at_once = 256;  // whole pages of Races, whatever its granule
constexpr std::uint8_t most_observations = 3;

}  // namespace

WorldSteps::WorldSteps(const spirv::Module& module, const WorldLayout& layout, Executor& executor, World& world,
                       ShaderRun& run)
    : module_(module),
      layout_(layout),
      registers_(executor.registers()),
      reports_(executor.reports()),
      races_(executor.races()),
      world_(world),
      run_(run),
      helpers_(registers_.no_lanes()),
      watched_from_(races_.watch(0)),
      observations_(layout.comparisons),
      visited_(layout.labels.size()) {
  if (layout.stage != Stage::Fragment) return;
  const std::uint64_t helper = read({Space::Helper}, ScalarType::Int32);
  if (helper < registers_.invocations()) helpers_.add(static_cast<std::uint32_t>(helper));
}

std::uint32_t WorldSteps::cell_at(const Place& place) {
  if (last_cell_ < cells_.size() && cells_[last_cell_].value.place == place) return last_cell_;
  for (std::uint64_t key = PlaceHash{}(place);; ++key) {
    std::uint32_t& number = cell_numbers_[key];
    if (number == 0) {
      if (cells_.size() == most_cells) {
        throw Stop{RunStatus::TimedOut, nullptr, fmt::format("the run touches more than {} words", most_cells)};
      }
      if (cells_.size() % cells_watched_at_once == 0) races_.watch(4 * cells_watched_at_once);
      cells_.push_back({.value = {.place = place}});
      number = static_cast<std::uint32_t>(cells_.size());
    }
    if (cells_[number - 1].value.place == place) return last_cell_ = number - 1;
  }
}

void WorldSteps::fill(Cell& cell, ScalarType type) {
  if (cell.is_known) return;
  cell.is_known = true;
  cell.value.bits = world_.word(cell.value.place, type);
  run_.reads.push_back({cell.value.place, type, cell.value.bits});
}

// Calls visit(cell number, first byte in the word, bytes, bytes of the scalar before them). Any alignment will do.
template <class Visit>
void WorldSteps::for_each_word(const Place& place, ScalarType type, Visit visit) {
  Place word = place;
  for (std::uint32_t done = 0; done < bytes_in_memory(type);) {
    const auto first = static_cast<std::uint32_t>((place.offset + done) % 4);
    const std::uint32_t bytes = std::min(4 - first, bytes_in_memory(type) - done);
    word.offset = place.offset + done - first;
    visit(cell_at(word), first, bytes, done);
    done += bytes;
  }
}

WorldSteps::Loaded WorldSteps::load(const Place& place, ScalarType type) {
  Loaded loaded;
  for_each_word(place, type, [&](std::uint32_t number, std::uint32_t first, std::uint32_t bytes, std::uint32_t done) {
    Cell& cell = cells_[number];
    // A high half that is still undrawn must not be taken for the start of another 64-bit scalar.
    fill(cell, done == 0 ? type : ScalarType::Int32);
    loaded.bits |= (cell.value.bits >> 8 * first & ((1ULL << 8 * bytes) - 1)) << 8 * done;
    if (cell.origin != nullptr) loaded.origin = cell.origin;
  });
  if (type == ScalarType::Bool) loaded.bits &= 1;
  return loaded;
}

std::uint64_t WorldSteps::read(const Place& place, ScalarType type) { return load(place, type).bits; }

void WorldSteps::store(const Place& place, ScalarType type, Loaded value) {
  for_each_word(place, type, [&](std::uint32_t number, std::uint32_t first, std::uint32_t bytes, std::uint32_t done) {
    Cell& cell = cells_[number];
    if (bytes < 4 && is_memory(place.space)) fill(cell, is_wide(type) ? ScalarType::Int32 : type);
    const auto mask = static_cast<std::uint32_t>(((1ULL << 8 * bytes) - 1) << 8 * first);
    const auto bits = static_cast<std::uint32_t>(value.bits >> 8 * done << 8 * first);
    if (bytes == 4 || value.origin != nullptr) cell.origin = value.origin;
    cell.value = {cell.value.place, type, (cell.value.bits & ~mask) | (bits & mask), cell.origin != nullptr, done == 4};
    cell.is_known = cell.is_written = true;
  });
}

void WorldSteps::watch(const Step& step, std::uint32_t lane, const Place& place, Access access, bool changes_nothing) {
  if (helpers_.has(lane) || reports_.has("race")) return;
  const SharedMemory memory = place.space == Space::Texel ? SharedMemory::Image : SharedMemory::Buffer;
  for_each_word(place, step.type, [&](std::uint32_t number, std::uint32_t first, std::uint32_t bytes, std::uint32_t) {
    const std::uint64_t at = watched_from_ + 4ULL * number + first;
    if (races_.note(memory, at, bytes, access, lane, step.source, changes_nothing)) return;
    const Races::Record& rival = races_.conflict().record;
    reports_.raise(
        {.kind = "race",
         .what = fmt::format("reaches {} with no barrier since invocation {} did", describe(place), rival.lane),
         .step = &step,
         .lane = lane,
         .rival = rival.source});
  });
}

template <class ValueOf>
void WorldSteps::give(const Step& step, ValueOf value_of) {
  LaneSet undefined = registers_.no_lanes();
  const Step* origin = nullptr;
  for (const Register from : step.operands) {
    if (registers_.origin(from) == nullptr) continue;
    const LaneSet lanes = registers_.undefined_lanes(from);
    if (!lanes.empty()) origin = registers_.origin(from);
    undefined |= lanes;
  }
  registers_.active().for_each([&](std::uint32_t lane) {
    const Loaded value = value_of(lane);
    registers_.set(step.result, is_wide(step.type), lane, value.bits);
    if (value.origin == nullptr) return;
    undefined.add(lane);
    origin = value.origin;
  });
  registers_.mark(step, undefined, origin);
}

WorldSteps::Loaded WorldSteps::operand(const Step& step, std::size_t index, std::uint32_t lane) const {
  const Register from = step.operands[index];
  const bool is_undefined = registers_.origin(from) != nullptr && registers_.undefined_lanes(from).has(lane);
  return {registers_.get(from, is_wide(step.type), lane), is_undefined ? registers_.origin(from) : nullptr};
}

std::optional<Place> WorldSteps::descriptor(const Step& step, std::uint32_t lane, std::uint32_t word) {
  const std::uint32_t number = word / most_descriptors;
  if (number == 0 || number >= layout_.places.size() || word == nowhere) {
    reports_.raise({RunStatus::Undefined, "out-of-bounds", "uses a descriptor outside its array", &step, lane});
    return std::nullopt;
  }
  Place place = layout_.places[number];
  place.element = word % most_descriptors;
  return place;
}

std::optional<Place> WorldSteps::address(const Step& step, std::uint32_t lane) {
  const std::uint64_t offset = registers_.get(step.operands[0], step.physical, lane);
  if (offset == (step.physical ? 0 : nowhere)) {
    reports_.raise(
        {RunStatus::Undefined, "out-of-bounds", "uses a null address, or an index outside its array", &step, lane});
    return std::nullopt;
  }
  std::optional<Place> place = Place{Space::Address};
  if (!step.physical) place = descriptor(step, lane, registers_.narrow(step.operands[1])[lane]);
  if (place) place->offset = offset + step.y;
  return place;
}

WorldSteps::Loaded WorldSteps::sample(const Step& step, std::uint32_t lane) {
  const auto word = [&](std::size_t index) { return registers_.narrow(step.operands[index])[lane]; };
  std::optional<Place> image = descriptor(step, lane, word(0));
  const std::optional<Place> sampler = word(1) == 0 ? Place{} : descriptor(step, lane, word(1));
  if (!image || !sampler) return {0, &step};
  image->space = Space::ImageStyle;
  const std::uint64_t choice = read(*image, ScalarType::Int32);
  const auto style = static_cast<TexelStyle>(choice % texel_styles);
  if (style == TexelStyle::Flat) {
    image->space = Space::ImageColour;
    image->offset = std::uint64_t{TexelKey::channel_bytes} * step.x;
    return load(*image, step.type);
  }
  const std::uint64_t lookup = mix(PlaceHash{}(*image) + 3 * PlaceHash{}(*sampler) + (choice << 32 | word(3)));
  const auto phase = std::bit_cast<double>(registers_.wide(step.operands[2])[lane]);
  return {synthetic_texel(style, mix(lookup + step.x), phase, step.type == ScalarType::Float32)};
}

// A helper changes nothing, and its result is undefined.
WorldSteps::Loaded WorldSteps::atomic(const Step& step, std::uint32_t lane) {
  const auto kind = AtomicKind{step.variant};
  const std::optional<Place> place = helpers_.has(lane) ? std::nullopt : address(step, lane);
  if (!place) return {0, &step};
  watch(step, lane, *place, kind == AtomicKind::Load ? Access::AtomicRead : Access::AtomicWrite);
  const Loaded before = load(*place, step.type);
  if (kind == AtomicKind::Load) return before;
  Loaded after = operand(step, 2, lane);
  if (kind == AtomicKind::Combine) after.bits = combine(step, before.bits, after.bits);
  if (kind == AtomicKind::CompareExchange) {
    const Loaded comparator = operand(step, 3, lane);
    if (before.bits != comparator.bits) after = before;
    if (comparator.origin != nullptr) after.origin = comparator.origin;
  }
  if (kind > AtomicKind::Exchange && before.origin != nullptr) after.origin = before.origin;
  store(*place, step.type, after);
  return before;
}

void WorldSteps::run_store(const Step& step) {
  (registers_.active() - helpers_).for_each([&](std::uint32_t lane) {
    const std::optional<Place> place = address(step, lane);
    if (!place) return;
    const Loaded value = operand(step, 2, lane);
    const Place word{place->space, place->set, place->binding, place->element, place->offset / 4 * 4};
    const bool repeats = cells_[cell_at(word)].is_written && load(*place, step.type).bits == value.bits;
    watch(step, lane, *place, Access::Write, repeats);
    store(*place, step.type, value);
  });
}

// The first and the last lane, since a bounds check often passes in one and fails in the other.
void WorldSteps::observe(const Step& step) {
  if (observations_[step.x] == most_observations) return;
  const LaneSet lanes = registers_.active() - helpers_;
  if (lanes.empty()) return;
  ++observations_[step.x];
  const auto keep = [&](std::uint32_t lane) {
    const Comparison seen{step.source,
                          module_.at(step.source).opcode,
                          step.type,
                          step.y,
                          lane,
                          operand(step, 0, lane).bits,
                          operand(step, 1, lane).bits};
    const bool is_repeat = lane != lanes.first() && run_.comparisons.back().left == seen.left &&
                           run_.comparisons.back().right == seen.right;
    if (!is_repeat) run_.comparisons.push_back(seen);
  };
  std::uint32_t last = 0;
  lanes.for_each([&](std::uint32_t lane) { last = lane; });
  keep(lanes.first());
  if (last != lanes.first()) keep(last);
}

void WorldSteps::run(const Step& step) {
  const auto of_invocation = [&](std::uint32_t invocation) {
    Place place = layout_.places[step.x];
    place.element = invocation;
    return place;
  };
  if (step.world_op == WorldOp::Store || step.world_op == WorldOp::Atomic) {
    reports_.require_defined(registers_, step, step.operands[0], "uses an undefined address");
    reports_.require_defined(registers_, step, step.operands[1], "uses an undefined address");
  }
  switch (step.world_op) {
    case WorldOp::Input:
      return give(step, [&](std::uint32_t lane) { return load(of_invocation(lane & step.y), step.type); });
    case WorldOp::IsHelper: return give(step, [&](std::uint32_t lane) { return Loaded{helpers_.has(lane)}; });
    case WorldOp::Query:
      return give(step, [&](std::uint32_t lane) {
        const std::optional<Place> of = descriptor(step, lane, registers_.narrow(step.operands[0])[lane]);
        if (!of) return Loaded{0, &step};
        return load({static_cast<Space>(step.x), of->set, of->binding, of->element, step.y}, step.type);
      });
    case WorldOp::Sample: return give(step, [&](std::uint32_t lane) { return sample(step, lane); });
    case WorldOp::Load:
      return give(step, [&](std::uint32_t lane) {
        const std::optional<Place> place = address(step, lane);
        if (!place) return Loaded{0, &step};
        if (place->space != Space::PushConstant) watch(step, lane, *place, Access::Read);
        return load(*place, step.type);
      });
    case WorldOp::Store: return run_store(step);
    case WorldOp::Atomic: return give(step, [&](std::uint32_t lane) { return atomic(step, lane); });
    case WorldOp::Output:
      return (registers_.active() - helpers_).for_each([&](std::uint32_t lane) {
        store(of_invocation(lane), step.type, operand(step, 0, lane));
      });
    case WorldOp::Discard:
      (registers_.active() - helpers_).for_each([&](std::uint32_t lane) {
        store({.space = Space::Discard, .element = lane}, ScalarType::Int32, {1});
      });
      helpers_ |= registers_.active();
      return;
    case WorldOp::Observe: return observe(step);
    case WorldOp::Visit:
      if (visited_[step.x] || (registers_.active() - helpers_).empty()) return;
      visited_[step.x] = true;
      run_.blocks.push_back(layout_.labels[step.x]);
  }
}

std::vector<Effect> WorldSteps::effects() const {
  std::vector<Effect> effects;
  for (const Cell& cell : cells_) {
    if (cell.is_written) effects.push_back(cell.value);
  }
  std::sort(effects.begin(), effects.end(), [](const Effect& a, const Effect& b) { return a.place < b.place; });
  return effects;
}

}  // namespace lockstep::machine
