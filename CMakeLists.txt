cmake_minimum_required(VERSION 3.22)
project(Lockstep VERSION 0.1.0 LANGUAGES CXX)

option(LOCKSTEP_TESTS "Build the tests" ON)
option(LOCKSTEP_WERROR "Treat warnings as errors" OFF)
option(LOCKSTEP_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(LOCKSTEP_FUZZ "Build the libFuzzer targets" OFF)
option(LOCKSTEP_COVERAGE "Count which lines of recompiler/ run" OFF)
option(LOCKSTEP_CHECKS_ONLY "Offer only the header-only checks, which need no other package" OFF)
include(CMakeDependentOption)
cmake_dependent_option(LOCKSTEP_BENCHMARKS "Offer the `benchmarks` target" ON LOCKSTEP_TESTS OFF)

add_subdirectory(include)
if(LOCKSTEP_CHECKS_ONLY)
  return()
endif()

include(cmake/Flags.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Parts.cmake)

# Each part may use only those before it.
add_subdirectory(recompiler)
add_subdirectory(gpu_exec)
add_subdirectory(oracles)
add_subdirectory(fuzz)
add_subdirectory(lab)
add_subdirectory(corpora)

if(LOCKSTEP_COVERAGE)
  include(cmake/Coverage.cmake)
endif()

if(LOCKSTEP_TESTS)
  add_test(NAME InstalledChecks.ServeAnOutsideProject
           COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DWORK=${PROJECT_BINARY_DIR}/install-test
                   -DGENERATOR=${CMAKE_GENERATOR} -DCOMPILER=${CMAKE_CXX_COMPILER}
                   -P ${PROJECT_SOURCE_DIR}/cmake/InstallTest.cmake)
endif()
