# A part is one top-level folder and one library. Files are found, not listed: a new one needs no edit here.

# lockstep_part(<name> [EXCLUDE <folder>...] [PUBLIC <library>...] [PRIVATE <library>...])
function(lockstep_part name)
  cmake_parse_arguments(PART "" "" "EXCLUDE;PUBLIC;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  foreach(folder tests ${PART_EXCLUDE})
    list(FILTER sources EXCLUDE REGEX "(^|/)${folder}/")
  endforeach()
  if(NOT sources)
    file(TOUCH ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
    set(sources ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
  endif()
  add_library(lockstep_${name} STATIC ${sources})
  target_include_directories(lockstep_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(lockstep_${name} PUBLIC ${PART_PUBLIC} PRIVATE ${PART_PRIVATE})
endfunction()

# lockstep_tests(<library>...): one program for each tests/ folder below the current one, named after its path.
# recompiler/ir/tests becomes recompiler_ir_tests. Tests run in the root of the source tree.
function(lockstep_tests)
  if(NOT LOCKSTEP_TESTS)
    return()
  endif()
  file(GLOB_RECURSE folders CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *_test.cpp)
  list(TRANSFORM folders REPLACE "/[^/]*$" "")
  list(REMOVE_DUPLICATES folders)
  foreach(folder ${folders})
    string(REPLACE "/" "_" target ${folder})
    file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
    add_executable(${target} ${sources})
    # Test code is cheap to run and dear to optimise.
    target_compile_options(${target} PRIVATE -O0)
    target_link_libraries(${target} PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
    set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
    gtest_discover_tests(${target} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_MODE PRE_TEST
                         DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES PROPERTIES TIMEOUT 900)
  endforeach()
endfunction()
