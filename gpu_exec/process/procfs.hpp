#pragma once

#include <cstdint>
#include <vector>

// What /proc says of processes. Of one that is gone, it says zero or nothing.
namespace lockstep::process {

std::vector<int> children_of(int pid);
std::vector<int> descendants_of(int pid);

std::uint64_t resident_bytes(int pid);
// The same, with each shared page divided among its users. Far slower.
std::uint64_t proportional_bytes(int pid);

// How many processes the kernel has killed for want of memory since it started.
std::uint64_t out_of_memory_kills();

}  // namespace lockstep::process
