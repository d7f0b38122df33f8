// The last step of ci/update-corpus: a kernel's code object, with what the CPU makes of the same source, as a case.
#include <algorithm>
#include <cstdio>

#include "corpora/cpu/kernels.hpp"
#include "oracles/case/case_file.hpp"
#include "oracles/case/probe.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::corpora {
namespace {

Status write_kernel_case(std::string_view name, const std::string& code_path, const std::string& case_path) {
  const auto kernels = cpu_kernels();
  const auto code = std::find_if(kernels.begin(), kernels.end(), [&](const CpuKernel& k) { return k.name == name; });
  if (code == kernels.end()) return bad_input("there is no corpora/kernels/{}.cl", name);

  LOCKSTEP_ASSIGN(const Bytes elf, read_file(code_path));
  LOCKSTEP_ASSIGN(ProgramCase program, probe_from_code_object(elf, code->threads, Bytes(code->threads * sizeof(Row))));
  program.name = fmt::format("{}-wave{}", name, program.shader.launch.wave_size);
  program.description = fmt::format("corpora/kernels/{}.cl, compiled by clang. The CPU gave the expected words.", name);

  const InputSet blank = program.inputs.front();
  program.inputs.clear();
  for (const std::uint64_t seed : {1, 2}) {
    InputSet& input = program.inputs.emplace_back(blank);
    input.contents[probe_input_region] = {.seed = seed};
    input.expected = {run_on_cpu(*code, program.shader, input)};
  }
  return write_text_file(case_path, to_toml(program));
}

}  // namespace
}  // namespace lockstep::corpora

int main(int argc, char** argv) {
  const lockstep::Status written = argc == 4 ? lockstep::corpora::write_kernel_case(argv[1], argv[2], argv[3])
                                             : lockstep::bad_input("usage: write_kernel_case NAME CODE.co CASE.toml");
  if (written) return 0;
  fmt::print(stderr, "error: {}\n", written.error().message);
  return 2;
}
