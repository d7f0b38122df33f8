#pragma once

#include <string>

#include "recompiler/spirv/module.hpp"

namespace lockstep::lab {

// Reads anyone's module, of any stage: a binary in either byte order, or assembly text. Its form is checked, down to
// where blocks begin and end, but it is not validated. Errors name the file, and the word offset or the line.
Result<spirv::Module> load_spirv_file(const std::string& path);

// Whether its name ends in .spv or .spvasm, or it is a regular file that starts with SPIR-V's magic number.
bool is_spirv_file(const std::string& path);

}  // namespace lockstep::lab
