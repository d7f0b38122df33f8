#include "recompiler/rdna/opcode.hpp"

#include <unordered_map>

namespace lockstep::rdna {
namespace {

using enum OperandType;

constexpr OpcodeInfo table[] = {
#define RDNA_SOURCES(...) {__VA_ARGS__}
#define RDNA_OP(mnemonic, format, code, result, sources, effects) \
  {Opcode::mnemonic, #mnemonic, Format::format, code, result, RDNA_SOURCES sources, effects},
#include "recompiler/rdna/opcodes.inc"
#undef RDNA_OP
#undef RDNA_SOURCES
};

}  // namespace

std::span<const OpcodeInfo> all_opcodes() { return table; }

std::optional<Opcode> find_opcode(std::string_view mnemonic) {
  static const auto by_mnemonic = [] {
    std::unordered_map<std::string_view, Opcode> map;
    for (const OpcodeInfo& row : table) map.emplace(row.mnemonic, row.opcode);
    return map;
  }();
  const auto found = by_mnemonic.find(mnemonic);
  return found == by_mnemonic.end() ? std::nullopt : std::optional(found->second);
}

unsigned register_count(OperandType type, unsigned wave_size) {
  switch (type) {
    case None: return 0;
    case B64:
    case I64:
    case F64: return 2;
    case B96: return 3;
    case B128: return 4;
    case B256: return 8;
    case B512: return 16;
    case Mask: return wave_size / 32;
    default: return 1;
  }
}

}  // namespace lockstep::rdna
