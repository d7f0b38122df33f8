#include "recompiler/passes/tests/evaluate.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <type_traits>

#include "recompiler/ir/op_info.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep::passes {

using namespace ir;

namespace {

struct Cell {
  std::uint64_t bits = 0;
  bool undefined = false;
};
using Lanes = std::vector<Cell>;
using Operands = std::array<Cell, 4>;

std::uint64_t scan_bits(Op op, std::uint64_t bits) {
  std::uint64_t result = op == Op::FindLsb || op == Op::FindMsb ? 0xffffffff : 0;
  for (std::uint32_t index = 0; index < 32; ++index) {
    if ((bits >> index & 1) == 0) continue;
    if (op == Op::BitCount) ++result;
    if (op == Op::BitReverse) result |= 0x80000000U >> index;
    if (op == Op::FindMsb || (op == Op::FindLsb && result == 0xffffffff)) result = index;
  }
  return result;
}

template <class T>
Cell arithmetic(Op op, T a, T b) {
  const auto signed_a = static_cast<std::make_signed_t<T>>(a);
  const auto signed_b = static_cast<std::make_signed_t<T>>(b);
  if ((op == Op::Shl || op == Op::LShr || op == Op::AShr) && b >= 8 * sizeof(T)) return {0, true};
  switch (op) {
    case Op::Identity: return {a};
    case Op::LogicalAnd: return {a && b};
    case Op::LogicalOr: return {a || b};
    case Op::LogicalNot: return {!a};
    case Op::Add: return {T(a + b)};
    case Op::Sub: return {T(a - b)};
    case Op::Mul: return {T(a * b)};
    case Op::UDiv: return {T(a / b)};
    case Op::And: return {T(a & b)};
    case Op::Or: return {T(a | b)};
    case Op::Xor: return {T(a ^ b)};
    case Op::Not: return {T(~a)};
    case Op::Shl: return {T(a << b)};
    case Op::LShr: return {T(a >> b)};
    case Op::AShr: return {T(signed_a >> b)};
    case Op::UMin: return {std::min(a, b)};
    case Op::UMax: return {std::max(a, b)};
    case Op::SMin: return {T(std::min(signed_a, signed_b))};
    case Op::SMax: return {T(std::max(signed_a, signed_b))};
    case Op::Equal: return {a == b};
    case Op::LogicalXor:
    case Op::NotEqual: return {a != b};
    case Op::ULess: return {a < b};
    case Op::ULessEqual: return {a <= b};
    case Op::SLess: return {signed_a < signed_b};
    case Op::SLessEqual: return {signed_a <= signed_b};
    case Op::Pack: return {a + std::uint64_t{b} * 0x100000000};
    case Op::Low: return {std::uint64_t{a} % 0x100000000};
    case Op::High: return {std::uint64_t{a} / 0x100000000};
    case Op::BitCount:
    case Op::BitReverse:
    case Op::FindLsb:
    case Op::FindMsb: return {scan_bits(op, a)};
    default: return {0, true};
  }
}

class Evaluator {
 public:
  Evaluator(const Program& program, std::uint32_t wave_size) : program_(program), wave_size_(wave_size) {}

  std::vector<std::uint64_t> stores;
  std::string failure;

  Lanes run(const Function& function, const std::vector<Lanes>& arguments) {
    std::vector<Lanes> values(function.value_bound());
    const auto read = [&](const Value* value) {
      return value->is_constant() ? Lanes(wave_size_, {value->immediate}) : values[value->id];
    };
    const Block* from = nullptr;
    const Block* block = function.blocks()[0];
    for (int steps = 0; steps < 10'000 && failure.empty(); ++steps) {
      const auto edge = std::find(block->predecessors.begin(), block->predecessors.end(), from);
      std::vector<Lanes> inputs;
      for (const Value* phi : block->phis()) {
        inputs.push_back(read(phi->operand(static_cast<std::size_t>(edge - block->predecessors.begin()))));
      }
      const std::size_t phi_count = inputs.size();
      for (std::size_t index = 0; index < phi_count; ++index) values[block->values[index]->id] = inputs[index];
      for (const Value* value : std::span(block->values).subspan(phi_count)) {
        inputs.clear();
        for (const Value* operand : value->operands()) inputs.push_back(read(operand));
        values[value->id] = value->op == Op::Parameter ? arguments[value->immediate] : execute(*value, inputs);
      }
      if (block->terminator()->op == Op::Return) return inputs.empty() ? Lanes() : inputs[0];
      from = block;
      block = block->successors[inputs.empty() || uniform(inputs[0]) != 0 ? 0 : 1];
    }
    failure += " (did not end)";
    return Lanes(wave_size_);
  }

 private:
  std::uint64_t defined(Cell cell) {
    if (cell.undefined) failure = "an undefined result was used";
    return cell.bits;
  }

  std::uint64_t uniform(const Lanes& lanes) {
    for (const Cell cell : lanes) {
      if (defined(cell) != lanes[0].bits) failure = "lanes branch apart";
    }
    return lanes[0].bits;
  }

  Lanes execute(const Value& value, const std::vector<Lanes>& inputs) {
    Lanes result(wave_size_);
    if (value.op == Op::Call) return run(*program_.helpers[value.immediate], inputs);
    if (value.op == Op::SetVariable) return variables_[value.immediate] = inputs[0];
    if (value.op == Op::GetVariable) return variables_.try_emplace(value.immediate, result).first->second;
    if (value.op == Op::Ballot) {
      std::uint64_t mask = 0;
      for (std::uint32_t lane = 0; lane < wave_size_; ++lane) mask |= defined(inputs[0][lane]) << lane;
      return Lanes(wave_size_, {mask});
    }
    if (value.type == Type::Void && value.op != Op::StoreGlobal) return result;
    for (std::uint32_t lane = 0; lane < wave_size_; ++lane) {
      Operands in;
      for (std::size_t index = 0; index < inputs.size(); ++index) in[index] = inputs[index][lane];
      result[lane] = value.op == Op::Shuffle ? inputs[0].at(defined(in[1])) : execute_lane(value, in, lane);
    }
    return result;
  }

  Cell execute_lane(const Value& value, const Operands& in, std::uint32_t lane) {
    switch (value.op) {
      case Op::LaneId: return {lane};
      case Op::UserData: return {mix(value.immediate + 1) >> 32};
      case Op::LaneBit: return {defined(in[lane / 32]) >> lane % 32 & 1};
      case Op::Select: return in[0].undefined ? in[0] : in[in[0].bits != 0 ? 1 : 2];
      case Op::LoadGlobal: return {defined(in[1]) != 0 ? memory_[defined(in[0])] : 0};
      case Op::StoreGlobal:
        if (defined(in[2]) != 0) stores.insert(stores.end(), {in[0].bits, memory_[defined(in[0])] = defined(in[1])});
        return {};
      default: break;
    }
    if (value.op == Op::UDiv && defined(in[1]) == 0) failure = "division by zero";
    if (!failure.empty() || in[0].undefined || in[1].undefined) return {0, true};
    if (value.operand(0)->type == Type::U64) return arithmetic(value.op, in[0].bits, in[1].bits);
    return arithmetic(value.op, static_cast<std::uint32_t>(in[0].bits), static_cast<std::uint32_t>(in[1].bits));
  }

  const Program& program_;
  std::uint32_t wave_size_;
  std::map<std::uint64_t, Lanes> variables_;
  std::map<std::uint64_t, std::uint64_t> memory_;
};

}  // namespace

Result<std::vector<std::uint64_t>> evaluate(const Program& program, std::uint32_t wave_size) {
  Evaluator evaluator(program, wave_size);
  evaluator.run(program.main, {});
  if (!evaluator.failure.empty()) return internal_error("{}", evaluator.failure);
  return evaluator.stores;
}

}  // namespace lockstep::passes
