#include "corpora/cpu/kernels.hpp"

#include <barrier>
#include <thread>

#include "oracles/case/probe.hpp"

namespace lockstep::corpora {
namespace {

struct WorkItem {
  std::uint32_t id = 0;
  std::barrier<>* workgroup = nullptr;
};

// OpenCL's built-in functions take no argument that could carry this.
thread_local WorkItem this_work_item;

void run_workgroup(const CpuKernel& code, const Words& in, Words& out) {
  std::barrier<> workgroup(code.threads);
  std::vector<std::jthread> threads;
  for (std::uint32_t id = 0; id < code.threads; ++id) {
    threads.emplace_back([&, id] {
      this_work_item = {id, &workgroup};
      code.probe(in.data(), out.data());
    });
  }
}

}  // namespace

Expectation run_on_cpu(const CpuKernel& code, const Shader& shader, const InputSet& input) {
  const Memory memory = initial_memory(shader, input);
  const Words before = to_words(memory[probe_output_region]);
  Words after = before;
  run_workgroup(code, to_words(memory[probe_input_region]), after);
  while (!after.empty() && after.back() == before[after.size() - 1]) after.pop_back();
  return {.region = probe_output_region, .words = std::move(after)};
}

std::uint32_t work_item_id() { return this_work_item.id; }

void wait_for_workgroup() { this_work_item.workgroup->arrive_and_wait(); }

}  // namespace lockstep::corpora
