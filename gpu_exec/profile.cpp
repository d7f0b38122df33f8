// Each probe works in place on one buffer. Operands come from that buffer, because drivers fold constants by other
// rules than they run by.
#include "gpu_exec/profile.hpp"

#include <limits>
#include <tuple>

#include "recompiler/spirv/tools.hpp"

namespace lockstep::gpu {
namespace {

// Well above the 65,535 iterations at which lavapipe 22 gives up.
constexpr std::uint32_t probe_iterations = 200'000;

constexpr std::string_view probe_frame = R"(
  OpCapability Shader
  {capabilities}
  %glsl = OpExtInstImport "GLSL.std.450"
  OpMemoryModel Logical GLSL450
  OpEntryPoint GLCompute %main "main" %index_input
  OpExecutionMode %main LocalSize {lanes} 1 1
  OpDecorate %index_input BuiltIn LocalInvocationIndex
  OpDecorate %array ArrayStride {stride}
  OpDecorate %block Block
  OpMemberDecorate %block 0 Offset 0
  OpDecorate %buffer DescriptorSet 0
  OpDecorate %buffer Binding 0
  {decorations}
  %void = OpTypeVoid
  %function = OpTypeFunction %void
  %uint = OpTypeInt 32 0
  {declarations}
  %array = OpTypeRuntimeArray {element}
  %block = OpTypeStruct %array
  %block_pointer = OpTypePointer StorageBuffer %block
  %pointer = OpTypePointer StorageBuffer {element}
  %input_pointer = OpTypePointer Input %uint
  %buffer = OpVariable %block_pointer StorageBuffer
  %index_input = OpVariable %input_pointer Input
  {constants}
  %main = OpFunction %void None %function
  %entry = OpLabel
  {loads}
  {body}
  OpReturn
  OpFunctionEnd
)";

// The body finds the buffer's Nth element in %inN, its address in %atN, and the number N in %nN.
struct Probe {
  std::uint32_t lanes = 1;
  std::string_view capabilities;
  std::string_view decorations;
  std::string declarations;
  std::string_view element;
  std::string_view body;
};

// In: the iterations to ask for, a seed, and room for two results. Only the first lane loops and stores.
Probe control_probe() {
  return {.lanes = 128,
          .capabilities = "OpCapability GroupNonUniformBallot",
          .declarations = "%bool = OpTypeBool %true = OpConstantTrue %bool %mask = OpTypeVector %uint 4",
          .element = "%uint",
          .body = R"(
            %ballot = OpGroupNonUniformBallot %mask %n3 %true
            %width = OpGroupNonUniformBallotBitCount %uint %n3 Reduce %ballot
            %index = OpLoad %uint %index_input
            %is_first = OpIEqual %bool %index %n0
            %limit = OpSelect %uint %is_first %in0 %n0
            OpBranch %loop
            %loop = OpLabel
            %count = OpPhi %uint %n0 %entry %next_count %loop
            %state = OpPhi %uint %in1 %entry %next_state %loop
            %next_count = OpIAdd %uint %count %n1
            %square = OpIMul %uint %state %state
            %next_state = OpIAdd %uint %square %count
            %again = OpULessThan %bool %next_count %limit
            OpLoopMerge %after %loop None
            OpBranchConditional %again %loop %after
            %after = OpLabel
            OpSelectionMerge %end None
            OpBranchConditional %is_first %report %end
            %report = OpLabel
            OpStore %at1 %next_state
            OpStore %at2 %next_count
            OpStore %at3 %width
            OpBranch %end
            %end = OpLabel)"};
}

// The fma and the multiply-add have their own operands, so that the driver cannot share a product between them.
Probe float_probe(std::size_t bits) {
  return {.capabilities = bits == 64 ? "OpCapability Float64" : "",
          .decorations = "OpDecorate %fma NoContraction OpDecorate %tiny NoContraction OpDecorate %nan NoContraction",
          .declarations = fmt::format("%float = OpTypeFloat {}", bits),
          .element = "%float",
          .body = R"(
            %fma = OpExtInst %float %glsl Fma %in0 %in0 %in1
            %product = OpFMul %float %in2 %in2
            %sum = OpFAdd %float %product %in1
            %tiny = OpFAdd %float %in3 %in3
            %nan = OpFAdd %float %in4 %in0
            OpStore %at0 %fma
            OpStore %at2 %sum
            OpStore %at3 %tiny
            OpStore %at4 %nan)"};
}

std::string probe_text(const Probe& probe, std::size_t stride, std::size_t elements) {
  std::string constants;
  std::string loads;
  for (std::size_t i = 0; i < elements; ++i) {
    constants += fmt::format("%n{0} = OpConstant %uint {0}\n", i);
    loads += fmt::format("%at{0} = OpAccessChain %pointer %buffer %n0 %n{0}\n%in{0} = OpLoad {1} %at{0}\n", i,
                         probe.element);
  }
  return fmt::format(fmt::runtime(probe_frame), fmt::arg("capabilities", probe.capabilities),
                     fmt::arg("lanes", probe.lanes), fmt::arg("stride", stride),
                     fmt::arg("decorations", probe.decorations), fmt::arg("declarations", probe.declarations),
                     fmt::arg("element", probe.element), fmt::arg("constants", constants), fmt::arg("loads", loads),
                     fmt::arg("body", probe.body));
}

template <class T, std::size_t N>
Result<std::array<T, N>> run_probe(const RunProbe& run, const Probe& probe, const std::array<T, N>& values,
                                   std::uint32_t subgroup_size = 0) {
  LOCKSTEP_ASSIGN(const Words module, spirv::assemble(probe_text(probe, sizeof(T), N)));
  Bytes buffer(sizeof values);
  store(buffer, 0, values);
  const RunResult result =
      run(module, {.bindings = {{.size = sizeof values}}, .subgroup_size = subgroup_size}, {{buffer}});
  if (result.status == RunStatus::Unsupported) return unsupported("{}", result.reason);
  if (result.status != RunStatus::Finished) return environment_error("a device probe failed: {}", result.reason);
  return load<std::array<T, N>>(result.outputs[0][0], 0);
}

struct FloatHabits {
  bool fuses = false;
  bool contracts = false;
  bool keeps_denormals = false;
  bool keeps_nan_payload = false;
};

// With e the unit in the last place of 1, (1 + e)^2 - (1 + 2e) is e^2 when rounded once, and 0 when rounded twice.
template <class Float, class Bits>
Result<FloatHabits> measure_floats(const RunProbe& run) {
  using Traits = std::numeric_limits<Float>;
  const auto bits = [](Float value) { return std::bit_cast<Bits>(value); };
  constexpr Float e = Traits::epsilon();
  constexpr Bits denormal = 3;
  const Bits nan = bits(Traits::quiet_NaN()) | 0x1234;
  const std::array operands{bits(1 + e), bits(-(1 + 2 * e)), bits(1 + e), denormal, nan};
  const auto out = run_probe(run, float_probe(8 * sizeof(Float)), operands);
  if (!out) return out.error().kind == ErrorKind::Unsupported ? Result<FloatHabits>(FloatHabits{}) : out.error();
  return FloatHabits{.fuses = (*out)[0] == bits(e * e),
                     .contracts = (*out)[2] == bits(e * e),
                     .keeps_denormals = (*out)[3] == 2 * denormal,
                     .keeps_nan_payload = (*out)[4] == nan};
}

bool satisfies(const DeviceInfo& info, const DeviceProfile& profile, const Target& target) {
  const bool has_width =
      target.subgroup_size == profile.subgroup_size && target.subgroup_size == info.reported_subgroup_size;
  return (target.subgroup_size == 0 || has_width) && target.shared_bytes <= info.shared_bytes &&
         (!target.fused_fma || (profile.fuses_fma32 && profile.fuses_fma64));
}

auto promises(const Target& target) { return std::tie(target.subgroup_size, target.fused_fma, target.shared_bytes); }

}  // namespace

Result<DeviceProfile> measure_profile(const DeviceInfo& info, const RunProbe& run) {
  const std::array<std::uint32_t, 4> request{probe_iterations, 1, 0, 0};
  LOCKSTEP_ASSIGN(const auto control, run_probe(run, control_probe(), request, info.reported_subgroup_size));
  LOCKSTEP_ASSIGN(const FloatHabits f32, measure_floats<float, std::uint32_t>(run));
  LOCKSTEP_ASSIGN(const FloatHabits f64, measure_floats<double, std::uint64_t>(run));
  DeviceProfile profile{.subgroup_size = control[3],
                        .fuses_fma32 = f32.fuses,
                        .fuses_fma64 = f64.fuses,
                        .contracts = f32.contracts || f64.contracts,
                        .keeps_denormals32 = f32.keeps_denormals,
                        .keeps_denormals64 = f64.keeps_denormals,
                        .keeps_nan_payload = f32.keeps_nan_payload};
  // The count includes the iteration that the driver cut short.
  if (control[2] < probe_iterations) profile.loop_cap = control[2] - 1;
  return profile;
}

Target best_target(const DeviceInfo& info, const DeviceProfile& profile) {
  Target best;
  for (const Target& target : named_targets()) {
    if (satisfies(info, profile, target) && promises(target) > promises(best)) best = target;
  }
  return best;
}

}  // namespace lockstep::gpu
