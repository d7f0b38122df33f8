#include <cstdio>

#include <lockstep/allocation_hooks.hpp>

#include "flow_graph.hpp"

int main() {
  const auto right = lockstep::checks::check_dominators<outside::Traits<outside::Flaw::None>>(100);
  const auto wrong = lockstep::checks::check_dominators<outside::Traits<outside::Flaw::KeepsMarksAfterFailure>>(100);
  std::printf("right: %s\nwrong: %s\n", right.explanation.c_str(), wrong.explanation.c_str());
  return right.passed() && !wrong.passed() ? 0 : 1;
}
