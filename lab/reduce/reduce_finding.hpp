#pragma once

#include "fuzz/reduce/reduce.hpp"
#include "lab/check/batch.hpp"
#include "lab/check/options.hpp"

namespace lockstep::lab {

// The same options, with a machine in place of their host that can run what is compiled for the case's target.
CheckOptions on_the_machine(CheckOptions options, const AnyCase& test);

// Reduces the case under the check that its finding note names, and brings the note up to date. Where the host is a
// driver, the search runs on the far faster machine if the case fails there too, and the driver confirms its result.
Result<fuzz::Reduced<AnyCase>> reduce_finding(AnyCase test, const CheckOptions& options, fuzz::ReduceOptions budget);

// A mismatch of `lockstep check`, with its case reduced. It stays as it is if it does not fail in the same way again.
Judgement with_reduced_case(Judgement judgement, const CheckOptions& options);

}  // namespace lockstep::lab
