// Guest code keeps conditions as masks: a Ballot makes one, scalar logic combines them, and LaneBit reads one back.
// Taking a lane's bit commutes with all of that logic, so each mask gets a Bool twin that needs no other lane.
//
// A twin is made before its operands and wired up later from a work list, which takes care of depth and of cycles
// through phis. The pass runs before any folding, while the two halves of a mask still have the same shape.
//
// Which twins there are follows from the data flow alone. Only their order depends on the order of the input, so the
// one canonical copy at the end serves for both.
#include <utility>

#include "recompiler/faults.hpp"
#include "recompiler/ir/graph.hpp"
#include "recompiler/ir/scan.hpp"
#include "recompiler/passes/rewrite.hpp"
#include "recompiler/support/flat_map.hpp"

namespace lockstep::passes {

using namespace ir;

namespace {

// Two U32 halves, or the same U64 twice. In wave32 `high` only repeats `low`.
struct Mask {
  Value* low = nullptr;
  Value* high = nullptr;

  [[nodiscard]] std::uint64_t key() const { return std::uint64_t{high->id} << 32 | low->id; }
};

// The operation that does to a lane's bit what this one does to the mask; LaneBit where there is none.
Op twin_op(const Mask& mask) {
  if (mask.low->op != mask.high->op) return Op::LaneBit;
  switch (mask.low->op) {
    case Op::Ballot: return Op::Identity;
    case Op::And: return Op::LogicalAnd;
    case Op::Or: return Op::LogicalOr;
    case Op::Xor: return Op::LogicalXor;
    case Op::Not: return Op::LogicalNot;
    case Op::Select: return mask.low->operand(0) == mask.high->operand(0) ? Op::Select : Op::LaneBit;
    case Op::Phi: return mask.low->block == mask.high->block ? Op::Phi : Op::LaneBit;
    default: return Op::LaneBit;
  }
}

Value* unpacked(Value* half) {
  const bool is_half = half->op == Op::Low || half->op == Op::High;
  if (!is_half || half->operand(0)->op != Op::Pack) return half;
  return half->operand(0)->operand(half->op == Op::Low ? 0 : 1);
}

// What v_readlane_b32 makes of a register that v_writelane_b32 wrote last.
bool is_restored_from_lane(const Value& half) {
  if (half.op != Op::Shuffle || half.operand(0)->op != Op::Select) return false;
  const Value* const written_where = half.operand(0)->operand(0);
  return written_where->op == Op::Equal && written_where->operand(0)->op == Op::LaneId;
}

class MaskLowering {
 public:
  MaskLowering(Function& function, const Context& context)
      : function_(function),
        context_(context),
        budget_(2 * std::size_t{function.value_bound()}),
        rank_(function.blocks().size()) {
    std::uint32_t rank = 0;
    for (const Block* block : reverse_post_order(function)) rank_[block->id] = rank++;
  }

  void run(std::span<Value* const> lane_bits) {
    std::vector<Value*> twins;
    for (const Value* bit : lane_bits) twins.push_back(twin_of({bit->operand(0), bit->operand(1)}));
    while (!unwired_.empty() && masks_seen_ <= budget_) {
      const auto [mask, twin] = unwired_.back();
      unwired_.pop_back();
      wire(mask, *twin);
    }
    // Halves that pair up in ever new ways could need a quadratic number of twins. Then none is used.
    if (masks_seen_ > budget_) return;
    for (std::size_t index = 0; index < twins.size(); ++index) replace(*lane_bits[index], twins[index], context_);
  }

 private:
  // One step through the packing and unpacking of halves.
  [[nodiscard]] Mask peel(Mask mask) const {
    const bool narrow = context_.wave_size == 32;
    if (mask.low->op == Op::Pack) {
      mask = {mask.low->operand(0), mask.low->operand(1)};
    } else if (mask.low->op == Op::Low &&
               (narrow || (mask.high->op == Op::High && mask.high->operand(0) == mask.low->operand(0)))) {
      mask = {mask.low->operand(0), mask.low->operand(0)};
    } else {
      mask = {unpacked(mask.low), unpacked(mask.high)};
    }
    return {mask.low, narrow ? mask.low : mask.high};
  }

  Value* twin_of(Mask mask) {
    // Remembering every step keeps a long chain of copies from being peeled once for each of its readers.
    peeled_.clear();
    Value* twin = twins_[mask.key()];
    while (twin == nullptr) {
      peeled_.push_back(mask.key());
      const Mask inner = peel(mask);
      if (inner.key() == mask.key()) {
        twin = append(home_of(mask), twin_op(mask), Type::Bool);
        unwired_.emplace_back(mask, twin);
      } else {
        mask = inner;
        twin = twins_[mask.key()];
      }
    }
    for (const std::uint64_t key : peeled_) twins_[key] = twin;
    masks_seen_ += peeled_.size();
    return twin;
  }

  // Both halves dominate some reader, so the later one is dominated by the other.
  [[nodiscard]] Block* home_of(const Mask& mask) const {
    Block* home = function_.blocks()[0];
    for (const Value* half : {mask.low, mask.high}) {
      if (!half->is_constant() && rank_[half->block->id] > rank_[home->id]) home = half->block;
    }
    return home;
  }

  void wire(Mask mask, Value& twin) {
    if (context_.fault == Fault::LaneSpillLosesMask && is_restored_from_lane(*mask.low))
      mask.low = function_.constant(Type::U32, 0);
    if (twin.op == Op::LaneBit) {
      twin.add_operand(half_of(mask.low, Op::Low, twin.block));
      twin.add_operand(context_.wave_size == 32 ? function_.constant(Type::U32, 0)
                                                : half_of(mask.high, Op::High, twin.block));
      return;
    }
    for (std::size_t index = 0; index < mask.low->operands().size(); ++index) {
      Value* const low = mask.low->operand(index);
      twin.add_operand(low->type == Type::Bool ? low : twin_of({low, mask.high->operand(index)}));
    }
  }

  Value* half_of(Value* value, Op half, Block* block) {
    if (value->type == Type::U32) return value;
    Value* const made = append(block, half, Type::U32);
    made->add_operand(value);
    return made;
  }

  Value* append(Block* block, Op op, Type type) {
    return block->values.emplace_back(create_in(function_, block, op, type));
  }

  Function& function_;
  const Context& context_;
  std::size_t budget_;
  std::vector<std::uint32_t> rank_;  // of each block in reverse post-order
  FlatMap<Value*> twins_;
  std::size_t masks_seen_ = 0;
  std::vector<std::uint64_t> peeled_;
  std::vector<std::pair<Mask, Value*>> unwired_;
};

}  // namespace

void lower_lane_masks(Function& function, const Context& context) {
  std::vector<Value*> lane_bits;
  for (const Block* block : forwards(function.blocks())) {
    for (Value* value : forwards(block->values)) {
      if (value->op == Op::LaneBit) lane_bits.push_back(value);
    }
  }
  if (!lane_bits.empty()) MaskLowering(function, context).run(lane_bits);
  order_canonically(function, context);  // puts the twins in place, and leaves the old LaneBits behind
}

}  // namespace lockstep::passes
