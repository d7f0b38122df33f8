#pragma once

#include <array>

#include "oracles/interpreter/dispatch.hpp"
#include "oracles/interpreter/semantics.hpp"

namespace lockstep::interp {

struct BufferDescriptor {
  u64 base = 0;
  u64 stride = 0;
  u64 records = 0;
  bool swizzled = false;
};

// The first three words, which are all that a scalar load reads.
BufferDescriptor read_buffer_descriptor(const Wave& wave, Operand first);

// Where one piece of an access lands. Out of bounds there is no memory: reads give zero and writes are dropped.
struct Target {
  TrackedMemory* memory = nullptr;
  std::size_t offset = 0;
  u64 address = 0;
  bool doubtful = false;  // partly in bounds, where descriptions of the hardware disagree
};

// Stops the run at an address that is misaligned or not mapped.
Target global_target(Dispatch& dispatch, u64 address, unsigned bytes);

// The addresses of a GLOBAL, FLAT, MUBUF or DS instruction. All are read at once, before any register is written.
class Addresses {
 public:
  Addresses(Dispatch& dispatch, const Wave& wave, const Step& step);

  [[nodiscard]] u64 lanes() const { return lanes_; }
  // The piece of 1, 2 or 4 bytes that lies `displacement` bytes after the lane's address.
  [[nodiscard]] Target target(unsigned lane, u64 displacement, unsigned bytes) const;

 private:
  void read_global(const Wave& wave, const Step& step);
  void read_buffer(const Wave& wave, const Step& step);
  [[nodiscard]] Target buffer_target(unsigned lane, u64 offset, unsigned bytes) const;
  [[nodiscard]] Target lds_target(u64 offset, unsigned bytes) const;

  Dispatch& dispatch_;
  rdna::Format format_;
  u64 lanes_;
  std::array<u64, max_lanes> offsets_{};  // for global memory, whole addresses
  std::array<u32, max_lanes> indices_{};
  BufferDescriptor buffer_;
  u64 bounds_mode_ = 0;
};

}  // namespace lockstep::interp
