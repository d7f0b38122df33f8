#include "oracles/machine/program.hpp"

namespace lockstep::machine {

std::string describe(const spirv::Module& module, spirv::Handle instruction) {
  std::size_t offset = 5;
  for (const spirv::Instruction& at : module) {
    if (at.handle == instruction) {
      const std::string_view name = spirv::opcode_name(at.opcode);
      if (at.result == 0) return fmt::format("{} at word {}", name, offset);
      return fmt::format("{} %{} at word {}", name, at.result, offset);
    }
    offset += 1 + (at.type != 0 ? 1 : 0) + (at.result != 0 ? 1 : 0) + at.operands.size();
  }
  return "the module";
}

}  // namespace lockstep::machine
