#include "lab/inspect/inspect_job.hpp"

#include <algorithm>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "lab/inputs.hpp"
#include "lab/inspect/any_file.hpp"
#include "lab/public_text.hpp"
#include "oracles/case/case_file_names.hpp"
#include "recompiler/rdna/assembly.hpp"
#include "recompiler/request/conversion.hpp"
#include "recompiler/spirv/tools.hpp"

namespace lockstep::lab {
namespace {

class Description {
 public:
  std::string of(const AnyCase& test) && {
    std::visit([&](const auto& each) { add(each); }, test);
    return std::move(out_);
  }

 private:
  template <class... Args>
  void line(std::string_view name, fmt::format_string<Args...> text, Args&&... args) {
    out_ += fmt::format("  {:<14} {}\n", name, printable(fmt::format(text, std::forward<Args>(args)...)));
  }

  void add_notes(const auto& test, bool is_private) {
    line("name", "{}", test.name);
    if (is_private) line("private", "yes");
    if (!test.description.empty()) line("description", "{}", test.description);
    if (test.finding)
      line("finding", "{}: {}, from {}", test.finding->check, test.finding->signature, test.finding->subject);
  }

  void add_user_data(std::uint32_t base, const Words& words) {
    for (std::size_t at = 0; at < words.size(); at += 4) {
      const auto four = std::span{words}.subspan(at, std::min<std::size_t>(4, words.size() - at));
      line(at == 0 ? "user data" : "", "s{:<3} {:08x}", base + at, fmt::join(four, " "));
    }
  }

  void add_mode(const FloatMode& mode) {
    line("float mode", "f32 {}, {}; f16 and f64 {}, {}{}{}{}", rounding_names.at(mode.round32),
         denormal_names.at(mode.denorm32), rounding_names.at(mode.round16), denormal_names.at(mode.denorm16),
         mode.ieee ? "; ieee" : "", mode.dx10_clamp ? "; dx10_clamp" : "", mode.fp16_overflow ? "; fp16_overflow" : "");
  }

  void add_group(const auto& state, std::uint64_t lds_bytes, std::uint64_t scratch_bytes) {
    std::string inputs;
    for (std::size_t axis = 0; axis < group_id_keys.size(); ++axis) {
      if (state.group_id[axis]) inputs += fmt::format(", {}", group_id_keys[axis]);
    }
    line("workgroup", "{} threads, {} bytes of LDS, {} of scratch for each lane", fmt::join(state.threads, "x"),
         lds_bytes, scratch_bytes);
    line("system values", "{} of the thread id's components{}{}", state.thread_id_components, inputs,
         state.group_size_word ? ", group_size_word" : "");
  }

  void add_code(const Words& code, std::uint64_t address, unsigned wave_size) {
    const CodeStats stats = code_stats(code, wave_size);
    line("code", "{} words at {:#x}: {} instructions, {} blocks, fan-out {}", stats.words, address, stats.instructions,
         stats.blocks, stats.fan_out);
    if (code.empty()) return;
    const auto lines = rdna::disassemble(code, wave_size);
    if (!lines) {
      line("", "not disassembled: {}", lines.error().message);
      out_ += rdna::to_assembly(code, wave_size);
      return;
    }
    for (const rdna::AssemblyLine& each : *lines) out_ += fmt::format("    {:#06x}  {}\n", 4 * each.index, each.text);
  }

  void add(const ProgramCase& program) {
    const Shader& shader = program.shader;
    const Launch& launch = shader.launch;
    line("kind", "program, wave{}", launch.wave_size);
    add_notes(program, program.is_private);
    line("groups", "{}", fmt::join(launch.groups, "x"));
    add_group(launch, launch.lds_bytes, launch.scratch_bytes);
    add_mode(launch.mode);
    add_user_data(0, launch.user_sgprs);
    for (const Region& region : shader.regions)
      line("memory", "{} bytes at {:#x}: {}", region.size, region.address, region.name);
    line("input sets", "{}", program.inputs.size());
    add_code(shader.code, shader.code_address, launch.wave_size);
  }

  void add_host(const request::HostLimits& host) {
    line("host", "Vulkan {}.{}, SPIR-V {}.{}, subgroups of {}, {} bytes of shared memory", host.vulkan_version >> 22,
         (host.vulkan_version >> 12) & 0x3ff, host.spirv_version >> 16, (host.spirv_version >> 8) & 0xff,
         host.subgroup_size, host.shared_bytes);
    if (!host.capabilities.empty()) line("capabilities", "{}", fmt::join(host.capabilities, " "));
    for (const Bytes& name : host.extensions) line("extension", "{}", std::string(name.begin(), name.end()));
  }

  void add(const RequestCase& test) {
    const request::Request& request = test.request;
    const unsigned wave_size = request.lanes();
    line("kind", "{} request, version {}, wave{}", stage_name(request.program.stage), request.version,
         request.wave_size);
    add_notes(test, test.is_private);
    if (const std::string gap = what_is_not_understood(request); !gap.empty()) line("note", "{}", gap);
    if (request.compute)
      add_group(request.compute.value, 4ULL * request.compute->lds_dwords, 4ULL * request.tail.scratch_dwords);
    if (request.mode) add_mode(float_mode(request));
    add_user_data(request.user_data_base, request.user_data);
    for (const request::Snapshot& each : request.memory)
      line("memory", "{} bytes at {:#x}", each.bytes.size(), each.address);
    if (request.pixel) line("pixel state", "{} bytes", request.pixel->size());
    if (request.vertex) line("vertex state", "{} bytes", request.vertex->size());
    if (request.understood != request::Understood::Head) add_host(request.host);
    if (const auto& graphics = request.graphics) {
      line("draw", "{} indices of {} bytes at {:#x}, {} instances{}{}", graphics->index_count, graphics->index_size,
           graphics->index_address, graphics->instance_count, graphics->mesh ? ", mesh" : "",
           graphics->tessellation ? ", tessellation" : "");
    }
    add_code(request.program.code, request.program.code_address, wave_size);
    for (const request::LinkedProgram& linked : request.graphics->linked) {
      line("linked", "{} program in role {}", stage_name(linked.program.stage), linked.role);
      add_user_data(linked.user_data_base, linked.user_data);
      add_code(linked.program.code, linked.program.code_address, wave_size);
    }
  }

  void add(const ModuleCase& test) {
    line("kind", "module of {} words", test.module.size());
    add_notes(test, false);
    line("inputs", "{} sets of {} buffers", test.inputs.size(), test.buffer_sizes.size());
    const Result<std::string> text = spirv::disassemble(test.module);
    out_ += text ? *text : fmt::format("  not disassembled: {}\n", text.error().message);
  }

  // The files of the other kinds are already as plain as they can be shown.
  void add(const auto& test) { out_ += to_toml(test); }

  std::string out_;
};

std::optional<RankedCode> ranked(std::string name, const AnyCase& test) {
  if (const auto* program = std::get_if<ProgramCase>(&test)) {
    return RankedCode{std::move(name), "compute", code_stats(program->shader.code, program->shader.launch.wave_size)};
  }
  if (const auto* given = std::get_if<RequestCase>(&test)) {
    const request::Program& program = given->request.program;
    return RankedCode{std::move(name), stage_name(program.stage), code_stats(program.code, given->request.lanes())};
  }
  return std::nullopt;
}

}  // namespace

Result<std::vector<std::string>> inspectable_files(const std::vector<std::string>& paths) {
  return expand_paths(paths, {".req", ".toml", ".co", ".hsaco", ".spv", ".spvasm"});
}

std::string describe_case(const AnyCase& test) { return Description{}.of(test); }

Ranking rank_code(const std::vector<std::string>& files, const std::string& key) {
  Ranking ranking;
  for (const std::string& file : files) {
    const Result<std::vector<AnyCase>> cases = load_any_file(file, ranking.warnings);
    if (!cases) {
      ranking.unread.push_back(cases.error().message);
      continue;
    }
    for (const AnyCase& test : *cases) {
      const std::string name = cases->size() == 1 ? file : fmt::format("{} ({})", file, name_of(test));
      if (std::optional<RankedCode> row = ranked(printable(name), test)) ranking.rows.push_back(std::move(*row));
    }
  }
  const auto figures = [&](const CodeStats& stats) {
    const std::uint64_t first = key == "blocks" ? stats.blocks : key == "fan-out" ? stats.fan_out : stats.words;
    return std::tuple{first, stats.words, stats.blocks, stats.fan_out};
  };
  std::ranges::sort(ranking.rows, [&](const RankedCode& a, const RankedCode& b) {
    return figures(a.stats) != figures(b.stats) ? figures(a.stats) > figures(b.stats) : a.name < b.name;
  });
  return ranking;
}

}  // namespace lockstep::lab
