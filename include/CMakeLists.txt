# Checks that a contributor runs on the algorithms in their own tree: headers that need the standard library alone.
add_library(lockstep_checks INTERFACE)
add_library(Lockstep::checks ALIAS lockstep_checks)
set_target_properties(lockstep_checks PROPERTIES EXPORT_NAME checks)
target_compile_features(lockstep_checks INTERFACE cxx_std_20)

include(GNUInstallDirs)
target_include_directories(lockstep_checks INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
                                                     $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(LockstepConfigVersion.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)

set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/Lockstep)
install(DIRECTORY lockstep TYPE INCLUDE COMPONENT checks)
install(TARGETS lockstep_checks EXPORT LockstepConfig COMPONENT checks)
install(EXPORT LockstepConfig NAMESPACE Lockstep:: DESTINATION ${package_folder} COMPONENT checks)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/LockstepConfigVersion.cmake DESTINATION ${package_folder} COMPONENT checks)
