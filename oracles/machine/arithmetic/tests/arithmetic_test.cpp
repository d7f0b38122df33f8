// Expected values are model-labelled, from the specifications and docs/float-profiles.md.
#include "oracles/machine/arithmetic/arithmetic.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <deque>
#include <vector>

#include <gtest/gtest.h>
#include <spirv/unified1/GLSL.std.450.h>

#include "oracles/machine/arithmetic/kernels.hpp"

namespace lockstep::machine {
namespace {

using enum ScalarType;
using enum spv::Op;
using Bits = std::vector<std::uint64_t>;
constexpr std::uint64_t undefined = 0xdeadbeefdeadbeef;

// Runs each step at once, on the first lane.
class EagerSink : public ScalarSink {
 public:
  Scalar variable(ScalarType type, std::uint64_t bits) {
    Register& added = registers_.emplace_back();
    added.wide[0] = bits;
    added.narrow[0] = static_cast<std::uint32_t>(bits);
    return {static_cast<std::uint32_t>(registers_.size() - 1), type};
  }
  Scalar constant(ScalarType type, std::uint64_t bits) override {
    const Scalar scalar = variable(type, bits);
    registers_.back().is_constant = true;
    return scalar;
  }
  const std::uint64_t* constant_bits(Scalar scalar) const override {
    return registers_[scalar.id].is_constant ? registers_[scalar.id].wide.data() : nullptr;
  }
  Scalar apply(const Kernel& kernel, ScalarType type, std::initializer_list<Scalar> operands) override {
    const Scalar result = variable(type, 0);
    std::array<const void*, 3> in{};
    std::uint64_t failed = 0;
    for (std::size_t i = 0; i < operands.size(); ++i) in[i] = lanes(operands.begin()[i]);
    kernel.compute(lanes(result), in[0], in[1], in[2], lane_block);
    if (kernel.undefined) kernel.undefined(&failed, in[0], in[1], in[2], lane_block);
    if (kernel.undefined) ++tests;
    for (const Scalar operand : operands) failed |= registers_[operand.id].is_undefined;
    registers_.back().is_undefined = failed & 1;
    return result;
  }
  Scalar select(Scalar condition, Scalar if_true, Scalar if_false) override {
    return value(condition) == undefined ? condition : value(condition) != 0 ? if_true : if_false;
  }
  std::uint64_t value(Scalar scalar) const {
    const Register& held = registers_[scalar.id];
    return held.is_undefined ? undefined : is_wide(scalar.type) ? held.wide[0] : held.narrow[0];
  }

  int tests = 0;

 private:
  struct alignas(64) Register {
    std::array<std::uint32_t, lane_block> narrow{};
    std::array<std::uint64_t, lane_block> wide{};
    bool is_constant = false;
    bool is_undefined = false;
  };
  void* lanes(Scalar scalar) {
    Register& held = registers_[scalar.id];
    return is_wide(scalar.type) ? static_cast<void*>(held.wide.data()) : held.narrow.data();
  }
  std::deque<Register> registers_;
};

struct Opcode {
  Opcode(spv::Op opcode) : core(opcode) {}
  Opcode(GLSLstd450 number) : glsl(number) {}
  spv::Op core = OpExtInst;
  std::uint32_t glsl = 0;
};

struct Value {
  ScalarType type;
  Bits parts;
  std::uint32_t columns = 1;
};
Value i8(std::uint64_t bits) { return {Int8, {bits}}; }
Value i32(std::uint64_t bits) { return {Int32, {bits}}; }
Value i64(std::uint64_t bits) { return {Int64, {bits}}; }
Value f16(std::uint64_t bits) { return {Float16, {bits}}; }
Value f32(std::uint64_t bits) { return {Float32, {bits}}; }
Value f64(std::uint64_t bits) { return {Float64, {bits}}; }
Value reals(std::initializer_list<float> numbers, std::uint32_t columns = 1) {
  Value value{Float32, {}, columns};
  for (const float number : numbers) value.parts.push_back(std::bit_cast<std::uint32_t>(number));
  return value;
}
Value real(float number) { return reals({number}); }
Value truth(bool holds) { return {Bool, {holds}}; }

struct Row {
  Opcode opcode;
  std::vector<Value> operands;
  Value expected;
  std::optional<spv::FPRoundingMode> rounding;
};

// Empty if the instruction is refused.
Bits evaluate(const Row& row, std::string_view profile = "ieee", FloatControls controls = {},
              bool as_constants = false) {
  EagerSink sink;
  std::deque<std::vector<Scalar>> parts;
  std::vector<ArithmeticValue> operands;
  for (const Value& operand : row.operands) {
    parts.emplace_back();
    for (const std::uint64_t bits : operand.parts) {
      parts.back().push_back(as_constants ? sink.constant(operand.type, bits) : sink.variable(operand.type, bits));
    }
    operands.push_back({parts.back(), operand.columns});
  }
  const std::vector<ScalarType> types(row.expected.parts.size(), row.expected.type);
  std::vector<Scalar> result;
  Arithmetic arithmetic(sink, *find_float_profile(profile), controls);
  if (!arithmetic.lower({row.opcode.core, row.opcode.glsl, operands, types, false, row.rounding}, result)) return {};
  Bits values;
  for (const Scalar part : result) values.push_back(sink.value(part));
  return values;
}

void expect_rows(const std::vector<Row>& rows, FloatControls controls = {}) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    EXPECT_EQ(evaluate(rows[i], "ieee", controls), rows[i].expected.parts) << "row " << i;
    EXPECT_EQ(evaluate(rows[i], "ieee", controls, true), rows[i].expected.parts) << "row " << i << ", as constants";
  }
}

constexpr std::uint64_t ones = ~std::uint64_t{0};

TEST(Arithmetic, Integers) {
  expect_rows({
      {OpIAdd, {i8(200), i8(100)}, i8(44)},
      {OpSDiv, {i8(0xf9), i8(2)}, i8(0xfd)},
      {OpSDiv, {i8(0x80), i8(0xff)}, i8(undefined)},
      {OpSDiv, {i64(1ULL << 63), i64(ones)}, i64(undefined)},
      {OpUMod, {i32(7), i32(0)}, i32(undefined)},
      {OpSMod, {i32(7), i32(4)}, i32(3)},
      {OpSRem, {i32(0xfffffff9), i32(4)}, i32(undefined)},
      {OpIAddCarry, {i32(0xffffffff), i32(2)}, {Int32, {1, 1}}},
      {OpISubBorrow, {i64(1), i64(2)}, {Int64, {ones, 1}}},
      {OpUMulExtended, {i64(ones), i64(ones)}, {Int64, {1, ones - 1}}},
      {OpSMulExtended, {i32(0xfffffffe), i32(3)}, {Int32, {0xfffffffa, 0xffffffff}}},
      {OpShiftRightArithmetic, {i8(0x80), i64(7)}, i8(0xff)},
      {OpShiftLeftLogical, {i8(1), i32(8)}, i8(undefined)},
      {OpShiftLeftLogical, {i32(1), i64(1ULL << 32)}, i32(undefined)},
      {OpShiftLeftLogical, {i64(1), i8(63)}, i64(1ULL << 63)},
      {OpBitFieldSExtract, {i32(0xa0), i32(4), i32(4)}, i32(0xfffffffa)},
      {OpBitFieldSExtract, {i32(0xa0), i32(32), i32(0)}, i32(0)},
      {OpBitFieldUExtract, {i32(0x80000001), i32(0), i32(32)}, i32(0x80000001)},
      {OpBitFieldUExtract, {i32(1), i32(0xffffffff), i32(2)}, i32(undefined)},
      {OpBitFieldInsert, {i32(0xffff), i32(0x15), i32(4), i32(4)}, i32(0xff5f)},
      {OpBitFieldInsert, {i32(7), i32(0), i32(32), i32(0)}, i32(7)},
      {OpBitReverse, {i64(6)}, i64(0x6ULL << 60)},
      {OpBitCount, {i64(ones)}, i32(64)},
      {OpSConvert, {i8(0x80)}, {Int16, {0xff80}}},
      {OpSConvert, {i8(0xff)}, i64(ones)},
      {OpUConvert, {i64(0x1234)}, i8(0x34)},
      {OpSGreaterThan, {i8(1), i8(0xff)}, truth(true)},
      {OpLogicalNot, {truth(true)}, truth(false)},
      {OpAll, {{Bool, {1, 0, 1}}}, truth(false)},
      {OpBitcast, {{Int16, {1, 2, 3, 4}}}, f64(0x0004000300020001)},
      {OpBitcast, {{Int32, {0x20001, 0x40003}}}, {Float16, {1, 2, 3, 4}}},
      {OpSUDot, {i32(0x02ff), i32(0x03ff)}, i32(0xffffff07)},
      {OpSDotAccSat, {i32(2), i32(3), i32(0x7ffffffe)}, i32(0x7fffffff)},
      {GLSLstd450FindSMsb, {{Int32, {0xffffffff, 0xfffffff0, 8}}}, {Int32, {0xffffffff, 3, 3}}},
      {GLSLstd450FindILsb, {{Int32, {0, 24}}}, {Int32, {0xffffffff, 3}}},
      {GLSLstd450SSign, {{Int8, {0x80, 0, 9}}}, {Int8, {0xff, 0, 1}}},
      {GLSLstd450UClamp, {i32(1), i32(3), i32(2)}, i32(undefined)},
  });
}

TEST(Arithmetic, Conversions) {
  using enum spv::FPRoundingMode;
  expect_rows({
      {OpConvertFToS, {reals({-0x1p31F, 0x1p31F, -1.9F})}, {Int32, {0x80000000, undefined, 0xffffffff}}},
      {OpConvertFToS, {reals({-128.5F, -129, 127.5F})}, {Int8, {0x80, undefined, 0x7f}}},
      {OpConvertFToU, {reals({-0.5F, -1, 0x1p63F, 0x1p64F})}, {Int64, {0, undefined, 1ULL << 63, undefined}}},
      {OpConvertFToU, {f16(0x7e00)}, i32(undefined)},
      {OpConvertUToF, {i64(0x8000008000000001)}, f32(0x5f000001)},
      {OpConvertUToF, {{Int32, {0, 0xffffffff}}}, {Float32, {0, 0x4f7fffff}}, RTN},
      {OpConvertSToF, {i8(0xfe)}, f16(0xc000)},
      {OpFConvert,
       {reals({65519, 65520, 0x1p-25F, 0x1.8p-24F, 0x1.ffcp-15F})},
       {Float16, {0x7bff, 0x7c00, 0, 2, 0x400}}},
      {OpFConvert, {f64(0x3ff0020000000001)}, f16(0x3c01)},
      {OpFConvert, {reals({1e9F, -1e9F, 1e-30F})}, {Float16, {0x7c00, 0xfbff, 1}}, RTP},
      {OpFConvert, {f64(0x3fffffffffffffff)}, f32(0x3fffffff), RTZ},
      {OpFConvert, {{Float16, {0x8001, 0x7c00}}}, {Float32, {0xb3800000, 0x7f800000}}},
      {OpQuantizeToF16, {reals({-0x1p-15F, 1.0004F, 1e6F})}, {Float32, {0x80000000, 0x3f800000, 0x7f800000}}},
      {GLSLstd450PackSnorm4x8, {reals({-2, 1, 0, 0.25F})}, i32(0x20007f81)},
      {GLSLstd450UnpackSnorm2x16, {i32(0x7fff8000)}, reals({-1, 1})},
      {GLSLstd450PackHalf2x16, {reals({1, -2})}, i32(0xc0003c00)},
      {GLSLstd450UnpackDouble2x32, {f64(0x200000001)}, {Int32, {1, 2}}},
  });
}

TEST(Arithmetic, FloatsAndGeometry) {
  const Value nan = f32(0x7fc00000);
  const Value matrix = reals({1, 2, 3, 4, 5, 6}, 2);
  expect_rows({
      {OpFMod, {real(-7), real(4)}, real(1)},
      {OpFRem, {reals({-7, 1}), reals({4, 0})}, {Float32, {0xc0400000, undefined}}},
      {OpFOrdNotEqual, {nan, real(1)}, truth(false)},
      {OpFUnordGreaterThan, {{Float16, {0x7e00, 1, 2}}, {Float16, {0, 1, 1}}}, {Bool, {1, 0, 1}}},
      {GLSLstd450RoundEven, {reals({2.5F, -0.5F})}, reals({2, -0.0F})},
      {GLSLstd450Fract, {real(-1e-30F)}, real(1)},
      {GLSLstd450FMin, {real(1), nan}, f32(undefined)},
      {GLSLstd450NMax, {f32(0x7f800001), real(-1)}, real(-1)},
      {GLSLstd450NClamp, {nan, real(1), real(2)}, real(1)},
      {GLSLstd450Pow, {reals({2, -2, 0}), reals({3, 2, 0})}, {Float32, {0x41000000, undefined, undefined}}},
      {GLSLstd450Log2, {reals({8, 0})}, {Float32, {0x40400000, undefined}}},
      {GLSLstd450Acos, {reals({1, -1.5F})}, {Float32, {0, undefined}}},
      {GLSLstd450SmoothStep, {reals({0, 1}), reals({2, 1}), reals({1, 1})}, {Float32, {0x3f000000, undefined}}},
      {GLSLstd450Ldexp, {reals({1, 1}), {Int32, {0xffffff6b, 128}}}, {Float32, {1, undefined}}},
      {GLSLstd450ModfStruct, {real(-2.25F)}, reals({-0.25F, -2})},
      {OpMatrixTimesVector, {matrix, reals({1, 10})}, reals({41, 52, 63})},
      {OpVectorTimesMatrix, {reals({1, 10, 100}), matrix}, reals({321, 654})},
      {OpMatrixTimesMatrix, {matrix, reals({0, 1, 2, 0}, 2)}, reals({4, 5, 6, 2, 4, 6})},
      {OpOuterProduct, {reals({1, 2, 3}), reals({1, 10})}, reals({1, 2, 3, 10, 20, 30})},
      {OpTranspose, {matrix}, reals({1, 4, 2, 5, 3, 6})},
      {GLSLstd450Determinant, {reals({2, 0, 1, 1, 3, 2, 1, 1, 4}, 3)}, real(18)},
      {GLSLstd450MatrixInverse, {reals({1, 2, 3, 4}, 2)}, reals({-2, 1, 1.5F, -0.5F})},
      {GLSLstd450Cross, {reals({1, 2, 3}), reals({4, 5, 6})}, reals({-3, 6, -3})},
      {GLSLstd450Distance, {reals({4, 6}), reals({1, 2})}, real(5)},
      {GLSLstd450Reflect, {reals({1, -1}), reals({0, 1})}, reals({1, 1})},
      {GLSLstd450Refract, {reals({1, 0}), reals({0, 1}), real(2)}, reals({0, 0})},
  });
}

TEST(Arithmetic, ProfilesFollowTheirTable) {
  struct Choice {
    Row row;
    std::array<std::uint64_t, 4> answers;  // in the order of float_profiles()
  };
  const std::vector<Choice> table{
      {{GLSLstd450Fma, {f32(0x3f800001), f32(0x3f800001), f32(0xbf800002)}, f32(0)},
       {0x28800000, 0, 0x28800000, 0x28800000}},
      {{GLSLstd450Fma, {f16(0x3c01), f16(0x3c01), f16(0xbc02)}, f16(0)}, {0x10, 0, 0, 0x10}},
      {{OpDot, {{Float32, {0x3f800001, 0xbf800002}}, {Float32, {0x3f800001, 0x3f800000}}}, f32(0)},
       {0, 0, 0, 0x28800000}},
      {{OpFMul, {f32(0x00800000), real(0.5F)}, f32(0)}, {0x400000, 0x400000, 0, 0}},
      {{OpFOrdEqual, {f32(1), f32(0)}, truth(false)}, {0, 0, 1, 1}},
      {{OpFAdd, {f64(1), f64(1)}, f64(0)}, {2, 2, 0, 2}},
      {{OpFAdd, {f16(1), f16(1)}, f16(0)}, {2, 2, 2, 2}},
      {{OpFAdd, {f32(0xff800001), f32(0x7fc00002)}, f32(0)}, {0xffc00001, 0xffc00001, 0xffc00001, 0x7fffffff}},
      {{OpFMul, {f64(ones), f64(ones - 1)}, f64(0)}, {ones, ones, ones, ones - 1}},
      {{OpFMul, {f32(0), f32(0x7f800000)}, f32(0)}, {0x7fc00000, 0xffc00000, 0xffc00000, 0x7fffffff}},
      {{OpFNegate, {f32(0x7f800001)}, f32(0)}, {0xff800001, 0xff800001, 0xff800001, 0x7fffffff}},
      {{GLSLstd450FMin, {real(-0.0F), real(0)}, f32(0)}, {0x80000000, 0, 0, 0x80000000}},
      {{OpFConvert, {f32(0xffa00000)}, f16(0)}, {0xff00, 0xfe00, 0xfe00, 0x7fff}},
      {{OpFConvert, {f16(0xfd00)}, f32(0)}, {0xffe00000, 0xffe00000, 0xffe00000, 0x7fffffff}},
  };
  for (std::size_t i = 0; i < table.size(); ++i) {
    for (std::size_t column = 0; const FloatProfile& profile : float_profiles()) {
      EXPECT_EQ(evaluate(table[i].row, profile.name), Bits{table[i].answers[column++]})
          << profile.name << ", row " << i;
    }
  }
  EXPECT_FALSE(find_float_profile("radeon"));
}

TEST(Arithmetic, EveryProfileRoundsDoubleHalvesToEven) {
  const auto real64 = [](double number) { return f64(std::bit_cast<std::uint64_t>(number)); };
  for (const FloatProfile& profile : float_profiles()) {
    EXPECT_EQ(evaluate({GLSLstd450RoundEven, {real64(-1.5)}, real64(0)}, profile.name), real64(-2).parts);
    EXPECT_EQ(evaluate({GLSLstd450RoundEven, {real64(2.5)}, real64(0)}, profile.name), real64(2).parts);
  }
}

TEST(Arithmetic, FloatControlsOverrideTheProfile) {
  const Row denormals{OpFAdd, {f32(1), f32(1)}, f32(0)};
  EXPECT_EQ(evaluate(denormals, "nvidia", {.denorm_preserve = 2}), Bits{2});
  EXPECT_EQ(evaluate(denormals, "ieee", {.denorm_flush = 2}), Bits{0});
  EXPECT_EQ(evaluate(denormals, "ieee", {.denorm_flush = 5}), Bits{2});
  const Row zeros{GLSLstd450FMin, {real(-0.0F), real(0)}, f32(0)};
  EXPECT_EQ(evaluate(zeros, "lavapipe26", {.signed_zero_inf_nan_preserve = 2}), Bits{0x80000000});
  expect_rows(
      {{OpFSub, {real(1), f32(1)}, f32(0x3f7fffff)}, {GLSLstd450Fma, {f16(0x8001), f16(1), f16(0x7800)}, f16(0x77ff)}},
      {.round_to_zero = 7});
}

TEST(Arithmetic, NoContractionKeepsAProductRounded) {
  for (const bool no_contraction : {false, true}) {
    EagerSink sink;
    Arithmetic arithmetic(sink, *find_float_profile("nvidia"), {});
    std::vector<Scalar> values{sink.variable(Float32, 0x3f800001), sink.variable(Float32, 0x3f800002)};
    values.reserve(4);
    const auto lower = [&](spv::Op opcode, std::size_t a, std::size_t b, bool decorated) {
      const std::array operands{ArithmeticValue{{&values[a], 1}}, ArithmeticValue{{&values[b], 1}}};
      return arithmetic.lower({opcode, 0, operands, std::array{Float32}, decorated}, values).ok();
    };
    ASSERT_TRUE(lower(OpFMul, 0, 0, no_contraction) && lower(OpFSub, 1, 2, false));
    EXPECT_EQ(sink.value(values[3]), no_contraction ? 0 : 0xa8800000);
  }
}

TEST(Arithmetic, ASafeConstantNeedsNoTest) {
  for (const std::uint64_t count : {31, 32}) {
    EagerSink sink;
    const std::array values{sink.variable(Int32, 1), sink.constant(Int32, count)};
    const std::array operands{ArithmeticValue{{&values[0], 1}}, ArithmeticValue{{&values[1], 1}}};
    std::vector<Scalar> result;
    ASSERT_TRUE(Arithmetic(sink, {}, {}).lower({OpShiftLeftLogical, 0, operands, std::array{Int32}}, result));
    EXPECT_EQ(sink.tests, count == 32 ? 1 : 0);
  }
}

TEST(Arithmetic, AnyShapeIsRefusedOrFillsItsResult) {
  EXPECT_EQ(evaluate({OpIAdd, {i32(1), i64(1)}, i32(0)}), Bits{});
  EXPECT_EQ(evaluate({OpFAdd, {real(1)}, f32(0)}), Bits{});
  std::vector<Opcode> opcodes;
  for (std::uint32_t number = 0; number <= 205; ++number) {
    if (Arithmetic::handles(static_cast<spv::Op>(number))) opcodes.emplace_back(static_cast<spv::Op>(number));
    if (number < GLSLstd450Count) opcodes.emplace_back(static_cast<GLSLstd450>(number));
  }
  const std::vector<Value> shapes{
      truth(true), i8(1), i64(ones), f16(0), {Float32, {}}, reals({1, 2}), reals({1, 2, 3, 4}, 2), reals({1}, 3)};
  for (const Opcode opcode : opcodes) {
    for (std::size_t i = 0; i < shapes.size() * shapes.size() * 4; ++i) {
      Row row{opcode, std::vector<Value>(i % 4, shapes[i / 4 % shapes.size()]), shapes[i / 4 / shapes.size()]};
      row.operands.insert(row.operands.begin(), i % 8 < 4 ? row.expected : shapes[i / 4 % shapes.size()]);
      const std::size_t size = evaluate(row).size();
      EXPECT_TRUE(size == 0 || size == row.expected.parts.size());
    }
  }
}

// Every triple of edge values, in lanes of one size.
template <class Lane>
void expect_same_on_every_unit(ScalarType type, const std::array<Lane, 8>& edges) {
  constexpr std::size_t count = 512;
  alignas(64) std::array<std::array<Lane, count>, 3> in{};
  for (std::size_t i = 0; i < 3 * count; ++i) in[i / count][i % count] = edges[i % count >> (i / count * 3) & 7];
  const auto outcome = [&](const Kernel& kernel) {
    alignas(64) std::array<Lane, count> result{};
    std::array<std::uint64_t, count / 64> failed{};
    kernel.compute(result.data(), in[0].data(), in[1].data(), in[2].data(), count);
    if (kernel.undefined) kernel.undefined(failed.data(), in[0].data(), in[1].data(), in[2].data(), count);
    return std::pair{result, failed};
  };
  const auto all_outcomes = [&](VectorUnit unit) {
    std::vector<decltype(outcome({}))> all;
    for (int op = 0; op < static_cast<int>(IntegerOp::UndefinedIf); ++op)
      all.push_back(outcome(integer_kernel(static_cast<IntegerOp>(op), type, unit)));
    for (int op = 0; op <= static_cast<int>(FloatOp::UnorderedAtMost); ++op)
      all.push_back(outcome(float_kernel(static_cast<FloatOp>(op), type, Rounding::NearestEven, unit)));
    for (const bool is_signed : {false, true})
      all.push_back(outcome(float_to_integer_kernel(type, Int32, is_signed, unit)));
    return all;
  };
  for (const VectorUnit unit : {VectorUnit::Avx2, VectorUnit::Avx512}) {
    EXPECT_TRUE(all_outcomes(std::min(unit, best_vector_unit())) == all_outcomes(VectorUnit::Baseline));
  }
}

TEST(Arithmetic, ResultsDoNotDependOnTheVectorUnit) {
  expect_same_on_every_unit<std::uint32_t>(
      Float32, {0, 0x80000000, 7, 0x3fc00001, 0xbf000000, 0x7f800000, 0x7f800001, 0xffffffff});
  expect_same_on_every_unit<std::uint64_t>(
      Float64, {0, 1ULL << 63, 7, 0x3ff8000000000001, 0xbfeULL << 52, 0x7ffULL << 52, 0x7ff0000000000001, ones});
}

}  // namespace
}  // namespace lockstep::machine
