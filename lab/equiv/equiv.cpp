#include "lab/equiv/equiv.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "lab/equiv/canonical.hpp"
#include "lab/equiv/search.hpp"

namespace lockstep::equiv {
namespace {

using Model = spv::ExecutionModel;

struct EntryPoint {
  std::string name;
  Model model = Model::Vertex;

  auto operator<=>(const EntryPoint&) const = default;
};

std::vector<EntryPoint> entry_points_of(const spirv::Module& module) {
  std::vector<EntryPoint> found;
  for (const spirv::Instruction instruction : module) {
    if (instruction.opcode == spv::Op::OpFunction) break;
    if (instruction.opcode != spv::Op::OpEntryPoint || instruction.operands.size() < 3) continue;
    found.push_back({spirv::literal_string(instruction.operands.subspan(2)), Model{instruction.operands[0]}});
  }
  std::ranges::sort(found);
  return found;
}

std::string_view stage_name(Model model) {
  switch (model) {
    case Model::Vertex: return "vertex";
    case Model::TessellationControl: return "tessellation control";
    case Model::TessellationEvaluation: return "tessellation evaluation";
    case Model::Geometry: return "geometry";
    case Model::Fragment: return "fragment";
    case Model::GLCompute: return "compute";
    case Model::Kernel: return "kernel";
    case Model::TaskNV:
    case Model::TaskEXT: return "task";
    case Model::MeshNV:
    case Model::MeshEXT: return "mesh";
    case Model::RayGenerationKHR: return "ray generation";
    case Model::IntersectionKHR: return "intersection";
    case Model::AnyHitKHR: return "any-hit";
    case Model::ClosestHitKHR: return "closest-hit";
    case Model::MissKHR: return "miss";
    case Model::CallableKHR: return "callable";
    default: return "unknown";
  }
}

std::string listed(const std::vector<EntryPoint>& entries) {
  std::vector<std::string> items;
  items.reserve(entries.size());
  for (const EntryPoint& entry : entries) items.push_back(fmt::format("{} ({})", entry.name, stage_name(entry.model)));
  return fmt::format("{}", fmt::join(items, ", "));
}

Report without_running(Verdict verdict, std::string summary, std::string detail = {}) {
  return {.verdict = verdict, .summary = std::move(summary), .detail = std::move(detail)};
}

std::optional<Report> compare_entry_points(const std::vector<EntryPoint>& a, const std::vector<EntryPoint>& b) {
  if (a.empty() && b.empty()) return without_running(Verdict::Undecided, "neither module has an entry point");
  if (a == b) return std::nullopt;
  const std::string summary =
      a.size() == 1 && b.size() == 1 && a[0].model != b[0].model
          ? fmt::format("the stages differ: {} and {}", stage_name(a[0].model), stage_name(b[0].model))
          : "the entry points differ";
  return without_running(Verdict::Different, summary, fmt::format("A: {}\nB: {}", listed(a), listed(b)));
}

// The machine's message may quote the module, so a summary takes only an opcode's name from it.
std::string refusal(const Error& error) {
  const std::string_view message = error.message;
  const std::string_view rest = message.substr(std::min(message.size(), message.find(" Op")));
  const std::string_view opcode = rest.substr(0, rest.find_first_of(" ,:'", 1));
  const bool is_opcode = opcode.size() > 3 && std::isupper(static_cast<unsigned char>(opcode[3])) != 0;
  return fmt::format("the machine {} {}{}", error.kind == ErrorKind::Unsupported ? "cannot run" : "rejects", message[0],
                     is_opcode ? fmt::format(", at{}", opcode) : "");
}

std::optional<Report> compare_workgroups(const ModulePair& pair) {
  const std::array sizes{pair.shaders[0].local_size(), pair.shaders[1].local_size()};
  if (sizes[0] == sizes[1]) return std::nullopt;
  return without_running(Verdict::Different, "the workgroup sizes differ",
                         fmt::format("A: {}\nB: {}", fmt::join(sizes[0], " x "), fmt::join(sizes[1], " x ")));
}

// Calls `test` for each entry point that can run. `stored` replaces the default setting of its own.
template <class Test>
Report compare(const std::array<std::span<const std::uint32_t>, 2>& words, const Options& options,
               const Setting* stored, Test test) {
  const Result<spirv::Module> a = spirv::Module::parse(words[0]);
  if (!a) return without_running(Verdict::Undecided, "A is malformed", a.error().message);
  const Result<spirv::Module> b = spirv::Module::parse(words[1]);
  if (!b) return without_running(Verdict::Undecided, "B is malformed", b.error().message);
  if (std::ranges::equal(words[0], words[1])) return without_running(Verdict::Equivalent, "the modules are identical");
  if (same_canonical_form(*a, *b)) {
    return without_running(Verdict::Equivalent, "the same once ids are renumbered and debug information is dropped");
  }
  const std::vector<EntryPoint> entries = entry_points_of(*a);
  if (std::optional<Report> report = compare_entry_points(entries, entry_points_of(*b))) return *report;

  const Modules modules{&*a, &*b};
  Evidence evidence{*a, *b, options.floats};
  for (const EntryPoint& entry : entries) {
    const std::string title = listed({entry});
    if (entry.model != Model::Vertex && entry.model != Model::Fragment && entry.model != Model::GLCompute) {
      evidence.add_gap(fmt::format("the machine does not run the {} stage", stage_name(entry.model)), "");
    } else if (std::ranges::count(entries, entry.name, &EntryPoint::name) > 1) {
      evidence.add_gap("entry points of several stages share a name", title);
    } else if (stored != nullptr && stored->entry_point != entry.name) {
      evidence.add_gap("the input is for another entry point", title);
    } else if (evidence.severity() != Severity::Value) {
      Result<ModulePair> pair = ModulePair::load(
          modules,
          stored != nullptr ? *stored : Setting{.entry_point = entry.name, .subgroup_size = options.subgroup_size});
      if (!pair) {
        evidence.add_gap(refusal(pair.error()), pair.error().message);
        continue;
      }
      if (std::optional<Report> report = compare_workgroups(*pair)) return *report;
      test(modules, std::move(*pair), entries.size(), evidence);
      evidence.end_entry_point();
    }
  }
  return evidence.report();
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  return verdict == Verdict::Equivalent ? "equivalent" : verdict == Verdict::Different ? "different" : "undecided";
}

Report compare_modules(std::span<const std::uint32_t> a, std::span<const std::uint32_t> b, const Options& options) {
  return compare({a, b}, options, nullptr,
                 [&](const Modules& modules, ModulePair pair, std::size_t entry_points, Evidence& evidence) {
                   search(modules, std::move(pair), (a.size() + b.size()) / entry_points, options, evidence);
                 });
}

Result<Report> replay_input(std::span<const std::uint32_t> a, std::span<const std::uint32_t> b,
                            std::string_view input_file, const Options& options) {
  LOCKSTEP_ASSIGN(const StoredInput input, parse_input_file(input_file));
  if (const Result<spirv::Module> module = spirv::Module::parse(a)) {
    const std::vector<EntryPoint> entries = entry_points_of(*module);
    if (std::ranges::count(entries, input.setting.entry_point, &EntryPoint::name) == 0) {
      return bad_input("the input is for the entry point '{}', and A has {}", input.setting.entry_point,
                       listed(entries));
    }
  }
  return compare(
      {a, b}, options, &input.setting, [&](const Modules&, ModulePair pair, std::size_t, Evidence& evidence) {
        machine::World world{options.seed};  // for words that the file lacks, as when a module has changed since
        for (const machine::World::Word& word : input.words) world.set_word(word);
        for (std::size_t side = 0; side < 2; ++side) evidence.add_reachable(side, pair.shaders[side].blocks());
        evidence.add(pair.run(world, input.fuel), pair.setting, world, input.fuel);
      });
}

}  // namespace lockstep::equiv
