#pragma once

#include <cstdint>

#include "recompiler/ir/op_info.hpp"
#include "recompiler/translate/bits.hpp"

namespace lockstep::translate {

// Where one piece of an access goes, and whether it happens.
struct Location {
  Expr address;  // a U64 in memory and a U32 in LDS
  Expr enabled;
  Expr step = {};  // where lanes are interleaved: the bytes from one dword of a lane to its next

  [[nodiscard]] ir::Builder& builder() const { return *address.builder; }
  [[nodiscard]] bool in_lds() const { return bit_width(address) == 32; }
  [[nodiscard]] Expr dword_step() const { return step.exists() ? step : builder().u32(4); }
  [[nodiscard]] Location only_if(Expr condition) const { return {address, enabled & condition, step}; }
};

inline Expr displaced(Expr address, std::int64_t bytes) { return bytes == 0 ? address : address + bytes; }

inline std::int64_t signed_offset(std::uint32_t raw, unsigned width) {
  return static_cast<std::int32_t>(raw << (32 - width)) >> (32 - width);
}

// One to four bytes at any address. A load zero-extends them.
inline Expr load_bytes(const Location& from, unsigned bytes) {
  return from.builder().emit(from.in_lds() ? ir::Op::LoadSharedBytes : ir::Op::LoadGlobalBytes,
                             {from.address, from.dword_step(), from.enabled}, bytes);
}

// `among_others` if the instruction stores more dwords than this one.
inline void store_bytes(const Location& to, unsigned bytes, Expr data, bool among_others) {
  to.builder().emit(to.in_lds() ? ir::Op::StoreSharedBytes : ir::Op::StoreGlobalBytes,
                    {to.address, to.dword_step(), data, to.enabled},
                    among_others && bytes == 4 ? ir::one_of_several_dwords : bytes);
}

}  // namespace lockstep::translate
