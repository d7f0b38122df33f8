#pragma once

#include <map>
#include <vector>

#include "fuzz/reduce/frame.hpp"

// Where a candidate's registers and memory go in the wrapper of hw_oracle.py.
namespace lockstep::exporting {

using fuzz::shrink::Candidate;
using fuzz::shrink::Column;
using rdna::Operand;

struct Renamed {
  std::map<Operand, Operand> names;  // VCC, EXEC, M0 and SCC keep theirs, and are not here
  Words code;

  [[nodiscard]] Operand operator[](Operand name) const { return names.contains(name) ? names.at(name) : name; }
};

// Into s8 to s47 and v26 to v127. Neighbours stay neighbours, and SGPRs keep their alignment.
Result<Renamed> rename_registers(const Candidate& candidate);

// The wrapper's only memory is its input, whose address differs from run to run. So regions go behind the rows, and
// a pointer is stored as an offset, to which the body adds s[4:5].
struct Relocated {
  std::vector<Column> inputs;
  std::vector<Operand> pointers;                // the first register of each
  std::map<std::size_t, std::uint64_t> places;  // of the regions that are pointed at, in bytes from s[4:5]
  Bytes extra;
};

// `lanes` counts the threads of whole waves.
Result<Relocated> relocate_memory(const Candidate& candidate, std::size_t lanes);

// Whether it reaches memory other than LDS.
bool accesses_memory(const fuzz::shrink::Line& line);

}  // namespace lockstep::exporting
