#pragma once

#include <array>
#include <optional>
#include <vector>

#include "oracles/interpreter/leeway.hpp"
#include "oracles/interpreter/semantics.hpp"

namespace lockstep::interp {

// Finds all that a vector instruction may give in one lane: for each value that its operands may have, in each way
// that it may deviate itself.
class LenientAlu {
 public:
  // `shape` is the instruction's Lane, whatever its operands. For a packed opcode, the types are those of one half.
  LenientAlu(Leeway& leeway, const Wave& wave, const Lane& shape, const std::array<OperandType, 3>& sources,
             OperandType result);

  [[nodiscard]] bool deviates() const { return kinds_ != 0 || bound_.has_value() || ways_.size() > 1; }
  // `lane` holds the operands, and `due` is the interpreter's own result after omod and clamp, with its flag.
  OpenResult open_bits(const Lane& lane, std::array<u64, 3> open, u64 due, bool due_flag);
  [[nodiscard]] u64 evaluations() const { return evaluations_; }

 private:
  // One way to carry the instruction out.
  struct Way {
    FloatMode mode;
    Function function = nullptr;
    bool overrides_denormals = false;  // even those of an opcode that ignores the mode
  };
  // A result, or one half of it, as it is collected.
  struct Outcomes {
    Allowed allowed;
    unsigned first_bit = 0;
    unsigned kinds = 0;
    bool due_flag = false;
    bool flag_open = false;
  };

  void list_ways(const FloatMode& mode, bool unpinned);
  [[nodiscard]] std::optional<Leeway::Values> operand_values(unsigned i, Marked x) const;
  [[nodiscard]] bool only_copies(const Lane& lane, const std::array<u64, 3>& open, Marked result) const;
  void try_operands(Lane lane, const std::array<u64, 3>& open, Outcomes& outcomes);
  void try_ways(Lane lane, Outcomes& outcomes);
  void add_neighbours(const Lane& lane, u64 x, Outcomes& outcomes) const;
  void add_unflushed_operands(const Lane& lane, Outcomes& outcomes) const;
  void add_near_ties(const Lane& lane, u64 x, Outcomes& outcomes) const;
  void add_modified(u64 x, Outcomes& outcomes) const;

  Leeway& leeway_;
  const Step& step_;
  const Semantics& semantics_;
  const FloatMode& mode_;
  std::array<unsigned, 3> source_widths_{};
  std::array<bool, 3> float_sources_{};
  bool by_halves_;
  unsigned width_;  // of the result, or of each half
  bool float_result_;
  soft::Env env_;
  unsigned kinds_ = 0;
  std::optional<double> bound_;  // of an approximation
  std::vector<Way> ways_;
  u64 evaluations_ = 0;
};

}  // namespace lockstep::interp
