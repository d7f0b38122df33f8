#include "corpora/piglit/opencl_launch.hpp"

#include <algorithm>

#include "oracles/case/kernel_launch.hpp"

namespace lockstep::piglit {
namespace {

constexpr std::uint64_t code_base = 0x10'0000'0000;
constexpr std::uint64_t argument_address = 0x20'0000'0000;
// Buffers lie far apart, so that an access past the end of one reaches no other.
constexpr std::uint64_t first_buffer_address = 0x40'0000'0000;
constexpr std::uint64_t buffer_spacing = 1ULL << 32;
// Runtimes allocate whole pages, and a few tests rely on it: they have more work items than elements.
constexpr std::uint64_t page = 4096;
// Not zero, which many tests expect.
constexpr std::uint32_t unwritten = 0xeeeeeeee;
constexpr std::uint64_t default_group_threads = 256;

std::uint64_t largest_divisor(std::uint64_t number, std::uint64_t limit) {
  while (number % limit != 0) --limit;
  return limit;
}

Status set_grid(const OpenClTest& test, KernelLaunch& launch) {
  launch.dimensions = test.dimensions;
  std::uint64_t room = default_group_threads;
  for (std::size_t axis = 0; axis < test.dimensions; ++axis) {
    const std::uint64_t global = test.global_size[axis];
    const std::uint64_t local = test.local_size ? (*test.local_size)[axis] : largest_divisor(global, room);
    if (local == 0 || global == 0 || global > UINT32_MAX || global % local != 0) {
      return bad_input("{} work items do not make groups of {}", global, local);
    }
    room /= local;
    launch.threads[axis] = static_cast<std::uint32_t>(local);
    launch.groups[axis] = static_cast<std::uint32_t>(global / local);
    launch.global_offset[axis] = test.global_offset[axis];
  }
  return {};
}

KernelBuffer& add_buffer(const OpenClArgument& argument, KernelLaunch& launch) {
  const Region region{fmt::format("argument {}", argument.index),
                      first_buffer_address + launch.buffers.size() * buffer_spacing, round_up(argument.bytes, page)};
  return launch.buffers.emplace_back(KernelBuffer{region, {.fill = unwritten}});
}

// What the kernel is passed at this index: a value, or the address of a buffer or of local memory.
Result<Bytes> argument_value(const OpenClTest& test, const rdna::Kernel& kernel, std::uint32_t index,
                             KernelLaunch& launch) {
  const auto input = std::ranges::find(test.inputs, index, &OpenClArgument::index);
  const auto output = std::ranges::find(test.outputs, index, &OpenClArgument::index);
  const bool is_input = input != test.inputs.end();
  const bool is_output = output != test.outputs.end();
  if (!is_input && !is_output) return bad_input("the test does not give it");
  if (is_input && !input->is_buffer) return input->contents;

  if (const std::uint32_t alignment = kernel.arguments[index].lds_alignment; alignment != 0) {
    if (is_output) return bad_input("local memory cannot be an output");
    const std::uint64_t address = round_up(kernel.launch.lds_bytes + launch.extra_lds_bytes, alignment);
    launch.extra_lds_bytes = static_cast<std::uint32_t>(round_up(address + input->bytes, 4) - kernel.launch.lds_bytes);
    return to_bytes(Words{static_cast<std::uint32_t>(address)});
  }

  Bytes pointer(8);
  if (!is_output && input->contents.empty()) return pointer;
  KernelBuffer& buffer = is_output ? launch.buffers[output - test.outputs.begin()] : add_buffer(*input, launch);
  if (is_input) {
    buffer.contents.words = to_words(input->contents);
    buffer.region.size = std::max(buffer.region.size, round_up(input->bytes, page));
  }
  store(pointer, 0, buffer.region.address);
  return pointer;
}

}  // namespace

Result<ProgramCase> launch_opencl_test(const OpenClTest& test, std::span<const std::uint8_t> code_object) {
  LOCKSTEP_ASSIGN(const rdna::Kernel kernel, rdna::load_kernel(code_object, test.kernel, code_base));
  KernelLaunch launch{.argument_address = argument_address};
  LOCKSTEP_TRY(set_grid(test, launch));
  for (const OpenClArgument& output : test.outputs) add_buffer(output, launch);
  for (std::uint32_t index = 0; index < kernel.arguments.size(); ++index) {
    const rdna::KernelArgument& place = kernel.arguments[index];
    const Result<Bytes> value = argument_value(test, kernel, index, launch);
    if (!value) return value.error().within(fmt::format("argument {}", index));
    if (value->size() != place.size) {
      return bad_input("argument {} has {} bytes, but the kernel takes {}", index, value->size(), place.size);
    }
    launch.arguments.resize(std::max<std::size_t>(launch.arguments.size(), place.offset + place.size));
    std::ranges::copy(*value, launch.arguments.begin() + place.offset);
  }
  return launch_kernel(kernel, std::move(launch));
}

}  // namespace lockstep::piglit
