// The layout is written once, as calls on a wire. A Reader fills the request from the bytes and a Writer does the
// reverse, so the two cannot drift apart.
#include "recompiler/request/request.hpp"

#include <algorithm>

namespace lockstep::request {
namespace {

constexpr std::uint32_t magic = 0x41505335;

// After its first failure it reads nothing more, and leaves every field as it was.
class Reader {
 public:
  explicit Reader(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

  [[nodiscard]] bool failed() const { return !failure_.empty(); }
  [[nodiscard]] const std::string& failure() const { return failure_; }
  [[nodiscard]] std::span<const std::uint8_t> rest() const { return bytes_.subspan(at_); }
  [[nodiscard]] std::size_t offset() const { return at_; }

  void enter(const char* part) { part_ = part; }

  template <class... T>
  void plain(T&... values) {
    (copy(&values, sizeof values), ...);
  }

  template <class T>
  void counted(std::vector<T>& values) {
    values.resize(count(sizeof(T)));
    copy(values.data(), values.size() * sizeof(T));
  }

  // Grows as it reads, so that a wrong count cannot make it allocate much more than the file's size.
  template <class T>
  void list(std::vector<T>& values, auto each) {
    for (std::uint64_t left = count(1); left > 0 && !failed(); --left) each(values.emplace_back());
  }

  // Takes the block up to this size. Afterwards it has that many bytes, also on failure.
  void block(Bytes& bytes, std::size_t size) {
    const std::size_t had = bytes.size();
    bytes.resize(size);
    copy(bytes.data() + had, size - had);
  }
  static std::uint8_t peek(const Bytes& block, std::size_t at) { return block[at]; }

  void f16_denormals(std::optional<Flag>& flag, bool may_be_absent) {
    if (may_be_absent && (rest().empty() || skips_optional_bytes)) return;
    plain(flag.emplace());
    if (*flag > 1) fail(fmt::format("damaged: the f16 denormal flag at byte {} is {}, not 0 or 1", at_ - 1, *flag));
  }

  void last_byte_if_set(Flag& flag) {
    if (!skips_optional_bytes && rest().size() == 1 && rest()[0] == 1) plain(flag);
  }

  bool skips_optional_bytes = false;

 private:
  void fail(std::string cause) {
    if (!failed()) failure_ = std::move(cause);
  }

  void copy(void* to, std::size_t size) {
    if (size > rest().size()) fail(fmt::format("truncated: it ends at byte {}, inside {}", bytes_.size(), part_));
    if (failed() || size == 0) return;
    std::memcpy(to, bytes_.data() + at_, size);
    at_ += size;
  }

  std::uint64_t count(std::size_t element_bytes) {
    std::uint64_t value = 0;
    plain(value);
    if (value <= rest().size() / element_bytes) return value;
    fail(fmt::format("truncated: at byte {}, {} has a count of {}, but only {} bytes follow", at_ - sizeof value, part_,
                     value, rest().size()));
    return 0;
  }

  std::span<const std::uint8_t> bytes_;
  std::size_t at_ = 0;
  const char* part_ = "the signature";
  std::string failure_;
};

class Writer {
 public:
  static void enter(const char*) {}

  template <class... T>
  void plain(const T&... values) {
    (copy(&values, sizeof values), ...);
  }

  template <class T>
  void counted(const std::vector<T>& values) {
    plain(std::uint64_t{values.size()});
    copy(values.data(), values.size() * sizeof(T));
  }

  template <class T>
  void list(const std::vector<T>& values, auto each) {
    plain(std::uint64_t{values.size()});
    for (const T& value : values) each(value);
  }

  void block(const Bytes& bytes, std::size_t size) {
    if (&bytes != block_) block_written_ = 0;
    block_ = &bytes;
    for (; block_written_ < size; ++block_written_) out.push_back(peek(bytes, block_written_));
  }
  static std::uint8_t peek(const Bytes& block, std::size_t at) { return at < block.size() ? block[at] : 0; }

  void f16_denormals(std::optional<Flag> flag, bool may_be_absent) {
    if (flag || !may_be_absent) plain(flag.value_or(0));
  }

  void last_byte_if_set(Flag flag) {
    if (flag != 0) plain(Flag{1});
  }

  Bytes out;

 private:
  void copy(const void* from, std::size_t size) {
    const auto* first = static_cast<const std::uint8_t*>(from);
    out.insert(out.end(), first, first + size);
  }

  const Bytes* block_ = nullptr;
  std::size_t block_written_ = 0;
};

void maybe(auto& wire, auto& field, auto contents) {
  wire.plain(field.present);
  if (field) contents(field.value);
}

void program_layout(auto& wire, auto& program) {
  wire.enter("the code");
  wire.plain(program.stage, program.code_address);
  wire.counted(program.code);
  wire.enter("the shader header");
  wire.plain(program.header_address);
  wire.counted(program.header);
}

void head_layout(auto& wire, auto& request) {
  program_layout(wire, request.program);
  wire.enter("the user data");
  wire.plain(request.wave_size, request.user_data_base);
  wire.counted(request.user_data);
  wire.enter("the compute block");
  maybe(wire, request.compute, [&](auto& it) {
    wire.plain(it.threads, it.lds_dwords, it.group_id, it.group_size_word, it.thread_id_components);
  });
}

std::size_t fixed_pixel_bytes(std::uint32_t version) {
  constexpr std::pair<std::uint32_t, std::size_t> since[] = {
      {5, 161},  {7, 162},  {8, 170},  {11, 171}, {14, 179}, {15, 180}, {16, 181}, {17, 182}, {19, 183},
      {23, 184}, {25, 185}, {27, 186}, {28, 187}, {29, 203}, {30, 207}, {34, 241}, {37, 242}, {42, 258}};
  std::size_t size = 159;
  for (const auto& [first, bytes] : since) size = version >= first ? bytes : size;
  return size;
}

void pixel_layout(auto& wire, auto& pixel, std::uint32_t version) {
  constexpr std::size_t depth_export_at = 149;
  std::size_t size = fixed_pixel_bytes(version);
  wire.block(pixel, size);
  // Colour-merge records. The first says how many more there are.
  for (unsigned record = 0, records = version >= 46 ? 1 : 0; record < records; ++record) {
    const std::size_t flags_at = size + (version >= 55 ? 40 : 3);
    wire.block(pixel, size += version >= 55 ? 41 : 40);
    const unsigned flags = wire.peek(pixel, flags_at);
    if (record == 0) records += (flags >> 1) & 7;
    wire.block(pixel, size += ((flags & 1) != 0 ? 24 : 0) + (version >= 55 ? 14 : 0));
  }
  if (version >= 49 && wire.peek(pixel, depth_export_at) != 0) wire.block(pixel, size + 8);
}

void host_layout(auto& wire, auto& host) {
  wire.plain(host.vulkan_version, host.spirv_version, host.subgroup_size, host.address_abi);
  wire.counted(host.capabilities);
  wire.list(host.extensions, [&](auto& name) { wire.counted(name); });
  wire.plain(host.barycentrics, host.workgroup_size, host.invocations, host.shared_bytes);
  maybe(wire, host.mesh, [&](auto& limits) { wire.plain(limits); });
  maybe(wire, host.tessellation, [&](auto& limits) { wire.plain(limits); });
}

void graphics_layout(auto& wire, auto& graphics, std::uint32_t version) {
  wire.plain(graphics.first_user_sgpr);
  wire.list(graphics.linked, [&](auto& linked) {
    wire.plain(linked.role);
    program_layout(wire, linked.program);
    wire.enter("the graphics block");
    wire.plain(linked.user_data_base, linked.first_user_sgpr);
    wire.counted(linked.user_data);
  });
  const std::size_t mesh_bytes = 32 + (version >= 4 ? 4 : 0) + (version >= 31 ? 4 : 0);
  maybe(wire, graphics.mesh, [&](auto& block) { wire.block(block, mesh_bytes); });
  const std::size_t patch_bytes = 20 + (version >= 22 ? 4 : 0) + (version >= 24 ? 5 : 0) + (version >= 39 ? 1 : 0);
  maybe(wire, graphics.tessellation, [&](auto& block) { wire.block(block, patch_bytes); });
  wire.plain(graphics.index_address, graphics.index_count, graphics.index_size, graphics.instance_count);
  if (version < 38) return;
  maybe(wire, graphics.mesh_barycentrics, [&](auto& it) {
    wire.plain(it.flags);
    wire.counted(it.records);
  });
}

void body_layout(auto& wire, auto& request) {
  const std::uint32_t version = request.version;
  wire.enter("the pixel block");
  maybe(wire, request.pixel, [&](auto& block) { pixel_layout(wire, block, version); });
  wire.enter("the vertex block");
  maybe(wire, request.vertex, [&](auto& block) { wire.block(block, version >= 20 ? 1041 : 1037); });
  wire.enter("the memory");
  wire.list(request.memory, [&](auto& snapshot) {
    wire.plain(snapshot.address);
    wire.counted(snapshot.bytes);
  });
  wire.enter("the float mode");
  if (version >= 13) {
    maybe(wire, request.mode, [&](auto& it) { wire.plain(it.bits, it.dx10_clamp, it.ieee, it.fp16_overflow); });
  }
  wire.enter("the target");
  host_layout(wire, request.host);
  wire.enter("the binding layout");
  wire.plain(request.layout);
  wire.enter("the graphics block");
  maybe(wire, request.graphics, [&](auto& graphics) { graphics_layout(wire, graphics, version); });
}

void tail_layout(auto& wire, auto& request) {
  auto& tail = request.tail;
  const auto since = [&](std::uint32_t first, auto&... fields) {
    if (request.version >= first) wire.plain(fields...);
  };
  wire.enter("the switches at its end");
  since(2, tail.use_cache);
  if (request.compute) since(3, tail.dispatch_threads);
  since(6, tail.varying_image_offsets);
  since(9, tail.srgb_formats);
  if (request.compute) since(10, tail.scratch_dwords);
  since(12, tail.narrow_clock);
  since(16, tail.f64_denormals);
  since(17, tail.registration_modules, tail.registration_words);
  since(18, tail.vertex_subgroups);
  if (request.version >= 21) wire.f16_denormals(tail.f16_denormals, request.version == 21);
  if (request.version >= 26) wire.counted(tail.call_fallbacks);
  since(32, tail.spanned_waves);
  since(35, tail.depth_remap);
  if (request.vertex) since(35, tail.depth_remap_mode);
  since(36, tail.f32_flush);
  since(41, tail.f32_denormals);
  if (request.vertex) since(43, tail.point_list, tail.point_sizes);
  since(44, tail.fused_exact);
  since(45, tail.large_pixel_lds, tail.pixel_storage_dwords);
  since(48, tail.barycentric_built_ins);
  since(51, tail.evaluation_subgroups);
  since(52, tail.host_interpolation);
  since(53, tail.image_min_lod);
  since(54, tail.f16_nans);
  if (request.compute) since(56, tail.vgpr_counts);
  since(57, tail.image_layers, tail.fixed_push_slots);
  since(62, tail.spanned_waves_anywhere);
  since(64, tail.point_sprite_control);
  if (request.graphics && request.version >= 63) wire.last_byte_if_set(tail.emulated_barycentrics);
}

// Whether a fork is known to lay out this request otherwise, so that a misfit need not mean a damaged file.
bool may_be_of_a_fork(const Request& request) {
  if (!is_known_version(request.version)) return true;
  if (request.version == 22 || request.version == 23) return request.graphics->tessellation.present != 0;
  return request.version > 16;
}

Request keeping(Request request, Understood understood, const Reader& reader) {
  request.understood = understood;
  request.opaque.assign(reader.rest().begin(), reader.rest().end());
  return request;
}

Result<Request> parse_head(Reader& reader) {
  std::uint32_t signature = magic;
  Request request;
  reader.plain(signature);
  if (signature != magic) return bad_input("not a request: its signature is {:#010x}, not {:#010x}", signature, magic);
  reader.enter("the version");
  reader.plain(request.version);
  head_layout(reader, request);
  if (!reader.failed()) return request;
  if (is_known_version(request.version)) return bad_input("the request is {}", reader.failure());
  return bad_input("unknown request version {} (1 to {} are known, but for 50 and 58 to 61), and the file is {}",
                   request.version, newest_version, reader.failure());
}

}  // namespace

Result<Request> parse(std::span<const std::uint8_t> bytes) {
  Reader after_head{bytes};
  LOCKSTEP_ASSIGN(Request head, parse_head(after_head));

  Reader after_body = after_head;
  Request body = head;
  body_layout(after_body, body);

  Reader after_tail = after_body;
  Request whole = body;
  tail_layout(after_tail, whole);
  if (!after_tail.failed() && after_tail.rest().empty()) return whole;

  // Without graphics blocks, all forks agree up to the tail.
  const bool body_is_common = !body.pixel && !body.vertex && !body.graphics;
  const bool cut_in_body = after_body.failed() && body_is_common && is_known_version(head.version);
  if (may_be_of_a_fork(body) && !cut_in_body) {
    if (body_is_common && !after_body.failed()) return keeping(std::move(body), Understood::AllButTail, after_body);
    return keeping(std::move(head), Understood::Head, after_head);
  }
  if (after_tail.failed()) return bad_input("the version {} request is {}", head.version, after_tail.failure());
  return keeping(std::move(whole), Understood::All, after_tail);
}

Bytes serialize(const Request& request) {
  Writer writer;
  writer.plain(magic, request.version);
  head_layout(writer, request);
  if (request.understood != Understood::Head) body_layout(writer, request);
  if (request.understood == Understood::All) tail_layout(writer, request);
  writer.out.insert(writer.out.end(), request.opaque.begin(), request.opaque.end());
  return std::move(writer.out);
}

std::optional<std::size_t> laid_out_length(std::span<const std::uint8_t> bytes) {
  Reader reader{bytes};
  reader.skips_optional_bytes = true;
  Result<Request> request = parse_head(reader);
  if (!request) return std::nullopt;
  body_layout(reader, *request);
  tail_layout(reader, *request);
  return reader.failed() ? std::nullopt : std::optional{reader.offset()};
}

std::string stage_name(Stage stage) {
  const auto number = static_cast<std::size_t>(stage);
  return number < stage_names.size() ? std::string{stage_names[number]} : fmt::format("stage-{}", number);
}

std::string what_is_not_understood(const Request& request) {
  if (request.understood == Understood::All) {
    return request.opaque.empty() ? "" : fmt::format("{} bytes follow the end of the request", request.opaque.size());
  }
  return fmt::format(
      "only partly understood: the {} bytes after {} do not fit version {}, so the file is from a fork or truncated",
      request.opaque.size(), request.understood == Understood::Head ? "the compute block" : "the binding layout",
      request.version);
}

}  // namespace lockstep::request
