// Run by the build: turns SPIRV-Headers' grammar files into the tables that grammar_tables.hpp declares.

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <map>
#include <string>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace {

using Json = nlohmann::json;

std::string plain_kind(const std::string& name, const std::string& category) {
  static const std::map<std::string, std::string> by_name = {
      {"LiteralInteger", "Word"},
      {"LiteralFloat", "Word"},
      {"LiteralString", "String"},
      {"LiteralContextDependentNumber", "Number"},
      {"LiteralExtInstInteger", "ExtendedOpcode"},
      {"LiteralSpecConstantOpInteger", "SpecConstOpcode"},
      {"PairLiteralIntegerIdRef", "SwitchTarget"},
      {"PairIdRefLiteralInteger", "IdAndWord"},
      {"PairIdRefIdRef", "IdPair"},
  };
  if (category == "Id") return "IdRef";
  if (category == "ValueEnum" || category == "BitEnum") return "Word";
  const auto found = by_name.find(name);
  return found != by_name.end() ? found->second : "Unknown";
}

bool has_parameters(const Json& kind) {
  const Json enumerants = kind.value("enumerants", Json::array());
  return std::any_of(enumerants.begin(), enumerants.end(), [](const Json& row) { return row.contains("parameters"); });
}

// The bits of a mask are written as hex strings.
unsigned long value_of(const Json& enumerant) {
  const Json& value = enumerant.at("value");
  return value.is_string() ? std::stoul(value.get<std::string>(), nullptr, 0) : value.get<unsigned long>();
}

class TableWriter {
 public:
  explicit TableWriter(const Json& operand_kinds) {
    int enumerations = 0;
    for (const Json& kind : operand_kinds) {
      const std::string name = kind.at("kind");
      const std::string category = kind.at("category");
      kinds_[name] = has_parameters(kind) ? Kind{category, enumerations++} : Kind{plain_kind(name, category), 0};
    }
    for (const Json& kind : operand_kinds) {
      if (has_parameters(kind)) add_enumerants(kind);
    }
  }

  void add_instruction_set(const std::string& name, const Json& instructions) {
    std::string rows;
    std::map<unsigned, std::size_t> row_by_number;
    for (const Json& instruction : instructions) {
      // Older grammars list an opcode once for each of its names.
      const bool is_new = row_by_number.emplace(instruction.at("opcode"), row_by_number.size() + 1).second;
      if (is_new) rows += instruction_row(instruction);
    }
    std::string index;
    const unsigned last = row_by_number.rbegin()->first;
    for (unsigned number = 0; number <= last; ++number) index += fmt::format("{},", row_by_number[number]);
    sets_ += fmt::format(
        "constexpr OpcodeInfo {0}_rows[] = {{\n{1}}};\nconstexpr std::uint16_t {0}_index[] = {{{2}}};\n"
        "constinit const InstructionSet {0}{{{0}_rows, {0}_index}};\n",
        name, rows, index);
  }

  [[nodiscard]] std::string text() const {
    return fmt::format(
        "// Generated from the grammar files of SPIRV-Headers.\n#include \"recompiler/spirv/grammar_tables.hpp\"\n"
        "namespace lockstep::spirv::tables {{\nconstexpr OperandInfo operands[] = {{\n{}}};\n{}"
        "constexpr EnumerantInfo enumerant_rows[] = {{\n{}}};\n"
        "constinit const std::span<const EnumerantInfo> enumerants{{enumerant_rows}};\n}}\n",
        operands_, sets_, enumerants_);
  }

 private:
  struct Kind {
    std::string name;
    int enumeration = 0;
  };

  // Returns the initialiser of a span over the operands.
  std::string add_operands(const Json& operands) {
    const std::size_t first = operand_count_;
    for (const Json& operand : operands) {
      const std::string name = operand.at("kind");
      if (name == "IdResultType" || name == "IdResult") continue;
      const std::string quantifier = operand.value("quantifier", "");
      const char* repeated = quantifier == "*" ? "Any" : "Optional";
      const Kind& kind = kinds_.at(name);
      operands_ += fmt::format("{{OperandKind::{}, Quantity::{}, {}}},\n", kind.name,
                               quantifier.empty() ? "One" : repeated, kind.enumeration);
      ++operand_count_;
    }
    return fmt::format("{{operands + {}, operands + {}}}", first, operand_count_);
  }

  std::string instruction_row(const Json& instruction) {
    const Json operands = instruction.value("operands", Json::array());
    const auto has = [&](const char* kind) {
      return std::any_of(operands.begin(), operands.end(), [&](const Json& row) { return row.at("kind") == kind; });
    };
    return fmt::format("{{\"{}\", {}, {}, {}}},\n", instruction.at("opname").get<std::string>(), has("IdResultType"),
                       has("IdResult"), add_operands(operands));
  }

  void add_enumerants(const Json& kind) {
    std::map<unsigned long, Json> parameters_by_value;
    for (const Json& enumerant : kind.at("enumerants")) {
      parameters_by_value.emplace(value_of(enumerant), enumerant.value("parameters", Json::array()));
    }
    const int enumeration = kinds_.at(kind.at("kind")).enumeration;
    for (const auto& [value, parameters] : parameters_by_value) {
      enumerants_ += fmt::format("{{{}, {}U, {}}},\n", enumeration, value, add_operands(parameters));
    }
  }

  std::map<std::string, Kind> kinds_;
  std::size_t operand_count_ = 0;
  std::string operands_;
  std::string sets_;
  std::string enumerants_;
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::fputs("usage: write_grammar_tables CORE.json GLSL.json OUT.cpp\n", stderr);
    return 2;
  }
  try {
    const Json core = Json::parse(std::ifstream(argv[1]));
    const Json glsl = Json::parse(std::ifstream(argv[2]));
    TableWriter writer(core.at("operand_kinds"));
    writer.add_instruction_set("core", core.at("instructions"));
    writer.add_instruction_set("glsl", glsl.at("instructions"));
    std::ofstream out;
    out.exceptions(std::ios::failbit | std::ios::badbit);
    out.open(argv[3]);
    out << writer.text() << std::flush;
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cannot make %s from %s and %s: %s\n", argv[3], argv[1], argv[2], error.what());
    return 1;
  }
}
