#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpu_exec/process/command.hpp"
#include "lab/equiv/equiv.hpp"

namespace lockstep::compare {

inline constexpr std::size_t base = 0;
inline constexpr std::size_t head = 1;
inline constexpr std::array<const char*, 2> side_names{"base", "head"};

template <class T>
using BySide = std::array<T, 2>;

struct SideOptions {
  std::string command;
  std::string label;
  std::vector<std::string> flags;  // each is split into words
  std::vector<std::string> environment;
};

enum class Requirement : std::uint8_t { Identical, Equivalent, NoDifference };
inline constexpr std::array<const char*, 3> requirement_names{"identical", "equivalent", "no-difference"};

struct Options {
  BySide<SideOptions> sides;

  std::vector<std::string> paths;
  std::vector<std::string> endings;  // of the files to take from folders
  std::uint64_t cases = 0;
  std::string kind;  // of generated inputs; empty for one that the commands can read

  std::optional<unsigned> runs;  // timed pairs for each input
  std::chrono::milliseconds timeout = std::chrono::minutes(10);
  std::uint64_t memory_cap = process::default_memory_cap;
  std::string profile;

  equiv::Options equiv;  // its seed is also that of generated inputs
  std::chrono::milliseconds equiv_timeout = std::chrono::minutes(5);

  Requirement require = Requirement::Equivalent;
  std::optional<unsigned> slowdown_percent;  // beyond which time fails the run

  std::string program = "lockstep";  // as replay commands call it
  std::string out = "lockstep-compare";
  bool resume = false;
  std::string markdown;
  std::string json;
};

}  // namespace lockstep::compare
