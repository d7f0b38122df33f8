# Headers for other trees, which need the standard library alone.
function(lockstep_header_library name standard)
  add_library(lockstep_${name} INTERFACE)
  add_library(Lockstep::${name} ALIAS lockstep_${name})
  set_target_properties(lockstep_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(lockstep_${name} INTERFACE cxx_std_${standard})
  target_include_directories(lockstep_${name} INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>
                                                        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endfunction()

lockstep_header_library(checks 20)
lockstep_header_library(adapter 17)
