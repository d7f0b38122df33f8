#pragma once

#include <array>

#include "lab/equiv/effects.hpp"
#include "lab/equiv/input_file.hpp"

namespace lockstep::equiv {

using Modules = std::array<const spirv::Module*, 2>;

// One entry point of both modules, loaded under one setting.
struct ModulePair {
  Setting setting;
  std::array<machine::Shader, 2> shaders;

  // An error starts with the side that it is about.
  static Result<ModulePair> load(const Modules& modules, Setting setting);

  Runs run(machine::World& world, std::uint64_t fuel) {
    return {shaders[0].run(world, fuel), shaders[1].run(world, fuel)};
  }
};

}  // namespace lockstep::equiv
