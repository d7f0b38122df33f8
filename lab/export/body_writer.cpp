#include "lab/export/body_writer.hpp"

#include <algorithm>

#include "fuzz/programs/code_writer.hpp"
#include "recompiler/rdna/assembly.hpp"

namespace lockstep::exporting {
namespace {

namespace operand = rdna::operand;
using fuzz::nth;
using fuzz::shrink::is_exec;
using fuzz::shrink::is_vector;
using fuzz::shrink::Line;

// EXEC and SCC pass through s0 to s2, which the wrapper lets a body change. So it does v3, v8 and v9.
std::string name_of(Operand name) {
  if (is_vector(name)) return fmt::format("v{}", name - operand::first_vgpr);
  switch (name) {
    case operand::vcc_lo: return "vcc_lo";
    case operand::vcc_hi: return "vcc_hi";
    case operand::m0: return "m0";
    case operand::exec_lo: return "s0";
    case operand::exec_hi: return "s1";
    case operand::scc: return "s2";
    default: return fmt::format("s{}", name);
  }
}

bool is_uniform(const Column& column) {
  return std::ranges::count(column.values, column.values.front()) == std::ssize(column.values);
}

class BodyWriter {
 public:
  BodyWriter(const Placed& placed, std::span<const Shown> shown, bool masked)
      : placed_(placed),
        launch_(placed.candidate.launch()),
        shown_(shown),
        masked_(masked && launch_.threads[0] != placed.lanes),
        wide_(launch_.wave_size == 64) {}

  HardwareProbe run() && {
    const bool reads_back = std::ranges::any_of(shown_, [](const Shown& each) { return !each.name; });
    probe_.rows.resize(reads_back ? placed_.lanes : launch_.threads[0]);
    probe_.settings = {.wave_size = launch_.wave_size, .mode = launch_.mode, .extra = placed_.memory.extra};
    if (has([](const Line& line) { return line.instruction->encoding == rdna::Format::Ds; })) {
      probe_.settings.lds_bytes = launch_.lds_bytes;
    }
    probe_.outs = std::max<std::size_t>(shown_.size(), 1);
    probe_.suspects = placed_.renamed.code;

    section("Inputs");
    load_inputs();
    section("The finding");
    probe_.body += rdna::to_assembly(probe_.suspects, launch_.wave_size);
    section("Results");
    show_registers();
    if (reads_back) show_memory();
    return std::move(probe_);
  }

 private:
  template <class... Args>
  void add(fmt::format_string<Args...> text, Args&&... args) {
    probe_.body += "  " + fmt::format(text, std::forward<Args>(args)...) + "\n";
  }
  void section(std::string_view title) { probe_.body += fmt::format("; {}\n", title); }

  [[nodiscard]] bool has(const std::function<bool(const Line&)>& test) const {
    return std::ranges::any_of(placed_.candidate.body,
                               [&](const Line& line) { return line.instruction && test(line); });
  }
  [[nodiscard]] bool is_input(Operand name) const {
    return std::ranges::count(placed_.memory.inputs, name, &Column::name) != 0;
  }
  [[nodiscard]] std::string text_of(Operand name) const { return name_of(placed_.renamed[name]); }
  [[nodiscard]] std::string mask_text(Operand name) const {
    if (!wide_) return text_of(name);
    if (name == operand::vcc_lo) return "vcc";
    const unsigned first = is_exec(name) ? 0 : placed_.renamed[name];
    return fmt::format("s[{}:{}]", first, first + 1);
  }

  // Recompilers trace a descriptor back to the user data, and cannot follow one that went through a VGPR.
  [[nodiscard]] bool is_literal(const Column& column) const {
    const auto in_base = [&](const Line& line) {
      const Operand base = line.instruction->memory.base;
      const bool is_buffer = rdna::info(line.instruction->opcode).mnemonic.find("buffer") != std::string_view::npos;
      return accesses_memory(line) && column.name >= base && column.name < base + (is_buffer ? 4 : 2);
    };
    const bool rows_are_full = used_columns_ == Row{}.size();
    const bool has_no_lanes = column.constant || is_exec(column.name) || has(in_base);
    return is_uniform(column) && (has_no_lanes || (rows_are_full && column.values.front() == 0));
  }

  // The VGPR that holds the column: one of the row's, or else v8, from a table behind the rows.
  std::string fetch(const Column& column) {
    if (used_columns_ < Row{}.size()) {
      for (std::size_t row = 0; row < column.values.size(); ++row) probe_.rows[row][used_columns_] = column.values[row];
      return fmt::format("v{}", 4 + used_columns_++);
    }
    Bytes& extra = probe_.settings.extra;
    add("v_lshl_add_u32 v3, v0, 2, {:#x}", placed_.lanes * sizeof(Row) + extra.size());
    add("global_load_dword v8, v3, s[4:5]");
    add("s_waitcnt vmcnt(0)");
    Bytes table = to_bytes(column.values);
    table.resize(4 * placed_.lanes);
    extra.insert(extra.end(), table.begin(), table.end());
    return "v8";
  }

  void load(const Column& column) {
    if (column.lane_mask) return add("v_cmp_ne_u32 {}, 0, {}", mask_text(column.name), fetch(column));
    const bool vector = is_vector(column.name);
    if (is_literal(column)) {
      return add("{}_mov_b32 {}, {:#x}", vector ? 'v' : 's', text_of(column.name), column.values.front());
    }
    const std::string source = fetch(column);
    add("{} {}, {}", vector ? "v_mov_b32" : "v_readfirstlane_b32", text_of(column.name), source);
  }

  void add_input_address(Operand pointer) {
    const std::string low = text_of(pointer);
    const std::string high = text_of(nth(pointer, 1));
    const std::string carry = mask_text(operand::exec_lo);
    if (is_vector(pointer)) {
      add("v_add_co_u32 {0}, {1}, s4, {0}", low, carry);
      add("v_add_co_ci_u32 {0}, {1}, s5, {0}, {1}", high, carry);
    } else {
      add("s_add_u32 {0}, {0}, s4", low);
      add("s_addc_u32 {0}, {0}, s5", high);
    }
  }

  void load_inputs() {
    std::vector<Column> inputs = placed_.memory.inputs;
    // Zeros come last, as they need no place in the rows.
    std::ranges::sort(inputs, {},
                      [](const Column& each) { return std::pair{is_uniform(each) && each.values[0] == 0, each.name}; });
    for (const Column& column : inputs) {
      if (!is_exec(column.name)) load(column);
    }
    for (const Operand pointer : placed_.memory.pointers) add_input_address(pointer);
    for (const Shown& each : shown_) {
      if (masked_ && each.name && is_vector(*each.name) && !is_input(*each.name)) {
        add("v_mov_b32 {}, 0", text_of(*each.name));
      }
    }
    if (is_input(operand::scc)) add("s_cmp_lg_u32 s2, 0");
    std::erase_if(inputs, [](const Column& column) { return !is_exec(column.name); });
    for (const Column& column : inputs) load(column);
    if (masked_) mask_lanes();
    for (const Column& column : inputs) {
      if (column.lane_mask && wide_) return add("s_mov_b64 exec, s[0:1]");
      add("s_mov_b32 exec_{}, {}", column.name == operand::exec_lo ? "lo" : "hi", text_of(column.name));
    }
  }

  void mask_lanes() {
    const std::uint32_t threads = launch_.threads[0];
    if (threads > launch_.wave_size) return add("v_cmpx_gt_u32 {}, v0", threads);
    const std::uint64_t lanes = (1ULL << threads) - 1;
    add("s_mov_b32 exec_lo, {:#x}", lanes & 0xffffffff);
    if (wide_) add("s_mov_b32 exec_hi, {:#x}", lanes >> 32);
  }

  void show_registers() {
    const auto loads = [](const Line& line) {
      return accesses_memory(line) || line.instruction->encoding == rdna::Format::Ds;
    };
    if (has(loads)) add("s_waitcnt vmcnt(0) lgkmcnt(0)");
    for (const Shown& each : shown_) {
      if (each.name == operand::exec_lo) add("s_mov_b32 s0, exec_lo");
      if (each.name == operand::exec_hi) add("s_mov_b32 s1, exec_hi");
      if (each.name == operand::scc) add("s_cselect_b32 s2, 1, 0");
    }
    const auto written = fuzz::shrink::register_use(placed_.candidate.body, launch_.wave_size).written;
    if (masked_ || is_input(operand::exec_lo) || is_input(operand::exec_hi) || std::ranges::any_of(written, is_exec)) {
      add("{}, -1", wide_ ? "s_mov_b64 exec" : "s_mov_b32 exec_lo");
    }
    for (std::size_t at = 0; at < shown_.size(); ++at) {
      if (const auto name = shown_[at].name) add("v_mov_b32 v{}, {}", 10 + at, text_of(*name));
    }
  }

  // Every wave's stores must have left the caches that the loads bypass.
  void show_memory() {
    const auto stores_scalars = [](const Line& line) {
      return line.instruction->encoding == rdna::Format::Smem &&
             rdna::info(line.instruction->opcode).sources[0] != rdna::OperandType::None;
    };
    if (has(stores_scalars)) {
      add("s_dcache_wb");
      add("s_waitcnt lgkmcnt(0)");
    }
    add("s_waitcnt_vscnt null, 0");
    add("s_barrier");
    for (std::size_t at = 0; at < shown_.size(); ++at) {
      const Shown& each = shown_[at];
      if (each.name) continue;
      add("v_lshl_add_u32 v3, v0, 2, {:#x}", placed_.memory.places.at(each.region) + 4 * each.first_word);
      add("global_load_dword v{}, v3, s[4:5] glc dlc", 10 + at);
    }
    add("s_waitcnt vmcnt(0)");
  }

  const Placed& placed_;
  const Launch& launch_;
  std::span<const Shown> shown_;
  bool masked_;
  bool wide_;
  std::size_t used_columns_ = 0;
  HardwareProbe probe_;
};

}  // namespace

HardwareProbe write_probe(const Placed& placed, std::span<const Shown> shown, bool masked) {
  return BodyWriter{placed, shown, masked}.run();
}

}  // namespace lockstep::exporting
