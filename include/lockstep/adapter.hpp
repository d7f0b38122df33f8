// Connects a recompiler to Lockstep, as `--subject adapter:COMMAND`. Copy this file or install it; it is under the MIT
// licence, and needs only C++17 and the C runtime. docs/adapters.md is the guide.
//
//   int main() { return lockstep::adapter::serve({"name", "revision"}, [](const Request& request) -> Answer {...}); }
//
// The protocol. A frame is three little-endian u32 (magic, kind, length) and that many bytes, which hold the message's
// fields in the order of its transfer(). A bool or an enum is a u32; a string or a vector is a u32 count and then the
// elements. The lab sends a Greeting and gets a Hello; after that, each Request gets one Answer.
//
// A version's layout never changes. The handshake picks the newest that both sides know, and bytes that follow the
// known fields of a Greeting or a Hello are ignored, so that later versions can add to them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <fcntl.h>
#ifdef _WIN32
#include <basetsd.h>
#include <io.h>
// As <windows.h> has them, whose macros would reach the recompiler's own code.
extern "C" __declspec(dllimport) void* __stdcall VirtualAlloc(void*, SIZE_T, unsigned long, unsigned long);
extern "C" __declspec(dllimport) int __stdcall VirtualFree(void*, SIZE_T, unsigned long);
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace lockstep::adapter {

inline constexpr std::uint32_t protocol_version = 1;

using Bytes = std::vector<std::uint8_t>;
using Words = std::vector<std::uint32_t>;

struct Greeting {
  std::uint32_t newest_version = protocol_version;
};

// What the recompiler is. A program beyond what it declares here counts as unsupported, and is not sent.
struct Hello {
  std::string name;
  std::string revision;
  bool reads_memory = false;  // requests then hold the contents of memory, and each input set is compiled by itself
  bool wave32 = true;
  bool wave64 = true;
  std::uint32_t most_code_words = 0;  // 0: any number
  std::uint32_t version = protocol_version;
};

// The MODE register. The "16" fields also govern f64.
struct FloatMode {
  std::uint32_t round32 = 0;  // 0 nearest even, 1 up, 2 down, 3 toward zero
  std::uint32_t round16 = 0;
  std::uint32_t denorm32 = 0;  // bit 0 keeps denormal inputs, bit 1 keeps denormal results
  std::uint32_t denorm16 = 3;
  bool ieee = false;
  bool dx10_clamp = true;
  bool fp16_overflow = false;

  // The same, as bits of COMPUTE_PGM_RSRC1.
  [[nodiscard]] std::uint32_t pgm_rsrc1() const {
    return round32 << 12 | round16 << 14 | denorm32 << 16 | denorm16 << 18 | (dx10_clamp ? 1U << 21 : 0) |
           (ieee ? 1U << 23 : 0) | (fp16_overflow ? 1U << 26 : 0);
  }
};

// A mapped range of guest memory. Address and size are multiples of 4, and no two regions overlap.
struct Region {
  std::string name;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  bool scratch = false;  // its final contents are not compared
  Bytes contents;        // with Hello::reads_memory; what is missing at the end is zero
};

// What the module may take for granted.
struct Device {
  std::string name;
  std::uint32_t subgroup_size = 0;  // 0 promises nothing; a manifest may still ask for a width
  std::uint32_t shared_bytes = 0;
  bool fused_fma = false;
  std::uint32_t view_alignment = 16;
  std::uint32_t push_constant_bytes = 128;
};

enum class Stage : std::uint32_t { Compute };

// SGPRs hold the user data from s0, then each enabled group id, the group-size word, and with scratch the wave's
// offset.
struct Request {
  std::uint64_t id = 0;
  Stage stage = Stage::Compute;
  Words code;
  std::uint64_t code_address = 0;
  Words user_sgprs;
  std::uint32_t wave_size = 32;
  std::array<std::uint32_t, 3> threads{};
  std::array<std::uint32_t, 3> groups{};
  std::array<bool, 3> group_id{};
  bool group_size_word = false;
  std::uint32_t thread_id_components = 1;
  std::uint32_t lds_bytes = 0;
  std::uint32_t scratch_bytes = 0;  // for each lane
  FloatMode mode;
  std::vector<Region> regions;
  Device device;

  // A word of guest memory, unless it is unmapped or misaligned. It needs Hello::reads_memory.
  [[nodiscard]] std::optional<std::uint32_t> read(std::uint64_t address) const {
    for (const Region& region : regions) {
      const std::uint64_t offset = address - region.address;
      if (offset >= region.size || offset % 4 != 0) continue;
      std::uint32_t word = 0;
      for (unsigned i = 0; i < 4 && offset + i < region.contents.size(); ++i) {
        word |= std::uint32_t{region.contents[static_cast<std::size_t>(offset + i)]} << 8 * i;
      }
      return word;
    }
    return std::nullopt;
  }
};

// While it lives, a request's regions and its code lie at their guest addresses, for a recompiler that uses those as
// host pointers. It maps whole pages, which are zero elsewhere, and never replaces a mapping of the process. It needs
// Hello::reads_memory.
//
//   const GuestMemory memory(request);
//   if (!memory) return Answer::unsupported("guest memory at these addresses");
class GuestMemory {
 public:
  explicit GuestMemory(const Request& request) : complete_(map_pages(request)) {
    if (!complete_) return;
    for (const Region& region : request.regions) {
      copy(region.address, region.contents.data(), (std::min<std::uint64_t>)(region.contents.size(), region.size));
    }
    copy(request.code_address, request.code.data(), 4 * std::uint64_t{request.code.size()});
  }
  GuestMemory(const GuestMemory&) = delete;
  GuestMemory& operator=(const GuestMemory&) = delete;
  ~GuestMemory() {
    for (const Span& span : mapped_) unmap(pointer(span.first), span.second - span.first);
  }

  // False if a page is taken, or lies where this process can map nothing.
  explicit operator bool() const { return complete_; }

  static void* pointer(std::uint64_t address) {
    return reinterpret_cast<void*>(static_cast<std::uintptr_t>(address));  // NOLINT(performance-no-int-to-ptr)
  }

 private:
  using Span = std::pair<std::uint64_t, std::uint64_t>;  // begin and end

#ifdef _WIN32
  static std::uint64_t page_bytes() { return 0x10000; }  // the granularity of reservations
  static void* map_near(void* wanted, std::uint64_t size) {
    constexpr unsigned long reserve_and_commit = 0x3000;
    constexpr unsigned long read_and_write = 4;
    return VirtualAlloc(wanted, static_cast<SIZE_T>(size), reserve_and_commit, read_and_write);
  }
  static void unmap(void* start, std::uint64_t) {
    constexpr unsigned long release = 0x8000;
    VirtualFree(start, 0, release);
  }
#else
  static std::uint64_t page_bytes() { return static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE)); }
  // Without MAP_FIXED the address is a hint, which the system takes if the range is free.
  static void* map_near(void* wanted, std::uint64_t size) {
    void* start = mmap(wanted, static_cast<std::size_t>(size), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    return start == MAP_FAILED ? nullptr : start;
  }
  static void unmap(void* start, std::uint64_t size) { munmap(start, static_cast<std::size_t>(size)); }
#endif

  static void copy(std::uint64_t address, const void* bytes, std::uint64_t size) {
    if (size != 0) std::memcpy(pointer(address), bytes, static_cast<std::size_t>(size));
  }

  bool map_pages(const Request& request) {
    std::vector<Span> spans{{request.code_address, request.code_address + 4 * std::uint64_t{request.code.size()}}};
    for (const Region& region : request.regions) spans.emplace_back(region.address, region.address + region.size);
    std::sort(spans.begin(), spans.end());
    const std::uint64_t page = page_bytes();
    std::uint64_t done = 0;  // the end of the last page mapped: neighbours may share one
    for (const Span& span : spans) {
      if (span.first == span.second) continue;
      if (span.second < span.first || span.second > UINTPTR_MAX - page) return false;
      const std::uint64_t begin = (std::max)(done, span.first / page * page);
      const std::uint64_t end = (span.second + page - 1) / page * page;
      if (begin < end && !map(begin, end)) return false;
      done = (std::max)(done, end);
    }
    return true;
  }

  bool map(std::uint64_t begin, std::uint64_t end) {
    void* const start = map_near(pointer(begin), end - begin);
    if (start == nullptr) return false;
    const auto address = std::uint64_t{reinterpret_cast<std::uintptr_t>(start)};
    mapped_.emplace_back(address, address + (end - begin));
    return address == begin;
  }

  std::vector<Span> mapped_;
  bool complete_;
};

// A buffer of the recompiler's own: writable, and not compared.
struct Blob {
  std::uint64_t size = 0;
  Bytes start;  // zeros follow
};

// For a recompiler that packs guest memory: the lab copies the region into the blob, and back after the run.
struct Placement {
  std::uint32_t region = 0;
  std::uint32_t blob = 0;
  std::uint64_t offset = 0;
};

enum class Source : std::uint32_t { Guest, Blob };
enum class Descriptor : std::uint32_t { StorageBuffer, UniformBuffer };

// One descriptor. Views may overlap and repeat.
struct Binding {
  std::uint32_t set = 0;
  std::uint32_t binding = 0;
  std::uint32_t element = 0;
  Source source = Source::Guest;
  std::uint64_t start = 0;  // a guest address or an offset in the blob; a multiple of Device::view_alignment
  std::uint64_t size = 0;
  std::uint32_t blob = 0;
  Descriptor descriptor = Descriptor::StorageBuffer;
};

struct SpecConstant {
  std::uint32_t id = 0;
  std::uint64_t bits = 0;
  std::uint32_t size = 4;  // in bytes
};

// The widths that the module is right for: {} is any, {n} at least n, and {n, n} exactly n.
struct SubgroupNeed {
  std::uint32_t least = 0;
  std::uint32_t most = 0;
};

// A module with the entry point "main", and how to dispatch it.
struct Manifest {
  Words spirv;
  std::vector<Blob> blobs;
  std::vector<Placement> placements;
  std::vector<Binding> bindings;
  Bytes push_constants;  // from offset 0
  std::vector<SpecConstant> spec_constants;
  SubgroupNeed subgroup;
  bool robust_buffers = true;             // past a view's end, loads give zero and stores are dropped
  std::array<std::uint32_t, 3> groups{};  // all zero: those of the request
};

enum class Outcome : std::uint32_t {
  Ok,
  Unsupported,  // no finding
  Malformed,    // a finding, if the program is well formed
  Error,
  OutOfMemory,
};

struct Answer {
  Outcome outcome = Outcome::Error;
  std::string message;
  Manifest manifest;
  std::uint64_t id = 0;  // serve() sets it
  bool exiting = false;  // the lab starts a new process for the next request

  static Answer ok(Manifest manifest) { return {Outcome::Ok, {}, std::move(manifest)}; }
  // `what` completes "the subject does not implement".
  static Answer unsupported(std::string what) { return {Outcome::Unsupported, std::move(what), {}}; }
  static Answer error(std::string message) { return {Outcome::Error, std::move(message), {}}; }
};

namespace wire {

inline constexpr std::uint32_t magic = 0x41534b4c;  // "LKSA"
inline constexpr std::size_t head_bytes = 12;

enum class Kind : std::uint32_t { Greeting = 1, Hello, Request, Answer };

struct Head {
  std::uint32_t magic = 0;
  Kind kind{};
  std::uint32_t length = 0;
};

constexpr Kind kind_of(const Greeting*) { return Kind::Greeting; }
constexpr Kind kind_of(const Hello*) { return Kind::Hello; }
constexpr Kind kind_of(const Request*) { return Kind::Request; }
constexpr Kind kind_of(const Answer*) { return Kind::Answer; }
template <class Message>
inline constexpr Kind kind = kind_of(static_cast<const Message*>(nullptr));

// clang-format off
template <class Io> void transfer(Io& io, Head& x) { io(x.magic, x.kind, x.length); }
template <class Io> void transfer(Io& io, Greeting& x) { io(x.newest_version); }
template <class Io> void transfer(Io& io, Hello& x) {
  io(x.version, x.name, x.revision, x.reads_memory, x.wave32, x.wave64, x.most_code_words);
}
template <class Io> void transfer(Io& io, FloatMode& x) {
  io(x.round32, x.round16, x.denorm32, x.denorm16, x.ieee, x.dx10_clamp, x.fp16_overflow);
}
template <class Io> void transfer(Io& io, Region& x) { io(x.name, x.address, x.size, x.scratch, x.contents); }
template <class Io> void transfer(Io& io, Device& x) {
  io(x.name, x.subgroup_size, x.shared_bytes, x.fused_fma, x.view_alignment, x.push_constant_bytes);
}
template <class Io> void transfer(Io& io, Request& x) {
  io(x.id, x.stage, x.code, x.code_address, x.user_sgprs, x.wave_size, x.threads, x.groups, x.group_id,
     x.group_size_word, x.thread_id_components, x.lds_bytes, x.scratch_bytes, x.mode, x.regions, x.device);
}
template <class Io> void transfer(Io& io, Blob& x) { io(x.size, x.start); }
template <class Io> void transfer(Io& io, Placement& x) { io(x.region, x.blob, x.offset); }
template <class Io> void transfer(Io& io, Binding& x) {
  io(x.set, x.binding, x.element, x.source, x.start, x.size, x.blob, x.descriptor);
}
template <class Io> void transfer(Io& io, SpecConstant& x) { io(x.id, x.bits, x.size); }
template <class Io> void transfer(Io& io, Manifest& x) {
  io(x.spirv, x.blobs, x.placements, x.bindings, x.push_constants, x.spec_constants, x.subgroup.least, x.subgroup.most,
     x.robust_buffers, x.groups);
}
template <class Io> void transfer(Io& io, Answer& x) { io(x.id, x.outcome, x.exiting, x.message, x.manifest); }
template <class Io, class T> void transfer(Io& io, std::array<T, 3>& x) { io(x[0], x[1], x[2]); }
template <class Io, class T> void transfer(Io& io, std::vector<T>& x) { io.list(x); }
template <class Io> void transfer(Io& io, std::string& x) { io.list(x); }

template <class T> inline constexpr unsigned width = std::is_same_v<T, bool> ? 4 : sizeof(T);
// clang-format on

struct Writer {
  std::string bytes;

  template <class... Fields>
  void operator()(Fields&... fields) {
    (put(fields), ...);
  }
  template <class List>
  void list(List& elements) {
    auto count = static_cast<std::uint32_t>(elements.size());
    put(count);
    for (auto& element : elements) put(element);
  }
  template <class T>
  void put(T& field) {
    if constexpr (std::is_class_v<T>) {
      transfer(*this, field);
    } else {
      for (unsigned i = 0; i < width<T>; ++i) bytes += static_cast<char>(static_cast<std::uint64_t>(field) >> 8 * i);
    }
  }
};

// A list grows only as its elements arrive, because a broken sender may claim any count.
struct Reader {
  const std::string& bytes;
  std::size_t at = 0;
  bool damaged = false;

  template <class... Fields>
  void operator()(Fields&... fields) {
    (get(fields), ...);
  }
  template <class List>
  void list(List& elements) {
    std::uint32_t count = 0;
    for (get(count); count != 0 && !damaged; --count) {
      elements.push_back({});
      get(elements.back());
    }
  }
  template <class T>
  void get(T& field) {
    if constexpr (std::is_class_v<T>) {
      transfer(*this, field);
    } else {
      damaged = damaged || bytes.size() - at < width<T>;
      if (damaged) return;
      std::uint64_t value = 0;
      for (unsigned i = 0; i < width<T>; ++i) value |= std::uint64_t{static_cast<std::uint8_t>(bytes[at++])} << 8 * i;
      damaged = std::is_same_v<T, bool> && value > 1;
      field = static_cast<T>(value);
    }
  }
};

// The whole frame.
template <class Message>
std::string encode(Message message) {
  Writer body;
  body(message);
  Head head{magic, kind<Message>, static_cast<std::uint32_t>(body.bytes.size())};
  Writer frame;
  frame(head);
  return frame.bytes + body.bytes;
}

// The length of the body, if these bytes are the head of such a message.
template <class Message>
std::optional<std::uint32_t> body_length(const std::string& bytes) {
  Head head;
  Reader reader{bytes};
  reader(head);
  if (reader.damaged || head.magic != magic || head.kind != kind<Message>) return std::nullopt;
  return head.length;
}

template <class Message>
std::optional<Message> decode(const std::string& body) {
  Message message;
  Reader reader{body};
  reader(message);
  constexpr bool may_grow = kind<Message> == Kind::Greeting || kind<Message> == Kind::Hello;
  if (reader.damaged || (!may_grow && reader.at != body.size())) return std::nullopt;
  return message;
}

}  // namespace wire

// The adapter's end. Making it moves the protocol to private descriptors and sends standard output to standard error,
// so the recompiler may print. Call connection() first in main() if anything prints before serve().
class Connection {
 public:
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  bool write(const std::string& bytes) {
    return out_ != nullptr && std::fwrite(bytes.data(), 1, bytes.size(), out_) == bytes.size() &&
           std::fflush(out_) == 0;
  }

  template <class Message>
  std::optional<Message> receive() {
    std::string bytes;
    if (!read(bytes, wire::head_bytes)) return std::nullopt;
    const std::optional<std::uint32_t> length = wire::body_length<Message>(bytes);
    if (!length || !read(bytes, *length)) return std::nullopt;
    return wire::decode<Message>(bytes);
  }

  [[nodiscard]] bool lab_has_left() const { return in_ != nullptr && std::feof(in_) != 0; }

  std::optional<std::uint64_t> pending;  // the request that awaits its answer

 private:
  friend Connection& connection();

  Connection() {
#ifdef _WIN32
    const int in = _dup(0);
    const int out = _dup(1);
    _setmode(in, _O_BINARY);
    _setmode(out, _O_BINARY);
    in_ = _fdopen(in, "rb");
    out_ = _fdopen(out, "wb");
    _dup2(2, 1);
    _dup2(_open("NUL", _O_RDONLY), 0);
#else
    in_ = fdopen(fcntl(0, F_DUPFD_CLOEXEC, 3), "rb");
    out_ = fdopen(fcntl(1, F_DUPFD_CLOEXEC, 3), "wb");
    dup2(2, 1);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), 0);
#endif
  }

  bool read(std::string& bytes, std::size_t count) {
    bytes.resize(count);
    return in_ != nullptr && std::fread(bytes.data(), 1, count, in_) == count;
  }

  std::FILE* in_ = nullptr;
  std::FILE* out_ = nullptr;
};

inline Connection& connection() {
  static Connection only;
  return only;
}

// For a handler of fatal assertions that cannot return. It is no finding, and the lab starts the adapter again. It
// allocates, so it is not for the handler of a signal.
[[noreturn]] inline void exit_unsupported(const std::string& what) {
  Connection& lab = connection();
  if (!lab.pending) std::fprintf(stderr, "%s\n", what.c_str());
  const bool answered =
      lab.pending && lab.write(wire::encode(Answer{Outcome::Unsupported, what, {}, *lab.pending, true}));
  std::_Exit(answered ? 0 : 1);
}

// Answers requests with `Answer compile(const Request&)` until the lab leaves, and returns the status for main().
template <class Compile>
int serve(Hello hello, Compile compile) {
  Connection& lab = connection();
  const std::optional<Greeting> greeting = lab.receive<Greeting>();
  if (!greeting) {
    std::fputs("this is an adapter: give its command to lockstep as --subject adapter:COMMAND\n", stderr);
    return 2;
  }
  hello.version = (std::min)(protocol_version, greeting->newest_version);
  if (!lab.write(wire::encode(std::move(hello)))) return 1;
  while (const std::optional<Request> request = lab.receive<Request>()) {
    lab.pending = request->id;
    Answer answer = compile(*request);
    answer.id = request->id;
    lab.pending.reset();
    if (!lab.write(wire::encode(std::move(answer)))) return 1;
  }
  return lab.lab_has_left() ? 0 : 1;
}

}  // namespace lockstep::adapter
