lockstep_part(recompiler PUBLIC fmt::fmt PRIVATE SPIRV-Tools-opt SPIRV-Tools-static ${CMAKE_DL_LIBS})
lockstep_tests(lockstep_recompiler)
