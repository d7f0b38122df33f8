#include "oracles/checks/execution.hpp"

#include <functional>

#include <gtest/gtest.h>

#include "oracles/case/probe.hpp"
#include "oracles/checks/difference.hpp"
#include "oracles/checks/well_formed.hpp"
#include "recompiler/rdna/assembly.hpp"

namespace lockstep {
namespace {

using Kind = Verdict::Kind;

// Gives back the truth, after a change of the test's choosing, so that each verdict can be provoked.
class ScriptedHost final : public Host {
 public:
  explicit ScriptedHost(std::string_view body) : program_(*probe_from_rows(body, std::vector<Row>(1), {})) {}

  RunStatus status = RunStatus::Finished;
  std::string message = "scripted";
  std::optional<std::uint64_t> cap;
  std::function<void(Memory&)> change = [](Memory&) {};

  Verdict check() { return check_execution(program_, *this); }

 private:
  [[nodiscard]] std::string name() const override { return "scripted"; }
  [[nodiscard]] Target target() const override { return {}; }
  [[nodiscard]] std::optional<std::uint64_t> loop_cap() const override { return cap; }

  RunResult run(std::span<const std::uint32_t>, const spirv::Interface&, std::vector<spirv::Buffers> inputs) override {
    Memory memory = run_truth(program_).outcomes[0].memory;
    change(memory);
    const auto placements = compile(program_.shader, {})->placements;
    for (std::size_t i = 0; i < memory.size(); ++i) {
      std::ranges::copy(memory[i], inputs[0][placements[i].buffer].data() + placements[i].offset);
    }
    return {status, message, std::move(inputs)};
  }

  ProgramCase program_;
};

TEST(Execution, OneWrongBitAnywhereIsAMismatch) {
  ScriptedHost host{"v_mov_b32 v10, 1"};
  EXPECT_EQ(host.check().kind, Kind::Agree);
  host.change = [](Memory& memory) { memory[probe_output_region].back() ^= 0x80; };
  EXPECT_EQ(host.check().signature, "wrong-result");
  host.change = [](Memory& memory) { memory[probe_input_region].front() ^= 1; };
  EXPECT_EQ(host.check().signature, "wrong-result");
}

TEST(Execution, AnOpenWordExcusesOnlyItself) {
  ScriptedHost host{"v_mov_b32 v10, v90"};
  host.change = [](Memory& memory) { memory[probe_output_region][0] ^= 1; };
  EXPECT_EQ(host.check().kind, Kind::Inconclusive);
  host.change = [](Memory& memory) { memory[probe_output_region][0] = memory[probe_output_region][4] = 9; };
  EXPECT_EQ(host.check().kind, Kind::Mismatch);
}

TEST(Execution, TheHostsFaultsAreNotTheSubjects) {
  ScriptedHost host{"v_mov_b32 v10, 1"};
  for (const auto& [status, kind] : {std::pair{RunStatus::HostFailed, Kind::Inconclusive},
                                     {RunStatus::Unsupported, Kind::Unsupported},
                                     {RunStatus::Rejected, Kind::Mismatch},
                                     {RunStatus::Undefined, Kind::Mismatch},
                                     {RunStatus::TimedOut, Kind::Mismatch}}) {
    host.status = status;
    EXPECT_EQ(host.check().kind, kind);
  }
}

TEST(Execution, AnUndefinedValueMayBeStoredOnlyIfTheProgramStoresOne) {
  for (const auto& [body, kind] :
       {std::pair{"v_mov_b32 v10, v90", Kind::Inconclusive}, {"v_mov_b32 v10, 1", Kind::Mismatch}}) {
    ScriptedHost host{body};
    host.status = RunStatus::Undefined;
    host.message = "undefined-value: OpStore stores an undefined value, from OpLoad: uninitialised memory";
    EXPECT_EQ(host.check().kind, kind);
    host.message = "undefined-value: OpStore stores an undefined value, from OpExtInst: Sqrt of a negative number";
    EXPECT_EQ(host.check().kind, Kind::Mismatch);
  }
}

TEST(Execution, ALoopCapWithinReachDecidesNothing) {
  ScriptedHost host{"s_mov_b32 s8, 0\nagain: s_add_u32 s8, s8, 1\ns_cmp_lt_u32 s8, 1000\ns_cbranch_scc1 again"};
  host.cap = 65535;
  EXPECT_EQ(host.check().kind, Kind::Agree);
  host.cap = 1000;
  EXPECT_EQ(host.check().kind, Kind::Inconclusive);
}

bool accepts(const Expectation& expectation, std::uint32_t actual) {
  const interp::Outcome truth{.memory = {Bytes(4)}, .open = {Words{~0U}}};
  return !compare_memory({Region{}}, {.expected = {expectation}}, truth, {to_bytes(Words{actual})}).wrong;
}

TEST(Expectations, OverrideMarksAndHoldToTheirTolerance) {
  EXPECT_FALSE(accepts({.words = {0x3f800000}}, 0x3f800001));
  EXPECT_FALSE(accepts({.words = {0}}, 0x80000000));
  EXPECT_TRUE(accepts({.words = {0x3f800000}, .ulps = 1}, 0x3f7fffff));
  EXPECT_FALSE(accepts({.words = {0x3f800000}, .ulps = 1}, 0x3f800002));
  EXPECT_FALSE(accepts({.words = {0x7f800000}, .ulps = 1}, 0x7f800001));
  EXPECT_FALSE(accepts({.words = {0x7fc00000}}, 0xffc00000));
  EXPECT_TRUE(accepts({.words = {0x7fc00000}, .any_nan = true}, 0xffc00001));
  EXPECT_FALSE(accepts({.words = {0x7fc00000}, .any_nan = true}, 0x7f800000));
}

TEST(WellFormed, LooksAtPathsThatNoRunTakes) {
  EXPECT_TRUE(check_well_formed(*rdna::assemble("s_cbranch_scc1 1\ns_endpgm\ns_endpgm\n.long 0xffffffff", 32)));
  EXPECT_FALSE(check_well_formed(*rdna::assemble("s_cbranch_scc1 9\ns_endpgm", 32)));
  EXPECT_FALSE(check_well_formed(*rdna::assemble("s_cbranch_scc1 1\ns_endpgm\ns_nop 0", 32)));
}

TEST(WellFormed, LooksIntoRoutinesAndPastTheirReturn) {
  const auto holds = [](const std::string& text) { return check_well_formed(*rdna::assemble(text, 32)).ok(); };
  for (const std::string call : {"s_call_b64 s[0:1], f\n", "s_swappc_b64 s[0:1], s[2:3]\n"}) {
    EXPECT_TRUE(holds(call + "s_nop 0\ns_endpgm\nf: s_setpc_b64 s[0:1]"));
    EXPECT_FALSE(holds(call + "s_cbranch_scc1 9\ns_endpgm\nf: s_setpc_b64 s[0:1]"));
    EXPECT_FALSE(holds(call + "s_endpgm\nf: s_cbranch_scc1 9\ns_setpc_b64 s[0:1]"));
  }
}

}  // namespace
}  // namespace lockstep
