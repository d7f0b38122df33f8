#include "corpora/piglit/shader_runner.hpp"

#include <algorithm>
#include <cmath>
#include <compare>
#include <map>

#include <spirv/unified1/spirv.hpp11>

#include "corpora/piglit/glslang.hpp"
#include "corpora/piglit/opengl_program.hpp"

namespace lockstep::piglit {
namespace {

constexpr std::size_t texel_bytes = 4;  // in both formats

struct Texture {
  MakeTexture shape;
  Bytes texels;

  [[nodiscard]] std::size_t offset_of(std::uint32_t x, std::uint32_t y) const {
    return (std::size_t{y} * shape.width + x) * texel_bytes;
  }
};

std::uint32_t first_texel(const MakeTexture& shape, std::uint32_t x, std::uint32_t y) {
  if (shape.format == TexelFormat::R32i) return shape.first + y * shape.row_step + x;
  constexpr std::uint32_t red = 0xff0000ff, green = 0xff00ff00, blue = 0xffff0000, white = 0xffffffff;
  if (y < shape.height / 2) return x < shape.width / 2 ? red : green;
  return x < shape.width / 2 ? blue : white;
}

template <class T>
Status check_as(const ProbeBuffer& probe, const Bytes& buffer) {
  const T seen = load<T>(buffer, probe.offset);
  const T expected = load<T>(probe.expected, 0);
  const std::string& relation = probe.relation;
  const bool holds = relation == "!="   ? seen != expected
                     : seen == expected ? relation.back() == '='
                     : seen < expected  ? relation.front() == '<'
                                        : seen > expected && relation.front() == '>';
  if (holds) return {};
  return bad_input("byte {} of the buffer holds {}, expected {} {}", probe.offset, seen, relation, expected);
}

Status check_pixel(const ProbePixels& probe, const Texture& texture, std::uint32_t x, std::uint32_t y) {
  for (std::uint32_t channel = 0; channel < probe.channels; ++channel) {
    const float seen = static_cast<float>(texture.texels[texture.offset_of(x, y) + channel]) / 255;
    if (std::fabs(seen - probe.expected[channel]) <= probe.tolerance[channel]) continue;
    return bad_input("pixel ({}, {}) has {} = {}, expected {}", x, y, "rgba"[channel], seen, probe.expected[channel]);
  }
  return {};
}

// The little of an OpenGL context that the tests use. A probe that does not hold is a BadInput error.
class Context {
 public:
  Context(OpenGlProgram program, Host& host)
      : program_(std::move(program)), host_(host), uniform_block_(program_.uniform_bytes) {}

  [[nodiscard]] bool saw_undefined_behaviour() const { return last_run_ == RunStatus::Undefined; }

  Status operator()(const SetUniform& command) {
    for (Resource& resource : program_.resources) {
      if (resource.kind != Resource::Kind::Image || resource.name != command.name) continue;
      resource.unit = load<std::uint32_t>(command.values, 0);
      return {};
    }
    const auto found = program_.uniforms.find(command.name);
    if (found == program_.uniforms.end()) return unsupported("a uniform that is not in the module");
    const Uniform& uniform = found->second;
    const bool is_float = command.number == Number::Float || command.number == Number::Double;
    if (uniform.is_float != is_float || uniform.number_size != size_of(command.number) ||
        uniform.rows != command.rows || uniform.columns != command.columns) {
      return bad_input("the uniform {} has another type in the shader", command.name);
    }
    const std::size_t column_bytes = std::size_t{uniform.rows} * uniform.number_size;
    for (std::size_t column = 0; column < uniform.columns; ++column) {
      std::copy_n(&command.values[column * column_bytes], column_bytes,
                  &uniform_block_[uniform.offset + column * uniform.column_stride]);
    }
    return {};
  }

  Status operator()(const MakeTexture& command) {
    Texture& texture = textures_.emplace_back(Texture{command, Bytes(texel_bytes * command.width * command.height)});
    for (std::uint32_t y = 0; y < command.height; ++y) {
      for (std::uint32_t x = 0; x < command.width; ++x)
        store(texture.texels, texture.offset_of(x, y), first_texel(command, x, y));
    }
    texture_units_[command.unit] = textures_.size() - 1;
    return {};
  }

  Status operator()(const BindImage& command) {
    LOCKSTEP_ASSIGN(image_units_[command.unit], texture_on(command.unit, command.format));
    return {};
  }

  Status operator()(const BindFramebuffer& command) {
    LOCKSTEP_ASSIGN(framebuffer_, texture_on(command.unit, TexelFormat::Rgba8));
    return {};
  }

  Status operator()(const Clear& command) {
    if (!framebuffer_) return {};  // it clears the window, which no probe here may read
    Bytes& texels = textures_[*framebuffer_].texels;
    for (std::size_t i = 0; i < texels.size(); ++i) {
      texels[i] = static_cast<std::uint8_t>(std::lround(std::clamp(command.color[i % 4], 0.0F, 1.0F) * 255));
    }
    return {};
  }

  Status operator()(const MakeBuffer& command) {
    buffer(command.buffer).assign(command.size, 0);
    return {};
  }

  Status operator()(const WriteBuffer& command) {
    LOCKSTEP_TRY(check_range(command.buffer, command.offset, command.values.size()));
    std::copy(command.values.begin(), command.values.end(), &buffer(command.buffer)[command.offset]);
    return {};
  }

  Status operator()(const Compute& command) {
    spirv::Interface interface{.groups = command.groups};
    std::vector<Bytes*> memories;
    for (const Resource& resource : program_.resources) {
      spirv::Binding binding{.binding = static_cast<std::uint32_t>(interface.bindings.size())};
      LOCKSTEP_ASSIGN(Bytes* const memory, bind(resource, binding));
      binding.size = memory->size();
      binding.buffer =
          static_cast<std::uint32_t>(std::find(memories.begin(), memories.end(), memory) - memories.begin());
      if (binding.buffer == memories.size()) memories.push_back(memory);
      interface.bindings.push_back(binding);
    }
    std::vector<spirv::Buffers> inputs(1);
    for (const Bytes* memory : memories) inputs[0].push_back(*memory);
    RunResult result = host_.run(program_.module, interface, std::move(inputs));
    last_run_ = result.status;
    if (result.status == RunStatus::Unsupported) return unsupported("{}", result.reason);
    if (result.status != RunStatus::Finished) return bad_input("{}", result.reason);
    for (std::size_t i = 0; i < memories.size(); ++i) *memories[i] = std::move(result.outputs[0][i]);
    return {};
  }

  Status operator()(const ProbePixels& probe) {
    if (!framebuffer_) return unsupported("a probe of the window");
    const Texture& texture = textures_[*framebuffer_];
    if (probe.x >= texture.shape.width || probe.y >= texture.shape.height) return bad_input("no such pixel");
    if (!probe.all) return check_pixel(probe, texture, probe.x, probe.y);
    for (std::uint32_t y = 0; y < texture.shape.height; ++y) {
      for (std::uint32_t x = 0; x < texture.shape.width; ++x) LOCKSTEP_TRY(check_pixel(probe, texture, x, y));
    }
    return {};
  }

  Status operator()(const ProbeBuffer& probe) {
    LOCKSTEP_TRY(check_range(probe.buffer, probe.offset, probe.expected.size()));
    const Bytes& bytes = buffer(probe.buffer);
    switch (probe.number) {
      case Number::Float: return check_as<float>(probe, bytes);
      case Number::Double: return check_as<double>(probe, bytes);
      case Number::Int: return check_as<std::int32_t>(probe, bytes);
      case Number::Uint: return check_as<std::uint32_t>(probe, bytes);
      case Number::Int64: return check_as<std::int64_t>(probe, bytes);
      case Number::Uint64: break;
    }
    return check_as<std::uint64_t>(probe, bytes);
  }

 private:
  Bytes& buffer(BufferName name) { return buffers_[{name.kind, name.index}]; }

  Status check_range(BufferName name, std::uint64_t offset, std::uint64_t size) {
    if (offset + size <= buffer(name).size()) return {};
    return bad_input("byte {} lies outside buffer {}", offset, name.index);
  }

  Result<std::size_t> texture_on(std::uint32_t unit, TexelFormat format) const {
    const auto found = texture_units_.find(unit);
    if (found == texture_units_.end()) return bad_input("unit {} has no texture", unit);
    if (textures_[found->second].shape.format != format) return unsupported("a texture used in another format");
    return found->second;
  }

  // Sets the binding's kind and shape, and returns the memory behind it.
  Result<Bytes*> bind(const Resource& resource, spirv::Binding& binding) {
    if (resource.kind == Resource::Kind::Uniforms) {
      binding.kind = spirv::BindingKind::UniformBuffer;
      return &uniform_block_;
    }
    if (resource.kind != Resource::Kind::Image) {
      Bytes& bytes = buffer(
          {resource.kind == Resource::Kind::Counters ? BufferKind::Counters : BufferKind::Storage, resource.unit});
      if (bytes.empty()) return unsupported("a block with no buffer bound");
      return &bytes;
    }
    const auto found = image_units_.find(resource.unit);
    if (found == image_units_.end()) return unsupported("an image with no texture bound");
    Texture& texture = textures_[found->second];
    const auto format = texture.shape.format == TexelFormat::Rgba8 ? spv::ImageFormat::Rgba8 : spv::ImageFormat::R32i;
    binding.kind = spirv::BindingKind::StorageImage;
    binding.image = {.format = static_cast<std::uint32_t>(format),
                     .extent = {texture.shape.width, texture.shape.height, 1}};
    return &texture.texels;
  }

  OpenGlProgram program_;
  Host& host_;
  RunStatus last_run_ = RunStatus::Finished;
  Bytes uniform_block_;
  std::map<std::pair<BufferKind, std::uint32_t>, Bytes> buffers_;
  std::vector<Texture> textures_;
  std::map<std::uint32_t, std::size_t> texture_units_;
  std::map<std::uint32_t, std::size_t> image_units_;
  std::optional<std::size_t> framebuffer_;
};

Result<Outcome> perform(std::string_view text, Host& host, const std::string& spirv_cache) {
  LOCKSTEP_ASSIGN(const ShaderScript script, parse_shader_script(text));
  LOCKSTEP_ASSIGN(const Words module, compile_opengl_shader(script.glsl, spirv_cache));
  LOCKSTEP_ASSIGN(OpenGlProgram program, reflect_program(module, script.glsl));
  Context context(std::move(program), host);
  for (const Command& command : script.commands) {
    const Status done = std::visit(context, command.action);
    if (done) continue;
    if (done.error().kind == ErrorKind::Unsupported) return done.error();
    return Outcome{context.saw_undefined_behaviour() ? Outcome::Kind::Excusable : Outcome::Kind::Failed,
                   fmt::format("{} (line {})", done.error().message, command.line)};
  }
  return Outcome{Outcome::Kind::Passed};
}

}  // namespace

Outcome run_shader_test(std::string_view text, Host& host, const std::string& spirv_cache) {
  const Result<Outcome> outcome = perform(text, host, spirv_cache);
  if (outcome) return *outcome;
  const Error& error = outcome.error();
  return {error.kind == ErrorKind::Unsupported ? Outcome::Kind::Skipped : Outcome::Kind::Failed, error.message};
}

}  // namespace lockstep::piglit
