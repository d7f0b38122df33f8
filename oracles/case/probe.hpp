#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "oracles/case/program_case.hpp"

// Probes: one workgroup that reads four words for each lane and writes sixteen, as AnyPS5's hardware oracle does.
// Each case made here has one input set, and its output region is prefilled with 0xEE.
namespace lockstep {

inline constexpr std::size_t probe_input_region = 0;
inline constexpr std::size_t probe_output_region = 1;
inline constexpr std::uint64_t probe_output_bytes = 64;  // for each lane

using Row = std::array<std::uint32_t, 4>;

struct RowSettings {
  std::uint32_t wave_size = 32;
  std::uint32_t lds_bytes = 4096;
  FloatMode mode;
  Bytes extra;  // placed after the rows
};

// Four unsigned integers on each non-blank line. Errors name the line.
Result<std::vector<Row>> parse_rows(std::string_view text);

// Wraps assembly text so that each lane has its row in v4 to v7 and stores v10 to v25. Rows are padded with zeros to
// whole waves; at most 1024 fit. Assembly errors carry the body's own line numbers.
Result<ProgramCase> probe_from_rows(std::string_view body, std::span<const Row> rows, const RowSettings& settings);
// The same for a body that is machine code already.
Result<ProgramCase> probe_from_body(const Words& body, std::span<const Row> rows, const RowSettings& settings);

// The word of that probe's code at which the body starts.
std::size_t probe_body_start();

// A body with the wrapper's prologue and epilogue round it.
Words wrap_body(const Words& body);
// Nothing, if the code has another prologue or epilogue.
std::optional<Words> body_in_wrapper(const Words& code);

struct ProbeAddresses {
  std::uint64_t code = 0x10'0000'0000;
  std::uint64_t data = 0x20'0000'0000;  // a multiple of 4096
};

// Launches whole code, whose two user SGPRs are to hold the address of the arguments.
Result<ProgramCase> probe_from_code(const Words& code, const Launch& launch, const Bytes& input,
                                    const ProbeAddresses& addresses = {});

// Launches kernel probe(in, out) of an AMDGPU code object, hand-written or compiled by clang.
Result<ProgramCase> probe_from_code_object(std::span<const std::uint8_t> elf, std::uint32_t threads,
                                           const Bytes& input);

}  // namespace lockstep
