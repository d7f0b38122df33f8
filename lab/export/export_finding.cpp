#include "lab/export/export_finding.hpp"

#include <algorithm>
#include <filesystem>

#include "gpu_exec/process/scratch_directory.hpp"
#include "lab/campaign/identity.hpp"
#include "lab/check_job/one_case.hpp"
#include "lab/export/probe_search.hpp"
#include "lab/inputs.hpp"
#include "lab/inspect/any_file.hpp"
#include "lab/provenance.hpp"
#include "lab/public_text.hpp"
#include "lab/reduce/noted_check.hpp"
#include "lab/reduce/reduce_finding.hpp"
#include "lab/rows/rows_job.hpp"
#include "oracles/machine/float_profile.hpp"
#include "oracles/requests/request_program.hpp"
#include "oracles/subjects/adapter_subject.hpp"
#include "oracles/subjects/replay_subject.hpp"
#include "recompiler/request/text.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::exporting {
namespace {

using lab::CheckOptions;

constexpr std::string_view wrong_result = "wrong-result";
constexpr std::chrono::minutes reduction_time{2};
// Narrower than any wave, so the machine's own target takes the path that `portable` does.
constexpr std::uint32_t narrow_subgroup = 8;

// A file must not be able to name a command for us to run.
bool is_own_subject(const std::string& name) {
  return name == "builtin" || name == "reference" || name.starts_with("fault:");
}

Status write_probe_files(const HardwareProbe& probe, const std::string& folder) {
  LOCKSTEP_TRY(write_text_file(folder + "/body.s", probe.body));
  LOCKSTEP_TRY(write_text_file(folder + "/rows.txt", rows_text(probe)));
  return probe.settings.extra.empty() ? Status{} : write_file(folder + "/extra.bin", probe.settings.extra);
}

std::vector<CheckOptions> hosts_to_try(const CheckOptions& options, const AnyCase& test) {
  if (options.host.on == "vulkan") return {options};
  std::vector<CheckOptions> hosts{lab::on_the_machine(options, test)};
  if (options.host.on == "machine") return hosts;
  for (const machine::FloatProfile& profile : machine::float_profiles()) {
    if (profile.name == options.host.floats) continue;
    hosts.push_back(lab::on_the_machine(options, test));
    hosts.back().host.floats = profile.name;
  }
  hosts.push_back(options);
  hosts.back().host.on = "vulkan";
  return hosts;
}

Result<std::string> revision_of(const std::string& name) {
  LOCKSTEP_ASSIGN(const auto subject, open_subject(name));
  if (subject->options()) return "Lockstep " + lab::lockstep_version();
  if (std::string told = declared_version(*subject); !told.empty()) return told;
  LOCKSTEP_ASSIGN(const lab::CampaignIdentity identity, lab::identify({.subject = name}));
  return "not told; its files have the hash " + identity.subject_hash.substr(0, 16);
}

std::optional<std::size_t> first_wrong_result(const Account& account) {
  for (std::size_t row = 0; row < account.actual.size(); ++row) {
    const Words& actual = account.actual[row];
    const auto wrong = std::ranges::mismatch(actual, account.expected[row]).in1;
    if (wrong != actual.end()) return wrong - actual.begin();
  }
  return std::nullopt;
}

class Exporter {
 public:
  Exporter(AnyCase test, const FindingOptions& options, std::string scratch)
      : test_(std::move(test)), options_(options), check_(options.check), scratch_(std::move(scratch)) {}

  Result<Account> run(const std::string& folder) && {
    const FindingNote note = lab::finding_of(test_).value_or(FindingNote{});
    if (check_.subject.empty() && is_own_subject(note.subject)) check_.subject = note.subject;
    account_ = {.signature = note.signature, .subject = note.subject, .revision = options_.revision};
    if (!check_.subject.empty()) {
      LOCKSTEP_TRY(confirm_failure());
      LOCKSTEP_TRY(reduce_if_whole());
    } else {
      account_.check_flags = " --subject SUBJECT";
    }
    if (account_.signature.empty()) account_.signature = lab::name_of(test_);
    find_body();
    if (trouble_) return *trouble_;
    LOCKSTEP_TRY(write(folder));
    return std::move(account_);
  }

 private:
  Result<Verdict> check(const AnyCase& test, const CheckOptions& options) const {
    LOCKSTEP_TRY(write_text_file(scratch_ + "/case.toml", case_text(test)));
    return lab::check_one_case(scratch_ + "/case.toml", options);
  }

  Status confirm_failure() {
    std::optional<Verdict> first;
    for (const CheckOptions& options : hosts_to_try(check_, test_)) {
      const Result<Verdict> verdict = check(test_, options);
      if (!verdict && !first) return verdict.error();
      if (verdict && verdict->is_mismatch()) return take_failure(*verdict, options);
      if (!first) first = *verdict;
    }
    if (!first->agrees()) return unsupported("with subject {} it is undecided: {}", check_.subject, first->explanation);
    return bad_input("it does not fail with subject {}; --subject names the recompiler that it fails on",
                     check_.subject);
  }

  Status take_failure(const Verdict& verdict, const CheckOptions& options) {
    check_ = options;
    kind_ = verdict.signature;
    if (account_.signature.find(kind_) == std::string::npos) account_.signature = kind_;
    account_.ran_subject = true;
    account_.subject = check_.subject;
    account_.explanation = verdict.explanation;
    account_.check_flags = lab::replay_flags(check_);
    if (account_.revision.empty()) {
      LOCKSTEP_ASSIGN(account_.revision, revision_of(check_.subject));
    }
    return {};
  }

  Status reduce_if_whole() {
    const auto* program = std::get_if<ProgramCase>(&test_);
    if (program == nullptr || options_.reduction == 0 || has_body(*program, check_.interpreter)) return {};
    ProgramCase noted = *program;
    if (!noted.finding) noted.finding.emplace();
    noted.finding->check = lab::checks_for(test_).front();
    auto reduced = lab::reduce_finding(noted, check_, {.checks = options_.reduction, .time = reduction_time});
    if (!reduced) return {};
    LOCKSTEP_ASSIGN(const Verdict verdict, check(reduced->test, check_));
    if (verdict.signature != kind_) return {};
    test_ = std::move(reduced->test);
    account_.signature = reduced->signature;
    account_.explanation = verdict.explanation;
    return {};
  }

  // What `lockstep rows` prints for the very files that are exported.
  Result<Results> run_rows(const HardwareProbe& probe, const lab::ProbeOptions& where) const {
    LOCKSTEP_TRY(write_probe_files(probe, scratch_));
    lab::RowsOptions options{.body_file = scratch_ + "/body.s",
                             .rows_file = scratch_ + "/rows.txt",
                             .extra_file = probe.settings.extra.empty() ? "" : scratch_ + "/extra.bin",
                             .settings = probe.settings,
                             .outs = static_cast<std::uint32_t>(probe.outs),
                             .probe = where};
    LOCKSTEP_ASSIGN(lab::RowsReport report, lab::run_rows(options));
    return std::move(report.outputs);
  }

  // `check` goes first: it knows what is tolerated, and it survives a subject that does not.
  Result<bool> fails_on(const HardwareProbe& probe, const Results& expected, const lab::HostOptions& host) {
    CheckOptions options = check_;
    options.target.clear();
    options.host = host;
    LOCKSTEP_ASSIGN(ProgramCase program, probe_from_rows(probe.body, probe.rows, probe.settings));
    LOCKSTEP_ASSIGN(const Verdict verdict, check(std::move(program), options));
    const bool is_refusal = verdict.kind == Verdict::Kind::Unsupported;
    if (is_refusal && !refused_) refused_ = {probe, expected};
    ran_a_probe_ |= verdict.agrees() || verdict.is_mismatch();
    if (verdict.signature != kind_) return false;
    if (kind_ == wrong_result) {
      LOCKSTEP_ASSIGN(Results actual, run_rows(probe, {.host = host, .subject = check_.subject}));
      if (actual.empty() || actual == expected) return false;
      account_.actual = std::move(actual);
    }
    if (check_.subject.starts_with(replay_prefix)) return true;  // it runs nothing, so `rows` cannot take it
    const std::string flags = lab::replay_flags({.subject = check_.subject, .host = host});
    account_.rows_flags = flags + (host.on == "vulkan" ? " --on vulkan" : "");
    return true;
  }

  Result<bool> is_fit_to_export(const HardwareProbe& probe, const Results& expected) {
    LOCKSTEP_ASSIGN(const Results printed, run_rows(probe, {}));
    if (printed != expected) return false;
    if (!account_.ran_subject) return true;
    LOCKSTEP_ASSIGN(const bool fails, fails_on(probe, expected, check_.host));
    const bool is_portable = check_.target == "portable" || (check_.target.empty() && noted_target() == "portable");
    if (fails || check_.host.on != "machine" || !is_portable) return fails;
    lab::HostOptions narrow = check_.host;
    narrow.subgroup = narrow_subgroup;
    return fails_on(probe, expected, narrow);
  }

  [[nodiscard]] std::string noted_target() const { return lab::finding_of(test_).value_or(FindingNote{}).target; }

  Result<ProgramCase> as_program() {
    if (const auto* program = std::get_if<ProgramCase>(&test_)) return *program;
    const auto* given = std::get_if<RequestCase>(&test_);
    if (given == nullptr) return unsupported("this kind of case holds no RDNA code");
    account_.code = given->request.program.code;
    account_.wave_size = given->request.lanes();
    return to_program(*given);
  }

  void find_body() {
    const Result<ProgramCase> program = as_program();
    if (!program) {
      account_.why_no_probe = program.error().message;
      return;
    }
    account_.code = own_code(*program, check_.interpreter);
    account_.wave_size = program->shader.launch.wave_size;
    const ProbeTest test = [&](const HardwareProbe& probe, const Results& expected) {
      if (trouble_) return Trial{};
      const Result<bool> fit = is_fit_to_export(probe, expected);
      if (!fit) trouble_ = fit.error();
      if (!fit || !*fit) return Trial{};
      account_.expected = expected;
      return Trial{true, first_wrong_result(account_)};
    };
    if (Result<HardwareProbe> probe = find_probe(*program, test, check_.interpreter)) {
      account_.probe = std::move(*probe);
    } else if (refused_ && !ran_a_probe_) {
      std::tie(account_.probe, account_.expected) = *refused_;
      account_.wrapper_refused = true;
    } else {
      account_.why_no_probe = probe.error().message;
    }
  }

  Status write(const std::string& folder) {
    LOCKSTEP_TRY(lab::make_folder(folder));
    // Those of an earlier export must not pass for this one's.
    for (const char* name : {"/body.s", "/rows.txt", "/extra.bin", "/expected.txt", "/actual.txt", "/case.req"}) {
      std::error_code absent;
      std::filesystem::remove(folder + name, absent);
    }
    if (account_.probe) {
      LOCKSTEP_TRY(write_probe_files(*account_.probe, folder));
      LOCKSTEP_TRY(write_text_file(folder + "/expected.txt", results_text(account_.expected)));
    }
    if (!account_.actual.empty()) LOCKSTEP_TRY(write_text_file(folder + "/actual.txt", results_text(account_.actual)));
    const auto* program = std::get_if<ProgramCase>(&test_);
    const auto* given = std::get_if<RequestCase>(&test_);
    account_.has_request = program != nullptr || given != nullptr;
    if (account_.has_request) {
      const request::Request request = program != nullptr ? to_request(*program) : given->request;
      LOCKSTEP_TRY(write_text_file(folder + "/case.req", request::to_text(request)));
    }
    if (auto& note = lab::finding_of(test_)) note->subject = lab::without_home(note->subject);
    LOCKSTEP_TRY(write_text_file(folder + "/case.toml", case_text(test_)));
    account_.is_private = is_private(test_);
    return write_text_file(folder + "/README.md", to_markdown(account_));
  }

  AnyCase test_;
  const FindingOptions& options_;
  CheckOptions check_;
  std::string scratch_;
  std::string kind_;  // of the subject's failure
  Account account_;
  std::optional<std::pair<HardwareProbe, Results>> refused_;  // the first probe that the subject does not support
  bool ran_a_probe_ = false;
  std::optional<Error> trouble_;  // ours or the environment's, and not the finding's
};

}  // namespace

bool is_private(const AnyCase& test) {
  return std::visit(
      [](const auto& each) {
        if constexpr (requires { each.is_private; }) return each.is_private;
        return false;
      },
      test);
}

Result<Account> export_finding(AnyCase test, const FindingOptions& options, const std::string& folder) {
  LOCKSTEP_ASSIGN(const auto scratch, process::ScratchDirectory::create());
  return Exporter{std::move(test), options, scratch.path()}.run(folder);
}

}  // namespace lockstep::exporting
