#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "recompiler/support/bytes.hpp"
#include "recompiler/support/result.hpp"

// One complete input to AnyPS5's recompiler: guest code, guest state and the host's description. Every byte that was
// read is kept, so an unchanged request is written back as it came. docs/requests.md has the layout.
namespace lockstep::request {

inline constexpr std::uint32_t newest_version = 64;
// The oldest with a float mode, and below every number that forks have given two meanings.
inline constexpr std::uint32_t fresh_version = 13;

constexpr bool is_known_version(std::uint32_t version) {
  return version >= 1 && version <= newest_version && version != 50 && (version < 58 || version > 61);
}

enum class Stage : std::uint8_t { Compute, Vertex, TessControl, TessEvaluation, Geometry, Fragment, Local, Mesh };
inline constexpr std::array<std::string_view, 8> stage_names{"compute",  "vertex",   "tess-control", "tess-evaluation",
                                                             "geometry", "fragment", "local",        "mesh"};

using Flag = std::uint8_t;  // any value but 0 is true

template <class T>
struct Maybe {
  Flag present = 0;
  T value{};

  explicit operator bool() const { return present != 0; }
  const T* operator->() const { return &value; }
  bool operator==(const Maybe&) const = default;
};

struct Compute {
  std::array<std::uint32_t, 3> threads{1, 1, 1};
  std::uint32_t lds_dwords = 0;
  std::array<Flag, 3> group_id{};
  Flag group_size_word = 0;
  std::uint32_t thread_id_components = 1;

  bool operator==(const Compute&) const = default;
};

// Memory that the recompiler may read while it compiles.
struct Snapshot {
  std::uint64_t address = 0;
  Bytes bytes;

  bool operator==(const Snapshot&) const = default;
};

struct Mode {
  std::uint32_t bits = 0;  // the hardware's FLOAT_MODE
  Flag dx10_clamp = 0;
  Flag ieee = 0;
  Flag fp16_overflow = 0;

  bool operator==(const Mode&) const = default;
};

struct HostLimits {
  std::uint32_t vulkan_version = 0;
  std::uint32_t spirv_version = 0;
  std::uint32_t subgroup_size = 0;
  std::uint32_t address_abi = 0;
  Words capabilities;
  std::vector<Bytes> extensions;
  Flag barycentrics = 0;
  std::array<std::uint32_t, 3> workgroup_size{};
  std::uint32_t invocations = 0;
  std::uint32_t shared_bytes = 0;
  Maybe<std::array<std::uint32_t, 11>> mesh;
  Maybe<std::array<std::uint32_t, 7>> tessellation;

  bool operator==(const HostLimits&) const = default;
};

struct Program {
  Stage stage = Stage::Compute;  // a file may hold any value
  std::uint64_t code_address = 0;
  Words code;
  std::uint64_t header_address = 0;
  Bytes header;

  bool operator==(const Program&) const = default;
};

struct LinkedProgram {
  std::uint8_t role = 0;
  Program program;
  std::uint32_t user_data_base = 0;
  std::uint32_t first_user_sgpr = 0;
  Words user_data;

  bool operator==(const LinkedProgram&) const = default;
};

struct MeshBarycentrics {
  std::array<Flag, 3> flags{};
  std::vector<std::array<std::uint8_t, 9>> records;

  bool operator==(const MeshBarycentrics&) const = default;
};

// Blocks that nothing here takes apart are Bytes. The writer pads one that is too short for the version with zeros.
struct Graphics {
  std::uint32_t first_user_sgpr = 0;
  std::vector<LinkedProgram> linked;
  Maybe<Bytes> mesh;
  Maybe<Bytes> tessellation;
  std::uint64_t index_address = 0;
  std::uint32_t index_count = 0;
  std::uint32_t index_size = 0;
  std::uint32_t instance_count = 0;
  Maybe<MeshBarycentrics> mesh_barycentrics;

  bool operator==(const Graphics&) const = default;
};

// What later versions have appended. The defaults hold where the version is too old for a field.
struct Tail {
  Flag use_cache = 1;
  std::array<std::uint32_t, 3> dispatch_threads{};  // all zero for whole groups
  Flag varying_image_offsets = 0;
  std::uint32_t srgb_formats = 0;
  std::uint32_t scratch_dwords = 0;
  Flag narrow_clock = 0;
  Flag f64_denormals = 0;
  Flag registration_modules = 0;
  std::uint32_t registration_words = 200000;
  Flag vertex_subgroups = 1;
  std::optional<Flag> f16_denormals;  // version 21 may end before it
  Words call_fallbacks;
  Flag spanned_waves = 0;
  Flag depth_remap = 0;
  std::uint32_t depth_remap_mode = 0;
  Flag f32_flush = 0;
  Flag f32_denormals = 0;
  Flag point_list = 0;
  std::array<std::uint32_t, 3> point_sizes{0x3f800000, 0, 0};
  Flag fused_exact = 0;
  Flag large_pixel_lds = 0;
  std::uint32_t pixel_storage_dwords = 4096;
  Flag barycentric_built_ins = 0;
  Flag evaluation_subgroups = 1;
  Flag host_interpolation = 0;
  Flag image_min_lod = 0;
  std::array<Flag, 2> f16_nans{};
  std::array<std::uint32_t, 2> vgpr_counts{};
  std::uint32_t image_layers = 0;
  Flag fixed_push_slots = 0;
  Flag spanned_waves_anywhere = 0;
  std::uint32_t point_sprite_control = 0;
  Flag emulated_barycentrics = 0;  // written only when set

  bool operator==(const Tail&) const = default;
};

// Forks have given some version numbers layouts of their own. All agree up to the compute block.
enum class Understood : std::uint8_t { Head, AllButTail, All };

struct Request {
  std::uint32_t version = fresh_version;
  Program program;
  std::uint32_t wave_size = 32;
  std::uint32_t user_data_base = 0;  // the SGPR of the first user word
  Words user_data;
  Maybe<Compute> compute;

  Maybe<Bytes> pixel;
  Maybe<Bytes> vertex;
  std::vector<Snapshot> memory;
  Maybe<Mode> mode;
  HostLimits host;
  std::array<std::uint32_t, 4> layout{};  // descriptor set, first binding, push-constant offset and size
  Maybe<Graphics> graphics;

  Tail tail;

  Understood understood = Understood::All;
  Bytes opaque;  // all that follows the part that is understood

  // The wave size for reading the code, since a file may hold any number.
  [[nodiscard]] unsigned lanes() const { return wave_size == 64 ? 64 : 32; }
  bool operator==(const Request&) const = default;
};

// Errors name the cause (signature, version or truncation), and the field and its byte offset.
Result<Request> parse(std::span<const std::uint8_t> bytes);
Bytes serialize(const Request& request);

// Where the request that starts `bytes` ends by its version's layout, without any optional last byte.
std::optional<std::size_t> laid_out_length(std::span<const std::uint8_t> bytes);

std::string stage_name(Stage stage);
// Empty if all of the request is understood.
std::string what_is_not_understood(const Request& request);

}  // namespace lockstep::request
