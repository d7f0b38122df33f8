#pragma once

#include "recompiler/translate/wave.hpp"

namespace lockstep::translate {

// The register at a distance from a named one. The distance is the same in every lane, but need not be constant: then
// each register that it could reach is tested for. Past the end of its file, a read gives the file's first register
// and a write is dropped.
class RelativeRegister {
 public:
  // With no distance, this is `base` itself.
  RelativeRegister(Wave& wave, Operand base, Expr distance = {});

  [[nodiscard]] Expr read(unsigned index = 0) const;
  void write(Expr dword, Expr enabled, unsigned index = 0) const;

 private:
  Wave& wave_;
  Operand base_;
  Expr distance_;
};

// What M0 adds to the registers of an instruction. Each is absent where it adds nothing.
struct Distances {
  Expr source;
  Expr destination;
};
Distances relative_distances(Wave& wave, rdna::Opcode opcode);

// s_movrels, s_movreld and s_movrelsd_2.
void lower_scalar_relative_move(Wave& wave, const rdna::Instruction& instruction);

}  // namespace lockstep::translate
