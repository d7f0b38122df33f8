#include "lab/generate_job.hpp"

#include <algorithm>
#include <array>

#include "fuzz/module_generator.hpp"
#include "fuzz/module_shapes.hpp"
#include "fuzz/program_generator.hpp"
#include "lab/inputs.hpp"
#include "oracles/case/any_case.hpp"
#include "oracles/case/request_program.hpp"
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

Status write_random_module(const GenerateJob& job, const std::string& name, fuzz::Choices& choices) {
  return write_module(job, name, fuzz::generate_module(choices));
}

Status write_random_program(const GenerateJob& job, const std::string& name, fuzz::Choices& choices) {
  ProgramCase program = fuzz::generate_program(choices);
  program.name = name;
  return write_text_file(path_of(job, name, ".toml"), case_text(std::move(program)));
}

Status write_random_request(const GenerateJob& job, const std::string& name, fuzz::Choices& choices) {
  return write_text_file(path_of(job, name, ".req"), request::to_text(to_request(fuzz::generate_program(choices))));
}

struct Kind {
  std::string_view name;
  Status (*write)(const GenerateJob& job, const std::string& name, fuzz::Choices& choices);
};
constexpr std::array kinds{Kind{"case", write_random_program}, Kind{"module", write_random_module},
                           Kind{"request", write_random_request}};

struct Shape {
  std::string_view name;
  fuzz::ModuleShape shape;
};
constexpr std::array shapes{Shape{"diamonds", fuzz::ModuleShape::Diamonds}, Shape{"block", fuzz::ModuleShape::Block},
                            Shape{"deep", fuzz::ModuleShape::Deep}};

std::vector<std::string> names_of(const auto& rows) {
  std::vector<std::string> names;
  names.reserve(rows.size());
  for (const auto& row : rows) names.emplace_back(row.name);
  return names;
}

Status write_shape(const GenerateJob& job) {
  const auto* const row = std::ranges::find(shapes, job.shape, &Shape::name);
  if (row == shapes.end()) return bad_input("unknown shape '{}'", job.shape);
  if (!job.size) return bad_input("--shape needs --size");
  if (job.count != 1) return bad_input("--shape makes one module, so --count {} has no meaning", job.count);
  if (const std::uint32_t largest = fuzz::largest_size(row->shape); *job.size > largest) {
    return bad_input("--size {}: a module may have {} words, which allows this shape a size of {}", *job.size,
                     limits::spirv_words, largest);
  }
  LOCKSTEP_TRY(make_folder(job.folder));
  return write_module(job, fmt::format("{}-{}", job.shape, *job.size), fuzz::shaped_module(row->shape, *job.size));
}

}  // namespace

std::vector<std::string> generated_kinds() { return names_of(kinds); }

std::vector<std::string> module_shapes() { return names_of(shapes); }

Status run_generate(const GenerateJob& job) {
  const bool shaped = !job.shape.empty();
  if (job.kind.empty() && !shaped) return bad_input("say what to write with --kind");
  if (!job.kind.empty() && job.kind != "module" && (shaped || job.with_inputs)) {
    return bad_input("{} is only for --kind module", shaped ? "--shape" : "--with-inputs");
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
