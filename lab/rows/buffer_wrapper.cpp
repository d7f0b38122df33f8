#include "lab/rows/buffer_wrapper.hpp"

#include "fuzz/programs/code_writer.hpp"
#include "oracles/case/probe.hpp"
#include "recompiler/rdna/assembly.hpp"

namespace lockstep::lab {
namespace {

std::string prologue() {
  std::string text =
      "v_lshlrev_b32 v1, 4, v0\n"
      "v_lshlrev_b32 v2, 6, v0\n"
      "buffer_load_dwordx4 v[4:7], v1, s[0:3], 0 offen\n";
  for (unsigned result = 10; result <= 25; ++result) text += fmt::format("v_mov_b32 v{}, 0\n", result);
  return text + "s_waitcnt vmcnt(0)\n";
}

constexpr std::string_view epilogue =
    "buffer_store_dwordx4 v[10:13], v2, s[4:7], 0 offen\n"
    "buffer_store_dwordx4 v[14:17], v2, s[4:7], 0 offen offset:16\n"
    "buffer_store_dwordx4 v[18:21], v2, s[4:7], 0 offen offset:32\n"
    "buffer_store_dwordx4 v[22:25], v2, s[4:7], 0 offen offset:48\n"
    "s_endpgm\n";

}  // namespace

std::optional<ProgramCase> in_buffer_wrapper(ProgramCase probe) {
  Shader& shader = probe.shader;
  const std::optional<Words> body = body_in_wrapper(shader.code);
  const Result<Words> before = rdna::assemble(prologue(), shader.launch.wave_size);
  const Result<Words> after = rdna::assemble(epilogue, shader.launch.wave_size);
  if (!body || !before || !after) return std::nullopt;

  shader.code = *before;
  shader.code.insert(shader.code.end(), body->begin(), body->end());
  shader.code.insert(shader.code.end(), after->begin(), after->end());
  shader.launch.user_sgprs.clear();
  fuzz::add_descriptor(shader.launch.user_sgprs, shader.regions[probe_input_region]);
  fuzz::add_descriptor(shader.launch.user_sgprs, shader.regions[probe_output_region]);
  return probe;
}

}  // namespace lockstep::lab
