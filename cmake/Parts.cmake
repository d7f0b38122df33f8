# A part is one top-level folder and one library. Files are found, not listed: a new one needs no edit here.

# Parsing these again for each file would double the build. The `lint` preset turns this off, and so finds missing
# includes.
function(lockstep_precompile target)
  target_precompile_headers(${target} PRIVATE <algorithm> <array> <chrono> <cmath> <filesystem> <functional> <map>
                            <memory> <optional> <set> <span> <string> <unordered_map> <variant> <vector>
                            <fmt/format.h> ${ARGN})
endfunction()

# lockstep_optimise_lightly(<pattern>...): for files that mostly wait on other code. -O1 compiles in three quarters of
# the time of -O2. -O0 would not do, because the linker may pick such a file's copy of a template for hot code too.
function(lockstep_optimise_lightly)
  file(GLOB sources ${ARGN})
  set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O1>)
endfunction()

if(LOCKSTEP_TESTS)
  file(CONFIGURE OUTPUT test_headers.cpp CONTENT "")
  add_library(lockstep_test_headers OBJECT ${PROJECT_BINARY_DIR}/test_headers.cpp)
  target_compile_options(lockstep_test_headers PRIVATE -O0)
  target_link_libraries(lockstep_test_headers PRIVATE fmt::fmt GTest::gmock)
  lockstep_precompile(lockstep_test_headers <gmock/gmock.h> <gtest/gtest.h>)
endif()

# lockstep_part(<name> [EXCLUDE <folder>...] [PUBLIC <library>...] [PRIVATE <library>...] [PRECOMPILE <header>...])
function(lockstep_part name)
  cmake_parse_arguments(PART "" "" "EXCLUDE;PUBLIC;PRIVATE;PRECOMPILE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  set(excluded tests benchmarks ${PART_EXCLUDE})
  foreach(folder ${excluded})
    list(FILTER sources EXCLUDE REGEX "(^|/)${folder}/")
  endforeach()
  add_library(lockstep_${name} STATIC ${sources})
  add_library(Lockstep::${name} ALIAS lockstep_${name})
  set_target_properties(lockstep_${name} PROPERTIES EXPORT_NAME ${name} LOCKSTEP_EXCLUDED_FOLDERS "${excluded}")
  target_include_directories(lockstep_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(lockstep_${name} PUBLIC ${PART_PUBLIC} PRIVATE ${PART_PRIVATE})
  list(TRANSFORM PART_PRECOMPILE REPLACE "(.+)" "<\\1>")
  lockstep_precompile(lockstep_${name} <recompiler/support/bytes.hpp> <recompiler/support/result.hpp> ${PART_PRECOMPILE})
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
  target_precompile_headers(${target} REUSE_FROM lockstep_test_headers)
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
if(PROJECT_IS_TOP_LEVEL OR LOCKSTEP_FUZZ)
  add_custom_target(fuzz_targets)
endif()
# lockstep_fuzz_target(<name> <library> <definition> <source>...)
function(lockstep_fuzz_target name library definition)
  if(NOT (PROJECT_IS_TOP_LEVEL OR LOCKSTEP_FUZZ))
    return()
  elseif(LOCKSTEP_FUZZ)
    add_executable(${name} ${ARGN})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzzers)
  else()
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  endif()
  target_link_libraries(${name} PRIVATE ${library})
  target_compile_definitions(${name} PRIVATE ${definition})
  add_dependencies(fuzz_targets ${name})
endfunction()

# lockstep_entry_targets(<library>): a libFuzzer target for each line of the current folder's entries/entries.inc.
function(lockstep_entry_targets library)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS entries/entries.inc)
  file(STRINGS entries/entries.inc entries REGEX "^[A-Z_]*ENTRY\\(")
  foreach(line ${entries})
    string(REGEX REPLACE ".*\\(([a-z0-9_]+)\\).*" "\\1" entry ${line})
    set(sources targets/entry.cpp)
    if(line MATCHES "^REQUEST_ENTRY")
      list(APPEND sources targets/request_mutator.cpp)
    elseif(NOT EXISTS ${PROJECT_SOURCE_DIR}/corpora/seeds/${entry})
      list(APPEND sources ${PROJECT_SOURCE_DIR}/fuzz/targets/choices_mutator.cpp)
    endif()
    lockstep_fuzz_target(fuzz_${entry} ${library} LOCKSTEP_ENTRY=${entry}_entry ${sources})
  endforeach()
endfunction()
