#include <algorithm>

#include "fuzz/reduce/listing.hpp"
#include "fuzz/reduce/reduce_request.hpp"

namespace lockstep::fuzz {
namespace {

using request::Request;

std::size_t not_zero(const auto& values) { return values.size() - std::ranges::count(values, 0U); }

std::string code_left(const Words& original, const Words& reduced) {
  const shrink::Listing listing = shrink::list_code(reduced);
  const auto literals = std::ranges::count_if(
      listing, [](const shrink::Line& line) { return !line.instruction || line.instruction->literal != 0; });
  return fmt::format("{} of {} code words, of which {} literals or data", reduced.size(), original.size(), literals);
}

void add_memory(std::vector<std::string>& left, const Request& original, const Request& reduced) {
  if (reduced.memory.empty()) return;
  std::size_t bytes = 0;
  std::size_t unmoved = 0;
  for (const request::Snapshot& snapshot : reduced.memory) {
    bytes += not_zero(snapshot.bytes);
    const auto holds_it = [&](const request::Snapshot& old) {
      return snapshot.address - old.address < old.bytes.size();
    };
    if (std::ranges::any_of(original.memory, holds_it)) ++unmoved;
  }
  left.push_back(fmt::format("{} of {} memory regions, with {} bytes that are not zero; {} at the original address",
                             reduced.memory.size(), original.memory.size(), bytes, unmoved));
}

void add_linked(std::vector<std::string>& left, const Request& original, const Request& reduced) {
  for (const request::LinkedProgram& linked : reduced.graphics->linked) {
    const request::Program& program = linked.program;
    const bool unmoved = program.header_address != 0 ||
                         std::ranges::any_of(original.graphics->linked, [&](const request::LinkedProgram& old) {
                           return old.program.code_address == program.code_address;
                         });
    left.push_back(
        fmt::format("a linked program of {} code words, with {} user words and {} header bytes that are not "
                    "zero{}",
                    program.code.size(), not_zero(linked.user_data), not_zero(program.header),
                    unmoved ? ", and an original address" : ""));
  }
}

}  // namespace

std::vector<std::string> what_is_left(const Request& original, const Request& reduced) {
  const Request blank = blank_like(reduced);
  std::vector<std::string> left{
      fmt::format("the stage ({}), the wave size and the version", request::stage_name(reduced.program.stage)),
      code_left(original.program.code, reduced.program.code)};
  const auto add_count = [&](std::size_t count, std::string_view what) {
    if (count != 0) left.push_back(fmt::format("{} {} that are not zero", count, what));
  };
  const auto add_if = [&](bool kept, std::string_view what) {
    if (kept) left.emplace_back(what);
  };
  add_count(not_zero(reduced.user_data), "words of user data");
  add_memory(left, original, reduced);
  add_count(not_zero(reduced.program.header), "bytes of the shader header");
  add_if(reduced.program.code_address != blank.program.code_address, "the address of the code");
  add_if(reduced.program.header_address != 0, "the address of the shader header");
  add_if(reduced.compute != blank.compute || reduced.user_data_base != 0, "the launch state");
  add_count(not_zero(reduced.opaque), "bytes of a layout that is not understood, and may hold anything,");
  if (reduced.understood == request::Understood::Head) return left;
  add_linked(left, original, reduced);
  add_if(reduced.graphics->index_address != 0, "the address of the index buffer");
  if (reduced.pixel != blank.pixel) add_count(not_zero(reduced.pixel.value), "bytes of pixel state");
  add_count(not_zero(reduced.vertex.value), "bytes of vertex state");
  add_count(not_zero(reduced.tail.call_fallbacks), "words of call fallbacks");
  add_if(reduced.graphics != blank.graphics, "the draw and pipeline settings");
  add_if(reduced.mode != blank.mode, "the float mode");
  add_if(reduced.host != blank.host || reduced.layout != blank.layout, "the description of the host");
  add_if(reduced.understood == request::Understood::All && reduced.tail != blank.tail, "the compiler's switches");
  return left;
}

}  // namespace lockstep::fuzz
