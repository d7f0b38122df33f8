#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lab/rows/probe_run.hpp"
#include "oracles/case/probe.hpp"

namespace lockstep::lab {

struct RowsOptions {
  std::string body_file;
  std::string rows_file;
  std::string extra_file;
  RowSettings settings;  // `extra` comes from the file
  std::uint32_t outs = 16;
  bool coarse = false;  // only recorded: all our memory is of one kind
  bool validate_only = false;
  std::optional<std::size_t> traced_row;  // from 0
  ProbeOptions probe;
};

struct RowsReport {
  Verdict verdict;  // agree when there are outputs; else why there are none
  std::string runtime;
  std::string body;
  RowSettings settings;
  std::vector<Row> inputs;
  std::vector<Words> outputs;
  std::vector<std::string> warnings;
  std::string trace;  // the interpreter's, whichever host gave the outputs
};

Result<RowsReport> run_rows(const RowsOptions& options);

// The report in the schema of AnyPS5's hw_oracle.py, so that its compare_results.py can read it.
std::string to_json(const RowsReport& report, const RowsOptions& options);

}  // namespace lockstep::lab
