#pragma once

#include <cstdint>
#include <string>

#include "oracles/machine/arithmetic/kernels.hpp"

// Scalars of the machine's types, as their zero-extended bits.
namespace lockstep::equiv {

using machine::ScalarType;

constexpr bool is_float(ScalarType type) { return type >= ScalarType::Float16; }

// Integers are taken as signed. The way back rounds to nearest, and saturates.
double value_of(std::uint64_t bits, ScalarType type);
std::uint64_t bits_of(double value, ScalarType type);

// The place of a value in rising order: neighbours are 1 apart, and both zeros have rank 0.
std::int64_t rank_of(std::uint64_t bits, ScalarType type);
std::uint64_t bits_at_rank(std::int64_t rank, ScalarType type);

// Such as "0x3f800000 (1)".
std::string show(std::uint64_t bits, ScalarType type);

}  // namespace lockstep::equiv
