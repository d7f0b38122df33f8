// Our own recompiler behind lockstep/adapter.hpp: the worked example of docs/adapters.md, and the way for one build of
// Lockstep to be the base of another.

#include <cstdio>
#include <string>
#include <string_view>

#include <lockstep/adapter.hpp>

#include "oracles/subjects/subject.hpp"

namespace lockstep {
namespace {

constexpr const char* usage =
    "usage: lockstep-adapter [--fault ID]\n"
    "Serves the built-in recompiler as an adapter. `lockstep` starts it, and talks to it on its input and output.\n"
    "\nOptions:\n"
    "  --fault ID  Plant this fault in it; `lockstep controls --list` names them\n"
    "  -h, --help  Show this text\n"
    "\nExample:\n"
    "  lockstep check --subject adapter:lockstep-adapter --opcodes v_add_f32 --cases 2 --on machine\n";

Shader shader_of(const adapter::Request& request) {
  const adapter::FloatMode& mode = request.mode;
  const auto byte = [](std::uint32_t field) { return static_cast<std::uint8_t>(field); };
  Shader shader{.code = request.code,
                .code_address = request.code_address,
                .launch = {.wave_size = request.wave_size,
                           .threads = request.threads,
                           .groups = request.groups,
                           .user_sgprs = request.user_sgprs,
                           .group_id = request.group_id,
                           .group_size_word = request.group_size_word,
                           .thread_id_components = request.thread_id_components,
                           .lds_bytes = request.lds_bytes,
                           .mode = {byte(mode.round32), byte(mode.round16), byte(mode.denorm32), byte(mode.denorm16),
                                    mode.ieee, mode.dx10_clamp, mode.fp16_overflow},
                           .scratch_bytes = request.scratch_bytes}};
  for (const adapter::Region& region : request.regions) {
    shader.regions.push_back({region.name, region.address, region.size, region.scratch});
  }
  return shader;
}

// This recompiler packs all of guest memory into one buffer, so it uses placements. One that binds a descriptor for
// each V# uses views with Source::Guest instead.
adapter::Manifest manifest_of(CompiledShader compiled) {
  const spirv::Interface& interface = compiled.interface;
  adapter::Manifest manifest{.spirv = std::move(compiled.module),
                             .push_constants = interface.push_constants,
                             .subgroup = {interface.subgroup_size, interface.subgroup_size},
                             .robust_buffers = interface.robust_buffers,
                             .groups = interface.groups};
  for (const std::uint64_t size : compiled.buffer_sizes) manifest.blobs.push_back({size});
  for (std::uint32_t region = 0; region < compiled.placements.size(); ++region) {
    manifest.placements.push_back({region, compiled.placements[region].buffer, compiled.placements[region].offset});
  }
  for (const spirv::Binding& view : interface.bindings) {
    manifest.bindings.push_back(
        {view.set, view.binding, view.element, adapter::Source::Blob, view.offset, view.size, view.buffer});
  }
  for (const auto& [id, bits, size] : interface.spec_constants) manifest.spec_constants.push_back({id, bits, size});
  return manifest;
}

adapter::Answer answer(const adapter::Request& request, Subject& recompiler) {
  const adapter::Device& device = request.device;
  Result<CompiledShader> compiled = recompiler.compile(
      shader_of(request), {device.name, device.subgroup_size, device.shared_bytes, device.fused_fma});
  if (compiled) return adapter::Answer::ok(manifest_of(std::move(*compiled)));
  const auto& [kind, message] = compiled.error();
  switch (kind) {
    case ErrorKind::Unsupported: return adapter::Answer::unsupported(message);
    case ErrorKind::BadInput: return {adapter::Outcome::Malformed, message};
    case ErrorKind::OutOfMemory: return {adapter::Outcome::OutOfMemory, message};
    default: return adapter::Answer::error(message);
  }
}

}  // namespace
}  // namespace lockstep

int main(int argc, char** argv) {
  using namespace lockstep;
  const std::string_view option = argc > 1 ? argv[1] : "";
  if (option == "--help" || option == "-h") {
    std::fputs(usage, stdout);
    return 0;
  }
  if (argc != 1 && (argc != 3 || option != "--fault")) {
    const std::string cause =
        option == "--fault" ? "--fault takes one ID" : fmt::format("there is no flag '{}'", option);
    fmt::print(stderr, "lockstep-adapter: {}\n{}", cause, usage);
    return 2;
  }
  const auto recompiler = open_subject(argc == 1 ? "builtin" : std::string{"fault:"} + argv[2]);
  if (!recompiler) {
    fmt::print(stderr, "lockstep-adapter: {}\n", recompiler.error().message);
    return 2;
  }
  return adapter::serve({.name = "lockstep", .revision = LOCKSTEP_VERSION},
                        [&](const adapter::Request& request) { return answer(request, **recompiler); });
}
