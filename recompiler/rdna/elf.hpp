#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "recompiler/support/result.hpp"

namespace lockstep::rdna {

// The sections and symbols of an AMDGPU ELF file. Every view points into the file's bytes, and has been checked.
struct Elf {
  struct Section {
    std::string_view name;
    std::uint32_t type = 0;
    bool loaded = false;
    std::uint64_t address = 0;
    std::uint64_t size = 0;
    std::span<const std::uint8_t> bytes;  // empty where the file holds none, as for .bss
  };
  struct Symbol {
    std::string_view name;
    std::uint16_t section = 0;  // 0 if undefined; reserved values may lie past the last section
    std::uint64_t value = 0;
    std::uint64_t size = 0;
  };
  struct Relocation {
    std::uint64_t offset = 0;
    std::uint32_t type = 0;
    std::int64_t addend = 0;
    Symbol symbol;
    bool dynamic = false;  // left for the loader
  };

  bool linked = false;
  std::uint8_t abi_version = 0;
  std::uint32_t flags = 0;
  std::vector<Section> sections;
  std::vector<Symbol> symbols;  // of the static and the dynamic table
  std::vector<Relocation> relocations;

  [[nodiscard]] const Symbol* find_symbol(std::string_view name) const;
};

Result<Elf> read_elf(std::span<const std::uint8_t> file);

}  // namespace lockstep::rdna
