#include "recompiler/spirv/module.hpp"

#include <algorithm>
#include <limits>

#include "recompiler/support/limits.hpp"

namespace lockstep::spirv {
namespace {

constexpr std::uint32_t byte_swapped_magic = 0x03022307;

// Follows the grammar through the operands of one instruction, and marks those that are ids.
class OperandWalk {
 public:
  enum class Outcome : std::uint8_t { Read, NotUnderstood, TooShort, TooLong };

  OperandWalk(const Module& module, std::span<const std::uint32_t> operands, std::uint8_t* is_id)
      : module_(module), words_(operands), is_id_(is_id) {}

  Outcome run(std::span<const OperandInfo> operands) {
    read_all(operands);
    return outcome_ == Outcome::Read && at_ < words_.size() ? Outcome::TooLong : outcome_;
  }

 private:
  [[nodiscard]] bool has_more() const { return outcome_ == Outcome::Read && at_ < words_.size(); }

  void stop(Outcome outcome) {
    if (outcome_ == Outcome::Read) outcome_ = outcome;
  }

  std::uint32_t word() {
    if (has_more()) return words_[at_++];
    stop(Outcome::TooShort);
    return 0;
  }

  void id() {
    if (has_more()) is_id_[at_] = 1;
    word();
  }

  void read_all(std::span<const OperandInfo> operands) {
    for (const OperandInfo& operand : operands) {
      if (operand.quantity == Quantity::One && operand.kind == OperandKind::IdRef) {
        id();  // most operands are, and this spares them the call
        continue;
      }
      if (operand.quantity == Quantity::One || has_more()) read(operand);
      while (operand.quantity == Quantity::Any && has_more()) read(operand);
    }
  }

  void read(const OperandInfo& operand) {
    switch (operand.kind) {
      case OperandKind::IdRef: id(); break;
      case OperandKind::Word: word(); break;
      case OperandKind::String:
        while ((word() >> 24) != 0) continue;
        break;
      case OperandKind::Number:
        word();
        at_ = words_.size();
        break;
      case OperandKind::ValueEnum: read_parameters(operand.enumeration, word()); break;
      case OperandKind::BitEnum:
        for (std::uint32_t bits = word(); bits != 0; bits &= bits - 1)
          read_parameters(operand.enumeration, bits & -bits);
        break;
      case OperandKind::IdPair:
        id();
        id();
        break;
      case OperandKind::IdAndWord:
        id();
        word();
        break;
      case OperandKind::SwitchTarget: read_switch_target(); break;
      case OperandKind::ExtendedOpcode: read_extended_instruction(); break;
      case OperandKind::SpecConstOpcode: read_spec_constant_operation(); break;
      case OperandKind::Unknown: stop(Outcome::NotUnderstood); break;
    }
  }

  void read_parameters(std::uint8_t enumeration, std::uint32_t value) {
    const EnumerantInfo* enumerant = find_enumerant(enumeration, value);
    enumerant != nullptr ? read_all(enumerant->parameters) : stop(Outcome::NotUnderstood);
  }

  void read_switch_target() {
    const Instruction type = module_.definition(module_.definition(words_[0]).type);
    if (type.opcode != spv::Op::OpTypeInt) stop(Outcome::NotUnderstood);
    word();
    if (has_more() && type.operands[0] > 32) word();
    id();
  }

  // An operation that names itself is refused, so that the walk's depth does not depend on the input.
  void read_spec_constant_operation() {
    const auto opcode = static_cast<spv::Op>(word());
    const OpcodeInfo* info = opcode == spv::Op::OpSpecConstantOp ? nullptr : find_opcode(opcode);
    info != nullptr ? read_all(info->operands) : stop(Outcome::NotUnderstood);
  }

  void read_extended_instruction() {
    const std::uint32_t number = word();
    if (outcome_ != Outcome::Read) return;
    const Instruction import = module_.definition(words_[at_ - 2]);
    const std::string set = import.opcode == spv::Op::OpExtInstImport ? literal_string(import.operands) : "";
    if (const OpcodeInfo* info = set == "GLSL.std.450" ? find_glsl_instruction(number) : nullptr) {
      read_all(info->operands);
      if (has_more()) stop(Outcome::TooLong);
    } else if (set.starts_with("NonSemantic.") || set.starts_with("SPV_AMD_")) {
      while (has_more()) id();  // these sets have no literal operands
    } else {
      stop(Outcome::NotUnderstood);
    }
  }

  const Module& module_;
  std::span<const std::uint32_t> words_;
  std::uint8_t* is_id_;
  std::size_t at_ = 0;
  Outcome outcome_ = Outcome::Read;
};

Status check_header(std::span<const std::uint32_t> words, std::size_t header_words) {
  if (words.empty()) return bad_input("word 0: the module is empty");
  if (words[0] == byte_swapped_magic) return bad_input("word 0: the module is big-endian; swap the bytes of each word");
  if (words[0] != spv::MagicNumber) return bad_input("word 0: {:#010x} is not SPIR-V's magic number", words[0]);
  if (words.size() <= header_words) return bad_input("word {}: the module ends before any instruction", words.size());
  if (words.size() > limits::spirv_words) {
    return bad_input("the module has {} words; the limit is {}", words.size(), limits::spirv_words);
  }
  return {};
}

}  // namespace

std::string literal_string(std::span<const std::uint32_t> words) {
  const auto* first = reinterpret_cast<const char*>(words.data());
  return {first, std::find(first, first + words.size_bytes(), '\0')};
}

bool ends_block(spv::Op opcode) {
  using spv::Op;
  return (opcode >= Op::OpBranch && opcode <= Op::OpUnreachable) || opcode == Op::OpTerminateInvocation ||
         opcode == Op::OpIgnoreIntersectionKHR || opcode == Op::OpTerminateRayKHR || opcode == Op::OpEmitMeshTasksEXT;
}

Result<Module> Module::parse(std::span<const std::uint32_t> words) {
  LOCKSTEP_TRY(check_header(words, header_words));
  if (words[bound_word] > limits::spirv_words) {
    return bad_input("word {}: the id bound is {}; the limit is {}", bound_word, words[bound_word],
                     limits::spirv_words);
  }
  std::size_t count = 0;
  for (std::size_t offset = header_words; offset < words.size(); ++count) {
    const std::size_t length = words[offset] >> spv::WordCountShift;
    if (length == 0) return bad_input("word {}: an instruction has a length of 0", offset);
    if (length > words.size() - offset) return bad_input("word {}: the module ends inside an instruction", offset);
    offset += length;
  }

  Module module;
  // Growing for the first edit would copy each table, and untouched room costs nothing.
  const auto with_room = [](std::size_t size) { return size + size / 8; };
  module.words_.reserve(with_room(words.size()));
  module.is_id_operand_.reserve(with_room(words.size()));
  module.words_.assign(words.begin(), words.end());
  module.is_id_operand_.resize(words.size());
  module.entries_.reserve(with_room(count + 1));
  module.definitions_.reserve(with_room(std::min<std::size_t>(words[bound_word], words.size())));
  bool in_function = false;
  for (std::uint32_t offset = header_words; offset < words.size(); offset += words[offset] >> spv::WordCountShift) {
    const Result<Entry> entry = module.classify(offset, no_instruction);
    if (!entry) return entry.error().within(fmt::format("word {}", offset));
    const spv::Op opcode = module.at(module.link_before(no_instruction, *entry)).opcode;
    if (opcode != spv::Op::OpFunction && opcode != spv::Op::OpFunctionEnd) continue;
    if (in_function == (opcode == spv::Op::OpFunction)) {
      return bad_input("word {}: {} is {} a function", offset, opcode_name(opcode), in_function ? "inside" : "outside");
    }
    in_function = !in_function;
  }
  if (in_function) return bad_input("word {}: the module ends inside a function", words.size());
  if (module.understood_) LOCKSTEP_TRY(module.check_ids_are_defined());
  return module;
}

// Checks the instruction whose words lie at `offset`, marks its id operands, and makes room for the ids it mentions.
Result<Module::Entry> Module::classify(std::uint32_t offset, Handle replaced) {
  using Outcome = OperandWalk::Outcome;
  const OpcodeInfo* info = find_opcode(static_cast<spv::Op>(words_[offset] & spv::OpCodeMask));
  if (info == nullptr) {
    understood_ = false;
    return Entry{.offset = offset, .understood = false};
  }
  const std::size_t end = offset + (words_[offset] >> spv::WordCountShift);
  const std::size_t first = offset + 1 + (info->has_type ? 1 : 0) + (info->has_result ? 1 : 0);
  if (first > end) return bad_input("{} has too few operands", info->name);
  OperandWalk walk(*this, std::span(words_).subspan(first, end - first), is_id_operand_.data() + first);
  const Outcome outcome = walk.run(info->operands);
  if (outcome == Outcome::TooShort) return bad_input("{} has too few operands", info->name);
  if (outcome == Outcome::TooLong) return bad_input("{} has too many operands", info->name);

  for (std::size_t i = offset + 1; i < end; ++i) {
    if (i >= first && is_id_operand_[i] == 0) continue;
    if (words_[i] == 0 || words_[i] >= words_[bound_word]) {
      return bad_input("{} names id {}; ids must be above 0 and below {}", info->name, words_[i], words_[bound_word]);
    }
    if (words_[i] >= definitions_.size()) definitions_.resize(words_[i] + 1);
  }
  const Handle earlier = info->has_result ? definitions_[words_[first - 1]] : no_instruction;
  if (earlier != no_instruction && earlier != replaced) {
    return bad_input("{} defines id {} a second time", info->name, words_[first - 1]);
  }
  understood_ = understood_ && outcome == Outcome::Read;
  return Entry{.offset = offset,
               .has_type = info->has_type,
               .has_result = info->has_result,
               .understood = outcome == Outcome::Read};
}

Status Module::check_ids_are_defined() const {
  for (const Instruction instruction : *this) {
    Id undefined = 0;
    const auto check = [&](Id id) {
      if (undefined == 0 && definitions_[id] == no_instruction) undefined = id;
    };
    check(instruction.type);
    for_each_id_operand(instruction, check);
    if (undefined != 0) {
      return bad_input("word {}: {} uses id {}, which nothing defines", word_offset(instruction.handle),
                       opcode_name(instruction.opcode), undefined);
    }
  }
  return {};
}

Words Module::serialize() const {
  Words words;
  words.reserve(words_.size());
  // Most instructions still lie next to each other, and are copied as one run.
  std::uint32_t first = 0;
  std::uint32_t end = header_words;
  for (Handle handle = next(no_instruction); handle != no_instruction; handle = next(handle)) {
    const std::uint32_t offset = entries_[handle].offset;
    if (offset != end) {
      words.insert(words.end(), words_.begin() + first, words_.begin() + end);
      first = offset;
    }
    end = offset + (words_[offset] >> spv::WordCountShift);
  }
  words.insert(words.end(), words_.begin() + first, words_.begin() + end);
  return words;
}

Result<Id> Module::new_id() {
  if (words_[bound_word] >= limits::spirv_words) {
    return unsupported("the module would need more than {} ids", limits::spirv_words);
  }
  return words_[bound_word]++;
}

Result<Handle> Module::insert_before(Handle place, spv::Op opcode, std::span<const std::uint32_t> words) {
  LOCKSTEP_ASSIGN(const Entry entry, append_words(opcode, words, no_instruction));
  return link_before(place, entry);
}

Status Module::replace(Handle handle, spv::Op opcode, std::span<const std::uint32_t> words) {
  LOCKSTEP_ASSIGN(Entry entry, append_words(opcode, words, handle));
  entry.previous = previous(handle);
  entry.next = next(handle);
  set_definition(handle, no_instruction);
  entries_[handle] = entry;
  set_definition(handle, handle);
  return {};
}

// The entry keeps its links, so that a walk can step on from it.
void Module::erase(Handle handle) {
  set_definition(handle, no_instruction);
  entries_[previous(handle)].next = next(handle);
  entries_[next(handle)].previous = previous(handle);
}

void Module::move_before(Handle place, Handle handle) {
  erase(handle);
  link(place, handle);
}

void Module::shrink_id_bound() {
  if (!understood_) return;
  Id highest = id_limit() - 1;
  while (highest > 0 && definitions_[highest] == no_instruction) --highest;
  words_[bound_word] = highest + 1;
}

Result<Module::Entry> Module::append_words(spv::Op opcode, std::span<const std::uint32_t> words, Handle replaced) {
  const std::size_t offset = words_.size();
  const std::size_t length = words.size() + 1;
  if (length > spv::OpCodeMask || offset + length > std::numeric_limits<std::uint32_t>::max()) {
    return unsupported("{} of {} words does not fit in the module", opcode_name(opcode), length);
  }
  is_id_operand_.resize(offset + length);
  words_.push_back(static_cast<std::uint32_t>(length << spv::WordCountShift) | static_cast<std::uint32_t>(opcode));
  words_.insert(words_.end(), words.begin(), words.end());
  return classify(static_cast<std::uint32_t>(offset), replaced);
}

Handle Module::link_before(Handle place, Entry entry) {
  const auto handle = static_cast<Handle>(entries_.size());
  entries_.push_back(entry);
  link(place, handle);
  return handle;
}

void Module::link(Handle place, Handle handle) {
  entries_[handle].previous = previous(place);
  entries_[handle].next = place;
  entries_[previous(place)].next = handle;
  entries_[place].previous = handle;
  set_definition(handle, handle);
}

void Module::set_definition(Handle handle, Handle definition) {
  if (const Id result = at(handle).result; result != 0) definitions_[result] = definition;
}

}  // namespace lockstep::spirv
