#pragma once

namespace lockstep {

// While one of these lives, this thread's allocations are neither numbered nor made to fail (allocation_failure.hpp).
// It marks calls into libraries that leak or crash when an allocation throws inside them.
class ForeignCode {
 public:
  ForeignCode() { ++depth_; }
  ForeignCode(const ForeignCode&) = delete;
  ForeignCode& operator=(const ForeignCode&) = delete;
  ~ForeignCode() { --depth_; }

  static bool is_running() { return depth_ != 0; }

 private:
  static constinit inline thread_local unsigned depth_ = 0;
};

}  // namespace lockstep
