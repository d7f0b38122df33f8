#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "oracles/machine/scalar.hpp"

// All that lies outside a module, drawn on demand and remembered, so that modules run with no bindings given.
namespace lockstep::machine {

// The fields of a Place that a space does not name are 0.
enum class Space : std::uint8_t {
  // Memory. It has no bounds, so an access that only one module makes always shows.
  Buffer,        // set, binding, element, offset
  PushConstant,  // offset
  Address,       // offset: a physical address
  Texel,         // set, binding, element of a storage image; offset: the coordinates and the channel, packed

  // For these five, `element` is the invocation, or the first of those that share the value.
  Input,          // binding: the location; offset: 4 * the component; set: how it is interpolated
  BuiltIn,        // binding: the spv::BuiltIn; offset: 4 * the component
  Output,         // as Input; set: the Index decoration
  BuiltInOutput,  // as BuiltIn
  Discard,        // an effect of value 1

  // The shapes of things.
  Helper,       // the one fragment invocation that starts as a helper; none if there is no such invocation
  BufferSize,   // set, binding, element: in bytes, as OpArrayLength sees it
  ImageExtent,  // set, binding, element; offset: 4 * (width, height, depth, layers, levels, samples)
  ImageStyle,   // set, binding, element: TexelStyle is the value modulo texel_styles, and all of it seeds the texels
  ImageColour,  // set, binding, element; offset: 8 * the channel. The texel of a Flat image
};

// What sampling gives. All but Flat depend on the image, the sampler, the operation and every operand. Unit, Signed and
// Wide are smooth in the float operands, so that a difference in rounding stays small.
enum class TexelStyle : std::uint8_t { Unit, Signed, Wide, Edges, Flat };
inline constexpr std::uint32_t texel_styles = 5;

// Names the same thing in every module. Offsets count bytes.
struct Place {
  Space space = Space::Buffer;
  std::uint32_t set = 0;
  std::uint32_t binding = 0;
  std::uint32_t element = 0;
  std::uint64_t offset = 0;

  auto operator<=>(const Place&) const = default;
};

struct PlaceHash {
  std::size_t operator()(const Place& place) const noexcept;
};

// Such as "set 0, binding 2, byte 16" or "output location 1, component 3, invocation 5".
std::string describe(const Place& place);

// Whether the place keeps the world's value when no effect names it.
constexpr bool is_memory(Space space) { return space <= Space::Texel; }

// A pure function of its arguments: small integers, moderate floats, usual sizes. The seed also decides how tame they
// are, and whether the invocations of a quad have nearly the same inputs.
std::uint64_t plausible_value(std::uint64_t seed, const Place& place, ScalarType type);

// The world is made of 32-bit words, at offsets that are multiples of 4. Its words are the whole input of a run: a
// world that is given the same ones replays it. Runs add words and never change one, so modules that run in one World
// see the same, in whatever order and with whatever types they read.
class World {
 public:
  // Gives the bits of a scalar that nothing has read yet. The type is that of its first reader.
  using Draw = std::function<std::uint64_t(const Place&, ScalarType)>;

  struct Word {
    Place place;
    ScalarType type = ScalarType::Int32;  // of the scalar that it holds, or holds part of
    std::uint32_t bits = 0;
  };

  explicit World(Draw draw) : draw_(std::move(draw)) {}
  explicit World(std::uint64_t seed);  // of plausible values

  // The word at an aligned place, drawn if it is new. A 64-bit type draws the next word with it.
  std::uint32_t word(const Place& place, ScalarType type);
  void set_word(const Word& word);
  // In the order in which they were drawn or set.
  [[nodiscard]] const std::vector<Word>& words() const { return words_; }

 private:
  Draw draw_;
  std::vector<Word> words_;
  std::unordered_map<Place, std::uint32_t, PlaceHash> index_;
};

}  // namespace lockstep::machine
