#pragma once

#include <lockstep/adapter.hpp>

#include "oracles/subjects/outside_subject.hpp"

namespace lockstep {

// Checks a manifest, and lays guest memory out in buffers. Every binding and every region of the result lies within its
// buffer. The error is Misbehaviour::BadManifest, or Unsupported for views that are right but too wide to back.
Result<OutsideModule> module_of(adapter::Manifest manifest, const Shader& shader);

}  // namespace lockstep
