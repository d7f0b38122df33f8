#include "corpora/piglit/glslang.hpp"

#include "fuzz/glsl/glslang.hpp"
#include "lab/provenance.hpp"
#include "recompiler/support/files.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::piglit {
namespace {

// "ERROR: FILE:LINE: cause" gives the cause.
std::string_view first_complaint(std::string_view log) {
  constexpr std::string_view mark = "ERROR: ";
  const std::size_t start = log.find(mark);
  if (start == std::string_view::npos) return log;
  const std::string_view line = first_line(log.substr(start + mark.size()));
  const std::size_t cause = line.find(": ");
  return cause == std::string_view::npos ? line : line.substr(cause + 2);
}

}  // namespace

Result<Words> compile_opengl_shader(const std::string& glsl, const std::string& cache) {
  const std::string path = fmt::format("{}/{}.spv", cache, lab::sha256_hex(Bytes(glsl.begin(), glsl.end())));
  if (const Result<Bytes> kept = read_file(path)) return to_words(*kept);

  Result<Words> module = fuzz::compile_glsl(glsl, fuzz::GlslDialect::OpenGl);
  if (module) LOCKSTEP_TRY(write_file(path, to_bytes(*module)));
  if (module || module.error().kind != ErrorKind::BadInput) return module;
  return unsupported("glslang refuses the shader: {}", first_complaint(module.error().message));
}

}  // namespace lockstep::piglit
