#pragma once

#include "recompiler/translate/float/conversions.hpp"

namespace lockstep::translate::floats {

// The operations that have a short form, which is in this folder, and a plain one, which is in oracles/reference.
struct Forms {
  Expr (*add)(const FloatType& type, Expr a, Expr b);
  Expr (*multiply)(const FloatType& type, Expr a, Expr b);
  Expr (*fused_multiply_add)(const FloatType& source, const FloatType& result, Expr a, Expr b, Expr c);
  Expr (*minimum)(const FloatType& type, Expr a, Expr b);
  Expr (*maximum)(const FloatType& type, Expr a, Expr b);
  Expr (*median)(const FloatType& type, Expr a, Expr b, Expr c);
  Expr (*from_integer)(IntegerType from, const FloatType& to, Expr x, int scale);
};

}  // namespace lockstep::translate::floats
