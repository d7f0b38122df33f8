#pragma once

#include <cstdint>
#include <vector>

#include "recompiler/ir/value.hpp"

namespace lockstep::reference {

// The old form of ir::replace_all_uses, with the same result. It takes the last use each time, and each removal
// searches from the front, so it is quadratic. If an allocation fails, it stops part-way. No fault reaches it.
void replace_all_uses(ir::Value& source, ir::Value* replacement, Fault ignored);

// A model of the old layout of ir::Value, which kept a list of users beside the list of uses.
class TwoListValue {
 public:
  struct Use {
    TwoListValue* user;
    std::uint32_t operand;

    bool operator==(const Use&) const = default;
  };

  [[nodiscard]] const std::vector<TwoListValue*>& operands() const { return operands_; }
  [[nodiscard]] const std::vector<Use>& uses() const { return uses_; }
  [[nodiscard]] const std::vector<TwoListValue*>& users() const { return users_; }

  void add_operand(TwoListValue* value);
  // The old operand loses that exact use, but the first entry for this user: the two lists can end in different orders.
  void set_operand(std::uint32_t index, TwoListValue* value);
  void drop_operands();
  void replace_all_uses(TwoListValue* replacement);

 private:
  std::vector<TwoListValue*> operands_;
  std::vector<Use> uses_;
  std::vector<TwoListValue*> users_;
};

}  // namespace lockstep::reference
