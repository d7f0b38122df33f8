#include "oracles/case/module_case.hpp"

#include "oracles/case/case_fields.hpp"
#include "oracles/case/case_text.hpp"
#include "recompiler/spirv/tools.hpp"
#include "recompiler/support/limits.hpp"

namespace lockstep {
namespace {

constexpr std::array<std::string_view, 3> binding_kind_names{"storage", "uniform", "image"};
constexpr std::size_t generator_word = 2;
constexpr std::size_t id_bound_word = 3;
constexpr std::size_t header_words = 5;

class ModuleReader {
 public:
  Result<ModuleCase> read(const CaseDocument& document) && {
    const CaseTable root = document.root();
    read_head(root, test_);
    read_dispatch(root.table("dispatch"));
    for (const CaseTable& table : root.tables("buffer")) read_buffer(table);
    for (const CaseTable& table : root.tables("binding")) read_binding(table);
    for (const CaseTable& table : root.tables("spec_constant")) read_spec_constant(table);
    for (const CaseTable& table : root.tables("address")) read_address(table);
    LOCKSTEP_TRY(read_inputs(root));
    read_module(root.table("module"));
    LOCKSTEP_TRY(document.status());
    return std::move(test_);
  }

 private:
  void read_dispatch(const CaseTable& table) {
    spirv::Interface& interface = test_.interface;
    read_extent(table, "groups", interface.groups);
    assign(interface.subgroup_size, table.number("subgroup_size", {0, 128}));
    assign(interface.robust_buffers, table.flag("robust_buffers"));
    interface.push_constants = to_bytes(table.words("push_constants", limits::code_words).value_or(Words{}));
  }

  void read_buffer(const CaseTable& table) {
    table.require("size");
    test_.buffer_sizes.push_back(table.number("size", {0, limits::case_memory_bytes}).value_or(0));
  }

  [[nodiscard]] std::optional<std::uint32_t> read_buffer_number(const CaseTable& table, std::string_view key) const {
    table.require(key);
    const std::optional<std::uint64_t> number = table.number(key, any_word);
    if (!number) return std::nullopt;
    if (*number < test_.buffer_sizes.size()) return static_cast<std::uint32_t>(*number);
    table.fail(key, fmt::format("is {}, but the case has {} [[buffer]] tables, numbered from 0", *number,
                                test_.buffer_sizes.size()));
    return std::nullopt;
  }

  [[nodiscard]] std::uint64_t size_of(std::optional<std::uint32_t> buffer) const {
    return buffer ? test_.buffer_sizes[*buffer] : 0;
  }

  static spirv::ImageShape read_image(const CaseTable& table) {
    spirv::ImageShape image;
    assign(image.format, table.number("format", any_word));
    assign(image.dimension, table.number("dimension", any_word));
    assign(image.arrayed, table.flag("arrayed"));
    read_extent(table, "extent", image.extent);
    return image;
  }

  void read_binding(const CaseTable& table) {
    spirv::Binding& binding = test_.interface.bindings.emplace_back();
    assign(binding.set, table.number("set", any_word));
    assign(binding.binding, table.number("binding", any_word));
    assign(binding.element, table.number("element", any_word));
    assign(binding.kind, table.choice("kind", binding_kind_names));
    const std::optional<std::uint32_t> buffer = read_buffer_number(table, "buffer");
    assign(binding.buffer, buffer);
    assign(binding.offset, table.number("offset", {0, size_of(buffer)}));
    const std::uint64_t rest = size_of(buffer) - binding.offset;
    binding.size = table.number("size", {0, rest}).value_or(rest);
    if (binding.kind == spirv::BindingKind::StorageImage) binding.image = read_image(table.table("image"));
  }

  void read_spec_constant(const CaseTable& table) {
    for (const std::string_view key : {"id", "bits"}) table.require(key);
    spirv::SpecConstant& constant = test_.interface.spec_constants.emplace_back();
    assign(constant.id, table.number("id", any_word));
    assign(constant.size, table.number("size", {1, 8}));
    if (!std::has_single_bit(constant.size)) table.fail("size", "must be 1, 2, 4 or 8");
    assign(constant.bits, table.number("bits"));
  }

  void read_address(const CaseTable& table) {
    spirv::AddressSlot& slot = test_.interface.addresses.emplace_back();
    const std::optional<std::uint32_t> buffer = read_buffer_number(table, "buffer");
    assign(slot.buffer, buffer);
    assign(slot.offset, table.number("offset", {0, size_of(buffer)}));
    std::uint64_t room = test_.interface.push_constants.size();
    if (table.has("holder")) {
      const std::optional<std::uint32_t> holder = read_buffer_number(table, "holder");
      assign(slot.holder, holder);
      room = size_of(holder);
    }
    assign(slot.holder_offset, table.number("holder_offset", {0, limits::case_memory_bytes}));
    if (slot.holder_offset + sizeof(std::uint64_t) > room) {
      table.fail("holder_offset", fmt::format("leaves no room for an address in a holder of {} bytes", room));
    }
  }

  Status read_inputs(const CaseTable& root) {
    const std::vector<CaseTable> tables = root.tables("input");
    if (tables.empty()) root.fail("input", "is missing; a case needs at least one [[input]], even an empty one");
    std::uint64_t bytes = 0;
    for (const std::uint64_t size : test_.buffer_sizes) bytes += std::max<std::uint64_t>(size, sizeof(Contents));
    if (bytes > limits::case_memory_bytes / std::max<std::size_t>(tables.size(), 1)) {
      return bad_input("{} input sets of {} bytes pass the limit of 1 GiB on a case's memory", tables.size(), bytes);
    }
    for (const CaseTable& table : tables) read_input(table);
    return {};
  }

  void read_input(const CaseTable& table) {
    std::vector<Contents>& input = test_.inputs.emplace_back(test_.buffer_sizes.size());
    std::vector<bool> given(input.size());
    for (const CaseTable& memory : table.tables("memory")) {
      const std::optional<std::uint32_t> buffer = read_buffer_number(memory, "buffer");
      Contents contents = read_contents(memory);
      if (!buffer) continue;
      if (given[*buffer]) memory.fail("buffer", fmt::format("is {}, which this input set already fills", *buffer));
      given[*buffer] = true;
      if (4 * contents.words.size() > round_up(size_of(buffer), 4)) {
        memory.fail("words", fmt::format("has {} words, which passes the end of buffer {} ({} bytes)",
                                         contents.words.size(), *buffer, size_of(buffer)));
      }
      input[*buffer] = std::move(contents);
    }
  }

  void read_module(const CaseTable& table) {
    const std::optional<std::string> assembly = table.text("assembly");
    assign(test_.module, table.words("words", limits::spirv_words));
    if (assembly && table.has("words")) table.fail("words", "cannot be given together with `assembly`");
    if (!assembly && !table.has("words")) table.fail("assembly", "is missing (is the file cut short?)");
    if (assembly) assemble(table, *assembly);
    if (test_.module.size() > limits::spirv_words) table.fail("words", "passes the limit of 64 million words");
  }

  void assemble(const CaseTable& table, const std::string& assembly) {
    const std::optional<std::uint64_t> generator = table.number("generator", any_word);
    const std::optional<std::uint64_t> id_bound = table.number("id_bound", {1, limits::spirv_words});
    // Blank lines in front make the assembler's line numbers those of the file.
    Result<Words> module = spirv::assemble(std::string(table.first_line_of_text("assembly") - 1, '\n') + assembly);
    if (!module) return table.fail("assembly", "holds " + module.error().message);
    test_.module = std::move(*module);
    assign(test_.module[generator_word], generator);
    assign(test_.module[id_bound_word], id_bound);
  }

  ModuleCase test_;
};

// Nothing if the text would not give the same words. The header's generator and bound are stored beside it.
std::optional<std::string> faithful_assembly(const Words& module) {
  if (module.size() < header_words || module[id_bound_word] - 1 >= limits::spirv_words) return std::nullopt;
  Result<std::string> text = spirv::disassemble(module);
  if (!text) return std::nullopt;
  Result<Words> again = spirv::assemble(*text);
  if (!again) return std::nullopt;
  for (const std::size_t word : {generator_word, id_bound_word}) (*again)[word] = module[word];
  return *again == module ? std::optional(std::move(*text)) : std::nullopt;
}

class ModuleWriter : CaseText {
 public:
  std::string write(const ModuleCase& test) && {
    write_head("module", test.name, test.description, test.finding);
    write_dispatch(test.interface);
    for (const std::uint64_t size : test.buffer_sizes) {
      heading("[[buffer]]");
      field("size", size);
    }
    for (const spirv::Binding& binding : test.interface.bindings) write_binding(binding);
    for (const spirv::SpecConstant& constant : test.interface.spec_constants) write_spec_constant(constant);
    for (const spirv::AddressSlot& slot : test.interface.addresses) write_address(slot);
    for (const std::vector<Contents>& input : test.inputs) write_input(input);
    if (test.inputs.empty()) write_input({});
    write_module(test.module);
    return take();
  }

 private:
  void field_unless_zero(std::string_view key, std::uint64_t value) {
    if (value != 0) field(key, value);
  }

  void write_dispatch(const spirv::Interface& interface) {
    heading("[dispatch]");
    field("groups", extent(interface.groups));
    field_unless_zero("subgroup_size", interface.subgroup_size);
    if (interface.robust_buffers) field("robust_buffers", true);
    if (!interface.push_constants.empty()) field("push_constants", word_list(to_words(interface.push_constants)));
  }

  void write_binding(const spirv::Binding& binding) {
    heading("[[binding]]");
    field_unless_zero("set", binding.set);
    field("binding", binding.binding);
    field_unless_zero("element", binding.element);
    field("kind", quoted(binding_kind_names.at(static_cast<std::size_t>(binding.kind))));
    field("buffer", binding.buffer);
    field_unless_zero("offset", binding.offset);
    field("size", binding.size);
    if (binding.kind != spirv::BindingKind::StorageImage) return;
    heading("[binding.image]");
    field("format", binding.image.format);
    field("dimension", binding.image.dimension);
    field("arrayed", binding.image.arrayed);
    field("extent", extent(binding.image.extent));
  }

  void write_spec_constant(const spirv::SpecConstant& constant) {
    heading("[[spec_constant]]");
    field("id", constant.id);
    field("bits", hex(constant.bits));
    field("size", constant.size);
  }

  void write_address(const spirv::AddressSlot& slot) {
    heading("[[address]]");
    if (slot.holder != spirv::AddressSlot::in_push_constants) field("holder", slot.holder);
    field("holder_offset", slot.holder_offset);
    field("buffer", slot.buffer);
    field_unless_zero("offset", slot.offset);
  }

  void write_input(const std::vector<Contents>& input) {
    heading("[[input]]");
    for (std::size_t buffer = 0; buffer < input.size(); ++buffer) {
      if (input[buffer] == Contents{}) continue;
      heading("[[input.memory]]");
      field("buffer", buffer);
      write_contents(input[buffer]);
    }
  }

  void write_module(const Words& module) {
    heading("[module]");
    const std::optional<std::string> assembly = faithful_assembly(module);
    if (!assembly) return field("words", word_list(module));
    field("generator", hex(module[generator_word]));
    field("id_bound", module[id_bound_word]);
    lines_field("assembly", *assembly);
  }
};

}  // namespace

std::vector<spirv::Buffers> initial_buffers(const ModuleCase& test) {
  std::vector<spirv::Buffers> sets;
  for (const std::vector<Contents>& input : test.inputs) {
    spirv::Buffers& buffers = sets.emplace_back();
    for (std::size_t i = 0; i < input.size(); ++i) buffers.push_back(initial_bytes(input[i], test.buffer_sizes[i]));
  }
  return sets;
}

Result<ModuleCase> read_module_case(const CaseDocument& document, std::string_view text) {
  LOCKSTEP_TRY(require_last_table(document.root(), "module", text));
  return ModuleReader{}.read(document);
}

std::string to_toml(const ModuleCase& test) { return ModuleWriter{}.write(test); }

}  // namespace lockstep
