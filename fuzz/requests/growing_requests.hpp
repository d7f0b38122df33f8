#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "recompiler/request/request.hpp"

// Requests that repeat one construct, for measuring how compile time grows. Taking instructions out of the middle of
// one leaves a smaller one of the same shape, so a single stored request stands for all sizes below it.
namespace lockstep::fuzz {

struct GrowingRequest {
  std::string_view shape;
  request::Request request;
};

inline constexpr std::size_t growing_shapes = 8;

// At its largest.
GrowingRequest growing_request(std::size_t shape, std::uint32_t wave_size, std::uint32_t version);

// In instructions, without the frame that every size has: 0, and then doubling up to that of the request.
std::vector<std::uint64_t> sizes_within(const request::Request& request);
request::Request cut_to_size(request::Request request, std::uint64_t size);

}  // namespace lockstep::fuzz
