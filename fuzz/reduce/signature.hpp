#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fuzz/reduce/listing.hpp"
#include "oracles/verdict.hpp"

namespace lockstep::fuzz::shrink {

// What signatures call this opcode. Several spellings of one operation have the same name.
std::string operation_of(const rdna::OpcodeInfo& row);

std::set<std::string> modifiers_of(const rdna::Instruction& in);

// The kind of failure, and what is essential in the reduced code or in the diagnostic. `body` may be empty.
std::string signature_of(const Verdict& verdict, const Listing& body);

// From signatures back to the code of a failure, which must outlive this.
class Named {
 public:
  Named(const Listing& code, const Verdict& verdict);

  // The lines with the signature's operations and modifiers, which are none if it names only control flow. Nothing, if
  // the code lacks something that it names.
  [[nodiscard]] std::optional<std::vector<std::size_t>> lines(const std::string& signature) const;

 private:
  const Listing& code_;
  std::set<std::string> operations_;
  std::set<std::string> modifiers_;
  std::set<std::string> flow_;  // and other words that name no line
};

}  // namespace lockstep::fuzz::shrink
