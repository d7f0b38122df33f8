#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "oracles/machine/run/races.hpp"
#include "oracles/machine/run/registers.hpp"
#include "oracles/machine/run/stop.hpp"
#include "recompiler/spirv/interface.hpp"

namespace lockstep::machine {

// All that a dispatch reaches through pointers. Findings go to the Reports.
class Memory {
 public:
  Memory(Registers& registers, Reports& reports) : registers_(registers), reports_(reports) {}

  // Both arguments must outlive the dispatches. `buffers` gives only sizes.
  Status prepare(const Program& program, const spirv::Interface& interface, const spirv::Buffers& buffers,
                 std::uint32_t subgroup_size);
  void begin_dispatch(spirv::Buffers& buffers);
  void end_dispatch(spirv::Buffers& buffers);
  void begin_workgroup() { races_.begin_workgroup(); }

  void load(const Step& step);
  void store(const Step& step);
  void atomic(const Step& step);
  void reset(const Step& step);
  void barrier(const Step& step) { races_.barrier(step, registers_.active()); }
  Races& races() { return races_; }

 private:
  enum class Mark : std::uint8_t { Defined, Uninitialised, Undefined };
  static constexpr std::uint64_t unwatched = ~0ULL;

  // A region, or a whole buffer as physical addresses see it.
  struct View {
    std::uint8_t* bytes = nullptr;
    Mark* marks = nullptr;  // one for each byte, in memory that can be undefined
    std::uint64_t size = 0;
    std::uint64_t lane_stride = 0;
    std::uint64_t watched_at = unwatched;
    SharedMemory memory = SharedMemory::Buffer;
    bool writable = false;
    const Step* origin = nullptr;  // of the undefined value that was last stored in it
  };

  // Where one lane's access lands. The view is null if robustness drops the access.
  struct Place {
    View* view;
    std::uint64_t offset;
  };

  Status check_interface(const spirv::Buffers& buffers) const;
  Status place_variables();
  void watch_buffers(const spirv::Buffers& buffers);
  [[nodiscard]] std::uint8_t* slot_bytes(const spirv::AddressSlot& slot, spirv::Buffers& buffers);

  template <class Visit>
  void for_each_place(const Step& step, std::uint32_t bytes, bool writes, Visit visit);
  void miss(const Step& step, std::uint32_t lane, const View& view, std::uint64_t offset, bool writes) const;
  void note(const Step& step, std::uint32_t lane, const Place& place, std::uint32_t bytes, Access access,
            bool changes_nothing = false);
  void report_race(const Step& step, std::uint32_t lane, const Place& place, Access access) const;
  [[nodiscard]] std::string name(const View& view) const;
  static const Step* origin_at(const Step& step, const View& view, std::uint64_t at, std::uint32_t bytes);
  static void carry_mark(const Step& step, std::uint32_t lane, View& view, std::uint64_t at, std::uint32_t bytes,
                         const Step* origin);
  template <class Stored>
  void load_as(const Step& step);
  template <class Stored>
  void store_as(const Step& step);

  Registers& registers_;
  Reports& reports_;
  const Program* program_ = nullptr;
  const spirv::Interface* interface_ = nullptr;
  Races races_;
  std::vector<View> views_;  // the regions; an empty one for all that is nowhere; the buffers
  Bytes variables_;
  std::vector<Mark> marks_;
  Bytes push_constants_;
  std::vector<std::uint64_t> under_slots_;
};

}  // namespace lockstep::machine
