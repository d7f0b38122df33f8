# A part is one top-level folder and one library. Files are found, not listed: a new one needs no edit here.

# Most of a file's compile time goes to these. The `lint` preset turns this off, and so finds missing includes.
function(lockstep_precompile target)
  if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    target_precompile_headers(${target} PRIVATE <algorithm> <array> <chrono> <cmath> <filesystem> <functional> <map>
                              <memory> <optional> <set> <span> <string> <unordered_map> <variant> <vector>
                              <fmt/format.h> ${ARGN})
  endif()
endfunction()

if(LOCKSTEP_TESTS AND CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  file(CONFIGURE OUTPUT test_headers.cpp CONTENT "")
  add_library(lockstep_test_headers OBJECT ${PROJECT_BINARY_DIR}/test_headers.cpp)
  target_compile_options(lockstep_test_headers PRIVATE -O0)
  target_link_libraries(lockstep_test_headers PRIVATE fmt::fmt GTest::gmock)
  lockstep_precompile(lockstep_test_headers <gmock/gmock.h> <gtest/gtest.h>)
endif()

# lockstep_part(<name> [EXCLUDE <folder>...] [PUBLIC <library>...] [PRIVATE <library>...])
function(lockstep_part name)
  cmake_parse_arguments(PART "" "" "EXCLUDE;PUBLIC;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  foreach(folder tests benchmarks ${PART_EXCLUDE})
    list(FILTER sources EXCLUDE REGEX "(^|/)${folder}/")
  endforeach()
  add_library(lockstep_${name} STATIC ${sources})
  target_include_directories(lockstep_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(lockstep_${name} PUBLIC ${PART_PUBLIC} PRIVATE ${PART_PRIVATE})
  lockstep_precompile(lockstep_${name})
endfunction()

# The folders below the current one that hold such a file, as paths from the root.
function(lockstep_folders_holding result pattern)
  file(GLOB_RECURSE folders CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${pattern})
  list(TRANSFORM folders REPLACE "/[^/]*$" "")
  list(REMOVE_DUPLICATES folders)
  set(${result} ${folders} PARENT_SCOPE)
endfunction()

# lockstep_test_program(<target> <library>...): hands an executable's tests to CTest.
function(lockstep_test_program target)
  # Test code is cheap to run and dear to optimise.
  target_compile_options(${target} PRIVATE -O0)
  target_link_libraries(${target} PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  if(TARGET lockstep_test_headers)
    target_precompile_headers(${target} REUSE_FROM lockstep_test_headers)
  endif()
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  gtest_discover_tests(${target} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_MODE PRE_TEST
                       DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES PROPERTIES TIMEOUT 900)
endfunction()

# lockstep_tests(<library>...): one program for each tests/ folder below the current one, named after its path.
# recompiler/ir/tests becomes recompiler_ir_tests. Tests run in the root of the source tree.
function(lockstep_tests)
  if(NOT LOCKSTEP_TESTS)
    return()
  endif()
  lockstep_folders_holding(folders *_test.cpp)
  foreach(folder ${folders})
    string(REPLACE "/" "_" target ${folder})
    file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
    add_executable(${target} ${sources})
    lockstep_test_program(${target} ${ARGN})
  endforeach()
endfunction()

if(LOCKSTEP_BENCHMARKS)
  add_custom_target(benchmarks)
endif()

# lockstep_benchmarks(<library>...): the same for each benchmarks/ folder. Only the `benchmarks` target builds them.
function(lockstep_benchmarks)
  if(NOT LOCKSTEP_BENCHMARKS)
    return()
  endif()
  lockstep_folders_holding(folders *_benchmark.cpp)
  foreach(folder ${folders})
    string(REPLACE "/" "_" target ${folder})
    file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
    add_executable(${target} EXCLUDE_FROM_ALL ${sources})
    target_link_libraries(${target} PRIVATE ${ARGN} benchmark::benchmark_main)
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/benchmarks)
    add_dependencies(benchmarks ${target})
  endforeach()
endfunction()

# Without LOCKSTEP_FUZZ the libFuzzer targets are only compiled, so that they cannot rot.
add_custom_target(fuzz_targets)
function(lockstep_fuzz_target name source library)
  if(LOCKSTEP_FUZZ)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzzers)
  else()
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${source})
  endif()
  target_link_libraries(${name} PRIVATE ${library})
  add_dependencies(fuzz_targets ${name})
endfunction()

# lockstep_entry_targets(<library>): a libFuzzer target for each line of the current folder's entries/entries.inc.
function(lockstep_entry_targets library)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS entries/entries.inc)
  file(STRINGS entries/entries.inc entries REGEX "^[A-Z_]*ENTRY\\(")
  foreach(line ${entries})
    string(REGEX REPLACE ".*\\(([a-z0-9_]+)\\).*" "\\1" entry ${line})
    lockstep_fuzz_target(fuzz_${entry} targets/entry.cpp ${library})
    target_compile_definitions(fuzz_${entry} PRIVATE LOCKSTEP_ENTRY=${entry}_entry)
    if(line MATCHES "^REQUEST_ENTRY")
      target_sources(fuzz_${entry} PRIVATE targets/request_mutator.cpp)
    endif()
  endforeach()
endfunction()
