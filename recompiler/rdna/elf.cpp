#include "recompiler/rdna/elf.hpp"

#include <algorithm>

#include <elf.h>

#include "recompiler/support/bytes.hpp"

namespace lockstep::rdna {
namespace {

using ByteView = std::span<const std::uint8_t>;

// Longer names are cut, so that many names without an end cannot take quadratic time.
constexpr std::size_t longest_name = 1024;

bool holds(ByteView bytes, std::uint64_t offset, std::uint64_t size) {
  return offset <= bytes.size() && size <= bytes.size() - offset;
}

Result<std::string_view> name_at(ByteView strings, std::uint32_t offset) {
  if (offset >= strings.size()) return bad_input("a name lies outside its string table");
  const std::string_view rest(reinterpret_cast<const char*>(strings.data()) + offset,
                              std::min(strings.size() - offset, longest_name));
  return rest.substr(0, rest.find('\0'));
}

Result<Elf64_Ehdr> read_header(ByteView file) {
  if (file.empty()) return bad_input("the file is empty; expected an AMDGPU code object");
  if (file.size() < SELFMAG || std::memcmp(file.data(), ELFMAG, SELFMAG) != 0) {
    return bad_input("not an ELF file; expected an AMDGPU code object");
  }
  if (file.size() < sizeof(Elf64_Ehdr)) return bad_input("the file is truncated inside its ELF header");
  const auto header = load<Elf64_Ehdr>(file, 0);
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB) {
    return bad_input("not a 64-bit little-endian ELF file");
  }
  if (header.e_machine != EM_AMDGPU) {
    return bad_input("an ELF file for machine {}, not for AMDGPU ({})", header.e_machine, EM_AMDGPU);
  }
  if (header.e_shentsize != sizeof(Elf64_Shdr) || header.e_shstrndx >= header.e_shnum) {
    return bad_input("the ELF file has no usable section table");
  }
  if (!holds(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr))) {
    return bad_input("the file is truncated: its section table at offset {:#x} passes its end", header.e_shoff);
  }
  return header;
}

Status read_sections(ByteView file, std::span<const Elf64_Shdr> headers, std::size_t names, Elf& elf) {
  std::uint64_t total = 0;
  for (const Elf64_Shdr& header : headers) {
    Elf::Section section;
    section.type = header.sh_type;
    section.loaded = (header.sh_flags & SHF_ALLOC) != 0;
    section.address = header.sh_addr;
    section.size = header.sh_size;
    if (header.sh_type != SHT_NOBITS && header.sh_type != SHT_NULL) {
      if (!holds(file, header.sh_offset, header.sh_size)) {
        return bad_input("the file is truncated: section {} passes its end", elf.sections.size());
      }
      section.bytes = file.subspan(header.sh_offset, header.sh_size);
      total += header.sh_size;
    }
    elf.sections.push_back(section);
  }
  if (total > file.size()) return bad_input("the sections overlap in the file");
  for (std::size_t i = 0; i < headers.size(); ++i) {
    LOCKSTEP_ASSIGN(elf.sections[i].name, name_at(elf.sections[names].bytes, headers[i].sh_name));
  }
  return {};
}

Result<Elf::Symbol> read_symbol(const Elf& elf, std::span<const Elf64_Shdr> headers, std::size_t table,
                                std::uint64_t index) {
  if (table >= headers.size() || headers[table].sh_link >= headers.size() ||
      !holds(elf.sections[table].bytes, index * sizeof(Elf64_Sym), sizeof(Elf64_Sym))) {
    return bad_input("symbol {} of section {} is missing, or its string table is", index, table);
  }
  const auto symbol = load<Elf64_Sym>(elf.sections[table].bytes, index * sizeof(Elf64_Sym));
  LOCKSTEP_ASSIGN(const auto name, name_at(elf.sections[headers[table].sh_link].bytes, symbol.st_name));
  return Elf::Symbol{name, symbol.st_shndx, symbol.st_value, symbol.st_size};
}

Status read_relocations(std::span<const Elf64_Shdr> headers, std::size_t index, Elf& elf) {
  const Elf::Section& section = elf.sections[index];
  const bool has_addend = section.type == SHT_RELA;
  const std::size_t step = has_addend ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
  for (std::size_t at = 0; at + step <= section.bytes.size(); at += step) {
    const auto entry = load<Elf64_Rel>(section.bytes, at);
    LOCKSTEP_ASSIGN(const auto symbol, read_symbol(elf, headers, headers[index].sh_link, ELF64_R_SYM(entry.r_info)));
    const std::int64_t addend = has_addend ? load<Elf64_Rela>(section.bytes, at).r_addend : 0;
    elf.relocations.push_back(
        {entry.r_offset, static_cast<std::uint32_t>(ELF64_R_TYPE(entry.r_info)), addend, symbol, section.loaded});
  }
  return {};
}

}  // namespace

const Elf::Symbol* Elf::find_symbol(std::string_view name) const {
  const auto found = std::ranges::find(symbols, name, &Symbol::name);
  return found == symbols.end() ? nullptr : &*found;
}

Result<Elf> read_elf(ByteView file) {
  LOCKSTEP_ASSIGN(const auto header, read_header(file));
  std::vector<Elf64_Shdr> headers(header.e_shnum);
  std::memcpy(headers.data(), file.data() + header.e_shoff, headers.size() * sizeof(Elf64_Shdr));

  Elf elf;
  elf.linked = header.e_type == ET_DYN;
  elf.abi_version = header.e_ident[EI_ABIVERSION];
  elf.flags = header.e_flags;
  LOCKSTEP_TRY(read_sections(file, headers, header.e_shstrndx, elf));
  for (std::size_t i = 0; i < headers.size(); ++i) {
    const std::uint32_t type = headers[i].sh_type;
    if (type == SHT_REL || type == SHT_RELA) LOCKSTEP_TRY(read_relocations(headers, i, elf));
    if (type != SHT_SYMTAB && type != SHT_DYNSYM) continue;
    for (std::size_t index = 0; index < headers[i].sh_size / sizeof(Elf64_Sym); ++index) {
      LOCKSTEP_ASSIGN(const auto symbol, read_symbol(elf, headers, i, index));
      elf.symbols.push_back(symbol);
    }
  }
  return elf;
}

}  // namespace lockstep::rdna
