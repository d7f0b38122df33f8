lockstep_part(piglit EXCLUDE tool PUBLIC lockstep_lab)

add_executable(lockstep-piglit-glsl tool/glsl_main.cpp)
target_link_libraries(lockstep-piglit-glsl PRIVATE lockstep_piglit)

add_executable(lockstep-piglit-opencl tool/opencl_main.cpp)
target_link_libraries(lockstep-piglit-opencl PRIVATE lockstep_piglit)
