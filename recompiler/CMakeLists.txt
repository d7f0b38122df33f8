lockstep_part(recompiler EXCLUDE generator
              PUBLIC lockstep_checks fmt::fmt SPIRV-Headers::SPIRV-Headers
              PRIVATE SPIRV-Tools-opt ${CMAKE_DL_LIBS})
lockstep_benchmarks(lockstep_recompiler)
lockstep_tests(lockstep_recompiler)

# The tables of spirv/grammar.hpp come from the grammar files that are installed beside spirv.hpp11.
get_target_property(spirv_includes SPIRV-Headers::SPIRV-Headers INTERFACE_INCLUDE_DIRECTORIES)
find_path(LOCKSTEP_SPIRV_GRAMMAR_DIR spirv.core.grammar.json HINTS ${spirv_includes} PATH_SUFFIXES spirv/unified1 REQUIRED)
set(grammars ${LOCKSTEP_SPIRV_GRAMMAR_DIR}/spirv.core.grammar.json
             ${LOCKSTEP_SPIRV_GRAMMAR_DIR}/extinst.glsl.std.450.grammar.json)

add_executable(write_grammar_tables spirv/generator/write_grammar_tables.cpp)
target_compile_options(write_grammar_tables PRIVATE -O0 -fno-sanitize=all)
target_link_options(write_grammar_tables PRIVATE -fno-sanitize=all)
target_link_libraries(write_grammar_tables PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
set_target_properties(write_grammar_tables PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_custom_command(OUTPUT grammar_tables.cpp
                   COMMAND write_grammar_tables ${grammars} grammar_tables.cpp
                   DEPENDS write_grammar_tables ${grammars} VERBATIM)
target_sources(lockstep_recompiler PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/grammar_tables.cpp)
