#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "gpu_exec/host.hpp"
#include "recompiler/rdna/opcode.hpp"

namespace lockstep::lab {

// How far the lab gets with an opcode, from worst to best.
enum class Reach : std::uint8_t {
  Mismatch,
  NotInterpreted,
  NotRecompiled,
  Inconclusive,
  Agrees,  // but goes on agreeing when the recompiler gets the instruction wrong
  Judged,  // and goes red then
};

std::string_view name_of(Reach reach);

struct Coverage {
  Reach reach = Reach::NotInterpreted;
  std::string reason;  // one line, if there is no agreement
};

struct CoverageOptions {
  std::uint64_t seed = 1;
  std::uint64_t rounds = 8;  // sweeps that must not mismatch; more follow, up to a limit, while none has gone red
};

// Sweeps the opcode through our interpreter and our recompiler.
Coverage measure_coverage(rdna::Opcode opcode, Host& host, const CoverageOptions& options);

}  // namespace lockstep::lab
