lockstep_part(gpu_exec PUBLIC lockstep_recompiler PRIVATE ${CMAKE_DL_LIBS})
lockstep_benchmarks(lockstep_gpu_exec)
lockstep_tests(lockstep_gpu_exec)
