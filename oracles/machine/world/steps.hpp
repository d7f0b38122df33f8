#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "oracles/machine/run/executor.hpp"
#include "oracles/machine/world/layout.hpp"
#include "recompiler/support/flat_map.hpp"

namespace lockstep::machine {

// One run's dealings with a World. Its writes lie over the world's words, which stay as they are.
class WorldSteps final : public Outside {
 public:
  WorldSteps(const spirv::Module& module, const WorldLayout& layout, Executor& executor, World& world, ShaderRun& run);

  void run(const Step& step) override;
  std::uint64_t read(const Place& place, ScalarType type);
  // Sorted by place.
  [[nodiscard]] std::vector<Effect> effects() const;

 private:
  // A word that the run has touched.
  struct Cell {
    Effect value;
    bool is_known = false;  // its bits are set
    bool is_written = false;
    const Step* origin = nullptr;  // of an undefined value
  };
  struct Loaded {
    std::uint64_t bits = 0;
    const Step* origin = nullptr;
  };

  std::uint32_t cell_at(const Place& place);
  void fill(Cell& cell, ScalarType type);
  template <class Visit>
  void for_each_word(const Place& place, ScalarType type, Visit visit);
  Loaded load(const Place& place, ScalarType type);
  void store(const Place& place, ScalarType type, Loaded value);
  void watch(const Step& step, std::uint32_t lane, const Place& place, Access access, bool changes_nothing = false);

  template <class ValueOf>
  void give(const Step& step, ValueOf value_of);
  [[nodiscard]] Loaded operand(const Step& step, std::size_t index, std::uint32_t lane) const;
  std::optional<Place> descriptor(const Step& step, std::uint32_t lane, std::uint32_t word);
  std::optional<Place> address(const Step& step, std::uint32_t lane);
  Loaded sample(const Step& step, std::uint32_t lane);
  Loaded atomic(const Step& step, std::uint32_t lane);
  void run_store(const Step& step);
  void observe(const Step& step);

  const spirv::Module& module_;
  const WorldLayout& layout_;
  Registers& registers_;
  Reports& reports_;
  Races& races_;
  World& world_;
  ShaderRun& run_;
  LaneSet helpers_;
  std::vector<Cell> cells_;
  FlatMap<std::uint32_t> cell_numbers_;  // from 1, by the hash of the place, or the next free number after it
  std::uint32_t last_cell_ = 0;
  std::uint64_t watched_from_ = 0;  // where the first cell lies among the bytes that the races watch
  std::vector<std::uint8_t> observations_;
  std::vector<bool> visited_;
};

}  // namespace lockstep::machine
