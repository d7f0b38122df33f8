# Clang's source-based coverage of recompiler/, for ci/coverage.
if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  message(FATAL_ERROR "The coverage build needs clang: configure with CXX=clang++")
endif()

# Jobs are forks that never run exit handlers. So the counters are relocated into a file that all of them map, which
# %c in LLVM_PROFILE_FILE asks for, and are updated atomically.
set(instrumented -fprofile-instr-generate -fcoverage-mapping -fprofile-update=atomic
                 "SHELL:-mllvm -runtime-counter-relocation")
target_compile_options(lockstep_recompiler PRIVATE ${instrumented} -O1)
target_link_options(lockstep_recompiler INTERFACE -fprofile-instr-generate)
# It runs only in the build, but its lines count too.
target_compile_options(write_grammar_tables PRIVATE ${instrumented})
target_link_options(write_grammar_tables PRIVATE -fprofile-instr-generate)
