#pragma once

#include <stdexcept>
#include <string>

#include "oracles/interpreter/interpreter.hpp"
#include "recompiler/rdna/assembly.hpp"

namespace lockstep::interp {

// A short program and one region of 16 KiB, whose word i starts as i. s[0:1] is its address, s[0:3] a raw descriptor
// of its first 64 bytes, s4 the group id, v0 the thread id and v1 four times that. There are 1024 bytes of LDS.
struct Program {
  static constexpr std::uint64_t address = 0x2'0000'1000;

  std::string text;
  std::uint32_t threads = 32;
  std::uint32_t wave_size = 32;
  std::uint32_t groups = 1;
  Options options;

  [[nodiscard]] Shader shader() const {
    Result<Words> code = rdna::assemble("v_lshlrev_b32 v1, 2, v0\n" + text + "\ns_endpgm\n", wave_size);
    if (!code) throw std::runtime_error(code.error().message + " in\n" + text);
    return {.code = *std::move(code),
            .launch = {.wave_size = wave_size,
                       .threads = {threads, 1, 1},
                       .groups = {groups, 1, 1},
                       .user_sgprs = {0x1000, 2, 64, 0x31016fac},
                       .group_id = {true},
                       .lds_bytes = 1024},
            .regions = {{"data", address, 16384}}};
  }

  [[nodiscard]] Outcome run(const Shader& launched) const {
    Words words(4096);
    for (std::uint32_t i = 0; i < words.size(); ++i) words[i] = i;
    return interp::run(launched, {to_bytes(words)}, options);
  }
  [[nodiscard]] Outcome run() const { return run(shader()); }

  // Also stores v2 of thread i to word 256 + i.
  [[nodiscard]] Outcome run_and_store() const {
    Program storing = *this;
    storing.text += "\nglobal_store_dword v1, v2, s[0:1] offset:1024";
    return storing.run();
  }
};

inline constexpr std::size_t first_result = 256;

inline std::uint32_t word(const Outcome& outcome, std::size_t index) {
  return load<std::uint32_t>(outcome.memory[0], index * 4);
}

}  // namespace lockstep::interp
