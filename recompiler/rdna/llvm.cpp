// LLVM is loaded on first use and never linked: most runs do not need it, and it costs 26 ms and 49 MiB. Its assembler
// trusts its input. Text can make it recurse without bound, repeat for hours, read files or abort, and odd words can
// crash its printer. So each job runs in a forked copy of this process, under limits, which costs a few milliseconds.
#include "recompiler/rdna/llvm.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdlib>
#include <functional>

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lockstep/foreign_code.hpp"

namespace lockstep::rdna::llvm {
namespace {

constexpr int oldest_major = 19;
constexpr int newest_major = 40;
constexpr const char* triple = "amdgcn-unknown-unknown";
constexpr const char* processor = "gfx1013";

const char* features(unsigned wave_size) { return wave_size == 64 ? "+wavefrontsize64" : "+wavefrontsize32"; }

void* open_newest_library() {
  for (int major = newest_major; major >= oldest_major; --major) {
    for (const std::string& name : {fmt::format("libLLVM.so.{}.1", major), fmt::format("libLLVM-{}.so", major)}) {
      if (void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) return handle;
    }
  }
  return nullptr;
}

// The part of LLVM's C interface that we call. Its objects are all opaque pointers.
class Api {
  template <class Function>
  Function* find(const char* name) {
    void* symbol = handle_ == nullptr ? nullptr : dlsym(handle_, name);
    complete_ = complete_ && symbol != nullptr;
    return reinterpret_cast<Function*>(symbol);
  }

  void* handle_ = open_newest_library();
  bool complete_ = true;

 public:
  Api() {
    for (const char* part : {"TargetInfo", "Target", "TargetMC", "AsmParser", "AsmPrinter", "Disassembler"}) {
      if (auto* initialize = find<void()>(fmt::format("LLVMInitializeAMDGPU{}", part).c_str())) initialize();
    }
  }

  [[nodiscard]] bool complete() const { return complete_; }

  using Text = const char*;
  using DiagnosticHandler = void(void*, void*);
#define LLVM_FUNCTION(name, ...) std::add_pointer_t<__VA_ARGS__> name = find<__VA_ARGS__>("LLVM" #name)
  LLVM_FUNCTION(GetVersion, void(unsigned*, unsigned*, unsigned*));
  LLVM_FUNCTION(GetTargetFromTriple, int(Text, void**, char**));
  LLVM_FUNCTION(CreateTargetMachine, void*(void*, Text, Text, Text, int, int, int));
  LLVM_FUNCTION(ContextCreate, void*());
  LLVM_FUNCTION(ContextSetDiagnosticHandler, void(void*, DiagnosticHandler*, void*));
  LLVM_FUNCTION(GetDiagInfoDescription, char*(void*));
  LLVM_FUNCTION(GetDiagInfoSeverity, int(void*));
  LLVM_FUNCTION(ModuleCreateWithNameInContext, void*(Text, void*));
  LLVM_FUNCTION(SetTarget, void(void*, Text));
  LLVM_FUNCTION(SetModuleInlineAsm2, void(void*, Text, std::size_t));
  LLVM_FUNCTION(TargetMachineEmitToMemoryBuffer, int(void*, void*, int, char**, void**));
  LLVM_FUNCTION(GetBufferStart, Text(void*));
  LLVM_FUNCTION(GetBufferSize, std::size_t(void*));
  LLVM_FUNCTION(CreateDisasmCPUFeatures, void*(Text, Text, Text, void*, int, void*, void*));
  LLVM_FUNCTION(DisasmInstruction, std::size_t(void*, const void*, std::uint64_t, std::uint64_t, char*, std::size_t));
#undef LLVM_FUNCTION
};

Result<const Api*> load_api() {
  const ForeignCode initializers;
  static const Api api;
  if (api.complete()) return &api;
  return environment_error(
      "assembly text needs libLLVM {} or later with the AMDGPU target; install libllvm{} (Arch: llvm-libs)",
      oldest_major, oldest_major);
}

// The child answers in records, so that those before a crash still count.
enum class Tag : std::uint8_t { Error, Note, Object, Text };

struct Record {
  Tag tag;
  std::string data;
};

constexpr std::size_t record_header = 1 + sizeof(std::size_t);

void send(int pipe, Tag tag, std::string_view data) {
  Bytes record(record_header + data.size());
  store(record, 0, tag);
  store(record, 1, data.size());
  std::ranges::copy(data, record.begin() + record_header);
  for (std::size_t done = 0; done < record.size();) {
    const ssize_t count = write(pipe, record.data() + done, record.size() - done);
    if (count < 0 && errno != EINTR) _exit(1);
    if (count > 0) done += static_cast<std::size_t>(count);
  }
}

std::vector<Record> receive(int pipe) {
  Bytes bytes;
  std::array<std::uint8_t, 16384> block{};
  for (ssize_t count = 0; (count = read(pipe, block.data(), block.size())) != 0;) {
    if (count < 0 && errno != EINTR) break;
    if (count > 0) bytes.insert(bytes.end(), block.begin(), block.begin() + count);
  }
  std::vector<Record> records;
  for (std::size_t at = 0; bytes.size() - at >= record_header;) {
    const auto size = load<std::size_t>(bytes, at + 1);
    if (size > bytes.size() - at - record_header) break;
    const char* data = reinterpret_cast<const char*>(bytes.data()) + at + record_header;
    records.push_back({load<Tag>(bytes, at), std::string(data, size)});
    at += record_header + size;
  }
  return records;
}

rlim_t mapped_bytes() {
  std::array<char, 32> text{};
  const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  if (file < 0 || read(file, text.data(), text.size() - 1) <= 0) return 0;
  return std::strtoull(text.data(), nullptr, 10) * static_cast<rlim_t>(sysconf(_SC_PAGESIZE));
}

// For a child that is stuck without using the CPU. Ticks are counted, because those of a pause (Ctrl-Z) arrive as one.
void leave_after(unsigned seconds) {
  static volatile std::sig_atomic_t ticks_left = 0;
  ticks_left = static_cast<std::sig_atomic_t>(seconds);
  std::signal(SIGALRM, [](int) {
    ticks_left = ticks_left - 1;
    if (ticks_left == 0) _exit(1);
  });
  const itimerval each_second{.it_interval = {.tv_sec = 1}, .it_value = {.tv_sec = 1}};
  setitimer(ITIMER_REAL, &each_second, nullptr);
}

// The allowance grows with the input, so that only text that multiplies itself reaches it.
void confine_child(std::size_t input_bytes) {
  const auto limit = [](auto resource, rlim_t most) {
    const rlimit both{most, most};
    setrlimit(resource, &both);
  };
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_DUMPABLE, 0);
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) std::signal(number, SIG_DFL);
  std::atexit([] { _exit(1); });  // should LLVM call exit(), the parent's destructors and buffers must stay untouched
  const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);
  const auto seconds = static_cast<unsigned>(5 + input_bytes / 200'000);
  limit(RLIMIT_CPU, seconds);
  leave_after(10 * seconds);
  if (const rlim_t mapped = mapped_bytes(); mapped != 0) limit(RLIMIT_AS, mapped + (256 << 20) + 32 * input_bytes);
  limit(RLIMIT_NOFILE, 0);  // a case must not pull in the user's files with .include or .incbin
}

struct Child {
  pid_t id;
  int pipe;

  Child(pid_t child_id, int read_end) : id(child_id), pipe(read_end) {}
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    close(pipe);
    while (id > 0 && waitpid(id, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
};

// The job gets the pipe to answer on. It frees nothing, since its process ends with it.
Result<std::vector<Record>> run_confined(std::size_t input_bytes, const std::function<void(int)>& job) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return environment_error("cannot open a pipe to LLVM: too many open files");
  const pid_t id = fork();
  if (id == 0) {
    close(ends[0]);
    try {
      const ForeignCode llvm;
      confine_child(input_bytes);
      job(ends[1]);
    } catch (...) {
      _exit(1);
    }
    _exit(0);
  }
  close(ends[1]);
  const Child child(id, ends[0]);
  if (id < 0) return environment_error("cannot start a process for LLVM: out of memory or processes");
  return receive(child.pipe);
}

void assemble_in_child(const Api& api, const std::string& text, unsigned wave_size, int pipe) {
  struct Listener {
    const Api& api;
    int pipe;
    std::size_t bytes_left;
  } listener{api, pipe, 65536 + 16 * text.size()};
  const auto on_diagnostic = [](void* diagnostic, void* context) {
    constexpr int error = 0;
    constexpr int note = 3;
    auto& to = *static_cast<Listener*>(context);
    const int severity = to.api.GetDiagInfoSeverity(diagnostic);
    if (severity != error && severity != note) return;
    const std::string_view description = to.api.GetDiagInfoDescription(diagnostic);
    send(to.pipe, severity == error ? Tag::Error : Tag::Note, description);
    if (description.size() >= to.bytes_left) _exit(0);
    to.bytes_left -= description.size();
  };

  void* target = nullptr;
  char* message = nullptr;
  if (api.GetTargetFromTriple(triple, &target, &message) != 0) return;
  void* machine = api.CreateTargetMachine(target, triple, processor, features(wave_size), 0, 0, 0);
  void* context = api.ContextCreate();
  api.ContextSetDiagnosticHandler(context, on_diagnostic, &listener);
  // The C interface has no assembler as such, but it compiles a module that is nothing but inline assembly.
  void* module = api.ModuleCreateWithNameInContext("", context);
  api.SetTarget(module, triple);
  api.SetModuleInlineAsm2(module, text.data(), text.size());
  constexpr int object_file = 1;
  void* object = nullptr;
  if (api.TargetMachineEmitToMemoryBuffer(machine, module, object_file, &message, &object) != 0) return;
  send(pipe, Tag::Object, {api.GetBufferStart(object), api.GetBufferSize(object)});
}

// The first line reads "<buffer>:line:column: message". Lines of any other buffer are those of a macro's expansion.
Diagnostic parse_diagnostic(std::string_view text) {
  constexpr std::string_view source = "<inline asm>:";
  text = text.substr(0, text.find('\n'));
  Diagnostic diagnostic;
  if (text.starts_with(source))
    std::from_chars(text.data() + source.size(), text.data() + text.size(), diagnostic.line);
  if (const auto end = text.find(": "); text.starts_with('<') && end != std::string_view::npos) {
    text.remove_prefix(end + 2);
  }
  diagnostic.message = text.substr(0, 300);
  return diagnostic;
}

void disassemble_in_child(const Api& api, std::span<const std::span<const std::uint32_t>> instructions,
                          unsigned wave_size, int pipe) {
  void* context = api.CreateDisasmCPUFeatures(triple, processor, features(wave_size), nullptr, 0, nullptr, nullptr);
  std::array<char, 512> buffer{};
  for (const auto words : instructions) {
    const auto size = api.DisasmInstruction(context, words.data(), words.size_bytes(), 0, buffer.data(), buffer.size());
    std::string_view text = size == words.size_bytes() ? buffer.data() : "";
    text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
    send(pipe, Tag::Text, text.substr(0, text.find_last_not_of(' ') + 1));
  }
}

}  // namespace

Result<Assembled> assemble(const std::string& text, unsigned wave_size) {
  LOCKSTEP_ASSIGN(const Api* api, load_api());
  LOCKSTEP_ASSIGN(const auto records,
                  run_confined(text.size(), [&](int pipe) { assemble_in_child(*api, text, wave_size, pipe); }));
  Assembled result;
  for (const Record& record : records) {
    if (record.tag == Tag::Error) result.errors.push_back(parse_diagnostic(record.data));
    if (record.tag == Tag::Object && result.errors.empty())
      result.object.assign(record.data.begin(), record.data.end());
    if (record.tag == Tag::Note && !result.errors.empty() && result.errors.back().line == 0) {
      result.errors.back().line = parse_diagnostic(record.data).line;
    }
  }
  if (result.errors.empty() && result.object.empty()) {
    result.errors.push_back({0, "the assembler gave up on this text: it expands or nests beyond the limits"});
  }
  return result;
}

Result<std::vector<std::string>> disassemble(std::span<const std::span<const std::uint32_t>> instructions,
                                             unsigned wave_size) {
  LOCKSTEP_ASSIGN(const Api* api, load_api());
  std::vector<std::string> texts;
  while (texts.size() < instructions.size()) {
    const auto rest = instructions.subspan(texts.size());
    LOCKSTEP_ASSIGN(auto records, run_confined(rest.size_bytes(),
                                               [&](int pipe) { disassemble_in_child(*api, rest, wave_size, pipe); }));
    for (Record& record : records) texts.push_back(std::move(record.data));
    if (records.size() < rest.size()) texts.emplace_back();  // LLVM died on this one
  }
  return texts;
}

Result<std::string> version() {
  LOCKSTEP_ASSIGN(const Api* api, load_api());
  unsigned major = 0;
  unsigned minor = 0;
  unsigned patch = 0;
  api->GetVersion(&major, &minor, &patch);
  return fmt::format("{}.{}.{}", major, minor, patch);
}

}  // namespace lockstep::rdna::llvm
