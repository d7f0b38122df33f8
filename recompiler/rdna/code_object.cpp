// Field positions and relocation numbers follow LLVM's "User Guide for AMDGPU Backend".
#include "recompiler/rdna/code_object.hpp"

#include <algorithm>

#include <elf.h>

#include "recompiler/rdna/codec.hpp"
#include "recompiler/rdna/elf.hpp"
#include "recompiler/support/limits.hpp"

namespace lockstep::rdna {
namespace {

using ByteView = std::span<const std::uint8_t>;

constexpr std::uint64_t descriptor_bytes = 64;
constexpr std::uint8_t abi_of_version_5 = 3;
constexpr std::uint32_t largest_scratch_bytes = 256 << 10;
// Recursion and indirect calls have no known depth. This is what LLVM allows for a callee that it cannot see.
constexpr std::uint32_t dynamic_stack_bytes = 16 << 10;

constexpr std::uint8_t bits(std::uint32_t word, unsigned first, unsigned width = 1) {
  return static_cast<std::uint8_t>((word >> first) & ((1U << width) - 1));
}

Status check_target(const Elf& elf) {
  if (!elf.linked) return bad_input("the code object is not linked; link it with `ld.lld -shared`");
  // No processor at all, as in a minimal hand-made file, or one of gfx1010 to gfx1036, which share their encodings.
  constexpr std::uint8_t readable[] = {0x00, 0x33, 0x34, 0x35, 0x36, 0x37, 0x38,
                                       0x39, 0x3d, 0x3e, 0x42, 0x45, 0x52, 0x53};
  const std::uint8_t processor = bits(elf.flags, 0, 8);
  if (std::ranges::find(readable, processor) == std::end(readable)) {
    return bad_input("the code object is for another GPU generation ({:#x}); build it with -mcpu=gfx1013", processor);
  }
  return {};
}

// A symbol without a size, as hand-written code may have, runs to the end of its section.
Result<ByteView> contents_of(const Elf& elf, const Elf::Symbol& symbol) {
  if (symbol.section == 0 || symbol.section >= elf.sections.size()) {
    return bad_input("symbol '{}' is not defined in any section", symbol.name);
  }
  const Elf::Section& section = elf.sections[symbol.section];
  const std::uint64_t offset = symbol.value - section.address;
  if (offset > section.bytes.size() || symbol.size > section.bytes.size() - offset ||
      symbol.value > limits::case_memory_bytes) {
    return bad_input("symbol '{}' lies outside its section", symbol.name);
  }
  return section.bytes.subspan(offset, symbol.size != 0 ? symbol.size : std::dynamic_extent);
}

FloatMode float_mode_of(std::uint32_t rsrc1) {
  return {.round32 = bits(rsrc1, 12, 2),
          .round16 = bits(rsrc1, 14, 2),
          .denorm32 = bits(rsrc1, 16, 2),
          .denorm16 = bits(rsrc1, 18, 2),
          .ieee = bits(rsrc1, 23) != 0,
          .dx10_clamp = bits(rsrc1, 21) != 0,
          .fp16_overflow = bits(rsrc1, 26) != 0};
}

Status read_descriptor(ByteView descriptor, Kernel& kernel) {
  const auto lds_bytes = load<std::uint32_t>(descriptor, 0);
  const auto scratch_bytes = load<std::uint32_t>(descriptor, 4);
  const auto rsrc2 = load<std::uint32_t>(descriptor, 52);
  const auto properties = load<std::uint16_t>(descriptor, 56);
  if (scratch_bytes > largest_scratch_bytes) {
    return bad_input("kernel '{}' asks for {} bytes of scratch for each lane; at most {} fit", kernel.name,
                     scratch_bytes, largest_scratch_bytes);
  }
  if (lds_bytes > limits::lds_bytes) {
    return bad_input("kernel '{}' asks for {} bytes of LDS; at most {} fit", kernel.name, lds_bytes, limits::lds_bytes);
  }
  kernel.argument_bytes = load<std::uint32_t>(descriptor, 8);

  Launch& launch = kernel.launch;
  launch.wave_size = bits(properties, 10) != 0 ? 32 : 64;
  launch.lds_bytes = static_cast<std::uint32_t>(round_up(lds_bytes, 4));
  launch.scratch_bytes = static_cast<std::uint32_t>(round_up(scratch_bytes, 4));
  if (bits(properties, 11) != 0) launch.scratch_bytes += dynamic_stack_bytes;
  // The wave's offset is asked for, and only a launch with scratch has it.
  if (bits(rsrc2, 0) != 0) launch.scratch_bytes = std::max(launch.scratch_bytes, 4U);
  launch.mode = float_mode_of(load<std::uint32_t>(descriptor, 48));
  launch.user_sgprs.resize(bits(rsrc2, 1, 5));
  for (unsigned axis = 0; axis < 3; ++axis) launch.group_id[axis] = bits(rsrc2, 7 + axis) != 0;
  launch.group_size_word = bits(rsrc2, 10) != 0;
  launch.thread_id_components = bits(rsrc2, 11, 2) + 1U;

  unsigned needed = 0;
  for (unsigned bit = 0; bit <= static_cast<unsigned>(UserData::ScratchSize); ++bit) {
    if (bits(properties, bit) == 0) continue;
    kernel.user_data.push_back(static_cast<UserData>(bit));
    needed += sgpr_count(kernel.user_data.back());
  }
  if (needed > launch.user_sgprs.size()) {
    return bad_input("kernel '{}' enables {} user SGPRs but declares {}", kernel.name, needed,
                     launch.user_sgprs.size());
  }
  return {};
}

bool has_any_of(const Words& code, std::initializer_list<Opcode> opcodes) {
  for (std::size_t index = 0; index < code.size(); ++index) {
    // Every word is tried, since data among the code would throw a linear walk out of step.
    const auto instruction = decode(code, index);
    if (instruction && std::ranges::find(opcodes, instruction->opcode) != opcodes.end()) return true;
  }
  return false;
}

// Code that runs into `target` when it is placed just before `start`. The long form uses s[104:105], which no launch
// sets.
Words jump(std::uint64_t start, std::uint64_t target) {
  constexpr std::uint32_t s_branch = 0xbf820000;
  constexpr std::uint32_t s_mov_to_s104 = 0xbee803ff;
  constexpr std::uint32_t s_mov_to_s105 = 0xbee903ff;
  constexpr std::uint32_t s_setpc_s104 = 0xbe802068;
  const std::uint64_t words = (target - start) / 4;
  if (words == 0) return {};
  if (words <= INT16_MAX) return {s_branch | static_cast<std::uint32_t>(words)};
  return {s_mov_to_s104, static_cast<std::uint32_t>(target), s_mov_to_s105, static_cast<std::uint32_t>(target >> 32),
          s_setpc_s104};
}

// Functions may lie before the kernel, but a shader starts at its first word.
Status include_callees(const Elf::Section& text, std::uint64_t base, Kernel& kernel) {
  const std::uint64_t start = base + text.address;
  if (text.bytes.size() / 4 > limits::code_words || start % 4 != 0) {
    return bad_input("section {} must hold at most {} aligned words", text.name, limits::code_words);
  }
  kernel.code = jump(start, kernel.code_address);
  kernel.code_address = start - 4 * kernel.code.size();
  const Words section = to_words(text.bytes);
  kernel.code.insert(kernel.code.end(), section.begin(), section.end());
  return {};
}

std::span<std::uint8_t> bytes_of(Segment& segment) {
  return {reinterpret_cast<std::uint8_t*>(segment.words.data()), segment.words.size() * 4};
}

// Segments are padded to cache lines, since compilers widen scalar loads past the end of a table.
Result<std::vector<Segment>> map_sections(const Elf& elf, std::uint64_t base) {
  constexpr std::uint64_t line = 64;
  std::vector<Elf::Section> sections = elf.sections;
  std::erase_if(sections, [](const Elf::Section& section) {
    return !section.loaded || section.size == 0 || (section.type != SHT_PROGBITS && section.type != SHT_NOBITS) ||
           section.name == ".relro_padding";
  });
  std::ranges::sort(sections, {}, [](const Elf::Section& section) { return std::pair(section.address, section.name); });
  std::vector<Segment> image;
  for (const Elf::Section& section : sections) {
    if (section.size > limits::case_memory_bytes || section.address > limits::case_memory_bytes - section.size) {
      return bad_input("section {} ends past the limit of {} bytes", section.name, limits::case_memory_bytes);
    }
    const std::uint64_t address = base + section.address;
    if (image.empty() || address >= image.back().address + image.back().words.size() * 4) {
      image.push_back(
          {std::string(section.name.substr(section.name.starts_with('.') ? 1 : 0)), address / line * line, {}});
    }
    Segment& segment = image.back();
    const std::uint64_t offset = address - segment.address;
    segment.words.resize(std::max<std::uint64_t>(segment.words.size(), round_up(offset + section.size, line) / 4));
    std::ranges::copy(section.bytes, bytes_of(segment).subspan(offset).begin());
  }
  return image;
}

// What a linker leaves for the loader: pointers among the data and in the global offset table.
Status relocate(const Elf::Relocation& relocation, std::uint64_t base, std::vector<Segment>& image) {
  constexpr std::uint32_t absolute64 = 3;
  constexpr std::uint32_t relative64 = 13;
  if (relocation.type != absolute64 && relocation.type != relative64) {
    return unsupported("the code object needs a relocation of type {}", relocation.type);
  }
  const std::uint64_t address = base + relocation.offset;
  auto segment = std::ranges::upper_bound(image, address, {}, &Segment::address);
  if (segment == image.begin() || address - std::prev(segment)->address > std::prev(segment)->words.size() * 4 - 8) {
    return bad_input("a relocation at {:#x} lies outside every section", relocation.offset);
  }
  --segment;
  const std::uint64_t target = relocation.type == absolute64 ? relocation.symbol.value : 0;
  store(bytes_of(*segment), address - segment->address, base + target + static_cast<std::uint64_t>(relocation.addend));
  return {};
}

Result<std::vector<Segment>> load_image(const Elf& elf, std::uint64_t base) {
  LOCKSTEP_ASSIGN(auto image, map_sections(elf, base));
  for (const Elf::Relocation& relocation : elf.relocations) {
    if (relocation.dynamic) LOCKSTEP_TRY(relocate(relocation, base, image));
  }
  return image;
}

Status check_defined(const Elf& elf) {
  for (const Elf::Relocation& relocation : elf.relocations) {
    const Elf::Symbol& symbol = relocation.symbol;
    if (relocation.dynamic && symbol.section == 0 && !symbol.name.empty()) {
      return bad_input("symbol '{}' is not defined; link its library in, or use clang's builtins", symbol.name);
    }
  }
  return {};
}

}  // namespace

unsigned sgpr_count(UserData data) {
  switch (data) {
    case UserData::ScratchDescriptor: return 4;
    case UserData::ScratchSize: return 1;
    default: return 2;
  }
}

Result<Kernel> load_kernel(ByteView file, std::string_view name, std::uint64_t base) {
  LOCKSTEP_ASSIGN(const Elf elf, read_elf(file));
  LOCKSTEP_TRY(check_target(elf));
  const Elf::Symbol* entry = elf.find_symbol(name);
  const Elf::Symbol* described = elf.find_symbol(fmt::format("{}.kd", name));
  if (entry == nullptr) return bad_input("the code object has no kernel named '{}'", name);
  if (described == nullptr) return bad_input("the code object has no kernel descriptor '{}.kd'", name);
  LOCKSTEP_ASSIGN(const ByteView code, contents_of(elf, *entry));
  LOCKSTEP_ASSIGN(const ByteView descriptor, contents_of(elf, *described));
  if (code.empty() || code.size() % 4 != 0 || code.size() / 4 > limits::code_words) {
    return bad_input("kernel '{}' has {} bytes of code; it must be 1 to {} whole words", name, code.size(),
                     limits::code_words);
  }
  if (descriptor.size() < descriptor_bytes)
    return bad_input("'{}.kd' is shorter than {} bytes", name, descriptor_bytes);
  if (described->value + load<std::uint64_t>(descriptor, 16) != entry->value) {
    return bad_input("the entry point in '{0}.kd' is not the start of '{0}'", name);
  }
  LOCKSTEP_TRY(check_defined(elf));

  Kernel kernel;
  kernel.name = name;
  kernel.code = to_words(code);
  kernel.code_address = base + entry->value;
  kernel.hidden_grid_sizes = elf.abi_version >= abi_of_version_5;
  LOCKSTEP_TRY(read_descriptor(descriptor, kernel));
  LOCKSTEP_ASSIGN(kernel.arguments, read_kernel_arguments(elf, described->name));
  if (has_any_of(kernel.code, {Opcode::s_swappc_b64, Opcode::s_setpc_b64, Opcode::s_call_b64})) {
    LOCKSTEP_TRY(include_callees(elf.sections[entry->section], base, kernel));
  }
  if (has_any_of(kernel.code, {Opcode::s_getpc_b64})) {
    LOCKSTEP_ASSIGN(kernel.image, load_image(elf, base));
  }
  return kernel;
}

}  // namespace lockstep::rdna
