#pragma once

#include "fuzz/choices.hpp"
#include "recompiler/request/request.hpp"

namespace lockstep::fuzz {

// The code of a graphics shader, and what a request must say about it.
struct GraphicsCode {
  Words words;
  std::uint32_t user_data_base = 0;
  Words user_data;

  // Of a fragment shader.
  std::uint32_t attributes = 0;
  std::uint32_t colour_targets = 0;
  bool packs_colours = false;  // as halves
  bool exports_depth = false;
  bool kills = false;
};

GraphicsCode generate_graphics_code(Choices& choices, request::Stage stage, std::uint32_t wave_size);

}  // namespace lockstep::fuzz
