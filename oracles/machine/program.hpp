#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "oracles/machine/scalar.hpp"
#include "recompiler/spirv/module.hpp"

// A module, decoded into steps on scalars. It is specialised for one Interface, and a run never changes it.
namespace lockstep::machine {

// A logical pointer is a region and a 32-bit byte offset in it. Either becomes `nowhere` when an index leaves its
// array, and stays so. A physical pointer is one 64-bit address, and becomes 0.
inline constexpr std::uint32_t nowhere = 0xffffffff;

inline constexpr std::uint32_t most_descriptors = 65536;  // in one array

// The operands are called a, b, c and d.
enum class StepKind : std::uint8_t {
  Nothing,

  // Pure steps, which run on all lanes.
  Compute,   // kernel(a, b, c)
  Select,    // a ? b : c
  Index,     // a + b * x, where b is of type `variant` and must be below y, unless y is 0
  Undefine,  // for kernel.cause
  BuiltIn,   // component y of built-in x
  Extent,    // extent x of region a
  Move,      // a

  WorldValue,  // a WorldOp that only gives a result

  // Steps across the active lanes of each subgroup.
  FirstLane,
  Ballot,   // word x of the ballot of a
  Shuffle,  // a, from lane b, which must be the same in each cluster of x lanes, unless x is 0
  Scan,     // the ScanKind `variant` of a under the kernel, in clusters of x lanes; b is the identity

  // These reach y bytes past offset a of region b, or of region x if there is no b. If `physical`, a is an address.
  Load,
  Store,   // c
  Atomic,  // the AtomicKind `variant`, with the value c and the comparator d

  Reset,        // region x becomes uninitialised, or zero if y is set
  Barrier,      // waits within Reach x, and orders the set y of SharedMemory within Reach `variant`
  Call,         // function x
  WorldAction,  // any other WorldOp

  // The ends of blocks.
  Jump,    // along edge x
  Branch,  // along edge x if a, else along edge x + 1
  Switch,  // on a, by the cases y, or else along edge x
  Return,
  Kill,  // the active lanes leave every function
  Unreachable,
};

// The steps of a module that runs in a World. Places are numbered by its WorldLayout.
enum class WorldOp : std::uint8_t {
  Input,  // place x, of the invocation whose number is this one's masked by y
  IsHelper,
  Query,   // the word at offset y of descriptor a, in Space x
  Sample,  // channel x of image a under sampler b, where c sums up the float operands and d all the others
  Load,    // these three are as their StepKinds, but b is a descriptor
  Store,
  Atomic,
  Output,   // a, to place x
  Discard,  // the active lanes become helpers
  Observe,  // a and b are component y of comparison x
  Visit,    // block x begins
};

enum class ScanKind : std::uint8_t { Reduce, Inclusive, Exclusive };
enum class AtomicKind : std::uint8_t { Load, Store, Exchange, CompareExchange, Combine };
enum class Reach : std::uint8_t { Invocation, Subgroup, Workgroup };
enum class SharedMemory : std::uint8_t { Workgroup, Buffer, Image };

// Registers are numbered in units of four bytes for each lane. Register 0 reads as zero, and stands for no operand.
using Register = std::uint32_t;
inline constexpr Register scratch_register = 2;
inline constexpr Register first_free_register = 4;

struct Step {
  StepKind kind = StepKind::Nothing;
  ScalarType type = ScalarType::Bool;  // of the result, or of the value that is stored or switched on
  std::uint8_t variant = 0;
  bool physical = false;
  bool keeps_inactive = false;  // inactive lanes may still need what the result register holds
  WorldOp world_op = WorldOp::Input;
  Register result = 0;
  std::array<Register, 4> operands{};
  std::uint32_t x = 0;
  std::uint32_t y = 0;
  spirv::Handle source = spirv::no_instruction;
  Kernel kernel;
};

// Blocks lie in structured order: a merge or continue block comes after all that must reconverge there.
struct Block {
  std::uint32_t first_step = 0;
  std::uint64_t cost = 0;  // in fuel, for 64 lanes
};

struct Edge {
  std::uint32_t target = 0;
  std::uint32_t first_move = 0;  // the steps that set the target's phis
  std::uint32_t end_move = 0;
};

struct SwitchCase {
  std::uint64_t value = 0;
  std::uint32_t edge = 0;
};

struct Function {
  std::uint32_t first_block = 0;
  std::uint32_t end_block = 0;
};

enum class RegionKind : std::uint8_t { Invocation, Workgroup, PushConstants, Buffer, Image, Unbound };

// A variable in memory, or one descriptor.
struct Region {
  static constexpr std::uint32_t size_extent = 3;

  RegionKind kind = RegionKind::Unbound;
  bool writable = true;
  bool written = false;  // some step names it as its destination
  spirv::Id variable = 0;
  std::uint32_t binding = 0;               // an index into Interface::bindings
  std::array<std::uint32_t, 4> extents{};  // an image's three, then the size in bytes

  [[nodiscard]] std::uint32_t size() const { return extents[size_extent]; }
};

struct Constant {
  Register place = 0;
  bool wide = false;
  std::uint64_t bits = 0;
};

struct Program {
  std::array<std::uint32_t, 3> local_size{};
  std::vector<Step> steps;
  std::vector<Block> blocks;
  std::vector<Edge> edges;
  std::vector<std::vector<SwitchCase>> cases;  // each sorted by value
  std::vector<Function> functions;             // the first sets up the variables and calls the entry point
  std::vector<Region> regions;
  std::vector<Constant> constants;
  Register registers = first_free_register;
  std::uint32_t narrowest_access = 4;  // to memory that invocations share, in bytes
  bool writes_any_region = false;      // through a pointer whose region is not constant

  [[nodiscard]] std::uint32_t invocations() const { return local_size[0] * local_size[1] * local_size[2]; }
};

// A Bool takes a word.
constexpr std::uint32_t bytes_in_memory(ScalarType type) {
  if (type == ScalarType::Int8) return 1;
  if (type == ScalarType::Int16 || type == ScalarType::Float16) return 2;
  return is_wide(type) ? 8 : 4;
}

constexpr std::int64_t sign_extended(std::uint64_t bits, ScalarType type) {
  const std::uint32_t spare = 64 - 8 * bytes_in_memory(type);
  return static_cast<std::int64_t>(bits << spare) >> spare;
}

// What an Index step gives for one lane.
constexpr std::uint64_t indexed(std::uint64_t base, std::int64_t index, std::uint32_t stride, std::uint32_t count,
                                bool physical) {
  const auto steps = static_cast<std::uint64_t>(index);
  const bool inside = count == 0 || steps < count;
  const std::uint64_t sum = base + steps * stride;
  if (physical) return inside ? sum : 0;
  return inside && base != nowhere && index == static_cast<std::int32_t>(index) && sum < nowhere ? sum : nowhere;
}

// Such as "OpLoad %12 at word 80".
std::string describe(const spirv::Module& module, spirv::Handle instruction);

}  // namespace lockstep::machine
