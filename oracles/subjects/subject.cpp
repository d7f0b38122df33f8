#include "oracles/subjects/subject.hpp"

#include <array>

#include "oracles/reference/algorithms.hpp"
#include "oracles/subjects/kinds.hpp"
#include "recompiler/faults.hpp"

namespace lockstep {
namespace {

class BuiltinSubject final : public Subject {
 public:
  BuiltinSubject(CompileOptions options, std::string name) : options_(std::move(options)), name_(std::move(name)) {}

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] std::optional<CompileOptions> options() const override { return options_; }

  Result<CompiledShader> compile(const Shader& shader, const Target& target) override {
    options_.target = target;
    return lockstep::compile(shader, options_);
  }

 private:
  CompileOptions options_;
  std::string name_;
};

Result<Fault> find_fault(std::string_view id) {
  std::string known;
  for (const FaultInfo& info : all_faults()) {
    if (info.id == id) return info.fault;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", info.id);
  }
  return bad_input("unknown fault '{}'; the faults are {}", id, known);
}

}  // namespace

std::span<const FaultInfo> all_faults() {
  static constexpr std::array faults{
#define FAULT(enumerator, id, description) FaultInfo{Fault::enumerator, id, description},
#include "recompiler/faults.inc"
#undef FAULT
  };
  return faults;
}

std::unique_ptr<Subject> builtin_subject(CompileOptions options, std::string name) {
  return std::make_unique<BuiltinSubject>(std::move(options), std::move(name));
}

Result<std::unique_ptr<Subject>> open_subject(std::string_view name, CompileOptions base, Work work) {
  for (const SubjectKind& kind : subject_kinds()) {
    if (name.starts_with(kind.prefix)) return kind.open(name.substr(kind.prefix.size()));
  }
  constexpr std::string_view fault_prefix = "fault:";
  base.bounds_work = work == Work::Bounded;
  if (name == "reference") {
    base.algorithms = reference::algorithms();
  } else if (name.starts_with(fault_prefix)) {
    LOCKSTEP_ASSIGN(base.fault, find_fault(name.substr(fault_prefix.size())));
  } else if (name != "builtin") {
    return bad_input("unknown subject '{}'; use {}", name, subject_forms());
  }
  return builtin_subject(std::move(base), std::string{name});
}

}  // namespace lockstep
