#pragma once

#include <string>

#include "lab/check/options.hpp"
#include "lab/export/account.hpp"
#include "oracles/case/any_case.hpp"

namespace lockstep::exporting {

struct FindingOptions {
  // An empty subject is that of the case's finding if it is ours, and otherwise none. An empty host is the machine,
  // and then the driver.
  lab::CheckOptions check{.subject = "", .host = {.on = ""}};
  std::string revision;             // in place of what the subject tells
  std::uint64_t reduction = 1'000;  // checks, for a program that is not reduced yet
};

bool is_private(const AnyCase& test);

// Writes the folder. A case that the subject passes is BadInput, and nothing is written.
Result<Account> export_finding(AnyCase test, const FindingOptions& options, const std::string& folder);

}  // namespace lockstep::exporting
