lockstep_part(oracles PUBLIC lockstep_gpu_exec PRIVATE tomlplusplus::tomlplusplus Threads::Threads)
lockstep_optimise_lightly(case/*.cpp subjects/*.cpp)
lockstep_benchmarks(lockstep_oracles)
lockstep_tests(lockstep_oracles nlohmann_json::nlohmann_json)
if(LOCKSTEP_TESTS)
  target_link_libraries(oracles_reference_tests PRIVATE SPIRV-Tools-opt)
  target_link_libraries(oracles_interpreter_tests PRIVATE ${MPFR_LIBRARY})
  target_include_directories(oracles_interpreter_tests SYSTEM PRIVATE ${MPFR_INCLUDE_DIR})
endif()

# Nothing reads errno or the exception flags after these loops, and keeping them would stop their vectorisation.
set_source_files_properties(machine/arithmetic/float_kernels.cpp machine/arithmetic/conversion_kernels.cpp
                            PROPERTIES COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math" SKIP_PRECOMPILE_HEADERS ON)
