#include <algorithm>

#include "fuzz/entries/parsers.hpp"
#include "oracles/case/any_case.hpp"
#include "oracles/case/probe.hpp"
#include "recompiler/ir/text.hpp"
#include "recompiler/ir/verify.hpp"
#include "recompiler/rdna/assembly.hpp"
#include "recompiler/rdna/codec.hpp"
#include "recompiler/request/text.hpp"
#include "recompiler/spirv/module.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::fuzz {

EntryResult request_text_entry(Input bytes) {
  return round_trip(bytes, request::find_requests, [](const request::Found& found) {
    const std::string text = request::to_text(found.requests.front());
    return Bytes(text.begin(), text.end());
  });
}

EntryResult case_file_entry(Input bytes) {
  const Result<std::string> text = decode_text(bytes);
  return text ? round_trip(*text, parse_case, case_text) : refused(text.error());
}

EntryResult spirv_module_entry(Input bytes) {
  return round_trip(to_words(bytes), spirv::Module::parse,
                    [](const spirv::Module& module) { return module.serialize(); });
}

EntryResult code_object_entry(Input bytes) {
  constexpr std::uint32_t threads = 64;
  const Result<ProgramCase> program = probe_from_code_object(bytes, threads, Bytes(threads * sizeof(Row)));
  if (!program) return refused(program.error());
  const Status valid = validate(program->shader);
  return {valid ? Verdict::agree() : Verdict::mismatch("invalid-shader", valid.error().message)};
}

EntryResult decoder_entry(Input bytes) {
  const Words code = to_words(bytes);
  EntryResult result{Verdict::unsupported("no word starts an instruction")};
  for (std::size_t index = 0; index < code.size(); ++index) {
    const Result<rdna::Instruction> instruction = rdna::decode(code, index);
    if (!instruction) continue;
    Words words;
    const Status encoded = rdna::encode(*instruction, words);
    if (!encoded || *rdna::decode(words, 0) != *instruction) {
      return {Verdict::mismatch("round-trip", fmt::format("{} at word {} is not encoded as it was decoded",
                                                          rdna::info(instruction->opcode).mnemonic, index))};
    }
    result = {Verdict::agree()};
  }
  return result;
}

// LLVM parses the text. Ours are the labels, and the choice of raw words where text would change the code.
EntryResult assembly_entry(Input bytes) {
  if (bytes.size() < 4) return {Verdict::unsupported("there is no code")};
  const Words code = to_words(bytes.first(bytes.size() / 4 * 4));
  const unsigned wave_size = bytes.size() % 2 == 0 ? 32 : 64;
  const Result<Words> again = rdna::assemble(rdna::to_assembly(code, wave_size), wave_size);
  if (!again && again.error().kind == ErrorKind::Environment) return refused(again.error());
  if (again && *again == code) return {Verdict::agree()};
  return {Verdict::mismatch("round-trip", again ? "the text assembles to other words" : again.error().message)};
}

EntryResult rows_entry(Input bytes) {
  return round_trip(as_text(bytes), parse_rows, [](const std::vector<Row>& rows) {
    std::string text;
    for (const Row& row : rows) text += fmt::format("{} {:#x} {:#b} {}\n", row[0], row[1], row[2], row[3]);
    return text;
  });
}

EntryResult ir_text_entry(Input bytes) {
  const Result<ir::Program> program = ir::parse(as_text(bytes));
  if (!program) return refused(program.error());
  if (const Status sound = ir::verify(*program); !sound) return {Verdict::unsupported(sound.error().message)};
  return round_trip(as_text(bytes), ir::parse, [](const ir::Program& each) { return ir::print(each); });
}

}  // namespace lockstep::fuzz
