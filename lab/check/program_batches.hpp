#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "lab/check/batch.hpp"
#include "oracles/case/program_case.hpp"
#include "recompiler/rdna/opcode.hpp"

namespace lockstep::lab {

struct Probed;

// The user's, or else that of the program's finding, or else the host's.
Result<Target> target_for(const ProgramCase& program, const Bench& bench);

// `source` starts the rows' names.
Batch stored_programs(const std::string& source, const std::vector<std::string>& files, std::vector<ProgramCase> cases);

// Each of these costs as much as all the rest of a check on the machine, so a long run gives them a seeded sample.
struct Extras {
  bool validate = true;       // with spirv-val; modules of outside subjects, and those that misbehave, always are
  bool compare_bytes = true;  // with the reference algorithms
};

// The programs that `make` gives for each index. The caller sets `replay`.
Batch made_programs(const std::string& source, const std::function<std::string(std::uint64_t index)>& name,
                    const std::function<ProgramCase(std::uint64_t index)>& make, std::uint64_t first,
                    std::uint64_t count, Extras always);

// Addresses and assembly text.
std::string program_listing(const Shader& shader);

// Every program gets `always`, and the sample gets both.
Batch generated_programs(const std::shared_ptr<const Probed>& probed, std::uint64_t seed, std::uint64_t first,
                         std::uint64_t count, Extras always);

// The opcodes in turn, round after round. A sweep depends only on the seed, its opcode, its round and what was
// learned. With none named, a round has those that the subject accepts, and a few of the others in turn.
std::uint64_t sweeps_in_round(const Probed& probed, const std::vector<rdna::Opcode>& named);
Batch generated_sweeps(const std::shared_ptr<const Probed>& probed, const std::vector<rdna::Opcode>& named,
                       std::uint64_t seed, std::uint64_t first, std::uint64_t count, Extras always);

}  // namespace lockstep::lab
