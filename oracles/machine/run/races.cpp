#include "oracles/machine/run/races.hpp"

#include <algorithm>

#include "oracles/machine/run/stop.hpp"
#include "oracles/machine/run/storage.hpp"

namespace lockstep::machine {
namespace {

constexpr std::size_t most_pages = 80'000;  // about 1 GiB

bool writes(Access access) { return access == Access::Write || access == Access::AtomicWrite; }
bool is_atomic(Access access) { return access >= Access::AtomicWrite; }

}  // namespace

void Races::prepare(std::uint32_t invocations, std::uint32_t subgroup_size, std::uint32_t granule_bytes) {
  invocations_ = invocations;
  width_ = subgroup_size;
  granule_shift_ = static_cast<std::uint32_t>(std::countr_zero(granule_bytes));
  page_table_.clear();
  // What this program needs is known only as it runs, so the last one stands for it.
  if (!is_worth_keeping(pages_.size() * sizeof(Page), pages_in_use_ * sizeof(Page))) pages_.resize(pages_in_use_);
  pages_in_use_ = 0;
  for (Fences& fences : fences_) {
    for (auto* times :
         {&fences.released_to_subgroup, &fences.released_to_workgroup, &fences.for_subgroup, &fences.for_workgroup}) {
      times->assign(invocations, 0);
    }
    fences.for_lane.clear();
  }
}

std::uint64_t Races::watch(std::uint64_t bytes) {
  const std::uint64_t page_bytes = page_granules << granule_shift_;
  const std::uint64_t place = page_table_.size() * page_bytes;
  page_table_.resize(page_table_.size() + round_up(bytes, page_bytes) / page_bytes);
  return place;
}

// Fuel keeps one dispatch below 2^31 ticks.
void Races::begin_dispatch() {
  if (clock_ >= 0x80000000) {
    for (const std::unique_ptr<Page>& page : pages_) page->fill({});
    const std::size_t watched = page_table_.size();
    prepare(invocations_, width_, 1U << granule_shift_);
    page_table_.resize(watched);
    clock_ = 0;
  }
  dispatch_start_ = ++clock_;
}

Races::Page* Races::take_page() {
  if (pages_in_use_ == most_pages) throw Stop{RunStatus::Unsupported, nullptr, "too much memory to watch for races"};
  if (pages_in_use_ == pages_.size()) pages_.push_back(std::make_unique<Page>());
  return pages_[pages_in_use_++].get();
}

void Races::barrier(const Step& step, const LaneSet& lanes) {
  const std::uint32_t now = ++clock_;
  const auto release = [&](std::vector<std::uint32_t>& times) {
    if (static_cast<Reach>(step.x) == Reach::Workgroup) return std::fill(times.begin(), times.end(), now);
    lanes.for_each([&](std::uint32_t lane) { times[lane] = now; });
  };
  for (std::size_t memory = 0; memory < fences_.size(); ++memory) {
    Fences& fences = fences_[memory];
    if ((step.y >> memory & 1) != 0) {
      if (Reach{step.variant} >= Reach::Subgroup) release(fences.released_to_subgroup);
      if (Reach{step.variant} >= Reach::Workgroup) release(fences.released_to_workgroup);
    }
    if (static_cast<Reach>(step.x) == Reach::Subgroup) meet_in_subgroups(fences, lanes);
    if (static_cast<Reach>(step.x) == Reach::Workgroup) {
      fences.for_subgroup = fences.released_to_subgroup;
      fences.for_workgroup = fences.released_to_workgroup;
    }
  }
}

void Races::meet_in_subgroups(Fences& fences, const LaneSet& lanes) const {
  for (std::uint32_t first = 0; first < invocations_; first += width_) {
    const std::uint64_t present = lanes.slice(first, width_);
    const std::uint32_t size = std::min(width_, invocations_ - first);
    if (static_cast<std::uint32_t>(std::popcount(present)) == size) {
      std::copy_n(&fences.released_to_subgroup[first], size, &fences.for_subgroup[first]);
      continue;
    }
    for (std::uint64_t earlier = present; earlier != 0; earlier &= earlier - 1) {
      const std::uint32_t lane = first + static_cast<std::uint32_t>(std::countr_zero(earlier));
      const std::uint32_t released = fences.released_to_subgroup[lane];
      if (released <= fences.for_subgroup[lane]) continue;
      fences.for_lane.resize(std::size_t{invocations_} * width_);
      std::uint32_t* row = &fences.for_lane[std::size_t{lane} * width_];
      for (std::uint64_t later = present; later != 0; later &= later - 1) row[std::countr_zero(later)] = released;
    }
  }
}

bool Races::check(const Granule& granule, SharedMemory memory, std::uint32_t start, Access access, const Record& now,
                  bool changes_nothing) {
  for (const Access earlier : {Access::Write, Access::Read, Access::AtomicWrite, Access::AtomicRead}) {
    const Record& record = granule.records[static_cast<std::size_t>(earlier)];
    if (record.time < start || (!writes(access) && !writes(earlier)) || (is_atomic(access) && is_atomic(earlier)))
      continue;
    if (changes_nothing && earlier == Access::Write && record.source == now.source) continue;
    const bool in_earlier_workgroup = record.time < workgroup_start_;
    for (const std::uint16_t lane : {record.lane, record.other_lane}) {
      if (!in_earlier_workgroup && is_ordered(memory, record.time, lane, now.lane)) continue;
      conflict_ = {earlier, {record.time, lane, lane, record.source}, in_earlier_workgroup};
      return false;
    }
  }
  return true;
}

}  // namespace lockstep::machine
