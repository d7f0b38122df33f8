// Field positions follow LLVM's "User Guide for AMDGPU Backend". A file's offsets are also its addresses.
#include "recompiler/rdna/code_object_writer.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <string>

#include <elf.h>

#include "recompiler/support/limits.hpp"

namespace lockstep::rdna {
namespace {

using namespace std::string_view_literals;

constexpr Processor processors[] = {{"gfx1010", 0x33}, {"gfx1011", 0x34}, {"gfx1012", 0x35}, {"gfx1013", 0x42},
                                    {"gfx1030", 0x36}, {"gfx1031", 0x37}, {"gfx1032", 0x38}, {"gfx1033", 0x39},
                                    {"gfx1034", 0x3e}, {"gfx1035", 0x3d}, {"gfx1036", 0x45}};

constexpr std::uint64_t page = 4096;
constexpr std::uint32_t argument_bytes = 16;
constexpr std::uint64_t descriptor_bytes = 64;
constexpr std::string_view symbol_names = "\0probe\0probe.kd\0"sv;

// In the order of the file.
enum Section : std::uint8_t { Null, Note, Dynsym, Hash, Dynstr, Rodata, Text, Dynamic, Symtab, Strtab, Names, Count };
constexpr std::size_t segment_count = 6;

template <class T>
Bytes bytes_of(const T& value) {
  Bytes bytes(sizeof value);
  std::memcpy(bytes.data(), &value, sizeof value);
  return bytes;
}

Bytes bytes_of_text(std::string_view text) { return {text.begin(), text.end()}; }

// The little of MessagePack that the metadata needs: strings, maps and arrays are all short.
class Packer {
 public:
  Packer& map(unsigned entries) { return add(0x80 | entries); }
  Packer& array(unsigned elements) { return add(0x90 | elements); }
  Packer& text(std::string_view value) {
    add(0xa0 | value.size());
    bytes.insert(bytes.end(), value.begin(), value.end());
    return *this;
  }
  Packer& number(std::uint32_t value) {
    if (value < 0x80) return add(value);
    return add(0xce).add(value >> 24).add(value >> 16).add(value >> 8).add(value);
  }

  Bytes bytes;

 private:
  Packer& add(std::size_t byte) {
    bytes.push_back(static_cast<std::uint8_t>(byte));
    return *this;
  }
};

Bytes metadata(const Launch& launch, const Processor& processor) {
  Packer out;
  out.map(3).text("amdhsa.kernels").array(1).map(11).text(".args").array(2);
  for (const std::uint32_t offset : {0, 8}) {
    out.map(4).text(".address_space").text("global").text(".offset").number(offset);
    out.text(".size").number(8).text(".value_kind").text("global_buffer");
  }
  out.text(".group_segment_fixed_size").number(launch.lds_bytes);
  out.text(".kernarg_segment_align").number(8).text(".kernarg_segment_size").number(argument_bytes);
  out.text(".max_flat_workgroup_size").number(limits::workgroup_threads);
  out.text(".name").text("probe").text(".private_segment_fixed_size").number(0);
  out.text(".sgpr_count").number(probe_sgprs).text(".symbol").text("probe.kd");
  out.text(".vgpr_count").number(probe_vgprs).text(".wavefront_size").number(launch.wave_size);
  out.text("amdhsa.target").text(fmt::format("amdgcn-amd-amdhsa--{}", processor.name));
  out.text("amdhsa.version").array(2).number(1).number(2);
  return std::move(out.bytes);
}

Bytes note(const Bytes& contents) {
  constexpr std::string_view owner = "AMDGPU\0"sv;
  constexpr std::uint32_t metadata_note = 32;
  Bytes bytes = bytes_of(Elf64_Nhdr{owner.size(), static_cast<std::uint32_t>(contents.size()), metadata_note});
  for (const Bytes& part : {bytes_of_text(owner), contents}) {
    bytes.insert(bytes.end(), part.begin(), part.end());
    bytes.resize(round_up(bytes.size(), 4));
  }
  return bytes;
}

constexpr std::uint32_t bit(bool set, unsigned place) { return set ? 1U << place : 0; }

Bytes descriptor(const Launch& launch, std::uint64_t to_entry) {
  const FloatMode& mode = launch.mode;
  const std::uint32_t vgpr_blocks = probe_vgprs / (launch.wave_size == 32 ? 8 : 4) - 1;
  constexpr std::uint32_t workgroup_processor_mode = 1 << 29;
  constexpr std::uint32_t memory_ordered = 1 << 30;
  constexpr std::uint32_t argument_pointer = 1 << 3;
  Bytes bytes(descriptor_bytes);
  store(bytes, 0, launch.lds_bytes);
  store(bytes, 8, argument_bytes);
  store(bytes, 16, to_entry);
  store<std::uint32_t>(bytes, 48,
                       vgpr_blocks | mode.round32 << 12 | mode.round16 << 14 | mode.denorm32 << 16 |
                           mode.denorm16 << 18 | bit(mode.dx10_clamp, 21) | bit(mode.ieee, 23) |
                           bit(mode.fp16_overflow, 26) | workgroup_processor_mode | memory_ordered);
  store<std::uint32_t>(bytes, 52,
                       2 << 1 | bit(launch.group_id[0], 7) | bit(launch.group_id[1], 8) | bit(launch.group_id[2], 9) |
                           bit(launch.group_size_word, 10) | (launch.thread_id_components - 1) << 11);
  store(bytes, 56, static_cast<std::uint16_t>(argument_pointer | bit(launch.wave_size == 32, 10)));
  return bytes;
}

// Hardware fetches up to three cache lines past the instruction that it runs.
Bytes padded_text(Words code) {
  constexpr std::uint32_t s_code_end = 0xbf9f0000;
  constexpr std::size_t line_words = 16;
  code.resize(round_up(code.size(), line_words) + 3 * line_words, s_code_end);
  return to_bytes(code);
}

class Writer {
 public:
  Bytes write(const Words& code, const Launch& launch, const Processor& processor) && {
    // One bucket, whose chain holds both symbols.
    const Words hash{1, 3, 1, 0, 2, 0};
    add(Note, ".note", SHT_NOTE, SHF_ALLOC, 4, note(metadata(launch, processor)));
    add(Dynsym, ".dynsym", SHT_DYNSYM, SHF_ALLOC, 8, symbols(0));
    add(Hash, ".hash", SHT_HASH, SHF_ALLOC, 4, to_bytes(hash));
    add(Dynstr, ".dynstr", SHT_STRTAB, SHF_ALLOC, 1, bytes_of_text(symbol_names));
    add(Rodata, ".rodata", SHT_PROGBITS, SHF_ALLOC, descriptor_bytes, Bytes(descriptor_bytes));
    add(Text, ".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, page, padded_text(code));
    add(Dynamic, ".dynamic", SHT_DYNAMIC, SHF_ALLOC | SHF_WRITE, page, dynamic_entries());
    add(Symtab, ".symtab", SHT_SYMTAB, 0, 8, symbols(4 * code.size()));
    add(Strtab, ".strtab", SHT_STRTAB, 0, 1, bytes_of_text(symbol_names));
    add(Names, ".shstrtab", SHT_STRTAB, 0, 1, bytes_of_text(names_ + std::string{".shstrtab\0"sv}));
    link(Dynsym, Dynstr, sizeof(Elf64_Sym));
    link(Symtab, Strtab, sizeof(Elf64_Sym));
    link(Hash, Dynsym, 4);
    link(Dynamic, Dynstr, sizeof(Elf64_Dyn));
    sections_[Dynsym].sh_info = sections_[Symtab].sh_info = 1;  // the first symbol that is not local

    put(at(Dynsym), symbols(4 * code.size()));
    put(at(Rodata), descriptor(launch, at(Text) - at(Rodata)));
    const std::uint64_t table = append(8, bytes_of(sections_));
    put(0, bytes_of(header(processor, table)));
    put(sizeof(Elf64_Ehdr), bytes_of(segments()));
    return std::move(file_);
  }

 private:
  [[nodiscard]] std::uint64_t at(Section section) const { return sections_[section].sh_offset; }

  void put(std::uint64_t offset, const Bytes& bytes) { std::ranges::copy(bytes, file_.data() + offset); }

  std::uint64_t append(std::uint64_t alignment, const Bytes& bytes) {
    const std::uint64_t offset = round_up(file_.size(), alignment);
    file_.resize(offset + bytes.size());
    put(offset, bytes);
    return offset;
  }

  void add(Section section, std::string_view name, std::uint32_t type, std::uint64_t flags, std::uint64_t alignment,
           const Bytes& bytes) {
    const std::uint64_t offset = append(alignment, bytes);
    sections_[section] = {.sh_name = static_cast<std::uint32_t>(names_.size()),
                          .sh_type = type,
                          .sh_flags = flags,
                          .sh_addr = flags != 0 ? offset : 0,
                          .sh_offset = offset,
                          .sh_size = bytes.size(),
                          .sh_addralign = alignment};
    names_ += std::string{name} + '\0';
  }

  void link(Section section, Section other, std::uint64_t entry_bytes) {
    sections_[section].sh_link = other;
    sections_[section].sh_entsize = entry_bytes;
  }

  [[nodiscard]] Bytes symbols(std::uint64_t code_bytes) const {
    const Elf64_Sym table[] = {
        {},
        {1, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), STV_PROTECTED, Text, at(Text), code_bytes},
        {7, ELF64_ST_INFO(STB_GLOBAL, STT_OBJECT), STV_DEFAULT, Rodata, at(Rodata), descriptor_bytes}};
    return bytes_of(table);
  }

  [[nodiscard]] Bytes dynamic_entries() const {
    const Elf64_Dyn entries[] = {{DT_SYMTAB, {at(Dynsym)}}, {DT_SYMENT, {sizeof(Elf64_Sym)}},
                                 {DT_STRTAB, {at(Dynstr)}}, {DT_STRSZ, {symbol_names.size()}},
                                 {DT_HASH, {at(Hash)}},     {DT_NULL, {0}}};
    return bytes_of(entries);
  }

  [[nodiscard]] std::array<Elf64_Phdr, segment_count> segments() const {
    const auto range = [](std::uint32_t type, std::uint32_t flags, std::uint64_t start, std::uint64_t size,
                          std::uint64_t alignment) {
      return Elf64_Phdr{type, flags, start, start, start, size, size, alignment};
    };
    const auto holding = [&](Section section, std::uint32_t type, std::uint32_t flags, std::uint64_t alignment) {
      return range(type, flags, at(section), sections_[section].sh_size, alignment);
    };
    return {range(PT_PHDR, PF_R, sizeof(Elf64_Ehdr), segment_count * sizeof(Elf64_Phdr), 8),
            range(PT_LOAD, PF_R, 0, at(Rodata) + descriptor_bytes, page),
            holding(Text, PT_LOAD, PF_R | PF_X, page),
            holding(Dynamic, PT_LOAD, PF_R | PF_W, page),
            holding(Dynamic, PT_DYNAMIC, PF_R | PF_W, 8),
            holding(Note, PT_NOTE, PF_R, 4)};
  }

  static Elf64_Ehdr header(const Processor& processor, std::uint64_t section_table) {
    constexpr std::uint8_t hsa_abi = 64;
    constexpr std::uint8_t abi_of_version_5 = 3;
    constexpr std::uint32_t any_xnack = 0x100;  // RDNA 2 has no such setting
    return {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT, hsa_abi, abi_of_version_5},
        .e_type = ET_DYN,
        .e_machine = EM_AMDGPU,
        .e_version = EV_CURRENT,
        .e_phoff = sizeof(Elf64_Ehdr),
        .e_shoff = section_table,
        .e_flags = processor.number | (processor.is_rdna2() ? 0 : any_xnack),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = segment_count,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = Count,
        .e_shstrndx = Names};
  }

  Bytes file_ = Bytes(sizeof(Elf64_Ehdr) + segment_count * sizeof(Elf64_Phdr));
  std::array<Elf64_Shdr, Count> sections_{};
  std::string names_ = std::string(1, '\0');
};

}  // namespace

Result<Processor> find_processor(std::string_view name) {
  const auto* const found = std::ranges::find(processors, name, &Processor::name);
  if (found == std::end(processors)) return bad_input("{} is no RDNA 1 or RDNA 2 chip (gfx1010 to gfx1036)", name);
  return *found;
}

Bytes write_probe_code_object(const Words& code, const Launch& launch, const Processor& processor) {
  return Writer{}.write(code, launch, processor);
}

}  // namespace lockstep::rdna
