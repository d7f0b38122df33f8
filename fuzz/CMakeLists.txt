lockstep_part(fuzz EXCLUDE targets PUBLIC lockstep_oracles
              PRECOMPILE fuzz/choices.hpp oracles/case/any_case.hpp recompiler/rdna/instruction.hpp)
lockstep_optimise_lightly(entries/*.cpp glsl/*.cpp packs/*.cpp probing/*.cpp reduce/*.cpp)
if(LOCKSTEP_TESTS)
  find_package(rapidcheck REQUIRED)
  include(pairs/tests/example.cmake)
endif()
lockstep_tests(lockstep_fuzz rapidcheck)
lockstep_benchmarks(lockstep_fuzz)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pairs/pairs.inc)
file(STRINGS pairs/pairs.inc pairs REGEX "^PAIR\\(")
list(TRANSFORM pairs REPLACE "^PAIR\\(([a-z0-9_]+)\\).*" "\\1")
foreach(pair ${pairs})
  string(REPLACE "_" "-" name ${pair})
  lockstep_fuzz_target(fuzz_${pair} lockstep_fuzz LOCKSTEP_PAIR="${name}" targets/pair.cpp targets/choices_mutator.cpp)
endforeach()

lockstep_entry_targets(lockstep_fuzz)
