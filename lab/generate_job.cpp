#include "lab/generate_job.hpp"

#include <algorithm>
#include <array>

#include "fuzz/kernel_shapes.hpp"
#include "fuzz/module_generator.hpp"
#include "fuzz/module_shapes.hpp"
#include "fuzz/program_generator.hpp"
#include "lab/inputs.hpp"
#include "oracles/case/any_case.hpp"
#include "oracles/requests/request_program.hpp"
#include "recompiler/request/text.hpp"
#include "recompiler/support/files.hpp"
#include "recompiler/support/limits.hpp"

namespace lockstep::lab {
namespace {

std::string path_of(const GenerateJob& job, const std::string& name, std::string_view ending) {
  return fmt::format("{}/{}{}", job.folder, name, ending);
}

Status write_module(const GenerateJob& job, const std::string& name, ModuleCase test) {
  if (!job.with_inputs) return write_file(path_of(job, name, ".spv"), to_bytes(test.module));
  test.name = name;
  return write_text_file(path_of(job, name, ".toml"), case_text(std::move(test)));
}

Status write_program(const GenerateJob& job, const std::string& name, ProgramCase program) {
  program.name = name;
  return write_text_file(path_of(job, name, ".toml"), case_text(std::move(program)));
}

Status write_request(const GenerateJob& job, const std::string& name, const ProgramCase& program) {
  return write_text_file(path_of(job, name, ".req"), request::to_text(to_request(program)));
}

Status write_random_module(const GenerateJob& job, const std::string& name, fuzz::Choices& choices) {
  return write_module(job, name, fuzz::generate_module(choices));
}

Status write_random_program(const GenerateJob& job, const std::string& name, fuzz::Choices& choices) {
  return write_program(job, name, fuzz::generate_program(choices));
}

Status write_random_request(const GenerateJob& job, const std::string& name, fuzz::Choices& choices) {
  return write_request(job, name, fuzz::generate_program(choices));
}

struct Kind {
  std::string_view name;
  Status (*write)(const GenerateJob& job, const std::string& name, fuzz::Choices& choices);
};
constexpr std::array kinds{Kind{"case", write_random_program}, Kind{"module", write_random_module},
                           Kind{"request", write_random_request}};

struct ModuleShape {
  std::string_view name;
  fuzz::ModuleShape shape;
};
constexpr std::array module_shapes{ModuleShape{"diamonds", fuzz::ModuleShape::Diamonds},
                                   ModuleShape{"block", fuzz::ModuleShape::Block},
                                   ModuleShape{"deep", fuzz::ModuleShape::Deep}};

struct KernelShape {
  std::string_view name;
  fuzz::Shape shape;
};
constexpr std::array kernel_shapes{KernelShape{"straight", fuzz::Shape::Straight},
                                   KernelShape{"branchy", fuzz::Shape::Branchy}};

std::vector<std::string> names_of(const auto& rows) {
  std::vector<std::string> names;
  names.reserve(rows.size());
  for (const auto& row : rows) names.emplace_back(row.name);
  return names;
}

Status write_shaped_module(const GenerateJob& job, fuzz::ModuleShape shape, std::uint32_t size) {
  if (!job.kind.empty() && job.kind != "module") return bad_input("--shape {} is only for --kind module", job.shape);
  if (const std::uint32_t largest = fuzz::largest_size(shape); size > largest) {
    return bad_input("--size {}: a module may have {} words, which allows this shape a size of {}", size,
                     limits::spirv_words, largest);
  }
  LOCKSTEP_TRY(make_folder(job.folder));
  return write_module(job, fmt::format("{}-{}", job.shape, size), fuzz::shaped_module(shape, size));
}

Status write_shaped_kernel(const GenerateJob& job, fuzz::Shape shape, std::uint32_t size) {
  if (job.kind == "module") return bad_input("--shape {} is only for --kind case or request", job.shape);
  if (job.with_inputs) return bad_input("--with-inputs is only for --kind module");
  if (size < fuzz::smallest_kernel || size > fuzz::largest_kernel) {
    return bad_input("--size {}: this shape has {} to {} instructions", size, fuzz::smallest_kernel,
                     fuzz::largest_kernel);
  }
  LOCKSTEP_TRY(make_folder(job.folder));
  const std::string name = fmt::format("{}-{}", job.shape, size);
  ProgramCase kernel = fuzz::shaped_kernel(shape, size);
  return job.kind == "request" ? write_request(job, name, kernel) : write_program(job, name, std::move(kernel));
}

Status write_shape(const GenerateJob& job) {
  if (!job.size) return bad_input("--shape needs --size");
  if (job.count != 1) return bad_input("--shape makes one file, so --count {} has no meaning", job.count);
  const auto* const module = std::ranges::find(module_shapes, job.shape, &ModuleShape::name);
  if (module != module_shapes.end()) return write_shaped_module(job, module->shape, *job.size);
  const auto* const kernel = std::ranges::find(kernel_shapes, job.shape, &KernelShape::name);
  if (kernel != kernel_shapes.end()) return write_shaped_kernel(job, kernel->shape, *job.size);
  return bad_input("unknown shape '{}'", job.shape);
}

}  // namespace

std::vector<std::string> generated_kinds() { return names_of(kinds); }

std::vector<std::string> generated_shapes() {
  std::vector<std::string> names = names_of(module_shapes);
  for (const KernelShape& row : kernel_shapes) names.emplace_back(row.name);
  return names;
}

Status run_generate(const GenerateJob& job) {
  const bool shaped = !job.shape.empty();
  if (job.kind.empty() && !shaped) return bad_input("say what to write with --kind");
  if (!job.kind.empty() && job.kind != "module" && job.with_inputs) {
    return bad_input("--with-inputs is only for --kind module");
  }
  if (shaped) return write_shape(job);
  if (job.size) return bad_input("--size needs --shape");
  const auto* const kind = std::ranges::find(kinds, job.kind, &Kind::name);
  if (kind == kinds.end()) return bad_input("unknown kind '{}'", job.kind);

  LOCKSTEP_TRY(make_folder(job.folder));
  for (std::uint64_t index = 0; index < job.count; ++index) {
    fuzz::Choices choices = fuzz::Choices::for_case(job.seed, index);
    LOCKSTEP_TRY(kind->write(job, fmt::format("{}-{}-{:06}", job.kind, job.seed, index), choices));
  }
  return {};
}

}  // namespace lockstep::lab
