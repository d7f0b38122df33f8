#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "oracles/case/program_case.hpp"

// The kernels of corpora/kernels, compiled for the CPU. They say what the GPU's code must compute, and owe nothing to
// the interpreter or the recompiler.
namespace lockstep::corpora {

struct CpuKernel {
  std::string_view name;
  std::uint32_t threads = 0;
  void (*probe)(const std::uint32_t* in, std::uint32_t* out) = nullptr;
};

std::span<const CpuKernel> cpu_kernels();

// Runs one workgroup on a probe case's input, and gives the output region up to the last word that changed.
Expectation run_on_cpu(const CpuKernel& code, const Shader& shader, const InputSet& input);

// For the kernels, while they run.
std::uint32_t work_item_id();
void wait_for_workgroup();

}  // namespace lockstep::corpora
