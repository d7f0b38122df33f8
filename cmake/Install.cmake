# What `cmake --install` writes, in three components. docs/installing.md has the layout.

set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/Lockstep)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/package/LockstepConfigVersion.cmake
                                 COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
string(REGEX MATCH "^[0-9]+" fmt_major "${fmt_VERSION}")
configure_file(cmake/LockstepConfig.cmake.in package/LockstepConfig.cmake @ONLY)

install(DIRECTORY include/lockstep TYPE INCLUDE COMPONENT checks)
install(TARGETS lockstep_checks lockstep_adapter EXPORT LockstepHeaders COMPONENT checks)
install(EXPORT LockstepHeaders NAMESPACE Lockstep:: DESTINATION ${package_folder} COMPONENT checks)
install(FILES ${PROJECT_BINARY_DIR}/package/LockstepConfig.cmake
              ${PROJECT_BINARY_DIR}/package/LockstepConfigVersion.cmake
        DESTINATION ${package_folder} COMPONENT checks)
# A subproject's CMAKE_INSTALL_DOCDIR is its parent's.
set(manual_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/lockstep)
install(FILES LICENSE DESTINATION ${manual_folder} RENAME copyright COMPONENT checks)
if(LOCKSTEP_CHECKS_ONLY)
  return()
endif()

set(programs lockstep lockstep-runner lockstep-adapter)
# Libraries from outside the system's folders, such as a conda environment's, must still be found.
set_target_properties(${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${programs} EXPORT LockstepPrograms COMPONENT programs)
install(EXPORT LockstepPrograms NAMESPACE Lockstep:: DESTINATION ${package_folder} COMPONENT programs)
# Not in CMAKE_INSTALL_DATADIR: the programs look beside their own folder, so that a prefix can be moved.
cmake_path(SET corpus_folder NORMALIZE ${CMAKE_INSTALL_BINDIR}/../share/lockstep)
install(DIRECTORY corpora/cases corpora/driver-bugs corpora/seeds DESTINATION ${corpus_folder} COMPONENT programs)
install(DIRECTORY docs DESTINATION ${manual_folder} COMPONENT programs)
install(FILES README.md LICENSE DESTINATION ${manual_folder} COMPONENT programs)

foreach(part recompiler gpu_exec oracles fuzz lab)
  install(TARGETS lockstep_${part} EXPORT LockstepLibraries COMPONENT libraries
          INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/lockstep)
  get_target_property(excluded lockstep_${part} LOCKSTEP_EXCLUDED_FOLDERS)
  list(APPEND excluded vulkan)  # the worker process's own, which would need Vulkan's headers
  list(TRANSFORM excluded REPLACE "(.+)" "PATTERN;\\1;EXCLUDE")
  install(DIRECTORY ${part} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/lockstep COMPONENT libraries
          FILES_MATCHING PATTERN *.hpp PATTERN *.inc ${excluded})
endforeach()
install(EXPORT LockstepLibraries NAMESPACE Lockstep:: DESTINATION ${package_folder} COMPONENT libraries)
