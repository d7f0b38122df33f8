#include "fuzz/module_generator.hpp"

#include <gtest/gtest.h>

#include "oracles/checks/same_behaviour.hpp"
#include "oracles/machine/machine.hpp"

namespace lockstep::fuzz {
namespace {

TEST(ModuleGenerator, ModulesAreValidDefinedAndObserved) {
  const auto host = *machine::open_machine({});
  for (std::uint64_t index = 0; index < 200; ++index) {
    Choices choices = Choices::for_case(1, index);
    const ModuleCase test = generate_module(choices);
    const Verdict verdict = check_same_behaviour(test, test.module, *host);
    EXPECT_TRUE(verdict.agrees()) << index << ": " << verdict.explanation;
  }
}

}  // namespace
}  // namespace lockstep::fuzz
