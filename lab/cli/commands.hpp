#pragma once

#include <string>

#include "lab/cli/command.hpp"

namespace lockstep::cli {

// `program` is how the user called us, for replay commands.
Command check_command(const std::string& program);
Command fuzz_command(const std::string& program);
Command reduce_command(const std::string& program);
Command redgreen_command();
Command export_command();
Command controls_command(const std::string& program);
Command rows_command();
Command compile_command();
Command opt_command();
Command equiv_command(const std::string& program);
Command compare_command(const std::string& program);
Command report_command();
Command generate_command();
Command opcodes_command();
Command probe_command();
Command inspect_command();
Command convert_command();
Command devices_command();
Command doctor_command();

}  // namespace lockstep::cli
