#include "oracles/machine/world/world.hpp"

#include <bit>

#include "oracles/machine/world/layout.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep::machine {
namespace {

std::string built_in_name(std::uint32_t number) {
  using enum spv::BuiltIn;
  switch (spv::BuiltIn{number}) {
    case Position: return "Position";
    case PointSize: return "PointSize";
    case ClipDistance: return "ClipDistance";
    case CullDistance: return "CullDistance";
    case PrimitiveId: return "PrimitiveId";
    case Layer: return "Layer";
    case ViewportIndex: return "ViewportIndex";
    case FragCoord: return "FragCoord";
    case PointCoord: return "PointCoord";
    case FrontFacing: return "FrontFacing";
    case SampleId: return "SampleId";
    case SampleMask: return "SampleMask";
    case FragDepth: return "FragDepth";
    case NumWorkgroups: return "NumWorkgroups";
    case WorkgroupId: return "WorkgroupId";
    case VertexIndex: return "VertexIndex";
    case InstanceIndex: return "InstanceIndex";
    case ViewIndex: return "ViewIndex";
    default: return fmt::format("built-in {}", number);
  }
}

std::string describe_texel(std::uint64_t key) {
  const std::uint64_t channel = key % (1U << TexelKey::x_shift) / TexelKey::channel_bytes;
  if ((key & TexelKey::hashed) != 0)
    return fmt::format("far texel {:#x}, channel {}", key >> TexelKey::x_shift, channel);
  return fmt::format("texel ({}, {}, {}), channel {}", (key >> TexelKey::x_shift) % TexelKey::side,
                     (key >> TexelKey::y_shift) % TexelKey::side, key >> TexelKey::z_shift, channel);
}

// A Float16 must be exact, and normal or zero.
std::uint64_t float_bits(float value, ScalarType type) {
  if (type == ScalarType::Float64) return std::bit_cast<std::uint64_t>(double{value});
  const auto bits = std::bit_cast<std::uint32_t>(value);
  if (type == ScalarType::Float32) return bits;
  return value == 0 ? 0 : (bits >> 16 & 0x8000) | (((bits & 0x7fffffff) >> 13) - (112 << 10));
}

}  // namespace

std::size_t PlaceHash::operator()(const Place& place) const noexcept {
  const std::uint64_t resource =
      std::uint64_t{place.set} << 40 ^ std::uint64_t{place.binding} << 8 ^ static_cast<std::uint64_t>(place.space);
  return mix(mix(resource + 0x9e3779b97f4a7c15 * (place.element + 1ULL)) + place.offset);
}

std::string describe(const Place& place) {
  std::string resource = fmt::format("set {}, binding {}", place.set, place.binding);
  if (place.element != 0) resource += fmt::format(", element {}", place.element);
  const std::string part = fmt::format("component {}, invocation {}", place.offset / 4, place.element);
  constexpr const char* extents[] = {"width", "height", "depth", "layers", "levels", "samples"};
  switch (place.space) {
    case Space::Buffer: return fmt::format("{}, byte {}", resource, place.offset);
    case Space::PushConstant: return fmt::format("push constants, byte {}", place.offset);
    case Space::Address: return fmt::format("address {:#x}", place.offset);
    case Space::Texel: return fmt::format("{}, {}", resource, describe_texel(place.offset));
    case Space::Input: return fmt::format("input location {}, {}", place.binding, part);
    case Space::BuiltIn: return fmt::format("input {}, {}", built_in_name(place.binding), part);
    case Space::Output:
      return fmt::format("output location {}{}, {}", place.binding, place.set != 0 ? " (index 1)" : "", part);
    case Space::BuiltInOutput: return fmt::format("output {}, {}", built_in_name(place.binding), part);
    case Space::Discard: return fmt::format("discard of invocation {}", place.element);
    case Space::Helper: return "the helper invocation";
    case Space::BufferSize: return resource + ", size";
    case Space::ImageExtent: return fmt::format("{}, {}", resource, extents[place.offset / 4 % std::size(extents)]);
    case Space::ImageStyle: return resource + ", style of texels";
    case Space::ImageColour:
      return fmt::format("{}, flat channel {}", resource, place.offset / TexelKey::channel_bytes);
  }
  return "an unknown place";
}

std::uint64_t plausible_value(std::uint64_t seed, const Place& place, ScalarType type) {
  const std::uint64_t mood = mix(seed + 1);
  const auto random_at = [&](const Place& at) { return mix(mood ^ PlaceHash{}(at)); };
  const std::uint64_t own = random_at(place);
  switch (place.space) {
    case Space::Helper: return own % (2ULL * graphics_invocations);
    case Space::BufferSize: return 64ULL << own % 16;
    case Space::ImageExtent: return place.offset / 4 < 2 ? 1 + own % (16U << (own >> 32) % 8) : 1ULL << own % 4;
    case Space::ImageStyle: return (own >> 40) * texel_styles + (own % 2 == 0 ? 0 : (own >> 8) % texel_styles);
    default: break;
  }
  // Invocations of a quad that lie close together mostly branch alike, which derivatives need.
  const bool is_coherent = mood % 2 == 0 && (place.space == Space::Input || place.space == Space::BuiltIn);
  Place corner = place;
  corner.element &= ~3U;
  if (type >= ScalarType::Float16) {
    const auto unit = [](std::uint64_t bits) { return static_cast<float>(bits >> 40) / (1 << 24); };
    const float fraction = is_coherent ? (63 * unit(random_at(corner)) + unit(own)) / 64 : unit(own);
    const std::uint64_t range = (mood >> 8) % 4;
    const float value = range == 0 ? fraction : (2 * fraction - 1) * (range == 3 ? 8.0F : 1.0F);
    return float_bits(type == ScalarType::Float16 ? static_cast<float>(static_cast<int>(value * 128)) / 128 : value,
                      type);
  }
  if (type == ScalarType::Bool) return own & 1;
  if (type == ScalarType::Int64 && own % 4 != 0) return (own >> 40) << 12;  // most likely an address
  // Recompiled code loads its floats as integers.
  if (type == ScalarType::Int32 && is_memory(place.space) && (mood >> 24) % 4 == 0 && own % 2 == 0) {
    return plausible_value(seed, place, ScalarType::Float32);
  }
  constexpr std::uint64_t bounds[] = {2, 3, 4, 8, 16, 64, 256, 4096};
  return (own >> 8) % bounds[(mood >> 16) % std::size(bounds)];
}

World::World(std::uint64_t seed)
    : draw_([seed](const Place& place, ScalarType type) { return plausible_value(seed, place, type); }) {}

std::uint32_t World::word(const Place& place, ScalarType type) {
  if (const auto found = index_.find(place); found != index_.end()) return words_[found->second].bits;
  std::uint64_t bits = draw_(place, type);
  const std::uint32_t bytes = bytes_in_memory(type);
  Place next = place;
  if (bytes < 4) {
    const std::uint64_t mask = (1U << 8 * bytes) - 1;
    bits &= mask;
    for (std::uint32_t at = bytes; at < 4 && is_memory(place.space); at += bytes) {
      next.offset = place.offset + at;
      bits |= (draw_(next, type) & mask) << 8 * at;
    }
  }
  set_word({place, type, static_cast<std::uint32_t>(bits)});
  next.offset = place.offset + 4;
  if (bytes == 8 && !index_.contains(next)) set_word({next, type, static_cast<std::uint32_t>(bits >> 32)});
  return static_cast<std::uint32_t>(bits);
}

void World::set_word(const Word& word) {
  const auto [found, is_new] = index_.try_emplace(word.place, static_cast<std::uint32_t>(words_.size()));
  if (is_new) words_.emplace_back();
  words_[found->second] = word;
}

}  // namespace lockstep::machine
