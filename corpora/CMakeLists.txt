# Each OpenCL C kernel is also compiled as C++, in a namespace named after its file.
file(GLOB kernels CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} kernels/*.cl)
foreach(path ${kernels})
  cmake_path(GET path STEM name)
  string(APPEND kernel_sources "namespace ${name} {\n#include \"corpora/${path}\"\n}\n")
  string(APPEND kernel_rows "{\"${name}\", opencl::${name}::threads, opencl::${name}::probe},\n")
endforeach()
configure_file(cpu/kernel_table.cpp.in kernel_table.cpp @ONLY)

lockstep_part(corpora EXCLUDE piglit tool PUBLIC lockstep_oracles PRIVATE Threads::Threads)
target_sources(lockstep_corpora PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/kernel_table.cpp)
add_subdirectory(piglit)
lockstep_tests(lockstep_corpora lockstep_piglit)

add_executable(write_kernel_case tool/write_kernel_case.cpp)
target_link_libraries(write_kernel_case PRIVATE lockstep_corpora)
set_target_properties(write_kernel_case PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
