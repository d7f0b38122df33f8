#pragma once

#include <string>

#include "fuzz/glsl/expressions.hpp"

// Single statements that fold their result into `trace`, or leave it in memory that is compared.
namespace lockstep::fuzz::glsl {

std::string float_statement(Choices& choices, Expressions& expressions);

// Needs `sums` in workgroup memory, `totals` in a buffer, and the invocation's own element of `results`.
std::string atomic_statement(Choices& choices, Expressions& expressions);

// Needs full subgroups. Without `all_active`, it reads only lanes that it has found to be active.
std::string subgroup_statement(Choices& choices, Expressions& expressions, bool all_active);

}  // namespace lockstep::fuzz::glsl
