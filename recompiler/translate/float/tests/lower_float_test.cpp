#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <sstream>
#include <string>

#include <gtest/gtest.h>

#include "recompiler/translate/float/tests/cpu_floats.hpp"

namespace lockstep::translate::test {
namespace {

using enum rdna::Opcode;

constexpr int sample_count = 1000;

FloatMode mode_with(unsigned rounding, unsigned denormals) {
  const auto round = static_cast<std::uint8_t>(rounding);
  const auto denorm = static_cast<std::uint8_t>(denormals);
  return {.round32 = round, .round16 = round, .denorm32 = denorm, .denorm16 = denorm};
}

rdna::Opcode opcode_for(const std::string& stem, const CpuFormat& format) {
  return rdna::find_opcode(stem + "_f" + std::to_string(format.width)).value();
}

std::string describe(rdna::Opcode opcode, const FloatMode& mode, const Operands& operands) {
  std::ostringstream text;
  text << rdna::info(opcode).mnemonic << " round " << +mode.round32 << " denorm " << +mode.denorm32 << std::hex;
  for (const std::uint64_t operand : operands) text << " 0x" << operand;
  return text.str();
}

// What the CPU makes of some operands, under the mode's rounding direction.
struct Inputs {
  Real a, b, c;
  Operands bits;
  bool keeps_results;
};
using Model = std::function<std::uint64_t(const Inputs&)>;

std::vector<FloatMode> all_modes() {
  std::vector<FloatMode> modes;
  for (unsigned i = 0; i < 16; ++i) modes.push_back(mode_with(i % 4, i / 4));
  return modes;
}

std::vector<FloatMode> two_modes() { return {mode_with(0, 0), mode_with(0, 3)}; }

void expect_model(rdna::Opcode opcode, const CpuFormat& format, const std::vector<FloatMode>& modes,
                  const std::vector<Operands>& samples, const Model& model) {
  for (const FloatMode& mode : modes) {
    const HostileHost host(opcode, mode);
    const bool is_compare = rdna::info(opcode).format == rdna::Format::Vopc;
    const auto read = [&](std::uint64_t bits) {
      return (mode.denorm32 & 1) != 0 ? format.decode(bits) : format.flushed(format.decode(bits));
    };
    for (const Operands& bits : samples) {
      const std::uint64_t actual = is_compare ? host.flag(bits) : host.value(bits);
      const CpuRounding rounding(mode.round32);
      ASSERT_EQ(actual, model({read(bits[0]), read(bits[1]), read(bits[2]), bits, (mode.denorm32 & 2) != 0}))
          << describe(opcode, mode, bits);
    }
  }
}

class EachFormat : public testing::TestWithParam<CpuFormat> {
 protected:
  const CpuFormat& format = GetParam();
  const std::vector<Operands> samples = format.samples(sample_count);

  void expect_exact(const std::string& stem, const std::vector<FloatMode>& modes,
                    const std::function<Real(const Inputs&)>& exact) const {
    expect_model(opcode_for(stem, format), format, modes, samples,
                 [&](const Inputs& in) { return format.encode(exact(in), in.keeps_results); });
  }
};

TEST_P(EachFormat, Adds) {
  expect_exact("v_add", all_modes(), [](const Inputs& in) { return fma_to_odd(in.a, 1, in.b); });
}

TEST_P(EachFormat, Multiplies) {
  expect_exact("v_mul", all_modes(),
               [](const Inputs& in) { return in.a == 0 || in.b == 0 ? in.a * in.b : fma_to_odd(in.a, in.b, 0); });
}

TEST_P(EachFormat, FusesMultiplyAndAdd) {
  expect_exact("v_fma", all_modes(), [](const Inputs& in) { return fma_to_odd(in.a, in.b, in.c); });
}

TEST_P(EachFormat, RoundsToWholeNumbers) {
  expect_exact("v_floor", two_modes(), [](const Inputs& in) { return std::floor(in.a); });
  expect_exact("v_ceil", two_modes(), [](const Inputs& in) { return std::ceil(in.a); });
  expect_exact("v_trunc", two_modes(), [](const Inputs& in) { return std::trunc(in.a); });
  expect_exact("v_rndne", two_modes(), [](const Inputs& in) { return std::nearbyint(in.a); });
  expect_exact("v_fract", two_modes(), [&](const Inputs& in) {
    return std::min(fma_to_odd(in.a, 1, -std::floor(in.a)), 1 - std::ldexp(Real{1}, -format.precision));
  });
}

TEST_P(EachFormat, SplitsAndScalesExponents) {
  expect_exact("v_frexp_mant", two_modes(), [](const Inputs& in) {
    int exponent = 0;
    return std::frexp(in.a, &exponent);
  });
  std::vector<Operands> scaled = samples;
  for (std::size_t i = 0; i < scaled.size(); ++i) {
    const int reach = i % 2 == 0 ? format.precision : 3 * format.max_exponent();
    scaled[i][1] = static_cast<std::uint32_t>(static_cast<int>(i * 7919) % (2 * reach) - reach);
  }
  expect_model(opcode_for("v_ldexp", format), format, all_modes(), scaled, [&](const Inputs& in) {
    return format.encode(std::ldexp(in.a, static_cast<std::int32_t>(in.bits[1])), in.keeps_results);
  });
}

TEST_P(EachFormat, OrdersNumbers) {
  const auto below = [](Real x, Real y) { return x < y || (x == y && std::signbit(x) && !std::signbit(y)); };
  expect_exact("v_min", two_modes(), [&](const Inputs& in) { return std::min(in.a, in.b, below); });
  expect_exact("v_max", two_modes(), [&](const Inputs& in) { return std::max(in.a, in.b, below); });
  if (format.width == 64) return;
  expect_exact("v_med3", two_modes(), [&](const Inputs& in) {
    std::array values{in.a, in.b, in.c};
    std::sort(values.begin(), values.end(), below);
    return values[1];
  });
}

TEST_P(EachFormat, Compares) {
  std::vector<Operands> pairs = samples;
  for (std::size_t i = 0; i < pairs.size(); i += 5)
    pairs[i][i % 2] = i % 3 == 0 ? format.encode(NAN) : pairs[i][1 - i % 2];
  const auto expect = [&](const std::string& condition, const std::string& opposite, bool (*holds)(Real, Real)) {
    expect_model(opcode_for("v_cmp_" + condition, format), format, two_modes(), pairs,
                 [&](const Inputs& in) { return holds(in.a, in.b); });
    expect_model(opcode_for("v_cmpx_" + opposite, format), format, two_modes(), pairs,
                 [&](const Inputs& in) { return !holds(in.a, in.b); });
  };
  expect("f", "tru", [](Real, Real) { return false; });
  expect("lt", "nlt", [](Real a, Real b) { return a < b; });
  expect("eq", "neq", [](Real a, Real b) { return a == b; });
  expect("le", "nle", [](Real a, Real b) { return a <= b; });
  expect("gt", "ngt", [](Real a, Real b) { return a > b; });
  expect("lg", "nlg", [](Real a, Real b) { return std::islessgreater(a, b); });
  expect("ge", "nge", [](Real a, Real b) { return a >= b; });
  expect("o", "u", [](Real a, Real b) { return !std::isunordered(a, b); });
}

TEST_P(EachFormat, ClassifiesUnflushedBits) {
  const Real denormal = format.min_normal() / 2;
  std::vector<std::uint64_t> members{format.encode(INFINITY) + 1, format.encode(NAN)};
  for (const Real x : std::array<Real, 8>{-INFINITY, -1, -denormal, -0.0, 0, denormal, 1, INFINITY})
    members.push_back(format.encode(x));
  const HostileHost host(opcode_for("v_cmp_class", format), mode_with(0, 0));
  for (std::size_t i = 0; i < members.size(); ++i) {
    EXPECT_TRUE(host.flag({members[i], 1U << i, 0})) << i;
    EXPECT_FALSE(host.flag({members[i], ~(1U << i), 0})) << i;
  }
}

// The CPU's wider result is within a few units of its last place. Where that leaves the rounding open, both pass.
TEST_P(EachFormat, RoundsRootsCorrectly) {
  const auto expect = [&](const std::string& stem, Real (*root)(Real)) {
    const rdna::Opcode opcode = opcode_for(stem, format);
    const FloatMode mode = mode_with(1, 3);
    const HostileHost host(opcode, mode);
    const bool keeps = format.width != 32;
    for (const Operands& bits : format.samples(8 * sample_count)) {
      const Real near = root(keeps ? format.decode(bits[0]) : format.flushed(format.decode(bits[0])));
      const std::uint64_t actual = host.value(bits);
      ASSERT_TRUE(actual == format.encode(near * (1 - 0x1p-62L), keeps) ||
                  actual == format.encode(near * (1 + 0x1p-62L), keeps))
          << describe(opcode, mode, bits);
    }
  };
  expect("v_rcp", [](Real x) { return 1 / x; });
  expect("v_sqrt", [](Real x) { return std::sqrt(x); });
  expect("v_rsq", [](Real x) { return 1 / std::sqrt(x); });
}

TEST_P(EachFormat, ConvertsToAndFromIntegers) {
  const int width = std::min(format.width, 32);
  const Real range = std::ldexp(Real{1}, width);
  const auto mask = static_cast<std::uint64_t>(range - 1);
  std::vector<Operands> integers = samples;
  for (Operands& bits : integers) bits[0] &= mask;
  for (const bool is_signed : {false, true}) {
    const std::string name = (is_signed ? "i" : "u") + std::to_string(width);
    const Real lowest = is_signed ? -range / 2 : 0;
    expect_model(opcode_for("v_cvt_" + name, format), format, two_modes(), samples, [&](const Inputs& in) {
      return static_cast<std::uint64_t>(static_cast<std::int64_t>(std::clamp(in.a, lowest, lowest + range - 1))) & mask;
    });
    const rdna::Opcode back = rdna::find_opcode("v_cvt_f" + std::to_string(format.width) + "_" + name).value();
    expect_model(back, format, all_modes(), integers, [&](const Inputs& in) {
      const auto x = static_cast<Real>(in.bits[0]);
      return format.encode(x >= lowest + range ? x - range : x);
    });
  }
}

INSTANTIATE_TEST_SUITE_P(LowerFloat, EachFormat, testing::Values(f16, f32, f64),
                         [](const auto& test) { return std::to_string(test.param.width); });

TEST(LowerFloat, ConvertsBetweenFormats) {
  const auto expect = [](rdna::Opcode opcode, const CpuFormat& from, const CpuFormat& to) {
    std::vector<Operands> samples = from.samples(sample_count);
    // Half of them lie beside a number of the other format, or beside a tie.
    const std::vector<Operands> targets = to.samples(sample_count / 2);
    for (std::size_t i = 0; i < targets.size(); ++i) {
      const Real tie = (to.decode(targets[i][0]) + to.decode(targets[i][0] + 1)) / 2;
      const std::uint64_t bits = from.encode(tie * (1 + std::ldexp(static_cast<Real>(i % 3) - 1, 1 - from.precision)));
      if (!std::isnan(tie)) samples[i][0] = bits;
    }
    expect_model(opcode, from, all_modes(), samples,
                 [&](const Inputs& in) { return to.encode(in.a, in.keeps_results); });
  };
  expect(v_cvt_f16_f32, f32, f16);
  expect(v_cvt_f32_f16, f16, f32);
  expect(v_cvt_f32_f64, f64, f32);
  expect(v_cvt_f64_f32, f32, f64);
}

TEST(LowerFloat, RoundsToIntegersDownAndHalfUp) {
  const auto saturated = [](Real x) {
    return static_cast<std::uint32_t>(static_cast<std::int32_t>(std::clamp(x, -0x1p31L, 0x1p31L - 1)));
  };
  const std::vector<Operands> samples = f32.samples(sample_count);
  expect_model(v_cvt_flr_i32_f32, f32, two_modes(), samples,
               [&](const Inputs& in) { return saturated(std::floor(in.a)); });
  expect_model(v_cvt_rpi_i32_f32, f32, two_modes(), samples,
               [&](const Inputs& in) { return saturated(std::floor(in.a + 0.5L)); });
}

TEST(LowerFloat, MadRoundsTwiceAndAlwaysFlushes) {
  expect_model(v_mac_f32, f32, all_modes(), f32.samples(sample_count), [](const Inputs& in) {
    const Real product = f32.decode(f32.encode(f32.flushed(in.a) * f32.flushed(in.b), false));
    return f32.encode(fma_to_odd(product, 1, f32.flushed(in.c)), false);
  });
}

TEST(LowerFloat, ThePlantedFaultFusesMad) {
  const Operands square_minus_its_rounding{0x3f800001, 0x3f800001, 0xbf800002};
  EXPECT_EQ(HostileHost(v_mad_f32, {}).value(square_minus_its_rounding), 0U);
  EXPECT_EQ(HostileHost(v_mad_f32, {}, Fault::MadFused).value(square_minus_its_rounding), f32.encode(0x1p-46));
}

// The sequence that compilers emit for a correctly rounded division.
TEST(LowerFloat, DivisionStepsGiveTheRoundedQuotient) {
  for (const CpuFormat& format : {f32, f64}) {
    const FloatMode mode = mode_with(0, 3);
    const auto host = [&](const std::string& stem) { return HostileHost(opcode_for(stem, format), mode); };
    const HostileHost scale = host("v_div_scale"), rcp = host("v_rcp"), mul = host("v_mul"), fma = host("v_fma");
    const HostileHost fmas = host("v_div_fmas"), fixup = host("v_div_fixup");
    for (const auto& [n, d, unused] : format.samples(2 * sample_count)) {
      const std::uint64_t denominator = scale.value({d, d, n});
      const std::uint64_t numerator = scale.value({n, d, n});
      const std::uint64_t minus_denominator = denominator ^ format.encode(-0.0);
      std::uint64_t r = rcp.value({denominator, 0, 0});
      r = fma.value({fma.value({minus_denominator, r, format.encode(1)}), r, r});
      std::uint64_t q = mul.value({numerator, r, 0});
      q = fma.value({fma.value({minus_denominator, q, numerator}), r, q});
      q = fmas.value({fma.value({minus_denominator, q, numerator}), r, q}, scale.flag({n, d, n}));
      const Real x = format.decode(n);
      const Real y = format.decode(d);
      const Real quotient = format.width == 32 ? x / y : static_cast<double>(x) / static_cast<double>(y);
      ASSERT_EQ(fixup.value({q, d, n}), format.encode(quotient)) << std::hex << n << " / " << d;
    }
  }
}

TEST(LowerFloat, PassesTheFirstNan) {
  constexpr std::uint64_t signalling = 0xff800123, quiet = 0x7fc00456, infinity = 0x7f800000, one = 0x3f800000;
  const FloatMode ieee{.ieee = true};
  EXPECT_EQ(HostileHost(v_add_f32, {}).value({signalling, quiet, 0}), signalling);
  EXPECT_EQ(HostileHost(v_mul_f32, ieee).value({quiet, signalling, 0}), quiet);
  EXPECT_EQ(HostileHost(v_sub_f32, ieee).value({one, signalling, 0}), 0x7fc00123U);
  EXPECT_EQ(HostileHost(v_fma_f32, {}).value({infinity, one, signalling}), signalling);
  EXPECT_EQ(HostileHost(v_fma_f32, {}).value({infinity, 0, quiet}), 0xffc00000U);
  EXPECT_EQ(HostileHost(v_min_f32, {}).value({signalling, one, 0}), one);
  EXPECT_EQ(HostileHost(v_min_f32, ieee).value({one, signalling, 0}), 0xffc00123U);
  EXPECT_EQ(HostileHost(v_cvt_f16_f32, {}).value({signalling, 0, 0}), 0xfe00U);
}

// Folded first, so that the multiplication by pi loses nothing beside a zero.
Real sine_of_turns(Real turns) {
  const Real near = std::remainder(turns, Real{1});
  const Real folded = std::abs(near) > 0.25L ? std::copysign(0.5L, near) - near : near;
  return folded == 0 && turns != 0 ? 0 : std::sin(folded * 2 * std::numbers::pi_v<Real>);
}

TEST(LowerFloat, TranscendentalsAreCorrectlyRounded) {
  for (const CpuFormat& format : {f16, f32}) {
    std::vector<Operands> samples = format.samples(sample_count);
    for (int i = -700; i < 700; ++i) samples.push_back({format.encode(i * 0.2371L)});
    for (int i = -100; i < 100; ++i) samples.push_back({format.encode(1) + static_cast<std::uint64_t>(i)});
    for (int i = -210; i < 0; ++i) samples.push_back({format.encode(i / 8.0L)});
    const auto expect = [&](const std::string& stem, bool has_denormals, const std::function<Real(Real)>& exact) {
      expect_model(opcode_for(stem, format), format, {mode_with(0, 3)}, samples, [&](const Inputs& in) {
        const Real result = exact(has_denormals ? in.a : format.flushed(in.a));
        return format.encode(has_denormals ? result : format.flushed(format.decode(format.encode(result))));
      });
    };
    expect("v_exp", format.width == 16, [](Real x) { return std::exp2(x); });
    expect("v_log", format.width == 16, [](Real x) { return std::log2(x); });
    expect("v_sin", true, sine_of_turns);
    expect("v_cos", true, [](Real x) { return sine_of_turns(0.25L - std::abs(std::remainder(x, Real{1}))); });
  }
}

TEST(LowerFloat, SegmentsOfTwoOverPiAddUp) {
  const HostileHost host(v_trig_preop_f64, {});
  const auto segment = [&](Real x, unsigned index) { return f64.decode(host.value({f64.encode(x), index, 0})); };
  EXPECT_LE(std::abs(segment(1, 0) + segment(1, 1) - 2 * std::numbers::inv_pi_v<Real>), 0x1p-63L);
  // 2^107 skips exactly one segment.
  for (unsigned index = 0; index < 20; ++index) EXPECT_EQ(segment(0x1p107L, index), segment(1, index + 1));
  EXPECT_EQ(segment(1, 31), 0);
}

TEST(LowerFloat, ScalesAndThenClamps) {
  rdna::Instruction instruction;
  instruction.opcode = v_add_f32;
  instruction.omod = 3;
  instruction.clamp = true;
  const Operands operands{f32.encode(1), f32.encode(0.5), 0};
  EXPECT_EQ(HostileHost(instruction, {}).value(operands), f32.encode(0.75));
  EXPECT_EQ(HostileHost(instruction, {.ieee = true}).value(operands), f32.encode(1));
  EXPECT_EQ(HostileHost(instruction, {}).value({0x7fc00000, 0, 0}), 0U);
  EXPECT_EQ(HostileHost(instruction, {.dx10_clamp = false}).value({0x7fc00000, 0, 0}), 0x7fc00000U);
}

TEST(LowerFloat, NoOpcodeLeavesNansOrInfinitiesToTheHost) {
  const std::array<std::uint64_t, 5> edges{0, 1, 0x7ff00000'7f800000, 0xfff00001'ff800001, 0x7c00};
  int lowered = 0;
  for (const rdna::OpcodeInfo& info : rdna::all_opcodes()) {
    if (!info.mnemonic.starts_with("v_") || info.format == rdna::Format::Vopc) continue;
    for (const FloatMode& mode : two_modes()) {
      const HostileHost host(info.opcode, mode);
      if (!host.is_supported()) continue;
      ++lowered;
      for (std::size_t i = 0; i < 125; ++i) {
        Operands operands{edges[i % 5], edges[i / 5 % 5], edges[i / 25]};
        for (std::uint64_t& operand : operands)
          operand &= info.sources[0] == rdna::OperandType::F16 ? 0xffff : ~std::uint64_t{0};
        ASSERT_NO_THROW(static_cast<void>(host.value(operands))) << describe(info.opcode, mode, operands);
      }
    }
  }
  EXPECT_GT(lowered, 200);
  EXPECT_FALSE(HostileHost(v_add_nc_u32, {}).is_supported());
  EXPECT_FALSE(HostileHost(v_pk_add_u16, {}).is_supported());
  EXPECT_FALSE(HostileHost(v_cmp_lt_i32, {}).is_supported());
}

}  // namespace
}  // namespace lockstep::translate::test
