#include "recompiler/spirv/emit.hpp"

#include <algorithm>

#include <gtest/gtest.h>
#include <spirv/unified1/spirv.hpp11>

#include "recompiler/ir/expr.hpp"
#include "recompiler/ir/op_info.hpp"
#include "recompiler/spirv/emitter/plan.hpp"
#include "recompiler/spirv/tools.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep::spirv {
namespace {

using ir::Expr;
using ir::Op;
using ir::Type;

class Fixture {
 public:
  explicit Fixture(std::uint32_t threads = 32, std::uint32_t wave_size = 32) {
    shader.launch = {.wave_size = wave_size, .threads = {threads, 1, 1}, .user_sgprs = {7, 9}, .lds_bytes = 256};
    shader.regions = {{"in", 0x1000, 64}, {"out", 0x1'0000'0000, 128}};
  }

  CompiledShader compile(const Target& target = {}) {
    Result<CompiledShader> compiled = emit(program, shader, {.target = target});
    if (!compiled) throw std::runtime_error(compiled.error().message);
    const Status valid = validate(compiled->module);
    EXPECT_TRUE(valid) << target.name << ": " << valid.error().message;
    return *std::move(compiled);
  }
  [[nodiscard]] emitter::Plan plan() const { return emitter::make_plan(program.main, shader.launch, {}); }

  void store(Expr value) { b.emit(Op::StoreGlobal, {b.u64(0x1000), value, b.boolean(true)}); }
  Expr shuffle(Expr value) { return b.emit(Op::Shuffle, {value, b.u32(3)}); }

  Expr add_phi() {
    ir::Value* phi = program.main.create(Op::Phi, Type::U32);
    phi->block = b.block();
    b.block()->values.push_back(phi);
    return {&b, phi};
  }

  // do { body } while (++counter < bound); return;
  void counted_loop(Expr bound, Op body) {
    ir::Block* loop = program.main.add_block();
    ir::Block* exit = program.main.add_block();
    b.jump(loop);
    b.move_to(loop);
    const Expr counter = add_phi();
    store(counter);
    b.emit(body);
    const Expr incremented = counter + 1;
    counter.value->add_operand(b.u32(0).value);
    counter.value->add_operand(incremented.value);
    b.branch(ult(incremented, bound), loop, exit);
    b.move_to(exit);
    b.ret();
  }

  Shader shader;
  ir::Program program;
  ir::Builder b{program, program.main, program.main.add_block()};
};

std::size_t count(const Words& module, spv::Op opcode) {
  std::size_t found = 0;
  for (std::size_t at = 5; at < module.size(); at += module[at] >> spv::WordCountShift) {
    found += static_cast<spv::Op>(module[at] & spv::OpCodeMask) == opcode ? 1 : 0;
  }
  return found;
}

Expr random_operation(ir::Builder& b, Random& random, Expr x, Expr y) {
  const Expr active = ult(x, y);
  switch (random.next() % 10) {
    case 0: return low(b.emit(Op::Ballot, {active}));
    case 1: return b.emit(Op::Shuffle, {x, y & 31});
    case 2: b.emit(Op::Barrier); return x;
    case 3: b.emit(Op::WaveFence); return y;
    case 4: return b.emit(Op::LoadShared, {x, active});
    case 5: b.emit(Op::StoreGlobal, {pack(x, y), x, active}); return y;
    case 6: return b.emit(Op::AtomicShared, {x, y, x, active}, random.next() % 11);
    case 7: return to_u32(b.emit(Op::LaneBit, {x, y}));
    case 8: return b.emit(Op::WaveId) + b.emit(Op::GroupId, {}, random.next() % 3);
    default: return x + y;
  }
}

// Each block falls through to the next, and may also branch to any other.
void build_random_program(Fixture& fixture, Random& random) {
  ir::Builder& b = fixture.b;
  ir::Function& main = fixture.program.main;
  for (std::uint64_t more = random.next() % 9; more > 0; --more) main.add_block();
  const std::size_t size = main.blocks().size();
  const Expr lane = b.emit(Op::LaneId);
  std::vector<Expr> results;
  for (ir::Block* block : main.blocks()) {
    b.move_to(block);
    std::vector<Expr> values{lane, block->id == 0 ? b.emit(Op::UserData) : fixture.add_phi()};
    for (std::uint64_t more = random.next() % 6; more > 0; --more) {
      const Expr other = values[random.next() % values.size()];
      values.push_back(random_operation(b, random, values.back(), other));
    }
    results.push_back(values.back());
    if (block->id + 1 == size) break;
    b.branch(eq(values.back(), 1), main.blocks()[block->id + 1], main.blocks()[1 + random.next() % (size - 1)]);
  }
  b.ret();
  for (const ir::Block* block : main.blocks()) {
    for (const ir::Block* from : block->predecessors) block->values.front()->add_operand(results[from->id].value);
  }
}

TEST(Emit, RandomProgramsAreValidOnEveryTarget) {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Fixture fixture(std::array{20U, 64U, 200U, 1024U}[random.next() % 4], seed % 2 == 0 ? 32 : 64);
    fixture.shader.launch.lds_bytes = std::array{0U, 512U, 65536U}[random.next() % 3];
    build_random_program(fixture, random);
    for (const Target& target : named_targets()) fixture.compile(target);
  }
}

void emit_with_constants(ir::Builder& b, Op op, bool wide) {
  const Type integer = wide ? Type::U64 : Type::U32;
  const Type real = wide ? Type::F64 : Type::F32;
  const auto resolve = [&](ir::Slot slot) {
    if (ir::is_concrete(slot)) return static_cast<Type>(slot);
    return slot == ir::Slot::Float || slot == ir::Slot::Given ? real : integer;
  };
  const ir::OpInfo& info = ir::info(op);
  ir::Value* value = b.function().create(op, resolve(info.result));
  for (std::size_t i = 0; i < info.operand_count; ++i)
    value->add_operand(b.constant(resolve(info.operands[i]), 1).value);
  if (info.name.ends_with("Bytes")) value->immediate = wide ? 4 : 2;
  if (ir::names_helper(op)) {
    const Expr one = b.constant(integer, 1);
    value->immediate = b.helper(wide ? "wide sum" : "sum", {one, one, one},
                                [](ir::Builder&, std::span<const Expr> x) { return x[0] + x[1] + x[2]; });
  }
  value->block = b.block();
  b.block()->values.push_back(value);
}

TEST(Emit, EveryOperationIsValid) {
  for (const bool wide : {false, true}) {
    Fixture fixture;
    for (auto op = static_cast<std::uint8_t>(Op::UserData); op <= static_cast<std::uint8_t>(Op::Barrier); ++op) {
      emit_with_constants(fixture.b, static_cast<Op>(op), wide);
    }
    fixture.b.ret();
    for (const Target& target : named_targets()) fixture.compile(target);
  }
}

TEST(Emit, WritesEachCalledHelperOnce) {
  Fixture fixture;
  const auto square = [](ir::Builder& b, std::span<const Expr> x) { return b.emit(Op::Mul, {x[0], x[0]}); };
  const auto fourth = [&](ir::Builder& b, std::span<const Expr> x) {
    return b.call("square", {b.call("square", {x[0]}, square)}, square);
  };
  fixture.b.call("fourth", {fixture.b.call("fourth", {fixture.b.emit(Op::LaneId)}, fourth)}, fourth);
  fixture.b.ret();
  const Words module = fixture.compile().module;
  EXPECT_EQ(count(module, spv::Op::OpFunction), 3);
  EXPECT_EQ(count(module, spv::Op::OpIMul), 1);
  EXPECT_EQ(count(module, spv::Op::OpCapability), 1);
}

TEST(Emit, UserDataIsASpecializationConstant) {
  Fixture fixture;
  fixture.store(fixture.b.emit(Op::UserData, {}, 1));
  fixture.b.ret();
  const std::vector<SpecConstant> constants = fixture.compile().interface.spec_constants;
  ASSERT_EQ(constants.size(), 7);  // the rest are the address, size and shift of each region
  EXPECT_EQ(constants[0].id, 1);
  EXPECT_EQ(constants[0].bits, 9);
}

TEST(Emit, IndependentExchangesAndFencesShareABarrier) {
  Fixture fixture;
  const Expr lane = fixture.b.emit(Op::LaneId);
  fixture.store(lane);
  fixture.b.emit(Op::WaveFence);
  for (std::uint32_t i = 0; i < 4; ++i) fixture.store(fixture.shuffle(lane + i));
  fixture.store(fixture.shuffle(fixture.shuffle(lane)));
  fixture.b.ret();
  EXPECT_EQ(count(fixture.compile().module, spv::Op::OpControlBarrier), 2);
}

TEST(Emit, WavesThatShareNothingGetAWorkgroupEach) {
  Fixture fixture(128);
  fixture.b.ret();
  using Groups = std::array<std::uint32_t, 3>;
  fixture.shader.launch.groups = {3, 2, 1};
  EXPECT_EQ(fixture.compile().interface.groups, (Groups{12, 2, 1}));
  fixture.shader.launch.groups = {20000, 2, 1};
  EXPECT_EQ(fixture.compile().interface.groups, (Groups{20000, 8, 1}));
  fixture.shader.launch.groups = {20000, 20000, 20000};
  EXPECT_EQ(fixture.compile().interface.groups, fixture.shader.launch.groups);
}

TEST(Emit, WavesParkOnlyWhereTheyMayDisagree) {
  for (const Op bound : {Op::UserData, Op::GroupId, Op::WaveId}) {
    for (const std::uint32_t threads : {32U, 128U}) {
      Fixture fixture(threads);
      fixture.counted_loop(fixture.b.emit(bound), Op::Barrier);
      EXPECT_EQ(fixture.plan().parks, bound == Op::WaveId && threads > 32);
      fixture.compile();
    }
  }
}

TEST(Emit, LoopsVoteOnlyWhereWavesMayDisagree) {
  for (const Op bound : {Op::UserData, Op::WaveId}) {
    Fixture fixture(128);
    fixture.b.emit(Op::Barrier);
    fixture.counted_loop(fixture.b.emit(bound), Op::WaveFence);
    EXPECT_EQ(std::ranges::count(fixture.plan().voted, true), bound == Op::WaveId ? 1 : 0);
    EXPECT_FALSE(fixture.plan().parks);
  }
}

TEST(Emit, SeveralWavesKeepReachFlagsOnlyAroundHostBarriers) {
  for (const Op body : {Op::LaneId, Op::WaveFence, Op::Barrier}) {
    for (const std::uint32_t threads : {32U, 128U}) {
      Fixture fixture(threads);
      fixture.b.emit(Op::Barrier);
      fixture.counted_loop(fixture.b.emit(Op::WaveId), body);
      EXPECT_EQ(fixture.plan().statements.has_value(), threads == 32 || body == Op::LaneId);
    }
  }
}

TEST(Emit, LargeLdsMovesToABuffer) {
  Fixture fixture;
  fixture.b.emit(Op::StoreShared, {fixture.b.u32(0), fixture.b.u32(1), fixture.b.boolean(true)});
  fixture.b.ret();
  fixture.shader.launch.groups = {3, 1, 2};
  fixture.shader.launch.lds_bytes = 32768;
  EXPECT_EQ(fixture.compile().buffer_sizes.size(), 1);
  fixture.shader.launch.lds_bytes = 65536;
  EXPECT_EQ(fixture.compile().buffer_sizes.at(1), 6 * 65536);
  fixture.shader.launch.groups = {65535, 1, 1};
  EXPECT_EQ(emit(fixture.program, fixture.shader, {}).error().kind, ErrorKind::Unsupported);
}

}  // namespace
}  // namespace lockstep::spirv
