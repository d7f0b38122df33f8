#include "lab/spirv_file.hpp"

#include <algorithm>
#include <cctype>
#include <cstdio>

#include <sys/stat.h>

#include "recompiler/spirv/tools.hpp"
#include "recompiler/support/files.hpp"
#include "recompiler/support/limits.hpp"

namespace lockstep::lab {
namespace {

using spv::Op;

bool is_magic(std::uint32_t word) { return word == spv::MagicNumber || __builtin_bswap32(word) == spv::MagicNumber; }

bool starts_like_assembly(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\n")));
  return text.starts_with(';') || text.starts_with("Op") || text.starts_with('%');
}

Result<Words> decode(const Bytes& bytes) {
  if (bytes.size() < 4 || !is_magic(load<std::uint32_t>(bytes, 0))) {
    const Result<std::string> text = decode_text(bytes);
    if (text && starts_like_assembly(*text)) return spirv::assemble(*text);
    return to_words(std::span(bytes).first(std::min<std::size_t>(bytes.size(), 4)));  // for the parser to refuse
  }
  if (bytes.size() % 4 != 0) return bad_input("word {}: the file ends inside a word", bytes.size() / 4);
  Words words = to_words(bytes);
  if (words[0] != spv::MagicNumber) {
    for (std::uint32_t& word : words) word = __builtin_bswap32(word);
  }
  return words;
}

// The bytes are gone before the module is built, which keeps the peak of memory down.
Result<Words> read_words(const std::string& path) {
  LOCKSTEP_ASSIGN(const Bytes bytes, read_file(path, 4 * limits::spirv_words));
  Result<Words> words = decode(bytes);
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

Result<spirv::Module> load_spirv_file(const std::string& path) {
  LOCKSTEP_ASSIGN(const Words words, read_words(path));
  Result<spirv::Module> module = spirv::Module::parse(words);
  if (!module) return module.error().within(path);
  if (const Status layout = check_layout(*module); !layout) return layout.error().within(path);
  return module;
}

bool is_spirv_file(const std::string& path) {
  std::string name = path;
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (name.ends_with(".spv") || name.ends_with(".spvasm")) return true;
  // Peeking into a pipe would take the bytes out of it.
  if (struct stat status{}; stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  std::FILE* file = std::fopen(path.c_str(), "rb");
  if (file == nullptr) return false;
  std::uint32_t word = 0;
  const bool has_word = std::fread(&word, sizeof word, 1, file) == 1;
  std::fclose(file);
  return has_word && is_magic(word);
}

}  // namespace lockstep::lab
