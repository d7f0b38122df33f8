#include "lab/check_job/plan_check.hpp"

#include <algorithm>
#include <functional>

#include "fuzz/glsl/glslang.hpp"
#include "fuzz/sweeps/sweep.hpp"
#include "lab/check/acceptance.hpp"
#include "lab/check/cost_batches.hpp"
#include "lab/check/module_batches.hpp"
#include "lab/check/out_of_memory_batches.hpp"
#include "lab/check/pair_batches.hpp"
#include "lab/check/probing.hpp"
#include "lab/check/program_batches.hpp"
#include "lab/check/request_batches.hpp"
#include "lab/inputs.hpp"
#include "lab/packs/pack_batches.hpp"
#include "lab/spirv_file.hpp"
#include "oracles/case/any_case.hpp"
#include "oracles/case/case_input.hpp"
#include "oracles/checks/sound_ir.hpp"
#include "recompiler/spirv/tools.hpp"

namespace lockstep::lab {
namespace {

constexpr std::uint64_t thorough_programs = 200;
constexpr std::uint64_t rounds_of_picked_opcodes = 8;
constexpr std::string_view sweeps_name = "sweeps";

struct NamedBatch {
  std::string_view name;
  std::uint64_t default_count;  // 0 leaves it out of a run of everything
  bool judges_subject;
  // An error means that a tool is missing.
  std::function<Result<Batch>(const CheckOptions& options, std::uint64_t count)> make;
};

Extras extras_for(const CheckOptions& options, std::uint64_t count) {
  // The machine checks types and dominance as it loads; a driver may crash on an invalid module.
  return {.validate = options.host.on != "machine", .compare_bytes = count <= thorough_programs};
}

// What the subject fails on while it is probed comes first in the run.
Result<std::shared_ptr<const Probed>> probe(Plan& plan, const CheckOptions& options,
                                            const std::vector<rdna::Opcode>& named = {}) {
  LOCKSTEP_ASSIGN(const auto probed, probe_subject(options));
  plan.probing = probed->summary;
  plan.probing.decides = plan.probing.decides && named.empty();
  plan.warnings.insert(plan.warnings.end(), probed->warnings.begin(), probed->warnings.end());
  Batch failed = failed_probes(*probed, named);
  if (const std::uint64_t others = probed->learned.failures.size() - failed.count; others != 0) {
    plan.warnings.push_back(fmt::format(
        "the subject fails on {} probes of other opcodes; --cases 1 without --opcodes reports them", others));
  }
  if (failed.count != 0) plan.batches.insert(plan.batches.begin(), std::move(failed));
  return probed;
}

Result<Batch> programs(Plan& plan, const CheckOptions& options, std::uint64_t count) {
  LOCKSTEP_ASSIGN(const auto probed, probe(plan, options));
  return generated_programs(probed, options.seed, options.first, count, extras_for(options, count));
}

// Without a count, each opcode is swept once, or several times if the user picked some.
Result<Batch> sweeps(Plan& plan, const CheckOptions& options, std::uint64_t count) {
  std::vector<rdna::Opcode> named;
  if (!options.opcodes.empty()) {
    LOCKSTEP_ASSIGN(named, fuzz::swept_opcodes(options.opcodes));
  }
  LOCKSTEP_ASSIGN(const auto probed, probe(plan, options, named));
  if (!options.cases) count = sweeps_in_round(*probed, named) * (named.empty() ? 1 : rounds_of_picked_opcodes);
  return generated_sweeps(probed, named, options.seed, options.first, count, extras_for(options, count));
}

Result<Batch> packs(const CheckOptions& options, std::uint64_t) {
  return generated_packs({options.opcodes, options.seed, options.first, options.cases}, options.terms);
}

Result<Batch> glsl(const CheckOptions& options, std::uint64_t count) {
  LOCKSTEP_TRY(fuzz::glslang_version());
  return generated_glsl(options.seed, options.first, count);
}

Result<Batch> hosts(const CheckOptions& options, std::uint64_t count) {
  return recompiled_modules(options.seed, options.first, count);
}

Result<Batch> out_of_memory(const CheckOptions& options, std::uint64_t count) {
  return generated_out_of_memory_cases(options.seed, options.first, count);
}

Result<Batch> requests(const CheckOptions& options, std::uint64_t count) {
  return mutated_requests(options.paths, options.seed, options.first, count);
}

Result<Batch> compile_cost(const CheckOptions& options, std::uint64_t count) {
  return generated_cost_cases(options.seed, options.first, count);
}

Result<Batch> sound_ir(const CheckOptions& options, std::uint64_t count) {
  return generated_ir_cases(options.seed, options.first, count);
}

// The first is what a count alone asks for.
std::vector<NamedBatch> named_batches(Plan& plan) {
  std::vector<NamedBatch> batches{
      {"programs", thorough_programs, true, std::bind_front(programs, std::ref(plan))},
      {sweeps_name, 0, true, std::bind_front(sweeps, std::ref(plan))},
      {packs_batch, 0, true, packs},
      {requests_batch, 50, false, requests},
      {"glsl", 10, false, glsl},
      {"hosts", 10, false, hosts},
      {out_of_memory_check, 2, false, out_of_memory},
      {cost_check, 10, false, compile_cost},
      {sound_ir_check, 20, false, sound_ir},
  };
  for (const fuzz::Pair& pair : fuzz::all_pairs()) {
    batches.push_back({pair.name, pair.default_cases, false, [&pair](const CheckOptions& options, std::uint64_t count) {
                         return generated_pair_cases(pair, options.seed, options.first, count,
                                                     options.host.on == "vulkan");
                       }});
  }
  return batches;
}

template <class Case>
struct StoredCases {
  std::vector<std::string> files;
  std::vector<Case> cases;

  void take_if_ours(const std::string& file, AnyCase& any) {
    if (Case* ours = std::get_if<Case>(&any)) {
      files.push_back(file);
      cases.push_back(std::move(*ours));
    }
  }
};

Result<std::vector<AnyCase>> load_module_or_cases(const std::string& file, std::vector<std::string>& warnings) {
  LOCKSTEP_ASSIGN(InputFile input, InputFile::open(file));
  if (!is_spirv_file(input)) return load_cases(std::move(input), warnings);
  LOCKSTEP_ASSIGN(const spirv::Module module, load_spirv_file(std::move(input)));
  ModuleCase test{.name = file, .module = module.serialize()};
  if (const Status valid = spirv::validate(test.module, spirv::ValidFor::AnyClient); !valid) {
    return valid.error().within(file);
  }
  return std::vector<AnyCase>{std::move(test)};
}

// Reads every file first, so that a bad one is reported before any work is done.
Status add_stored(Plan& plan, const std::string& source, const std::vector<std::string>& paths) {
  LOCKSTEP_ASSIGN(const auto files, expand_paths(paths, {".toml", ".req", ".spv", ".spvasm"}));
  StoredCases<ProgramCase> programs;
  StoredCases<ModuleCase> modules;
  StoredCases<RequestCase> requests;
  for (const std::string& file : files) {
    LOCKSTEP_ASSIGN(auto cases, load_module_or_cases(file, plan.warnings));
    for (AnyCase& any : cases) {
      std::optional<Batch> batch = stored_out_of_memory_case(file, any);
      if (!batch) batch = stored_cost_case(file, any);
      if (!batch) batch = stored_compile_finding(file, any);
      if (!batch) batch = stored_pair_case(file, any);
      if (batch) {
        plan.batches.push_back(std::move(*batch));
        continue;
      }
      programs.take_if_ours(file, any);
      modules.take_if_ours(file, any);
      requests.take_if_ours(file, any);
    }
  }
  if (!requests.files.empty())
    plan.batches.push_back(stored_requests(source, requests.files, std::move(requests.cases)));
  if (!programs.files.empty())
    plan.batches.push_back(stored_programs(source, programs.files, std::move(programs.cases)));
  if (!modules.files.empty()) plan.batches.push_back(stored_modules(source, modules.files, std::move(modules.cases)));
  return {};
}

Status add_named(Plan& plan, const CheckOptions& options) {
  const std::vector<NamedBatch> all = named_batches(plan);
  std::string_view name = options.only.empty() && !options.opcodes.empty() ? sweeps_name : options.only;
  // Other generated programs do not keep to a runner's wrapper.
  const bool wants_programs = name.empty() || name == sweeps_name || name == all.front().name;
  if (wants_programs && involves_runner(options.subject, options.terms)) name = packs_batch;
  if (!options.opcodes.empty() && name != sweeps_name && name != packs_batch) {
    return bad_input("--opcodes picks sweeps, not {}", name);
  }
  const auto named = name.empty() ? all.begin() : std::ranges::find(all, name, &NamedBatch::name);
  if (named == all.end()) return bad_input("no generated batch is named '{}'", options.only);
  LOCKSTEP_ASSIGN(Batch batch, named->make(options, options.cases.value_or(named->default_count)));
  plan.batches.push_back(std::move(batch));
  return {};
}

Status add_everything(Plan& plan, const CheckOptions& options) {
  LOCKSTEP_ASSIGN(const std::string corpus, corpus_folder());
  LOCKSTEP_TRY(add_stored(plan, "corpus", {corpus}));
  const bool outside = is_outside(options.subject);
  const bool wrapped = involves_runner(options.subject, options.terms);
  if (outside || wrapped)
    std::erase_if(plan.batches, [](const Batch& batch) { return batch.row != "corpus: execution"; });
  if (wrapped) return add_named(plan, options);
  for (const NamedBatch& named : named_batches(plan)) {
    if (named.default_count == 0 || (outside && !named.judges_subject && named.name != requests_batch)) continue;
    if (Result<Batch> batch = named.make(options, named.default_count)) {
      batch->decisive = named.judges_subject;
      plan.batches.push_back(std::move(*batch));
    } else if (named.judges_subject) {
      return batch.error();
    } else {
      plan.warnings.push_back(fmt::format("the {} cases were skipped: {}", named.name, batch.error().message));
    }
  }
  return {};
}

}  // namespace

Result<Plan> plan_check(const CheckOptions& options) {
  Plan plan;
  if (!options.paths.empty()) LOCKSTEP_TRY(add_stored(plan, "given", options.paths));
  LOCKSTEP_TRY(survey_runners(options.subject, options.terms, plan.warnings));
  if (options.cases || !options.only.empty() || !options.opcodes.empty()) LOCKSTEP_TRY(add_named(plan, options));
  if (plan.batches.empty()) LOCKSTEP_TRY(add_everything(plan, options));
  return plan;
}

std::vector<std::string> generated_batch_names() {
  std::vector<std::string> names;
  Plan unused;
  for (const NamedBatch& named : named_batches(unused)) names.emplace_back(named.name);
  return names;
}

}  // namespace lockstep::lab
