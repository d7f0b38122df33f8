#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "oracles/machine/program.hpp"
#include "oracles/machine/run/lane_set.hpp"

namespace lockstep::machine {

enum class Access : std::uint8_t { Write, Read, AtomicWrite, AtomicRead };

// Finds accesses that no barrier orders, whichever came first in the run.
//
// A clock ticks at each dispatch, workgroup and barrier. Each granule of memory remembers, for each kind of access, the
// last one and one more that is unordered with it. An access is ordered before a later one if its lane released it by
// a memory barrier, and the two lanes then met at a control barrier. Old records are simply too early to count, so
// nothing is ever cleared.
class Races {
 public:
  struct Record {
    std::uint32_t time = 0;
    std::uint16_t lane = 0;
    std::uint16_t other_lane = 0;  // equals `lane` if there is no other
    spirv::Handle source = spirv::no_instruction;
  };

  struct Conflict {
    Access access = Access::Write;
    Record record;  // whose `lane` is the rival
    bool in_earlier_workgroup = false;
  };

  void prepare(std::uint32_t invocations, std::uint32_t subgroup_size, std::uint32_t granule_bytes);
  // Gives a run of bytes its place among those that are watched.
  std::uint64_t watch(std::uint64_t bytes);

  void begin_dispatch();
  void begin_workgroup() { workgroup_start_ = ++clock_; }
  void barrier(const Step& step, const LaneSet& lanes);

  // False on a race, which conflict() then describes. `changes_nothing` is for a write of the value that is there.
  bool note(SharedMemory memory, std::uint64_t place, std::uint32_t bytes, Access access, std::uint32_t lane,
            spirv::Handle source, bool changes_nothing) {
    const std::uint32_t start = memory == SharedMemory::Workgroup ? workgroup_start_ : dispatch_start_;
    const Record now{clock_, static_cast<std::uint16_t>(lane), static_cast<std::uint16_t>(lane), source};
    for (std::uint64_t at = place >> granule_shift_; at << granule_shift_ < place + bytes; ++at) {
      Granule& granule = granule_at(at);
      if (granule.latest >= start && !check(granule, memory, start, access, now, changes_nothing)) return false;
      Record& own = granule.records[static_cast<std::size_t>(access)];
      own = own.time < start ? now : joined(own, memory, now);
      granule.latest = clock_;
    }
    return true;
  }
  [[nodiscard]] const Conflict& conflict() const { return conflict_; }

 private:
  struct Granule {
    std::uint32_t latest = 0;
    std::array<Record, 4> records;  // by Access
  };
  static constexpr std::size_t page_granules = 256;
  using Page = std::array<Granule, page_granules>;

  // For each lane, the time before which its accesses to one kind of memory are released, or ordered.
  struct Fences {
    std::vector<std::uint32_t> released_to_subgroup;
    std::vector<std::uint32_t> released_to_workgroup;
    std::vector<std::uint32_t> for_subgroup;
    std::vector<std::uint32_t> for_workgroup;
    std::vector<std::uint32_t> for_lane;  // by lane and lane of its subgroup; empty until part of a subgroup meets
  };

  Granule& granule_at(std::uint64_t index) {
    Page*& page = page_table_[index / page_granules];
    if (page == nullptr) [[unlikely]]
      page = take_page();
    return (*page)[index % page_granules];
  }
  Page* take_page();

  [[nodiscard]] bool is_ordered(SharedMemory memory, std::uint32_t time, std::uint32_t earlier,
                                std::uint32_t later) const {
    if (earlier == later) return true;
    const Fences& fences = fences_[static_cast<std::size_t>(memory)];
    if (time < fences.for_workgroup[earlier]) return true;
    if ((earlier ^ later) >= width_) return false;
    return time < fences.for_subgroup[earlier] ||
           (!fences.for_lane.empty() && time < fences.for_lane[earlier * width_ + (later & (width_ - 1))]);
  }

  // The record keeps an earlier workgroup's access for good, and otherwise prefers a lane of another subgroup.
  [[nodiscard]] Record joined(const Record& old, SharedMemory memory, Record now) const {
    if (old.time < workgroup_start_) return old;
    for (const std::uint16_t lane : {old.other_lane, old.lane}) {
      if (std::uint32_t(now.other_lane ^ now.lane) < width_ && !is_ordered(memory, old.time, lane, now.lane))
        now.other_lane = lane;
    }
    return now;
  }

  bool check(const Granule& granule, SharedMemory memory, std::uint32_t start, Access access, const Record& now,
             bool changes_nothing);
  void meet_in_subgroups(Fences& fences, const LaneSet& lanes) const;

  std::uint32_t invocations_ = 0;
  std::uint32_t width_ = 0;
  std::uint32_t granule_shift_ = 0;
  std::uint32_t clock_ = 0;
  std::uint32_t dispatch_start_ = 0;
  std::uint32_t workgroup_start_ = 0;
  std::array<Fences, 3> fences_;  // by SharedMemory
  std::vector<Page*> page_table_;
  std::vector<std::unique_ptr<Page>> pages_;
  std::size_t pages_in_use_ = 0;
  Conflict conflict_;
};

}  // namespace lockstep::machine
