#include "oracles/checks/compile_cost.hpp"

#include <cerrno>
#include <cstring>
#include <functional>

#include <pthread.h>
#include <sys/mman.h>

#include "oracles/checks/execute.hpp"

namespace lockstep {
namespace {

constexpr std::size_t stack_bytes = 2 << 20;  // a deeper recursion meets the guard, and is a crash
constexpr std::size_t guard_bytes = 64 << 10;
constexpr std::size_t spare_bytes = 16 << 10;
constexpr std::uint32_t s_endpgm = 0xbf810000;

// The scan reads what was the dead part of a stack.
[[gnu::no_sanitize_address]] std::size_t untouched_bytes(const std::uint64_t* stack) {
  std::size_t words = 0;
  while (words < stack_bytes / 8 && stack[words] == 0) ++words;
  return 8 * words;
}

// Runs the work on a stack of zeros, and sees how far down they were overwritten. This needs no help from the work.
Result<std::size_t> stack_used_by(std::function<void()> work) {
  void* const mapping = mmap(nullptr, guard_bytes + stack_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return environment_error("cannot map a stack: {}", std::strerror(errno));
  void* const stack = static_cast<char*>(mapping) + guard_bytes;
  const auto run = [](void* argument) -> void* {
    (*static_cast<std::function<void()>*>(argument))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_t thread{};
  int failure = mprotect(stack, stack_bytes, PROT_READ | PROT_WRITE) == 0 ? 0 : errno;
  if (failure == 0) failure = pthread_attr_setstack(&attributes, stack, stack_bytes);
  if (failure == 0) failure = pthread_create(&thread, &attributes, run, &work);
  if (failure == 0) failure = pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  const std::size_t used = failure == 0 ? stack_bytes - untouched_bytes(static_cast<std::uint64_t*>(stack)) : 0;
  munmap(mapping, guard_bytes + stack_bytes);
  if (failure != 0) return environment_error("cannot start a thread: {}", std::strerror(failure));
  return used;
}

}  // namespace

Verdict check_compile_cost(const Shader& shader, CompileOptions options) {
  options.bounds_work = true;
  options.opt = OptLevel::None;  // SPIRV-Tools recurses
  std::optional<Error> error;
  const auto measure = [&](const Shader& which) {
    return stack_used_by([&] {
      if (const auto compiled = compile(which, options); !compiled) error = compiled.error();
    });
  };
  // Frames differ between compilers and under sanitizers, so the bound is relative.
  const Result<std::size_t> least = measure({.code = {s_endpgm}, .launch = shader.launch, .regions = shader.regions});
  const Result<std::size_t> used = measure(shader);
  if (!least || !used) return Verdict::inconclusive((least ? used : least).error().message);
  if (error) return verdict_of_refusal(shader, *error);
  if (*used <= 2 * *least + spare_bytes) return Verdict::agree();
  return Verdict::mismatch("compile-stack", fmt::format("{} code words took {} bytes of stack, and an empty program {}",
                                                        shader.code.size(), *used, *least));
}

}  // namespace lockstep
