#include "lab/inspect/any_file.hpp"

#include <algorithm>
#include <set>

#include "lab/spirv_file.hpp"
#include "oracles/case/case_fields.hpp"
#include "oracles/case/case_input.hpp"
#include "oracles/case/kernel_launch.hpp"
#include "recompiler/support/limits.hpp"

namespace lockstep::lab {
namespace {

constexpr std::uint64_t code_base = 0x10'0000'0000;
constexpr std::uint64_t data_base = 0x20'0000'0000;
constexpr std::uint64_t buffer_spacing = 1ULL << 32;
constexpr std::uint32_t bytes_per_thread = 64;
constexpr std::uint32_t lds_bytes_per_thread = 16;
constexpr std::uint32_t most_argument_bytes = 4096;

// A kernel that does not list its arguments is taken for probe(in, out).
Result<ProgramCase> launch_with_seeded_arguments(const rdna::Kernel& kernel, std::uint32_t threads) {
  const bool is_probe = kernel.arguments.empty() && (kernel.argument_bytes == 0 || kernel.argument_bytes >= 16);
  const std::vector<rdna::KernelArgument> probe{{0, 8}, {8, 8}};
  KernelLaunch launch{.threads = {threads, 1, 1}, .argument_address = data_base};
  for (const rdna::KernelArgument& argument : is_probe ? probe : kernel.arguments) {
    if (std::uint64_t{argument.offset} + argument.size > most_argument_bytes) {
      return bad_input("kernel '{}' has more than {} bytes of arguments", kernel.name, most_argument_bytes);
    }
    std::uint64_t value = threads;
    if (argument.lds_alignment != 0) {
      value = round_up(kernel.launch.lds_bytes + launch.extra_lds_bytes, argument.lds_alignment);
      launch.extra_lds_bytes =
          static_cast<std::uint32_t>(value - kernel.launch.lds_bytes) + threads * lds_bytes_per_thread;
    } else if (argument.size == sizeof value) {
      const std::uint64_t number = launch.buffers.size() + 1;
      value = (0x40 + number) * buffer_spacing;
      launch.buffers.push_back(
          {{fmt::format("buffer-{}", number), value, std::uint64_t{threads} * bytes_per_thread}, {.seed = number}});
    }
    launch.arguments.resize(std::max<std::size_t>(launch.arguments.size(), argument.offset + argument.size));
    std::copy_n(reinterpret_cast<const std::uint8_t*>(&value), std::min<std::size_t>(argument.size, sizeof value),
                launch.arguments.begin() + argument.offset);
  }
  LOCKSTEP_ASSIGN(ProgramCase program, launch_kernel(kernel, std::move(launch)));
  program.is_private = true;
  return program;
}

Result<std::vector<AnyCase>> load_kernels(const Bytes& file, std::uint32_t threads) {
  constexpr std::string_view descriptor_ending = ".kd";
  LOCKSTEP_ASSIGN(const rdna::Elf elf, rdna::read_elf(file));
  std::set<std::string_view> names;
  for (const rdna::Elf::Symbol& symbol : elf.symbols) {
    if (!symbol.name.ends_with(descriptor_ending)) continue;
    names.insert(symbol.name.substr(0, symbol.name.size() - descriptor_ending.size()));
  }
  if (names.empty()) return bad_input("the code object has no kernel descriptor");
  std::vector<AnyCase> programs;
  for (const std::string_view name : names) {
    LOCKSTEP_ASSIGN(const rdna::Kernel kernel, rdna::load_kernel(file, name, code_base));
    LOCKSTEP_ASSIGN(programs.emplace_back(), launch_with_seeded_arguments(kernel, threads));
  }
  return programs;
}

}  // namespace

Result<std::vector<AnyCase>> load_any_file(const std::string& path, std::vector<std::string>& warnings,
                                           std::uint32_t kernel_threads) {
  LOCKSTEP_ASSIGN(InputFile file, InputFile::open(path));
  if (is_spirv_file(file)) {
    LOCKSTEP_ASSIGN(const spirv::Module module, load_spirv_file(std::move(file)));
    return std::vector<AnyCase>{ModuleCase{.name = file_stem(path), .module = module.serialize()}};
  }
  if (!file.starts_with("\177ELF")) return load_cases(std::move(file), warnings);
  LOCKSTEP_ASSIGN(const Bytes bytes, std::move(file).read(limits::case_memory_bytes));
  Result<std::vector<AnyCase>> kernels = load_kernels(bytes, kernel_threads);
  return kernels ? std::move(kernels) : kernels.error().within(path);
}

const std::string& name_of(const AnyCase& test) {
  return std::visit([](const auto& each) -> const std::string& { return each.name; }, test);
}

}  // namespace lockstep::lab
