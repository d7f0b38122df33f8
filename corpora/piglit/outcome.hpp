#pragma once

#include <cstdint>
#include <string>

namespace lockstep::piglit {

// What became of one of piglit's tests.
struct Outcome {
  enum class Kind : std::uint8_t {
    Passed,
    Failed,
    Excusable,  // the test itself may be at fault, as when the host reports undefined behaviour
    Skipped,
  };

  Kind kind = Kind::Failed;
  std::string reason;
};

}  // namespace lockstep::piglit
