// Hidden arguments are laid out as in LLVM's "User Guide for AMDGPU Backend", and the packet as HSA's
// hsa_kernel_dispatch_packet_t.
#include "oracles/case/kernel_launch.hpp"

#include <algorithm>
#include <utility>

namespace lockstep {
namespace {

using rdna::UserData;

constexpr std::uint64_t scratch_address = 0x30'0000'0000;

constexpr std::uint32_t low(std::uint64_t value) { return static_cast<std::uint32_t>(value); }
constexpr std::uint32_t high(std::uint64_t value) { return static_cast<std::uint32_t>(value >> 32); }

std::size_t hidden_bytes(const rdna::Kernel& kernel) { return kernel.hidden_grid_sizes ? 256 : 56; }

// Without metadata there is only the descriptor's total, and what that has beyond the caller's must be the hidden
// block.
Status check_argument_bytes(const rdna::Kernel& kernel, std::size_t given) {
  if (kernel.argument_bytes == given || kernel.argument_bytes == 0) return {};
  std::uint32_t declared = 0;
  for (const rdna::KernelArgument& each : kernel.arguments) declared = std::max(declared, each.offset + each.size);
  if (kernel.arguments.empty() ? kernel.argument_bytes == round_up(given, 8) + hidden_bytes(kernel)
                               : declared == given) {
    return {};
  }
  return bad_input("kernel '{}' declares {} bytes of arguments, but is given {}", kernel.name,
                   kernel.arguments.empty() ? kernel.argument_bytes : declared, given);
}

// The pointers for printf, host calls and device-side queues stay null.
Bytes argument_block(const rdna::Kernel& kernel, const KernelLaunch& launch) {
  Bytes block = launch.arguments;
  if (kernel.argument_bytes <= block.size()) return block;
  const std::size_t start = round_up(block.size(), 8);
  block.resize(start + hidden_bytes(kernel));
  const std::span hidden = std::span(block).subspan(start);
  store(hidden, kernel.hidden_grid_sizes ? 40 : 0, launch.global_offset);
  if (!kernel.hidden_grid_sizes) return block;
  store(hidden, 0, launch.groups);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    store(hidden, 12 + 2 * axis, static_cast<std::uint16_t>(launch.threads[axis]));
  }
  store(hidden, 64, launch.dimensions);
  store(hidden, 120, launch.extra_lds_bytes);
  return block;
}

Bytes dispatch_packet(const Launch& state, const KernelLaunch& launch) {
  constexpr std::uint16_t kernel_dispatch = 2;
  Bytes packet(64);
  store(packet, 0, kernel_dispatch);
  store(packet, 2, launch.dimensions);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    store(packet, 4 + 2 * axis, static_cast<std::uint16_t>(launch.threads[axis]));
    store(packet, 12 + 4 * axis, launch.threads[axis] * launch.groups[axis]);
  }
  store(packet, 24, state.scratch_bytes);
  store(packet, 28, state.lds_bytes);
  store(packet, 40, launch.argument_address);
  return packet;
}

// Of amd_queue_t, kernels read only the apertures.
Bytes queue() {
  Bytes bytes(256);
  store(bytes, 64, high(shared_aperture));
  store(bytes, 68, high(private_aperture));
  return bytes;
}

std::uint64_t scratch_size(const Launch& launch) { return launch.scratch_bytes_per_group() * launch.group_count(); }

// Dwords interleaved by lane, without a range check. The kernel adds its wave's offset to the base.
Words scratch_descriptor(const Launch& launch) {
  constexpr std::uint32_t swizzle = 1U << 31;
  constexpr std::uint32_t select_xyzw = 0xfac;
  constexpr std::uint32_t format_32_uint = 20 << 12;
  constexpr std::uint32_t add_thread_id = 1 << 23;
  constexpr std::uint32_t resource_level = 1 << 24;
  constexpr std::uint32_t check_only_for_empty = 2 << 28;
  const std::uint32_t index_stride = (launch.wave_size == 32 ? 2 : 3) << 21;
  return {low(scratch_address), high(scratch_address) | swizzle, low(scratch_size(launch)),
          select_xyzw | format_32_uint | index_stride | add_thread_id | resource_level | check_only_for_empty};
}

void add_region(ProgramCase& test, Region region, Contents contents) {
  test.shader.regions.push_back(std::move(region));
  test.inputs.front().contents.push_back(std::move(contents));
}

// Maps `bytes` at `next`, padded to a cache line for widened scalar loads, and returns where.
std::uint64_t place(ProgramCase& test, const char* name, const Bytes& bytes, std::uint64_t& next) {
  const std::uint64_t size = round_up(std::max<std::size_t>(bytes.size(), 1), 64);
  Contents contents;
  contents.words = to_words(bytes);
  while (!contents.words.empty() && contents.words.back() == 0) contents.words.pop_back();
  add_region(test, {name, next, size}, std::move(contents));
  return std::exchange(next, next + size);
}

Words pointer(std::uint64_t address) { return {low(address), high(address)}; }

Words user_data(UserData data, const KernelLaunch& launch, ProgramCase& test, std::uint64_t& next) {
  const Launch& state = test.shader.launch;
  switch (data) {
    case UserData::ScratchDescriptor: return state.scratch_bytes != 0 ? scratch_descriptor(state) : Words(4);
    case UserData::DispatchPacket: return pointer(place(test, "dispatch", dispatch_packet(state, launch), next));
    case UserData::Queue: return pointer(place(test, "queue", queue(), next));
    case UserData::Arguments: return pointer(launch.argument_address);
    case UserData::DispatchId: return {0, 0};
    case UserData::FlatScratch: return pointer(state.scratch_bytes != 0 ? scratch_address : 0);
    case UserData::ScratchSize: return {state.scratch_bytes};
  }
  return {};
}

}  // namespace

Result<ProgramCase> launch_kernel(const rdna::Kernel& kernel, KernelLaunch launch) {
  ProgramCase test;
  test.name = kernel.name;
  test.shader = {kernel.code, kernel.code_address, kernel.launch, {}};
  Launch& state = test.shader.launch;
  state.threads = launch.threads;
  state.groups = launch.groups;
  state.lds_bytes += launch.extra_lds_bytes;
  test.inputs.emplace_back();
  for (KernelBuffer& buffer : launch.buffers) add_region(test, std::move(buffer.region), std::move(buffer.contents));

  LOCKSTEP_TRY(check_argument_bytes(kernel, launch.arguments.size()));
  std::uint64_t next = launch.argument_address;
  place(test, "arguments", argument_block(kernel, launch), next);
  auto sgpr = state.user_sgprs.begin();
  for (const UserData data : kernel.user_data) sgpr = std::ranges::copy(user_data(data, launch, test, next), sgpr).out;
  if (state.scratch_bytes != 0) add_region(test, {"scratch", scratch_address, scratch_size(state), true}, {});
  for (const rdna::Segment& segment : kernel.image) {
    add_region(test, {segment.name, segment.address, segment.words.size() * 4}, {segment.words, std::nullopt, 0});
  }
  LOCKSTEP_TRY(validate(test.shader));
  return test;
}

}  // namespace lockstep
