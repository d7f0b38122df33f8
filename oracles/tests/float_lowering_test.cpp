// The interpreter and the recompiler share no arithmetic. Here every float opcode runs through both, on edge values.
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "gpu_exec/vulkan_host.hpp"
#include "oracles/case/probe.hpp"
#include "oracles/checks/execution.hpp"
#include "recompiler/rdna/opcode.hpp"
#include "recompiler/support/random.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep {
namespace {

using rdna::OperandType;

constexpr std::size_t row_count = 1024;
constexpr unsigned first_output = 10;
constexpr unsigned output_count = 16;

// Code that leaves its result in v30, or in v30 and v31.
struct Statement {
  std::string text;
  unsigned words = 1;
};

// The width of the numbers in the rows that an opcode reads, or 0 if it is not under test.
unsigned input_width(const rdna::OpcodeInfo& info) {
  const std::string_view name = info.mnemonic;
  if (!name.starts_with("v_") || !(contains(name, "_f16") || contains(name, "_f32") || contains(name, "_f64")))
    return 0;
  for (const char* other : {"v_interp", "v_cmpx"}) {
    if (name.starts_with(other)) return 0;
  }
  if (info.sources[0] == OperandType::F64) return 64;
  return info.sources[0] == OperandType::F16 || info.sources[0] == OperandType::PackedF16 ? 16 : 32;
}

std::uint64_t edge_value(Random& random, unsigned width) {
  const unsigned fraction_bits = width == 16 ? 10 : (width == 32 ? 23 : 52);
  const std::uint64_t unit = std::uint64_t{1} << fraction_bits;
  const std::uint64_t top = (std::uint64_t{1} << (width - 1 - fraction_bits)) - 1;
  const std::uint64_t bias = top / 2;
  const auto pick = [&](std::initializer_list<std::uint64_t> values) {
    return values.begin()[random.next() % values.size()];
  };
  const std::uint64_t exponent =
      pick({0, 0, 1, 2, bias - 1, bias, bias, top - 2, top - 1, top, top, bias - 8 + random.next() % 16,
            (bias + random.next() % 34) % top, random.next() % top, random.next() % top});
  const std::uint64_t fraction =
      pick({0, 0, 0, 1, unit / 2, unit - 1, unit - 2, random.next(), random.next() << (fraction_bits / 2)});
  return (random.next() & 1) << (width - 1) | exponent * unit | (fraction % unit);
}

std::vector<Row> edge_rows(unsigned width) {
  Random random(width);
  std::vector<Row> rows(row_count);
  for (Row& row : rows) {
    for (unsigned bit = 0; bit < 128; bit += width) {
      const std::uint64_t value = edge_value(random, width);
      row[bit / 32] |= static_cast<std::uint32_t>(value << (bit % 32));
      if (width == 64) row[bit / 32 + 1] = static_cast<std::uint32_t>(value >> 32);
    }
  }
  return rows;
}

// v[26:27] is a third f64, near minus the product of the other two. v28 is a small integer. VCC alternates.
constexpr std::string_view prologue = R"(
  v_xor_b32 v26, v4, v6
  v_add3_u32 v27, v5, v7, 0x40100000
  v_bfe_i32 v28, v0, 2, 8
  s_mov_b32 vcc_lo, 0x55555555
)";

std::string source_list(const rdna::OpcodeInfo& info) {
  const std::string literal = info.result == OperandType::F16 ? "0x3c01" : "0x3f800001";
  if (contains(info.mnemonic, "mk_")) return ", v4, " + literal + ", v5";
  if (contains(info.mnemonic, "ak_")) return ", v4, v5, " + literal;
  // The first source of v_div_scale must repeat one of the others.
  const bool repeats = contains(info.mnemonic, "div_scale");
  std::string list;
  for (std::size_t i = 0; i < info.sources.size() && info.sources[i] != OperandType::None; ++i) {
    const bool is_integer = info.sources[i] == OperandType::B32 || info.sources[i] == OperandType::I32 ||
                            info.sources[i] == OperandType::I16;
    const auto& registers =
        info.sources[i] == OperandType::F64 ? std::array{"v[4:5]", "v[6:7]", "v[26:27]"} : std::array{"v4", "v5", "v6"};
    list += ", ";
    list += i == 1 && is_integer ? "v28" : registers[repeats && i == 2 ? 0 : i];
  }
  return list;
}

std::vector<Statement> statements_for(const rdna::OpcodeInfo& info, const std::string& output_modifiers) {
  const std::string name(info.mnemonic);
  const std::string sources = source_list(info);
  const std::string read_flag = "\nv_cndmask_b32 v30, 0, 1, s8";
  if (info.format == rdna::Format::Vopc) return {{name + " s8" + sources + read_flag}};

  const unsigned words = info.result == OperandType::F64 ? 2 : 1;
  const std::string head = "v_mov_b32 v30, v6\n" + name + (words == 2 ? " v[30:31]" : " v30");
  if ((info.effects & rdna::WritesMask) != 0)
    return {{head + ", s8" + sources, words}, {head + ", s8" + sources + read_flag}};
  if (info.format == rdna::Format::Vop3p) {
    const bool has_three = info.sources[2] != OperandType::None;
    const std::string fields = has_three ? " op_sel:[1,0,0] op_sel_hi:[1,0,1] neg_lo:[0,1,0] neg_hi:[0,0,1]"
                                         : " op_sel:[1,0] op_sel_hi:[0,1] neg_lo:[0,1] neg_hi:[1,0]";
    const std::string mix_fields = " op_sel:[1,0,0] op_sel_hi:[1,0,1]";
    const std::string varied = contains(name, "mix") ? ", |v4|, -v5, -|v6|" + mix_fields : sources + fields;
    return {{head + sources}, {head + varied + (contains(output_modifiers, "clamp") ? " clamp" : "")}};
  }
  const bool is_float = words == 2 || info.result == OperandType::F32 || info.result == OperandType::F16;
  // LLVM has no omod for the f16 opcodes that exist only as Vop3, and a literal leaves no room for either modifier.
  const bool takes_modifiers =
      is_float && !contains(sources, "0x") && !(info.format == rdna::Format::Vop3 && info.result == OperandType::F16);
  return {{head + sources + (takes_modifiers ? output_modifiers : ""), words}};
}

struct Setting {
  const char* name;
  FloatMode mode;
  const char* output_modifiers;
};

void PrintTo(const Setting& setting, std::ostream* out) { *out << setting.name; }

class FloatLowering : public testing::TestWithParam<Setting> {
 protected:
  void SetUp() override {
    auto opened = gpu::open_vulkan({});
    ASSERT_TRUE(opened) << opened.error().message;
    host_ = std::move(*opened);
  }

  Verdict check(std::span<const Statement> statements, std::span<const Row> rows) {
    std::string body(prologue);
    unsigned output = first_output;
    for (const Statement& statement : statements) {
      body += statement.text + "\n";
      for (unsigned i = 0; i < statement.words; ++i) {
        body += "v_mov_b32 v" + std::to_string(output++) + ", v" + std::to_string(30 + i) + "\n";
      }
    }
    RowSettings settings;
    settings.mode = GetParam().mode;
    const auto probe = probe_from_rows(body, rows, settings);
    return probe ? check_execution(*probe, *host_) : Verdict::inconclusive(probe.error().message);
  }

  // One program for all, and one for each only to say which is wrong.
  void expect_agreement(std::span<const Statement> statements, std::span<const Row> rows) {
    if (check(statements, rows).agrees()) return;
    ADD_FAILURE() << "a batch of " << statements.size() << " statements does not agree";
    for (const Statement& statement : statements) {
      const Verdict verdict = check({&statement, 1}, rows);
      EXPECT_TRUE(verdict.agrees()) << statement.text << "\n" << verdict.explanation;
    }
  }

 private:
  std::unique_ptr<gpu::VulkanHost> host_;
};

TEST_P(FloatLowering, AgreesWithTheInterpreter) {
  for (const unsigned width : {16U, 32U, 64U}) {
    const std::vector<Row> rows = edge_rows(width);
    std::vector<Statement> batch;
    unsigned words = 0;
    for (const rdna::OpcodeInfo& info : rdna::all_opcodes()) {
      if (input_width(info) != width) continue;
      for (const Statement& statement : statements_for(info, GetParam().output_modifiers)) {
        if (words + statement.words > output_count) {
          expect_agreement(batch, rows);
          batch.clear();
          words = 0;
        }
        batch.push_back(statement);
        words += statement.words;
      }
    }
    ASSERT_FALSE(batch.empty());
    expect_agreement(batch, rows);
  }
}

// clang-format off
constexpr std::array settings{
    Setting{"Games", {}, ""},
    Setting{"ClangClamped", {.denorm32 = 3, .denorm16 = 3, .ieee = true}, " clamp"},
    Setting{"DirectedHalved", {.round32 = 1, .round16 = 3, .denorm32 = 1, .denorm16 = 0}, " div:2"},
    Setting{"SaturatedQuadrupled", {.round16 = 1, .denorm16 = 1, .fp16_overflow = true}, " mul:4"},
    Setting{"DirectedSaturatedIeee", {.round32 = 3, .round16 = 2, .denorm32 = 0, .denorm16 = 3, .ieee = true, .fp16_overflow = true}, ""},
    Setting{"UpIeee", {.round32 = 1, .round16 = 1, .denorm32 = 3, .denorm16 = 0, .ieee = true}, ""},
    Setting{"DownDoubled", {.round32 = 2, .round16 = 2, .denorm32 = 1, .denorm16 = 1}, " mul:2"},
    Setting{"TruncatedClamped", {.round32 = 3, .denorm32 = 2, .denorm16 = 2, .dx10_clamp = false, .fp16_overflow = true}, " clamp"},
};
// clang-format on

INSTANTIATE_TEST_SUITE_P(Modes, FloatLowering, testing::ValuesIn(settings), testing::PrintToStringParamName());

}  // namespace
}  // namespace lockstep
