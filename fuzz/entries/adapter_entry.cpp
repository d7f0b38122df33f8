// A frame that is accepted is written back the same, and a manifest that is accepted reaches nothing outside a buffer.
#include <algorithm>

#include "fuzz/entries/entries.hpp"
#include "oracles/subjects/adapter_manifest.hpp"

namespace lockstep::fuzz {
namespace {

namespace wire = adapter::wire;

// The head's length is not held against the body, so that the engine can grow and shrink a frame.
template <class Message>
std::optional<Message> read_frame(const std::string& frame) {
  return wire::body_length<Message>(frame) ? wire::decode<Message>(frame.substr(wire::head_bytes)) : std::nullopt;
}

template <class Message>
Verdict written_back(const Message& message, const std::string& frame) {
  if (frame.substr(wire::head_bytes).starts_with(wire::encode(message).substr(wire::head_bytes)))
    return Verdict::agree();
  return Verdict::mismatch("round-trip", "the frame is not written as it was read");
}

Verdict stays_in_buffers(const adapter::Manifest& manifest) {
  const Shader shader{
      .regions = {{"a", 0x1000, 0x100}, {"b", 0x1100, 0x44}, {"c", 0x2004, 0x10}, {"d", 1ULL << 40, 8}}};
  const Result<OutsideModule> module = module_of(manifest, shader);
  if (!module) return Verdict::unsupported(module.error().message);
  const CompiledShader& compiled = module->compiled;
  const auto within = [&sizes = compiled.buffer_sizes](std::size_t buffer, std::uint64_t offset, std::uint64_t size) {
    return buffer < sizes.size() && size <= sizes[buffer] && offset <= sizes[buffer] - size;
  };
  bool sound = std::ranges::all_of(compiled.interface.bindings,
                                   [&](const auto& view) { return within(view.buffer, view.offset, view.size); });
  for (std::size_t i = 0; i < shader.regions.size(); ++i) {
    sound = sound && within(compiled.placements[i].buffer, compiled.placements[i].offset, shader.regions[i].size);
  }
  for (std::size_t i = 0; i < module->starts.size(); ++i) sound = sound && within(i, 0, module->starts[i].size());
  return sound ? Verdict::agree() : Verdict::mismatch("outside-buffer", "an accepted manifest reaches past a buffer");
}

}  // namespace

EntryResult adapter_frame_entry(Input bytes) {
  const std::string frame(bytes.begin(), bytes.end());
  if (const auto hello = read_frame<adapter::Hello>(frame)) return {written_back(*hello, frame)};
  if (const auto request = read_frame<adapter::Request>(frame)) return {written_back(*request, frame)};
  const auto answer = read_frame<adapter::Answer>(frame);
  if (!answer) return {Verdict::unsupported("it is no frame")};
  const Verdict same = written_back(*answer, frame);
  return {same.agrees() ? stays_in_buffers(answer->manifest) : same};
}

}  // namespace lockstep::fuzz
