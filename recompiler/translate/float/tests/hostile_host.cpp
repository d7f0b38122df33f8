#include "recompiler/translate/float/tests/hostile_host.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "recompiler/ir/expr.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep::translate::test {
namespace {

using ir::Op;
using ir::Type;

struct Cell {
  std::uint64_t bits = 0;
  bool poisoned = false;
};
using Arguments = std::array<Cell, 4>;

constexpr Cell poison{0, true};

unsigned width_of(Type type) { return type == Type::Bool ? 1 : (type == Type::U32 || type == Type::F32 ? 32 : 64); }

std::int64_t as_signed(std::uint64_t bits, Type type) {
  return type == Type::U32 ? static_cast<std::int32_t>(bits) : static_cast<std::int64_t>(bits);
}

double read_float(std::uint64_t bits, Type type) {
  if (type == Type::F64) {
    const auto value = std::bit_cast<double>(bits);
    return std::fpclassify(value) == FP_SUBNORMAL ? 0 : value;
  }
  const auto value = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return std::fpclassify(value) == FP_SUBNORMAL ? 0 : value;
}

Cell write_float(double value, Type type, std::uint64_t noise) {
  const std::uint64_t bits =
      type == Type::F64 ? std::bit_cast<std::uint64_t>(value) : std::bit_cast<std::uint32_t>(static_cast<float>(value));
  const double stored = read_float(bits, type);
  if (!std::isfinite(stored)) return poison;
  return {stored == 0 ? (noise & 1) << (width_of(type) - 1) : bits};
}

Cell float_operation(const ir::Value& value, std::uint64_t a, std::uint64_t b) {
  const std::uint64_t noise = mix(a + 3 * b + value.id);
  if (value.op == Op::SToF) return write_float(static_cast<std::int32_t>(a), value.type, noise);
  if (value.op == Op::UToF) return write_float(static_cast<std::uint32_t>(a), value.type, noise);
  const double x = read_float(a, value.operand(0)->type);
  const double y = read_float(b, value.operand(0)->type);
  if (!std::isfinite(x) || !std::isfinite(y)) return poison;
  const double blur = 1 + std::ldexp(static_cast<std::int32_t>(noise >> 32), -31 - 21);
  // clang-format off
  switch (value.op) {
    case Op::FAdd: return write_float(x + y, value.type, noise);
    case Op::FSub: return write_float(x - y, value.type, noise);
    case Op::FMul: return write_float(x * y, value.type, noise);
    case Op::FDiv: return write_float(x / y * blur, value.type, noise);
    case Op::FSqrt: return write_float(std::sqrt(x) * blur, value.type, noise);
    case Op::FConvert: return value.type == Type::F64 ? write_float(x, value.type, noise) : poison;
    default: throw std::logic_error("an operation that the hostile host does not have");
  }
  // clang-format on
}

Cell operation(const ir::Value& value, std::uint64_t a, std::uint64_t b) {
  const Type type = value.operand(0)->type;
  const bool oversized = b >= width_of(type);
  const std::int64_t signed_a = as_signed(a, type);
  const std::int64_t signed_b = as_signed(b, type);
  // clang-format off
  switch (value.op) {
    case Op::Bitcast: case Op::Low: return {a};
    case Op::High: return {a >> 32};
    case Op::Pack: return {a | b << 32};
    case Op::And: case Op::LogicalAnd: return {a & b};
    case Op::Or: case Op::LogicalOr: return {a | b};
    case Op::Xor: case Op::LogicalXor: return {a ^ b};
    case Op::Not: case Op::LogicalNot: return {~a};
    case Op::Add: return {a + b};
    case Op::Sub: return {a - b};
    case Op::Mul: return {a * b};
    case Op::UDiv: return b == 0 ? poison : Cell{a / b};
    case Op::Shl: return oversized ? poison : Cell{a << b};
    case Op::LShr: return oversized ? poison : Cell{a >> b};
    case Op::AShr: return oversized ? poison : Cell{static_cast<std::uint64_t>(signed_a >> b)};
    case Op::UMin: return {std::min(a, b)};
    case Op::UMax: return {std::max(a, b)};
    case Op::SMin: return {signed_a < signed_b ? a : b};
    case Op::SMax: return {signed_a < signed_b ? b : a};
    case Op::FindMsb: return {static_cast<std::uint64_t>(63 - std::countl_zero(a))};
    case Op::Equal: return {a == b};
    case Op::NotEqual: return {a != b};
    case Op::ULess: return {a < b};
    case Op::ULessEqual: return {a <= b};
    case Op::SLess: return {signed_a < signed_b};
    case Op::SLessEqual: return {signed_a <= signed_b};
    default: return float_operation(value, a, b);
  }
  // clang-format on
}

// The value of `wanted`, or else what the function returns.
Cell evaluate(const ir::Program& program, const ir::Function& function, const Arguments& arguments,
              const ir::Value* wanted) {
  std::vector<Cell> cells(function.value_bound());
  const auto read = [&](const ir::Value* value) {
    return value->is_constant() ? Cell{value->immediate} : cells[value->id];
  };
  for (const ir::Value* value : function.blocks()[0]->values) {
    Arguments in;
    std::size_t count = 0;
    for (const ir::Value* operand : value->operands()) in[count++] = read(operand);
    if (value->op == Op::Return) return in[0];
    Cell& cell = cells[value->id];
    if (value->op == Op::Parameter) {
      cell = arguments[value->immediate];
    } else if (value->op == Op::Call) {
      cell = evaluate(program, *program.helpers[value->immediate], in, nullptr);
    } else if (value->op == Op::Select) {
      cell = in[0].poisoned ? poison : in[in[0].bits != 0 ? 1 : 2];
    } else {
      cell = in[0].poisoned || in[1].poisoned ? poison : operation(*value, in[0].bits, in[1].bits);
    }
    cell.bits &= ~std::uint64_t{0} >> (64 - width_of(value->type));
  }
  return read(wanted);
}

std::uint64_t run(const ir::Program& program, ir::Expr wanted, const Operands& operands, bool vcc) {
  const Cell result =
      evaluate(program, program.main, {{{operands[0]}, {operands[1]}, {operands[2]}, {vcc}}}, wanted.value);
  if (result.poisoned) throw std::logic_error("the result depends on something that no host promises");
  return result.bits;
}

rdna::Instruction plain(rdna::Opcode opcode) {
  rdna::Instruction instruction;
  instruction.opcode = opcode;
  instruction.op_sel_hi = rdna::info(opcode).sources[0] == rdna::OperandType::PackedF16 ? 7 : 0;
  return instruction;
}

}  // namespace

HostileHost::HostileHost(const rdna::Instruction& instruction, const FloatMode& mode, Fault fault) {
  ir::Function& main = program_.main;
  ir::Builder builder(program_, main, main.blocks().empty() ? main.add_block() : main.blocks()[0]);
  VectorInputs inputs;
  for (std::size_t i = 0; i < inputs.src.size(); ++i) {
    const rdna::OperandType type = rdna::info(instruction.opcode).sources[i];
    if (type == rdna::OperandType::None) break;
    inputs.src[i] = builder.emit(Op::Parameter, type == rdna::OperandType::F64 ? Type::U64 : Type::U32, {}, i);
  }
  inputs.old_dst = builder.emit(Op::Parameter, Type::U32, {}, 2);
  inputs.vcc = builder.emit(Op::Parameter, Type::Bool, {}, 3);
  CompileOptions options{.target = {}, .algorithms = {nullptr, nullptr}, .fault = fault};
  outputs_ = lower_float(builder, instruction, inputs, mode, options);
}

HostileHost::HostileHost(rdna::Opcode opcode, const FloatMode& mode, Fault fault)
    : HostileHost(plain(opcode), mode, fault) {}

std::uint64_t HostileHost::value(const Operands& operands, bool vcc) const {
  return run(program_, outputs_.value().value, operands, vcc);
}

bool HostileHost::flag(const Operands& operands) const {
  return run(program_, outputs_.value().flag, operands, false) != 0;
}

}  // namespace lockstep::translate::test
