#include "lab/inspect/convert_job.hpp"

#include <algorithm>
#include <filesystem>

#include "oracles/checks/truth.hpp"
#include "oracles/requests/request_program.hpp"
#include "recompiler/rdna/assembly.hpp"
#include "recompiler/request/text.hpp"
#include "recompiler/support/files.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::lab {
namespace {

class Converter {
 public:
  Converter(const ConvertJob& job, AnyCase test, std::vector<std::string>& warnings)
      : job_(job), test_(std::move(test)), warnings_(warnings) {}

  Result<std::string> request_file() {
    LOCKSTEP_ASSIGN(const RequestCase test, as_request());
    return request::to_text(test.request);
  }

  Result<std::string> same_kind_of_case() { return case_text(test_); }

  Result<std::string> request_case() {
    LOCKSTEP_ASSIGN(const RequestCase test, as_request());
    return to_toml(test);
  }

  Result<std::string> program_case() {
    if (const auto* given = std::get_if<RequestCase>(&test_)) {
      LOCKSTEP_ASSIGN(ProgramCase program, to_program(*given));
      return case_text(std::move(program));
    }
    if (!std::holds_alternative<ProgramCase>(test_)) return without_code();
    return case_text(test_);
  }

  Result<std::string> assembly() {
    if (const auto* program = std::get_if<ProgramCase>(&test_)) {
      return rdna::to_assembly(program->shader.code, program->shader.launch.wave_size);
    }
    LOCKSTEP_ASSIGN(const RequestCase test, as_request());
    return rdna::to_assembly(test.request.program.code, test.request.lanes());
  }

  Result<std::string> module() {
    const auto* const test = std::get_if<ModuleCase>(&test_);
    if (test == nullptr) return bad_input("it holds no SPIR-V; `lockstep compile` makes that of RDNA code");
    const Bytes bytes = to_bytes(test->module);
    return std::string(bytes.begin(), bytes.end());
  }

 private:
  static Error without_code() { return bad_input("this kind of case holds no RDNA code"); }

  [[nodiscard]] std::optional<request::Stage> stage() const {
    const auto* const found = std::ranges::find(request::stage_names, job_.stage);
    if (found == request::stage_names.end()) return std::nullopt;
    return static_cast<request::Stage>(found - request::stage_names.begin());
  }

  void note_losses(const ProgramCase& program, std::uint32_t version) {
    const Launch& launch = program.shader.launch;
    const auto lose = [&](bool happens, std::string_view what) {
      if (happens) warnings_.push_back(fmt::format("the request has no place for {}", what));
    };
    lose(launch.group_count() > 1, "the count of workgroups");
    lose(program.inputs.size() > 1, "input sets after the first");
    lose(has_expectations(program), "expected memory");
    lose(version < 13 && launch.mode != FloatMode{}, "the float mode");
    lose(version < 10 && launch.scratch_bytes != 0, "the size of scratch memory");
  }

  Result<RequestCase> with_other_version(RequestCase test) {
    if (!job_.stage.empty()) return bad_input("--stage is for programs; convert the request with --to program first");
    if (!job_.version || *job_.version == test.request.version) return test;
    const request::Request& old = test.request;
    if (old.understood != request::Understood::All || old.pixel || old.vertex || old.graphics) {
      return bad_input("only a compute request that is wholly understood can change its version");
    }
    if (*job_.version < old.version) warnings_.emplace_back("fields that the older version lacks are left out");
    test.request.version = *job_.version;
    test.request.opaque.clear();
    return test;
  }

  Result<RequestCase> as_request() {
    if (const auto* given = std::get_if<RequestCase>(&test_)) return with_other_version(*given);
    const auto* const program = std::get_if<ProgramCase>(&test_);
    if (program == nullptr) return without_code();
    const std::uint32_t version = job_.version.value_or(request::fresh_version);
    note_losses(*program, version);
    return RequestCase{.name = program->name,
                       .description = program->description,
                       .request = to_request(*program, stage().value_or(request::Stage::Compute), version),
                       .is_private = program->is_private};
  }

  const ConvertJob& job_;
  AnyCase test_;
  std::vector<std::string>& warnings_;
};

struct Form {
  std::string_view name;
  std::string_view ending;  // empty if only --to picks it
  Result<std::string> (Converter::*write)();
  bool is_request = false;
};

constexpr std::array forms{
    Form{"request", ".req", &Converter::request_file, true},
    Form{"case", ".toml", &Converter::same_kind_of_case},
    Form{"program", "", &Converter::program_case},
    Form{"request-case", "", &Converter::request_case, true},
    Form{"assembly", ".s", &Converter::assembly},
    Form{"module", ".spv", &Converter::module},
};

Result<const Form*> find_form(const ConvertJob& job) {
  const std::string ending = lower_case(std::filesystem::path{job.output}.extension().string());
  const auto* const form = std::ranges::find_if(forms, [&](const Form& each) {
    return job.to.empty() ? !ending.empty() && each.ending == ending : each.name == job.to;
  });
  if (form == forms.end()) return bad_input("{}: end the name with .req, .toml, .s or .spv, or give --to", job.output);
  if (!form->is_request && (job.version || !job.stage.empty())) {
    return bad_input("--stage and --request-version are for writing a request");
  }
  if (job.version && !request::is_known_version(*job.version)) {
    return bad_input("--request-version {}: AnyPS5 reads no such version", *job.version);
  }
  return form;
}

Result<AnyCase> pick(std::vector<AnyCase> cases, std::optional<std::uint64_t> index) {
  if (index ? *index <= cases.size() : cases.size() == 1) return std::move(cases[index.value_or(1) - 1]);
  std::string listed;
  for (std::size_t i = 0; i < cases.size(); ++i) listed += fmt::format("\n  {}  {}", i + 1, name_of(cases[i]));
  return bad_input("pick one of these with --index:{}", listed);
}

}  // namespace

std::vector<std::string> output_forms() {
  std::vector<std::string> names;
  names.reserve(forms.size());
  for (const Form& form : forms) names.emplace_back(form.name);
  return names;
}

std::vector<std::string> request_stages() { return {request::stage_names.begin(), request::stage_names.end()}; }

Status run_convert(const ConvertJob& job, std::vector<std::string>& warnings) {
  LOCKSTEP_ASSIGN(const Form* form, find_form(job));
  LOCKSTEP_ASSIGN(std::vector<AnyCase> cases, load_any_file(job.input, warnings, job.threads));
  Result<AnyCase> test = pick(std::move(cases), job.index);
  if (!test) return test.error().within(job.input);
  const Result<std::string> text = (Converter{job, std::move(*test), warnings}.*form->write)();
  if (!text) return text.error().within(job.input);
  return write_text_file(job.output, *text);
}

}  // namespace lockstep::lab
