#include "corpora/piglit/shader_script.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <optional>

#include "recompiler/support/text.hpp"

namespace lockstep::piglit {
namespace {

constexpr std::uint32_t longest_texture_side = 4096;
constexpr std::uint32_t most_buffer_bytes = 1U << 28;

// A float that is written in hexadecimal gives its bits.
std::optional<std::uint64_t> bits_of(const std::string& word, Number number) {
  char* end = nullptr;
  std::uint64_t bits = 0;
  if (word.starts_with("0x") || (number != Number::Float && number != Number::Double)) {
    bits = std::strtoull(word.c_str(), &end, 0);
  } else if (number == Number::Float) {
    bits = std::bit_cast<std::uint32_t>(std::strtof(word.c_str(), &end));
  } else {
    bits = std::bit_cast<std::uint64_t>(std::strtod(word.c_str(), &end));
  }
  if (word.empty() || *end != '\0') return std::nullopt;
  return bits;
}

// The words of one command. After a mistake it yields zeros, and status() tells of the first.
class CommandWords {
 public:
  explicit CommandWords(std::string_view line) : words_(split(line.substr(0, line.find('#')), " \t(),")) {}

  [[nodiscard]] bool done() const { return at_ >= words_.size() || !status_; }
  [[nodiscard]] const Status& status() const { return status_; }
  void fail(Error error) {
    if (status_) status_ = std::move(error);
  }

  bool take(std::string_view phrase) {
    const std::vector<std::string_view> wanted = split(phrase, " ");
    const auto rest = std::span(words_).subspan(at_);
    if (wanted.size() > rest.size() || !std::equal(wanted.begin(), wanted.end(), rest.begin())) return false;
    at_ += wanted.size();
    return true;
  }

  std::string word() {
    if (!done()) return std::string(words_[at_++]);
    fail(bad_input("the command ends too soon"));
    return {};
  }

  Bytes numbers(Number number, std::uint32_t count) {
    Bytes bytes(std::size_t{count} * size_of(number));
    for (std::size_t offset = 0; offset < bytes.size(); offset += size_of(number)) {
      const std::string text = word();
      const std::optional<std::uint64_t> bits = bits_of(text, number);
      if (!bits) fail(bad_input("'{}' is not a number", text));
      if (bits) std::memcpy(&bytes[offset], &*bits, size_of(number));
    }
    return bytes;
  }

  std::uint32_t index(std::uint32_t most = ~0U) {
    const auto value = load<std::uint64_t>(numbers(Number::Uint64, 1), 0);
    if (value > most) fail(unsupported("a number above {}", most));
    return static_cast<std::uint32_t>(value);
  }

  Color color(std::uint32_t channels) {
    Color color{};
    for (std::uint32_t i = 0; i < channels; ++i) color[i] = load<float>(numbers(Number::Float, 1), 0);
    return color;
  }

 private:
  std::vector<std::string_view> words_;
  std::size_t at_ = 0;
  Status status_;
};

struct TypeNames {
  Number number;
  std::string_view scalar;
  std::string_view prefix;  // of "vec" and "mat"
};
constexpr TypeNames type_names[] = {{Number::Float, "float", ""},      {Number::Double, "double", "d"},
                                    {Number::Int, "int", "i"},         {Number::Uint, "uint", "u"},
                                    {Number::Int64, "int64_t", "i64"}, {Number::Uint64, "uint64_t", "u64"}};

// A uniform with its type filled in.
SetUniform read_type(CommandWords& words) {
  const std::string type = words.word();
  for (const auto& [number, scalar, prefix] : type_names) {
    if (type == scalar || type + "_t" == scalar) return {.number = number};
    if (!type.starts_with(prefix)) continue;
    const std::string shape = type.substr(prefix.size());
    for (std::uint32_t rows = 2; rows <= 4; ++rows) {
      const std::string count = std::to_string(rows);
      if (shape == "vec" + count) return {.number = number, .rows = rows};
      if (shape == "mat" + count) return {.number = number, .columns = rows, .rows = rows};
      for (std::uint32_t columns = 2; columns <= 4; ++columns) {
        if (shape == "mat" + std::to_string(columns) + "x" + count) {
          return {.number = number, .columns = columns, .rows = rows};
        }
      }
    }
  }
  words.fail(unsupported("the type '{}'", type));
  return {};
}

SetUniform read_uniform(CommandWords& words) {
  SetUniform uniform = read_type(words);
  uniform.name = words.word();
  uniform.values = words.numbers(uniform.number, uniform.columns * uniform.rows);
  return uniform;
}

TexelFormat read_format(CommandWords& words) {
  if (words.take("GL_R32I")) return TexelFormat::R32i;
  if (!words.done() && !words.take("GL_RGBA8")) words.fail(unsupported("the format {}", words.word()));
  return TexelFormat::Rgba8;
}

MakeTexture read_texture(CommandWords& words, TexelFormat format) {
  MakeTexture texture{words.index(), format, words.index(longest_texture_side), words.index(longest_texture_side)};
  if (format == TexelFormat::R32i) {
    texture.row_step = words.index();
    texture.first = words.index();
  }
  if (read_format(words) != format) words.fail(unsupported("this texture pattern in another format"));
  if (texture.width == 0 || texture.height == 0) words.fail(bad_input("the texture is empty"));
  return texture;
}

Command read_storage_buffer(CommandWords& words) {
  const BufferName buffer{BufferKind::Storage, words.index()};
  if (!words.take("subdata")) return {.action = MakeBuffer{buffer, words.index(most_buffer_bytes)}};
  const Number number = read_type(words).number;
  return {.action = WriteBuffer{buffer, words.index(), words.numbers(number, 1)}};
}

ProbeBuffer read_buffer_probe(CommandWords& words, BufferName buffer, Number number) {
  ProbeBuffer probe{buffer, words.index(), number, words.word(), words.numbers(number, 1)};
  if (buffer.kind == BufferKind::Counters) probe.offset *= 4;
  const std::vector<std::string_view> relations = split("== != < <= > >=", " ");
  if (std::find(relations.begin(), relations.end(), probe.relation) == relations.end()) {
    words.fail(bad_input("'{}' is not a relation", probe.relation));
  }
  return probe;
}

// Commands that only set a value for later ones are folded into those.
class CommandReader {
 public:
  Status read(std::string_view line, std::uint32_t line_number, std::vector<Command>& commands) {
    CommandWords words(line);
    if (words.done() || words.take("memory barrier")) return {};  // each dispatch sees all that came before it
    if (words.take("clear color")) {
      clear_color_ = words.color(4);
    } else if (words.take("tolerance")) {
      tolerance_ = words.color(4);
    } else {
      commands.push_back(read_command(words));
      commands.back().line = line_number;
    }
    if (!words.done()) words.fail(unsupported("a command with more words than we read"));
    return words.status();
  }

 private:
  Command read_command(CommandWords& words) const {
    if (words.take("uniform")) return {.action = read_uniform(words)};
    if (words.take("probe")) return read_probe(words);
    if (words.take("compute group size")) words.fail(unsupported("the command 'compute group size'"));
    if (words.take("compute")) return {.action = Compute{{words.index(), words.index(), words.index()}}};
    if (words.take("clear")) return {.action = Clear{clear_color_}};
    if (words.take("texture rgbw")) return {.action = read_texture(words, TexelFormat::Rgba8)};
    if (words.take("texture integer")) return {.action = read_texture(words, TexelFormat::R32i)};
    if (words.take("image texture")) return {.action = BindImage{words.index(), read_format(words)}};
    if (words.take("fb tex 2d")) return {.action = BindFramebuffer{words.index()}};
    if (words.take("ssbo")) return read_storage_buffer(words);
    const auto counters = [&](std::uint32_t index) {
      return MakeBuffer{{BufferKind::Counters, index}, 4ULL * words.index(most_buffer_bytes / 4)};
    };
    if (words.take("atomic counters")) return {.action = counters(0)};
    if (words.take("atomic counter buffer")) return {.action = counters(words.index())};
    if (words.take("atomic counter")) {
      return {.action = WriteBuffer{
                  {BufferKind::Counters, words.index()}, 4ULL * words.index(), words.numbers(Number::Uint, 1)}};
    }
    std::string name = words.word();
    if (!words.done()) name += " " + words.word();
    words.fail(unsupported("the command '{}'", name));
    return {};
  }

  Command read_probe(CommandWords& words) const {
    if (words.take("ssbo")) {
      const Number number = read_type(words).number;
      return {.action = read_buffer_probe(words, {BufferKind::Storage, words.index()}, number)};
    }
    if (words.take("atomic counter")) {
      const BufferName buffer{BufferKind::Counters, words.take("buffer") ? words.index() : 0};
      return {.action = read_buffer_probe(words, buffer, Number::Uint)};
    }
    ProbePixels probe{.all = words.take("all"), .channels = words.take("rgb") ? 3U : 4U, .tolerance = tolerance_};
    if (probe.channels == 4 && !words.take("rgba")) words.fail(unsupported("the probe '{}'", words.word()));
    if (!probe.all) {
      probe.x = words.index();
      probe.y = words.index();
    }
    probe.expected = words.color(probe.channels);
    if (probe.channels == 3 && !words.done()) words.color(1);  // most tests give an alpha, which piglit ignores
    return {.action = probe};
  }

  Color clear_color_{};
  Color tolerance_{0.01F, 0.01F, 0.01F, 0.01F};
};

// glslang refuses to enable these, though version 450 has all that they offer.
bool is_needless_in_450(std::string_view line) {
  const std::vector<std::string_view> words = split(line, " \t:");
  if (words.size() < 2) return false;
  return words[0] == "#version" || (words[0] == "#extension" && (words[1] == "GL_ARB_compute_shader" ||
                                                                 words[1] == "GL_ARB_shader_atomic_counters"));
}

bool probes_a_dispatch(const std::vector<Command>& commands) {
  bool dispatched = false;
  for (const Command& command : commands) {
    dispatched |= std::holds_alternative<Compute>(command.action);
    const bool probes =
        std::holds_alternative<ProbePixels>(command.action) || std::holds_alternative<ProbeBuffer>(command.action);
    if (dispatched && probes) return true;
  }
  return false;
}

}  // namespace

Result<ShaderScript> parse_shader_script(std::string_view text) {
  ShaderScript script;
  CommandReader reader;
  std::string_view section;
  std::uint32_t line_number = 0;
  for (const std::string_view line : lines_of(text)) {
    ++line_number;
    if (line.starts_with('[')) {
      section = line.substr(1, line.find(']') - 1);
      if (section == "require" || section == "test") continue;
      if (section != "compute shader") return unsupported("the section [{}]", section);
      if (!script.glsl.empty()) return unsupported("several shaders to link");
      script.glsl = "#version 450\n";
    } else if (section == "compute shader" && !is_needless_in_450(line)) {
      script.glsl.append(line).push_back('\n');
    } else if (section == "test") {
      const Status read = reader.read(line, line_number, script.commands);
      if (read) continue;
      // Without a place, tests that are skipped for one reason are counted together.
      if (read.error().kind == ErrorKind::Unsupported) return read.error();
      return read.error().within(fmt::format("line {}", line_number));
    }
  }
  if (script.glsl.empty()) return unsupported("no compute shader");
  if (!probes_a_dispatch(script.commands)) return unsupported("no probe after a dispatch");
  return script;
}

}  // namespace lockstep::piglit
