#pragma once

#include <string>
#include <vector>

#include "lab/campaign/triage.hpp"

// Does a failure show anything that the findings so far do not? That costs one or two checks, where a reduction costs
// hundreds: the instructions that their signatures name are blanked, and the program is run again.
namespace lockstep::lab {

struct Suspects {
  std::vector<std::string> alike;   // signatures of the failure's check and kind, the likeliest first
  std::vector<std::string> others;  // of other kinds
  // So many programs have these operations that they may be part of the frame, without which nothing fails.
  std::vector<std::string> common;
};

struct Sifted {
  enum class Standing : std::uint8_t {
    Explained,    // it passes without what the suspect names, or has the suspect's own diagnostic
    Doubtful,     // the suspect fits, but that could not be put to the test
    Unexplained,  // no finding fits what still fails
  };

  Standing standing = Standing::Unexplained;
  std::string suspect;    // a signature, unless it is unexplained
  std::string case_file;  // if not empty, the case with blanks, which still fails and is the one to reduce
};

Sifted sift(const Failure& failure, const Suspects& suspects, Workbench& workbench);

// For a failure that has no program, or kills whoever runs it.
Sifted unsifted(const Suspects& suspects);

}  // namespace lockstep::lab
