#include "lab/compare/sections.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "lab/provenance.hpp"
#include "lab/public_text.hpp"
#include "lab/report/text.hpp"
#include "recompiler/spirv/tools.hpp"

namespace lockstep::compare {
namespace {

using report::counted;
using Row = std::vector<std::string>;

std::string seconds_text(double seconds) {
  return seconds < 1 ? fmt::format("{:.2f} ms", 1e3 * seconds) : fmt::format("{:.3f} s", seconds);
}

std::string bytes_text(std::uint64_t bytes) {
  return fmt::format("{:.1f} MiB", static_cast<double>(bytes) / (1 << 20));
}

std::string interval_text(const TimeRatio& time) {
  return time.bounded() ? fmt::format("{:.3f} to {:.3f}", time.low, time.high) : "unbounded";
}

std::string largest_changes(const std::map<std::string, std::int64_t>& changes, std::size_t most) {
  std::vector<std::pair<std::int64_t, std::string>> ranked;
  for (const auto& [opcode, change] : changes) {
    if (change != 0) ranked.emplace_back(-std::abs(change), fmt::format("{} {:+}", opcode, change));
  }
  std::ranges::sort(ranked);
  Row parts;
  for (std::size_t i = 0; i < std::min(most, ranked.size()); ++i) parts.push_back(ranked[i].second);
  if (ranked.size() > most) parts.push_back(fmt::format("{} more", ranked.size() - most));
  return parts.empty() ? "no change" : fmt::format("{}", fmt::join(parts, ", "));
}

bool wrote_other_bytes(const InputResult& result) {
  const auto& [of_base, of_head] = result.sides;
  return !of_base.hashes.empty() && !of_head.hashes.empty() && of_base.hashes.front() != of_head.hashes.front();
}

class SectionWriter {
 public:
  SectionWriter(const Report& report, const Style& style) : report_(report), style_(style) {}

  [[nodiscard]] Section correctness() const {
    Section section{"Correctness"};
    Table counts{.rows = {{"inputs"}, {std::to_string(report_.inputs.size())}}, .text_columns = 0};
    for (std::size_t i = 0; i < verdict_names.size(); ++i) {
      counts.rows[0].emplace_back(verdict_names[i]);
      counts.rows[1].push_back(std::to_string(report_.count(static_cast<Verdict>(i))));
    }
    section.tables.push_back(std::move(counts));
    for (const std::size_t side : {base, head}) {
      const std::size_t count = count_if([&](const InputResult& r) { return r.sides[side].non_deterministic(); });
      if (count == 0) continue;
      section.lines.push_back(fmt::format("{} is non-deterministic on {}.", side_names[side], counted(count, "input")));
    }
    if (same_in_every_way(report_.sides[base], report_.sides[head])) {
      section.lines.emplace_back("Both sides are the same: binary, arguments and environment.");
    }
    add(section, verdict_table());
    return section;
  }

  [[nodiscard]] Section modules() const {
    Section section{"Changed modules"};
    Table sizes{"Largest change first", {{"input", "opcodes", "base words", "head words", "change"}}, 2};
    Table interfaces{"Descriptor interface", {{"input", "change"}}, 2};
    BySide<std::uint64_t> words{};
    std::map<std::string, std::int64_t> opcodes;
    const auto growth = [](const InputResult& r) {
      return static_cast<std::int64_t>(r.sides[head].words) - static_cast<std::int64_t>(r.sides[base].words);
    };
    const auto changed = ranked(wrote_other_bytes, [&](const InputResult& r) { return std::abs(growth(r)); });
    for (const std::size_t at : changed) {
      const InputResult& result = report_.results[at];
      const Judgement& judgement = result.judgement;
      for (const std::size_t side : {base, head}) words[side] += result.sides[side].words;
      for (const auto& [opcode, change] : judgement.opcode_changes) opcodes[opcode] += change;
      const bool was_read = std::ranges::all_of(judgement.validity, [](Validity validity) {
        return validity == Validity::Valid || validity == Validity::NotForVulkan;
      });
      const bool is_known = was_read || !judgement.opcode_changes.empty();
      sizes.rows.push_back({input_name(at), is_known ? largest_changes(judgement.opcode_changes, 3) : "not counted",
                            std::to_string(result.sides[base].words), std::to_string(result.sides[head].words),
                            fmt::format("{:+}", growth(result))});
      for (const std::string& change : judgement.interface_changes) interfaces.rows.push_back({input_name(at), change});
    }
    if (changed.empty()) return section;
    section.lines = {
        fmt::format("{}: {} words on base, {} on head.", counted(changed.size(), "input"), words[base], words[head]),
        fmt::format("Opcode counts: {}.", largest_changes(opcodes, 8))};
    add(section, std::move(interfaces));
    add(section, std::move(sizes));
    return section;
  }

  [[nodiscard]] Section time() const {
    Section section{"Time and memory"};
    const Timing& timing = report_.timing;
    const auto timed =
        ranked([](const InputResult& r) { return !r.pairs.empty(); },
               [&](const InputResult& r) { return timing.inputs[&r - report_.results.data()].base_seconds; });
    if (timed.empty()) return section;
    section.lines = {fmt::format("{}: head takes {:.3f} times the CPU time of base (95% interval {}), over {}.",
                                 name(timing.total.verdict), timing.total.ratio, interval_text(timing.total),
                                 counted(timed.size(), "input")),
                     fmt::format("{} helped, {} hurt.", timing.helped.size(), timing.hurt.size())};
    Table total = time_table("", {});
    total.rows.push_back(time_row("total", timing.total, report_.peak_bytes(base), report_.peak_bytes(head)));
    add(section, std::move(total));
    add(section, time_table("Helped, largest first", timing.helped));
    add(section, time_table("Hurt, largest first", timing.hurt));
    std::vector<std::size_t> others = timed;
    std::erase_if(others, [&](std::size_t at) {
      return std::ranges::count(timing.helped, at) + std::ranges::count(timing.hurt, at) != 0;
    });
    add(section, time_table("No change that stands out, slowest first", others));
    return section;
  }

  [[nodiscard]] Section profile() const {
    Section section{"Profile of " + shown(report_.options.profile)};
    if (report_.options.profile.empty()) return section;
    const std::size_t profiled = count_if([](const InputResult& r) { return r.sides[base].samples.has_value(); });
    for (const std::size_t side : {base, head}) {
      section.lines.push_back(fmt::format("{}: {}; seen in {} of {}.", side_names[side],
                                          describe(report_.samples(side), report_.symbol[side]),
                                          report_.inputs_reaching_symbol(side), counted(profiled, "profiled input")));
    }
    return section;
  }

  [[nodiscard]] Section method() const {
    const Options& options = report_.options;
    Section section{"Method"};
    for (const std::size_t side : {base, head}) section.lines.push_back(side_line(side));
    const auto generated = static_cast<std::size_t>(std::ranges::count_if(report_.inputs, &Input::is_generated));
    Row sources;
    if (const std::size_t supplied = report_.inputs.size() - generated) {
      sources.push_back(fmt::format("{} supplied by the user", supplied));
    }
    if (generated != 0) sources.push_back(fmt::format("{} generated from seed {}", generated, options.equiv.seed));
    section.lines.push_back(fmt::format("Inputs: {}.", fmt::join(sources, ", and ")));
    section.lines.push_back(fmt::format("Machine: {}.", report_.machine));
    section.lines.push_back(fmt::format(
        "Outputs: SHA-256 of every run; where they differ, spirv-val ({}), the descriptor interface, and lockstep {} "
        "equiv (seed {}, floats {}). Required: {}.",
        style_.quote(spirv::tools_version()), lab::lockstep_version(), options.equiv.seed,
        equiv::to_string(options.equiv.floats), requirement_names.at(static_cast<std::size_t>(options.require))));
    if (report_.pairs != 0) {
      section.lines.push_back(
          fmt::format("Time: {} for each input. {}.", counted(report_.pairs, "pair"), timing_method));
    }
    section.lines.push_back(
        fmt::format("Each run has a new directory, {:g} s and {}. Peak memory is the most resident in any run.",
                    std::chrono::duration<double>(options.timeout).count(),
                    options.memory_cap != 0 ? bytes_text(options.memory_cap) : "no memory cap"));
    if (report_.resumed != 0) {
      section.lines.push_back(
          fmt::format("Resumed: {} came from an earlier sitting.", counted(report_.resumed, "result")));
    }
    return section;
  }

  [[nodiscard]] Section not_checked() const {
    Section section{"Not checked"};
    const auto note = [&](std::size_t count, std::string_view what) {
      if (count != 0) section.lines.push_back(fmt::format("{}: {}.", counted(count, "input"), what));
    };
    note(report_.inputs.size() - report_.results.size(), "not run, since the comparison was stopped");
    note(report_.count(Verdict::Undecided), "behaviour is undecided");
    note(count_if([](const InputResult& r) {
           return r.judgement.verdict == Verdict::Equivalent && r.judgement.is_by_testing;
         }),
         "equivalent by testing on synthetic data, which is no proof");
    note(report_.count(Verdict::Identical), "the modules are identical, and so were not validated");
    note(count_if([](const InputResult& r) { return r.judgement.verdict >= Verdict::Lost; }),
         "a side failed, so behaviour and time were not compared");
    if (report_.pairs == 0) section.lines.emplace_back("Time and non-determinism: each side ran once.");
    if (std::ranges::all_of(report_.inputs, &Input::is_generated)) {
      section.lines.emplace_back("Real shaders: every input was generated, so the times say nothing about any title.");
    }
    if (report_.options.profile.empty()) {
      section.lines.emplace_back("Whether these inputs reach the changed code (--profile).");
    }
    section.lines.emplace_back("Whether base itself is right, and how the modules run on a GPU.");
    section.lines.emplace_back("Outputs other than the module, and the hashes of shared libraries.");
    return section;
  }

 private:
  [[nodiscard]] std::string shown(std::string_view text) const { return style_.quote(lab::without_home(text)); }
  [[nodiscard]] std::string input_name(std::size_t at) const {
    return shown(report_.inputs[report_.results[at].index].name);
  }

  template <class Wanted>
  [[nodiscard]] std::size_t count_if(Wanted wanted) const {
    return std::ranges::count_if(report_.results, wanted);
  }

  // Indices of the wanted results, by falling weight.
  template <class Wanted, class Weight>
  [[nodiscard]] std::vector<std::size_t> ranked(Wanted wanted, Weight weight) const {
    std::vector<std::size_t> indices;
    for (std::size_t at = 0; at < report_.results.size(); ++at) {
      if (wanted(report_.results[at])) indices.push_back(at);
    }
    std::ranges::sort(indices, {}, [&](std::size_t at) { return std::pair{-weight(report_.results[at]), at}; });
    return indices;
  }

  void add(Section& section, Table table) const {
    const std::size_t rows = table.rows.size() - 1;
    if (rows == 0) return;
    if (rows > style_.most_rows) {
      table.rows.resize(style_.most_rows + 1);
      table.caption += fmt::format(" ({} of {})", style_.most_rows, rows);
    }
    section.tables.push_back(std::move(table));
  }

  [[nodiscard]] Table verdict_table() const {
    static constexpr std::array gravest_first{Verdict::Different, Verdict::Lost,       Verdict::Undecided,
                                              Verdict::Gained,    Verdict::BothFailed, Verdict::Equivalent};
    Table table{"Inputs that are not identical, gravest first", {{"input", "verdict", "why"}}, 3};
    for (const Verdict verdict : gravest_first) {
      for (std::size_t at = 0; at < report_.results.size(); ++at) {
        const Judgement& judgement = report_.results[at].judgement;
        if (judgement.verdict == verdict) table.rows.push_back({input_name(at), name(verdict), judgement.reason});
      }
    }
    return table;
  }

  static Row time_row(std::string title, const TimeRatio& time, std::uint64_t base_peak, std::uint64_t head_peak) {
    return {std::move(title),
            seconds_text(time.base_seconds),
            seconds_text(time.head_seconds),
            fmt::format("{:.3f}", time.ratio),
            interval_text(time),
            bytes_text(base_peak),
            bytes_text(head_peak)};
  }

  [[nodiscard]] Table time_table(std::string caption, const std::vector<std::size_t>& indices) const {
    Table table{std::move(caption),
                {{"input", "base CPU", "head CPU", "head/base", "95% interval", "base peak", "head peak"}}};
    for (const std::size_t at : indices) {
      const auto& [of_base, of_head] = report_.results[at].sides;
      table.rows.push_back(time_row(input_name(at), report_.timing.inputs[at], of_base.peak_bytes, of_head.peak_bytes));
    }
    return table;
  }

  [[nodiscard]] std::string side_line(std::size_t which) const {
    const Side& side = report_.sides[which];
    std::string line = side_names[which];
    if (!side.label.empty()) line += fmt::format(" ({})", shown(side.label));
    line += ": " + shown(process::to_string(side.line));
    for (const HashedFile& file : side.files) {
      line += fmt::format("; SHA-256 of {} is {}", shown(std::filesystem::path(file.path).filename().string()),
                          file.sha256);
    }
    return line;
  }

  const Report& report_;
  const Style& style_;
};

}  // namespace

std::vector<Section> sections_of(const Report& report, const Style& style) {
  const SectionWriter writer{report, style};
  std::vector<Section> sections{writer.correctness(), writer.modules(), writer.time(),
                                writer.profile(),     writer.method(),  writer.not_checked()};
  std::erase_if(sections, [](const Section& section) { return section.lines.empty() && section.tables.empty(); });
  return sections;
}

}  // namespace lockstep::compare
