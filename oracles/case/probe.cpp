#include "oracles/case/probe.hpp"

#include <algorithm>
#include <cctype>

#include "oracles/case/kernel_launch.hpp"
#include "recompiler/rdna/assembly.hpp"
#include "recompiler/support/comments.hpp"
#include "recompiler/support/limits.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep {
namespace {

constexpr std::uint64_t page = 4096;
constexpr std::uint32_t output_fill = 0xeeeeeeee;

// Words, so that a probe can be made without an assembler. They are the same for both wave sizes.
Words prologue() {
  Words code{
      0xf4080100, 0xfa000000,  // s_load_dwordx4 s[4:7], s[0:1], 0
      0x34020084,              // v_lshlrev_b32 v1, 4, v0
      0x34040086,              // v_lshlrev_b32 v2, 6, v0
      0xbf8cc07f,              // s_waitcnt lgkmcnt(0)
      0xdc388000, 0x04040001,  // global_load_dwordx4 v[4:7], v1, s[4:5]
  };
  for (std::uint32_t result = 10; result <= 25; ++result) code.push_back(0x7e000280 | result << 17);  // v_mov_b32 vN, 0
  code.push_back(0xbf8c3f70);  // s_waitcnt vmcnt(0)
  return code;
}

constexpr std::uint32_t epilogue[] = {
    0xdc788000, 0x00060a02,  // global_store_dwordx4 v2, v[10:13], s[6:7]
    0xdc788010, 0x00060e02,  // global_store_dwordx4 v2, v[14:17], s[6:7] offset:16
    0xdc788020, 0x00061202,  // global_store_dwordx4 v2, v[18:21], s[6:7] offset:32
    0xdc788030, 0x00061602,  // global_store_dwordx4 v2, v[22:25], s[6:7] offset:48
    0xbf810000,              // s_endpgm
};

// Python's integer syntax, which is what rows files are written in.
std::optional<std::uint32_t> parse_word(std::string_view token) {
  if (token.starts_with('+')) token.remove_prefix(1);
  if (token.starts_with('_') || token.ends_with('_') || token.find("__") != std::string_view::npos) return std::nullopt;
  int base = 10;
  if (token.size() > 1 && token[0] == '0') {
    switch (std::tolower(static_cast<unsigned char>(token[1]))) {
      case 'x': base = 16; break;
      case 'o': base = 8; break;
      case 'b': base = 2; break;
      default:
        // Hex digits without their prefix would otherwise be read as decimal.
        if (token.find_first_not_of("0_") != std::string_view::npos) return std::nullopt;
    }
  }
  std::string digits(token.substr(base == 10 ? 0 : 2));
  std::erase(digits, '_');
  return number_from<std::uint32_t>(digits, base);
}

Result<Words> parse_line(std::string_view line) {
  Words words;
  for (const std::string_view token : split(line, " \t\r\v\f")) {
    const auto word = parse_word(token);
    if (!word) {
      return bad_input("'{}' is not an unsigned 32-bit integer, such as 7 or 0x3f800000{}", token.substr(0, 40),
                       token.find_first_of(",;") == std::string_view::npos ? "" : "; only blanks part the integers");
    }
    words.push_back(*word);
  }
  return words;
}

// Arguments, input and output follow each other page by page, as in the hardware oracle.
Result<ProgramCase> launch_probe(const rdna::Kernel& kernel, std::uint32_t threads, const Bytes& input,
                                 std::uint64_t data_base) {
  if (threads == 0 || threads > limits::workgroup_threads) {
    return bad_input("{} threads; there must be 1 to {}", threads, limits::workgroup_threads);
  }
  if (input.size() < threads * sizeof(Row)) {
    return bad_input("the input has {} bytes, but {} threads need {}", input.size(), threads, threads * sizeof(Row));
  }
  const Region in{"input", data_base + page, round_up(input.size(), page)};
  const Region out{"output", in.address + in.size, threads * probe_output_bytes};
  KernelLaunch launch;
  launch.threads = {threads, 1, 1};
  launch.buffers.resize(2);
  launch.buffers[probe_input_region] = {in, {to_words(input), std::nullopt, 0}};
  launch.buffers[probe_output_region] = {out, {{}, std::nullopt, output_fill}};
  launch.argument_address = data_base;
  launch.arguments.resize(16);
  store(launch.arguments, 0, in.address);
  store(launch.arguments, 8, out.address);
  return launch_kernel(kernel, std::move(launch));
}

}  // namespace

Result<std::vector<Row>> parse_rows(std::string_view text) {
  constexpr std::size_t most_rows = limits::case_memory_bytes / (sizeof(Row) + probe_output_bytes);
  LOCKSTEP_ASSIGN(const std::string plain, without_comments(text));
  std::vector<Row> rows;
  std::size_t number = 1;
  for (std::string_view rest = plain; !rest.empty(); ++number) {
    const auto words = parse_line(take_line(rest));
    if (!words) return words.error().within(fmt::format("line {}", number));
    if (words->empty()) continue;
    if (words->size() != Row{}.size()) return bad_input("line {}: {} integers; a row has 4", number, words->size());
    if (rows.size() == most_rows)
      return bad_input("line {}: the rows and their results pass the limit of 1 GiB", number);
    std::ranges::copy(*words, rows.emplace_back().begin());
  }
  if (rows.empty()) return bad_input("there are no rows; write four integers on each line");
  return rows;
}

Result<ProgramCase> probe_from_rows(std::string_view body, std::span<const Row> rows, const RowSettings& settings) {
  LOCKSTEP_ASSIGN(const Words code, rdna::assemble(body, settings.wave_size));
  return probe_from_body(code, rows, settings);
}

Result<ProgramCase> probe_from_body(const Words& body, std::span<const Row> rows, const RowSettings& settings) {
  if (rows.empty() || rows.size() > limits::workgroup_threads) {
    return bad_input("{} rows; a probe takes 1 to {}", rows.size(), limits::workgroup_threads);
  }
  const auto threads = static_cast<std::uint32_t>(round_up(rows.size(), settings.wave_size));
  Bytes input(threads * sizeof(Row));
  std::memcpy(input.data(), rows.data(), rows.size_bytes());
  input.insert(input.end(), settings.extra.begin(), settings.extra.end());
  // Hardware allocates whole words. A size past the limit is left for validation to name.
  const auto lds_bytes = std::max(settings.lds_bytes, static_cast<std::uint32_t>(round_up(settings.lds_bytes, 4)));
  const Launch launch{.wave_size = settings.wave_size,
                      .threads = {threads, 1, 1},
                      .user_sgprs = Words(2),
                      .group_id = {true, false, false},
                      .lds_bytes = lds_bytes,
                      .mode = settings.mode};
  return probe_from_code(wrap_body(body), launch, input);
}

std::size_t probe_body_start() { return prologue().size(); }

Words wrap_body(const Words& body) {
  Words code = prologue();
  code.insert(code.end(), body.begin(), body.end());
  code.insert(code.end(), std::begin(epilogue), std::end(epilogue));
  return code;
}

std::optional<Words> body_in_wrapper(const Words& code) {
  const std::size_t wrapper_words = probe_body_start() + std::size(epilogue);
  if (code.size() < wrapper_words) return std::nullopt;
  const auto inside = std::span{code}.subspan(probe_body_start(), code.size() - wrapper_words);
  Words body(inside.begin(), inside.end());
  return wrap_body(body) == code ? std::optional{std::move(body)} : std::nullopt;
}

Result<ProgramCase> probe_from_code(const Words& code, const Launch& launch, const Bytes& input,
                                    const ProbeAddresses& addresses) {
  const rdna::Kernel kernel{.name = "probe",
                            .code = code,
                            .code_address = addresses.code,
                            .launch = launch,
                            .user_data = {rdna::UserData::Arguments}};
  return launch_probe(kernel, launch.threads[0], input, addresses.data);
}

Result<ProgramCase> probe_from_code_object(std::span<const std::uint8_t> elf, std::uint32_t threads,
                                           const Bytes& input) {
  LOCKSTEP_ASSIGN(const rdna::Kernel kernel, rdna::load_kernel(elf, "probe", ProbeAddresses{}.code));
  if (std::ranges::find(kernel.user_data, rdna::UserData::Arguments) == kernel.user_data.end()) {
    return bad_input("kernel 'probe' takes no arguments; it must be probe(in, out)");
  }
  return launch_probe(kernel, threads, input, ProbeAddresses{}.data);
}

}  // namespace lockstep
