#pragma once

#include "oracles/subjects/subject.hpp"

namespace lockstep {

inline constexpr std::string_view adapter_prefix = "adapter:";

// An OutsideSubject that speaks the protocol of lockstep/adapter.hpp. The command is started once to see that it shakes
// hands, and then by each process that compiles with it, whenever that process has none running.
Result<std::unique_ptr<Subject>> open_adapter(std::string_view command);

// The name and revision from an adapter's handshake, as one printable line. Empty for any other subject.
std::string declared_version(const Subject& subject);

}  // namespace lockstep
