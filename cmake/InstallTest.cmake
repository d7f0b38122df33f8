# A test, run with -P: installs the checks of SOURCE under WORK, then builds and runs a project that knows only that.
macro(run)
  execute_process(COMMAND ${ARGV} COMMAND_ERROR_IS_FATAL ANY)
endmacro()

file(REMOVE_RECURSE ${WORK})
set(tools -G ${GENERATOR} -DCMAKE_CXX_COMPILER=${COMPILER})
run(${CMAKE_COMMAND} -S ${SOURCE} -B ${WORK}/checks ${tools} -DLOCKSTEP_CHECKS_ONLY=ON)
run(${CMAKE_COMMAND} --install ${WORK}/checks --prefix ${WORK}/prefix)
run(${CMAKE_COMMAND} -S ${SOURCE}/oracles/checks/tests/outside_project -B ${WORK}/outside ${tools}
    -DCMAKE_PREFIX_PATH=${WORK}/prefix)
run(${CMAKE_COMMAND} --build ${WORK}/outside)
run(${WORK}/outside/outside)
file(REMOVE_RECURSE ${WORK})
