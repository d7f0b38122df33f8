#include "oracles/case/case_file.hpp"
#include "oracles/case/case_file_names.hpp"
#include "oracles/case/case_text.hpp"
#include "recompiler/rdna/assembly.hpp"

namespace lockstep {
namespace {

class CaseWriter : CaseText {
 public:
  std::string write(const ProgramCase& program) && {
    write_head("program", program.name, program.description, program.finding, program.is_private);
    write_launch(program.shader.launch);
    write_float_mode(program.shader.launch.mode);
    for (const Region& region : program.shader.regions) write_region(region);
    for (const InputSet& input : program.inputs) write_input(input, program.shader.regions);
    // Last, because a case cannot be read without it: a file that is cut short anywhere is then refused.
    write_code(program.shader);
    return take();
  }

 private:
  void write_launch(const Launch& launch) {
    const Launch usual;
    heading("[launch]");
    field("wave_size", launch.wave_size);
    field("threads", extent(launch.threads));
    if (launch.groups != usual.groups) field("groups", extent(launch.groups));
    if (!launch.user_sgprs.empty()) field("user_sgprs", word_list(launch.user_sgprs));
    for (std::size_t axis = 0; axis < group_id_keys.size(); ++axis) {
      if (launch.group_id[axis]) field(group_id_keys[axis], true);
    }
    if (launch.group_size_word) field("group_size_word", true);
    if (launch.thread_id_components != usual.thread_id_components) {
      field("thread_id_components", launch.thread_id_components);
    }
    if (launch.lds_bytes != 0) field("lds_bytes", launch.lds_bytes);
    if (launch.scratch_bytes != 0) field("scratch_bytes", launch.scratch_bytes);
  }

  void write_float_mode(const FloatMode& mode) {
    if (mode == FloatMode{}) return;
    heading("[float_mode]");
    field("round_f32", quoted(rounding_names.at(mode.round32)));
    field("round_f16_f64", quoted(rounding_names.at(mode.round16)));
    field("denormals_f32", quoted(denormal_names.at(mode.denorm32)));
    field("denormals_f16_f64", quoted(denormal_names.at(mode.denorm16)));
    field("ieee", mode.ieee);
    field("dx10_clamp", mode.dx10_clamp);
    field("fp16_overflow", mode.fp16_overflow);
  }

  void write_region(const Region& region) {
    heading("[[region]]");
    field("name", quoted(region.name));
    field("address", hex(region.address));
    field("size", region.size);
    if (region.scratch) field("scratch", true);
  }

  void write_input(const InputSet& input, const std::vector<Region>& regions) {
    heading("[[input]]");
    for (std::size_t region = 0; region < input.contents.size(); ++region) {
      const Contents& contents = input.contents[region];
      if (contents == Contents{}) continue;
      heading("[[input.memory]]");
      field("region", quoted(regions.at(region).name));
      write_contents(contents);
    }
    for (const Expectation& expectation : input.expected) {
      heading("[[input.expect]]");
      field("region", quoted(regions.at(expectation.region).name));
      if (expectation.offset != 0) field("offset", expectation.offset);
      if (expectation.ulps != 0) field("ulps", expectation.ulps);
      if (expectation.any_nan) field("any_nan", true);
      field("words", word_list(expectation.words));
    }
  }

  void write_code(const Shader& shader) {
    heading("[code]");
    if (shader.code_address != Shader{}.code_address) field("address", hex(shader.code_address));
    if (rdna::llvm_version()) {
      field("assembly", fmt::format("'''\n{}'''", rdna::to_assembly(shader.code, shader.launch.wave_size)));
    } else {
      field("words", word_list(shader.code));
    }
  }
};

}  // namespace

std::string to_toml(const ProgramCase& program) { return CaseWriter().write(program); }

}  // namespace lockstep
