#include <algorithm>
#include <memory>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "lab/cli/commands.hpp"
#include "lab/cli/terminal.hpp"
#include "lab/opt_job.hpp"

namespace lockstep::cli {
namespace {

struct Arguments {
  lab::OptJob job;
  std::vector<std::string> positional;
};

// In `--pass a b`, the parser takes `b` for a positional argument.
Result<lab::OptJob> job_of(Arguments arguments) {
  lab::OptJob& job = arguments.job;
  std::vector<std::string>& words = arguments.positional;
  const std::vector<std::string> names = lab::opt_pass_names();
  const auto input =
      std::ranges::find_if(words, [&](const auto& word) { return std::ranges::count(names, word) == 0; });
  if (input == words.end()) return bad_input("INPUT is required; write ./{} for a file of that name", words.back());
  job.input = *input;
  words.erase(input);
  if (!words.empty() && job.passes.size() > 1) {
    return bad_input("the place of '{}' among the passes is unclear; write --pass once, or before each name", words[0]);
  }
  job.passes.insert(job.passes.end(), words.begin(), words.end());
  return std::move(job);
}

Result<Exit> run(const Arguments& arguments) {
  LOCKSTEP_ASSIGN(const lab::OptJob job, job_of(arguments));
  LOCKSTEP_ASSIGN(const std::vector<std::string> changes, lab::run_opt(job));
  warn(changes);
  return Exit::Agreed;
}

}  // namespace

Command opt_command() {
  const auto arguments = std::make_shared<Arguments>();
  lab::OptJob& job = arguments->job;
  return {
      "opt",
      "Run our SPIR-V passes on anyone's module.",
      "lockstep generate --kind module --out modules\n"
      "lockstep opt modules/*.spv -o out.spv --pass redundancy unreferenced-constants",
      {
          texts("INPUT", "", arguments->positional, "A SPIR-V binary or assembly text").required(),
          text("-o,--output", "FILE", job.output, "The module to write; it may be the input").required(),
          texts("--pass", "NAME", job.passes,
                fmt::format("The passes to run, in order: {}", fmt::join(lab::opt_pass_names(), ", ")))
              .required(),
          texts("--constant", "ID=VALUE", job.constants, "The value of one specialization constant; may be repeated"),
          choice("--algorithms", {"fast", "reference"}, job.algorithms, "The new (default) or the old algorithms"),
          flag("--skip-validation", job.skip_validation, "Do not run spirv-val on the input and the output"),
      },
      [arguments] { return run(*arguments); }};
}

}  // namespace lockstep::cli
