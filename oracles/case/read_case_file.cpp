#include <map>

#include "oracles/case/case_fields.hpp"
#include "oracles/case/case_file.hpp"
#include "oracles/case/case_file_names.hpp"
#include "recompiler/rdna/assembly.hpp"
#include "recompiler/support/limits.hpp"

namespace lockstep {
namespace {

// validate() knows the rules but not the lines, so it is shown one part of the shader at a time.
void validate_part(const CaseTable& table, std::string_view key, Shader part) {
  if (part.code.empty()) part.code = {0};
  if (const Status status = validate(part); !status) table.fail(key, "cannot be used: " + status.error().message);
}

Launch read_launch(const CaseTable& table) {
  Launch launch;
  assign(launch.wave_size, table.number("wave_size", {32, 64}));
  if (launch.wave_size % 32 != 0) table.fail("wave_size", "must be 32 or 64");
  launch.threads[0] = launch.wave_size;
  read_extent(table, "threads", launch.threads);
  validate_part(table, "threads", {.launch = {.threads = launch.threads}});
  read_extent(table, "groups", launch.groups);
  assign(launch.user_sgprs, table.words("user_sgprs", limits::code_words));
  validate_part(table, "user_sgprs", {.launch = {.user_sgprs = launch.user_sgprs}});
  for (std::size_t axis = 0; axis < group_id_keys.size(); ++axis) {
    assign(launch.group_id[axis], table.flag(group_id_keys[axis]));
  }
  assign(launch.group_size_word, table.flag("group_size_word"));
  assign(launch.thread_id_components, table.number("thread_id_components", {1, 3}));
  assign(launch.lds_bytes, table.number("lds_bytes", {0, limits::lds_bytes}));
  assign(launch.scratch_bytes, table.number("scratch_bytes", any_word));
  if (launch.scratch_bytes != 0) validate_part(table, "scratch_bytes", {.launch = launch});
  return launch;
}

FloatMode read_float_mode(const CaseTable& table) {
  FloatMode mode;
  assign(mode.round32, table.choice("round_f32", rounding_names));
  assign(mode.round16, table.choice("round_f16_f64", rounding_names));
  assign(mode.denorm32, table.choice("denormals_f32", denormal_names));
  assign(mode.denorm16, table.choice("denormals_f16_f64", denormal_names));
  assign(mode.ieee, table.flag("ieee"));
  assign(mode.dx10_clamp, table.flag("dx10_clamp"));
  assign(mode.fp16_overflow, table.flag("fp16_overflow"));
  return mode;
}

// Reads the regions, and the input sets that refer to them by name.
class MemoryReader {
 public:
  explicit MemoryReader(const CaseTable& root) {
    for (const CaseTable& table : root.tables("region")) read_region(table);
    validate_part(root, "region", {.regions = regions_});
  }

  [[nodiscard]] const std::vector<Region>& regions() const { return regions_; }

  Result<std::vector<InputSet>> read_inputs(const CaseTable& root) const {
    const std::vector<CaseTable> tables = root.tables("input");
    if (tables.empty()) root.fail("input", "is missing; a case needs at least one [[input]], even an empty one");
    if (tables.size() * regions_.size() > limits::case_memory_bytes / sizeof(Contents)) {
      return bad_input("{} input sets of {} regions pass the limit on a case's memory", tables.size(), regions_.size());
    }
    std::vector<InputSet> inputs;
    inputs.reserve(tables.size());
    for (const CaseTable& table : tables) inputs.push_back(read_input(table));
    return inputs;
  }

 private:
  void read_region(const CaseTable& table) {
    for (const std::string_view key : {"name", "address", "size"}) table.require(key);
    Region region;
    assign(region.name, table.text("name"));
    assign(region.address, table.number("address"));
    assign(region.size, table.number("size"));
    assign(region.scratch, table.flag("scratch"));
    validate_part(table, "address", {.regions = {{region.name, region.address, 4}}});
    validate_part(table, "size", {.regions = {region}});
    if (!index_by_name_.emplace(region.name, regions_.size()).second) {
      table.fail("name", fmt::format("is \"{}\", which an earlier region already has", region.name));
    }
    regions_.push_back(std::move(region));
  }

  [[nodiscard]] std::optional<std::size_t> read_region_name(const CaseTable& table) const {
    table.require("region");
    const std::optional<std::string> name = table.text("region");
    if (!name) return std::nullopt;
    if (const auto found = index_by_name_.find(*name); found != index_by_name_.end()) return found->second;
    table.fail("region", fmt::format("is \"{}\", but no [[region]] has that name", *name));
    return std::nullopt;
  }

  void check_fit(const CaseTable& table, std::size_t index, std::uint64_t offset, const Words& words) const {
    const Region& region = regions_[index];
    if (offset <= region.size && words.size() <= (region.size - offset) / 4) return;
    table.fail("words", fmt::format("has {} words from byte {}, which passes the end of region \"{}\" ({} bytes)",
                                    words.size(), offset, region.name, region.size));
  }

  [[nodiscard]] Expectation read_expectation(const CaseTable& table) const {
    const std::optional<std::size_t> region = read_region_name(table);
    Expectation expectation{.region = region.value_or(0)};
    assign(expectation.offset, table.number("offset"));
    if (expectation.offset % 4 != 0) table.fail("offset", "is in bytes, and must be a multiple of 4");
    assign(expectation.words, table.words("words"));
    if (expectation.words.empty()) table.fail("words", "must give at least one word");
    assign(expectation.ulps, table.number("ulps", any_word));
    assign(expectation.any_nan, table.flag("any_nan"));
    if (region && regions_[*region].scratch) table.fail("region", "is scratch, whose contents are never compared");
    if (region) check_fit(table, *region, expectation.offset, expectation.words);
    return expectation;
  }

  [[nodiscard]] InputSet read_input(const CaseTable& table) const {
    InputSet input{.contents = std::vector<Contents>(regions_.size())};
    std::vector<bool> given(regions_.size());
    for (const CaseTable& memory : table.tables("memory")) {
      const std::optional<std::size_t> region = read_region_name(memory);
      Contents contents = read_contents(memory);
      if (!region) continue;
      if (given[*region]) {
        memory.fail("region", fmt::format("is \"{}\", which this input set already fills", regions_[*region].name));
      }
      given[*region] = true;
      check_fit(memory, *region, 0, contents.words);
      input.contents[*region] = std::move(contents);
    }
    for (const CaseTable& expect : table.tables("expect")) input.expected.push_back(read_expectation(expect));
    return input;
  }

  std::vector<Region> regions_;
  std::map<std::string, std::size_t> index_by_name_;
};

// Takes raw words at once, and returns assembly text, which is not worth assembling until all else is known good.
std::optional<std::string> read_code(const CaseTable& table, Shader& shader) {
  assign(shader.code_address, table.number("address"));
  validate_part(table, "address", {.code_address = shader.code_address});
  assign(shader.code, table.words("words", limits::code_words));
  std::optional<std::string> assembly = table.text("assembly");
  if (assembly && table.has("words")) table.fail("words", "cannot be given together with `assembly`");
  if (!assembly && !table.has("words")) table.fail("assembly", "is missing (is the file cut short?)");
  return assembly;
}

}  // namespace

Result<ProgramCase> read_program_case(const CaseDocument& document, std::string_view text) {
  const CaseTable root = document.root();
  LOCKSTEP_TRY(require_last_table(root, "code", text));
  ProgramCase program;
  Shader& shader = program.shader;
  read_head(root, program);
  shader.launch = read_launch(root.table("launch"));
  shader.launch.mode = read_float_mode(root.table("float_mode"));
  const MemoryReader memory(root);
  shader.regions = memory.regions();
  LOCKSTEP_ASSIGN(program.inputs, memory.read_inputs(root));
  const CaseTable code = root.table("code");
  const std::optional<std::string> assembly = read_code(code, shader);
  LOCKSTEP_TRY(document.status());

  if (assembly) {
    LOCKSTEP_ASSIGN(shader.code,
                    rdna::assemble(*assembly, shader.launch.wave_size, code.first_line_of_text("assembly")));
  }
  if (const Status status = validate(shader); !status) {
    code.fail(assembly ? "assembly" : "words", "cannot be used: " + status.error().message);
  }
  LOCKSTEP_TRY(document.status());
  return program;
}

Result<ProgramCase> parse_program_case(std::string_view text) {
  LOCKSTEP_ASSIGN(const CaseDocument document, CaseDocument::parse(text, "program"));
  return read_program_case(document, text);
}

}  // namespace lockstep
