#pragma once

#include "fuzz/entries/entries.hpp"

namespace lockstep::lab {

#define ENTRY(name) fuzz::EntryResult name##_entry(fuzz::Input bytes);
#include "lab/entries/entries.inc"
#undef ENTRY

}  // namespace lockstep::lab
