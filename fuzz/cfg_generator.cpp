#include "fuzz/cfg_generator.hpp"

#include "lockstep/random_cfg.hpp"

namespace lockstep::fuzz {

CfgCase generate_cfg(Choices& choices) { return {.graph = {checks::random_cfg(choices)}}; }

}  // namespace lockstep::fuzz
