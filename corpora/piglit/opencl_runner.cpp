#include "corpora/piglit/opencl_runner.hpp"

#include <filesystem>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "corpora/piglit/opencl_launch.hpp"
#include "oracles/case/case_file.hpp"
#include "oracles/checks/difference.hpp"
#include "oracles/checks/execute.hpp"
#include "oracles/checks/truth.hpp"
#include "recompiler/support/files.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::piglit {
namespace {

namespace fs = std::filesystem;
using Kind = Outcome::Kind;

// Enough for the longest test, which derives a WPA key.
constexpr std::uint64_t fuel = 50'000'000;
constexpr std::size_t most_values_shown = 8;

Outcome failure(std::string_view text) { return {Kind::Failed, std::string(first_line(text))}; }

Outcome without_result(const Verdict& verdict, const Host& host) {
  const std::string reason = failure(verdict.explanation).reason;
  if (verdict.kind == Verdict::Kind::Unsupported) return {Kind::Excusable, "unsupported: " + reason};
  if (verdict.signature != "undefined-behaviour") return {Kind::Failed, reason};
  // The host's report follows its name.
  return {Kind::Excusable, reason.substr(host.name().size() + 2)};
}

// The kind of the report is every distinct wrong value, so that a listed one cannot hide another.
Outcome check_outputs(const OpenClTest& test, const Memory& memory) {
  std::set<std::string> values;
  std::string place;
  for (std::size_t region = 0; region < test.outputs.size(); ++region) {
    const OpenClArgument& output = test.outputs[region];
    for (const WrongValue& wrong : wrong_values(output.type, output.contents, memory[region], output.tolerance)) {
      if (values.empty()) place = fmt::format("component {} of argument {}", wrong.component, output.index);
      if (values.size() < most_values_shown) values.insert(fmt::format("{:x} for {:x}", wrong.actual, wrong.expected));
    }
  }
  if (values.empty() != test.expect_failure) return {Kind::Passed};
  if (test.expect_failure) return failure("the test should fail, but its values are right");
  return {values.size() < most_values_shown ? Kind::Excusable : Kind::Failed,
          fmt::format("gives {}: the first is {}", fmt::join(values, ", "), place)};
}

Outcome run_test(const OpenClTest& test, const ProgramCase& program, Host* host) {
  const Shader& shader = program.shader;
  Memory memory = initial_memory(shader, program.inputs.front());
  const interp::Outcome truth = interp::run(shader, memory, {.fuel = fuel});
  if (truth.ending == interp::Ending::Undefined) return {Kind::Excusable, "undefined: " + truth.reason};
  if (truth.ending != interp::Ending::Finished) return failure(without_answer(truth).explanation);
  if (host == nullptr) return check_outputs(test, truth.memory);

  const Execution run =
      compile_and_execute(shader, {std::move(memory)}, truth.control_steps, *builtin_subject(), *host);
  if (run.failure) return without_result(*run.failure, *host);
  if (const auto word = compare_memory(shader.regions, {}, truth, run.memories.front()).wrong) {
    return failure(fmt::format("{} + {:#x} holds {:#010x}, but {:#010x} on the interpreter",
                               shader.regions[word->region].name, word->offset, word->actual, word->expected));
  }
  return check_outputs(test, run.memories.front());
}

}  // namespace

Result<std::vector<Outcome>> OpenClRunner::run_file(const std::string& path) const {
  LOCKSTEP_ASSIGN(const std::string text, read_text_file(path));
  LOCKSTEP_ASSIGN(const OpenClScript script, parse_opencl_script(text));
  const fs::path source =
      script.source_file.empty() ? fs::path(path) : fs::path(path).parent_path() / script.source_file;
  const Result<Bytes> code_object = compiler.compile(source, script.build_options);
  if (script.expect_build_failure) {
    const bool refused = !code_object && code_object.error().kind == ErrorKind::BadInput;
    return std::vector(script.tests.size(), refused ? Outcome{Kind::Passed} : failure("it should not compile"));
  }

  std::vector<Outcome> outcomes;
  for (const OpenClTest& test : script.tests) {
    if (test.uses_images) {
      outcomes.push_back({Kind::Skipped, "uses images"});
      continue;
    }
    const Result<ProgramCase> program = code_object ? launch_opencl_test(test, *code_object) : code_object.error();
    if (!program) {
      outcomes.push_back({Kind::Excusable, (code_object ? "bad launch: " : "no code: ") + program.error().message});
      continue;
    }
    outcomes.push_back(run_test(test, *program, host));
    if (cases.empty() || outcomes.back().kind == Kind::Passed) continue;
    const std::string name = fmt::format("{}/{}-{}.toml", cases, fs::path(path).stem().string(), outcomes.size());
    LOCKSTEP_TRY(write_text_file(name, to_toml(*program)));
  }
  return outcomes;
}

}  // namespace lockstep::piglit
