#include "lab/compare/profile.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <unordered_map>

#include <cxxabi.h>
#include <elf.h>

#include "gpu_exec/process/conversation.hpp"
#include "gpu_exec/process/scratch_directory.hpp"

namespace lockstep::compare {
namespace {

using namespace std::chrono_literals;

// Beyond the command's own time: perf starts, writes its file, and reads symbol tables.
constexpr auto time_for_perf = 60s;
constexpr std::size_t npos = std::string_view::npos;

std::string demangle(const std::string& name) {
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                    std::free);
  return text ? text.get() : name;
}

// The scopes and the name alone. Whatever lies inside a function, as a lambda does, is cut off with its parameters.
std::string plain_name(std::string_view symbol) {
  // Compilers add ".cold" or ".isra.0", and linkers "@@VERSION".
  const std::string full = demangle(std::string(symbol.substr(0, std::min(symbol.find('.'), symbol.find("@@")))));
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  std::string name;
  int depth = 0;
  for (std::string_view rest = full; !rest.empty();) {
    const char letter = rest.front();
    std::size_t length = 1;
    if (rest.starts_with(anonymous)) {
      length = anonymous.size();
    } else if (depth == 0 && name.ends_with("operator") && std::ispunct(static_cast<unsigned char>(letter)) != 0) {
      length = rest.starts_with("()") ? 2 : std::max<std::size_t>(rest.find_first_not_of("<>=!+-*/%&|^~,[]"), 1);
      name += rest.substr(0, length);
    } else if (letter == '(' && depth == 0 && !name.ends_with("decltype ")) {
      break;
    } else if (letter == '<' || letter == '(' || letter == '[') {
      ++depth;
    } else if (letter == '>' || letter == ')' || letter == ']') {
      depth = std::max(depth - 1, 0);
    } else if (depth == 0) {
      name += letter;
    }
    rest.remove_prefix(std::min(length, rest.size()));
  }
  name.erase(name.find_last_not_of(' ') + 1);
  // Rust ends its names in a hash.
  if (const std::size_t hash = name.rfind("::h"); hash != npos && name.size() - hash == 19) {
    if (name.find_first_not_of("0123456789abcdef", hash + 3) == npos) name.resize(hash);
  }
  return name;
}

bool ends_in_name(std::string_view function, std::string_view name) {
  if (name.empty() || !function.ends_with(name)) return false;
  function.remove_suffix(name.size());
  return function.empty() || function.ends_with("::") || function.ends_with(' ');
}

Result<std::string> find_perf() {
  if (auto path = process::find_program("perf")) return path;
  return environment_error("--profile needs perf; install linux-perf (Ubuntu: linux-tools-generic; Arch: perf)");
}

// The software clock works in virtual machines too, and sampling user space alone needs no root.
process::Command under_perf(const std::string& perf, process::Command command, const std::string& data) {
  auto& words = command.line.arguments;
  words.insert(words.begin(), {perf, "record", "--no-buildid", "--no-buildid-cache", "--no-bpf-event", "--event",
                               "cpu-clock:u", "--freq", "4000", "--call-graph", "fp", "--output", data, "--"});
  if (command.timeout > 0s) command.timeout += time_for_perf;
  return command;
}

// `perf script` prints a sample as "address function" lines, the innermost first, and then an empty line.
Samples count_samples(process::Conversation& script, const std::string& symbol) {
  Samples samples;
  std::unordered_map<std::string, bool> is_wanted;
  bool innermost = true;
  bool counted = false;
  while (const auto line = script.read_line()) {
    const std::size_t address = line->find_first_not_of(" \t");
    if (address == npos) {
      innermost = true;
      counted = false;
      continue;
    }
    const auto [entry, is_new] = is_wanted.try_emplace(line->substr(line->find(' ', address) + 1));
    if (is_new) entry->second = names_function(symbol, entry->first);
    if (innermost) ++samples.total;
    if (entry->second && innermost) ++samples.own;
    if (entry->second && !std::exchange(counted, true)) ++samples.with_callees;
    innermost = false;
  }
  return samples;
}

// Nothing, where the file is too short.
template <class T>
std::vector<T> read_array(std::ifstream& file, std::uint64_t offset, std::uint64_t count) {
  const auto size = static_cast<std::uint64_t>(file.seekg(0, std::ios::end).tellg());
  if (!file || offset > size || count > (size - offset) / sizeof(T)) return {};
  std::vector<T> values(count);
  file.seekg(static_cast<std::streamoff>(offset));
  file.read(reinterpret_cast<char*>(values.data()), static_cast<std::streamsize>(count * sizeof(T)));
  return file ? values : std::vector<T>();
}

}  // namespace

bool names_function(std::string_view symbol, std::string_view function) {
  return ends_in_name(plain_name(function), plain_name(symbol));
}

Status check_profiler(process::Launcher& launcher) {
  LOCKSTEP_ASSIGN(const std::string perf, find_perf());
  LOCKSTEP_ASSIGN(const auto folder, process::ScratchDirectory::create());
  const process::Command trivial{.line = {.arguments = {perf, "--version"}}, .capture_bytes = 1000};
  const process::RunResult run = launcher.run(under_perf(perf, trivial, folder.file("perf.data")));
  if (run.succeeded()) return {};
  return environment_error(
      "--profile: perf cannot sample here. It needs `sysctl kernel.perf_event_paranoid=2` or lower and, in a "
      "container, the perf_event_open call. It {}:\n{}",
      process::describe(run), run.errors);
}

Result<Samples> profile(process::Launcher& launcher, const process::Command& command, const std::string& symbol,
                        const process::Launcher::Interrupted& interrupted) {
  LOCKSTEP_ASSIGN(const std::string perf, find_perf());
  LOCKSTEP_ASSIGN(const auto folder, process::ScratchDirectory::create());
  const std::string data = folder.file("perf.data");
  const process::RunResult run = launcher.run(under_perf(perf, command, data), interrupted);
  // What it printed may quote a private input.
  if (!run.succeeded()) return environment_error("under perf, the command {}", process::describe(run));

  const process::Command reader{
      .line = {.environment = {"DEBUGINFOD_URLS="},
               .arguments = {perf, "script", "--input", data, "--fields", "ip,sym", "--no-demangle", "--no-inline"}},
      .timeout = time_for_perf};
  LOCKSTEP_ASSIGN(const auto script, process::Conversation::start(reader, interrupted));
  const Samples samples = count_samples(*script, symbol);
  const process::RunResult read = script->end();
  if (!read.succeeded()) return environment_error("perf script {}: {}", process::describe(read), read.errors);
  return samples;
}

SymbolPresence find_symbol(const std::string& program, const std::string& symbol) {
  std::ifstream file(program, std::ios::binary);
  const auto header = read_array<Elf64_Ehdr>(file, 0, 1);
  if (header.empty() || !std::equal(header[0].e_ident, header[0].e_ident + SELFMAG, ELFMAG) ||
      header[0].e_ident[EI_CLASS] != ELFCLASS64) {
    return SymbolPresence::Unknown;
  }
  const std::string wanted = plain_name(symbol);
  const auto sections = read_array<Elf64_Shdr>(file, header[0].e_shoff, header[0].e_shnum);
  SymbolPresence presence = SymbolPresence::Unknown;
  for (const Elf64_Shdr& table : sections) {
    if ((table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM) || table.sh_link >= sections.size()) continue;
    auto names = read_array<char>(file, sections[table.sh_link].sh_offset, sections[table.sh_link].sh_size);
    names.push_back('\0');
    for (const Elf64_Sym& entry : read_array<Elf64_Sym>(file, table.sh_offset, table.sh_size / sizeof(Elf64_Sym))) {
      if (ELF64_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_name >= names.size()) continue;
      if (ends_in_name(plain_name(&names[entry.st_name]), wanted)) return SymbolPresence::Present;
      if (table.sh_type == SHT_SYMTAB) presence = SymbolPresence::Absent;
    }
  }
  return presence;
}

std::string describe(const Samples& samples, SymbolPresence presence) {
  const auto percent = [&](std::uint64_t count) {
    return 100.0 * static_cast<double>(count) / static_cast<double>(samples.total);
  };
  if (samples.with_callees != 0) {
    std::string text = fmt::format("{:.3g}% of {} samples", percent(samples.own), samples.total);
    if (samples.with_callees == samples.own) return text;
    return text + fmt::format(" (at least {:.3g}% with its callees)", percent(samples.with_callees));
  }
  if (presence == SymbolPresence::Absent) {
    return fmt::format("none of {} samples: the program has no such function (misspelt, or inlined everywhere?)",
                       samples.total);
  }
  if (samples.total == 0) return "no samples at all: the runs were too short";
  if (presence == SymbolPresence::Present) {
    return fmt::format(
        "none of {} samples, though the program has the function: these inputs spend little or no time "
        "in it, or reach only inlined copies",
        samples.total);
  }
  return fmt::format("none of {} samples; the program is stripped or a script, so it may have no such function",
                     samples.total);
}

}  // namespace lockstep::compare
