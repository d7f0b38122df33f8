#pragma once

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "oracles/case/probe.hpp"

// Rows that the contributors to AnyPS5 measured on AMD GPUs, read from $LOCKSTEP_EXTRA_DATA/hardware-rows.
namespace lockstep {

struct HardwareRows {
  std::string name;
  std::string body;
  RowSettings settings;
  std::vector<Row> rows;
  std::vector<std::vector<std::optional<std::uint32_t>>> expected;  // v10 onward for each row; none: any f32 NaN

  // One line for each word of a probe's output region that is not as measured.
  [[nodiscard]] std::string differences(const Bytes& output) const {
    std::string text;
    for (std::size_t row = 0; row < expected.size(); ++row) {
      for (std::size_t column = 0; column < expected[row].size(); ++column) {
        const auto got = load<std::uint32_t>(output, (row * 16 + column) * 4);
        const std::optional<std::uint32_t> want = expected[row][column];
        if (want ? got == *want : (got & 0x7fffffff) > 0x7f800000) continue;
        text += fmt::format("{} row {} ({:08x} {:08x} {:08x} {:08x}) v{}: got {:08x}, measured {}\n", name, row,
                            rows[row][0], rows[row][1], rows[row][2], rows[row][3], column + 10, got,
                            want ? fmt::format("{:08x}", *want) : "a NaN");
      }
    }
    return text;
  }
};

inline HardwareRows parse_hardware_rows(const nlohmann::json& json) {
  const auto word = [](const nlohmann::json& text) {
    return static_cast<std::uint32_t>(std::stoul(text.get<std::string>(), nullptr, 16));
  };
  const auto setting = [&](const char* key) { return json.at("settings").at(key).get<std::uint8_t>(); };
  HardwareRows set;
  set.name = json.at("name").get<std::string>();
  for (const auto& line : json.at("body")) set.body += line.get<std::string>() + "\n";
  set.settings.wave_size = json.at("wave").get<std::uint32_t>();
  set.settings.mode = {.round32 = setting("round32"),
                       .round16 = setting("round16"),
                       .denorm32 = setting("denorm32"),
                       .denorm16 = setting("denorm16"),
                       .ieee = setting("ieee") != 0,
                       .dx10_clamp = setting("dx10_clamp") != 0,
                       .fp16_overflow = setting("fp16_overflow") != 0};
  for (const auto& row : json.at("rows")) {
    set.rows.push_back({word(row.at(0)), word(row.at(1)), word(row.at(2)), word(row.at(3))});
  }
  for (const auto& row : json.at("expected")) {
    auto& words = set.expected.emplace_back();
    for (const auto& cell : row) words.push_back(cell == "nan" ? std::nullopt : std::optional(word(cell)));
  }
  return set;
}

// Sorted by name. Empty without the data, and the test should then skip.
inline std::vector<HardwareRows> load_hardware_rows() {
  std::vector<HardwareRows> sets;
  const char* root = std::getenv("LOCKSTEP_EXTRA_DATA");
  if (root == nullptr) return sets;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(std::filesystem::path(root) / "hardware-rows", absent)) {
    if (entry.path().extension() != ".json") continue;
    sets.push_back(parse_hardware_rows(nlohmann::json::parse(std::ifstream(entry.path()))));
  }
  std::ranges::sort(sets, {}, &HardwareRows::name);
  return sets;
}

}  // namespace lockstep
