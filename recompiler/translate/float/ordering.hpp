#pragma once

#include <optional>
#include <string_view>

#include "recompiler/translate/float/float_type.hpp"

namespace lockstep::translate::floats {

Expr minimum(const FloatType& type, Expr a, Expr b);
Expr maximum(const FloatType& type, Expr a, Expr b);
Expr median(const FloatType& type, Expr a, Expr b, Expr c);

// The condition is spelled as in a mnemonic: "lt", "nge", "tru". Nothing for any other word.
std::optional<Expr> compare(const FloatType& type, std::string_view condition, Expr a, Expr b);
// Whether the mask has the bit for the class of x, as v_cmp_class numbers them.
Expr is_in_class(const FloatType& type, Expr x, Expr mask);

}  // namespace lockstep::translate::floats
