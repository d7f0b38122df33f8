// Random programs in the translator's style go through the whole pipeline, and must store what they stored before.
#include <gtest/gtest.h>

#include "recompiler/compile.hpp"
#include "recompiler/ir/expr.hpp"
#include "recompiler/ir/text.hpp"
#include "recompiler/ir/verify.hpp"
#include "recompiler/passes/tests/evaluate.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep::passes {
namespace {

using namespace ir;

// Variables: three masks of two halves each (the first is EXEC), then per-lane registers, then a count of back edges.
constexpr std::uint32_t mask_count = 3;
constexpr std::uint32_t first_register = 2 * mask_count;
constexpr std::uint32_t register_count = 3;
constexpr std::uint32_t trips = first_register + register_count;

constexpr std::array integer_ops{Op::Add, Op::Sub,  Op::Mul,  Op::And,  Op::Or,
                                 Op::Xor, Op::UMin, Op::UMax, Op::SMin, Op::SMax};
constexpr std::array unary_ops{Op::Not, Op::Identity, Op::BitCount, Op::BitReverse, Op::FindLsb, Op::FindMsb};
constexpr std::array compare_ops{Op::Equal, Op::NotEqual, Op::ULess, Op::ULessEqual, Op::SLess, Op::SLessEqual};
constexpr std::array shift_ops{Op::Shl, Op::LShr, Op::AShr};
constexpr std::array mask_ops{Op::And, Op::Or, Op::Xor};
constexpr std::array<std::uint32_t, 8> constants{0, 0, 0xffffffff, 0xffffffff, 1, 31, 0x80000000, 0x5a5a0ff0};

struct Shape {
  std::uint32_t wave_size = 32;
  std::uint32_t blocks = 1;
  bool right_to_left = false;  // the order in which some operands are made; the program is the same
};

class Generator {
 public:
  Generator(Program& program, std::uint64_t seed, Shape shape)
      : random_(seed), shape_(shape), out_(program, program.main, program.main.add_block()) {}

  void run() {
    for (std::uint32_t index = 0; index <= shape_.blocks; ++index) out_.function().add_block();
    const Expr exec = below(2) == 0 ? out_.u32(0xffffffff) : out_.emit(Op::UserData);
    set(0, exec);
    set(1, exec);
    set(2, out_.emit(Op::UserData, {}, 1));
    set(first_register, out_.emit(Op::LaneId) * 0x9e3779b9);
    set(first_register + 1, out_.emit(Op::LaneId));
    out_.jump(block(1));
    for (std::uint32_t id = 1; id <= shape_.blocks; ++id) {
      out_.move_to(block(id));
      for (std::uint32_t count = below(12); count > 0; --count) instruction();
      leave(id);
    }
    out_.move_to(block(shape_.blocks + 1));
    for (std::uint32_t variable = 0; variable < trips; ++variable) {
      if (variable == first_register || below(2) == 0) store(get(variable), out_.boolean(true));
    }
    out_.ret();
  }

 private:
  std::uint32_t below(std::size_t bound) { return static_cast<std::uint32_t>(random_.next() % bound); }
  template <class T, std::size_t N>
  T pick(const std::array<T, N>& choices) {
    return choices[below(N)];
  }

  Block* block(std::uint32_t id) { return out_.function().blocks()[id]; }
  Expr get(std::uint32_t variable) { return out_.emit(Op::GetVariable, Type::U32, {}, variable); }
  void set(std::uint32_t variable, Expr value) { out_.emit(Op::SetVariable, {value}, variable); }

  Expr lane_bit(std::uint32_t mask) {
    return out_.emit(Op::LaneBit, {get(2 * mask), shape_.wave_size == 64 ? get(2 * mask + 1) : out_.u32(0)});
  }
  Expr scalar() { return below(2) == 0 ? out_.u32(pick(constants)) : get(below(first_register)); }
  Expr source() { return below(3) == 0 ? scalar() : get(first_register + below(register_count)); }
  Expr wide_source() { return out_.emit(Op::Pack, {source(), source()}); }
  Expr address() { return zero_extend(out_.emit(Op::LaneId) * 4); }
  void store(Expr data, Expr enabled) { out_.emit(Op::StoreGlobal, {address(), data, enabled}); }

  Expr compare() {
    const Op op = pick(compare_ops);
    return below(4) == 0 ? out_.emit(op, {wide_source(), wide_source()}) : out_.emit(op, {source(), source()});
  }

  Expr scalar_condition() {
    const Op op = pick(compare_ops);
    const Expr condition = out_.emit(op, {scalar(), scalar()});
    if (below(2) == 0) return condition;
    const Op test = pick(compare_ops);
    return out_.emit(test, {to_u32(condition), out_.u32(below(3))});
  }

  // Both operands are made by `first` and `second`, whose order must not matter.
  Expr in_either_order(Op op, const std::function<Expr()>& first, const std::function<Expr()>& second) {
    const Expr early = shape_.right_to_left ? second() : first();
    const Expr late = shape_.right_to_left ? first() : second();
    return shape_.right_to_left ? binary(op, late, early) : binary(op, early, late);
  }

  Expr lane_value() {
    const Expr a = source();
    const Expr b = source();
    const auto divide = [](Builder&, std::span<const Expr> in) { return binary(Op::UDiv, in[0], in[1]); };
    const auto twice = [](Builder&, std::span<const Expr> in) { return in[0] + in[0] + 0; };
    const auto invert = [](Builder&, std::span<const Expr> in) { return ~in[0]; };
    switch (below(12)) {
      case 0: return unary(pick(unary_ops), a);
      case 1: return select(ult(b, 32), shift(pick(shift_ops), a, b), 0);
      case 2: return select(lane_bit(below(mask_count)), a, b);
      case 3: return binary(Op::Shuffle, a, below(4) == 0 ? out_.emit(Op::LaneId) : b & (shape_.wave_size - 1));
      case 4: return out_.emit(Op::LoadGlobal, {address(), lane_bit(0)});
      case 5: {
        // Never zero, thanks only to a Select on EXEC: the very kind that may be bypassed.
        const Expr exec = out_.emit(Op::Pack, {get(0), get(1)});
        const Expr active = low(exec >> out_.emit(Op::LaneId)) & 1;
        const Expr divisor = out_.emit(Op::Select, {lane_bit(0), active * (b | 1), out_.u32(1)});
        return below(2) == 0 ? binary(Op::UDiv, a, divisor) : out_.call("divide", {a, divisor}, divide);
      }
      case 6: {
        const Op op = pick(integer_ops);
        const Expr wide = out_.emit(op, {pack(a, b), wide_source()});
        const Expr shifted = shift(pick(shift_ops), wide, a & 63);
        return below(2) == 0 ? low(shifted) : high(shifted);
      }
      case 7:
        return in_either_order(
            pick(integer_ops), [&] { return out_.call("twice", {a}, twice); },
            [&] { return out_.call("invert", {b}, invert); });
      default: return binary(pick(integer_ops), a, b);
    }
  }

  void mask_logic(std::uint32_t target) {
    const Op op = pick(mask_ops);
    const std::uint32_t a = 2 * below(mask_count);
    const std::uint32_t b = 2 * below(mask_count);
    const bool inverted = below(3) == 0;
    if (below(4) == 0) {
      const Expr result =
          out_.emit(op, {out_.emit(Op::Pack, {get(a), get(a + 1)}), out_.emit(Op::Pack, {get(b), get(b + 1)})});
      set_mask(target, inverted ? ~result : result);
      return;
    }
    for (const std::uint32_t half : {0U, 1U}) {
      set(target + half,
          in_either_order(
              op, [&] { return get(a + half); }, [&] { return inverted ? ~get(b + half) : get(b + half); }));
    }
  }

  void set_mask(std::uint32_t target, Expr wide) {
    set(target, low(wide));
    set(target + 1, high(wide));
  }

  void instruction() {
    const std::uint32_t mask = 2 * below(mask_count);
    const std::uint32_t other = 2 * below(mask_count);
    const std::uint32_t target = first_register + below(register_count);
    switch (below(16)) {
      case 0:
      case 1: set_mask(mask, unary(Op::Ballot, out_.emit(Op::LogicalAnd, {compare(), lane_bit(0)}))); break;
      case 2:
      case 3:
      case 4: mask_logic(mask); break;
      case 5: {
        const Expr value = scalar();
        set(mask + below(2), value);
        break;
      }
      case 6: {
        const Expr condition = scalar_condition();
        const Expr for_high = below(4) == 0 ? scalar_condition() : condition;
        set(mask, out_.emit(Op::Select, {condition, get(other), get(mask)}));
        set(mask + 1, out_.emit(Op::Select, {for_high, get(other + 1), get(mask + 1)}));
        break;
      }
      case 7: {
        const Expr data = source();
        store(data, lane_bit(0));
        break;
      }
      case 8: set_mask(mask, out_.emit(Op::Pack, {get(other), get(other + 1)})); break;
      default: set(target, out_.emit(Op::Select, {lane_bit(0), lane_value(), get(target)}));
    }
  }

  // A back edge may go to any earlier block, so many graphs are irreducible.
  void leave(std::uint32_t id) {
    Block* const ahead = block(std::min(id + 1 + below(5) / 4, shape_.blocks + 1));
    if (below(4) == 0) {
      out_.jump(ahead);
    } else if (below(2) == 0) {
      Block* const further = block(std::min(id + 1 + below(4), shape_.blocks + 1));
      out_.branch(scalar_condition(), further, ahead);
    } else {
      Block* const back = block(id - below(std::min(id, 8U)));
      set(trips, get(trips) + 1);
      out_.branch(out_.emit(Op::LogicalAnd, {scalar_condition(), ult(get(trips), 6)}), back, ahead);
    }
  }

  Random random_;
  Shape shape_;
  Builder out_;
};

Program generate(std::uint64_t seed, Shape shape) {
  Program program;
  Generator(program, seed, shape).run();
  return program;
}

Shape small_shape(std::uint32_t seed) { return {seed % 2 == 0 ? 32U : 64U, 1 + seed % 9, false}; }

TEST(Pipeline, KeepsTheMeaningOfRandomPrograms) {
  CompileOptions options;
  options.verify_ir = true;
  for (std::uint32_t seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    const Shape shape = small_shape(seed);
    Program program = generate(seed, shape);
    const auto before = evaluate(program, shape.wave_size);
    ASSERT_TRUE(before) << before.error().message;
    ASSERT_FALSE(before->empty());

    const Status status = run_ir_passes(program, shape.wave_size, options);
    ASSERT_TRUE(status) << status.error().message;
    const auto after = evaluate(program, shape.wave_size);
    ASSERT_TRUE(after) << after.error().message << "\n" << print(program);
    ASSERT_EQ(*before, *after) << print(program);
  }
}

TEST(Pipeline, IgnoresTheOrderInWhichValuesWereMade) {
  int differed = 0;
  for (std::uint32_t seed = 0; seed < 300; ++seed) {
    Shape shape = small_shape(seed);
    Program one = generate(seed, shape);
    shape.right_to_left = true;
    Program other = generate(seed, shape);
    differed += print(one) != print(other) ? 1 : 0;
    ASSERT_TRUE(run_ir_passes(one, shape.wave_size, {}));
    ASSERT_TRUE(run_ir_passes(other, shape.wave_size, {}));
    ASSERT_EQ(print(one), print(other)) << "seed " << seed;
    ASSERT_EQ(print(*parse(print(one))), print(one)) << "seed " << seed;
  }
  EXPECT_GT(differed, 200);
}

TEST(Pipeline, TakesALargeBranchyProgram) {
  Program program = generate(1, {64, 10'000, false});
  ASSERT_TRUE(run_ir_passes(program, 64, {}));
  EXPECT_GT(program.main.blocks().size(), 5'000U);
  EXPECT_TRUE(verify(program));
}

TEST(Pipeline, NamesTheStepThatBrokeTheIr) {
  CompileOptions options;
  options.verify_ir = true;
  options.algorithms.replace_all_uses = [](Value& source, Value* replacement, Fault fault) {
    if (source.op != Op::Add) replace_all_uses(source, replacement, fault);
  };
  Program program = *parse("main {\nb0:\n%a = u32 Add u32:1, u32:2\nStoreShared %a, %a, bool:1\nReturn\n}");
  const Status status = run_ir_passes(program, 32, options);
  ASSERT_FALSE(status);
  EXPECT_TRUE(status.error().message.starts_with("after propagate_constants: ")) << status.error().message;
}

}  // namespace
}  // namespace lockstep::passes
