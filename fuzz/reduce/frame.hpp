#pragma once

#include <optional>
#include <vector>

#include "fuzz/reduce/registers.hpp"
#include "oracles/interpreter/interpreter.hpp"

namespace lockstep::fuzz::shrink {

// What one register starts with.
struct Column {
  Operand name = 0;
  Words values;            // one for each thread
  bool constant = false;   // a scalar that the prologue sets from a literal, the first value
  bool lane_mask = false;  // only while building: each value is the thread's bit of the mask that starts here

  bool operator==(const Column&) const = default;
};

enum class FrameStyle : std::uint8_t {
  Standard,
  // Does only what compiled shaders do, for a subject that refuses the standard frame or gets it wrong. The tables are
  // behind descriptors, lane masks come from compares, and only VGPRs are stored: a scalar that nothing reads may be
  // wrong for a reason of its own.
  Modest,
};

// The prologue and epilogue. One loads registers from a table and the other stores registers to a table;
// neither computes anything but a thread's place in them.
struct Frame {
  std::vector<Column> inputs;
  std::vector<Operand> outputs;
  FrameStyle style = FrameStyle::Standard;

  bool operator==(const Frame&) const = default;
};

// A program under reduction.
struct Candidate {
  ProgramCase base;  // without code, and without the frame's regions
  Listing body;
  std::optional<Frame> frame;  // with one, there is one input set, and one group of threads along x
  // It must keep to a runner's wrapper, which is then not part of the body. A framed one is checked as as_row_probe()
  // makes it; build() serves only the interpreter's snapshots.
  bool wrapped = false;

  [[nodiscard]] Candidate with_body(Listing other) const { return {base, std::move(other), frame, wrapped}; }
  [[nodiscard]] Launch& launch() { return base.shader.launch; }
  [[nodiscard]] const Launch& launch() const { return base.shader.launch; }
};

struct Built {
  ProgramCase program;
  std::size_t body_start = 0;  // in words
};

// The frame with one column of bits for each lane mask, in place of its words. Nothing, if the body also uses such a
// register as a number: either way of loading it might then be what fails.
std::optional<Frame> with_lane_masks(const Candidate& candidate);

// Nothing, if it is not a valid shader or leaves the frame no registers.
std::optional<Built> build(const Candidate& candidate);

// A moment of the run on the first input set.
struct Moment {
  std::size_t line = 0;
  std::uint64_t group = 0;
  std::uint64_t visit = 0;  // of each wave to the line; its last, if it makes fewer
};

// The lines from the moment's up to `end`, framed: every register that they touch starts as the interpreter saw it at
// that moment, and every one that they write and leave defined is stored. Waves that never get there are left out.
std::optional<Candidate> cut(const Candidate& candidate, const Moment& from, std::size_t end, FrameStyle style,
                             const interp::Options& options);

// Makes these registers start as they are when `source` first reaches `line`. Both candidates have a frame.
bool take_values(Candidate& candidate, const Registers& registers, const Candidate& source, std::size_t line,
                 const interp::Options& options);

// The frame with no body, storing all that it loads. If this fails, the body is not to blame.
Candidate bare_frame(Candidate candidate);

// Keeps the threads from `first` to `end`.
void keep_threads(Candidate& candidate, std::size_t first, std::size_t end);

}  // namespace lockstep::fuzz::shrink
