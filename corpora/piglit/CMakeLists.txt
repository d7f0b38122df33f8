lockstep_part(piglit EXCLUDE tool PUBLIC lockstep_lab)

add_executable(lockstep-piglit-glsl tool/glsl_main.cpp)
target_link_libraries(lockstep-piglit-glsl PRIVATE lockstep_piglit)
