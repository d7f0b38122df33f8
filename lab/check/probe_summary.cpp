#include "lab/check/probe_summary.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace lockstep::lab {

std::string summary_text(const ProbeSummary& summary) {
  if (summary.probes == 0) return {};
  const std::string failed =
      summary.failed.empty() ? "" : fmt::format("; it fails on {} of them", summary.failed.size());
  return fmt::format(
      "probing: the subject takes {} of {} opcodes, {} of {} features, and {} of {} programs made within "
      "those ({} probes{})\n",
      summary.opcodes_accepted, summary.opcodes, summary.features_accepted.size(),
      summary.features_accepted.size() + summary.features_refused.size(), summary.programs_accepted, summary.programs,
      summary.probes, failed);
}

void add_summary(nlohmann::ordered_json& report, const ProbeSummary& summary) {
  if (summary.probes == 0) return;
  report["probing"] = {{"probes", summary.probes},
                       {"opcodes", summary.opcodes},
                       {"opcodes_accepted", summary.opcodes_accepted},
                       {"programs", summary.programs},
                       {"programs_accepted", summary.programs_accepted},
                       {"features_accepted", summary.features_accepted},
                       {"features_refused", summary.features_refused},
                       {"failed", summary.failed}};
}

}  // namespace lockstep::lab
