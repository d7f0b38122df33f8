// Started with LOCKSTEP_STAND_IN set, this test program is a runner that is wrong in the way that the variable says:
//   swap A B    runs opcode B for A          refuse PATTERNS   exits with 1 on those opcodes
//   faithful    is right                     narrow N ...      is the rest, on subgroups of N lanes
// Each run adds a line to the file that LOCKSTEP_STAND_IN_LOG names.
#include <cstdlib>
#include <fstream>
#include <sstream>

#include <gtest/gtest.h>

#include "fuzz/programs/opcode_families.hpp"
#include "oracles/case/probe.hpp"
#include "oracles/interpreter/narrow_waves.hpp"
#include "recompiler/rdna/codec.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep {
namespace {

struct Quirk {
  std::string kind;
  std::string first;
  std::string second;
  std::uint32_t width = 0;
};

// False if it refuses the code.
bool rewrite(Words& code, const Quirk& quirk) {
  for (std::size_t at = 0; at < code.size();) {
    rdna::Instruction instruction = *rdna::decode(code, at);
    const bool named = fuzz::is_named(rdna::info(instruction.opcode), quirk.first);
    if (named && quirk.kind == "refuse") return false;
    if (Words words; named && quirk.kind == "swap") {
      instruction.opcode = rdna::find_opcode(quirk.second).value_or(instruction.opcode);
      if (rdna::encode(instruction, words)) std::ranges::copy(words, code.begin() + static_cast<std::ptrdiff_t>(at));
    }
    at += instruction.words;
  }
  return true;
}

int serve(const std::vector<std::string>& arguments, const Quirk& quirk) {
  if (arguments.size() != 6) return 2;
  if (const char* log = std::getenv("LOCKSTEP_STAND_IN_LOG")) std::ofstream{log, std::ios::app} << "run\n";
  const auto threads = static_cast<std::uint32_t>(std::stoul(arguments[2]));
  ProgramCase probe = *probe_from_code_object(*read_file(arguments[1]), threads, *read_file(arguments[3]));
  if (!rewrite(probe.shader.code, quirk)) {
    fmt::print(stderr, "oracle runner: unsupported instruction\n");
    return 1;
  }
  const Memory memory = initial_memory(probe.shader, probe.inputs.front());
  Bytes output = interp::run(probe.shader, memory).memory[probe_output_region];
  if (quirk.width != 0) {
    const auto narrow = interp::run_on_narrow_waves(probe.shader, memory, quirk.width, probe_output_region, {});
    output = narrow ? narrow->bytes : Bytes(output.size());
  }
  return write_file(arguments[4], output) ? 0 : 1;
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  if (const char* text = std::getenv("LOCKSTEP_STAND_IN")) {
    lockstep::Quirk quirk;
    std::istringstream words{text};
    if (words >> quirk.kind && quirk.kind == "narrow") words >> quirk.width >> quirk.kind;
    words >> quirk.first >> quirk.second;
    return lockstep::serve({argv, argv + argc}, quirk);
  }
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
