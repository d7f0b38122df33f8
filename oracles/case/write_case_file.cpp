#include <algorithm>

#include "oracles/case/case_document.hpp"
#include "oracles/case/case_file.hpp"
#include "oracles/case/case_file_names.hpp"
#include "recompiler/rdna/assembly.hpp"

namespace lockstep {
namespace {

// The length of the well-formed UTF-8 character of several bytes that starts `text`, or 0.
std::size_t multibyte_length(std::string_view text) {
  constexpr std::uint32_t smallest_by_length[] = {0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<std::uint8_t>(text[0]);
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  std::uint32_t code = lead & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    code = code << 6 | (next & 0x3fU);
  }
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= smallest_by_length[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

// A byte that is not UTF-8, as in a subject's output, is written as Latin-1 so that the file still opens.
std::string quoted(std::string_view text) {
  std::string out = "\"";
  while (!text.empty()) {
    const auto byte = static_cast<std::uint8_t>(text[0]);
    const std::size_t length = byte >= ' ' && byte <= '~' ? 1 : multibyte_length(text);
    if (byte == '"' || byte == '\\') out += '\\';
    if (length > 0) {
      out += text.substr(0, length);
    } else {
      out += byte == '\n' ? "\\n" : fmt::format("\\u{:04x}", byte);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out + '"';
}

std::string hex(std::uint64_t value) { return fmt::format("\"{:#x}\"", value); }

// Eight words to a line. Only whole lines of one word are folded, so that each column keeps its meaning.
std::string word_list(std::span<const std::uint32_t> words) {
  constexpr std::size_t line_words = 8;
  std::string lines;
  std::size_t line_count = 0;
  for (; !words.empty(); ++line_count) {
    const auto other = std::ranges::find_if(words, [&](std::uint32_t word) { return word != words[0]; });
    auto run = static_cast<std::size_t>(other - words.begin());
    if (other != words.end()) run -= run % line_words;
    const std::size_t count = run >= line_words ? run : std::min(line_words, words.size());
    lines += fmt::format("{}{:08x}", line_count > 0 ? "\n" : "", words[0]);
    if (run >= line_words) {
      lines += fmt::format("*{}", run);
    } else {
      for (const std::uint32_t word : words.subspan(1, count - 1)) lines += fmt::format(" {:08x}", word);
    }
    words = words.subspan(count);
  }
  return line_count > 1 ? fmt::format("'''\n{}\n'''", lines) : fmt::format("\"{}\"", lines);
}

std::string extent(const std::array<std::uint32_t, 3>& counts) {
  if (counts[1] == 1 && counts[2] == 1) return std::to_string(counts[0]);
  return fmt::format("[{}, {}, {}]", counts[0], counts[1], counts[2]);
}

class CaseWriter {
 public:
  std::string write(const ProgramCase& program) && {
    field("format", case_format);
    field("kind", quoted("program"));
    text_field("name", program.name);
    text_field("description", program.description);
    if (program.finding) write_finding(*program.finding);
    write_launch(program.shader.launch);
    write_float_mode(program.shader.launch.mode);
    for (const Region& region : program.shader.regions) write_region(region);
    for (const InputSet& input : program.inputs) write_input(input, program.shader.regions);
    // Last, because a case cannot be read without it: a file that is cut short anywhere is then refused.
    write_code(program.shader);
    return std::move(out_);
  }

 private:
  void heading(std::string_view text) { out_ += fmt::format("\n{}\n", text); }

  template <class Value>
  void field(std::string_view key, const Value& value) {
    out_ += fmt::format("{} = {}\n", key, value);
  }

  void text_field(std::string_view key, std::string_view text) {
    if (!text.empty()) field(key, quoted(text));
  }

  void write_finding(const FindingNote& note) {
    heading("[finding]");
    text_field("check", note.check);
    text_field("signature", note.signature);
    text_field("subject", note.subject);
    text_field("target", note.target);
    if (const auto index = note.failing_allocation) {
      field("failing_allocation", *index <= INT64_MAX ? std::to_string(*index) : hex(*index));
    }
  }

  void write_launch(const Launch& launch) {
    const Launch usual;
    heading("[launch]");
    field("wave_size", launch.wave_size);
    field("threads", extent(launch.threads));
    if (launch.groups != usual.groups) field("groups", extent(launch.groups));
    if (!launch.user_sgprs.empty()) field("user_sgprs", word_list(launch.user_sgprs));
    for (std::size_t axis = 0; axis < group_id_keys.size(); ++axis) {
      if (launch.group_id[axis]) field(group_id_keys[axis], true);
    }
    if (launch.group_size_word) field("group_size_word", true);
    if (launch.thread_id_components != usual.thread_id_components) {
      field("thread_id_components", launch.thread_id_components);
    }
    if (launch.lds_bytes != 0) field("lds_bytes", launch.lds_bytes);
  }

  void write_float_mode(const FloatMode& mode) {
    if (mode == FloatMode{}) return;
    heading("[float_mode]");
    field("round_f32", quoted(rounding_names.at(mode.round32)));
    field("round_f16_f64", quoted(rounding_names.at(mode.round16)));
    field("denormals_f32", quoted(denormal_names.at(mode.denorm32)));
    field("denormals_f16_f64", quoted(denormal_names.at(mode.denorm16)));
    field("ieee", mode.ieee);
    field("dx10_clamp", mode.dx10_clamp);
    field("fp16_overflow", mode.fp16_overflow);
  }

  void write_region(const Region& region) {
    heading("[[region]]");
    field("name", quoted(region.name));
    field("address", hex(region.address));
    field("size", region.size);
  }

  void write_input(const InputSet& input, const std::vector<Region>& regions) {
    heading("[[input]]");
    for (std::size_t region = 0; region < input.contents.size(); ++region) {
      const Contents& contents = input.contents[region];
      if (contents == Contents{}) continue;
      heading("[[input.memory]]");
      field("region", quoted(regions.at(region).name));
      if (!contents.words.empty()) field("words", word_list(contents.words));
      if (contents.seed) {
        field("seed", hex(*contents.seed));
      } else if (contents.fill != 0) {
        field("fill", hex(contents.fill));
      }
    }
    for (const Expectation& expectation : input.expected) {
      heading("[[input.expect]]");
      field("region", quoted(regions.at(expectation.region).name));
      if (expectation.offset != 0) field("offset", expectation.offset);
      if (expectation.ulps != 0) field("ulps", expectation.ulps);
      if (expectation.any_nan) field("any_nan", true);
      field("words", word_list(expectation.words));
    }
  }

  void write_code(const Shader& shader) {
    heading("[code]");
    if (shader.code_address != Shader{}.code_address) field("address", hex(shader.code_address));
    if (rdna::llvm_version()) {
      field("assembly", fmt::format("'''\n{}'''", rdna::to_assembly(shader.code, shader.launch.wave_size)));
    } else {
      field("words", word_list(shader.code));
    }
  }

  std::string out_;
};

}  // namespace

std::string to_toml(const ProgramCase& program) { return CaseWriter().write(program); }

}  // namespace lockstep
