#pragma once

#include <functional>
#include <string>

#include "lab/export/export_finding.hpp"

namespace lockstep::exporting {

struct ExportJob {
  std::string input;  // a case, a request, or a campaign's folder
  std::string out;
  bool include_private = false;
  FindingOptions finding;
};

struct Exported {
  std::string source;
  std::string folder;
  Result<Account> account;   // or why a finding of a campaign is left out
  bool is_withheld = false;  // because it is private
};

// Tells of each finding as it is done. A single case that cannot be exported is the job's error.
Status run_export(const ExportJob& job, const std::function<void(const Exported&)>& tell);

}  // namespace lockstep::exporting
