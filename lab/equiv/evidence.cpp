#include "lab/equiv/evidence.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace lockstep::equiv {
namespace {

constexpr std::size_t listed_blocks = 8;

std::string only_float_details(const FloatDetails& floats) {
  std::vector<std::string> ways;
  if (floats.nan_payloads) ways.emplace_back("NaN payloads");
  if (floats.zero_signs) ways.emplace_back("zero signs");
  if (floats.ulps != 0) ways.push_back(fmt::format("rounding (by up to {} ulp)", floats.ulps));
  const FloatTolerance enough{floats.nan_payloads, floats.zero_signs, static_cast<std::uint32_t>(floats.ulps),
                              floats.in_integer_words};
  return fmt::format("{}only in {}, which `--float {}` tolerates",
                     floats.in_integer_words ? "in integers that, read as floats, differ " : "",
                     fmt::join(ways, " and "), to_string(enough));
}

std::string unusual_parts(const Setting& setting) {
  std::string text;
  if (!setting.orders_zeros) text += "\non a host whose minimum and maximum of two zeros is the second";
  if (!setting.constants.empty()) text += "\nwith other specialization constants than the defaults";
  return text;
}

}  // namespace

Evidence::Evidence(const spirv::Module& a, const spirv::Module& b, const FloatTolerance& tolerance)
    : tolerance_(tolerance), blocks_{std::vector<Block>(a.id_limit()), std::vector<Block>(b.id_limit())} {
  const DifferingCode code = find_differing_code(a, b);
  for (std::size_t side = 0; side < 2; ++side) {
    for (const spirv::Id label : side == 0 ? code.blocks_a : code.blocks_b) {
      blocks_[side][label].differs = true;
      mark_reachable(blocks_[side][label]);
      ++coverage_.differing_blocks;
    }
  }
  if (!code.unobservable.empty()) {
    add_gap("execution modes, the interface or decorations differ in a way that running cannot show",
            fmt::format("{}", fmt::join(code.unobservable, "\n")));
  }
}

void Evidence::mark_reachable(Block& block) {
  coverage_.blocks += block.reachable ? 0 : 1;
  block.reachable = true;
}

void Evidence::add_reachable(std::size_t side, const std::vector<spirv::Id>& blocks) {
  for (const spirv::Id label : blocks) mark_reachable(blocks_[side][label]);
}

bool Evidence::add(const Runs& runs, const Setting& setting, machine::World& world, std::uint64_t fuel) {
  Judgement judgement = judge(runs, world, fuel, tolerance_);
  floats_.add(judgement.floats);
  if (!clouded_) clouded_ = judgement.clouded;
  const bool is_compared = judgement.obstacle.empty();
  if (is_compared) {
    ++inputs_;
    compared_a_value_ |= judgement.compared_a_value;
    for (std::size_t side = 0; side < 2; ++side) {
      for (const spirv::Id label : runs[side].blocks) {
        Block& block = blocks_[side][label];
        if (block.runs++ != 0) continue;
        mark_reachable(block);
        ++coverage_.blocks_run;
        coverage_.differing_blocks_run += block.differs ? 1 : 0;
      }
    }
  } else if (obstacle_.summary.empty()) {
    obstacle_ = {judgement.obstacle, judgement.obstacle_detail};
  }
  if (judgement.severity > worst_.severity) {
    worst_ = std::move(judgement);
    worst_input_ = {setting, fuel, world.words()};
  }
  return is_compared;
}

void Evidence::add_gap(std::string summary, std::string detail) {
  gaps_.push_back({std::move(summary), std::move(detail)});
}

void Evidence::end_entry_point() {
  if (!compared_a_value_) {
    const bool hindered = !obstacle_.summary.empty();
    add_gap("nothing was compared: " + (hindered ? obstacle_.summary : "neither module had any effect"),
            obstacle_.detail);
  } else if (clouded_) {
    // Real hosts mostly do give such a value from its operands, so the difference may well show there.
    add_gap("a result is computed differently, but only where it is undefined in both modules", describe(*clouded_));
  }
  obstacle_ = {};
  compared_a_value_ = false;
  clouded_.reset();
}

bool Evidence::wants_more() const {
  return worst_.severity < Severity::FloatDetail &&
         (!compared_a_value_ || clouded_ || coverage_.differing_blocks_run < coverage_.differing_blocks);
}

std::string Evidence::difference() const {
  switch (worst_.severity) {
    case Severity::Value: return worst_.what + " differs";
    case Severity::OnlyBUndefined: return "only B has " + worst_.what;
    case Severity::FloatDetail: return fmt::format("{} ({})", only_float_details(floats_), testing());
    default: return fmt::format("only A has {}; no other difference showed ({})", worst_.what, testing());
  }
}

std::string Evidence::blocks_not_run() const {
  std::vector<std::string> lines;
  for (std::size_t side = 0; side < 2; ++side) {
    std::vector<std::string> labels;
    for (std::size_t label = 0; label < blocks_[side].size() && labels.size() <= listed_blocks; ++label) {
      if (!blocks_[side][label].differs || blocks_[side][label].runs != 0) continue;
      labels.push_back(labels.size() < listed_blocks ? fmt::format("%{}", label) : "...");
    }
    if (!labels.empty())
      lines.push_back(fmt::format("not run in {}: {}", side == 0 ? 'A' : 'B', fmt::join(labels, " ")));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string Evidence::testing() const {
  const std::string all = fmt::format("{} input{} ran {} of {} blocks", inputs_, inputs_ == 1 ? "" : "s",
                                      coverage_.blocks_run, coverage_.blocks);
  if (coverage_.differing_blocks == 0) return all + ", none of which computes anything new";
  return fmt::format("{}, and {} of the {} that differ", all, coverage_.differing_blocks_run,
                     coverage_.differing_blocks);
}

Report Evidence::report() const {
  Report report{.is_by_testing = true, .inputs = inputs_, .coverage = coverage_};
  if (worst_.severity != Severity::None) {
    report.verdict = worst_.severity == Severity::OnlyAUndefined ? Verdict::Undecided : Verdict::Different;
    report.summary = difference();
    report.detail = worst_.detail + unusual_parts(worst_input_.setting);
    report.input_file = to_text(worst_input_);
  } else if (!gaps_.empty()) {
    report.summary = gaps_[0].summary + (inputs_ == 0 ? "" : fmt::format(" ({})", testing()));
    report.detail = gaps_[0].detail;
    for (const Gap& gap : std::span{gaps_}.subspan(1))
      report.detail += fmt::format("\n{}\n{}", gap.summary, gap.detail);
  } else if (coverage_.differing_blocks_run < coverage_.differing_blocks) {
    report.summary = fmt::format("no difference showed, but some code that differs never ran ({})", testing());
    report.detail = blocks_not_run();
  } else {
    const std::string floats = to_string(tolerance_);
    report.verdict = Verdict::Equivalent;
    report.summary = fmt::format("by testing{}: {}", floats == "exact" ? "" : ", with --float " + floats, testing());
  }
  return report;
}

}  // namespace lockstep::equiv
