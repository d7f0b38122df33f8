#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "oracles/case/program_case.hpp"

// The truth: what RDNA hardware would leave in memory. It shares only the opcode table and the decoder with the
// recompiler, so that the two cannot agree on a mistake.
namespace lockstep::interp {

enum class Ending : std::uint8_t {
  Finished,
  OutOfFuel,
  Unsupported,  // an instruction that is not implemented, by name and offset
  Malformed,    // words that are no instruction, or control that leaves the code
  Undefined,    // an open value decided a branch or an address, or an access left mapped memory
};

struct Writer {
  std::uint64_t group = 0;
  std::uint32_t wave = 0;
  std::uint32_t lane = 0;
  std::size_t instruction = 0;  // word index
};

struct Outcome {
  Ending ending = Ending::Finished;
  std::string reason;
  Memory memory;
  // For each word of each region, the bits that hardware leaves open: from uninitialised registers or LDS, or a race.
  std::vector<Words> open;
  std::uint64_t stored_words = 0;  // stores and atomics to memory, counted for each lane
  // Branch instructions (taken or not) and barriers, summed over the waves of the workgroup that ran most.
  std::uint64_t control_steps = 0;
  std::optional<Writer> watched_writer;   // the last to write Options::watch
  std::optional<std::uint64_t> unmapped;  // the address, if the run ended at one outside every region
  // A faithful module then does the same, and a checking host reports it.
  bool raced = false;
  bool read_open_lds = false;
};

struct Options {
  std::uint64_t fuel = 2'000'000;      // instructions for each wave
  std::optional<std::uint64_t> watch;  // the address of a word
};

// The shader has passed validate().
Outcome run(const Shader& shader, Memory memory, const Options& options = {});

}  // namespace lockstep::interp
