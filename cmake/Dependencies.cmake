if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "Lockstep's programs and libraries need Linux; docs/installing.md says what to do elsewhere. "
                      "For the adapter header and the checks alone, configure with -DLOCKSTEP_CHECKS_ONLY=ON.")
endif()

# LLVM and the Vulkan loader are not here: they are loaded when first needed.
find_package(fmt REQUIRED)
find_package(SPIRV-Headers REQUIRED)
find_package(SPIRV-Tools-opt REQUIRED)  # it links the core library, whose name differs between static and shared builds
find_package(tomlplusplus REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(Threads REQUIRED)

# Not in the system's folders unless the compiler looks there: /usr/include would hide the C library of a compiler that
# brings its own.
find_path(LOCKSTEP_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h NO_CMAKE_SYSTEM_PATH NO_SYSTEM_ENVIRONMENT_PATH
          PATHS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES} ENV VULKAN_SDK PATH_SUFFIXES include)
set(LOCKSTEP_HAS_VULKAN OFF)
if(LOCKSTEP_VULKAN AND LOCKSTEP_VULKAN_INCLUDE_DIR)
  set(LOCKSTEP_HAS_VULKAN ON)
elseif(LOCKSTEP_VULKAN)
  message(WARNING "vulkan/vulkan_core.h was not found, so `--on vulkan` and `devices` are left out. "
                  "Install libvulkan-dev (Arch: vulkan-headers), or accept this with -DLOCKSTEP_VULKAN=OFF.")
endif()

if(LOCKSTEP_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  include(GoogleTest)
  find_path(MPFR_INCLUDE_DIR mpfr.h REQUIRED)
  find_library(MPFR_LIBRARY mpfr REQUIRED)
endif()
if(LOCKSTEP_BENCHMARKS)
  find_package(benchmark REQUIRED)
endif()
