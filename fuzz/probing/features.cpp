#include "fuzz/probing/features.hpp"

#include "fuzz/program_generator.hpp"
#include "fuzz/programs/opcode_families.hpp"
#include "fuzz/sweeps/sweep.hpp"

namespace lockstep::fuzz {
namespace {

using enum rdna::Opcode;
using R = Repertoire;
using S = Statement;

constexpr std::string_view buffer_words = "buffer_load_dword* buffer_store_dword*";
constexpr std::string_view lds_words = "ds_read_b32 ds_write_b32";

constexpr Feature frame[] = {
    {"buffer-frame", &R::buffer_frame},
    {"global-frame", &R::global_frame},
    {"wide-frame", &R::wide_frame},
    {"fused-frame", &R::fused_frame},
    {"scalars-by-descriptor", &R::scalars_by_descriptor},
    {"scalars-by-address", &R::scalars_by_address},
    {"frame-reads-masks", &R::frame_reads_masks},
    {"group-size-word", &R::group_size_word},
    {"several-groups", &R::several_groups},
};

constexpr Feature body[] = {
    {"partial-waves", &R::partial_waves},
    {"denormal-modes", &R::denormal_modes},
    {"rounding-modes", &R::rounding_modes},
    {"ieee-mode", &R::ieee_mode},
    {"no-dx10-clamp", &R::no_dx10_clamp},
    {"fp16-overflow", &R::fp16_overflow},
    {"lane-selects", &R::lane_selects, S::Compute, "v_readlane_b32 v_writelane_b32"},
    {"lds", &R::lds, S::Compute, lds_words},
    {"lds-overruns", &R::lds_overruns, S::Compute, lds_words},
    {"large-lds", &R::large_lds, S::Compute, lds_words},
    {"scratch", &R::scratch, S::Compute, "scratch_*"},
    {"flat-apertures", &R::flat_apertures, S::Compute, "flat_load_* flat_store_*"},
    {"aperture-register", &R::aperture_register, S::Compute, "flat_load_*"},
    {"built-descriptors", &R::built_descriptors, S::Compute, buffer_words},
    {"buffer-bounds", &R::buffer_bounds, S::Compute, buffer_words},
    {"structured-buffers", &R::structured_buffers, S::Compute, buffer_words},
    {"any-strides", &R::any_strides, S::Compute, "buffer_load_dword*"},
    {"swizzled-buffers", &R::swizzled_buffers, S::Compute, "buffer_load_dword"},
    {"buffer-formats", &R::buffer_formats, S::Compute, "*buffer_*_format_*"},
    {"channel-selects", &R::channel_selects, S::Compute, "buffer_load_format_*"},
    {"address-detours", &R::address_detours, S::Compute, "buffer_load_dword global_load_dword ds_read_b32"},
    {"misaligned", &R::misaligned, S::Compute, "buffer_load_dword global_load_dword ds_read_b32"},
    {"mask-logic", &R::mask_logic, S::MaskLogic},
    {"mask-spills", &R::mask_spills, S::MaskSpill},
    {"lane-counts", &R::lane_counts, S::LaneCount},
    {"lds-exchanges", &R::lds_exchanges, S::LdsExchange},
    {"scc-of-masks", &R::scc_of_masks, S::MaskLogic, "s_cselect_b32 s_addc_u32"},
    {"divergent-ifs", &R::divergent_ifs, S::DivergentIf},
    {"exec-compares", &R::exec_compares, S::DivergentIf},
    {"uniform-ifs", &R::uniform_ifs, S::UniformIf},
    {"vcc-branches", &R::vcc_branches, S::UniformIf},
    {"divergent-loops", &R::divergent_loops, S::DivergentLoop},
    {"uniform-loops", &R::uniform_loops, S::UniformLoop},
    {"loop-breaks", &R::loop_breaks, S::DivergentLoop},
    {"nested-flow", &R::nested_flow, S::DivergentIf},
    {"irreducible-flow", &R::irreducible_flow, S::IrreducibleLoop},
    {"calls", &R::calls, S::Call},
    {"long-routines", &R::long_routines, S::Call},
    {"stacked-links", &R::stacked_links, S::Call},
    {"mode-changes", &R::mode_changes, S::ModeChange},
    {"varying-modes", &R::varying_modes, S::ModeChange},
    {"far-branches", &R::far_branches},
    {"several-ends", &R::several_ends},
    {"masks-as-data", &R::masks_as_data, S::MaskLogic, "s_add_u32 s_and_b32 s_bcnt1_*"},
    {"status-operands", &R::status_operands, S::Compute, "s_add_u32 v_add_nc_u32"},
};

Plan plain_plan(Choices& choices, const Repertoire& allowed) {
  return {.launch = choose_launch(choices, allowed),
          .statements = {S::Compute},
          .families = {{v_add_nc_u32, s_add_u32}},
          .input_types = std::vector(4, rdna::OperandType::B32),
          .length = 3,
          .allowed = allowed};
}

void add_statements(Plan& plan, const Feature& feature) {
  if (feature.statement == S::Compute) return;
  plan.length = 6;
  std::vector<Statement> wanted{feature.statement};
  if (feature.flag == &R::loop_breaks) wanted = {S::DivergentLoop, S::UniformLoop};
  if (feature.flag == &R::nested_flow) wanted = {S::DivergentIf, S::UniformIf, S::DivergentLoop, S::UniformLoop};
  // One that is not permitted keeps its place, or a sample would differ for that alone, without having the statement.
  for (const Statement statement : wanted) {
    plan.statements.push_back(permits(plan.allowed, statement) ? statement : S::Compute);
  }
  if (feature.statement == S::LdsExchange && plan.allowed.lds_exchanges) {
    plan.launch.lds_bytes = 4 * plan.launch.threads[0];
  }
}

ProgramCase sample(const Feature& feature, std::span<const rdna::Opcode> opcodes, const Repertoire& allowed,
                   std::uint64_t seed) {
  Choices choices{seed};
  // Sweeps store more than programs do.
  if (feature.flag == &R::frame_reads_masks && seed % 2 == 0)
    return generate_sweep(choices, s_add_u32, allowed).program;
  Plan plan = plain_plan(choices, allowed);
  add_statements(plan, feature);
  if (const std::vector<rdna::Opcode> usable = plan.usable(opcodes); !usable.empty()) {
    plan.families = {usable};
    for (const rdna::Opcode opcode : usable) plan.provide_for(rdna::info(opcode));
  }
  const auto is_probed = [&](bool R::* flag) { return feature.flag == flag && allowed.*flag; };
  const bool uses_apertures = is_probed(&R::flat_apertures) || feature.flag == &R::aperture_register;
  if (uses_apertures && plan.work_region && allowed.has_lds()) plan.add_lds_slots();
  if (feature.flag == &R::stacked_links && plan.may_have_stack()) plan.add_stack();
  if (is_probed(&R::large_lds)) plan.enlarge_lds(choices);
  plan.misaligned = is_probed(&R::misaligned);
  plan.far_branch = is_probed(&R::far_branches);
  plan.two_ends = is_probed(&R::several_ends);
  plan.masks_as_data = allowed.masks_as_data;
  return generate_program(choices, plan, 1);
}

}  // namespace

std::span<const Feature> frame_features() { return frame; }
std::span<const Feature> body_features() { return body; }

Repertoire without_features() {
  Repertoire none{.most_threads = 32};
  none.refused_forms[v_add_nc_u32].set(static_cast<std::size_t>(Form::LongEncoding));
  for (const auto features : {frame_features(), body_features()}) {
    for (const Feature& feature : features) none.*feature.flag = false;
  }
  return none;
}

// A program uses the feature if the same choices give another program without it.
std::vector<ProgramCase> samples_of(const Feature& feature, const Repertoire& allowed, std::size_t count) {
  constexpr std::uint64_t most_misses = 100;
  const std::vector<rdna::Opcode> opcodes = *opcodes_named(feature.opcodes);
  Repertoire wider = allowed;
  wider.*feature.flag = true;
  std::vector<ProgramCase> samples;
  for (std::uint64_t seed = 0; samples.size() < count && seed < most_misses * (samples.size() + 1); ++seed) {
    ProgramCase program = sample(feature, opcodes, wider, seed);
    if (program.shader == sample(feature, opcodes, allowed, seed).shader) continue;
    program.name = fmt::format("probe-{}", feature.name);
    samples.push_back(std::move(program));
  }
  return samples;
}

ProgramCase plain_program(const Repertoire& allowed, std::uint32_t threads) {
  Choices choices{threads};
  Plan plan = plain_plan(choices, allowed);
  plan.launch.threads[0] = threads;
  ProgramCase program = generate_program(choices, plan, 1);
  program.name = fmt::format("probe-{}-threads", threads);
  return program;
}

}  // namespace lockstep::fuzz
