#include "lab/check/corpus.hpp"

#include "lab/inputs.hpp"
#include "oracles/case/any_case.hpp"

namespace lockstep::lab {
namespace {

Result<std::vector<ProgramCase>> load_corpus_programs() {
  LOCKSTEP_ASSIGN(const std::string folder, corpus_folder());
  LOCKSTEP_ASSIGN(const auto files, expand_paths({folder}, {".toml"}));
  std::vector<ProgramCase> programs;
  for (const std::string& file : files) {
    LOCKSTEP_ASSIGN(AnyCase test, load_case(file));
    if (auto* const program = std::get_if<ProgramCase>(&test)) programs.push_back(std::move(*program));
  }
  return programs;
}

}  // namespace

const Result<std::vector<ProgramCase>>& corpus_programs() {
  static const Result<std::vector<ProgramCase>> programs = load_corpus_programs();
  return programs;
}

}  // namespace lockstep::lab
