#include "recompiler/request/conversion.hpp"

#include <algorithm>

#include "recompiler/support/limits.hpp"

namespace lockstep::request {
namespace {

HostLimits desktop_host() {
  // Shader, Int64, subgroup operations, 8-bit storage, kept signed zeros and NaNs, and buffer addresses.
  HostLimits host{.vulkan_version = 0x401000,
                  .spirv_version = 0x10300,
                  .subgroup_size = 32,
                  .address_abi = 1,
                  .capabilities = {1, 11, 61, 63, 64, 65, 4448, 4466, 5347},
                  .workgroup_size = {1024, 1024, 64},
                  .invocations = 1024,
                  .shared_bytes = 32768};
  for (const std::string_view name : {"SPV_KHR_8bit_storage", "SPV_KHR_float_controls",
                                      "SPV_KHR_physical_storage_buffer", "SPV_EXT_descriptor_indexing"}) {
    host.extensions.emplace_back(name.begin(), name.end());
  }
  return host;
}

void add_compute_block(Request& request, const Launch& launch) {
  Compute& compute = request.compute.value;
  request.compute.present = 1;
  compute.threads = launch.threads;
  compute.lds_dwords = static_cast<std::uint32_t>(round_up(launch.lds_bytes, 4) / 4);
  std::ranges::copy(launch.group_id, compute.group_id.begin());
  compute.group_size_word = launch.group_size_word ? 1 : 0;
  compute.thread_id_components = launch.thread_id_components;
  request.tail.scratch_dwords = launch.scratch_bytes / 4;
}

void add_graphics_blocks(Request& request, std::uint32_t wave_size) {
  const Stage stage = request.program.stage;
  if (stage == Stage::Fragment) {
    constexpr std::size_t wave32_at = 132;
    request.pixel = {1, Bytes(wave32_at + 1)};
    request.pixel.value[wave32_at] = wave_size == 32 ? 1 : 0;
  } else {
    request.vertex.present = 1;
  }
  request.graphics = {1, {.index_count = 3, .instance_count = 1}};
  Graphics& graphics = request.graphics.value;
  graphics.mesh.present = stage == Stage::Mesh ? 1 : 0;
  const bool tessellates = stage == Stage::Local || stage == Stage::TessControl || stage == Stage::TessEvaluation;
  graphics.tessellation.present = tessellates ? 1 : 0;
}

}  // namespace

Request fresh_request(const Shader& shader, Stage stage, std::uint32_t version) {
  const Launch& launch = shader.launch;
  Request request{.version = version,
                  .program = {.stage = stage, .code_address = shader.code_address, .code = shader.code},
                  .wave_size = launch.wave_size,
                  .user_data = launch.user_sgprs,
                  .host = desktop_host(),
                  .layout = {0, 0, 0, 128}};
  request.tail.use_cache = 0;
  set_float_mode(request, launch.mode);
  if (stage == Stage::Compute) {
    add_compute_block(request, launch);
  } else {
    add_graphics_blocks(request, launch.wave_size);
  }
  return request;
}

Result<Shader> to_shader(const Request& request) {
  if (request.program.stage != Stage::Compute) {
    return unsupported("a {} request; only compute requests compile and run", stage_name(request.program.stage));
  }
  if (!request.compute) return bad_input("the compute request has no compute block");
  const Compute& compute = request.compute.value;
  if (request.user_data_base > 128) return bad_input("there is no s{} for the user data", request.user_data_base);
  if (compute.lds_dwords > limits::lds_bytes / 4) {
    return bad_input("{} dwords of LDS; at most {} fit", compute.lds_dwords, limits::lds_bytes / 4);
  }
  if (request.tail.scratch_dwords > limits::case_memory_bytes / 4) {
    return bad_input("{} dwords of scratch for each lane pass the limit on memory", request.tail.scratch_dwords);
  }

  Shader shader{.code = request.program.code, .code_address = request.program.code_address};
  Launch& launch = shader.launch;
  launch.wave_size = request.wave_size;
  launch.threads = compute.threads;
  launch.user_sgprs.resize(request.user_data_base);
  launch.user_sgprs.insert(launch.user_sgprs.end(), request.user_data.begin(), request.user_data.end());
  std::ranges::transform(compute.group_id, launch.group_id.begin(), [](Flag flag) { return flag != 0; });
  launch.group_size_word = compute.group_size_word != 0;
  // Tests of AnyPS5 leave it at zero, and v0 is always set.
  launch.thread_id_components = std::max(compute.thread_id_components, 1U);
  launch.lds_bytes = 4 * compute.lds_dwords;
  launch.scratch_bytes = 4 * request.tail.scratch_dwords;
  launch.mode = float_mode(request);
  LOCKSTEP_TRY(validate(shader));
  return shader;
}

void set_code(Request& request, Words code) {
  Program& program = request.program;
  if (code == program.code) return;
  const Bytes old_bytes = to_bytes(program.code);
  program.code = std::move(code);
  const Bytes new_bytes = to_bytes(program.code);
  for (Snapshot& snapshot : request.memory) {
    Bytes& bytes = snapshot.bytes;
    if (snapshot.address != program.code_address || bytes.size() < old_bytes.size()) continue;
    if (!std::equal(old_bytes.begin(), old_bytes.end(), bytes.begin())) continue;
    bytes.erase(bytes.begin(), bytes.begin() + std::ssize(old_bytes));
    bytes.insert(bytes.begin(), new_bytes.begin(), new_bytes.end());
    // Regions must not overlap, so a copy that has grown stops at the next one.
    for (const Snapshot& other : request.memory) {
      if (other.address > snapshot.address) bytes.resize(std::min(bytes.size(), other.address - snapshot.address));
    }
    return;
  }
}

FloatMode float_mode(const Request& request) {
  if (!request.mode) return {};
  const Mode& mode = request.mode.value;
  const auto field = [&](unsigned at) { return static_cast<std::uint8_t>((mode.bits >> at) & 3); };
  return {field(0), field(2), field(4), field(6), mode.ieee != 0, mode.dx10_clamp != 0, mode.fp16_overflow != 0};
}

void set_float_mode(Request& request, const FloatMode& mode) {
  if (request.version < 13 || request.understood == Understood::Head) return;
  const auto bits =
      static_cast<std::uint32_t>(mode.round32 | mode.round16 << 2 | mode.denorm32 << 4 | mode.denorm16 << 6);
  request.mode = {
      1,
      {bits, static_cast<Flag>(mode.dx10_clamp), static_cast<Flag>(mode.ieee), static_cast<Flag>(mode.fp16_overflow)}};
}

}  // namespace lockstep::request
