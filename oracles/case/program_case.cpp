#include "oracles/case/program_case.hpp"

#include "recompiler/support/random.hpp"

namespace lockstep {

Memory initial_memory(const Shader& shader, const InputSet& input) {
  Memory memory;
  for (std::size_t region = 0; region < shader.regions.size(); ++region) {
    const Contents& contents = input.contents[region];
    Bytes& bytes = memory.emplace_back(shader.regions[region].size);
    Random random{contents.seed.value_or(0)};
    for (std::size_t i = 0; i < bytes.size() / 4; ++i) {
      const auto rest = contents.seed ? static_cast<std::uint32_t>(random.next()) : contents.fill;
      store(bytes, 4 * i, i < contents.words.size() ? contents.words[i] : rest);
    }
  }
  return memory;
}

}  // namespace lockstep
