#include "lab/equiv/input_file.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <optional>

#include "lab/equiv/numbers.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::equiv {
namespace {

using machine::Space;

constexpr std::string_view title = "lockstep-equiv-input";
constexpr std::uint64_t format = 1;
constexpr std::uint64_t most_fuel = 0xf0000000;

template <class T>
struct Named {
  T value;
  std::string_view name;
};

constexpr std::array<Named<ScalarType>, 8> types{{
    {ScalarType::Bool, "bool"},
    {ScalarType::Int8, "i8"},
    {ScalarType::Int16, "i16"},
    {ScalarType::Int32, "i32"},
    {ScalarType::Int64, "i64"},
    {ScalarType::Float16, "f16"},
    {ScalarType::Float32, "f32"},
    {ScalarType::Float64, "f64"},
}};

constexpr auto spaces = std::to_array<Named<Space>>({
    {Space::Buffer, "buffer"},
    {Space::PushConstant, "push-constant"},
    {Space::Address, "address"},
    {Space::Texel, "texel"},
    {Space::Input, "input"},
    {Space::BuiltIn, "built-in"},
    {Space::Output, "output"},
    {Space::BuiltInOutput, "built-in-output"},
    {Space::Discard, "discard"},
    {Space::Helper, "helper"},
    {Space::BufferSize, "buffer-size"},
    {Space::ImageExtent, "image-extent"},
    {Space::ImageStyle, "image-style"},
    {Space::ImageColour, "image-colour"},
});

template <class T, std::size_t count>
std::string_view name_in(const std::array<Named<T>, count>& table, T value) {
  const auto found = std::ranges::find(table, value, &Named<T>::value);
  return found == table.end() ? "unknown" : found->name;
}

// The fields of one line. After a fault, `ok` stays false and the values mean nothing.
class Fields {
 public:
  explicit Fields(std::string_view line) : rest_(line.substr(0, line.find('#'))) {}

  std::string_view word() {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r")));
    const std::string_view field = rest_.substr(0, rest_.find_first_of(" \t\r"));
    rest_.remove_prefix(field.size());
    return field;
  }
  template <class T>
  T number() {
    const std::string_view field = word();
    return field.starts_with("0x") ? digits<T>(field.substr(2), 16) : digits<T>(field, 10);
  }
  template <class T, std::size_t count>
  T named(const std::array<Named<T>, count>& table, std::string_view field) {
    const auto found = std::ranges::find(table, field, &Named<T>::name);
    require(found != table.end());
    return ok_ ? found->value : T{};
  }
  std::string unescaped() {
    std::string text;
    for (std::string_view field = word(); !field.empty();) {
      const bool escape = field[0] == '%' && field.size() >= 3;
      text += escape ? static_cast<char>(digits<std::uint8_t>(field.substr(1, 2), 16)) : field[0];
      field.remove_prefix(escape ? 3 : 1);
    }
    return text;
  }
  void require(bool condition) { ok_ = ok_ && condition; }
  bool ends_well() { return ok_ && word().empty(); }

 private:
  template <class T>
  T digits(std::string_view field, int base) {
    const std::optional<T> value = number_from<T>(field, base);
    require(value.has_value());
    return value.value_or(0);
  }

  std::string_view rest_;
  bool ok_ = true;
};

std::string escaped(std::string_view name) {
  std::string text;
  for (const char letter : name) {
    const auto byte = static_cast<std::uint8_t>(letter);
    const bool plain = byte > ' ' && byte < 0x7f && letter != '%' && letter != '#';
    text += plain ? std::string(1, letter) : fmt::format("%{:02x}", byte);
  }
  return text;
}

// Returns the form that the line should have.
const char* read_line(std::string_view key, Fields& fields, StoredInput& input) {
  Setting& setting = input.setting;
  if (key == "entry-point") {
    setting.entry_point = fields.unescaped();
    return "entry-point NAME";
  }
  if (key == "subgroup") {
    const std::uint32_t size = setting.subgroup_size = fields.number<std::uint32_t>();
    fields.require(size >= 4 && size <= 64 && std::has_single_bit(size));
    return "subgroup 4|8|16|32|64";
  }
  if (key == "zeros") {
    const std::string_view order = fields.word();
    setting.orders_zeros = order == "ordered";
    fields.require(setting.orders_zeros || order == "second");
    return "zeros ordered|second";
  }
  if (key == "fuel") {
    input.fuel = fields.number<std::uint64_t>();
    fields.require(input.fuel <= most_fuel);
    return "fuel NUMBER";
  }
  if (key == "constant") {
    setting.constants.push_back(
        {fields.number<std::uint32_t>(), fields.named(types, fields.word()), fields.number<std::uint64_t>()});
    fields.require(setting.constants.back().bits <= all_bits(setting.constants.back().type));
    return "constant ID TYPE BITS";
  }
  const machine::Place place{fields.named(spaces, key), fields.number<std::uint32_t>(), fields.number<std::uint32_t>(),
                             fields.number<std::uint32_t>(), fields.number<std::uint64_t>()};
  input.words.push_back({place, fields.named(types, fields.word()), fields.number<std::uint32_t>()});
  return "SPACE SET BINDING ELEMENT OFFSET TYPE BITS";
}

}  // namespace

std::string to_text(const StoredInput& input) {
  const Setting& setting = input.setting;
  std::string text = fmt::format("{} {}\nentry-point {}\nsubgroup {}\nzeros {}\nfuel {}\n", title, format,
                                 escaped(setting.entry_point), setting.subgroup_size,
                                 setting.orders_zeros ? "ordered" : "second", input.fuel);
  for (const machine::Specialization& constant : setting.constants) {
    text += fmt::format("constant {} {} {:#x}\n", constant.id, name_in(types, constant.type), constant.bits);
  }
  text += "# space, set, binding or location, element or invocation, byte offset, type, bits\n";
  std::vector<machine::World::Word> words = input.words;
  std::ranges::sort(words, {}, &machine::World::Word::place);
  for (const auto& [place, type, bits] : words) {
    text += fmt::format("{} {} {} {} {} {} 0x{:08x}", name_in(spaces, place.space), place.set, place.binding,
                        place.element, place.offset, name_in(types, type), bits);
    text += type == ScalarType::Float32 ? fmt::format("  # {:g}\n", value_of(bits, type)) : "\n";
  }
  return text;
}

Result<StoredInput> parse_input_file(std::string_view text) {
  StoredInput input;
  bool has_title = false;
  for (std::size_t number = 1; !text.empty(); ++number) {
    Fields fields{take_line(text)};
    const std::string_view key = fields.word();
    if (key.empty()) continue;
    if (has_title) {
      const char* form = read_line(key, fields, input);
      if (!fields.ends_well()) return bad_input("line {}: expected '{}'", number, form);
      continue;
    }
    const auto version = fields.number<std::uint64_t>();
    if (key != title || !fields.ends_well()) break;
    if (version != format) return bad_input("line {}: format {} needs another version of Lockstep", number, version);
    has_title = true;
  }
  if (!has_title) return bad_input("not an input of `lockstep equiv`, which starts with '{} {}'", title, format);
  if (input.fuel == 0) return bad_input("the line 'fuel NUMBER' is missing");
  return input;
}

}  // namespace lockstep::equiv
