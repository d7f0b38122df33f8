cmake_minimum_required(VERSION 3.22)
project(Lockstep VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Differential fuzzing lab for recompilers from AMD RDNA to SPIR-V")

option(LOCKSTEP_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(LOCKSTEP_INSTALL "Add Lockstep's files to `cmake --install`" ON)
option(LOCKSTEP_VULKAN "Run modules on Vulkan, if its headers are found" ON)
option(LOCKSTEP_WERROR "Treat warnings as errors" OFF)
option(LOCKSTEP_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(LOCKSTEP_FUZZ "Build the libFuzzer targets" OFF)
option(LOCKSTEP_COVERAGE "Count which lines of recompiler/ run" OFF)
option(LOCKSTEP_CHECKS_ONLY "Offer only the header-only checks, which need no other package" OFF)
include(CMakeDependentOption)
cmake_dependent_option(LOCKSTEP_BENCHMARKS "Offer the `benchmarks` target" ON LOCKSTEP_TESTS OFF)

include(GNUInstallDirs)
add_subdirectory(include)

if(NOT LOCKSTEP_CHECKS_ONLY)
  include(cmake/Flags.cmake)
  include(cmake/Dependencies.cmake)
  include(cmake/Parts.cmake)

  # Each part may use only those before it.
  add_subdirectory(recompiler)
  add_subdirectory(gpu_exec)
  add_subdirectory(oracles)
  add_subdirectory(fuzz)
  add_subdirectory(lab)
  if(LOCKSTEP_TESTS)
    add_subdirectory(corpora)
    add_test(NAME InstalledChecks.ServeAnOutsideProject
             COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DWORK=${PROJECT_BINARY_DIR}/install-test
                     -DGENERATOR=${CMAKE_GENERATOR} -DCOMPILER=${CMAKE_CXX_COMPILER}
                     -P ${PROJECT_SOURCE_DIR}/cmake/InstallTest.cmake)
  elseif(PROJECT_IS_TOP_LEVEL)
    add_subdirectory(corpora EXCLUDE_FROM_ALL)  # its tools serve scripts in ci/, which name them
  endif()

  if(LOCKSTEP_COVERAGE)
    include(cmake/Coverage.cmake)
  endif()
endif()

if(LOCKSTEP_INSTALL)
  include(cmake/Install.cmake)
  if(PROJECT_IS_TOP_LEVEL AND NOT LOCKSTEP_CHECKS_ONLY)
    include(cmake/Package.cmake)
  endif()
endif()
