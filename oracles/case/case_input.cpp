// Tells a case file from a request or a log, and reads either.
#include "oracles/case/case_input.hpp"

#include "oracles/case/case_fields.hpp"
#include "oracles/case/case_file.hpp"
#include "recompiler/request/text.hpp"
#include "recompiler/support/files.hpp"
#include "recompiler/support/limits.hpp"

namespace lockstep {
namespace {

constexpr std::string_view decoded_request_signature = "5SPA";
// With room for the state around the memory and the code.
constexpr std::uint64_t largest_decoded_request = limits::case_memory_bytes + 8 * limits::code_words;

Result<Bytes> read_whole(InputFile file) {
  if (file.starts_with("\x03\x02\x23\x07") || file.starts_with("\x07\x23\x02\x03")) {
    return bad_input("{}: this is a SPIR-V module, not a case file or a request", file.path());
  }
  if (file.starts_with("\177ELF")) {
    return bad_input("{}: this is an ELF file, not a case file; `lockstep convert` makes one of a code object",
                     file.path());
  }
  if (file.starts_with(decoded_request_signature)) return std::move(file).read(largest_decoded_request);
  return std::move(file).read_as_text();
}

// By its name, or else by its contents: it has a request's text and is no case file.
bool holds_requests(const std::string& ending, const Bytes& bytes) {
  if (ending == ".req") return true;
  if (ending == ".toml" || !request::mentions_request(bytes)) return false;
  const Result<std::string> text = decode_text(bytes);
  return !text || !CaseDocument::parse(*text);
}

Result<std::vector<AnyCase>> requests_in(const Bytes& bytes, const std::string& path,
                                         std::vector<std::string>& warnings) {
  LOCKSTEP_ASSIGN(request::Found found, request::find_requests(bytes));
  for (const std::string& cause : found.skipped) warnings.push_back(fmt::format("{}: skipped {}", path, cause));
  std::vector<AnyCase> cases;
  for (request::Request& request : found.requests) {
    const std::string number = found.requests.size() > 1 ? fmt::format("-{}", cases.size() + 1) : "";
    if (const std::string gap = request::what_is_not_understood(request); !gap.empty()) {
      warnings.push_back(fmt::format("{}: {}", path, gap));
    }
    cases.emplace_back(
        RequestCase{.name = file_stem(path) + number, .request = std::move(request), .is_private = true});
  }
  return cases;
}

Result<std::vector<AnyCase>> case_in(const Bytes& bytes, const std::string& path) {
  LOCKSTEP_ASSIGN(const std::string text, decode_text(bytes));
  LOCKSTEP_ASSIGN(AnyCase test, parse_case(text));
  std::string& name = std::visit([](auto& each) -> std::string& { return each.name; }, test);
  if (name.empty()) name = file_stem(path);
  std::vector<AnyCase> cases;
  cases.push_back(std::move(test));
  return cases;
}

}  // namespace

Result<std::vector<AnyCase>> load_cases(InputFile file, std::vector<std::string>& warnings) {
  const std::string path = file.path();
  const std::string ending = file.ending();
  LOCKSTEP_ASSIGN(const Bytes bytes, read_whole(std::move(file)));
  auto cases = holds_requests(ending, bytes) ? requests_in(bytes, path, warnings) : case_in(bytes, path);
  return cases ? std::move(cases) : cases.error().within(path);
}

Result<std::vector<AnyCase>> load_cases(const std::string& path, std::vector<std::string>& warnings) {
  LOCKSTEP_ASSIGN(InputFile file, InputFile::open(path));
  return load_cases(std::move(file), warnings);
}

Result<AnyCase> load_case(const std::string& path) {
  std::vector<std::string> warnings;
  LOCKSTEP_ASSIGN(std::vector<AnyCase> cases, load_cases(path, warnings));
  if (cases.size() == 1) return std::move(cases[0]);
  return bad_input("{}: it holds {} requests; take one out with `lockstep convert --index N`", path, cases.size());
}

Result<ProgramCase> load_program_case(const std::string& path) {
  LOCKSTEP_ASSIGN(AnyCase test, load_case(path));
  if (auto* const program = std::get_if<ProgramCase>(&test)) return std::move(*program);
  return bad_input("{}: a case of kind \"program\" is needed here", path);
}

}  // namespace lockstep
