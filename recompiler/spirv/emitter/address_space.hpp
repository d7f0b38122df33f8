#pragma once

#include "recompiler/spirv/emitter/writer.hpp"

namespace lockstep::spirv::emitter {

// Global memory or LDS as an array of dwords, and the accesses to it. An access takes a guest address and a predicate,
// which is 0 where it always holds.
struct AddressSpace {
  Id dwords = 0;
  Id qwords = 0;  // the same buffer again, for 64-bit atomics
  spv::StorageClass storage = spv::StorageClass::StorageBuffer;
  spv::Scope scope = spv::Scope::Device;
  Id translate = 0;  // global memory: the function from an address to its index, or to 0 outside every region
  std::uint32_t lds_words = 0;  // for each group
  Id lds_base = 0;              // where LDS is in a buffer: the index at which this group's part starts

  [[nodiscard]] bool is_lds() const { return lds_words != 0; }
};

class Access {
 public:
  // Of the dword that holds the address.
  Access(FunctionWriter& code, const AddressSpace& space, Id address, Id predicate);

  Id load();
  void store(Id data);
  // Other lanes may be storing the neighbouring bytes, so these two are atomic.
  Id load_part();
  void store_part(Id data, Id mask);
  void store_among_parts(Id data);

  // Each gives the old value, a U32 or U64. `helper` gives the new one from the old, `a` and `b`.
  Id atomic(ir::AtomicOp op, ir::Type type, Id data, Id comparand);
  Id update(Id helper, ir::Type type, Id a, Id b);

 private:
  Selection begin_if_inside();
  Id pointer(ir::Type type = ir::Type::U32);
  Id read(bool atomically);
  Id scope() { return code_.u32(literal(space_.scope)); }
  Id relaxed() { return code_.u32(literal(spv::MemorySemanticsMask::MaskNone)); }

  FunctionWriter& code_;
  const AddressSpace& space_;
  Id index_ = 0;
  Id inside_ = 0;  // for LDS; in global memory, index 0 says otherwise
};

// How much of a dword an access to a few bytes may cover. Skewed dwords need not start at a multiple of four.
enum class Reach : std::uint8_t { OneDword, TwoDwords, SkewedDwords };

// The IR's operations on bytes, for addresses that are not seen to be whole dwords.
struct ByteRun {
  Id address = 0;
  Id step = 0;
  Id predicate = 0;
  std::uint32_t bytes = 0;
  Reach reach = Reach::TwoDwords;
};
Id load_bytes(FunctionWriter& code, const AddressSpace& space, const ByteRun& run);
void store_bytes(FunctionWriter& code, const AddressSpace& space, const ByteRun& run, Id data);

}  // namespace lockstep::spirv::emitter
