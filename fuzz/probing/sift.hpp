#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

namespace lockstep::fuzz {

// Failed is a crash, a hang, an error or a wrong result: a finding.
enum class Answer : std::uint8_t { Accepted, Refused, Failed };

// Longer runs would meet limits on size, and compile times that grow faster than the code.
inline constexpr std::size_t longest_run = 24;

// The answer for each of `count` items, from questions about runs of them. Runs grow while they are accepted, so it
// pays to put related items side by side. Only an item that was asked about by itself is refused or failed.
std::vector<Answer> sift(std::size_t count, const std::function<Answer(std::size_t first, std::size_t end)>& ask);

}  // namespace lockstep::fuzz
