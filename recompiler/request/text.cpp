#include "recompiler/request/text.hpp"

#include <algorithm>
#include <set>

#include "recompiler/support/files.hpp"

namespace lockstep::request {
namespace {

constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr std::string_view text_signature = "NVNQQ";
constexpr std::string_view binary_signature = "5SPA";
constexpr std::string_view blanks = " \t\n";
constexpr std::string_view line_starts = " \t\n>";

constexpr auto digit_values = [] {
  std::array<std::int8_t, 256> values{};
  values.fill(-1);
  for (std::size_t i = 0; i < alphabet.size(); ++i) values[alphabet[i]] = static_cast<std::int8_t>(i);
  return values;
}();

bool is_digit(char letter) { return digit_values[static_cast<std::uint8_t>(letter)] >= 0; }

Bytes from_base64(std::string_view digits) {
  Bytes bytes;
  bytes.reserve(digits.size());
  std::uint32_t bits = 0;
  unsigned held = 0;
  for (const char digit : digits) {
    bits = bits << 6 | static_cast<std::uint8_t>(digit_values[static_cast<std::uint8_t>(digit)]);
    held += 6;
    if (held >= 8) bytes.push_back(static_cast<std::uint8_t>(bits >> (held -= 8)));
  }
  return bytes;
}

bool is_binary(std::span<const std::uint8_t> file) {
  return file.size() >= binary_signature.size() && std::ranges::equal(file.first(4), binary_signature);
}

// A log may hold any bytes, and base64 is ASCII in every encoding once the zeros are gone.
std::string as_text(std::span<const std::uint8_t> file) {
  if (Result<std::string> text = decode_text(file)) return std::move(*text);
  std::string text;
  for (const std::uint8_t byte : file) {
    if (byte != 0 && byte != '\r') text += static_cast<char>(byte);
  }
  return text;
}

// Base64 that goes on from line to line. Its last lines may really be words of the log.
struct Run {
  std::string digits;
  std::vector<std::size_t> line_ends;  // in `digits`
  bool closed = false;                 // by the right padding, with no text after it
};

Run take_run(std::string_view& text) {
  Run run;
  while (true) {
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
    run.digits += text.substr(0, length);
    run.line_ends.push_back(run.digits.size());
    text.remove_prefix(length);
    // Pasting can also turn line ends into spaces.
    const std::string_view next = text.substr(std::min(text.find_first_not_of(line_starts), text.size()));
    if (next.empty() || !is_digit(next[0]) || next.starts_with(text_signature)) break;
    text = next;
  }
  std::size_t length = run.digits.size();
  std::size_t at = 0;
  for (; length % 4 >= 2; ++length, ++at) {
    at = text.find_first_not_of(line_starts, at);
    if (at == std::string_view::npos || text[at] != '=') return run;
  }
  run.closed = at != 0 && (at == text.size() || (text[at] != '=' && text[at] != '-' && !is_digit(text[at])));
  return run;
}

// For a layout that we do not know: a wrapped text ends with its first line that is shorter than the second.
std::size_t end_by_line_lengths(const Run& run) {
  const std::vector<std::size_t>& ends = run.line_ends;
  if (ends.size() == 1) return ends[0];
  const std::size_t width = std::max(ends[0], ends[1] - ends[0]);
  for (std::size_t line = 1; line < ends.size(); ++line) {
    const std::size_t length = ends[line] - ends[line - 1];
    if (length != width) return length < width && ends[line] % 4 == 0 ? ends[line] : ends[line - 1];
  }
  return ends.back();
}

// How many of the run's digits are the request's.
std::size_t request_digits(const Run& run, std::span<const std::uint8_t> bytes, bool ends_file) {
  const std::size_t all = run.digits.size();
  const std::optional<std::size_t> length = laid_out_length(bytes);
  // An optional byte may follow the layout. Where a fork's longer request is wrapped just there, its padding tells.
  for (const std::size_t end : run.line_ends) {
    if (!length || (end * 3 / 4 != *length && end * 3 / 4 != *length + 1)) continue;
    return run.closed ? all : end;
  }
  const bool ends_cleanly = run.closed || (ends_file && all % 4 == 0);
  return ends_cleanly ? all : end_by_line_lengths(run);
}

Result<Request> parse_run(const Run& run, bool ends_file) {
  const Bytes bytes = from_base64(run.digits);
  return parse(std::span{bytes}.first(request_digits(run, bytes, ends_file) * 3 / 4));
}

// Why a text without our signature is no request.
Error refusal(std::string_view text) {
  const std::size_t start = text.find_first_not_of(blanks);
  if (start == std::string_view::npos) return bad_input("the file is empty");
  text.remove_prefix(start);
  const Run run = take_run(text);
  if (run.line_ends.size() == 1 && text.find_first_not_of(" \t\n=") == std::string_view::npos) {
    if (const Result<Request> request = parse(from_base64(run.digits)); !request) return request.error();
  }
  return bad_input("it holds no request: there is no base64 that starts with {}", text_signature);
}

}  // namespace

std::string to_text(const Request& request) {
  std::string text;
  std::uint32_t bits = 0;
  unsigned held = 0;
  for (const std::uint8_t byte : serialize(request)) {
    bits = bits << 8 | byte;
    for (held += 8; held >= 6;) text += alphabet[(bits >> (held -= 6)) & 63];
  }
  if (held != 0) text += alphabet[(bits << (6 - held)) & 63];
  text.resize(round_up(text.size(), 4), '=');
  return text;
}

Result<Found> find_requests(std::span<const std::uint8_t> file) {
  Found found;
  if (is_binary(file)) {
    LOCKSTEP_ASSIGN(found.requests.emplace_back(), parse(file));
    return found;
  }
  const std::string whole = as_text(file);
  std::set<std::string> seen;
  std::size_t line = 1;
  const char* counted = whole.data();
  for (std::string_view text = whole; text.find(text_signature) != std::string_view::npos;) {
    text.remove_prefix(text.find(text_signature));
    line += std::count(counted, text.data(), '\n');
    counted = text.data();
    const Run run = take_run(text);
    Result<Request> request = parse_run(run, text.find_first_not_of(blanks) == std::string_view::npos);
    if (!request) {
      found.skipped.push_back(fmt::format("line {}: {}", line, request.error().message));
    } else if (seen.insert(to_text(*request)).second) {
      found.requests.push_back(std::move(*request));
    }
  }
  if (!found.requests.empty()) return found;
  return found.skipped.empty() ? refusal(whole) : bad_input("{}", found.skipped.front());
}

bool mentions_request(std::span<const std::uint8_t> file) {
  return is_binary(file) || as_text(file).find(text_signature) != std::string::npos;
}

}  // namespace lockstep::request
