#include "oracles/case/request_case.hpp"

#include <algorithm>

#include "oracles/case/case_fields.hpp"
#include "oracles/case/case_text.hpp"
#include "recompiler/rdna/assembly.hpp"
#include "recompiler/request/conversion.hpp"
#include "recompiler/request/text.hpp"
#include "recompiler/support/limits.hpp"

namespace lockstep {
namespace {

std::string wrapped(std::string_view text) {
  constexpr std::size_t width = 116;
  std::string lines;
  for (std::size_t at = 0; at < text.size(); at += width) lines += fmt::format("{}\n", text.substr(at, width));
  return lines;
}

class RequestWriter : CaseText {
 public:
  std::string write(const RequestCase& test) && {
    const request::Request& request = test.request;
    write_head("request", test.name, test.description, test.finding, test.is_private);
    heading("[override]");
    field("wave_size", request.wave_size);
    field("user_data", word_list(request.user_data));
    if (rdna::llvm_version() && !request.program.code.empty()) {
      field("assembly", fmt::format("'''\n{}'''", rdna::to_assembly(request.program.code, request.lanes())));
    } else {
      field("words", word_list(request.program.code));
    }
    heading("[request]");
    lines_field("text", wrapped(request::to_text(request)));
    return take();
  }
};

std::optional<request::Request> read_text(const CaseTable& table) {
  table.require("text");
  const std::optional<std::string> text = table.text("text");
  if (!text) return std::nullopt;
  Result<request::Found> found = request::find_requests(Bytes(text->begin(), text->end()));
  if (found && found->requests.size() == 1 && found->skipped.empty()) return std::move(found->requests[0]);
  table.fail("text", found ? "must hold one request" : "cannot be used: " + found.error().message);
  return std::nullopt;
}

}  // namespace

Result<RequestCase> read_request_case(const CaseDocument& document, std::string_view text) {
  const CaseTable root = document.root();
  LOCKSTEP_TRY(require_last_table(root, "request", text));
  RequestCase test;
  request::Request& request = test.request;
  read_head(root, test);
  assign(request, read_text(root.table("request")));

  const CaseTable edits = root.table("override");
  assign(request.wave_size, edits.number("wave_size", any_word));
  assign(request.user_data, edits.words("user_data", limits::code_words));
  std::optional<Words> code = edits.words("words", limits::code_words);
  const std::optional<std::string> assembly = edits.text("assembly");
  if (assembly && code) edits.fail("words", "cannot be given together with `assembly`");
  LOCKSTEP_TRY(document.status());
  if (assembly) {
    LOCKSTEP_ASSIGN(code, rdna::assemble(*assembly, request.lanes(), edits.first_line_of_text("assembly")));
  }
  if (code) request::set_code(request, std::move(*code));
  return test;
}

std::string to_toml(const RequestCase& test) { return RequestWriter{}.write(test); }

}  // namespace lockstep
