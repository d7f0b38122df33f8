// Every opcode of gfx1013, as RDNA_OP(mnemonic, format, code, result, (sources), effects). OpcodeInfo explains the
// columns, and the tests hold each row against LLVM.
#include "recompiler/rdna/opcodes/compare.inc"
#include "recompiler/rdna/opcodes/graphics.inc"
#include "recompiler/rdna/opcodes/memory.inc"
#include "recompiler/rdna/opcodes/scalar.inc"
#include "recompiler/rdna/opcodes/vector.inc"
