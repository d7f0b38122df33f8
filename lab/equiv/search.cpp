// The search goes in rounds. Each draws fresh worlds, mutates those that showed something new, and steers comparisons
// to outcomes that they have not had.
#include "lab/equiv/search.hpp"

#include <algorithm>
#include <deque>

#include <spirv/unified1/GLSL.std.450.h>

#include "lab/equiv/goals.hpp"
#include "lab/equiv/values.hpp"

namespace lockstep::equiv {
namespace {

using machine::Comparison;
using machine::Ending;
using Word = machine::World::Word;
using TrialPointer = std::shared_ptr<const Trial>;

// Work is counted in the machine's fuel. What else a run costs is put in the same unit.
constexpr std::uint64_t base_work = 12'000'000;
constexpr std::uint64_t work_for_each_word = 300;
constexpr std::uint64_t work_of_a_run = 200;
constexpr std::uint64_t work_of_a_record = 8;  // a word that is read or written
constexpr std::uint64_t work_of_loading_a_word = 10;
constexpr std::uint64_t patience = 6;  // the budget is this many times as large while the evidence wants more

// A wild loop bound should cost little, so fuel starts low, and rises while few runs end.
constexpr std::uint64_t first_fuel = 50'000;
constexpr std::uint64_t most_fuel = 200'000'000;

constexpr std::uint64_t least_rounds = 3;
constexpr std::uint64_t most_rounds = 24;
constexpr std::uint64_t fresh_inputs = 3 * Values::styles;  // in each round
constexpr std::uint64_t mutations = 32;
constexpr std::uint64_t steered_inputs = 300;
constexpr std::uint64_t new_settings = 4;
constexpr std::uint64_t enough_runs = 150;  // of each block that differs
constexpr std::size_t most_kept_reads = 256;

bool takes_minimum_or_maximum(const spirv::Module& module) {
  static constexpr std::array<std::uint32_t, 6> numbers{GLSLstd450FMin, GLSLstd450FMax, GLSLstd450FClamp,
                                                        GLSLstd450NMin, GLSLstd450NMax, GLSLstd450NClamp};
  for (const spirv::Instruction instruction : module) {
    if (instruction.opcode == spv::Op::OpExtInst && std::ranges::count(numbers, instruction.operands[1]) != 0) {
      return true;
    }
  }
  return false;
}

bool tests_equality(spv::Op opcode) {
  using enum spv::Op;
  return opcode == OpIEqual || opcode == OpINotEqual || opcode == OpFOrdEqual || opcode == OpFOrdNotEqual ||
         opcode == OpFUnordEqual || opcode == OpFUnordNotEqual;
}

class Search {
 public:
  Search(const Modules& modules, ModulePair loaded, std::uint64_t words, const Options& options, Evidence& evidence)
      : modules_(modules),
        words_(words),
        effort_(options.effort),
        evidence_(evidence),
        values_(*modules[0], *modules[1]),
        goals_(modules, evidence),
        random_(mix(options.seed)),
        budget_(effort_ * (base_work + work_for_each_word * words)),
        fuel_(std::min(first_fuel + 2 * words, most_fuel)),
        varies_zeros_(takes_minimum_or_maximum(*modules[0]) || takes_minimum_or_maximum(*modules[1])) {
    add_pair(std::move(loaded));
  }

  void run() {
    for (std::uint64_t round = 0; round < effort_ * (evidence_.wants_more() ? most_rounds : least_rounds); ++round) {
      // No step may starve the others, however dear a run is.
      const auto repeat = [&](std::uint64_t count, auto step) {
        const std::uint64_t end = work_ + budget_ / effort_ / 8;
        for (std::uint64_t i = 0; i < count && work_ < end && !is_over(); ++i) step();
      };
      repeat(fresh_inputs, [&] { try_fresh(round == 0 ? 0 : below(pairs_.size())); });
      repeat(new_settings, [&] { try_new_setting(); });
      const std::vector<Goals::Ticket> tickets = goals_.open(evidence_.wants_more() ? 8 * effort_ : 2 * effort_);
      const std::uint64_t last_try = tries_ + steered_inputs;
      repeat(tickets.size(), [&, next = tickets.begin()]() mutable {
        const Goals::Ticket ticket = *next++;
        if (tries_ < last_try && !goals_.is_met(ticket)) pursue(ticket);
      });
      const std::vector<Goals::Ticket> boundaries = goals_.boundaries();
      const std::uint64_t last_revisit = tries_ + steered_inputs / 2;
      repeat(4 * boundaries.size(), [&] {
        if (tries_ >= last_revisit) return;
        try_fresh(below(pairs_.size()));  // for another start
        pursue(boundaries[below(boundaries.size())]);
      });
      repeat(2 * mutations, [&] { dwell_on_rare_code(); });
      repeat(mutations, [&] {
        if (!kept_.empty()) mutate(choose_kept());
      });
      repeat(2, [&] { steer_several(); });
      if (is_over()) return;
      // The code that is still wanted may lie in a long loop.
      if (evidence_.wants_more() && starved_ != 0 && fuel_ < effort_ * base_work / 16)
        fuel_ = std::min(4 * fuel_, most_fuel);
    }
    for (const std::uint64_t style : Values::tame_styles) try_nans(style);
  }

 private:
  struct Kept {
    Input input;
    std::vector<Word> reads;  // a sample
  };

  // The first input that ran a block that differs.
  struct Find {
    std::size_t side = 0;
    spirv::Id block = 0;
    std::size_t kept = 0;
    std::uint32_t tries = 0;
  };

  std::uint64_t below(std::uint64_t bound) { return random_.next() % bound; }

  [[nodiscard]] bool is_over() const {
    const std::uint64_t extra = evidence_.wants_more() ? (patience - 1) * effort_ * base_work : 0;
    return evidence_.severity() == Severity::Value || work_ >= budget_ + extra;
  }

  void add_pair(ModulePair pair) {
    for (std::size_t side = 0; side < 2; ++side) evidence_.add_reachable(side, pair.shaders[side].blocks());
    pairs_.push_back(std::move(pair));
  }

  TrialPointer try_input(Input input) {
    if (is_over()) return nullptr;
    machine::World world{[this, seed = input.seed](const machine::Place& place, ScalarType type) {
      return values_.draw(seed, place, type);
    }};
    for (const Word& word : input.changes) world.set_word(word);
    ModulePair& pair = pairs_[input.setting];
    std::uint64_t fuel = fuel_;
    Runs runs = pair.run(world, fuel);
    charge(runs);
    // Only more fuel tells a slow module from one that hangs.
    const bool is_defined = runs[0].doubts.empty() && runs[1].doubts.empty();
    if (is_out_of_fuel(runs[0]) != is_out_of_fuel(runs[1]) && is_defined && second_chances_ != 0) {
      --second_chances_;
      const std::size_t slow = is_out_of_fuel(runs[0]) ? 0 : 1;
      fuel = std::min(std::max(hang_ratio * runs[1 - slow].fuel_used, 16 * fuel), most_fuel);
      runs[slow] = pair.shaders[slow].run(world, fuel);
      work_ += runs[slow].fuel_used / 4;
    }
    adapt_fuel(runs);

    const std::uint64_t blocks_before = evidence_.coverage().blocks_run;
    const bool was_compared = evidence_.add(runs, pair.setting, world, fuel);
    ++tries_;
    auto trial = std::make_shared<const Trial>(Trial{std::move(input), std::move(runs)});
    const bool has_new_outcome = goals_.record(*trial, was_compared, random_);
    if (has_new_outcome || evidence_.coverage().blocks_run != blocks_before) keep(*trial, was_compared);
    return trial;
  }

  static bool is_out_of_fuel(const machine::ShaderRun& run) { return run.ending == Ending::OutOfFuel; }

  void charge(const Runs& runs) {
    for (const machine::ShaderRun& run : runs) {
      work_ += work_of_a_run + run.fuel_used + work_of_a_record * (run.reads.size() + run.effects.size()) +
               run.comparisons.size() + run.blocks.size();
    }
  }

  void adapt_fuel(const Runs& runs) {
    if (!is_out_of_fuel(runs[0]) && !is_out_of_fuel(runs[1])) {
      ++ended_;
    } else if (++starved_ > ended_) {
      fuel_ = std::min({4 * fuel_, budget_, most_fuel});
      starved_ = ended_ = 0;
    }
  }

  void keep(const Trial& trial, bool was_compared) {
    for (std::size_t side = 0; side < 2 && was_compared; ++side) {
      for (const spirv::Id block : trial.runs[side].blocks) {
        if (evidence_.differs(side, block) && evidence_.runs(side, block) == 1)
          finds_.push_back({side, block, kept_.size()});
      }
    }
    Kept& kept = kept_.emplace_back(Kept{trial.input, {}});
    const std::vector<Word>& reads = trial.runs[below(2)].reads;
    const bool samples = reads.size() > most_kept_reads;
    for (std::size_t i = 0; i < std::min(reads.size(), most_kept_reads); ++i) {
      kept.reads.push_back(reads[samples ? below(reads.size()) : i]);
    }
  }

  std::uint64_t seed_of_style(std::uint64_t style) { return random_.next() / Values::styles * Values::styles + style; }

  void try_fresh(std::size_t setting) { try_input({setting, seed_of_style(fresh_++ % Values::styles), {}}); }

  // The order of operands shows only where two NaNs meet, which edge values alone seldom bring about.
  void try_nans(std::uint64_t style) {
    const TrialPointer tame = try_input({0, seed_of_style(style), {}});
    for (std::uint64_t quarters = 1; tame && quarters <= 4; ++quarters) {
      Input input = tame->input;
      for (Word word : tame->runs[0].reads) {
        if (word.type != ScalarType::Float32 || !holds_data(word.place.space) || below(4) >= quarters) continue;
        word.bits = static_cast<std::uint32_t>(random_.next()) | 0x7fc00000;
        input.changes.push_back(word);
      }
      try_input(std::move(input));
    }
  }

  // Constants that only one module has keep their defaults: the other may have been specialized to them.
  std::vector<machine::Specialization> draw_constants() {
    std::vector<machine::Specialization> constants;
    const auto& of_b = pairs_[0].shaders[1].specializations();
    for (machine::Specialization constant : pairs_[0].shaders[0].specializations()) {
      const auto twin = std::ranges::find(of_b, constant.id, &machine::Specialization::id);
      if (twin == of_b.end() || twin->type != constant.type || below(4) == 0) continue;
      if (constant.type == ScalarType::Bool) {
        constant.bits = below(2);
      } else if (is_float(constant.type)) {
        constant.bits = bits_of(static_cast<double>(below(40)) / 16, constant.type);
      } else {
        // They often size arrays and workgroups, so most stay small.
        constant.bits =
            settings_tried_ < 5 && below(4) != 0 ? settings_tried_ : values_.constant(random_, constant.type);
        if (constant.bits > 256 && below(2) == 0) constant.bits = below(8);
      }
      constants.push_back(constant);
    }
    return constants;
  }

  void try_new_setting() {
    Setting setting = pairs_[0].setting;
    setting.constants = draw_constants();
    setting.orders_zeros = !varies_zeros_ || settings_tried_ % 3 != 0;
    ++settings_tried_;
    const auto is_same = [&](const ModulePair& pair) {
      return pair.setting.orders_zeros == setting.orders_zeros &&
             std::ranges::equal(pair.setting.constants, setting.constants,
                                [](const auto& a, const auto& b) { return a.id == b.id && a.bits == b.bits; });
    };
    // Loaded settings stay in memory.
    constexpr std::uint64_t most_loaded_words = 8'000'000;
    if (std::ranges::any_of(pairs_, is_same) || (pairs_.size() + 1) * words_ > most_loaded_words) return;
    work_ += work_of_loading_a_word * words_;
    Result<ModulePair> pair = ModulePair::load(modules_, std::move(setting));
    if (!pair) return;  // such as an array of length 0
    const bool orders_zeros = pair->setting.orders_zeros;
    add_pair(std::move(*pair));
    for (const std::uint64_t style : orders_zeros ? Values::tame_styles : Values::zero_styles) {
      try_input({pairs_.size() - 1, seed_of_style(style), {}});
    }
  }

  // Later finds lie deeper, so they are chosen more often.
  const Kept& choose_kept() { return kept_[std::max(below(kept_.size()), below(kept_.size()))]; }

  // One run of a block says little, since later code may mask what it did.
  void dwell_on_rare_code() {
    const auto runs_of = [&](const Find& find) { return evidence_.runs(find.side, find.block); };
    const auto rarest =
        std::ranges::min_element(finds_, {}, [&](const Find& find) { return runs_of(find) + find.tries; });
    if (rarest == finds_.end() || runs_of(*rarest) >= enough_runs * effort_) return;
    ++rarest->tries;
    work_ += finds_.size() / 8;
    mutate(kept_[rarest->kept]);
  }

  void mutate(const Kept& kept) {
    Input input = kept.input;
    if ((!input.changes.empty() || input.setting != 0) && below(3) == 0) {
      input.seed = random_.next();  // keeps only the setting, and what was solved for
    } else if (!kept.reads.empty()) {
      const std::uint64_t seed = random_.next();
      for (std::uint64_t count = 1 + below(1ULL << below(6)); count != 0; --count) {
        Word word = kept.reads[below(kept.reads.size())];
        word.bits = static_cast<std::uint32_t>(values_.draw(seed, word.place, word.type));
        input.changes.push_back(word);
      }
    }
    try_input(std::move(input));
  }

  TrialPointer steer_from(const Trial& trial, const Goal& goal) {
    return steer(trial, goal, [this](Input input) { return try_input(std::move(input)); }, random_);
  }

  void pursue(Goals::Ticket ticket) {
    const TrialPointer start = try_input(goals_.attempt(ticket));
    if (!start) return;
    if (const std::optional<Goal> goal = goals_.goal_in(*start, ticket, random_)) steer_from(*start, *goal);
  }

  // Conditions that are joined without a branch give no credit for being met one at a time.
  void steer_several() {
    if (kept_.empty()) return;
    const std::size_t side = below(2);
    TrialPointer trial = try_input(choose_kept().input);
    if (!trial || trial->runs[side].comparisons.empty()) return;
    const bool wants_equalities = several_++ % 2 == 0;
    const std::uint32_t invocation =
        trial->runs[side].comparisons[below(trial->runs[side].comparisons.size())].invocation;
    for (int step = 0; step < 4; ++step) {
      const std::vector<Comparison>& comparisons = trial->runs[side].comparisons;
      std::optional<Goal> goal;
      for (std::size_t i = 0, seen = 0; i < comparisons.size(); ++i) {
        const Comparison& comparison = comparisons[i];
        if (comparison.invocation != invocation || comparison.opcode == spv::Op::OpSwitch) continue;
        const Relation now = relation_of(comparison);
        const bool equality = tests_equality(comparison.opcode);
        if (equality ? now == Relation::Equal : wants_equalities) continue;
        const Relation opposite = now == Relation::Less ? Relation::Greater : Relation::Less;
        if (below(++seen) == 0) goal = Goal{side, i, equality ? Relation::Equal : opposite};
      }
      if (!goal) return;
      if (TrialPointer next = steer_from(*trial, *goal)) trial = std::move(next);
    }
  }

  Modules modules_;
  std::uint64_t words_;
  std::uint32_t effort_;
  Evidence& evidence_;
  Values values_;
  Goals goals_;
  Random random_;
  std::uint64_t budget_;
  std::uint64_t fuel_;
  bool varies_zeros_;

  std::deque<ModulePair> pairs_;
  std::vector<Kept> kept_;
  std::vector<Find> finds_;
  std::uint64_t work_ = 0;
  std::uint64_t tries_ = 0;
  std::uint64_t fresh_ = 0;
  std::uint64_t several_ = 0;
  std::uint64_t settings_tried_ = 0;
  std::uint64_t ended_ = 0;  // since the fuel last rose
  std::uint64_t starved_ = 0;
  std::uint64_t second_chances_ = 3;
};

}  // namespace

void search(const Modules& modules, ModulePair loaded, std::uint64_t words, const Options& options,
            Evidence& evidence) {
  Search{modules, std::move(loaded), words, options, evidence}.run();
}

}  // namespace lockstep::equiv
