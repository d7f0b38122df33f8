cmake_minimum_required(VERSION 3.22)
project(Outside LANGUAGES CXX)

find_package(Lockstep 0.1 REQUIRED)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_executable(outside main.cpp)
target_link_libraries(outside PRIVATE Lockstep::checks)
