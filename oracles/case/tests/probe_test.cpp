#include "oracles/case/probe.hpp"

#include <elf.h>
#include <gmock/gmock.h>

#include "recompiler/rdna/assembly.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

template <class T>
std::string error_of(const Result<T>& result) {
  return result ? "no error" : result.error().message;
}

template <class T>
T read_at(const ProgramCase& test, std::uint64_t address) {
  const Memory memory = initial_memory(test.shader, test.inputs.at(0));
  for (std::size_t i = 0; i < memory.size(); ++i) {
    const std::uint64_t offset = address - test.shader.regions[i].address;
    if (offset <= memory[i].size() - sizeof(T)) return load<T>(memory[i], offset);
  }
  ADD_FAILURE() << "nothing is mapped at " << std::hex << address;
  return {};
}

std::uint64_t pointer_in(const ProgramCase& test, std::size_t sgpr) {
  const Words& sgprs = test.shader.launch.user_sgprs;
  return sgprs.at(sgpr) | std::uint64_t{sgprs.at(sgpr + 1)} << 32;
}

// A linked code object. Its .rodata holds the descriptor, a constant, and a pointer to that for the loader to fill in.
struct CodeObject {
  static constexpr std::uint64_t rodata_address = 0x400;
  static constexpr std::uint64_t text_address = 0x1500;
  static constexpr std::uint32_t constant = 0xc0ffee;

  std::uint16_t type = ET_DYN;
  std::uint16_t machine = EM_AMDGPU;
  std::uint32_t processor = 0x42;
  Words code{0xbf810000};
  std::uint32_t lds_bytes = 0;
  std::uint32_t scratch_bytes = 0;
  std::uint32_t argument_bytes = 16;
  std::uint64_t entry_offset = text_address - rodata_address;
  std::uint32_t rsrc1 = 0x602c000f;
  std::uint32_t rsrc2 = 0x84;
  std::uint32_t properties = 0x408;
  std::uint16_t constant_section = 1;
  std::size_t function_words = 0;  // before the kernel

  template <class T>
  static Bytes raw(std::initializer_list<T> items) {
    const auto* first = reinterpret_cast<const std::uint8_t*>(items.begin());
    return {first, first + items.size() * sizeof(T)};
  }

  [[nodiscard]] Bytes file() const {
    Bytes rodata = to_bytes(Words{lds_bytes, scratch_bytes, argument_bytes, 0,          0, 0,        0, 0, 0, 0, 0,
                                  0,         rsrc1,         rsrc2,          properties, 0, constant, 0, 0, 0});
    store(rodata, 16, entry_offset + 4 * function_words);
    Words text(function_words);
    text.insert(text.end(), code.begin(), code.end());
    constexpr char names[] = "\0probe\0probe.kd\0table\0.rodata\0.text";
    const Bytes symbols = raw<Elf64_Sym>({{},
                                          {1, STT_FUNC, 0, 2, text_address + 4 * function_words, code.size() * 4},
                                          {7, STT_OBJECT, 0, 1, rodata_address, 64},
                                          {16, STT_OBJECT, 0, constant_section, rodata_address + 64, 4}});
    Bytes bytes(sizeof(Elf64_Ehdr));
    const auto add = [&](Elf64_Word name, Elf64_Word kind, bool loaded, Elf64_Addr address, Elf64_Word link,
                         const Bytes& data) {
      bytes.insert(bytes.end(), data.begin(), data.end());
      return Elf64_Shdr{name, kind, loaded ? SHF_ALLOC : 0U, address, bytes.size() - data.size(), data.size(), link, 0,
                        0,    0};
    };
    const Bytes table = raw<Elf64_Shdr>(
        {{},
         add(22, SHT_PROGBITS, true, rodata_address, 0, rodata),
         add(30, SHT_PROGBITS, true, text_address, 0, to_bytes(text)),
         add(0, SHT_SYMTAB, false, 0, 4, symbols),
         add(0, SHT_STRTAB, false, 0, 0, Bytes(std::begin(names), std::end(names))),
         add(0, SHT_RELA, true, 0, 3, raw<Elf64_Rela>({{rodata_address + 72, ELF64_R_INFO(3, 3), 0}}))});
    store(bytes, 0,
          Elf64_Ehdr{{0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, 1, 64, 3},
                     type,
                     machine,
                     1,
                     0,
                     0,
                     bytes.size(),
                     processor,
                     64,
                     0,
                     0,
                     64,
                     6,
                     4});
    bytes.insert(bytes.end(), table.begin(), table.end());
    return bytes;
  }

  [[nodiscard]] Result<ProgramCase> probe() const { return probe_from_code_object(file(), 64, Bytes(1024)); }
};

constexpr std::uint32_t s_getpc = 0xbe801f00;

TEST(Rows, ReadsPythonIntegers) {
  const auto rows = parse_rows("1 0xFFFFFFFF\t0b101 0o17\r\n\n  1_000 +2 00 0x_a");
  ASSERT_TRUE(rows) << error_of(rows);
  EXPECT_THAT(*rows, ElementsAre(Row{1, 0xffffffff, 5, 15}, Row{1000, 2, 0, 10}));
}

TEST(Rows, ErrorsNameTheLine) {
  for (const char* line : {"1 2 3", "1 2 3 4 5", "1 2 3 -4", "1 2 3 1.0", "1 2 3 0x", "1 2 3 010", "1 2 3 0x100000000",
                           "1 2 3 4; 5 6 7 8", "1,2,3,4", "/* 1 2 3 4"}) {
    EXPECT_THAT(error_of(parse_rows(std::string("0 0 0 0\n\n") + line)), StartsWith("line 3: ")) << line;
  }
  EXPECT_THAT(error_of(parse_rows("\n \n")), HasSubstr("no rows"));
}

TEST(Probe, PadsRowsToWholeWavesAndPutsExtraBytesAfterThem) {
  RowSettings settings;
  settings.wave_size = 64;
  settings.mode.round32 = 2;
  settings.extra = {0x11, 0x22};
  const auto test = probe_from_rows("v_add_f32 v10, v4, v5", std::vector<Row>(65, {1, 2, 3, 4}), settings);
  ASSERT_TRUE(test) << error_of(test);
  EXPECT_THAT(test->shader.launch.threads, ElementsAre(128, 1, 1));
  EXPECT_EQ(test->shader.launch.wave_size, 64U);
  EXPECT_TRUE(test->shader.launch.mode == settings.mode);
  const auto in = read_at<std::uint64_t>(*test, pointer_in(*test, 0));
  const auto out = read_at<std::uint64_t>(*test, pointer_in(*test, 0) + 8);
  EXPECT_EQ(in, test->shader.regions[probe_input_region].address);
  EXPECT_EQ(out, test->shader.regions[probe_output_region].address);
  EXPECT_EQ(read_at<Row>(*test, in + 64 * sizeof(Row)), (Row{1, 2, 3, 4}));
  EXPECT_EQ(read_at<Row>(*test, in + 65 * sizeof(Row)), Row{});
  EXPECT_EQ(read_at<std::uint32_t>(*test, in + 128 * sizeof(Row)), 0x2211U);
  EXPECT_EQ(initial_memory(test->shader, test->inputs[0])[probe_output_region], Bytes(8192, 0xee));
  EXPECT_THAT(rdna::to_assembly(test->shader.code, 64), HasSubstr("v_add_f32_e32 v10, v4, v5\n  global_store_dwordx4"));
}

TEST(Probe, RefusesBadBodiesAndSizes) {
  const std::vector<Row> one(1);
  EXPECT_THAT(error_of(probe_from_rows("s_nop 0\nv_foo", one, {})), StartsWith("line 2: "));
  EXPECT_THAT(error_of(probe_from_rows("", std::vector<Row>(1025), {})), HasSubstr("1025 rows"));
  EXPECT_THAT(error_of(probe_from_rows("", one, {32, 0xffffffff, {}, {}})), HasSubstr("LDS"));
  EXPECT_THAT(error_of(probe_from_code_object(CodeObject{}.file(), 64, Bytes(1023))), HasSubstr("need 1024"));
  EXPECT_THAT(error_of(probe_from_code_object(CodeObject{}.file(), 0, {})), HasSubstr("0 threads"));
}

TEST(CodeObject, GivesTheLaunchStateOfItsDescriptor) {
  const auto usual = CodeObject{}.probe();
  ASSERT_TRUE(usual) << error_of(usual);
  EXPECT_EQ(usual->shader.launch.wave_size, 32U);
  EXPECT_TRUE(usual->shader.launch.mode == FloatMode{});
  EXPECT_THAT(usual->shader.code, ElementsAre(0xbf810000));

  const auto other = CodeObject{.lds_bytes = 10, .rsrc1 = 0x04879000, .rsrc2 = 0x1604, .properties = 0x8}.probe();
  ASSERT_TRUE(other) << error_of(other);
  const Launch& launch = other->shader.launch;
  EXPECT_EQ(std::tuple(launch.wave_size, launch.lds_bytes, launch.thread_id_components), std::tuple(64U, 12U, 3U));
  EXPECT_THAT(launch.group_id, ElementsAre(false, false, true));
  EXPECT_TRUE(launch.group_size_word);
  EXPECT_TRUE(launch.mode == (FloatMode{1, 2, 3, 1, true, false, true}));
}

TEST(CodeObject, GetsThePacketAndHiddenArguments) {
  const auto test = CodeObject{.argument_bytes = 272, .rsrc2 = 15 << 1, .properties = 0x47f}.probe();
  ASSERT_TRUE(test) << error_of(test);
  const std::uint64_t packet = pointer_in(*test, 4);
  const std::uint64_t arguments = pointer_in(*test, 8);
  EXPECT_EQ(read_at<std::uint16_t>(*test, packet + 4), 64);
  EXPECT_EQ(read_at<std::uint32_t>(*test, packet + 12), 64U);
  EXPECT_EQ(read_at<std::uint64_t>(*test, packet + 40), arguments);
  EXPECT_EQ(read_at<std::uint64_t>(*test, arguments), test->shader.regions[probe_input_region].address);
  EXPECT_EQ(read_at<std::uint32_t>(*test, arguments + 16), 1U);
  EXPECT_EQ(read_at<std::uint16_t>(*test, arguments + 28), 64);
}

TEST(CodeObject, MapsAndRelocatesItsDataAroundTheCode) {
  const auto test = CodeObject{.code = {s_getpc, 0xbf810000}}.probe();
  ASSERT_TRUE(test) << error_of(test);
  const std::uint64_t rodata = test->shader.code_address - CodeObject::text_address + CodeObject::rodata_address;
  EXPECT_EQ(read_at<std::uint32_t>(*test, test->shader.code_address), s_getpc);
  EXPECT_EQ(read_at<std::uint32_t>(*test, rodata + 64), CodeObject::constant);
  EXPECT_EQ(read_at<std::uint64_t>(*test, rodata + 72), rodata + 64);
}

TEST(CodeObject, GetsScratchForEachWaveAndRoomForADynamicStack) {
  const auto test = CodeObject{.scratch_bytes = 10, .rsrc2 = 9 << 1 | 1, .properties = 0x469}.probe();
  ASSERT_TRUE(test) << error_of(test);
  EXPECT_EQ(test->shader.launch.scratch_bytes, 12U);
  EXPECT_TRUE(test->shader.regions.back() == (Region{"scratch", 0x30'0000'0000, 768, true}));
  EXPECT_THAT(test->shader.launch.user_sgprs, ElementsAre(0, 0x80000030, 768, 0x21c14fac, 0, 0x20, 0, 0x30, 12));

  const auto recursive = CodeObject{.scratch_bytes = 16, .rsrc2 = 0x85, .properties = 0xc08}.probe();
  ASSERT_TRUE(recursive) << error_of(recursive);
  EXPECT_EQ(recursive->shader.launch.scratch_bytes, 16400U);
}

TEST(CodeObject, JumpsOverTheFunctionsBeforeAKernelThatCalls) {
  constexpr std::uint32_t s_swappc = 0xbe9e2104;
  const auto plain = CodeObject{.function_words = 2}.probe();
  const auto near = CodeObject{.code = {s_swappc}, .function_words = 2}.probe();
  const auto far = CodeObject{.code = {s_swappc}, .function_words = 0x8000}.probe();
  ASSERT_TRUE(plain && near && far);
  EXPECT_THAT(plain->shader.code, ElementsAre(0xbf810000));
  EXPECT_THAT(near->shader.code, ElementsAre(0xbf820002, 0, 0, s_swappc));
  EXPECT_EQ(near->shader.code_address + 12, plain->shader.code_address);
  EXPECT_EQ(far->shader.code_address + 20, near->shader.code_address + 4);
  const Words jump = *rdna::assemble("s_mov_b32 s104, 0x21500\ns_setpc_b64 s[104:105]", 32);
  EXPECT_THAT(std::span(far->shader.code).first(2), ElementsAre(jump[0], jump[1]));
  EXPECT_THAT(std::span(far->shader.code).subspan(2, 3), ElementsAre(jump[0] + (1 << 16), 0x10, jump.back()));
}

TEST(CodeObject, SaysWhyItCannotRun) {
  EXPECT_THAT(error_of(CodeObject{.type = ET_REL}.probe()), HasSubstr("ld.lld -shared"));
  EXPECT_THAT(error_of(CodeObject{.machine = EM_X86_64}.probe()), HasSubstr("not for AMDGPU"));
  EXPECT_THAT(error_of(CodeObject{.processor = 0x2c}.probe()), HasSubstr("-mcpu=gfx1013"));
  EXPECT_THAT(error_of(CodeObject{.lds_bytes = 65537}.probe()), HasSubstr("LDS"));
  EXPECT_THAT(error_of(CodeObject{.scratch_bytes = 1 << 20}.probe()), HasSubstr("scratch"));
  EXPECT_THAT(error_of(CodeObject{.argument_bytes = 24}.probe()), HasSubstr("24 bytes of arguments"));
  EXPECT_THAT(error_of(CodeObject{.entry_offset = 0}.probe()), HasSubstr("entry point"));
  EXPECT_THAT(error_of(CodeObject{.properties = 0x409}.probe()), HasSubstr("user SGPRs"));
  EXPECT_THAT(error_of(CodeObject{.properties = 0x400}.probe()), HasSubstr("takes no arguments"));
  EXPECT_THAT(error_of(CodeObject{.constant_section = 0}.probe()), HasSubstr("'table' is not defined"));
}

TEST(CodeObject, EveryTruncationIsRefusedAndDamageNeverCrashes) {
  const Bytes file = CodeObject{.code = {s_getpc, 0xbf810000}}.file();
  const Bytes input(512);
  for (std::size_t size = 0; size < file.size(); ++size) {
    EXPECT_FALSE(probe_from_code_object(std::span(file).first(size), 32, input)) << size;
  }
  Random random(1);
  int refused = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    Bytes damaged = file;
    for (int i = 0; i < 3; ++i) {
      const auto value = static_cast<std::uint8_t>(random.next());
      damaged[random.next() % file.size()] = value;
    }
    const auto test = probe_from_code_object(damaged, 32, input);
    EXPECT_TRUE(test ? validate(test->shader).ok() : test.error().kind != ErrorKind::Internal);
    refused += test ? 0 : 1;
  }
  EXPECT_GT(refused, 500);
}

}  // namespace
}  // namespace lockstep
