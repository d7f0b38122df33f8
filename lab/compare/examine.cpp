#include "lab/compare/examine.hpp"

#include <algorithm>

#include <unistd.h>

#include "gpu_exec/process/child.hpp"
#include "gpu_exec/process/message.hpp"
#include "lab/interruption.hpp"
#include "lab/spirv_file.hpp"
#include "recompiler/spirv/descriptors.hpp"
#include "recompiler/spirv/tools.hpp"

namespace lockstep::compare {
namespace {

// Validating the largest known module takes about half a GiB.
constexpr std::uint64_t examiner_memory_bytes = 8ULL << 30;

// No words for what is not SPIR-V in any form.
Words words_of(const Bytes& output) {
  Result<Words> words = lab::spirv_words_of(output);
  return words ? std::move(*words) : Words{};
}

// The validator's parser says so when it meets a version, an opcode or an enumerant that its tables lack.
bool is_too_new(const Words& words, std::string_view complaint) {
  const auto says = [&](std::string_view part) { return complaint.find(part) != std::string_view::npos; };
  const bool well_formed_version = (words[1] & 0xff0000ff) == 0;
  return (well_formed_version && words[1] > spv::Version) || says("Invalid opcode") ||
         says("Invalid extended instruction import") || says("Invalid extended instruction number") ||
         (says("SPIR-V: Invalid ") && says(" operand: "));
}

Validity validity_of(const Bytes& output, const Words& words, std::string& complaint) {
  constexpr std::size_t header_words = 5;
  if (output.empty()) return Validity::NotChecked;
  if (words.size() <= header_words) return Validity::NotSpirv;
  const Status for_vulkan = spirv::validate(words, spirv::ValidFor::Vulkan);
  if (for_vulkan) return Validity::Valid;
  const Status for_any = spirv::validate(words, spirv::ValidFor::AnyClient);
  // The number of a new source language is all that can be too new for the one check and not for the other.
  if (for_any && is_too_new(words, for_vulkan.error().message)) return Validity::Valid;
  complaint = (for_any ? for_vulkan : for_any).error().message;
  if (for_any) return Validity::NotForVulkan;
  return is_too_new(words, complaint) ? Validity::TooNew : Validity::Invalid;
}

bool can_run(Validity validity) { return validity == Validity::Valid || validity == Validity::NotForVulkan; }
bool can_run(const Judgement& judgement) {
  return can_run(judgement.validity[base]) && can_run(judgement.validity[head]);
}

void compare_contents(const BySide<Words>& modules, Judgement& judgement) {
  BySide<std::vector<spirv::Descriptor>> interfaces;
  std::vector<std::int64_t> changes(spv::OpCodeMask + 1);
  for (const std::size_t side : {base, head}) {
    const Result<spirv::Module> module = spirv::Module::parse(modules[side]);
    if (!module) return;
    interfaces[side] = spirv::descriptor_interface(*module);
    for (const spirv::Instruction instruction : *module) {
      changes[static_cast<std::size_t>(instruction.opcode)] += side == head ? 1 : -1;
    }
  }
  for (std::size_t number = 0; number < changes.size(); ++number) {
    if (changes[number] == 0) continue;
    const spirv::OpcodeInfo* info = spirv::find_opcode(static_cast<spv::Op>(number));
    judgement.opcode_changes[info != nullptr ? std::string(info->name) : "unknown opcodes"] += changes[number];
  }
  for (spirv::DescriptorChange& change : spirv::interface_changes(interfaces[base], interfaces[head])) {
    judgement.interface_widens |= change.widens;
    judgement.interface_changes.push_back(std::move(change.text));
  }
}

Judgement judge_form(const BySide<const Bytes*>& outputs, const BySide<Words>& modules) {
  Judgement judgement;
  for (const std::size_t side : {base, head}) {
    std::string complaint;
    const Validity validity = judgement.validity[side] = validity_of(*outputs[side], modules[side], complaint);
    if (!complaint.empty()) judgement.detail += fmt::format("spirv-val on {}: {}\n", side_names[side], complaint);
    if (validity == Validity::NotChecked || can_run(validity)) continue;
    judgement.reason += fmt::format("{}{}'s output is {}{}", judgement.reason.empty() ? "" : "; ", side_names[side],
                                    name(validity), validity == Validity::TooNew ? " for our validator" : "");
  }
  compare_contents(modules, judgement);
  const auto [of_base, of_head] = judgement.validity;
  const bool broke = of_head == Validity::Invalid && can_run(of_base);
  if (broke || (of_head == Validity::NotSpirv && of_base != Validity::NotSpirv)) judgement.verdict = Verdict::Different;
  return judgement;
}

void add_behaviour(const equiv::Report& report, Judgement& judgement) {
  judgement.verdict = report.verdict == equiv::Verdict::Equivalent  ? Verdict::Equivalent
                      : report.verdict == equiv::Verdict::Different ? Verdict::Different
                                                                    : Verdict::Undecided;
  judgement.reason = report.summary;
  judgement.is_by_testing = report.is_by_testing;
  judgement.tested_inputs = report.inputs;
  judgement.coverage = report.coverage;
  judgement.detail += report.detail;
  judgement.equiv_input = report.input_file.value_or("");
  if (judgement.verdict != Verdict::Equivalent) return;

  // Alike on our machine, and yet a pipeline that takes base's module may refuse head's.
  const bool lost_vulkan = judgement.validity == BySide<Validity>{Validity::Valid, Validity::NotForVulkan};
  if (!lost_vulkan && !judgement.interface_widens) return;
  judgement.verdict = Verdict::Undecided;
  judgement.reason = lost_vulkan ? "they behave alike, but only base's module is valid for plain Vulkan"
                                 : "they behave alike, but head's module needs descriptors that base's does not";
}

// Answers three requests: with its process id, with the judgement of form, and with that of behaviour.
void serve(const process::Channel& channel, const BySide<const Bytes*>& outputs, const Options& options,
           const CompareModules& compare_modules) {
  const auto answer = [&](const auto& value) { return channel.send(process::MessageWriter{}.put(value).take()); };
  if (!channel.receive() || !answer(getpid()) || !channel.receive()) return;
  const BySide<Words> modules{words_of(*outputs[base]), words_of(*outputs[head])};
  Judgement judgement = judge_form(outputs, modules);
  if (!answer(encode(judgement)) || !channel.receive()) return;
  add_behaviour(compare_modules(modules[base], modules[head], options.equiv), judgement);
  answer(encode(judgement));
}

// False when the child gave no answer; the judgement then says why.
bool take_step(process::Child& child, const process::Limits& limits, std::string_view step, Judgement& judgement) {
  const process::Reply reply = child.ask({}, limits);
  std::string line;
  process::MessageReader{reply.message}.get(line);
  if (std::optional<Judgement> answer = decode_judgement(line)) {
    judgement = std::move(*answer);
    return true;
  }
  // The last words of a crash may quote the module.
  const bool overran = reply.outcome == process::Outcome::TimedOut || reply.outcome == process::Outcome::OutOfMemory;
  judgement.reason = fmt::format("{} {}", step, overran ? reply.reason : "crashed");
  judgement.detail += fmt::format("{} {}\n", step, reply.reason);
  return false;
}

}  // namespace

Result<Judgement> examine(const Bytes& base_output, const Bytes& head_output, const Options& options,
                          const CompareModules& compare_modules) {
  LOCKSTEP_ASSIGN(const auto child, process::Child::start([&](const process::Channel& channel) {
                    serve(channel, {&base_output, &head_output}, options, compare_modules);
                  }));
  const process::Reply greeting = child->ask({}, {});
  if (greeting.outcome != process::Outcome::Answered) return environment_error("a child process {}", greeting.reason);
  pid_t pid = 0;
  process::MessageReader{greeting.message}.get(pid);

  kill_on_interruption(pid);
  const process::Limits limits{.wall_time = options.equiv_timeout, .memory_bytes = examiner_memory_bytes};
  Judgement judgement;
  if (take_step(*child, limits, "validation", judgement) && can_run(judgement)) {
    take_step(*child, limits, "equiv", judgement);
  }
  kill_on_interruption(0);
  return judgement;
}

}  // namespace lockstep::compare
