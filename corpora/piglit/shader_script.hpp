#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "recompiler/support/bytes.hpp"
#include "recompiler/support/result.hpp"

// piglit's .shader_test files: a GLSL compute shader, and the OpenGL commands that run it and probe the result.
namespace lockstep::piglit {

enum class Number : std::uint8_t { Float, Double, Int, Uint, Int64, Uint64 };

constexpr std::uint32_t size_of(Number number) {
  return number == Number::Double || number == Number::Int64 || number == Number::Uint64 ? 8 : 4;
}

enum class TexelFormat : std::uint8_t { Rgba8, R32i };
enum class BufferKind : std::uint8_t { Storage, Counters };
using Color = std::array<float, 4>;

// OpenGL numbers the buffers of each kind from zero.
struct BufferName {
  BufferKind kind = BufferKind::Storage;
  std::uint32_t index = 0;
  bool operator==(const BufferName&) const = default;
};

struct SetUniform {
  std::string name;
  Number number = Number::Float;
  std::uint32_t columns = 1;
  std::uint32_t rows = 1;
  Bytes values;  // column by column
};
struct MakeTexture {
  std::uint32_t unit = 0;
  TexelFormat format = TexelFormat::Rgba8;  // Rgba8 starts as four coloured quadrants
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::uint32_t row_step = 0;  // an R32i texel starts as first + y * row_step + x
  std::uint32_t first = 0;
};
struct BindImage {
  std::uint32_t unit = 0;
  TexelFormat format = TexelFormat::Rgba8;
};
struct BindFramebuffer {
  std::uint32_t unit = 0;
};
struct Clear {
  Color color{};
};
struct MakeBuffer {
  BufferName buffer;
  std::uint64_t size = 0;
};
struct WriteBuffer {
  BufferName buffer;
  std::uint64_t offset = 0;
  Bytes values;
};
struct Compute {
  std::array<std::uint32_t, 3> groups{};
};
struct ProbePixels {
  bool all = false;
  std::uint32_t x = 0;
  std::uint32_t y = 0;
  std::uint32_t channels = 4;
  Color expected{};
  Color tolerance{};
};
struct ProbeBuffer {
  BufferName buffer;
  std::uint64_t offset = 0;
  Number number = Number::Uint;
  std::string relation;  // ==, !=, <, <=, > or >=
  Bytes expected;
};

struct Command {
  std::uint32_t line = 0;
  std::variant<SetUniform, MakeTexture, BindImage, BindFramebuffer, Clear, MakeBuffer, WriteBuffer, Compute,
               ProbePixels, ProbeBuffer>
      action;
};

struct ShaderScript {
  std::string glsl;  // as version 450, which makes some of the extensions that it asked for needless
  std::vector<Command> commands;
};

// Unsupported if any section or command is one that we do not perform, or if nothing is probed after a dispatch.
Result<ShaderScript> parse_shader_script(std::string_view text);

}  // namespace lockstep::piglit
