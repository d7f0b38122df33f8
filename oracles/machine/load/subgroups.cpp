// Every subgroup instruction lowers to arithmetic and four steps: FirstLane, Ballot, Shuffle and Scan.
#include <algorithm>
#include <bit>

#include <spirv/unified1/GLSL.std.450.h>

#include "oracles/machine/load/loader.hpp"

namespace lockstep::machine {
namespace {

using enum spv::Op;
using enum ScalarType;

enum class Identity : std::uint8_t { Zero, One, AllOnes, Highest, Lowest };

struct Reduction {
  spv::Op opcode;
  spv::Op combine;
  std::uint32_t glsl;
  Identity identity;
};

constexpr Reduction reductions[] = {
    {OpGroupNonUniformIAdd, OpIAdd, 0, Identity::Zero},
    {OpGroupNonUniformFAdd, OpFAdd, 0, Identity::Zero},
    {OpGroupNonUniformIMul, OpIMul, 0, Identity::One},
    {OpGroupNonUniformFMul, OpFMul, 0, Identity::One},
    {OpGroupNonUniformSMin, OpExtInst, GLSLstd450SMin, Identity::Highest},
    {OpGroupNonUniformUMin, OpExtInst, GLSLstd450UMin, Identity::AllOnes},
    {OpGroupNonUniformFMin, OpExtInst, GLSLstd450NMin, Identity::Highest},
    {OpGroupNonUniformSMax, OpExtInst, GLSLstd450SMax, Identity::Lowest},
    {OpGroupNonUniformUMax, OpExtInst, GLSLstd450UMax, Identity::Zero},
    {OpGroupNonUniformFMax, OpExtInst, GLSLstd450NMax, Identity::Lowest},
    {OpGroupNonUniformBitwiseAnd, OpBitwiseAnd, 0, Identity::AllOnes},
    {OpGroupNonUniformBitwiseOr, OpBitwiseOr, 0, Identity::Zero},
    {OpGroupNonUniformBitwiseXor, OpBitwiseXor, 0, Identity::Zero},
    {OpGroupNonUniformLogicalAnd, OpLogicalAnd, 0, Identity::One},
    {OpGroupNonUniformLogicalOr, OpLogicalOr, 0, Identity::Zero},
    {OpGroupNonUniformLogicalXor, OpLogicalNotEqual, 0, Identity::Zero},
};

std::uint64_t bits_of(Identity identity, ScalarType type) {
  const std::uint64_t sign = 1ULL << (8 * bytes_in_memory(type) - 1);
  const std::uint64_t infinity = type == Float16 ? 0x7c00 : type == Float32 ? 0x7f800000 : 0x7ffULL << 52;
  switch (identity) {
    case Identity::Zero: return 0;
    case Identity::One: return is_floating(type) ? infinity & infinity >> 1 : 1;
    case Identity::AllOnes: return ~0ULL;
    case Identity::Highest: return is_floating(type) ? infinity : sign - 1;
    default: return is_floating(type) ? sign | infinity : sign;
  }
}

std::uint32_t count_bits(std::uint64_t bits) { return static_cast<std::uint32_t>(std::popcount(bits)); }
std::uint32_t lowest_bit(std::uint64_t bits) { return static_cast<std::uint32_t>(std::countr_zero(bits)); }
std::uint32_t highest_bit(std::uint64_t bits) { return static_cast<std::uint32_t>(63 - std::countl_zero(bits)); }

template <std::uint32_t (*query)(std::uint64_t)>
void query_ballots(void* result, const void* ballots, const void*, const void*, std::size_t lanes) {
  for (std::size_t i = 0; i < lanes; ++i) {
    static_cast<std::uint32_t*>(result)[i] = query(static_cast<const std::uint64_t*>(ballots)[i]);
  }
}

}  // namespace

bool Loader::lower_subgroup(const Instruction& instruction) {
  const auto operands = instruction.operands;
  switch (instruction.opcode) {
    case OpSubgroupBallotKHR: lower_ballot(instruction, operands[0]); break;
    case OpSubgroupFirstInvocationKHR: lower_shuffle(instruction, operands[0], first_lane()); break;
    case OpSubgroupReadInvocationKHR: lower_shuffle(instruction, operands[0], to_word(integer(operands[1]))); break;
    case OpSubgroupAllEqualKHR: lower_all_equal(instruction, operands[0]); break;
    case OpSubgroupAllKHR:
    case OpSubgroupAnyKHR:
      result_.push_back(
          vote(instruction.opcode == OpSubgroupAllKHR ? OpLogicalAnd : OpLogicalOr, boolean(operands[0])));
      define(instruction, result_);
      break;
    default:
      if (instruction.opcode != OpGroupNonUniformRotateKHR &&
          (instruction.opcode < OpGroupNonUniformElect || instruction.opcode > OpGroupNonUniformQuadSwap)) {
        return false;
      }
      require(constant_integer(operands[0]) == static_cast<std::uint64_t>(spv::Scope::Subgroup),
              "the scope is not Subgroup");
      lower_group_operation(instruction);
  }
  return true;
}

void Loader::lower_group_operation(const Instruction& instruction) {
  const auto operands = instruction.operands;
  const std::uint32_t width = options_.subgroup_size;
  const auto argument = [&] { return to_word(integer(operands[2])); };
  // Any distance of the width or more leaves the subgroup, and must not wrap back into it.
  const auto distance = [&] { return compute(OpExtInst, Int32, {argument(), code_.word(width)}, GLSLstd450UMin); };
  const auto from_lane = [&](spv::Op opcode, Scalar other) { return compute(opcode, Int32, {lane(), other}); };
  const auto within = [&](std::uint32_t cluster, Scalar place) {
    return compute(OpBitwiseOr, Int32, {from_lane(OpBitwiseAnd, code_.word(~(cluster - 1))), place});
  };
  switch (instruction.opcode) {
    case OpGroupNonUniformElect: result_.push_back(compute(OpIEqual, Bool, {lane(), first_lane()})); break;
    case OpGroupNonUniformAll: result_.push_back(vote(OpLogicalAnd, boolean(operands[1]))); break;
    case OpGroupNonUniformAny: result_.push_back(vote(OpLogicalOr, boolean(operands[1]))); break;
    case OpGroupNonUniformAllEqual: return lower_all_equal(instruction, operands[1]);
    case OpGroupNonUniformBallot: return lower_ballot(instruction, operands[1]);
    case OpGroupNonUniformBroadcast: return lower_shuffle(instruction, operands[1], argument(), width);
    case OpGroupNonUniformBroadcastFirst: return lower_shuffle(instruction, operands[1], first_lane());
    case OpGroupNonUniformShuffle: return lower_shuffle(instruction, operands[1], argument());
    case OpGroupNonUniformShuffleXor:
      return lower_shuffle(instruction, operands[1], from_lane(OpBitwiseXor, argument()));
    case OpGroupNonUniformShuffleUp: return lower_shuffle(instruction, operands[1], from_lane(OpISub, distance()));
    case OpGroupNonUniformShuffleDown: return lower_shuffle(instruction, operands[1], from_lane(OpIAdd, distance()));
    case OpGroupNonUniformQuadBroadcast: {
      const Scalar index = argument();
      const Scalar fits = compute(OpULessThan, Bool, {index, code_.word(4)});
      return lower_shuffle(instruction, operands[1], code_.select(fits, within(4, index), code_.word(width)), 4);
    }
    case OpGroupNonUniformQuadSwap: {
      const std::uint64_t direction = constant_integer(operands[2]);
      require(direction < 3, "the direction is not 0, 1 or 2");
      return lower_shuffle(instruction, operands[1], from_lane(OpBitwiseXor, code_.constant(Int32, direction + 1)));
    }
    case OpGroupNonUniformRotateKHR: {
      const std::uint64_t cluster = operands.size() > 3 ? constant_integer(operands[3]) : width;
      require(std::has_single_bit(cluster) && cluster <= width, "the cluster size does not divide the subgroup");
      const Scalar place =
          compute(OpBitwiseAnd, Int32, {from_lane(OpIAdd, argument()), code_.constant(Int32, cluster - 1)});
      return lower_shuffle(instruction, operands[1], within(static_cast<std::uint32_t>(cluster), place));
    }
    default:
      return instruction.opcode >= OpGroupNonUniformIAdd ? lower_reduction(instruction)
                                                         : lower_ballot_query(instruction);
  }
  define(instruction, result_);
}

Scalar Loader::shuffle(Scalar value, Scalar source, std::uint32_t uniform_in) {
  const char* cause = uniform_in != 0
                          ? "a read from an inactive or nonexistent lane, or by an index that is not uniform"
                          : "a read from an inactive or nonexistent lane";
  return code_.produce({.kind = StepKind::Shuffle, .type = value.type, .x = uniform_in, .kernel = {.cause = cause}},
                       {value, source});
}

Scalar Loader::vote(spv::Op combine, Scalar condition) {
  const bool all = combine == OpLogicalAnd;
  const Scalar dissent = all ? compute(OpLogicalNot, Bool, {condition}) : condition;
  Scalar bits = code_.produce({.kind = StepKind::Ballot, .type = Int32}, {dissent});
  if (options_.subgroup_size > 32) {
    bits = compute(OpBitwiseOr, Int32,
                   {bits, code_.produce({.kind = StepKind::Ballot, .type = Int32, .x = 1}, {dissent})});
  }
  return compute(all ? OpIEqual : OpINotEqual, Bool, {bits, code_.word(0)});
}

void Loader::lower_shuffle(const Instruction& instruction, Id operand, Scalar source, std::uint32_t uniform_in) {
  require(types_[instruction.type].is_scalar_or_vector(), "the result is not a scalar or a vector");
  for (const Scalar part : parts(operand, instruction.type)) result_.push_back(shuffle(part, source, uniform_in));
  define(instruction, result_);
}

void Loader::lower_ballot(const Instruction& instruction, Id condition) {
  for (std::uint32_t word = 0; word < 4; ++word) {
    result_.push_back(32 * word < options_.subgroup_size
                          ? code_.produce({.kind = StepKind::Ballot, .type = Int32, .x = word}, {boolean(condition)})
                          : code_.word(0));
  }
  define(instruction, result_);
}

void Loader::lower_all_equal(const Instruction& instruction, Id operand) {
  const Type& type = type_of(operand);
  require(type.is_scalar_or_vector(), "the operand is not a scalar or a vector");
  const spv::Op equal = type.scalar == Bool ? OpLogicalEqual : is_floating(type.scalar) ? OpFOrdEqual : OpIEqual;
  const Scalar first = first_lane();
  Scalar same = code_.constant(Bool, 1);
  for (const Scalar part : parts(operand)) {
    same = compute(OpLogicalAnd, Bool, {same, compute(equal, Bool, {part, shuffle(part, first)})});
  }
  result_.push_back(vote(OpLogicalAnd, same));
  define(instruction, result_);
}

// The bits that stand for lanes of the subgroup, as one 64-bit integer.
Scalar Loader::ballot_bits(Id ballot) {
  const Type& type = type_of(ballot);
  require(type.is(OpTypeVector) && type.scalar == Int32 && type.count == 4, "the ballot is not four 32-bit integers");
  const Scalar low = compute(OpUConvert, Int64, {parts(ballot)[0]});
  if (options_.subgroup_size <= 32) {
    return compute(OpBitwiseAnd, Int64, {low, code_.constant(Int64, (1ULL << options_.subgroup_size) - 1)});
  }
  const Scalar high = compute(OpUConvert, Int64, {parts(ballot)[1]});
  return compute(OpBitwiseOr, Int64, {low, compute(OpShiftLeftLogical, Int64, {high, code_.word(32)})});
}

void Loader::lower_ballot_query(const Instruction& instruction) {
  const auto operands = instruction.operands;
  const spv::Op opcode = instruction.opcode;
  Scalar bits = ballot_bits(operands[opcode == OpGroupNonUniformBallotBitCount ? 2 : 1]);
  const Scalar zero = code_.constant(Int64, 0);
  const Scalar one = code_.constant(Int64, 1);
  Scalar answer;
  if (opcode == OpGroupNonUniformInverseBallot || opcode == OpGroupNonUniformBallotBitExtract) {
    const Scalar index = opcode == OpGroupNonUniformInverseBallot ? lane() : to_word(integer(operands[2]));
    bits = compute(OpBitwiseAnd, Int64, {compute(OpShiftRightLogical, Int64, {bits, index}), one});
    const Scalar fits = compute(OpULessThan, Bool, {index, code_.word(options_.subgroup_size)});
    answer = compute(OpINotEqual, Bool, {bits, zero});
    answer = code_.select(fits, answer, code_.undefined(Bool, "the bit of a nonexistent lane"));
  } else if (opcode == OpGroupNonUniformBallotBitCount) {
    require(operands[1] <= 2, "the operation is not a reduction or a scan");
    if (const auto kind = static_cast<ScanKind>(operands[1]); kind != ScanKind::Reduce) {
      const Scalar start = code_.constant(Int64, kind == ScanKind::Inclusive ? 2 : 1);
      const Scalar end = compute(OpShiftLeftLogical, Int64, {start, lane()});
      bits = compute(OpBitwiseAnd, Int64, {bits, compute(OpISub, Int64, {end, one})});
    }
    answer = code_.apply({query_ballots<count_bits>}, Int32, {bits});
  } else {
    const bool lowest = opcode == OpGroupNonUniformBallotFindLSB;
    const Scalar any = compute(OpINotEqual, Bool, {bits, zero});
    answer = code_.apply({lowest ? query_ballots<lowest_bit> : query_ballots<highest_bit>}, Int32, {bits});
    answer = code_.select(any, answer, code_.undefined(Int32, "a search in an empty ballot"));
  }
  const ScalarType wanted = types_[instruction.type].scalar;
  if (answer.type == Int32 && wanted != Int32) answer = compute(OpUConvert, wanted, {answer});
  define(instruction, {&answer, 1});
}

void Loader::lower_reduction(const Instruction& instruction) {
  const auto operands = instruction.operands;
  const Reduction& reduction = *std::find_if(std::begin(reductions), std::end(reductions),
                                             [&](const Reduction& row) { return row.opcode == instruction.opcode; });
  const Type& type = types_[instruction.type];
  require(type.is_scalar_or_vector(), "the result is not a scalar or a vector");
  if (operands[1] > static_cast<std::uint32_t>(spv::GroupOperation::ClusteredReduce)) decline("partitioned operations");
  const bool is_clustered = spv::GroupOperation{operands[1]} == spv::GroupOperation::ClusteredReduce;
  require(is_clustered == (operands.size() == 4), "a cluster size goes with ClusteredReduce, and only with it");
  const std::uint64_t cluster = is_clustered ? constant_integer(operands[3]) : options_.subgroup_size;
  require(std::has_single_bit(cluster), "the cluster size is not a power of two");
  const Step scan{.kind = StepKind::Scan,
                  .type = type.scalar,
                  .variant = static_cast<std::uint8_t>(is_clustered ? 0 : operands[1]),
                  .x = static_cast<std::uint32_t>(cluster),
                  .kernel = value_or_refuse(arithmetic_->combiner(reduction.combine, reduction.glsl, type.scalar))};
  const Scalar identity = code_.constant(type.scalar, bits_of(reduction.identity, type.scalar));
  for (const Scalar part : parts(operands[2], instruction.type)) {
    result_.push_back(cluster <= options_.subgroup_size
                          ? code_.produce(scan, {part, identity})
                          : code_.undefined(type.scalar, "a cluster that is larger than the subgroup"));
  }
  define(instruction, result_);
}

}  // namespace lockstep::machine
