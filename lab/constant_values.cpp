#include "lab/constant_values.hpp"

#include <optional>

#include "recompiler/support/text.hpp"

namespace lockstep::lab {
namespace {

using spv::Op;

template <class Float, class Bits>
std::optional<std::uint64_t> float_bits(std::string_view text) {
  const std::optional<Float> value = number_from<Float>(text);
  return value ? std::optional<std::uint64_t>{std::bit_cast<Bits>(*value)} : std::nullopt;
}

std::optional<std::uint64_t> bits_of(std::string_view text, Op type, std::uint32_t width) {
  if (type == Op::OpTypeBool) {
    if (text == "true" || text == "1") return 1;
    return text == "false" || text == "0" ? std::optional<std::uint64_t>{0} : std::nullopt;
  }
  const bool is_hex = text.starts_with("0x");
  if (type == Op::OpTypeFloat && !is_hex) {
    if (width == 32) return float_bits<float, std::uint32_t>(text);
    return width == 64 ? float_bits<double, std::uint64_t>(text) : std::nullopt;
  }
  const std::uint64_t mask = ~0ULL >> (64 - width);
  const bool negative = text.starts_with('-');
  const auto value = number_from<std::uint64_t>(text.substr(is_hex ? 2 : negative ? 1 : 0), is_hex ? 16 : 10);
  if (!value || *value > (negative ? mask / 2 + 1 : mask)) return std::nullopt;
  return (negative ? -*value : *value) & mask;
}

spirv::Instruction type_of_constant(const spirv::Module& module, std::uint32_t spec_id) {
  for (const spirv::Instruction instruction : module) {
    if (instruction.opcode == Op::OpFunction) break;
    if (instruction.opcode == Op::OpDecorate &&
        static_cast<spv::Decoration>(instruction.operands[1]) == spv::Decoration::SpecId &&
        instruction.operands[2] == spec_id) {
      return module.definition(module.definition(instruction.operands[0]).type);
    }
  }
  return {};
}

Result<spirv::SpecConstant> parse_setting(std::string_view setting, const spirv::Module& module) {
  const std::size_t equals = setting.find('=');
  const auto id = number_from<std::uint32_t>(setting.substr(0, equals));
  if (!id || equals == std::string_view::npos) return bad_input("write ID=VALUE, such as 3=true or 0=0x10");
  const spirv::Instruction type = type_of_constant(module, *id);
  const bool is_number = type.opcode == Op::OpTypeInt || type.opcode == Op::OpTypeFloat;
  const std::uint32_t width = is_number ? type.operands[0] : 32;
  if ((!is_number && type.opcode != Op::OpTypeBool) || width == 0 || width > 64) {
    return bad_input("the module has no scalar constant with SpecId {}", *id);
  }
  const std::optional<std::uint64_t> bits = bits_of(setting.substr(equals + 1), type.opcode, width);
  if (!bits && !is_number) return bad_input("the constant is a boolean; write true or false");
  if (!bits) {
    return bad_input("that is no value of a {}-bit {}; 0x... gives the bits", width,
                     type.opcode == Op::OpTypeInt ? "integer" : "float");
  }
  return spirv::SpecConstant{.id = *id, .bits = *bits, .size = width / 8};
}

}  // namespace

Result<std::vector<spirv::SpecConstant>> parse_constant_values(const std::vector<std::string>& settings,
                                                               const spirv::Module& module) {
  std::vector<spirv::SpecConstant> values;
  for (const std::string& setting : settings) {
    const Result<spirv::SpecConstant> value = parse_setting(setting, module);
    if (!value) return value.error().within("--constant " + setting);
    values.push_back(*value);
  }
  return values;
}

}  // namespace lockstep::lab
