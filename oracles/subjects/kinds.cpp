#include "oracles/subjects/kinds.hpp"

#include "oracles/subjects/adapter_subject.hpp"
#include "oracles/subjects/replay_subject.hpp"
#include "oracles/subjects/runner_subject.hpp"

namespace lockstep {
namespace {

template <class Kind>
Result<std::unique_ptr<Subject>> open(std::string_view command) {
  LOCKSTEP_ASSIGN(std::unique_ptr<Subject> subject, Kind::open(command));
  return subject;
}

constexpr SubjectKind kinds[] = {
    {runner_prefix, open<Runner>},
    {replay_prefix, open<ReplaySubject>},
    {adapter_prefix, open_adapter},
};

}  // namespace

std::span<const SubjectKind> subject_kinds() { return kinds; }

std::string subject_forms() {
  std::string forms = "builtin, reference, fault:ID";
  for (const SubjectKind& kind : kinds) {
    forms += fmt::format("{}{}COMMAND", &kind == std::end(kinds) - 1 ? " or " : ", ", kind.prefix);
  }
  return forms;
}

}  // namespace lockstep
