// judge CASE SUBJECT: the lab's main check, through its libraries. Exits with 0 if the subject agrees, 1 on a mismatch.
#include <string>

#include <fmt/format.h>

#include "lab/provenance.hpp"
#include "oracles/case/case_file.hpp"
#include "oracles/checks/execution.hpp"
#include "oracles/machine/machine.hpp"

namespace {

using namespace lockstep;

Result<Verdict> judge(const std::string& path, const std::string& subject_name) {
  LOCKSTEP_ASSIGN(const ProgramCase program, load_program_case(path));
  LOCKSTEP_ASSIGN(const auto subject, open_subject(subject_name));
  LOCKSTEP_ASSIGN(const auto host, machine::open_machine({}));
  return check_execution(program, run_truth(program), *subject, *host);
}

}  // namespace

int main(int argc, char** argv) {
  const Result<Verdict> verdict = argc == 3 ? judge(argv[1], argv[2]) : bad_input("usage: judge CASE SUBJECT");
  if (!verdict) {
    fmt::print(stderr, "{}\n", verdict.error().message);
    return 2;
  }
  fmt::print("Lockstep {}: {}\n", lab::lockstep_version(), verdict->agrees() ? "agree" : verdict->explanation);
  if (verdict->agrees()) return 0;
  return verdict->is_mismatch() ? 1 : 3;
}
