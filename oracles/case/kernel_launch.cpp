// Hidden arguments are laid out as in LLVM's "User Guide for AMDGPU Backend", and the packet as HSA's
// hsa_kernel_dispatch_packet_t.
#include "oracles/case/kernel_launch.hpp"

#include <algorithm>
#include <utility>

namespace lockstep {
namespace {

using rdna::UserData;

constexpr std::size_t packet_bytes = 64;
constexpr std::size_t queue_bytes = 256;

std::uint16_t dimensions_of(const KernelLaunch& launch) {
  std::uint16_t count = 3;
  while (count > 1 && launch.threads[count - 1] == 1 && launch.groups[count - 1] == 1) --count;
  return count;
}

// The descriptor gives only the total, so what it has beyond the caller's arguments must be a known hidden block.
Result<Bytes> argument_block(const rdna::Kernel& kernel, const KernelLaunch& launch) {
  Bytes block = launch.arguments;
  if (kernel.argument_bytes == block.size() || kernel.argument_bytes == 0) return block;
  const std::size_t hidden = round_up(block.size(), 8);
  if (kernel.argument_bytes != hidden + (kernel.hidden_grid_sizes ? 256 : 56)) {
    return bad_input("kernel '{}' declares {} bytes of arguments, but is given {}", kernel.name, kernel.argument_bytes,
                     block.size());
  }
  block.resize(kernel.argument_bytes);
  if (!kernel.hidden_grid_sizes) return block;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    store(block, hidden + 4 * axis, launch.groups[axis]);
    store(block, hidden + 12 + 2 * axis, static_cast<std::uint16_t>(launch.threads[axis]));
  }
  store(block, hidden + 64, dimensions_of(launch));
  return block;
}

Bytes dispatch_packet(const rdna::Kernel& kernel, const KernelLaunch& launch) {
  constexpr std::uint16_t kernel_dispatch = 2;
  Bytes packet(packet_bytes);
  store(packet, 0, kernel_dispatch);
  store(packet, 2, dimensions_of(launch));
  for (std::size_t axis = 0; axis < 3; ++axis) {
    store(packet, 4 + 2 * axis, static_cast<std::uint16_t>(launch.threads[axis]));
    store(packet, 12 + 4 * axis, launch.threads[axis] * launch.groups[axis]);
  }
  store(packet, 28, kernel.launch.lds_bytes);
  store(packet, 40, launch.argument_address);
  return packet;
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

}  // namespace

Result<ProgramCase> launch_kernel(const rdna::Kernel& kernel, KernelLaunch launch) {
  ProgramCase test;
  test.name = kernel.name;
  test.shader = {kernel.code, kernel.code_address, kernel.launch, {}};
  test.shader.launch.threads = launch.threads;
  test.shader.launch.groups = launch.groups;
  test.inputs.emplace_back();
  for (KernelBuffer& buffer : launch.buffers) add_region(test, std::move(buffer.region), std::move(buffer.contents));

  LOCKSTEP_ASSIGN(const Bytes arguments, argument_block(kernel, launch));
  std::uint64_t next = launch.argument_address;
  place(test, "arguments", arguments, next);
  // The rest stay zero: there is no scratch memory, and this is the first dispatch.
  std::size_t sgpr = 0;
  for (const UserData data : kernel.user_data) {
    std::uint64_t address = 0;
    if (data == UserData::Arguments) address = launch.argument_address;
    if (data == UserData::DispatchPacket) address = place(test, "dispatch", dispatch_packet(kernel, launch), next);
    if (data == UserData::Queue) address = place(test, "queue", Bytes(queue_bytes), next);
    if (address != 0) {
      test.shader.launch.user_sgprs.at(sgpr) = static_cast<std::uint32_t>(address);
      test.shader.launch.user_sgprs.at(sgpr + 1) = static_cast<std::uint32_t>(address >> 32);
    }
    sgpr += rdna::sgpr_count(data);
  }
  for (const rdna::Segment& segment : kernel.image) {
    add_region(test, {segment.name, segment.address, segment.words.size() * 4}, {segment.words, std::nullopt, 0});
  }
  LOCKSTEP_TRY(validate(test.shader));
  return test;
}

}  // namespace lockstep
