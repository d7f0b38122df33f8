#pragma once

#include "recompiler/request/request.hpp"
#include "recompiler/shader.hpp"

// Between requests and our own description of a shader.
namespace lockstep::request {

// A request for a desktop GPU, with the blocks that its stage needs. It has no memory yet.
Request fresh_request(const Shader& shader, Stage stage = Stage::Compute, std::uint32_t version = fresh_version);

// The shader of a compute request, with no regions and one workgroup. Other stages are Unsupported.
Result<Shader> to_shader(const Request& request);

// Also changes the copy of the code, where the request's memory has one.
void set_code(Request& request, Words code);

// A request without a mode has our default one.
FloatMode float_mode(const Request& request);
// Does nothing where the request has no place for a mode.
void set_float_mode(Request& request, const FloatMode& mode);

}  // namespace lockstep::request
