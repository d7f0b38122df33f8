#include "oracles/case/program_case.hpp"

#include "recompiler/support/random.hpp"

namespace lockstep {

Bytes initial_bytes(const Contents& contents, std::uint64_t size) {
  Bytes bytes(round_up(size, 4));
  Random random{contents.seed.value_or(0)};
  for (std::size_t i = 0; i < bytes.size() / 4; ++i) {
    const auto rest = contents.seed ? static_cast<std::uint32_t>(random.next()) : contents.fill;
    store(bytes, 4 * i, i < contents.words.size() ? contents.words[i] : rest);
  }
  bytes.resize(size);
  return bytes;
}

Memory initial_memory(const Shader& shader, const InputSet& input) {
  Memory memory;
  for (std::size_t region = 0; region < shader.regions.size(); ++region) {
    memory.push_back(initial_bytes(input.contents[region], shader.regions[region].size));
  }
  return memory;
}

}  // namespace lockstep
