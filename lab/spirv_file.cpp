#include "lab/spirv_file.hpp"

#include <algorithm>

#include "recompiler/spirv/tools.hpp"
#include "recompiler/support/files.hpp"
#include "recompiler/support/limits.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::lab {
namespace {

using spv::Op;

bool is_binary(std::span<const std::uint8_t> file) {
  if (file.size() < 4) return false;
  const auto word = load<std::uint32_t>(file, 0);
  return word == spv::MagicNumber || __builtin_bswap32(word) == spv::MagicNumber;
}

// What follows the comments and blank lines at the top.
std::string_view first_statement(std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = trimmed(take_line(text));
    if (!line.empty() && !line.starts_with(';')) return line;
  }
  return {};
}

// Generously, because the assembler says best what is wrong with it.
bool looks_like_assembly(std::string_view text) {
  const std::string_view first = first_statement(text);
  return first.starts_with("Op") || first.starts_with('%') || contains(text, "OpMemoryModel");
}

// The bytes are gone before the module is built, which keeps the peak of memory down.
Result<Words> read_words(InputFile file) {
  const std::string path = file.path();
  LOCKSTEP_ASSIGN(const Bytes bytes, is_binary(file.head()) ? std::move(file).read(4 * limits::spirv_words)
                                                            : std::move(file).read_as_text());
  Result<Words> words = spirv_words_of(bytes);
  if (!words) return words.error().within(path);
  return words;
}

Status check_layout(const spirv::Module& module) {
  enum class Place : std::uint8_t { Module, Function, Block, FunctionOrBlock } place = Place::Module;
  bool has_memory_model = false;
  for (const spirv::Instruction instruction : module) {
    const Op opcode = instruction.opcode;
    const auto misplaced = [&](const char* where) {
      return bad_input("word {}: {} is {}", module.word_offset(instruction.handle), spirv::opcode_name(opcode), where);
    };
    has_memory_model = has_memory_model || opcode == Op::OpMemoryModel;
    if (opcode == Op::OpFunction) {
      place = Place::Function;
    } else if (opcode == Op::OpLabel || opcode == Op::OpFunctionEnd) {
      if (place == Place::Module) return misplaced("outside a function");
      if (place == Place::Block) return misplaced("inside a block, which needs a branch or a return first");
      place = opcode == Op::OpLabel ? Place::Block : Place::Module;
    } else if (spirv::ends_block(opcode)) {
      if (place == Place::Module || place == Place::Function) return misplaced("outside a block");
      place = Place::Function;
    } else if (place == Place::Block && !instruction.understood && spirv::find_opcode(opcode) == nullptr) {
      place = Place::FunctionOrBlock;  // it may end the block
    }
  }
  if (has_memory_model) return {};
  return bad_input("word {}: the module ends without an OpMemoryModel", module.serialize().size());
}

}  // namespace

Result<Words> spirv_words_of(std::span<const std::uint8_t> file) {
  if (file.empty()) return bad_input("word 0: the file is empty");
  if (!is_binary(file)) {
    const Result<std::string> text = decode_text(file);
    if (text && looks_like_assembly(*text)) return spirv::assemble(*text);
    return bad_input(
        "word 0: it is neither a SPIR-V binary, which starts with the magic number {:#010x}, nor SPIR-V assembly",
        spv::MagicNumber);
  }
  if (file.size() % 4 != 0) return bad_input("word {}: the file ends inside a word", file.size() / 4);
  Words words = to_words(file);
  if (words[0] != spv::MagicNumber) {
    for (std::uint32_t& word : words) word = __builtin_bswap32(word);
  }
  return words;
}

Result<spirv::Module> load_spirv_file(const std::string& path) {
  LOCKSTEP_ASSIGN(InputFile file, InputFile::open(path));
  return load_spirv_file(std::move(file));
}

Result<spirv::Module> load_spirv_file(InputFile file) {
  const std::string path = file.path();
  LOCKSTEP_ASSIGN(const Words words, read_words(std::move(file)));
  Result<spirv::Module> module = spirv::Module::parse(words);
  if (!module) return module.error().within(path);
  if (const Status layout = check_layout(*module); !layout) return layout.error().within(path);
  return module;
}

bool is_spirv_file(const InputFile& file) {
  if (file.ending() == ".spv" || file.ending() == ".spvasm" || is_binary(file.head())) return true;
  const Result<std::string> text = decode_text(file.head());
  return text && first_statement(*text).starts_with("OpCapability");
}

}  // namespace lockstep::lab
