#include "lab/opt_job.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "lab/constant_values.hpp"
#include "lab/spirv_file.hpp"
#include "oracles/reference/algorithms.hpp"
#include "recompiler/spirv/dead_items.hpp"
#include "recompiler/spirv/descriptors.hpp"
#include "recompiler/spirv/source_marks.hpp"
#include "recompiler/spirv/specialize.hpp"
#include "recompiler/spirv/tools.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::lab {
namespace {

using spirv::Module;

struct Settings {
  Algorithms algorithms;
  std::vector<spirv::SpecConstant> constants;
};

struct Pass {
  std::string_view name;
  Status (*run)(Module& module, const Settings& settings);
};

Status redundancy(Module& module, const Settings& settings) {
  return spirv::with_tidy_source_marks(module, [&](Module& m) { settings.algorithms.eliminate_redundancy(m, {}); });
}

template <void (*Remove)(Module&, Fault)>
Status removal(Module& module, const Settings& /*settings*/) {
  Remove(module, {});
  return {};
}

template <bool ReuseCasts>
Status specialize(Module& module, const Settings& settings) {
  return settings.algorithms.specialize(module, {.values = settings.constants, .reuse_casts = ReuseCasts}, {});
}

constexpr Pass all_passes[] = {
    {"redundancy", redundancy},
    {"unreachable-helpers", removal<spirv::remove_unreachable_helpers>},
    {"unreferenced-constants", removal<spirv::remove_unreferenced_constants>},
    {"specialize", specialize<false>},
    {"cast-reuse", specialize<true>},
};

Result<std::vector<Pass>> find_passes(const std::vector<std::string>& names) {
  std::vector<Pass> passes;
  for (const std::string& name : names) {
    const auto* pass = std::ranges::find(all_passes, name, &Pass::name);
    if (pass == std::end(all_passes)) {
      return bad_input("unknown pass '{}'; the passes are {}", name, fmt::join(opt_pass_names(), ", "));
    }
    passes.push_back(*pass);
  }
  return passes;
}

Status validate_input(const Module& module, const std::string& path) {
  const Status valid = spirv::validate(module.serialize(), spirv::ValidFor::AnyClient);
  if (valid) return {};
  return bad_input("{}: {}\nIf the module is newer than SPIRV-Tools {}, add --skip-validation", path,
                   valid.error().message, spirv::tools_version());
}

struct Optimized {
  Words words;
  std::vector<std::string> interface_changes;
};

Result<Optimized> optimize(const OptJob& job) {
  LOCKSTEP_ASSIGN(const std::vector<Pass> passes, find_passes(job.passes));
  Settings settings;
  if (job.algorithms == "reference") settings.algorithms = reference::algorithms();

  LOCKSTEP_ASSIGN(Module module, load_spirv_file(job.input));
  if (!job.skip_validation) LOCKSTEP_TRY(validate_input(module, job.input));
  const std::vector<spirv::Descriptor> before = spirv::descriptor_interface(module);
  if (!job.constants.empty() && std::ranges::none_of(passes, [](const Pass& pass) {
        return pass.run == specialize<false> || pass.run == specialize<true>;
      })) {
    return bad_input("--constant needs the pass specialize or cast-reuse");
  }
  LOCKSTEP_ASSIGN(settings.constants, parse_constant_values(job.constants, module));
  for (const Pass& pass : passes) {
    if (const Status ran = pass.run(module, settings); !ran) return ran.error().within(job.input);
  }
  std::vector<std::string> changes;
  for (const spirv::DescriptorChange& change : interface_changes(before, descriptor_interface(module))) {
    changes.push_back("the descriptor interface changed: " + change.text);
  }
  return Optimized{module.serialize(), std::move(changes)};
}

}  // namespace

std::vector<std::string> opt_pass_names() {
  std::vector<std::string> names;
  for (const Pass& pass : all_passes) names.emplace_back(pass.name);
  return names;
}

Result<std::vector<std::string>> run_opt(const OptJob& job) {
  LOCKSTEP_ASSIGN(Optimized optimized, optimize(job));
  if (const Status valid =
          job.skip_validation ? Status{} : spirv::validate(optimized.words, spirv::ValidFor::AnyClient);
      !valid) {
    return internal_error("{}: the passes gave {}\nNothing was written; --skip-validation writes it anyway", job.input,
                          valid.error().message);
  }
  LOCKSTEP_TRY(write_file(job.output, to_bytes(optimized.words)));
  return std::move(optimized.interface_changes);
}

}  // namespace lockstep::lab
