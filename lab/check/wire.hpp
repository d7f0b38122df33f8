#pragma once

#include <string>
#include <vector>

#include "lab/check/batch.hpp"

// How a job process hands its judgements to its parent. Both are the same program, so the bytes need no version.
namespace lockstep::lab {

struct JobReply {
  std::string device;
  std::vector<Judgement> judgements;
  std::string subject_version;
};

Bytes pack(const JobReply& reply);
JobReply unpack(const Bytes& bytes);

}  // namespace lockstep::lab
