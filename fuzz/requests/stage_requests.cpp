#include "fuzz/requests/stage_requests.hpp"

#include <algorithm>

#include "fuzz/mutators/mutants.hpp"
#include "fuzz/mutators/mutate.hpp"
#include "fuzz/requests/graphics_code.hpp"
#include "recompiler/request/conversion.hpp"

namespace lockstep::fuzz {
namespace {

using request::Request;
using request::Stage;

// How time grows with size is for the growing requests to find, and a slow tool would get through few long ones.
constexpr std::size_t most_words = 2048;
constexpr int tries = 8;

// Places in the pixel block.
constexpr std::size_t settings_at = 4;
constexpr std::size_t wave32_at = 132;
constexpr std::size_t input_mask_at = 133;
constexpr std::size_t centre_flag_at = 137;

Bytes pixel_block(const GraphicsCode& code, const Request& request, Choices& choices) {
  constexpr std::uint32_t flat_shading = 1 << 10;
  constexpr std::uint32_t perspective_centre = 2;
  constexpr std::uint8_t four_halves = 4;
  constexpr std::uint8_t four_floats = 9;
  constexpr std::uint8_t channels_in_order = 0xe4;
  constexpr std::size_t targets = 8;
  const std::uint32_t version = request.version;
  const std::size_t kill_at = version >= 5 ? 148 : 146;
  const std::size_t modes_at = kill_at + 5 + (version >= 7 ? 1 : 0) + (version >= 11 ? 1 : 0);

  Bytes block(modes_at + 2 * targets);
  store(block, 0, code.attributes);
  for (std::uint32_t index = 0; index < code.attributes; ++index) {
    store(block, settings_at + std::size_t{4} * index, index | (choices.one_in(4) ? flat_shading : 0));
  }
  block[wave32_at] = request.wave_size == 32 ? 1 : 0;
  store(block, input_mask_at, version >= 5 ? perspective_centre : 0);  // before that, the first VGPR
  block[centre_flag_at] = 1;
  block[kill_at] = code.kills ? 1 : 0;
  block[kill_at + 1] = code.exports_depth ? 1 : 0;
  for (std::size_t target = 0; target < code.colour_targets; ++target) {
    block[modes_at + target] = code.packs_colours ? four_halves : four_floats;
    block[modes_at + targets + target] = channels_in_order;
  }
  return block;
}

void describe_pipeline(Request& request, Choices& choices) {
  constexpr std::uint32_t triangle_list = 4;
  constexpr std::uint32_t mesh_shading = 5283;
  constexpr std::string_view mesh_extension = "SPV_EXT_mesh_shader";
  request::Graphics& graphics = request.graphics.value;
  request::HostLimits& host = request.host;
  host.capabilities.insert(host.capabilities.end(), {2, 3});  // Geometry, Tessellation
  if (graphics.tessellation) {
    // Control points in and out, domain, partitioning and topology.
    graphics.tessellation.value = to_bytes(Words{3, 3, 1, choices.below(4), choices.between(2, 3), 1});
    host.tessellation = {1, {32, 128, 128, 120, 4096, 128, 128}};
  }
  if (graphics.mesh) {
    // Primitives and vertices of a group and their limits, threads, LDS, provoking vertex, and the size of an item.
    graphics.mesh.value = to_bytes(Words{triangle_list, 8, 24, 24, 8, request.wave_size, 256, 0, 4, 3});
    host.mesh = {1, {128, 128, 128, 128, 28672, 256, 256, 128, 32768, 32, 32}};
    host.spirv_version = 0x10400;
    host.capabilities.push_back(mesh_shading);
    host.extensions.emplace_back(mesh_extension.begin(), mesh_extension.end());
  }
}

Request short_compute_request(Choices& choices) {
  Request request = generate_request(choices);
  for (int i = 1; i < tries && request.program.code.size() > most_words; ++i) request = generate_request(choices);
  return request;
}

Request fresh_of_any_stage(Choices& choices, std::uint32_t version) {
  using enum request::Stage;
  if (!choices.one_in(2)) {
    Request request = short_compute_request(choices);
    request.version = version;
    return request;
  }
  const Stage stage = choices.pick({Fragment, Fragment, Fragment, Fragment, Vertex, Vertex, Vertex, Mesh, Geometry,
                                    Local, TessControl, TessEvaluation});
  return generate_graphics_request(choices, stage, version);
}

// The pixel block says the wave size once more.
Request mutated(Request request, Choices& choices, const Words& donor) {
  const std::uint32_t wave_size = request.wave_size;
  request = mutate(std::move(request), choices, donor);
  if (request.wave_size != wave_size && request.pixel.value.size() > wave32_at) {
    request.pixel.value[wave32_at] = request.wave_size == 32 ? 1 : 0;
  }
  return request;
}

}  // namespace

Request generate_graphics_request(Choices& choices, Stage stage, std::uint32_t version) {
  const std::uint32_t wave_size = choices.pick({64U, 32U});
  const GraphicsCode code = generate_graphics_code(choices, stage, wave_size);
  Request request = request::fresh_request(
      {.code = code.words, .launch = {.wave_size = wave_size, .user_sgprs = code.user_data}}, stage, version);
  request.user_data_base = code.user_data_base;
  request.graphics.value.first_user_sgpr = code.user_data_base;
  if (stage == Stage::Fragment) request.pixel.value = pixel_block(code, request, choices);
  describe_pipeline(request, choices);
  return request;
}

Request any_stage_request(Choices& choices, std::uint32_t version) {
  Request request = fresh_of_any_stage(choices, version);
  if (!choices.one_in(2)) return request;
  // A splice from a compute program brings every opcode to every stage.
  const Words donor = choices.one_in(2) ? short_compute_request(choices).program.code : Words{};
  return mutated(std::move(request), choices, donor);
}

Request mutant_of_any_stage(std::span<const RequestCase> seeds, Choices& choices) {
  Request request = choices.pick(seeds).request;
  const Words donor = choices.one_in(2) ? choices.pick(seeds).request.program.code : Words{};
  request = mutated(std::move(request), choices, donor);
  for (request::LinkedProgram& linked : request.graphics.value.linked) {
    if (!choices.one_in(4)) continue;
    linked.program.code = mutate(Request{.program = linked.program}, choices).program.code;
  }
  return request;
}

}  // namespace lockstep::fuzz
