// OpenGL numbers each kind of resource from zero, and glslang keeps those numbers, so that a buffer and a block of
// counters can land on one Vulkan binding. Each resource therefore gets a binding of its own here.
#include "corpora/piglit/opengl_program.hpp"

#include <algorithm>
#include <tuple>

#include "recompiler/spirv/module.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::piglit {
namespace {

using spirv::Id;
using spirv::Instruction;
using spv::Decoration;
using spv::Op;

constexpr std::string_view counter_block = "gl_AtomicCounterBlock_";

// Whether some declaration in the source has both words.
bool declares(std::string_view glsl, std::string_view name, std::string_view qualifier) {
  for (const std::string_view statement : split(glsl, ";{}")) {
    const std::vector<std::string_view> words = split(statement, " \t\n(),=[]");
    const auto has = [&](std::string_view word) { return std::find(words.begin(), words.end(), word) != words.end(); };
    if (has("layout") && has(name) && has(qualifier)) return true;
  }
  return false;
}

class Reflection {
 public:
  Reflection(spirv::Module module, std::string_view glsl) : module_(std::move(module)), glsl_(glsl) {
    for (const Instruction instruction : module_) note(instruction);
  }

  Result<OpenGlProgram> finish() && {
    for (const auto& [variable, decoration] : bindings_) {
      LOCKSTEP_ASSIGN(Resource resource, describe(variable, module_.at(decoration).operands[2]));
      const auto binding = static_cast<std::uint32_t>(program_.resources.size());
      const Words words{variable, static_cast<std::uint32_t>(Decoration::Binding), binding};
      LOCKSTEP_TRY(module_.replace(decoration, Op::OpDecorate, words));
      program_.resources.push_back(std::move(resource));
    }
    program_.module = module_.serialize();
    return std::move(program_);
  }

 private:
  void note(const Instruction& instruction) {
    const auto words = instruction.operands;
    if (instruction.opcode == Op::OpName) names_[words[0]] = spirv::literal_string(words.subspan(1));
    if (instruction.opcode == Op::OpMemberName)
      member_names_[{words[0], words[1]}] = spirv::literal_string(words.subspan(2));
    if (instruction.opcode == Op::OpMemberDecorate && words.size() == 4) {
      layouts_[{words[0], words[1], static_cast<Decoration>(words[2])}] = words[3];
    }
    if (instruction.opcode == Op::OpDecorate && static_cast<Decoration>(words[1]) == Decoration::Binding) {
      bindings_[words[0]] = instruction.handle;
    }
  }

  Result<Resource> describe(Id variable, std::uint32_t binding) {
    const Instruction pointer = module_.definition(module_.definition(variable).type);
    if (pointer.opcode != Op::OpTypePointer) return bad_input("%{} has a binding and is no variable", variable);
    const Instruction type = module_.definition(pointer.operands[1]);
    // Where the source gives no binding glslang invents one, and OpenGL takes zero.
    const auto unit_of = [&](const std::string& name) { return declares(glsl_, name, "binding") ? binding : 0; };
    if (type.opcode == Op::OpTypeImage) {
      const auto words = type.operands;
      if (static_cast<spv::Dim>(words[1]) != spv::Dim::Dim2D || words[3] != 0 || words[4] != 0) {
        return unsupported("an image that is not plain 2D");
      }
      return Resource{Resource::Kind::Image, names_[variable], unit_of(names_[variable])};
    }
    if (type.opcode != Op::OpTypeStruct) return unsupported("a sampler, or an array of resources");
    const std::string& name = names_[type.result];
    if (name == "gl_DefaultUniformBlock") {
      for (std::uint32_t member = 0; member < type.operands.size(); ++member) LOCKSTEP_TRY(add_uniform(type, member));
      return Resource{Resource::Kind::Uniforms, name};
    }
    if (name.starts_with(counter_block)) {
      if (declares(glsl_, "atomic_uint", "offset")) return unsupported("a counter with an offset, which glslang drops");
      const auto unit = static_cast<std::uint32_t>(std::strtoul(name.c_str() + counter_block.size(), nullptr, 10));
      return Resource{Resource::Kind::Counters, name, unit};
    }
    if (static_cast<spv::StorageClass>(pointer.operands[0]) != spv::StorageClass::StorageBuffer) {
      return unsupported("a named uniform block");
    }
    return Resource{Resource::Kind::StorageBuffer, name, unit_of(name)};
  }

  Status add_uniform(const Instruction& block, std::uint32_t member) {
    Uniform uniform{.offset = layouts_[{block.result, member, Decoration::Offset}],
                    .column_stride = layouts_[{block.result, member, Decoration::MatrixStride}]};
    Instruction type = module_.definition(block.operands[member]);
    if (type.opcode == Op::OpTypeMatrix) {
      uniform.columns = type.operands[1];
      type = module_.definition(type.operands[0]);
    }
    if (type.opcode == Op::OpTypeVector) {
      uniform.rows = type.operands[1];
      type = module_.definition(type.operands[0]);
    }
    if (type.opcode != Op::OpTypeInt && type.opcode != Op::OpTypeFloat) return unsupported("a uniform array or struct");
    uniform.is_float = type.opcode == Op::OpTypeFloat;
    uniform.number_size = type.operands[0] / 8;
    const std::uint32_t end =
        uniform.offset + (uniform.columns - 1) * uniform.column_stride + uniform.rows * uniform.number_size;
    program_.uniform_bytes = std::max(program_.uniform_bytes, static_cast<std::uint32_t>(round_up(end, 16)));
    program_.uniforms[member_names_[{block.result, member}]] = uniform;
    return {};
  }

  spirv::Module module_;
  std::string_view glsl_;
  std::map<Id, std::string> names_;
  std::map<std::pair<Id, std::uint32_t>, std::string> member_names_;
  std::map<std::tuple<Id, std::uint32_t, Decoration>, std::uint32_t> layouts_;
  std::map<Id, spirv::Handle> bindings_;
  OpenGlProgram program_;
};

}  // namespace

Result<OpenGlProgram> reflect_program(const Words& module, std::string_view glsl) {
  LOCKSTEP_ASSIGN(spirv::Module parsed, spirv::Module::parse(module));
  return Reflection(std::move(parsed), glsl).finish();
}

}  // namespace lockstep::piglit
