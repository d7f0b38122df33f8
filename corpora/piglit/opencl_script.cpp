#include "corpora/piglit/opencl_script.hpp"

#include "recompiler/support/limits.hpp"
#include "recompiler/support/random.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::piglit {
namespace {

using Tokens = std::span<const std::string_view>;

constexpr std::string_view blanks = " \t";

// Without comments and blank lines, and with continued lines joined.
std::vector<std::string> statements_of(std::string_view text) {
  if (const std::size_t start = text.find("/*!"); start != std::string_view::npos) {
    text.remove_prefix(start + 3);
    text = text.substr(0, text.find("!*/"));
  }
  std::vector<std::string> statements;
  bool continued = false;
  for (std::string_view line : lines_of(text)) {
    line = trimmed(line.substr(0, line.find('#')));
    if (line.empty()) {
      continued = false;
      continue;
    }
    if (!continued) statements.emplace_back();
    continued = line.ends_with('\\');
    statements.back().append(line.substr(0, line.size() - (continued ? 1 : 0))).append(continued ? " " : "");
  }
  return statements;
}

Result<std::uint64_t> parse_count(std::string_view text) {
  return parse_component(text, {ValueType::Kind::Unsigned, 8});
}

Result<Extent> parse_extent(Tokens tokens) {
  if (tokens.size() != 3) return bad_input("expected three sizes");
  Extent extent{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    LOCKSTEP_ASSIGN(extent[axis], parse_count(tokens[axis]));
  }
  return extent;
}

// "NUMBER" or "NUMBER ulp".
Result<Tolerance> parse_tolerance(Tokens tokens) {
  const bool in_ulps = tokens.size() == 2 && tokens[1] == "ulp";
  if (tokens.size() != 1 && !in_ulps) return bad_input("a tolerance is a number, with or without 'ulp'");
  LOCKSTEP_ASSIGN(const std::uint64_t bits, parse_component(tokens[0], {ValueType::Kind::Float, 8}));
  return Tolerance{std::bit_cast<double>(bits), in_ulps};
}

// "NULL", "random", "repeat VALUE...", or a value for every component.
Status read_contents(Tokens tokens, OpenClArgument& argument) {
  if (tokens.empty()) return bad_input("the values are missing");
  if (tokens[0] == "NULL" || tokens[0] == "null") return {};
  const ValueType& type = argument.type;
  const std::size_t count = argument.bytes / type.bytes() * type.components;
  const bool repeat = tokens[0] == "repeat" || tokens[0] == "REPEAT";
  std::vector<std::uint64_t> values;
  if (tokens[0] == "random" || tokens[0] == "RANDOM") {
    Random random(argument.index);
    while (values.size() < count) values.push_back(random.next());
  } else {
    for (const std::string_view token : tokens.subspan(repeat ? 1 : 0)) {
      LOCKSTEP_ASSIGN(values.emplace_back(), parse_component(token, type));
    }
  }
  if (repeat ? values.empty() : values.size() != count) {
    return bad_input("{} values for {} components", values.size(), count);
  }
  argument.contents.resize(argument.bytes);
  for (std::size_t i = 0; i < count; ++i) {
    std::memcpy(&argument.contents[type.offset_of(i)], &values[i % values.size()], type.scalar_bytes);
  }
  return {};
}

// "INDEX TYPE VALUES" or "INDEX buffer TYPE[LENGTH] VALUES", then perhaps "tolerance ...".
Result<OpenClArgument> parse_argument(Tokens tokens) {
  if (tokens.size() < 3) return bad_input("an argument needs an index, a type and values");
  OpenClArgument argument{.is_buffer = tokens[1] == "buffer"};
  LOCKSTEP_ASSIGN(argument.index, parse_count(tokens[0]));
  tokens = tokens.subspan(argument.is_buffer ? 2 : 1);
  const std::vector<std::string_view> type = split(tokens[0], "[]");
  if (type.size() != (argument.is_buffer ? 2 : 1)) return bad_input("a buffer, and nothing else, has a [length]");
  LOCKSTEP_ASSIGN(argument.type, parse_value_type(type[0]));
  LOCKSTEP_ASSIGN(const std::uint64_t length, parse_count(argument.is_buffer ? type[1] : "1"));
  if (length == 0 || length > limits::case_memory_bytes / argument.type.bytes()) {
    return bad_input("a buffer must hold 1 to {} bytes", limits::case_memory_bytes);
  }
  argument.bytes = length * argument.type.bytes();

  const auto tolerance = std::ranges::find(tokens, "tolerance");
  if (tolerance != tokens.end()) {
    LOCKSTEP_ASSIGN(argument.tolerance, parse_tolerance({tolerance + 1, tokens.end()}));
  }
  LOCKSTEP_TRY(read_contents({tokens.begin() + 1, tolerance}, argument));
  return argument;
}

Status read_argument(Tokens tokens, bool is_output, OpenClTest& test) {
  if (tokens.size() > 1 && (tokens[1] == "image" || tokens[1] == "sampler")) {
    test.uses_images = true;
    return {};
  }
  LOCKSTEP_ASSIGN(OpenClArgument argument, parse_argument(tokens));
  if (is_output && (!argument.is_buffer || argument.contents.empty())) {
    return bad_input("an output must be a buffer with values");
  }
  (is_output ? test.outputs : test.inputs).push_back(std::move(argument));
  return {};
}

bool is_true(std::string_view value) { return value == "true" || value == "1"; }

// In [config], these keys set what every test starts from.
Status read_test_key(std::string_view key, std::string_view value, OpenClTest& test) {
  const std::vector<std::string_view> tokens = split(value, blanks);
  const bool is_null = value == "NULL" || value == "null";
  if (key == "arg_in" || key == "arg_out") return read_argument(tokens, key == "arg_out", test);
  if (key == "name") {
    test.name = value;
  } else if (key == "kernel_name") {
    test.kernel = value;
  } else if (key == "expect_test_fail") {
    test.expect_failure = is_true(value);
  } else if (key == "need_image_support") {
    test.uses_images = is_true(value);
  } else if (key == "dimensions") {
    if (value != "1" && value != "2" && value != "3") return bad_input("there are 1 to 3 dimensions");
    test.dimensions = static_cast<std::uint16_t>(value[0] - '0');
  } else if (key == "global_size") {
    LOCKSTEP_ASSIGN(test.global_size, parse_extent(tokens));
  } else if (key == "local_size" && is_null) {
    test.local_size.reset();
  } else if (key == "local_size") {
    LOCKSTEP_ASSIGN(test.local_size, parse_extent(tokens));
  } else if (key == "global_offset") {
    LOCKSTEP_ASSIGN(test.global_offset, is_null ? Extent{} : parse_extent(tokens));
  } else {
    return bad_input("unknown key");
  }
  return {};
}

// Returns whether the key is one of the whole script's.
bool read_config_key(std::string_view key, std::string_view value, OpenClScript& script) {
  if (key == "program_source_file") {
    script.source_file = value;
  } else if (key == "build_options") {
    for (const std::string_view option : split(value, blanks)) script.build_options.emplace_back(option);
  } else if (key == "expect_build_fail") {
    script.expect_build_failure = is_true(value);
  } else if (key == "clc_version_min") {
    if (value == "20") script.build_options.emplace_back("-cl-std=CL2.0");
  } else {
    // No test is excused for what it requires of the device.
    return key == "clc_version_max" || key.starts_with("require_") || key.ends_with("_regex");
  }
  return true;
}

}  // namespace

Result<OpenClScript> parse_opencl_script(std::string_view text) {
  OpenClScript script;
  OpenClTest defaults;
  for (const std::string_view statement : statements_of(text)) {
    if (statement == "[config]") continue;
    if (statement == "[test]") {
      script.tests.push_back(defaults);
      continue;
    }
    const std::size_t colon = statement.find(':');
    if (colon == std::string_view::npos) return bad_input("expected 'KEY: VALUE', found '{:.60}'", statement);
    const std::string_view key = trimmed(statement.substr(0, colon));
    const std::string_view value = trimmed(statement.substr(colon + 1));
    if (script.tests.empty() && read_config_key(key, value, script)) continue;
    const Status status = read_test_key(key, value, script.tests.empty() ? defaults : script.tests.back());
    if (!status) return status.error().within(fmt::format("'{:.60}'", statement));
  }
  return script;
}

std::size_t count_opencl_tests(std::string_view text) { return std::ranges::count(statements_of(text), "[test]"); }

}  // namespace lockstep::piglit
