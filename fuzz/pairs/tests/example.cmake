# Follows "A pair" in docs/extending.md: its three listings become a fault, a pair and the only line of a list of pairs,
# in a folder whose files are found before the project's own.
set(page ${PROJECT_SOURCE_DIR}/docs/extending.md)
set(faults ${PROJECT_SOURCE_DIR}/recompiler/faults.inc)
set(example ${CMAKE_CURRENT_BINARY_DIR}/example)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page} ${faults})

file(READ ${page} text)
string(FIND "${text}" "\n## A pair\n" start)
string(SUBSTRING "${text}" ${start} -1 text)
if(NOT text MATCHES "```cpp\n([^`]*)```[^;]*```cpp\n([^`]*)```.*```cpp\n([^`]*)```")
  message(FATAL_ERROR "${page} must end with a pair in three C++ listings")
endif()
set(fault_line "${CMAKE_MATCH_1}")
set(source "${CMAKE_MATCH_2}")
set(pair_line "${CMAKE_MATCH_3}")
file(READ ${faults} known_faults)
file(CONFIGURE OUTPUT ${example}/recompiler/faults.inc CONTENT "@known_faults@@fault_line@" @ONLY)
file(CONFIGURE OUTPUT ${example}/pair_from_docs.cpp CONTENT "@source@" @ONLY)
file(CONFIGURE OUTPUT ${example}/fuzz/pairs/pairs.inc CONTENT "@pair_line@" @ONLY)

add_executable(example_pair_tests ${example}/pair_from_docs.cpp pairs/pair.cpp pairs/tests/pairs_test.cpp)
target_include_directories(example_pair_tests BEFORE PRIVATE ${example})
lockstep_test_program(example_pair_tests lockstep_fuzz rapidcheck)
# Or the linter would read the two shared sources twice.
set_target_properties(example_pair_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
