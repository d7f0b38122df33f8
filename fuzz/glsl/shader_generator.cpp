// Each invocation folds its path and its values into `trace`, and stores that in its own element of `results`.
// Blocks get random members and are bound to buffers that are large enough for any layout. Whole buffers are compared,
// so a store to padding shows too.
#include "fuzz/glsl/shader_generator.hpp"

#include "fuzz/glsl/glslang.hpp"
#include "fuzz/glsl/statements.hpp"

namespace lockstep::fuzz {
namespace {

using glsl::Expressions;
using glsl::Place;
using glsl::Type;

constexpr std::uint32_t block_members = 3;
constexpr std::uint64_t block_bytes = 1024;  // a member takes at most 192 bytes and its padding
constexpr std::uint32_t result_members = 2;
constexpr std::uint64_t result_bytes = 32 + 32 * result_members;
constexpr std::uint64_t totals_bytes = 128;
constexpr std::uint32_t input_sets = 3;

// `spec_derived` is a variable, because glslang 12 makes invalid SPIR-V of conversions of specialization constants.
constexpr std::string_view preamble = R"(#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_subgroup_extended_types_int8 : require
#extension GL_EXT_shader_subgroup_extended_types_int16 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
layout(constant_id = 0) const uint spec_word = 5u;
layout(constant_id = 1) const bool spec_flag = true;
layout(constant_id = 2) const uint spec_count = 2u;
uint spec_derived = (spec_word >> 3u) * spec_count + (spec_flag ? 9u : ~spec_word);
const uint table[5] = uint[5](3u, 0x80000001u, 77u, 0u, 0xfffffffeu);
struct Record { uint tag; uvec2 pair; int items[3]; };
layout(push_constant) uniform Push { uint word; ivec2 pair; } push;
layout(std430, binding = 3) buffer Totals {
  uint add[4], set[4], clear[4], flip, least, most;
  int least_signed, most_signed;
} totals;
shared uint sums[4];
uint id, trace;
void note(uint value) { trace = (trace ^ trace >> 15u) * 0x2c1b3c6du + value; }
float between_1_and_2(uint bits) { return uintBitsToFloat(0x3f800000u | bits & 0x7fffffu); }
)";

class ShaderWriter {
 public:
  explicit ShaderWriter(Choices& choices) : choices_(choices), expressions_(choices) {}

  GlslShader write() && {
    choose_launch();
    source_ = fmt::format("{}layout(local_size_x = {}, local_size_y = {}, local_size_z = {}) in;\n", preamble, size_[0],
                          size_[1], size_[2]);
    source_ += fmt::format("const uint group_size = {}u;\nshared uint tile[group_size];\n", group_size());
    globals_ = {{"trace", {}},     {"trace", {}},        {"id", {}},
                {"push.word", {}}, {"spec_derived", {}}, {"push.pair", {.is_signed = true, .lanes = 2}}};
    write_input_block("layout(std140, binding = 0) uniform Settings", "settings");
    write_input_block(choices_.one_in(3) ? "layout(std140, binding = 1) readonly buffer Data"
                                         : "layout(std430, binding = 1) readonly buffer Data",
                      "data");
    write_results();
    if (choices_.one_in(2)) write_pure_function();
    for (std::uint32_t count = choices_.below(3); count > 0; --count) write_function();
    write_main();
    return {std::move(source_), std::move(launch_)};
  }

 private:
  [[nodiscard]] std::uint32_t group_size() const { return size_[0] * size_[1] * size_[2]; }

  void choose_launch() {
    using Extent = std::array<std::uint32_t, 3>;
    has_subgroups_ = !choices_.one_in(3);
    if (!has_subgroups_) size_ = choices_.pick<Extent>({{5, 1, 1}, {13, 3, 1}, {4, 3, 2}, {70, 1, 1}});
    spirv::Interface& interface = launch_.interface;
    interface.groups = choices_.pick<Extent>({{1, 1, 1}, {2, 1, 1}, {3, 1, 1}, {2, 2, 1}, {1, 1, 2}});
    const std::uint64_t invocations =
        std::uint64_t{group_size()} * interface.groups[0] * interface.groups[1] * interface.groups[2];
    launch_.buffer_sizes = {block_bytes, block_bytes, invocations * result_bytes, totals_bytes};
    for (std::uint32_t buffer = 0; buffer < launch_.buffer_sizes.size(); ++buffer) {
      const auto kind = buffer == 0 ? spirv::BindingKind::UniformBuffer : spirv::BindingKind::StorageBuffer;
      interface.bindings.push_back(
          {.binding = buffer, .kind = kind, .buffer = buffer, .size = launch_.buffer_sizes[buffer]});
    }
    Words push(4);
    for (std::uint32_t& word : push) word = choices_.word();
    interface.push_constants = to_bytes(push);
    if (choices_.one_in(2)) interface.spec_constants.push_back({0, choices_.word()});
    if (choices_.one_in(2)) interface.spec_constants.push_back({1, 0});
    if (choices_.one_in(2)) interface.spec_constants.push_back({2, choices_.between(1, 3)});
    for (std::uint32_t set = 0; set < input_sets; ++set) {
      for (Contents& contents : launch_.inputs.emplace_back(launch_.buffer_sizes.size()))
        contents.seed = choices_.wide();
    }
  }

  // Seeded floats may be NaNs, so they are only ever read as bits.
  std::string input_member(const std::string& block, const std::string& name) {
    const Type type = expressions_.any_type();
    const std::string path = block + "." + name;
    switch (choices_.below(4)) {
      case 0: loads_.push_back({path, type}); return fmt::format("{} {};", type.name(), name);
      case 1: loads_.push_back({path + "[$i % 3u]", type}); return fmt::format("{} {}[3];", type.name(), name);
      case 2:
        loads_.push_back({path + "[$i & 1u].items[$i % 3u]", {.is_signed = true}});
        return fmt::format("Record {}[2];", name);
      default: {
        const std::uint32_t columns = choices_.between(2, 4);
        const std::uint32_t rows = choices_.between(2, 4);
        loads_.push_back({fmt::format("floatBitsToUint({}[$i % {}u])", path, columns), {.lanes = rows}});
        return fmt::format("layout({}_major) mat{}x{} {};", choices_.one_in(2) ? "row" : "column", columns, rows, name);
      }
    }
  }

  void write_input_block(std::string_view declaration, const std::string& name) {
    source_ += fmt::format("{} {{\n", declaration);
    for (std::uint32_t member = 0; member < block_members; ++member) {
      source_ += "  " + input_member(name, fmt::format("m{}", member)) + "\n";
    }
    source_ += fmt::format("}} {};\n", name);
  }

  void write_results() {
    source_ += "struct Result { uint trace, cell;";
    for (std::uint32_t member = 0; member < result_members; ++member) {
      result_types_.push_back(expressions_.any_type());
      source_ += fmt::format(" {} m{};", result_types_.back().name(), member);
    }
    source_ += fmt::format(" }};\nlayout(std{}, binding = 2) buffer Results {{ Result results[]; }};\n",
                           choices_.one_in(3) ? 140 : 430);
  }

  void start_function(std::vector<Place> parameters) {
    expressions_.readable = globals_;
    for (Place& parameter : parameters) expressions_.readable.push_back(std::move(parameter));
  }

  // A buffer access costs a driver far more to compile than arithmetic does, so only these read the input blocks.
  std::vector<Place> declare_locals(std::uint32_t count, bool from_memory) {
    std::vector<Place> locals;
    for (std::uint32_t i = 0; i < count; ++i) {
      const Place* load = from_memory ? &choices_.pick(loads_) : nullptr;
      const Type type = load != nullptr ? load->type : expressions_.any_type();
      const std::string name = fmt::format("v{}", i);
      source_ +=
          expressions_.fill(fmt::format("  $T {} = {} + $x;\n", name, load != nullptr ? load->text : "$k"), type, 0);
      locals.push_back({name, type});
    }
    return locals;
  }

  // Every function with statements has a `record` and `slots`, as parameters or as its own.
  void write_body(std::vector<Place> variables, glsl::Scope scope, std::uint32_t count) {
    glsl::Statements statements{choices_, expressions_, has_subgroups_};
    statements.calls = calls_;
    statements.writable = variables;
    statements.writable.insert(
        statements.writable.end(),
        {{"record.pair", {.lanes = 2}}, {"record.items[$i % 3u]", {.is_signed = true}}, {"slots[$i & 3u]", {}}});
    for (const Place& place : statements.writable) expressions_.readable.push_back(place);
    source_ += statements.body(scope, count);
    for (const Place& place : variables) source_ += "  note" + Expressions::digest(place.text, place.type) + ";\n";
    source_ += "  note(slots[0] + 3u * slots[1] + 5u * slots[2] + 7u * slots[3]);\n";
  }

  void write_pure_function() {
    start_function({{"a", {}}, {"b", {}}});
    source_ += expressions_.fill("uint pure(uint a, uint b) {\n  if ($b) return $u;\n  b += $u;\n  return a ^ b;\n}\n");
    expressions_.pure_calls.emplace_back("pure($u, $i)");
  }

  void write_function() {
    const std::string name = fmt::format("step{}", calls_.size());
    const Type in = expressions_.any_type();
    const Type out = expressions_.any_type();
    source_ += fmt::format("uint {}({} a, out {} b, inout Record record, {} uint slots[4]) {{\n", name, in.name(),
                           out.name(), choices_.one_in(2) ? "inout" : "in");
    start_function({{"a", in}});
    source_ += expressions_.fill("  b = $x;\n", out);
    std::vector<Place> variables = declare_locals(1, false);
    variables.insert(variables.end(), {{"a", in}, {"b", out}});
    write_body(variables, {.may_return = true}, choices_.between(2, 4));
    source_ += expressions_.fill("  return $u;\n}\n");
    // The result is held first, because GLSL does not say when `trace` would be read around the call.
    calls_.push_back(fmt::format("{{ {} got; uint result = {}({}($u), got, record, slots); note(result); note{}; }}",
                                 out.name(), name, in.name(), Expressions::digest("got", out)));
  }

  void write_main() {
    source_ += R"(void main() {
  uvec3 group = gl_WorkGroupID, groups = gl_NumWorkGroups;
  id = ((group.z * groups.y + group.y) * groups.x + group.x) * group_size + gl_LocalInvocationIndex;
  trace = (id + 1u) * 0x9e3779b9u + results[id].trace;
  note(gl_GlobalInvocationID.x + 64u * gl_GlobalInvocationID.y + 512u * gl_LocalInvocationID.z);
  note(uint(uint8_t(id) * uint8_t(3)) + uint(uint16_t(trace) * 5us));  // or glslang 12 may omit a capability
  if (gl_LocalInvocationIndex < 4u) sums[gl_LocalInvocationIndex] = id;
  barrier();
  Record record = Record(id, uvec2(trace, push.word), int[3](-1, int(trace >> 7u), push.pair.x));
  uint slots[4] = uint[4](trace >> 3u, id, spec_word, ~trace);
)";
    start_function({});
    const std::vector<Place> locals = declare_locals(3, true);
    if (!calls_.empty()) source_ += "  " + expressions_.fill(calls_.back(), {}, 0) + "\n";
    write_body(locals, {.flow = glsl::Flow::Uniform}, choices_.between(6, 14));
    source_ += R"(  note(record.tag + 3u * record.pair.x + 5u * record.pair.y);
  note(uint(record.items[0] + 3 * record.items[1] + 5 * record.items[2]));
  barrier();
  results[id].trace = trace + sums[id & 3u];
)";
    for (std::uint32_t member = 0; member < result_members; ++member) {
      source_ += expressions_.fill(fmt::format("  results[id].m{} = $x;\n", member), result_types_[member]);
    }
    source_ += "}\n";
  }

  Choices& choices_;
  Expressions expressions_;
  std::string source_;
  ModuleCase launch_;
  bool has_subgroups_ = false;
  std::array<std::uint32_t, 3> size_{64, 1, 1};  // whole subgroups at every width
  std::vector<Place> globals_;
  std::vector<Place> loads_;
  std::vector<Type> result_types_;
  std::vector<std::string> calls_;
};

}  // namespace

GlslShader generate_glsl(Choices& choices) { return ShaderWriter{choices}.write(); }

Result<ModuleCase> generate_glsl_case(Choices& choices) {
  GlslShader shader = generate_glsl(choices);
  LOCKSTEP_ASSIGN(shader.launch.module, compile_glsl(shader.source));
  shader.launch.description = std::move(shader.source);
  return std::move(shader.launch);
}

}  // namespace lockstep::fuzz
