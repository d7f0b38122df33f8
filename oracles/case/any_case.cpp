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

}  // namespace lockstep
