#pragma once

#include <array>
#include <vector>

#include "recompiler/spirv/emitter/plan.hpp"
#include "recompiler/spirv/emitter/writer.hpp"

namespace lockstep::spirv::emitter {

// Orders all memory accesses of the host workgroup or subgroup. For a workgroup, flow must be uniform.
void emit_barrier(FunctionWriter& code, spv::Scope scope);

// Where an invocation stands in the guest dispatch, and the cross-lane operations of a native wave.
class Lanes {
 public:
  Lanes(FunctionWriter& code, const Mapping& mapping);  // at the start of the function

  [[nodiscard]] Id invocation() const { return invocation_; }
  [[nodiscard]] Id lane() const { return lane_; }
  [[nodiscard]] Id own_bit() const { return own_bit_; }  // within its half of a mask
  Id host_wave();
  Id guest_wave();
  Id guest_group(std::uint32_t axis);
  Id lane_bit(Id low, Id high);

  Id ballot(Id condition);
  Id shuffle(Id value, Id source_lane);

 private:
  Id host_group(std::uint32_t axis);
  Id first_in_subgroup();

  FunctionWriter& code_;
  const Mapping& mapping_;
  Id invocation_;
  Id lane_;
  Id own_bit_;
};

// Cross-lane work through workgroup memory: all lanes send, the caller places one host barrier, all lanes receive.
// Each slot has two sides and changes side on every use. A side is thus written again only after the barrier of the
// use in between, which no lane passes before it has read, so one barrier is enough.
class Exchange {
 public:
  Exchange(FunctionWriter& code, Lanes& lanes, const Plan& plan);  // at the start of the function

  [[nodiscard]] std::uint32_t bytes() const { return 4 * words_; }

  void send_ballot(std::uint32_t slot, Id condition);
  Id receive_ballot(std::uint32_t slot);
  void send_shuffle(std::uint32_t slot, Id value);
  Id receive_shuffle(std::uint32_t slot, Id source_lane);

  // Whether the condition holds anywhere in the workgroup. Places its own barrier.
  Id vote(Id condition);

 private:
  // Words whose two sides lie next to each other.
  struct Slot {
    Id base = 0;
    Variable side;
  };
  // A slot that lanes add to. It is never cleared: each lane remembers the totals that it last saw, and subtracts.
  struct Tally {
    Slot slot;
    std::vector<std::array<Variable, 2>> seen;  // for each word: on this side, and on the other
  };

  Slot add_slot(std::uint32_t words, bool for_each_wave);
  Tally add_tally(std::uint32_t words, bool for_each_wave);
  Id pointer(const Slot& slot, Id word);
  void change_side(const Slot& slot);
  void add(const Tally& tally, Id word, Id amount);
  std::array<Id, 2> take_sums(const Tally& tally);

  FunctionWriter& code_;
  Lanes& lanes_;
  const Mapping& mapping_;
  std::uint32_t words_ = 0;
  Id array_ = 0;
  Tally votes_;
  std::vector<Tally> ballots_;
  std::vector<Slot> shuffles_;
};

}  // namespace lockstep::spirv::emitter
