#pragma once

#include <array>
#include <string_view>

// What case files call the fields of FloatMode, indexed by their values, and the axes of a launch.
namespace lockstep {

inline constexpr std::array<std::string_view, 4> rounding_names{"nearest-even", "up", "down", "toward-zero"};
inline constexpr std::array<std::string_view, 4> denormal_names{"flush", "keep-inputs", "keep-results", "keep"};
inline constexpr std::array<std::string_view, 3> group_id_keys{"group_id_x", "group_id_y", "group_id_z"};

}  // namespace lockstep
