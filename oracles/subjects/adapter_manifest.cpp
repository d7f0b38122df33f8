#include "oracles/subjects/adapter_manifest.hpp"

#include <algorithm>
#include <bit>
#include <set>

#include "recompiler/support/limits.hpp"

namespace lockstep {
namespace {

// Room for all of guest memory, and as much again for LDS and tables.
constexpr std::uint64_t most_blob_bytes = 3 * limits::case_memory_bytes;
// Unmapped memory that views span between regions.
constexpr std::uint64_t most_gap_bytes = 64 << 20;
constexpr std::uint32_t most_sets = 32;
constexpr std::uint32_t most_descriptors = 1 << 16;
constexpr std::uint32_t most_groups = 65535;
constexpr std::uint32_t widest_subgroup = 128;
// The most that Vulkan may ask of an offset, so a view is as well aligned in its buffer as in guest memory.
constexpr std::uint64_t buffer_alignment = 256;

template <class... Args>
Error bad_manifest(fmt::format_string<Args...> text, Args&&... args) {
  return misbehaved(Misbehaviour::BadManifest,
                    "sent a bad manifest: " + fmt::format(text, std::forward<Args>(args)...));
}

bool fits(std::uint64_t offset, std::uint64_t size, std::uint64_t room) {
  return size <= room && offset <= room - size;
}

struct Range {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  [[nodiscard]] bool overlaps(const Range& other) const { return begin < other.end && other.begin < end; }
};

Range range_of(const Region& region) { return {region.address, region.address + region.size}; }

// Blobs are the first buffers. Then each run of regions and views that overlap gets one, so that views alias as they do
// in the guest.
class Layout {
 public:
  Layout(const Shader& shader, OutsideModule& out)
      : regions_(shader.regions), out_(out), sizes_(out.compiled.buffer_sizes), placed_(regions_.size()) {
    out_.compiled.placements.resize(regions_.size());
  }

  Status make(adapter::Manifest& manifest) {
    LOCKSTEP_TRY(add_blobs(manifest.blobs));
    for (const adapter::Placement& placement : manifest.placements) LOCKSTEP_TRY(place(placement));
    std::set<std::array<std::uint32_t, 3>> bound;
    for (const adapter::Binding& view : manifest.bindings) {
      if (!bound.insert({view.set, view.binding, view.element}).second) return about(view, "is given twice");
      LOCKSTEP_TRY(check(view));
    }
    LOCKSTEP_TRY(add_guest_buffers(manifest.bindings));
    for (const adapter::Binding& view : manifest.bindings) bind(view);
    return {};
  }

 private:
  static Error about(const adapter::Binding& view, std::string_view what) {
    return bad_manifest("a view {} (set {}, binding {}, element {}, {:#x} + {:#x})", what, view.set, view.binding,
                        view.element, view.start, view.size);
  }

  Status add_blobs(std::vector<adapter::Blob>& blobs) {
    std::uint64_t total = 0;
    for (adapter::Blob& blob : blobs) {
      if (blob.size == 0) return bad_manifest("blob {} is empty", sizes_.size());
      if (blob.start.size() > blob.size) return bad_manifest("blob {} is smaller than its bytes", sizes_.size());
      if (!fits(total, blob.size, most_blob_bytes)) return bad_manifest("its blobs pass {} bytes", most_blob_bytes);
      total += blob.size;
      sizes_.push_back(round_up(blob.size, 4));
      out_.starts.push_back(std::move(blob.start));
    }
    return {};
  }

  [[nodiscard]] bool in_blob(std::uint32_t blob, std::uint64_t offset, std::uint64_t size) const {
    return blob < out_.starts.size() && fits(offset, size, sizes_[blob]);
  }

  Status place(const adapter::Placement& at) {
    if (at.region >= regions_.size()) return bad_manifest("it places region {}, which does not exist", at.region);
    if (placed_[at.region]) return bad_manifest("it places region {} twice", at.region);
    const std::uint64_t size = regions_[at.region].size;
    if (!in_blob(at.blob, at.offset, size)) return bad_manifest("it places region {} outside its blob", at.region);
    for (std::size_t other = 0; other < regions_.size(); ++other) {
      const Placement& there = out_.compiled.placements[other];
      if (placed_[other] && there.buffer == at.blob &&
          Range{at.offset, at.offset + size}.overlaps({there.offset, there.offset + regions_[other].size})) {
        return bad_manifest("it places region {} over region {}", at.region, other);
      }
    }
    placed_[at.region] = true;
    out_.compiled.placements[at.region] = {at.blob, at.offset};
    return {};
  }

  [[nodiscard]] Status check(const adapter::Binding& view) const {
    if (view.set >= most_sets || view.binding >= most_descriptors || view.element >= most_descriptors) {
      return about(view, "has too high a number");
    }
    if (view.source > adapter::Source::Blob || view.descriptor > adapter::Descriptor::UniformBuffer) {
      return about(view, "is of an unknown kind");
    }
    if (view.size == 0) return about(view, "is empty");
    if (view.start % adapter::Device{}.view_alignment != 0) return about(view, "is misaligned");
    if (view.source == adapter::Source::Blob) {
      return in_blob(view.blob, view.start, view.size) ? Status{} : about(view, "lies outside its blob");
    }
    if (!fits(view.start, view.size, ~0ULL)) return about(view, "passes the last address");
    for (std::size_t region = 0; region < regions_.size(); ++region) {
      if (placed_[region] && range_of(regions_[region]).overlaps({view.start, view.start + view.size})) {
        return about(view, "shows a region that is placed in a blob");
      }
    }
    return {};
  }

  // A descriptor may reach far past what is mapped. No program that is compared goes there, so the view ends with the
  // last region that it shows, and is empty if it shows none.
  [[nodiscard]] Range mapped_part(const adapter::Binding& view) const {
    const Range whole{view.start, view.start + view.size};
    Range part{view.start, view.start};
    for (const Region& region : regions_) {
      if (range_of(region).overlaps(whole)) part.end = std::max(part.end, std::min(whole.end, range_of(region).end));
    }
    return part;
  }

  Status add_guest_buffers(const std::vector<adapter::Binding>& views) {
    std::vector<Range> ranges;
    std::uint64_t room = most_gap_bytes;
    for (std::size_t region = 0; region < regions_.size(); ++region) {
      if (placed_[region]) continue;
      ranges.push_back(range_of(regions_[region]));
      room += regions_[region].size;
    }
    for (const adapter::Binding& view : views) {
      if (view.source != adapter::Source::Guest) continue;
      if (const Range part = mapped_part(view); part.end != part.begin) ranges.push_back(part);
    }
    std::ranges::sort(ranges, {}, &Range::begin);
    for (const Range& range : ranges) {
      if (runs_.empty() || range.begin > runs_.back().end) runs_.push_back(range);
      runs_.back().end = std::max(runs_.back().end, range.end);
    }
    for (const Range& run : runs_) {
      if (run.end - run.begin > room) return unsupported("this case: its views span too much unmapped memory");
      room -= run.end - run.begin;
      sizes_.push_back(std::max<std::uint64_t>(run.end - run.begin + run.begin % buffer_alignment, 4));
    }
    for (std::size_t region = 0; region < regions_.size(); ++region) {
      if (!placed_[region]) out_.compiled.placements[region] = locate(regions_[region].address);
    }
    return {};
  }

  [[nodiscard]] Placement locate(std::uint64_t address) const {
    const auto run = std::ranges::upper_bound(runs_, address, {}, &Range::begin) - 1;
    return {static_cast<std::uint32_t>(out_.starts.size() + (run - runs_.begin())),
            address - run->begin + run->begin % buffer_alignment};
  }

  void bind(const adapter::Binding& view) {
    Placement at{view.blob, view.start};
    std::uint64_t size = view.size;
    if (view.source == adapter::Source::Guest) {
      const Range part = mapped_part(view);
      if (part.end != part.begin) {
        at = locate(part.begin);
        size = part.end - part.begin;
      } else {
        at = {static_cast<std::uint32_t>(sizes_.size()), 0};
        size = sizes_.emplace_back(buffer_alignment);
      }
    }
    const bool uniform = view.descriptor == adapter::Descriptor::UniformBuffer;
    out_.compiled.interface.bindings.push_back(
        {view.set, view.binding, view.element,
         uniform ? spirv::BindingKind::UniformBuffer : spirv::BindingKind::StorageBuffer, at.buffer, at.offset, size});
  }

  const std::vector<Region>& regions_;
  OutsideModule& out_;
  std::vector<std::uint64_t>& sizes_;
  std::vector<bool> placed_;
  std::vector<Range> runs_;
};

Status take_constants(adapter::Manifest& manifest, spirv::Interface& interface) {
  if (manifest.push_constants.size() > adapter::Device{}.push_constant_bytes) {
    return bad_manifest("it has {} bytes of push constants", manifest.push_constants.size());
  }
  interface.push_constants = std::move(manifest.push_constants);
  interface.push_constants.resize(round_up(interface.push_constants.size(), 4));
  std::set<std::uint32_t> ids;
  for (const auto& [id, bits, size] : manifest.spec_constants) {
    if (!ids.insert(id).second) return bad_manifest("spec constant {} is given twice", id);
    if (!std::has_single_bit(size) || size > 8) return bad_manifest("spec constant {} has {} bytes", id, size);
    interface.spec_constants.push_back({id, bits, size});
  }
  return {};
}

Status take_dispatch(const adapter::Manifest& manifest, const Launch& launch, OutsideModule& out) {
  const auto [least, most] = manifest.subgroup;
  const auto is_bound = [](std::uint32_t width) { return std::popcount(width) <= 1 && width <= widest_subgroup; };
  if (!is_bound(least) || !is_bound(most) || (most != 0 && most < least)) {
    return bad_manifest("no subgroup is from {} to {} wide", least, most);
  }
  out.least_width = least;
  if (most != 0) out.most_width = most;

  spirv::Interface& interface = out.compiled.interface;
  interface.robust_buffers = manifest.robust_buffers;
  interface.groups = manifest.groups == std::array<std::uint32_t, 3>{} ? launch.groups : manifest.groups;
  for (std::size_t axis = 0; axis < interface.groups.size(); ++axis) {
    const std::uint32_t count = interface.groups[axis];
    if (count == 0 || count > std::max(most_groups, launch.groups[axis])) {
      return bad_manifest("it dispatches {} groups along an axis", count);
    }
  }
  return {};
}

}  // namespace

Result<OutsideModule> module_of(adapter::Manifest manifest, const Shader& shader) {
  if (manifest.spirv.empty()) return bad_manifest("it holds no module");
  OutsideModule out{{.module = std::move(manifest.spirv)}};
  LOCKSTEP_TRY(Layout(shader, out).make(manifest));
  LOCKSTEP_TRY(take_constants(manifest, out.compiled.interface));
  LOCKSTEP_TRY(take_dispatch(manifest, shader.launch, out));
  return out;
}

}  // namespace lockstep
