#pragma once

#include <span>
#include <string_view>

#include "oracles/interpreter/addressing.hpp"

// The read-modify-write operations, which DS, vector and scalar instructions share.
namespace lockstep::interp {

struct AtomicOperands {
  u64 m = 0;  // the value in memory
  u64 a = 0;
  u64 b = 0;
  unsigned width = 32;
  soft::Env env;
};

struct Atomic {
  std::string_view name;      // after "atomic_"; empty where only DS has the operation
  std::string_view lds_name;  // after "ds_"; empty where DS lacks it
  char lds_type = 'b';
  Update kind = Update::Ordered;
  u64 (*update)(const AtomicOperands&) = nullptr;
  bool takes_second = false;
};

// An operation at one of its widths. Semantics::variant holds its number.
struct AtomicVariant {
  const Atomic* atomic = nullptr;
  unsigned width = 32;
};
std::span<const AtomicVariant> atomic_variants();

// One application of an operation.
struct AtomicRequest {
  Cell cell;
  unsigned lane = 0;
  Marked a;
  Marked b;
  Marked old;  // the result, if one is asked for
};

// Applies the instruction's operation. Hardware may take the requests in any order.
void perform_atomics(Dispatch& dispatch, const Wave& wave, const Step& step, std::span<AtomicRequest> requests,
                     bool returns);

}  // namespace lockstep::interp
