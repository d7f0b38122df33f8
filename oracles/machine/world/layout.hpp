#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "oracles/machine/program.hpp"
#include "oracles/machine/world/shader.hpp"

namespace lockstep::machine {

inline constexpr std::uint32_t graphics_invocations = 16;

// What the loader tells a Shader beside the program. A descriptor is a word: most_descriptors times the number of its
// place, plus its array element.
struct WorldLayout {
  std::string entry_point;  // the one asked for
  Stage stage = Stage::Compute;
  std::vector<Place> places{Place{}};  // 0 is no descriptor
  std::vector<Specialization> specializations;
  std::vector<spirv::Id> labels;
  std::uint32_t comparisons = 0;
};

// The bits of an input's Place::set.
enum Interpolation : std::uint8_t { flat = 1, no_perspective = 2, at_centroid = 4, at_sample = 8, per_vertex = 16 };

// A storage image's Place::offset. Texels near the origin have their coordinates in it, and all others a hash.
struct TexelKey {
  static constexpr std::uint32_t channel_bytes = 8;
  static constexpr std::uint32_t x_shift = 5;
  static constexpr std::uint32_t y_shift = 15;
  static constexpr std::uint32_t z_shift = 25;
  static constexpr std::uint32_t side = 1024;
  static constexpr std::uint32_t depth = 64;
  static constexpr std::uint32_t hashed = 0x80000000;
};

enum class Extent : std::uint8_t { Width, Height, Depth, Layers, Levels, Samples };

}  // namespace lockstep::machine
