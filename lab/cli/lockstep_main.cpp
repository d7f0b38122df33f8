#include "lab/cli/commands.hpp"

int main(int argc, char** argv) {
  using namespace lockstep::cli;
  return dispatch(
      argc, argv,
      {check_command(argc > 0 ? argv[0] : "lockstep"), fuzz_command(argc > 0 ? argv[0] : "lockstep"),
       reduce_command(argc > 0 ? argv[0] : "lockstep"), redgreen_command(), export_command(),
       controls_command(argc > 0 ? argv[0] : "lockstep"), rows_command(), compile_command(), opt_command(),
       equiv_command(argc > 0 ? argv[0] : "lockstep"), compare_command(), report_command(), generate_command(),
       opcodes_command(), probe_command(), inspect_command(), convert_command(), devices_command(), doctor_command()});
}
