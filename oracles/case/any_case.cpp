#include "oracles/case/any_case.hpp"

#include "oracles/case/case_fields.hpp"
#include "oracles/case/case_file.hpp"

namespace lockstep {
namespace {

template <auto ReadKind>
Result<AnyCase> read_as_any(const CaseDocument& document, std::string_view text) {
  LOCKSTEP_ASSIGN(auto test, ReadKind(document, text));
  return AnyCase{std::move(test)};
}

struct Kind {
  std::string_view name;
  Result<AnyCase> (*read)(const CaseDocument& document, std::string_view text);
};

constexpr Kind kinds[] = {
    {"program", read_as_any<read_program_case>}, {"module", read_as_any<read_module_case>},
    {"cfg", read_as_any<read_cfg_case>},         {"ir-graph", read_as_any<read_ir_graph_case>},
    {"request", read_as_any<read_request_case>},
};

}  // namespace

Result<AnyCase> parse_case(std::string_view text) {
  LOCKSTEP_ASSIGN(const CaseDocument document, CaseDocument::parse(text));
  std::vector<std::string_view> names;
  for (const Kind& kind : kinds) names.push_back(kind.name);
  const std::optional<std::size_t> kind = document.root().choice("kind", names);
  if (!kind) return document.first_error().error();
  return kinds[*kind].read(document, text);
}

std::string case_text(const AnyCase& test) {
  return std::visit([](const auto& each) { return to_toml(each); }, test);
}

Result<std::vector<AnyCase>> load_cases(const std::string& path, std::vector<std::string>& warnings) {
  std::vector<AnyCase> cases;
  if (is_request_file(path)) {
    LOCKSTEP_ASSIGN(std::vector<RequestCase> requests, load_requests(path, warnings));
    for (RequestCase& test : requests) cases.emplace_back(std::move(test));
    return cases;
  }
  LOCKSTEP_ASSIGN(const std::string text, read_case_text(path));
  Result<AnyCase> test = parse_case(text);
  if (!test) return test.error().within(path);
  std::string& name = std::visit([](auto& each) -> std::string& { return each.name; }, *test);
  if (name.empty()) name = file_stem(path);
  cases.push_back(std::move(*test));
  return cases;
}

Result<AnyCase> load_case(const std::string& path) {
  std::vector<std::string> warnings;
  LOCKSTEP_ASSIGN(std::vector<AnyCase> cases, load_cases(path, warnings));
  if (cases.size() == 1) return std::move(cases[0]);
  return bad_input("{}: it holds {} requests; take one out with `lockstep convert --index N`", path, cases.size());
}

}  // namespace lockstep
