// The note's keys follow LLVM's "User Guide for AMDGPU Backend". It is written in MessagePack.
#include "recompiler/rdna/kernel_metadata.hpp"

#include <algorithm>

#include <elf.h>

#include "recompiler/support/bytes.hpp"

namespace lockstep::rdna {
namespace {

using ByteView = std::span<const std::uint8_t>;

constexpr std::uint32_t metadata_note_type = 32;
constexpr std::uint32_t largest_field = 1 << 20;

// After the first fault, every value is empty and failed() is true.
class MessagePack {
 public:
  explicit MessagePack(ByteView bytes) : rest_(bytes) {}

  [[nodiscard]] bool failed() const { return failed_; }
  std::string_view text() { return expect(Type::Text).text; }

  std::uint32_t number() {
    const std::uint64_t value = expect(Type::Unsigned).count;
    failed_ |= value > largest_field;
    return static_cast<std::uint32_t>(value);
  }

  // `read` takes one element.
  template <class Read>
  void array(Read read) {
    for (std::uint64_t left = expect(Type::Array).count; left > 0 && !failed_; --left) read();
  }

  // `read` is given a key, and takes or skips its value.
  template <class Read>
  void map(Read read) {
    for (std::uint64_t left = expect(Type::Map).count; left > 0 && !failed_; --left) read(text());
  }

  void skip() {
    for (std::uint64_t left = 1; left > 0 && !failed_; --left) {
      const Head head = next();
      if (head.type == Type::Array) left += head.count;
      if (head.type == Type::Map) left += 2 * head.count;
    }
  }

 private:
  enum class Type : std::uint8_t { Other, Unsigned, Text, Array, Map };
  struct Head {
    Type type = Type::Other;
    std::uint64_t count = 0;
    std::string_view text;
  };

  ByteView take(std::uint64_t size) {
    failed_ |= size > rest_.size();
    if (failed_) return {};
    const ByteView taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }

  std::uint64_t big_endian(unsigned size) {
    std::uint64_t value = 0;
    for (const std::uint8_t byte : take(size)) value = value << 8 | byte;
    return value;
  }

  Head payload(Type type, std::uint64_t size) {
    const ByteView bytes = take(size);
    return {type, size, {reinterpret_cast<const char*>(bytes.data()), bytes.size()}};
  }

  Head next() {
    const auto tag = static_cast<unsigned>(big_endian(1));
    const auto among = [tag](unsigned first, unsigned last) { return tag >= first && tag <= last; };
    if (tag < 0x80) return {Type::Unsigned, tag};
    if (tag < 0x90) return {Type::Map, tag - 0x80};
    if (tag < 0xa0) return {Type::Array, tag - 0x90};
    if (tag < 0xc0) return payload(Type::Text, tag - 0xa0);
    if (among(0xc4, 0xc6)) return payload(Type::Other, big_endian(1U << (tag - 0xc4)));      // binary
    if (among(0xc7, 0xc9)) return payload(Type::Other, big_endian(1U << (tag - 0xc7)) + 1);  // extensions
    if (among(0xca, 0xcb)) return payload(Type::Other, 4U << (tag - 0xca));                  // floats
    if (among(0xcc, 0xcf)) return {Type::Unsigned, big_endian(1U << (tag - 0xcc))};
    if (among(0xd0, 0xd3)) return payload(Type::Other, 1U << (tag - 0xd0));        // signed integers
    if (among(0xd4, 0xd8)) return payload(Type::Other, (1U << (tag - 0xd4)) + 1);  // short extensions
    if (among(0xd9, 0xdb)) return payload(Type::Text, big_endian(1U << (tag - 0xd9)));
    if (among(0xdc, 0xdd)) return {Type::Array, big_endian(2U << (tag - 0xdc))};
    if (among(0xde, 0xdf)) return {Type::Map, big_endian(2U << (tag - 0xde))};
    return {};
  }

  Head expect(Type type) {
    const Head head = next();
    failed_ |= head.type != type;
    return failed_ ? Head{} : head;
  }

  ByteView rest_;
  bool failed_ = false;
};

void read_argument(MessagePack& pack, std::vector<KernelArgument>& arguments) {
  KernelArgument argument;
  std::string_view kind;
  pack.map([&](std::string_view key) {
    if (key == ".offset") {
      argument.offset = pack.number();
    } else if (key == ".size") {
      argument.size = pack.number();
    } else if (key == ".pointee_align") {
      argument.lds_alignment = pack.number();
    } else if (key == ".value_kind") {
      kind = pack.text();
    } else {
      pack.skip();
    }
  });
  argument.lds_alignment = kind == "dynamic_shared_pointer" ? std::max(argument.lds_alignment, 1U) : 0;
  if (!kind.starts_with("hidden_")) arguments.push_back(argument);
}

void read_kernel(MessagePack& pack, std::string_view descriptor, std::vector<KernelArgument>& found) {
  std::vector<KernelArgument> arguments;
  std::string_view symbol;
  pack.map([&](std::string_view key) {
    if (key == ".args") {
      pack.array([&] { read_argument(pack, arguments); });
    } else if (key == ".symbol") {
      symbol = pack.text();
    } else {
      pack.skip();
    }
  });
  if (symbol == descriptor) found = std::move(arguments);
}

// A code object that was linked from several files has a note for each.
std::vector<ByteView> metadata_notes(const Elf& elf) {
  std::vector<ByteView> notes;
  for (const Elf::Section& section : elf.sections) {
    if (section.type != SHT_NOTE) continue;
    for (std::uint64_t at = 0; at + sizeof(Elf64_Nhdr) <= section.bytes.size();) {
      const auto header = load<Elf64_Nhdr>(section.bytes, at);
      const std::uint64_t start = at + sizeof header + round_up(header.n_namesz, 4);
      if (start + header.n_descsz > section.bytes.size()) break;
      if (header.n_type == metadata_note_type) notes.push_back(section.bytes.subspan(start, header.n_descsz));
      at = start + round_up(header.n_descsz, 4);
    }
  }
  return notes;
}

}  // namespace

Result<std::vector<KernelArgument>> read_kernel_arguments(const Elf& elf, std::string_view descriptor) {
  std::vector<KernelArgument> arguments;
  for (const ByteView note : metadata_notes(elf)) {
    MessagePack pack(note);
    pack.map([&](std::string_view key) {
      if (key == "amdhsa.kernels") {
        pack.array([&] { read_kernel(pack, descriptor, arguments); });
      } else {
        pack.skip();
      }
    });
    if (pack.failed()) return bad_input("the code object's metadata note is damaged");
  }
  return arguments;
}

}  // namespace lockstep::rdna
