// Holds the opcode table and the codec against LLVM, which was written from the same manual by other people.
#include <algorithm>
#include <set>

#include <gtest/gtest.h>

#include "recompiler/rdna/assembly.hpp"
#include "recompiler/rdna/codec.hpp"
#include "recompiler/rdna/llvm.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep::rdna {
namespace {

using operand::vgpr;
using Registers = std::vector<std::string>;

std::vector<std::string> llvm_texts(const std::vector<Words>& instructions, unsigned wave_size) {
  const std::vector<std::span<const std::uint32_t>> views(instructions.begin(), instructions.end());
  auto texts = llvm::disassemble(views, wave_size);
  EXPECT_TRUE(texts) << texts.error().message;
  return texts ? *texts : std::vector<std::string>(instructions.size());
}

std::string mnemonic_in(const std::string& text) {
  std::string name = text.substr(0, text.find(' '));
  for (const std::string_view suffix : {"_e32", "_e64", "_sdwa", "_dpp"}) {
    if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
  }
  return name;
}

// The numbered registers of a line, sorted.
Registers registers_in(const std::string& text) {
  Registers found;
  for (auto at = text.find(' '); at != std::string::npos; at = text.find(' ', at + 1)) {
    const std::string token = text.substr(at + 1, text.find_first_of(", ", at + 1) - at - 1);
    if (token.find_first_of("sv") == 0 && token.find_first_of("[0123456789") == 1) found.push_back(token);
  }
  std::ranges::sort(found);
  return found;
}

// An instruction with a different register in each operand, and the names that LLVM must print for them.
class Sample {
 public:
  Sample(const OpcodeInfo& row, Format encoding, unsigned wave_size) : row_(row), wave_size_(wave_size) {
    instruction.opcode = row.opcode;
    instruction.encoding = encoding;
    if (encoding <= Format::Sopp) {
      fill_scalar();
    } else if (encoding >= Format::Vop1 && encoding <= Format::Vintrp) {
      fill_vector();
    } else {
      fill_memory();
    }
    std::ranges::sort(registers);
  }

  Instruction instruction;
  Registers registers;

 private:
  void use(Operand& field, Operand first, OperandType type) {
    const unsigned count = register_count(type, wave_size_);
    if (count == 0) return;
    field = first;
    const char file = first < operand::first_vgpr ? 's' : 'v';
    const unsigned index = first % operand::first_vgpr;
    registers.push_back(count == 1 ? fmt::format("{}{}", file, index)
                                   : fmt::format("{}[{}:{}]", file, index, index + count - 1));
  }
  [[nodiscard]] bool named(std::string_view part) const { return row_.mnemonic.find(part) != std::string_view::npos; }

  void fill_scalar() {
    const bool only_read = row_.result == OperandType::None && (row_.effects & ReadsDst) != 0;
    use(instruction.dst, 16, only_read ? OperandType::B32 : row_.result);
    use(instruction.src[0], 32, row_.sources[0]);
    use(instruction.src[1], 48, row_.sources[1]);
  }

  void fill_vector() {
    const bool is_long = instruction.encoding == Format::Vop3;
    if (row_.format == Format::Vop3p) instruction.op_sel_hi = 0b111;  // LLVM sets the bit of an absent source
    use(instruction.dst, (row_.effects & ScalarDst) != 0 ? 16 : vgpr(16), row_.result);
    if ((row_.effects & WritesMask) != 0) {
      instruction.sdst = (row_.effects & WritesExec) != 0 ? operand::exec_lo : operand::vcc_lo;
      if (is_long && instruction.sdst == operand::vcc_lo) use(instruction.sdst, 80, OperandType::Mask);
    }
    for (unsigned i = 0; i < 3; ++i) {
      const bool mask = row_.sources[i] == OperandType::Mask;
      const bool scalar = mask || named("writelane") || (i > 0 && named("lane"));
      if (named("interp") && (i == 0 || named("mov"))) continue;
      if (mask && !is_long) {
        instruction.src[i] = operand::vcc_lo;
      } else if ((i == 1 && named("mk_f")) || (i == 2 && named("ak_f"))) {
        instruction.src[i] = operand::literal;
      } else {
        use(instruction.src[i], static_cast<Operand>(32 + 16 * i + (scalar ? 0 : vgpr(0))), row_.sources[i]);
      }
    }
  }

  void fill_memory() {
    using enum OperandType;
    MemoryFields& memory = instruction.memory;
    const bool moves_data = row_.result != None || row_.sources[0] != None;
    const bool shares_field =
        row_.format == Format::Smem || row_.format == Format::Mubuf || row_.format == Format::Mtbuf;
    memory.glc = named("atomic");
    if (!shares_field) {
      use(instruction.dst, vgpr(16), row_.result);
      use(memory.data, vgpr(32), row_.sources[0]);
      use(memory.data1, vgpr(48), row_.sources[1]);
    } else if (moves_data) {
      use(memory.data, row_.format == Format::Smem ? 16 : vgpr(16),
          row_.sources[0] != None ? row_.sources[0] : row_.result);
      instruction.dst = memory.data;
    }
    if (row_.format == Format::Ds) {
      memory.gds = named("gws") || named("ordered");
      const bool unaddressed = named("addtid") || named("append") || named("consume") || named("nop") ||
                               (named("sema") && !named("sema_br"));
      if (!unaddressed) use(memory.address, vgpr(64), B32);
    } else if (!shares_field) {
      use(memory.address, vgpr(64), row_.format == Format::Scratch ? B32 : B64);
    } else if (!named("_inv") && !named("_wb") && !named("time") && !named("waveid")) {
      use(memory.base, 64, named("buffer") ? B128 : B64);
      use(memory.soffset, 48, B32);
    }
  }

  const OpcodeInfo& row_;
  unsigned wave_size_;
};

bool is_opaque(const OpcodeInfo& row) { return row.format == Format::Mimg || row.format == Format::Exp; }

TEST(OpcodeTable, IsIndexedByOpcodeAndByMnemonic) {
  for (const OpcodeInfo& row : all_opcodes()) {
    EXPECT_EQ(&info(row.opcode), &row);
    EXPECT_EQ(find_opcode(row.mnemonic), row.opcode);
  }
  EXPECT_FALSE(find_opcode("v_add_f32_e32"));
}

TEST(OpcodeTable, LlvmReadsTheSameMnemonicAndRegistersInEveryForm) {
  // LLVM leaves out these long forms.
  constexpr Opcode short_only[] = {Opcode::v_readfirstlane_b32, Opcode::v_swap_b32, Opcode::v_swaprel_b32,
                                   Opcode::v_pk_fmac_f16};
  for (const unsigned wave_size : {32U, 64U}) {
    std::vector<Sample> samples;
    std::vector<Words> codes;
    for (const OpcodeInfo& row : all_opcodes()) {
      if (is_opaque(row)) continue;
      const Sample shortest(row, row.format, wave_size);
      Words code;
      const Status encoded = encode(shortest.instruction, code);
      ASSERT_TRUE(encoded) << encoded.error().message;
      samples.push_back(shortest);
      codes.push_back(code);
      if (row.format == Format::Vop3 || std::ranges::count(short_only, row.opcode) != 0) continue;
      const Sample longest(row, Format::Vop3, wave_size);
      if (code.clear(); encode(longest.instruction, code)) {
        samples.push_back(longest);
        codes.push_back(code);
      }
    }
    EXPECT_GT(samples.size(), 1400U);
    const auto texts = llvm_texts(codes, wave_size);
    for (std::size_t i = 0; i < samples.size(); ++i) {
      Instruction expected = samples[i].instruction;
      EXPECT_EQ(mnemonic_in(texts[i]), info(expected.opcode).mnemonic);
      EXPECT_EQ(registers_in(texts[i]), samples[i].registers) << texts[i];
      expected.words = static_cast<std::uint8_t>(codes[i].size());
      EXPECT_TRUE(*decode(codes[i], 0) == expected) << texts[i];
    }
  }
}

TEST(OpcodeTable, ASourceIsAFloatExactlyWhereLlvmNegatesIt) {
  std::vector<Words> codes;
  std::vector<std::pair<const OpcodeInfo*, unsigned>> asked;
  for (const OpcodeInfo& row : all_opcodes()) {
    if (is_opaque(row) || row.mnemonic.starts_with("v_interp")) continue;
    for (unsigned i = 0; i < 3 && row.sources[i] != OperandType::None; ++i) {
      Instruction in = Sample(row, Format::Vop3, 32).instruction;
      in.neg = static_cast<std::uint8_t>(1 << i);
      if (Words code; encode(in, code)) {
        codes.push_back(code);
        asked.emplace_back(&row, i);
      }
    }
  }
  EXPECT_GT(codes.size(), 800U);
  const auto texts = llvm_texts(codes, 32);
  for (std::size_t i = 0; i < codes.size(); ++i) {
    const auto [row, source] = asked[i];
    const OperandType type = row->sources[source];
    const bool is_float = type == OperandType::F16 || type == OperandType::F32 || type == OperandType::F64;
    EXPECT_EQ(texts[i].find("-v") != std::string::npos, is_float) << row->mnemonic << " " << source << ": " << texts[i];
  }
}

// LLVM refuses unused bits that are set, so sparse words reach the opcodes with few operands.
Words random_words(Random& random) {
  Words words(5);
  const std::uint64_t thinning = random.next() % 5;
  for (std::uint32_t& word : words) {
    word = static_cast<std::uint32_t>(random.next());
    for (std::uint64_t i = 0; i < thinning; ++i) word &= static_cast<std::uint32_t>(random.next());
  }
  words[0] |= static_cast<std::uint32_t>(random.next()) & 0xffff0000;
  if (random.next() % 2 == 0) words[0] |= 0xc0000000;
  constexpr std::uint32_t markers[] = {233, 234, 249, 250, 255};
  if (random.next() % 8 == 0) words[0] = (words[0] & ~0x1ffU) | markers[random.next() % std::size(markers)];
  return words;
}

TEST(OpcodeTable, RandomWordsHaveLlvmsLengthAndMnemonic) {
  Random random(1);
  std::vector<Words> prefixes;
  for (int i = 0; i < 20000; ++i) {
    const Words words = random_words(random);
    for (auto end = words.begin(); end != words.end();) prefixes.emplace_back(words.begin(), ++end);
  }
  const auto texts = llvm_texts(prefixes, 64);
  std::size_t compared = 0;
  for (std::size_t last = 4; last < prefixes.size(); last += 5) {
    // Cut short, an instruction may read as another, so only the longest reading counts.
    std::size_t i = last;
    while (i > last - 4 && texts[i].empty()) --i;
    if (texts[i].empty() || texts[i].find("/*") != std::string::npos) continue;
    const auto ours = decode(prefixes[last], 0);
    const std::string place = fmt::format("{:08x} {:08x} {}", prefixes[last][0], prefixes[last][1], texts[i]);
    EXPECT_TRUE(ours) << place;
    if (!ours) continue;
    EXPECT_EQ(info(ours->opcode).mnemonic, mnemonic_in(texts[i])) << place;
    EXPECT_EQ(ours->words, prefixes[i].size()) << place;
    ++compared;
  }
  EXPECT_GT(compared, 4000U);
}

TEST(OpcodeTable, LlvmNamesEveryImageOpcodeAsWeDo) {
  std::vector<Words> codes;
  std::vector<std::string_view> names;
  for (const OpcodeInfo& row : all_opcodes()) {
    if (!is_opaque(row)) continue;
    Instruction in;
    in.opcode = row.opcode;
    in.encoding = row.format;
    in.opaque[0] = row.format == Format::Mimg ? 0x9f00 : 0;  // the masks and flags that ray tests insist on
    ASSERT_TRUE(encode(in, codes.emplace_back()));
    names.push_back(row.mnemonic);
  }
  const auto texts = llvm_texts(codes, 32);
  for (std::size_t i = 0; i < codes.size(); ++i) EXPECT_EQ(mnemonic_in(texts[i]), names[i]);
}

TEST(Codec, WalksGraphicsCodeAsLlvmWritesIt) {
  const std::vector<std::string> lines{
      "v_interp_p1_f32 v2, v0, attr3.y",
      "v_interp_mov_f32 v2, p10, attr0.w",
      "v_interp_p2_f32_e64 v2, -v1, attr3.y clamp",
      "v_interp_p1lv_f16 v2, v0, attr31.w, v3 high",
      "image_sample v[0:3], v[4:5], s[0:7], s[8:11] dmask:0xf dim:SQ_RSRC_IMG_2D",
      "image_sample v[0:3], [v4, v9], s[0:7], s[8:11] dmask:0xf dim:SQ_RSRC_IMG_2D",
      "image_sample_d v[0:3], [v4, v9, v2, v7, v1, v3], s[0:7], s[8:11] dmask:0xf dim:SQ_RSRC_IMG_2D",
      "image_bvh_intersect_ray v[0:3], [v4, v9, v2, v7, v1, v3, v20, v22, v24, v26, v28], s[0:3]",
      "exp pos0 v0, v1, off, off done",
      "exp mrt0 v0, v0, v1, v1 done compr vm",
      "s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)"};
  for (const std::string& line : lines) {
    const auto code = assemble(line, 32);
    ASSERT_TRUE(code) << code.error().message;
    const auto ours = decode(*code, 0);
    ASSERT_TRUE(ours) << line;
    EXPECT_EQ(info(ours->opcode).mnemonic, mnemonic_in(line));
    EXPECT_EQ(ours->words, code->size()) << line;
  }
}

// The other direction: random words could miss an opcode that LLVM has and the table lacks.
TEST(OpcodeTable, HasEveryOpcodeNumberThatLlvmKnows) {
  std::vector<Words> codes;
  const auto add = [&](std::uint32_t first, std::uint32_t second) {
    for (const Words& code : {Words{first}, Words{first, second}}) codes.push_back(code);
  };
  // Most formats have their opcode in bits 31:16.
  for (std::uint32_t top = 0; top < 0x10000; ++top) {
    const bool is_long = top >= 0xc000;
    if (is_long || top % 0x80 == 0 || top >> 8 == 0xbf || (top >> 9 == 0x3e && top % 2 == 0)) add(top << 16, 0);
  }
  for (std::uint32_t code = 0; code < 0x100; ++code) {
    add(0xbe800000 | code << 8, 0);                                                         // Sop1
    for (const std::uint32_t source : {0, 0x100}) add(0x7e000000 | code << 9 | source, 0);  // Vop1
    for (const std::uint32_t segment : {0, 1, 2}) add(0xdc000000 | code << 18 | segment << 14, 0x7d0000);
    for (const std::uint32_t mask : {0x0100, 0x9f00}) add(0xf0000000 | code % 0x80 << 18 | code / 0x80 | mask, 0);
    add(0xe8000000 | code % 8 << 16, code / 8 % 2 << 21);  // Mtbuf
  }
  const auto texts = llvm_texts(codes, 64);
  std::set<std::string> seen;
  for (std::size_t i = 0; i < codes.size(); ++i) {
    if (texts[i].empty() || texts[i].find("/*") != std::string::npos) continue;
    EXPECT_TRUE(find_opcode(mnemonic_in(texts[i]))) << texts[i];
    seen.insert(mnemonic_in(texts[i]));
  }
  EXPECT_GT(seen.size(), all_opcodes().size() * 9 / 10);
}

TEST(Codec, EncodesWhateverItDecodes) {
  Random random(2);
  std::size_t decoded = 0;
  for (int i = 0; i < 100000; ++i) {
    const Words words = random_words(random);
    const auto first = decode(words, 0);
    if (!first) continue;
    ++decoded;
    Words again;
    const Status encoded = encode(*first, again);
    ASSERT_TRUE(encoded) << encoded.error().message << std::hex << " " << words[0] << " " << words[1];
    ASSERT_EQ(again.size(), first->words);
    ASSERT_TRUE(*decode(again, 0) == *first) << std::hex << words[0] << " " << words[1];
    ASSERT_FALSE(decode(std::span(words).first(first->words - 1U), 0)) << "cut short: " << std::hex << words[0];
  }
  EXPECT_GT(decoded, 30000U);
}

TEST(Assembly, EveryOpcodeIsPrintedAsText) {
  Words code;
  for (const OpcodeInfo& row : all_opcodes()) {
    if (!is_opaque(row)) {
      ASSERT_TRUE(encode(Sample(row, row.format, 32).instruction, code));
    }
  }
  const auto lines = disassemble(code, 32);
  ASSERT_TRUE(lines) << lines.error().message;
  EXPECT_GT(lines->size(), 1100U);
  for (const AssemblyLine& line : *lines) EXPECT_FALSE(line.text.starts_with(".long")) << line.text;
}

TEST(Assembly, AnyWordsSurviveText) {
  Random random(3);
  Words code;
  for (int i = 0; i < 1500; ++i) std::ranges::copy(random_words(random), std::back_inserter(code));
  for (const unsigned wave_size : {32U, 64U}) {
    const std::string text = to_assembly(code, wave_size);
    const auto again = assemble(text, wave_size);
    ASSERT_TRUE(again) << again.error().message;
    EXPECT_TRUE(*again == code);
  }
}

}  // namespace
}  // namespace lockstep::rdna
