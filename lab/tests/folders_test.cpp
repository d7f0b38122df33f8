// The rules of docs/architecture.md about what may use what, read from the #include lines of the source tree.
#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "recompiler/support/files.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;
using Tree = std::map<std::string, Names>;  // for each file, what its #include lines name, without quotes or brackets

// Each may use only those before it.
const Names parts{"include/", "recompiler/", "gpu_exec/", "oracles/", "fuzz/", "lab/", "corpora/"};

struct Rule {
  std::string reason;
  Names files;         // the product code whose paths start so,
  Names other_files;   // but not so,
  Names forbidden;     // may not reach paths that start so,
  Names allowed;       // but for these
  bool links = false;  // a header brings in the source of the same name
};

std::vector<Rule> rules() {
  const Names generators_aside{"fuzz/pairs/",  "fuzz/entries/", "fuzz/targets/", "fuzz/record.",
                               "fuzz/reduce/", "fuzz/packs/",   "fuzz/probing/"};
  return {
      {.reason = "only the command line uses lab/cli",
       .files = parts,
       .other_files = {"lab/cli/"},
       .forbidden = {"lab/cli/"}},
      {.reason = "the truth shares only the opcode table, the decoder and the description of a shader",
       .files = {"oracles/interpreter/"},
       .forbidden = {"recompiler/", "oracles/machine/", "oracles/reference/", "oracles/subjects/"},
       .allowed = {"recompiler/rdna/opcode", "recompiler/rdna/instruction.", "recompiler/rdna/codec.",
                   "recompiler/rdna/layout.", "recompiler/shader.", "recompiler/support/"},
       .links = true},
      {.reason = "the machine shares no arithmetic with either side",
       .files = {"oracles/machine/"},
       .forbidden = {"recompiler/translate/", "recompiler/passes/", "recompiler/spirv/specialize",
                     "oracles/interpreter/", "oracles/reference/"}},
      {.reason = "only their sites, the pairs that list them and the subject that plants them can name faults",
       .files = {"oracles/", "gpu_exec/", "fuzz/", "lab/", "corpora/", "recompiler/rdna/"},
       .other_files = {"fuzz/pairs/", "oracles/subjects/subject.cpp"},
       .forbidden = {"recompiler/faults."}},
      {.reason = "generators cannot ask which fault is on",
       .files = {"fuzz/"},
       .other_files = generators_aside,
       .forbidden = {"recompiler/options.", "oracles/subjects/"}},
  };
}

bool starts_with_any(const std::string& path, const Names& starts) {
  return std::ranges::any_of(starts, [&](const std::string& start) { return path.starts_with(start); });
}

bool is_test(const std::string& path) { return contains(path, "/tests/") || contains(path, "/benchmarks/"); }

auto part_of(const std::string& path) {
  return std::ranges::find_if(parts, [&](const std::string& part) { return path.starts_with(part); });
}

Names includes_in(std::string_view text) {
  Names names;
  for (const std::string_view line : lines_of(text)) {
    if (!trimmed(line).starts_with('#')) continue;
    const auto words = split(line, " \t#<>\"");
    if (words.size() > 1 && words[0] == "include") names.emplace_back(words[1]);
  }
  return names;
}

Tree source_tree() {
  const std::set<fs::path> endings{".cpp", ".hpp", ".inc", ".in", ".h"};
  Tree tree;
  for (const std::string& part : parts) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(part)) {
      const fs::path& path = entry.path();
      if (endings.contains(path.extension())) tree[path.string()] = includes_in(*read_text_file(path.string()));
    }
  }
  return tree;
}

// The file of ours that the compiler would find.
std::optional<std::string> resolve(const Tree& tree, const std::string& user, const std::string& name) {
  for (const fs::path& folder : {fs::path{user}.parent_path(), fs::path{}, fs::path{"include"}}) {
    std::string path = (folder / name).lexically_normal().string();
    if (tree.contains(path)) return path;
  }
  return std::nullopt;
}

// Standard headers have no ending. adapter.hpp also asks the system for memory at fixed addresses, and for its streams.
bool needs_no_package(const std::string& user, const std::string& name) {
  const std::set<std::string> system{"basetsd.h", "fcntl.h", "io.h", "sys/mman.h", "unistd.h"};
  if (name.find_first_of("./") == std::string::npos) return true;
  return user == "include/lockstep/adapter.hpp" && system.contains(name);
}

// Walks outwards from all of the rule's files at once, and reports each step into what it forbids.
void apply(const Rule& rule, const Tree& uses, Names& broken) {
  std::map<std::string, std::string> routes;
  Names work;
  const auto visit = [&](const std::string& path, const std::string& route) {
    if (uses.contains(path) && routes.emplace(path, route).second) work.push_back(path);
  };
  for (const auto& [path, used] : uses) {
    if (!is_test(path) && starts_with_any(path, rule.files) && !starts_with_any(path, rule.other_files))
      visit(path, path);
  }
  while (!work.empty()) {
    const std::string user = work.back();
    work.pop_back();
    for (const std::string& path : uses.at(user)) {
      const std::string route = routes[user] + " -> " + path;
      if (starts_with_any(path, rule.forbidden) && !starts_with_any(path, rule.allowed)) {
        broken.push_back(route + ": " + rule.reason);
        continue;
      }
      visit(path, route);
      const std::string source = fs::path{path}.replace_extension(".cpp").string();
      if (rule.links) visit(source, routes[user] + " -> " + source);
    }
  }
}

// "lab/check/" for any file below it. Empty for a file that lies in a part itself.
std::string subfolder_of(const std::string& path) {
  const std::size_t end = path.find('/', path.find('/') + 1);
  return end == std::string::npos ? "" : path.substr(0, end + 1);
}

void find_circles(const Tree& uses, Names& broken) {
  std::map<std::string, std::set<std::string>> reached;
  for (const auto& [user, used] : uses) {
    const std::string from = subfolder_of(user);
    if (from.empty() || is_test(user)) continue;
    for (const std::string& path : used) {
      if (const std::string to = subfolder_of(path); !to.empty() && to != from) reached[from].insert(to);
    }
  }
  for (const auto& [middle, onward] : reached) {
    for (auto& [from, ends] : reached) {
      if (from != middle && ends.contains(middle)) ends.insert(onward.begin(), onward.end());
    }
  }
  for (const auto& [folder, ends] : reached) {
    if (ends.contains(folder)) broken.push_back(folder + ": subfolders do not use each other in a circle");
  }
}

Names broken_rules(const Tree& tree) {
  Names broken;
  Tree uses;
  for (const auto& [user, names] : tree) {
    Names& used = uses[user];
    for (const std::string& name : names) {
      const std::optional<std::string> path = resolve(tree, user, name);
      const auto complain = [&, from = user](std::string_view reason) {
        broken.push_back(fmt::format("{} -> {}: {}", from, path.value_or(name), reason));
      };
      if (!path) {
        if (user.starts_with("include/") && !needs_no_package(user, name))
          complain("installed headers need no package");
        continue;
      }
      used.push_back(*path);
      if (part_of(*path) > part_of(user)) complain("a folder uses only those above it");
      if (is_test(*path) && !is_test(user)) complain("product code uses no test code");
    }
  }
  for (const Rule& rule : rules()) apply(rule, uses, broken);
  find_circles(uses, broken);
  return broken;
}

TEST(Folders, DependOneWayAndLeaveTheTruthIndependent) {
  EXPECT_EQ(fmt::format("{}", fmt::join(broken_rules(source_tree()), "\n")), "");
}

TEST(Folders, OneWrongLineBreaksEachRule) {
  struct Slip {
    const char* file;
    const char* line;
    const char* reason;
  };
  const Tree tree = source_tree();
  for (const Slip& slip : {
           Slip{"recompiler/compile.cpp", "#include \"oracles/verdict.hpp\"", "only those above"},
           Slip{"recompiler/compile.cpp", "  #  include <oracles/verdict.hpp>", "only those above"},
           Slip{"gpu_exec/worker.cpp", "#include \"../fuzz/choices.hpp\"  // why not", "only those above"},
           Slip{"include/lockstep/dominators.hpp", "#include <fmt/format.h>", "need no package"},
           Slip{"lab/check/tally.cpp", "#include \"lab/reduce/blame.hpp\"", "in a circle"},
           Slip{"lab/packs/pack_batches.cpp", "#include \"lab/cli/command.hpp\"", "in a circle"},
           Slip{"lab/jobs.cpp", "#include \"fuzz/tests/seeds.hpp\"", "no test code"},
           Slip{"corpora/piglit/suite.cpp", "#include \"lab/cli/command.hpp\"", "only the command line"},
           Slip{"oracles/interpreter/wave.cpp", "#include \"recompiler/translate/bits.hpp\"", "the truth shares"},
           Slip{"oracles/case/program_case.hpp", "#include \"recompiler/options.hpp\"", "the truth shares"},
           Slip{"recompiler/rdna/codec.cpp", "#include \"recompiler/options.hpp\"", "the truth shares"},
           Slip{"oracles/machine/machine.cpp", "#include \"oracles/interpreter/soft_float.hpp\"", "no arithmetic"},
           Slip{"oracles/checks/execution.cpp", "#include \"recompiler/faults.hpp\"", "can name faults"},
           Slip{"fuzz/programs/plan.cpp", "#include \"recompiler/compile.hpp\"", "which fault is on"},
       }) {
    Tree changed = tree;
    changed.at(slip.file).push_back(includes_in(slip.line).at(0));
    EXPECT_THAT(broken_rules(changed), testing::Contains(testing::HasSubstr(slip.reason))) << slip.file;
  }
}

}  // namespace
}  // namespace lockstep
