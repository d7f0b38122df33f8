lockstep_part(lab EXCLUDE cli targets PUBLIC lockstep_fuzz nlohmann_json::nlohmann_json PRIVATE OpenSSL::Crypto
              PRECOMPILE fmt/ranges.h nlohmann/json.hpp oracles/case/any_case.hpp oracles/subjects/subject.hpp
                         oracles/interpreter/interpreter.hpp oracles/verdict.hpp)
lockstep_optimise_lightly(*.cpp campaign/*.cpp check/*.cpp check_job/*.cpp cli/*.cpp compare/*.cpp controls/*.cpp
                          ctest/*.cpp entries/*.cpp export/*.cpp inspect/*.cpp packs/*.cpp reduce/*.cpp replay/*.cpp
                          report/*.cpp rows/*.cpp)
set_source_files_properties(provenance.cpp PROPERTIES COMPILE_DEFINITIONS LOCKSTEP_VERSION="${PROJECT_VERSION}")

# An export says what each opcode's truth rests on, in the words of the manual's table.
set(opcode_page ${PROJECT_SOURCE_DIR}/docs/opcodes.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${opcode_page})
file(STRINGS ${opcode_page} evidence REGEX "^\\| [^|]+ \\| (hardware rows|MPFR|compiled kernels)[^|]* \\| ")
list(JOIN evidence "\",\n\"" evidence)
file(CONFIGURE OUTPUT opcode_evidence.inc CONTENT "\"${evidence}\",\n" @ONLY)
set_source_files_properties(export/rules.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
list(FILTER cli_sources EXCLUDE REGEX "/(runner|adapter)_main.cpp$")
add_executable(lockstep ${cli_sources})
target_link_libraries(lockstep PRIVATE lockstep_lab CLI11::CLI11)
# Parsing arguments takes no time to speak of, and optimising the parser takes long.
set_source_files_properties(cli/dispatch.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
lockstep_precompile(lockstep)

add_executable(lockstep-runner cli/runner_main.cpp)
target_link_libraries(lockstep-runner PRIVATE lockstep_lab)

add_executable(lockstep-adapter cli/adapter_main.cpp)
target_link_libraries(lockstep-adapter PRIVATE lockstep_oracles)
target_compile_definitions(lockstep-adapter PRIVATE LOCKSTEP_VERSION="${PROJECT_VERSION}")

foreach(program lockstep lockstep-runner lockstep-adapter)
  add_executable(Lockstep::${program} ALIAS ${program})
endforeach()

# The programs find the corpus relative to themselves, in the build tree as when installed.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/lockstep)
file(REAL_PATH ${PROJECT_BINARY_DIR}/share/lockstep shared_folder)
file(REAL_PATH ${PROJECT_SOURCE_DIR}/corpora/cases corpus)
file(RELATIVE_PATH corpus ${shared_folder} ${corpus})
file(CREATE_LINK ${corpus} ${PROJECT_BINARY_DIR}/share/lockstep/cases SYMBOLIC)

lockstep_entry_targets(lockstep_lab)
lockstep_benchmarks(lockstep_lab)
if(TARGET lab_equiv_benchmarks)
  target_sources(lab_equiv_benchmarks PRIVATE equiv/tests/mutants.cpp)
endif()
lockstep_tests(lockstep_lab nlohmann_json::nlohmann_json)
if(TARGET lab_cli_tests)
  add_dependencies(lab_cli_tests lockstep lockstep-runner lockstep-adapter)
  add_dependencies(lab_packs_tests lockstep lockstep-runner)
endif()
