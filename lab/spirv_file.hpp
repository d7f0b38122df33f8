#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "recompiler/spirv/module.hpp"
#include "recompiler/support/input_file.hpp"

namespace lockstep::lab {

// Reads anyone's module, of any stage: a binary in either byte order, or assembly text. Its form is checked, down to
// where blocks begin and end, but it is not validated. Errors name the file, and the word offset or the line.
Result<spirv::Module> load_spirv_file(const std::string& path);
Result<spirv::Module> load_spirv_file(InputFile file);

// By the ending of its name, .spv or .spvasm, or else by how it starts.
bool is_spirv_file(const InputFile& file);

// The words of a module in any of those forms, with nothing checked.
Result<Words> spirv_words_of(std::span<const std::uint8_t> file);

}  // namespace lockstep::lab
