#include <string>

#include "lab/cli/commands.hpp"

int main(int argc, char** argv) {
  using namespace lockstep::cli;
  const std::string program = argc > 0 ? argv[0] : "lockstep";
  return dispatch(
      argc, argv,
      {check_command(program), fuzz_command(program), reduce_command(program), redgreen_command(), export_command(),
       controls_command(program), rows_command(), compile_command(), opt_command(), equiv_command(program),
       compare_command(program), report_command(), generate_command(), opcodes_command(), probe_command(),
       inspect_command(), convert_command(), devices_command(), doctor_command()});
}
