# A project that uses Lockstep: an installed one, or with -DLOCKSTEP_URL=... one that it fetches. ci/install tries both.
cmake_minimum_required(VERSION 3.22)
project(Outside LANGUAGES CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(LOCKSTEP_URL)
  include(FetchContent)
  FetchContent_Declare(Lockstep GIT_REPOSITORY ${LOCKSTEP_URL} GIT_TAG main)
  FetchContent_MakeAvailable(Lockstep)
else()
  find_package(Lockstep 0.1 REQUIRED COMPONENTS lab adapter)
endif()

add_executable(judge judge.cpp)
target_link_libraries(judge PRIVATE Lockstep::lab)

add_executable(refusing_adapter refusing_adapter.cpp)
target_link_libraries(refusing_adapter PRIVATE Lockstep::adapter)
