// Instructions against MPFR. The model here works on exact numbers and shares no code with the soft floats.
#include <cstdlib>
#include <functional>
#include <random>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "oracles/interpreter/approximation.hpp"
#include "oracles/interpreter/interpreter.hpp"
#include "oracles/interpreter/tests/real.hpp"
#include "recompiler/rdna/assembly.hpp"

namespace lockstep::interp {
namespace {

using rdna::OperandType;
using Inputs = std::array<u64, 3>;
using Model = std::function<u64(const Inputs&, const FloatMode&)>;

// Runs the instruction for each input, in the mode given. Sources are v[4:5], v[6:7] and v[8:9] and the result is in
// v[2:3], which starts as zero.
class Bench {
 public:
  explicit Bench(const std::string& mnemonic, const std::string& modifiers = "")
      : info_(rdna::info(rdna::find_opcode(mnemonic).value())) {
    const auto name = [](OperandType type, unsigned first) {
      return type == OperandType::F64 ? fmt::format("v[{}:{}]", first, first + 1) : fmt::format("v{}", first);
    };
    text_ = mnemonic + " " + name(info_.result, 2);
    for (unsigned i = 0; i < 3 && info_.sources[i] != OperandType::None; ++i) {
      text_ += ", " + name(info_.sources[i], 4 + 2 * i);
    }
    text_ += " " + modifiers;
    code_ = *rdna::assemble(fmt::format(R"(
        v_lshl_add_u32 v0, s2, 6, v0
        v_mul_u32_u24 v1, 24, v0
        global_load_dwordx4 v[4:7], v1, s[0:1]
        global_load_dwordx2 v[8:9], v1, s[0:1] offset:16
        v_lshlrev_b64 v[2:3], 0, 0
        {}
        global_store_dwordx2 v1, v[2:3], s[0:1]
        s_endpgm)",
                                        text_),
                            64);
  }

  // `nan` is the result's format where any NaN will do: hardware rows pin the payloads, and MPFR has none.
  void expect(const std::vector<Inputs>& inputs, const FloatMode& mode, const Model& model, unsigned nan = 0) const {
    const auto groups = static_cast<std::uint32_t>((inputs.size() + 63) / 64);
    Bytes memory(std::size_t{groups} * 64 * sizeof(Inputs));
    std::memcpy(memory.data(), inputs.data(), inputs.size() * sizeof(Inputs));
    Shader shader{.code = code_,
                  .launch = {.wave_size = 64,
                             .threads = {64, 1, 1},
                             .groups = {groups, 1, 1},
                             .user_sgprs = {0, 2},
                             .group_id = {true}},
                  .regions = {{"data", 0x2'0000'0000, static_cast<std::uint32_t>(memory.size())}}};
    shader.launch.mode = mode;
    const Outcome outcome = run(shader, {memory});
    ASSERT_EQ(outcome.ending, Ending::Finished) << outcome.reason;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const u64 got = load<u64>(outcome.memory[0], i * sizeof(Inputs));
      const u64 want = model(inputs[i], mode);
      if (got == want || (nan != 0 && Precision{nan}.is_nan(got) && Precision{nan}.is_nan(want))) continue;
      FAIL() << fmt::format("{} of {:#x}, {:#x}, {:#x} gives {:#x}, not {:#x} (round {}/{}, denorm {}/{})", text_,
                            inputs[i][0], inputs[i][1], inputs[i][2], got, want, mode.round32, mode.round16,
                            mode.denorm32, mode.denorm16);
    }
  }

  // The two precisions' fields always differ, so an instruction that obeys the wrong one fails.
  void expect_in_every_mode(const std::vector<Inputs>& inputs, const Model& model, unsigned nan = 0) const {
    for (u8 rounding = 0; rounding < 4; ++rounding) {
      for (u8 denormals = 0; denormals < 4; ++denormals) {
        const FloatMode mode{.round32 = rounding,
                             .round16 = static_cast<u8>((rounding + 1) % 4),
                             .denorm32 = denormals,
                             .denorm16 = static_cast<u8>((denormals + 1 + rounding % 3) % 4)};
        expect(inputs, mode, model, nan);
      }
    }
  }

 private:
  const rdna::OpcodeInfo& info_;
  std::string text_;
  Words code_;
};

std::vector<u64> edges(Precision p) {
  const u64 normal = u64{1} << p.fraction_bits();
  const u64 one = p.power_of_two(0);
  std::vector<u64> values{0,   1,       normal - 1,       normal,           normal + 1,   p.power_of_two(-1), one - 1,
                          one, one + 1, one + normal / 2, p.infinity() - 1, p.infinity(), p.infinity() + 1};
  for (std::size_t i = values.size(); i-- > 0;) values.push_back(values[i] | p.sign());
  return values;
}

// Uniform bits seldom tie, cancel or underflow, so exponents cluster and fractions often end in a run of one digit.
u64 random_float(Precision p, std::mt19937_64& random) {
  const u64 bias = p.bias();
  const std::array<u64, 8> exponents{random() % (2 * bias + 1),
                                     random() % 3,
                                     2 * bias - random() % 3,
                                     bias - 2 + random() % 4,
                                     bias - 12 + random() % 28,
                                     bias / 2 + random() % 3,
                                     bias + random() % std::min<u64>(bias, 34),
                                     bias - random() % std::min<u64>(bias, 152)};
  const u64 exponent = exponents[random() % exponents.size()];
  const u64 run = low_mask(random() % (p.fraction_bits() + 1));
  const u64 fraction = random() & low_mask(p.fraction_bits());
  const std::array fractions{fraction, fraction | run, fraction & ~run};
  const u64 magnitude = exponent << p.fraction_bits() | fractions[random() % fractions.size()];
  return (random() & p.sign()) | magnitude;
}

// Every pair of edges (every edge, for one source) and `count` random inputs.
std::vector<Inputs> samples(Precision p, unsigned sources, unsigned count) {
  std::mt19937_64 random(p.width + sources);
  const std::vector<u64> special = edges(p);
  std::vector<Inputs> inputs;
  for (const u64 a : special) {
    for (std::size_t b = 0; b < (sources > 1 ? special.size() : 1); ++b) {
      inputs.push_back({a, special[b], special[random() % special.size()]});
    }
  }
  while (count-- > 0) inputs.push_back({random_float(p, random), random_float(p, random), random_float(p, random)});
  return inputs;
}

std::vector<Inputs> every_half() {
  std::vector<Inputs> inputs(0x10000);
  for (u64 x = 0; x < inputs.size(); ++x) inputs[x][0] = x;
  return inputs;
}

// Samples in every mode, and all 16-bit inputs in the default one. The rest takes ten times as long, so it is asked
// for.
void expect_unary(const std::string& mnemonic, unsigned source_width, const Model& model, unsigned nan = 0) {
  const Bench bench(mnemonic);
  if (source_width == 16 && std::getenv("LOCKSTEP_EXHAUSTIVE") != nullptr)
    return bench.expect_in_every_mode(every_half(), model, nan);
  if (source_width == 16) bench.expect(every_half(), {}, model, nan);
  bench.expect_in_every_mode(samples({source_width}, 1, 600), model, nan);
}

class EachPrecision : public testing::TestWithParam<unsigned> {
 protected:
  [[nodiscard]] std::string named(const char* stem) const { return fmt::format("v_{}_f{}", stem, p.width); }
  const Precision p{GetParam()};
};

INSTANTIATE_TEST_SUITE_P(Mpfr, EachPrecision, testing::Values(16, 32, 64));

TEST_P(EachPrecision, AddAndMultiply) {
  for (const auto& [stem, operation] : {std::pair{"add", &mpfr_add}, std::pair{"mul", &mpfr_mul}}) {
    const Model model = [&, compute = operation](const Inputs& x, const FloatMode& mode) {
      return p.encode(mode, [&](mpfr_ptr out, mpfr_rnd_t direction) {
        return compute(out, p.decode(x[0], mode), p.decode(x[1], mode), direction);
      });
    };
    Bench(named(stem)).expect_in_every_mode(samples(p, 2, 1500), model, p.width);
  }
}

u64 fused(Precision in, Precision out, const Inputs& x, const FloatMode& mode) {
  return out.encode(mode, [&](mpfr_ptr result, mpfr_rnd_t direction) {
    return mpfr_fma(result, in.decode(x[0], mode), in.decode(x[1], mode), in.decode(x[2], mode), direction);
  });
}

TEST_P(EachPrecision, FusedMultiplyAdd) {
  std::vector<Inputs> inputs = samples(p, 3, 2500);
  // Subtracting the rounded product leaves only the bits that an unfused operation loses.
  for (std::size_t i = inputs.size() - 500; i < inputs.size(); ++i) {
    inputs[i][2] = fused(p, p, {inputs[i][0], inputs[i][1], 0}, {}) ^ p.sign();
  }
  Bench(named("fma")).expect_in_every_mode(inputs, std::bind_front(fused, p, p), p.width);
}

TEST(Mpfr, MixedFusedMultiplyAdd) {
  Bench("v_fma_mixlo_f16").expect_in_every_mode(samples(single, 3, 1000), std::bind_front(fused, single, half), 16);
  Bench("v_fma_mix_f32", "op_sel_hi:[1,1,1]")
      .expect_in_every_mode(samples(half, 3, 1000), std::bind_front(fused, half, single), 32);
}

using Unary = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);

u64 unary(Unary operation, Precision in, Precision out, const Inputs& x, const FloatMode& mode) {
  return out.encode(
      mode, [&](mpfr_ptr result, mpfr_rnd_t direction) { return operation(result, in.decode(x[0], mode), direction); });
}

TEST(Mpfr, ConversionsBetweenFloats) {
  for (const auto& [in, out] : {std::pair{half, single}, {single, half}, {single, twice}, {twice, single}}) {
    expect_unary(fmt::format("v_cvt_f{}_f{}", out.width, in.width), in.width,
                 std::bind_front(unary, &mpfr_set, in, out), out.width);
  }
  const Model truncated = [](const Inputs& x, FloatMode mode) {
    mode.round16 = 3;
    return unary(&mpfr_set, single, half, x, mode);
  };
  std::vector<Inputs> inputs = samples(single, 1, 600);
  for (Inputs& x : inputs) x[1] = 0;
  Bench("v_cvt_pkrtz_f16_f32").expect_in_every_mode(inputs, truncated, 16);
}

TEST_P(EachPrecision, ConversionsFromIntegers) {
  const unsigned width = p.width == 16 ? 16 : 32;
  const auto expect = [&](const std::string& suffix, const std::function<double(u64)>& value) {
    expect_unary(named("cvt") + suffix, width, [&](const Inputs& x, const FloatMode& mode) {
      return p.encode(mode,
                      [&](mpfr_ptr out, mpfr_rnd_t direction) { return mpfr_set_d(out, value(x[0]), direction); });
    });
  };
  expect(fmt::format("_u{}", width), [](u64 x) { return static_cast<double>(x); });
  expect(fmt::format("_i{}", width), [&](u64 x) { return static_cast<double>(sign_extend(x, width)); });
  for (unsigned byte = 0; byte < 4 && p.width == 32; ++byte) {
    expect(fmt::format("_ubyte{}", byte), [&](u64 x) { return static_cast<double>(field(x, byte * 8, 8)); });
  }
}

TEST(Mpfr, ConversionOfNibbles) {
  expect_unary("v_cvt_off_f32_i4", 32, [](const Inputs& x, const FloatMode& mode) {
    return single.encode(mode, [&](mpfr_ptr out, mpfr_rnd_t direction) {
      return mpfr_set_si_2exp(out, sign_extend(x[0], 4), -4, direction);
    });
  });
}

// x * factor + offset, rounded and saturated.
struct ToInteger {
  const char* mnemonic;
  Precision source;
  i64 lowest;
  i64 highest;
  mpfr_rnd_t direction = MPFR_RNDZ;
  unsigned factor = 1;
  double offset = 0;

  [[nodiscard]] u64 of(u64 bits, const FloatMode& mode) const {
    Real x = source.decode(bits, mode);
    i64 value = 0;
    if (!source.is_nan(bits)) {
      mpfr_mul_ui(x, x, factor, MPFR_RNDD);
      mpfr_add_d(x, x, offset, MPFR_RNDD);
      value = mpfr_get_si(x, direction);
    } else if (direction == MPFR_RNDD) {
      value = (bits & source.sign()) != 0 ? lowest : highest;
    }
    return static_cast<u64>(std::clamp(value, lowest, highest)) & low_mask(highest > 0xffff ? 32 : 16);
  }
};

TEST(Mpfr, ConversionsToIntegers) {
  for (const ToInteger& row :
       std::initializer_list<ToInteger>{{"v_cvt_i16_f16", half, INT16_MIN, INT16_MAX},
                                        {"v_cvt_u16_f16", half, 0, UINT16_MAX},
                                        {"v_cvt_i32_f32", single, INT32_MIN, INT32_MAX},
                                        {"v_cvt_u32_f32", single, 0, UINT32_MAX},
                                        {"v_cvt_i32_f64", twice, INT32_MIN, INT32_MAX},
                                        {"v_cvt_u32_f64", twice, 0, UINT32_MAX},
                                        {"v_cvt_flr_i32_f32", single, INT32_MIN, INT32_MAX, MPFR_RNDD},
                                        {"v_cvt_rpi_i32_f32", single, INT32_MIN, INT32_MAX, MPFR_RNDD, 1, 0.5},
                                        {"v_cvt_norm_i16_f16", half, -INT16_MAX, INT16_MAX, MPFR_RNDN, INT16_MAX},
                                        {"v_cvt_norm_u16_f16", half, 0, UINT16_MAX, MPFR_RNDN, UINT16_MAX}}) {
    expect_unary(row.mnemonic, row.source.width,
                 [&](const Inputs& x, const FloatMode& mode) { return row.of(x[0], mode); });
  }
}

TEST(Mpfr, ConversionsToPackedIntegers) {
  for (const ToInteger& row :
       std::initializer_list<ToInteger>{{"v_cvt_pknorm_i16_f16", half, -INT16_MAX, INT16_MAX, MPFR_RNDN, INT16_MAX},
                                        {"v_cvt_pknorm_u16_f16", half, 0, UINT16_MAX, MPFR_RNDN, UINT16_MAX},
                                        {"v_cvt_pknorm_i16_f32", single, -INT16_MAX, INT16_MAX, MPFR_RNDN, INT16_MAX},
                                        {"v_cvt_pknorm_u16_f32", single, 0, UINT16_MAX, MPFR_RNDN, UINT16_MAX}}) {
    Bench(row.mnemonic).expect_in_every_mode(samples(row.source, 2, 300), [&](const Inputs& x, const FloatMode& mode) {
      return row.of(x[0], mode) | row.of(x[1], mode) << 16;
    });
  }
  Bench("v_cvt_pk_u8_f32").expect_in_every_mode(samples(single, 1, 600), [](const Inputs& x, const FloatMode& mode) {
    const u64 byte = single.is_nan(x[0]) ? 0 : ToInteger{"", single, 0, 255, single.direction(mode)}.of(x[0], mode);
    return (x[2] & ~(u64{0xff} << x[1] % 4 * 8)) | byte << x[1] % 4 * 8;
  });
}

TEST_P(EachPrecision, RoundingToIntegers) {
  for (const auto& [stem, operation] : {std::pair<const char*, Unary>{"floor", &mpfr_rint_floor},
                                        {"ceil", &mpfr_rint_ceil},
                                        {"trunc", &mpfr_rint_trunc},
                                        {"rndne", &mpfr_rint_roundeven}}) {
    expect_unary(named(stem), p.width, std::bind_front(unary, operation, p, p), p.width);
  }
  const Unary fraction = [](mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t direction) {
    Real whole;
    mpfr_floor(whole, x);
    const int inexact = mpfr_sub(out, x, whole, direction);
    if (mpfr_number_p(out) != 0 && mpfr_cmp_ui(out, 1) == 0) mpfr_nextbelow(out);
    return inexact;
  };
  expect_unary(named("fract"), p.width, std::bind_front(unary, fraction, p, p), p.width);
}

TEST_P(EachPrecision, Frexp) {
  const Unary mantissa = [](mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t direction) {
    mpfr_exp_t exponent = 0;
    return mpfr_frexp(&exponent, out, x, direction);
  };
  expect_unary(named("frexp_mant"), p.width, std::bind_front(unary, mantissa, p, p), p.width);
  expect_unary(named(p.width == 16 ? "frexp_exp_i16" : "frexp_exp_i32"), p.width,
               [&](const Inputs& x, const FloatMode& mode) {
                 const Real value = p.decode(x[0], mode);
                 return (mpfr_regular_p(value) != 0 ? static_cast<u64>(mpfr_get_exp(value)) : 0) &
                        low_mask(std::min(p.width, 32U));
               });
}

// Hardware keeps the sign of a zero here, where IEEE 754 does not.
int reciprocal_root(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t direction) {
  return mpfr_zero_p(x) != 0 ? mpfr_ui_div(out, 1, x, direction) : mpfr_rec_sqrt(out, x, direction);
}

int reciprocal(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t direction) { return mpfr_ui_div(out, 1, x, direction); }
int cosine(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t direction) { return mpfr_cosu(out, x, 1, direction); }

int sine(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t direction) {
  const int inexact = mpfr_sinu(out, x, 1, direction);
  if (mpfr_zero_p(out) != 0 && mpfr_zero_p(x) == 0) mpfr_set_zero(out, 1);
  return inexact;
}

TEST_P(EachPrecision, ApproximateOpcodesGiveTheNearestValue) {
  std::vector<std::pair<const char*, Unary>> rows{{"rcp", reciprocal}, {"sqrt", &mpfr_sqrt}, {"rsq", reciprocal_root}};
  if (p.width != 64)
    rows.insert(rows.end(), {{"exp", &mpfr_exp2}, {"log", &mpfr_log2}, {"sin", sine}, {"cos", cosine}});
  for (const auto& row : rows) {
    const Model model = [&](const Inputs& x, FloatMode mode) {
      mode.round32 = mode.round16 = 0;
      if (row.second != sine) mode.denorm32 = 0;
      return unary(row.second, p, p, x, mode);
    };
    expect_unary(named(row.first), p.width, model, p.width);
    if (p.width == 32) Bench(named(row.first)).expect(samples(p, 1, 20'000), {}, model, p.width);
    EXPECT_THAT(approximation_ulps(*rdna::find_opcode(named(row.first))), testing::Optional(testing::Gt(0.5)));
  }
  EXPECT_EQ(approximation_ulps(*rdna::find_opcode(named("fma"))), std::nullopt);
}

TEST(Mpfr, SegmentsOfTwoOverPi) {
  Real two_over_pi(1400);
  mpfr_const_pi(two_over_pi, MPFR_RNDN);
  mpfr_ui_div(two_over_pi, 2, two_over_pi, MPFR_RNDN);
  std::vector<Inputs> inputs;
  for (u64 exponent = 1070; exponent < 2048; ++exponent) inputs.push_back({exponent << 52, exponent % 3});
  for (u64 segment = 0; segment < 34; ++segment) inputs.insert(inputs.end(), {{0, segment}, {all_ones, segment}});
  Bench("v_trig_preop_f64").expect_in_every_mode(inputs, [&](const Inputs& x, FloatMode mode) {
    const auto exponent = static_cast<long>(field(x[0], 52, 11));
    const long skipped = static_cast<long>(x[1] % 32 * 53) + std::max(exponent - 1077, 0L);
    Real bits(1400);
    mpfr_mul_2si(bits, two_over_pi, skipped, MPFR_RNDN);
    mpfr_frac(bits, bits, MPFR_RNDN);
    mpfr_mul_2si(bits, bits, 53, MPFR_RNDN);
    mpfr_trunc(bits, bits);
    if (skipped + 53 > 1201) {  // where hardware's table ends
      mpfr_mul_2si(bits, bits, 1201 - 53 - skipped, MPFR_RNDN);
      mpfr_trunc(bits, bits);
      mpfr_mul_2si(bits, bits, skipped + 53 - 1201, MPFR_RNDN);
    }
    mode.round16 = 3;
    return twice.encode(mode, [&](mpfr_ptr out, mpfr_rnd_t direction) {
      return mpfr_mul_2si(out, bits, (exponent >= 1968 ? 128 : 0) - 53 - skipped, direction);
    });
  });
}

}  // namespace
}  // namespace lockstep::interp
