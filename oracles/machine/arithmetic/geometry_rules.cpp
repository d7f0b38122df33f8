#include <array>

#include <spirv/unified1/GLSL.std.450.h>

#include "oracles/machine/arithmetic/lowering.hpp"

namespace lockstep::machine {
namespace {

using Parts = std::span<const Scalar>;
constexpr std::size_t longest = 4;

// `a` may be the row of a matrix, whose parts lie `stride` apart.
Scalar dot(Builder& build, Parts a, Parts b, std::size_t stride = 1) {
  Scalar sum = build.multiply({a[0], b[0]});
  for (std::size_t i = 1; i < b.size(); ++i) sum = build.add({sum, build.multiply({a[i * stride], b[i]})});
  return sum;
}

// A square root of squares needs no test.
Scalar length(Builder& build, Parts a) {
  return a.size() == 1 ? build.absolute(a[0]) : build.real(FloatOp::Sqrt, {dot(build, a, a)});
}

// Whether there are `count` float operands, all of `size` parts of the result's type.
bool has_vectors(const Lowering& in, std::size_t count, std::size_t size) {
  if (!in.is(count, floats)) return false;
  for (std::size_t i = 0; i < count; ++i) {
    if (!in.has(i, size, only(in.type()))) return false;
  }
  return true;
}

bool scale(const Lowering& in) {
  if (!in.is(2, floats) || !in.has(0, in.size(), only(in.type())) || !in.has(1, 1, only(in.type()))) return false;
  for (const Scalar part : in.operand(0)) in.result.push_back(in.build.multiply({part, in.operand(1)[0]}));
  return true;
}

// Every product is one of matrices, the first with `inner` columns and the second with `inner` rows.
bool product(const Lowering& in, std::size_t inner) {
  if (!in.is(2, floats)) return false;
  const std::size_t rows = in.operand(0).size() / inner;
  const std::size_t columns = in.operand(1).size() / inner;
  if (!in.has(0, rows * inner, only(in.type())) || !in.has(1, columns * inner, only(in.type()))) return false;
  if (in.size() != rows * columns) return false;
  for (std::size_t i = 0; i < in.size(); ++i) {
    in.result.push_back(
        dot(in.build, in.operand(0).subspan(i % rows), in.operand(1).subspan(i / rows * inner, inner), rows));
  }
  return true;
}
bool vector_product(const Lowering& in) { return product(in, in.operand(0).size()); }
bool matrix_product(const Lowering& in) { return product(in, in.instruction.operands[0].columns); }
bool outer_product(const Lowering& in) { return product(in, 1); }

bool transpose(const Lowering& in) {
  const std::size_t columns = in.instruction.operands[0].columns;
  if (!has_vectors(in, 1, in.size()) || in.size() % columns != 0) return false;
  const std::size_t rows = in.size() / columns;
  for (std::size_t i = 0; i < in.size(); ++i) in.result.push_back(in.operand(0)[i % columns * rows + i / columns]);
  return true;
}

// A scalar operand is four packed bytes.
Scalar integer_component(const Lowering& in, std::size_t operand, std::size_t index, bool is_signed) {
  const Parts parts = in.operand(operand);
  const Scalar part = parts.size() == 1 ? in.build.piece(parts[0], index, ScalarType::Int8) : parts[index];
  return in.build.resize(part, in.type(), is_signed);
}

Scalar saturating_add(Builder& build, Scalar a, Scalar b, bool is_signed) {
  using enum IntegerOp;
  if (!is_signed) return build.integer(Add, {a, build.integer(UnsignedMin, {b, build.invert(a)})});
  const Scalar sum = build.integer(Add, {a, b});
  const Scalar flipped = build.integer(And, {build.integer(Xor, {sum, a}), build.integer(Xor, {sum, b})});
  const Scalar limit =
      build.with_constant(Xor, build.with_constant(ShiftRightSigned, a, bit_width(a.type) - 1), sign_bit(a.type) - 1);
  return build.select({build.with_constant(SignedLess, flipped, 0), limit, sum});
}

template <bool first_signed, bool second_signed, bool accumulates>
bool integer_dot(const Lowering& in) {
  const Parts first = in.operand(0);
  const bool packed = first.size() == 1;
  if (!in.is(accumulates ? 3 : 2, integers) || in.size() != 1) return false;
  if (!in.has(0, first.size(), packed ? only(ScalarType::Int32) : integers)) return false;
  if (!in.has(1, first.size(), only(first[0].type)) || (accumulates && !in.has(2, 1, only(in.type())))) return false;
  Scalar sum = in.build.constant(in.type(), 0);
  for (std::size_t i = 0; i < (packed ? 4 : first.size()); ++i) {
    const Scalar term = in.build.integer(
        IntegerOp::Multiply, {integer_component(in, 0, i, first_signed), integer_component(in, 1, i, second_signed)});
    sum = in.build.integer(IntegerOp::Add, {sum, term});
  }
  in.result.push_back(accumulates ? saturating_add(in.build, sum, in.operand(2)[0], first_signed) : sum);
  return true;
}

// A square matrix.
struct Square {
  std::array<Scalar, longest * longest> parts{};
  std::size_t size = 0;

  [[nodiscard]] Square without(std::size_t column, std::size_t row) const {
    Square rest{.size = size - 1};
    for (std::size_t i = 0, kept = 0; i < size * size; ++i) {
      if (i / size != column && i % size != row) rest.parts[kept++] = parts[i];
    }
    return rest;
  }
};

std::optional<Square> square_operand(const Lowering& in) {
  Square matrix{.size = in.instruction.operands[0].columns};
  if (matrix.size < 2 || matrix.size > longest || !has_vectors(in, 1, matrix.size * matrix.size)) return std::nullopt;
  for (std::size_t i = 0; i < matrix.size * matrix.size; ++i) matrix.parts[i] = in.operand(0)[i];
  return matrix;
}

// By the first column; at most four levels deep.
Scalar expand(Builder& build, const Square& matrix) {
  if (matrix.size == 1) return matrix.parts[0];
  Scalar sum;
  for (std::size_t row = 0; row < matrix.size; ++row) {
    const Scalar term = build.multiply({matrix.parts[row], expand(build, matrix.without(0, row))});
    sum = row == 0 ? term : row % 2 != 0 ? build.subtract({sum, term}) : build.add({sum, term});
  }
  return sum;
}

bool determinant(const Lowering& in) {
  const auto matrix = square_operand(in);
  if (!matrix || in.size() != 1) return false;
  in.result.push_back(expand(in.build, *matrix));
  return true;
}

bool inverse(const Lowering& in) {
  const auto matrix = square_operand(in);
  if (!matrix || in.size() != in.operand(0).size()) return false;
  Builder& build = in.build;
  Scalar divisor = expand(build, *matrix);
  divisor = build.undefined_if(divisor, build.compare(FloatOp::Equal, divisor, 0), "the inverse of a singular matrix");
  for (std::size_t column = 0; column < matrix->size; ++column) {
    for (std::size_t row = 0; row < matrix->size; ++row) {
      const Scalar rest = expand(build, matrix->without(row, column));
      in.result.push_back(build.divide({(row + column) % 2 != 0 ? build.negate(rest) : rest, divisor}));
    }
  }
  return true;
}

bool vector_length(const Lowering& in) {
  if (in.size() != 1 || !has_vectors(in, 1, in.operand(0).size())) return false;
  in.result.push_back(length(in.build, in.operand(0)));
  return true;
}

bool distance(const Lowering& in) {
  const std::size_t size = in.operand(0).size();
  if (in.size() != 1 || size > longest || !has_vectors(in, 2, size)) return false;
  std::array<Scalar, longest> difference;
  for (std::size_t i = 0; i < size; ++i) difference[i] = in.build.subtract({in.operand(0)[i], in.operand(1)[i]});
  in.result.push_back(length(in.build, Parts(difference).first(size)));
  return true;
}

bool cross(const Lowering& in) {
  if (in.size() != 3 || !has_vectors(in, 2, 3)) return false;
  const auto term = [&](std::size_t i, std::size_t j) {
    return in.build.multiply({in.operand(0)[i % 3], in.operand(1)[j % 3]});
  };
  for (std::size_t i = 0; i < 3; ++i) in.result.push_back(in.build.subtract({term(i + 1, i + 2), term(i + 2, i + 1)}));
  return true;
}

bool normalize(const Lowering& in) {
  if (!has_vectors(in, 1, in.size())) return false;
  const Scalar divisor = length(in.build, in.operand(0));
  for (const Scalar part : in.operand(0)) in.result.push_back(in.build.divide({part, divisor}));
  return true;
}

bool face_forward(const Lowering& in) {
  if (!has_vectors(in, 3, in.size())) return false;
  const Scalar faces = in.build.compare(FloatOp::Less, dot(in.build, in.operand(2), in.operand(1)), 0);
  for (const Scalar part : in.operand(0)) in.result.push_back(in.build.select({faces, part, in.build.negate(part)}));
  return true;
}

bool reflect(const Lowering& in) {
  if (!has_vectors(in, 2, in.size())) return false;
  Builder& build = in.build;
  const Scalar twice = build.multiply({build.number(in.type(), 2), dot(build, in.operand(1), in.operand(0))});
  for (std::size_t i = 0; i < in.size(); ++i) {
    in.result.push_back(build.subtract({in.operand(0)[i], build.multiply({twice, in.operand(1)[i]})}));
  }
  return true;
}

bool refract(const Lowering& in) {
  if (!in.is(3, floats) || !in.has(2, 1, floats)) return false;
  if (!in.has(0, in.size(), only(in.type())) || !in.has(1, in.size(), only(in.type()))) return false;
  Builder& build = in.build;
  const Scalar eta = build.convert(in.operand(2)[0], in.type());
  const Scalar zero = build.number(in.type(), 0);
  const Scalar one = build.number(in.type(), 1);
  const Scalar cosine = dot(build, in.operand(1), in.operand(0));
  const Scalar sine_squared = build.subtract({one, build.multiply({cosine, cosine})});
  const Scalar k = build.subtract({one, build.multiply({build.multiply({eta, eta}), sine_squared})});
  const Scalar reflects = build.compare(FloatOp::Less, {k, zero});
  const Scalar along_normal = build.add({build.multiply({eta, cosine}), build.real(FloatOp::Sqrt, {k})});
  for (std::size_t i = 0; i < in.size(); ++i) {
    const Scalar bent =
        build.subtract({build.multiply({eta, in.operand(0)[i]}), build.multiply({along_normal, in.operand(1)[i]})});
    in.result.push_back(build.select({reflects, zero, bent}));
  }
  return true;
}

}  // namespace

Rule core_geometry_rule(spv::Op opcode) {
  switch (opcode) {
    using enum spv::Op;
    case OpVectorTimesScalar:
    case OpMatrixTimesScalar: return as_a_whole(scale);
    case OpDot:
    case OpVectorTimesMatrix: return as_a_whole(vector_product);
    case OpMatrixTimesVector:
    case OpMatrixTimesMatrix: return as_a_whole(matrix_product);
    case OpOuterProduct: return as_a_whole(outer_product);
    case OpTranspose: return as_a_whole(transpose);
    case OpSDot: return as_a_whole(integer_dot<true, true, false>);
    case OpUDot: return as_a_whole(integer_dot<false, false, false>);
    case OpSUDot: return as_a_whole(integer_dot<true, false, false>);
    case OpSDotAccSat: return as_a_whole(integer_dot<true, true, true>);
    case OpUDotAccSat: return as_a_whole(integer_dot<false, false, true>);
    case OpSUDotAccSat: return as_a_whole(integer_dot<true, false, true>);
    default: return {};
  }
}

Rule glsl_geometry_rule(std::uint32_t number) {
  switch (number) {
    case GLSLstd450Determinant: return as_a_whole(determinant);
    case GLSLstd450MatrixInverse: return as_a_whole(inverse);
    case GLSLstd450Length: return as_a_whole(vector_length);
    case GLSLstd450Distance: return as_a_whole(distance);
    case GLSLstd450Cross: return as_a_whole(cross);
    case GLSLstd450Normalize: return as_a_whole(normalize);
    case GLSLstd450FaceForward: return as_a_whole(face_forward);
    case GLSLstd450Reflect: return as_a_whole(reflect);
    case GLSLstd450Refract: return as_a_whole(refract);
    default: return {};
  }
}

}  // namespace lockstep::machine
