#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>

#include "fuzz/programs/forms.hpp"
#include "recompiler/shader.hpp"

namespace lockstep::fuzz {

// What generated programs, sweeps and mutants may use, for a subject that accepts less than everything. Whatever it
// leaves on draws the same choices as the default does.
struct Repertoire {
  // These are never drawn, and occur only if they are plain or supporting.
  std::set<rdna::Opcode> refused;
  std::optional<std::uint32_t> wave_size;
  std::uint32_t most_threads = 1024;  // in a group; one wave is always allowed
  bool partial_waves = true;
  bool several_groups = true;  // and with them, the group id
  bool float_modes = true;     // any but the usual one, at launch or later
  bool modifiers = true;
  bool sdwa = true;
  bool dpp = true;
  bool masks_as_data = true;
  bool misaligned = true;
  bool irreducible_flow = true;
  bool far_branches = true;
  bool several_ends = true;

  // The frame. It needs one of the first two.
  bool buffer_frame = true;
  bool global_frame = true;
  bool wide_frame = true;          // four words to a load or store
  bool fused_frame = true;         // three-operand opcodes and signed compares
  bool frame_reads_masks = true;   // SCC and the words of masks are stored as numbers, not lane by lane
  bool scalars_by_address = true;  // with neither of these, the scalars start as constants
  bool scalars_by_descriptor = true;
  bool group_size_word = true;  // without it, waves do not know their index

  bool denormal_modes = true;
  bool rounding_modes = true;
  bool ieee_mode = true;
  bool no_dx10_clamp = true;
  bool fp16_overflow = true;

  bool status_operands = true;  // SCC, VCCZ, EXECZ and null as sources, where masks are data
  bool scc_of_masks = true;     // SCC is read after logic on masks has set it
  bool mask_logic = true;
  bool mask_spills = true;
  bool lane_counts = true;
  bool lane_selects = true;  // the lane of a read or write is in an SGPR
  bool lds_exchanges = true;

  bool divergent_ifs = true;
  bool uniform_ifs = true;
  bool divergent_loops = true;
  bool uniform_loops = true;
  bool vcc_branches = true;
  bool exec_compares = true;  // v_cmpx opens an if
  bool loop_breaks = true;
  bool nested_flow = true;
  bool calls = true;
  bool long_routines = true;  // too long to copy for each call
  bool stacked_links = true;  // return addresses wait in scratch
  bool mode_changes = true;
  bool varying_modes = true;  // the mode at an instruction depends on data, or on the path to it

  bool address_detours = true;  // offsets pass through logic, shifts, products and bounds
  bool lds = true;
  bool lds_overruns = true;
  bool large_lds = true;  // up to 64 KiB, used at its far end
  bool scratch = true;
  bool flat_apertures = true;     // flat addresses reach LDS and scratch
  bool aperture_register = true;  // their high words come from SH_MEM_BASES
  bool built_descriptors = true;  // else one raw V# in user SGPRs serves, and the next six are moot
  bool buffer_bounds = true;      // some accesses are past the end, and any bounds mode occurs
  bool structured_buffers = true;
  bool any_strides = true;  // other than 32 bytes
  bool swizzled_buffers = true;
  bool buffer_formats = true;  // other than 32_FLOAT
  bool channel_selects = true;

  std::map<rdna::Opcode, Forms> refused_forms;
  std::set<rdna::Opcode> refused_in_wave32;  // never drawn for programs with such waves
  // Refused on any operands, yet accepted in the code that holds a program together, as logic on lane masks may be.
  std::set<rdna::Opcode> supporting;
  std::uint32_t most_statements = 34;
  std::optional<std::uint32_t> most_memory_instructions;  // not counting LDS

  bool operator==(const Repertoire&) const = default;

  [[nodiscard]] bool has(rdna::Opcode opcode) const { return !refused.contains(opcode); }
  [[nodiscard]] bool may_occur(rdna::Opcode opcode) const;
  [[nodiscard]] bool has_forms_of(const rdna::Instruction& instruction) const;
  [[nodiscard]] bool admits(const rdna::Instruction& instruction) const {
    return has(instruction.opcode) && has_forms_of(instruction);
  }
  // The feature, and the opcodes that the frame needs for it.
  [[nodiscard]] bool has_fused_frame() const;
  [[nodiscard]] bool has_lds() const;
  [[nodiscard]] bool has_scratch() const;
  // With the usual value in each field that may not vary.
  [[nodiscard]] FloatMode nearest(FloatMode mode) const;
  // As far as its launch and each instruction by itself show.
  [[nodiscard]] bool admits(const Shader& shader) const;
};

// The few opcodes that the plainest frame is made of. They occur whether they are refused or not.
bool is_plain(rdna::Opcode opcode);

}  // namespace lockstep::fuzz
