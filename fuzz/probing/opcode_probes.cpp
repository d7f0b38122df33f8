// A probe is the frame round a run of snippets. A snippet is one opcode as the generator writes it, with the code that
// sets it up and that checksums its result. Every data register is always defined, so snippets fit in any order.
#include "fuzz/probing/opcode_probes.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "fuzz/programs/control_flow.hpp"
#include "fuzz/programs/frame.hpp"
#include "fuzz/programs/opcode_families.hpp"
#include "recompiler/rdna/codec.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::Format;
using rdna::Opcode;
using rdna::OpcodeInfo;
using enum rdna::Opcode;

// What a program must have for an opcode. One that may end the program stands alone.
enum class Setting : std::uint8_t { Registers, Work, Lds, Scratch, Alone };

Setting setting_of(const OpcodeInfo& row) {
  if (row.opcode == s_barrier) return Setting::Lds;
  if (row.format == Format::Sopp || is_named(row, "s_rfe_*")) return Setting::Alone;
  if (!is_memory_access(row)) return Setting::Registers;
  return row.format == Format::Ds ? Setting::Lds : row.format == Format::Scratch ? Setting::Scratch : Setting::Work;
}

Plan plan_for(Setting setting, Repertoire allowed) {
  // The generator can do without these, and they are not known to be accepted yet.
  allowed.refused = {v_lshl_add_u32,        s_brev_b32,          ds_write_b128, ds_read_b128,
                     scratch_store_dwordx4, scratch_load_dwordx4};
  allowed.supporting = allowed.refused;
  allowed.refused_forms.clear();
  const std::uint32_t lanes = allowed.wave_size.value_or(64);
  Plan plan{.launch = {.wave_size = lanes,
                       .threads = {lanes, 1, 1},
                       .group_id = {allowed.several_groups, false, false},
                       .group_size_word = allowed.group_size_word},
            .statements = {Statement::Compute},
            .families = {{v_add_nc_u32}},
            .input_types = std::vector(4, rdna::OperandType::B32),
            .work_region = setting == Setting::Work,
            .allowed = std::move(allowed)};
  if (setting == Setting::Lds) plan.add_lds_slots();
  if (setting == Setting::Scratch) plan.add_scratch();
  return plan;
}

struct Snippet {
  Opcode opcode;
  Words code;
  Forms forms;
};

Snippet draw_snippet(Choices& choices, const Plan& plan, Opcode opcode) {
  Draft draft(choices, plan);
  ControlFlow(draft).add_sample(rdna::info(opcode));
  Forms forms;
  for (const rdna::Instruction& each : rdna::instructions_in(draft.code.since(0))) {
    if (each.opcode == opcode) forms |= forms_of(each);
  }
  draft.registers.checksum_unread();
  return {opcode, draft.code.take(), forms};
}

// One snippet for each set of forms that turns up, the plainest first. Drawing goes on while new forms do.
std::vector<Snippet> draw_snippets(const Plan& plan, Opcode opcode, unsigned patience, std::vector<Snippet> snippets) {
  Choices choices = Choices::for_case(static_cast<std::uint64_t>(opcode), snippets.size());
  Forms seen;
  for (unsigned left = patience; left > 0; --left) {
    Snippet snippet = draw_snippet(choices, plan, opcode);
    if ((snippet.forms & ~seen).any()) left = patience;
    seen |= snippet.forms;
    if (std::ranges::count(snippets, snippet.forms, &Snippet::forms) == 0) snippets.push_back(std::move(snippet));
  }
  std::ranges::sort(snippets, {},
                    [](const Snippet& each) { return std::pair{each.forms.count(), each.forms.to_ullong()}; });
  return snippets;
}

ProgramCase framed(const Plan& plan, std::span<const Snippet* const> snippets, std::string name) {
  Choices choices{1};
  Draft draft(choices, plan);
  add_prologue(draft);
  for (const Snippet* snippet : snippets) draft.code.append(snippet->code);
  ControlFlow(draft).add_program();
  ProgramCase program = empty_case(plan);
  program.name = std::move(name);
  program.shader.code = draft.code.take();
  program.inputs.push_back(make_input_set(1, plan, 4));
  return program;
}

// Probes the opcodes of one setting.
class OpcodeProber {
 public:
  OpcodeProber(Setting setting, Questioner& questioner, Repertoire& learned)
      : setting_(setting), plan_(plan_for(setting, learned)), questioner_(questioner), learned_(learned) {}

  void run(std::span<const Opcode> opcodes) {
    for (const Opcode opcode : opcodes) {
      const OpcodeInfo& row = rdna::info(opcode);
      if (!plan_.launch_suits(row)) {
        learned_.refused.insert(opcode);
        continue;
      }
      known_[opcode].snippets = draw_snippets(plan_, opcode, 12, {});
    }
    probe_plainest();
    draw_more_forms();
    for (std::size_t form = 0; form < form_count; ++form) probe_form(form);
    if (!learned_.wave_size) probe_wave32();
  }

 private:
  struct Knowledge {
    std::vector<Snippet> snippets;
    Forms accepted;
    Forms refused;
  };

  std::vector<Answer> ask_each(const std::vector<const Snippet*>& snippets, std::string_view suffix) {
    const auto ask = [&](std::size_t first, std::size_t end) {
      const bool is_run = end > first + 1;
      const std::string name = fmt::format("probe-{}{}{}", rdna::info(snippets[first]->opcode).mnemonic,
                                           is_run ? "-and-others" : "", suffix);
      return questioner_.ask(framed(plan_, std::span{snippets}.subspan(first, end - first), name), Depth::Compile,
                             is_run);
    };
    if (setting_ != Setting::Alone) return sift(snippets.size(), ask);
    std::vector<Answer> answers(snippets.size());
    for (std::size_t i = 0; i < snippets.size(); ++i) answers[i] = ask(i, i + 1);
    return answers;
  }

  static const Snippet* plainest(const Knowledge& known, const Forms& wanted) {
    const auto found = std::ranges::find_if(known.snippets, [&](const Snippet& each) {
      return (each.forms & wanted) == wanted && (each.forms & known.refused).none();
    });
    return found == known.snippets.end() ? nullptr : &*found;
  }

  // Some opcodes have no plain form, only a choice of two, so a refusal of one leads to the other.
  void probe_plainest() {
    std::set<Opcode> open;
    for (const auto& [opcode, known] : known_) open.insert(opcode);
    for (unsigned round = 0; round < 2; ++round) {
      std::vector<const Snippet*> snippets;
      for (const Opcode opcode : open) snippets.push_back(plainest(known_[opcode], {}));
      const std::vector<Answer> answers = ask_each(snippets, "");
      open.clear();
      for (std::size_t i = 0; i < snippets.size(); ++i) {
        const Opcode opcode = snippets[i]->opcode;
        Knowledge& known = known_[opcode];
        (answers[i] == Answer::Accepted ? known.accepted : known.refused) |= snippets[i]->forms;
        if (answers[i] == Answer::Accepted) continue;
        if (round == 0 && answers[i] == Answer::Refused && known.refused.any() && plainest(known, {}) != nullptr) {
          open.insert(opcode);
        } else {
          learned_.refused.insert(opcode);
        }
      }
    }
    std::erase_if(known_, [&](const auto& each) { return !learned_.has(each.first); });
  }

  // Each kind by itself, so that a refusal has one cause.
  void draw_more_forms() {
    for (bool Plan::* const kind : {&Plan::modifiers, &Plan::sdwa, &Plan::dpp}) {
      Plan plan = plan_;
      plan.*kind = true;
      for (auto& [opcode, known] : known_) {
        const Format format = rdna::info(opcode).format;
        const bool applies =
            format >= Format::Vop1 && format <= (kind == &Plan::modifiers ? Format::Vop3p : Format::Vopc);
        if (applies || (opcode == ds_swizzle_b32 && kind == &Plan::dpp)) {
          known.snippets = draw_snippets(plan, opcode, kind == &Plan::dpp ? 64 : 32, std::move(known.snippets));
        }
      }
    }
  }

  void probe_form(std::size_t form) {
    std::vector<const Snippet*> snippets;
    for (auto& [opcode, known] : known_) {
      if (known.accepted[form] || known.refused[form]) continue;
      if (const Snippet* const snippet = plainest(known, Forms{}.set(form))) snippets.push_back(snippet);
    }
    const std::vector<Answer> answers = ask_each(snippets, fmt::format("-{}", name_of(static_cast<Form>(form))));
    for (std::size_t i = 0; i < snippets.size(); ++i) {
      Knowledge& known = known_[snippets[i]->opcode];
      answers[i] == Answer::Accepted ? known.accepted |= snippets[i]->forms : known.refused.set(form);
    }
    for (const auto& [opcode, known] : known_) {
      if (known.refused[form]) learned_.refused_forms[opcode].set(form);
    }
  }

  // All else is asked in wave64, where a subject has both.
  void probe_wave32() {
    plan_.launch.wave_size = plan_.launch.threads[0] = 32;
    std::vector<const Snippet*> snippets;
    for (auto& [opcode, known] : known_) {
      if (!plan_.launch_suits(rdna::info(opcode))) continue;
      known.snippets = draw_snippets(plan_, opcode, 4, {});
      if (const Snippet* const snippet = plainest(known, {})) snippets.push_back(snippet);
    }
    const std::vector<Answer> answers = ask_each(snippets, "-wave32");
    for (std::size_t i = 0; i < snippets.size(); ++i) {
      if (answers[i] != Answer::Accepted) learned_.refused_in_wave32.insert(snippets[i]->opcode);
    }
  }

  Setting setting_;
  Plan plan_;
  Questioner& questioner_;
  Repertoire& learned_;
  std::map<Opcode, Knowledge> known_;
};

}  // namespace

void probe_opcodes(std::span<const Opcode> opcodes, Questioner& questioner, Repertoire& learned) {
  std::map<Setting, std::vector<Opcode>> by_setting;
  for (const Opcode opcode : opcodes) by_setting[setting_of(rdna::info(opcode))].push_back(opcode);
  for (const auto& [setting, some] : by_setting) OpcodeProber{setting, questioner, learned}.run(some);
}

void probe_memory_limit(Questioner& questioner, Repertoire& learned) {
  const Opcode load = learned.buffer_frame ? buffer_load_dword : global_load_dword;
  if (!learned.has(load)) return;
  const Plan plan = plan_for(Setting::Work, learned);
  const std::vector<Snippet> loads = draw_snippets(plan, load, 16, {});
  const auto usable = std::ranges::find_if(loads, [&](const Snippet& each) {
    return !learned.refused_forms.contains(load) || (each.forms & learned.refused_forms.at(load)).none();
  });
  if (usable == loads.end()) return;
  const unsigned in_frame =
      8 / plan.words_at_once() + (learned.scalars_by_address || learned.scalars_by_descriptor ? 1 : 0);
  constexpr std::array ladder{48U, 32U, 24U, 16U, 12U};
  for (const unsigned most : ladder) {
    if (most != ladder.front()) learned.most_memory_instructions = most;
    const std::vector<const Snippet*> run(most - in_frame, &*usable);
    const std::string name = fmt::format("probe-{}-memory-instructions", most);
    if (questioner.ask(framed(plan, run, name), Depth::Compile) == Answer::Accepted) return;
  }
}

}  // namespace lockstep::fuzz
