#include "recompiler/shader.hpp"

#include <algorithm>

#include "recompiler/support/limits.hpp"

namespace lockstep {
namespace {

constexpr std::uint32_t max_user_sgprs = 32;
constexpr std::uint32_t max_groups_per_axis = 65535;
constexpr std::uint64_t address_space = 1ULL << 48;

Status validate_launch(const Launch& launch) {
  if (launch.wave_size != 32 && launch.wave_size != 64) {
    return bad_input("the wave size is {}; it must be 32 or 64", launch.wave_size);
  }
  const auto fits = [](std::uint32_t count) { return count >= 1 && count <= limits::workgroup_threads; };
  if (!std::ranges::all_of(launch.threads, fits) || !fits(launch.threads_per_group())) {
    return bad_input("a workgroup of {}x{}x{} threads; it must have 1 to {} in all", launch.threads[0],
                     launch.threads[1], launch.threads[2], limits::workgroup_threads);
  }
  for (const std::uint32_t count : launch.groups) {
    if (count == 0 || count > max_groups_per_axis) {
      return bad_input("a group count of {}; each must be 1 to {}", count, max_groups_per_axis);
    }
  }
  if (launch.user_sgprs.size() > max_user_sgprs) {
    return bad_input("{} user SGPRs; at most {} fit", launch.user_sgprs.size(), max_user_sgprs);
  }
  if (launch.thread_id_components < 1 || launch.thread_id_components > 3) {
    return bad_input("{} thread id components; there must be 1 to 3", launch.thread_id_components);
  }
  if (launch.lds_bytes > limits::lds_bytes) {
    return bad_input("{} bytes of LDS; at most {} fit", launch.lds_bytes, limits::lds_bytes);
  }
  if (launch.scratch_bytes % 4 != 0) {
    return bad_input("{} bytes of scratch for each lane; it must be a multiple of 4", launch.scratch_bytes);
  }
  if (launch.scratch_bytes_per_group() > limits::case_memory_bytes / launch.group_count()) {
    return bad_input("{} bytes of scratch for each lane take the dispatch past the limit of {} bytes",
                     launch.scratch_bytes, limits::case_memory_bytes);
  }
  const FloatMode& mode = launch.mode;
  if (std::max({mode.round32, mode.round16, mode.denorm32, mode.denorm16}) > 3) {
    return bad_input("rounding and denormal modes must be 0 to 3");
  }
  return {};
}

Status validate_regions(const std::vector<Region>& regions) {
  std::uint64_t total = 0;
  std::vector<const Region*> by_address;
  for (const Region& region : regions) {
    if (region.size == 0 || region.size % 4 != 0 || region.address % 4 != 0) {
      return bad_input("region '{}': address and size must be multiples of 4, and the size above 0", region.name);
    }
    if (region.size > limits::case_memory_bytes - total) {
      return bad_input("region '{}' takes memory past the limit of {} bytes", region.name, limits::case_memory_bytes);
    }
    if (region.address > address_space - region.size) {
      return bad_input("region '{}' lies outside the 48-bit address space", region.name);
    }
    total += region.size;
    by_address.push_back(&region);
  }
  std::ranges::sort(by_address, {}, &Region::address);
  for (std::size_t i = 1; i < by_address.size(); ++i) {
    const Region& before = *by_address[i - 1];
    if (before.address + before.size > by_address[i]->address) {
      return bad_input("regions '{}' and '{}' overlap", before.name, by_address[i]->name);
    }
  }
  return {};
}

}  // namespace

Status validate(const Shader& shader) {
  if (shader.code.empty()) return bad_input("the program has no code");
  if (shader.code.size() > limits::code_words) {
    return bad_input("{} code words; the limit is {}", shader.code.size(), limits::code_words);
  }
  if (shader.code_address % 4 != 0) return bad_input("the code address must be a multiple of 4");
  LOCKSTEP_TRY(validate_launch(shader.launch));
  return validate_regions(shader.regions);
}

}  // namespace lockstep
