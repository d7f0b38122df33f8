#pragma once

#include <optional>
#include <vector>

#include "oracles/interpreter/interpreter.hpp"
#include "oracles/interpreter/tracked_memory.hpp"

namespace lockstep::interp {

class Leeway;

// What the waves of a run share.
struct Dispatch {
  Dispatch(const Shader& program, const Memory& initial, const Options& settings);
  Dispatch(const Dispatch&) = delete;  // the memories point at the clock
  Dispatch& operator=(const Dispatch&) = delete;

  struct Place {
    TrackedMemory* memory = nullptr;
    std::size_t offset = 0;
  };
  // Stops the run at an address that no region maps.
  Place locate(u64 address) {
    if (address - last_found_.address >= last_found_.size) find_region(address);
    return {last_found_.memory, address - last_found_.address};
  }

  const Shader& shader;
  const Options& options;
  Clock clock;
  std::vector<TrackedMemory> regions;
  TrackedMemory lds;
  Leeway* leeway = nullptr;  // only in a LenientRun

  struct Progress {
    u64 group = 0;
    u64 work = 0;  // roughly in operations on one lane
    u64 stored_words = 0;
    u64 control_steps = 0;  // in this group
    u64 most_control_steps = 0;
    std::optional<Writer> watched_writer;
  } progress;

 private:
  struct Mapping {
    u64 address = 0;
    u64 size = 0;
    TrackedMemory* memory = nullptr;
  };

  void find_region(u64 address);

  std::vector<std::size_t> by_address_;
  Mapping last_found_;
};

}  // namespace lockstep::interp
