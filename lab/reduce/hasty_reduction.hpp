#pragma once

#include <functional>

#include "fuzz/reduce/reduce.hpp"
#include "lab/check/batch.hpp"

namespace lockstep::lab {

// With the hasty twin of its host, if that is a machine.
Bench in_haste(const Bench& bench);

using CheckOnBench = std::function<Verdict(const AnyCase& test, Bench& bench)>;

// fuzz::reduce_case() in haste. A hang that the host itself does not confirm is reduced again without.
Result<fuzz::Reduced<AnyCase>> reduce_hastily(const AnyCase& test, const CheckOnBench& check, Bench bench,
                                              fuzz::ReduceOptions options);

}  // namespace lockstep::lab
