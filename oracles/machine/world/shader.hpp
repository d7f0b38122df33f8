#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "oracles/machine/float_profile.hpp"
#include "oracles/machine/world/world.hpp"
#include "recompiler/spirv/module.hpp"

// Runs a vertex, fragment or compute module in a World: one workgroup, or 16 vertices, or 4 quads.
//
// What SPIR-V leaves undefined does not end such a run. The value is a fixed function of the operands (0 for OpUndef
// and uninitialised memory, the IEEE result for Pow of a negative number), and carries a mark into the effects.
namespace lockstep::machine {

enum class Stage : std::uint8_t { Vertex, Fragment, Compute };

struct Specialization {
  std::uint32_t id = 0;  // the SpecId
  ScalarType type = ScalarType::Int32;
  std::uint64_t bits = 0;
};

struct ShaderOptions {
  std::string entry_point;  // if empty, "main", or else the first
  std::uint32_t subgroup_size = 32;
  FloatProfile profile;
  std::vector<Specialization> specializations;  // other constants keep their defaults
};

// The final value of a word that a run wrote. A 64-bit scalar gives two, the low one first. Where one run has an effect
// and another has none, the other left World::word() in memory, 0 in Discard, and an undefined 0 in an output.
struct Effect {
  Place place;
  ScalarType type = ScalarType::Int32;  // of the last store
  std::uint32_t bits = 0;
  bool undefined = false;  // also for an output that was never written
  bool high_half = false;  // of a 64-bit scalar
};

// What one invocation gave a comparison, or one component of it. Only the first few of each are kept.
struct Comparison {
  spirv::Handle instruction = spirv::no_instruction;
  spv::Op opcode = spv::Op::OpNop;  // for OpSwitch, `left` is the selector and `right` is 0
  ScalarType type = ScalarType::Int32;
  std::uint32_t component = 0;
  std::uint32_t invocation = 0;
  std::uint64_t left = 0;
  std::uint64_t right = 0;
};

// Undefined behaviour that the run went on from, in a fixed way. A real host may do otherwise from there.
struct Doubt {
  std::string kind;  // "undefined-value" (in a branch or an address), "out-of-bounds" or "race"
  std::string text;  // names the instruction and the invocation
};

enum class Ending : std::uint8_t { Finished, Undefined, OutOfFuel };

struct ShaderRun {
  Ending ending = Ending::Finished;     // Undefined: OpUnreachable, or a divergent barrier
  std::string reason;                   // unless Finished
  std::vector<Doubt> doubts;            // the first of each kind
  std::vector<Effect> effects;          // sorted by place; so far, unless Finished
  std::vector<World::Word> reads;       // of the world, each once, in order
  std::vector<spirv::Id> blocks;        // the labels that an invocation other than a helper reached, each once
  std::vector<Comparison> comparisons;  // in order
  std::uint64_t fuel_used = 0;
};

// A module that is loaded once and run in many worlds, by one thread at a time.
class Shader {
 public:
  // The module must outlive the shader. Other stages and unknown instructions are Unsupported, by name.
  static Result<Shader> load(const spirv::Module& module, const ShaderOptions& options = {});
  Shader(Shader&&) noexcept;
  Shader& operator=(Shader&&) noexcept;
  ~Shader();

  [[nodiscard]] Stage stage() const;
  [[nodiscard]] std::array<std::uint32_t, 3> local_size() const;
  // The module's specialization constants, as loaded. Other values need another load.
  [[nodiscard]] const std::vector<Specialization>& specializations() const;
  // The labels of the blocks that a path from the entry point leads to.
  [[nodiscard]] const std::vector<spirv::Id>& blocks() const;

  // A unit of fuel is about one scalar operation on 64 invocations.
  ShaderRun run(World& world, std::uint64_t fuel = 5'000'000);

 private:
  struct State;
  explicit Shader(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace lockstep::machine
