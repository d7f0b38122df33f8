#include "fuzz/reduce/reduce_request.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "fuzz/programs/code_writer.hpp"
#include "fuzz/reduce/code_steps.hpp"
#include "fuzz/reduce/signature.hpp"
#include "oracles/checks/well_formed.hpp"
#include "recompiler/request/conversion.hpp"

namespace lockstep::fuzz {
namespace shrink {
namespace {

using request::Request;
using request::Snapshot;
using Change = std::function<void(Request&)>;

constexpr std::uint64_t neutral_memory = 0x20'0000'0000;
constexpr std::uint64_t neutral_spacing = 1 << 24;
// A snapshot holds only what was read, so the pointer that leads to it may lie this far before it.
constexpr std::uint64_t pointer_reach = 1 << 20;

// Pointers and descriptors start with 48 bits of address.
void move_pointers(Bytes& bytes, std::uint64_t first, std::uint64_t end, std::uint64_t distance) {
  constexpr std::uint64_t address_bits = (1ULL << 48) - 1;
  for (std::size_t at = 0; at + 8 <= bytes.size(); at += 4) {
    const auto pair = load<std::uint64_t>(bytes, at);
    const std::uint64_t address = pair & address_bits;
    if (address >= first && address < end) store(bytes, at, pair + distance);
  }
}

void move_snapshot(Request& request, std::size_t index) {
  const std::uint64_t page = request.memory[index].address & ~std::uint64_t{0xfff};
  const std::uint64_t first = std::max(page, pointer_reach + 1) - pointer_reach;
  const std::uint64_t end = request.memory[index].address + request.memory[index].bytes.size();
  const std::uint64_t distance = neutral_memory + (index + 1) * neutral_spacing - page;
  Bytes user_data = to_bytes(request.user_data);
  move_pointers(user_data, first, end, distance);
  request.user_data = to_words(user_data);
  for (Snapshot& snapshot : request.memory) {
    move_pointers(snapshot.bytes, first, end, distance);
    if (snapshot.address >= first && snapshot.address < end) snapshot.address += distance;
  }
}

// A literal can be a hash or a part of an address, and a jump may be left only because code must end somehow.
std::optional<rdna::Instruction> plainer(const Line& line) {
  using enum rdna::Opcode;
  if (!line.instruction || line.target || line.outside) return std::nullopt;
  if (line.is(s_setpc_b64) || line.is(s_swappc_b64) || line.is(s_trap)) return make_instruction(s_endpgm, 0, {});
  rdna::Instruction instruction = *line.instruction;
  return std::exchange(instruction.literal, 0) != 0 ? std::optional{instruction} : std::nullopt;
}

class RequestSearch {
 public:
  RequestSearch(Trials& trials, Request request)
      : trials_(trials), best_(std::move(request)), bytes_(request::serialize(best_)) {}

  // State goes first, as it is most of a dump's size and most of it can go at once. Less code then needs less state,
  // and the other way round.
  Request run() && {
    reset_fields();
    shrink_main_code();
    reset_fields();
    shrink_linked_programs();
    shrink_memory();
    shrink_blocks();
    shrink_main_code();
    return std::move(best_);
  }

 private:
  bool edit(const Change& change) {
    if (trials_.exhausted()) return false;
    Request next = best_;
    change(next);
    Bytes bytes = request::serialize(next);
    if (bytes == bytes_ || !trials_.fails(bytes)) return false;
    best_ = std::move(next);
    bytes_ = std::move(bytes);
    return true;
  }

  // `pick` gives a vector of a request.
  void shorten(const auto& pick) {
    remove_runs(
        trials_, [&] { return pick(best_).size(); },
        [&](std::size_t first, std::size_t end) {
          return edit([&](Request& next) { erase_run(pick(next), first, end); });
        });
  }

  void cut_end(const auto& pick, std::size_t least = 0, std::size_t step = 1) {
    lower(pick(best_).size() / step, least,
          [&](std::uint64_t size) { return edit([&](Request& next) { pick(next).resize(size * step); }); });
  }

  // Byte by byte in the end, since a word of a descriptor can hold both an address and a field that matters.
  void zero(const auto& pick) {
    const auto bytes_of = [&](Request& request) { return std::as_writable_bytes(std::span{pick(request)}); };
    remove_runs(
        trials_, [&] { return bytes_of(best_).size(); },
        [&](std::size_t first, std::size_t end) {
          const auto run_of = [&](Request& request) { return bytes_of(request).subspan(first, end - first); };
          return std::ranges::any_of(run_of(best_), [](std::byte byte) { return byte != std::byte{}; }) &&
                 edit([&](Request& next) { std::ranges::fill(run_of(next), std::byte{}); });
        });
  }

  void reset_fields() {
    const Request blank = blank_like(best_);
    if (edit([&](Request& next) { next = blank; })) return;
    // A fork's layout is known only to the fork, which reads the common one too.
    if (best_.understood != request::Understood::All &&
        edit([&](Request& next) { next.version = request::fresh_version, next = blank_like(next); })) {
      return;
    }
    const auto reset = [&](auto... fields) { (edit([&](Request& next) { next.*fields = blank.*fields; }), ...); };
    reset(&Request::memory, &Request::opaque, &Request::graphics, &Request::vertex, &Request::pixel,
          &Request::user_data, &Request::user_data_base, &Request::compute, &Request::mode, &Request::host,
          &Request::layout, &Request::tail);
    edit([](Request& next) { next.program.header.clear(); });
    edit([](Request& next) { next.program.header_address = 0; });
    edit([&](Request& next) {
      for (Snapshot& copy : next.memory) {
        if (copy.address == next.program.code_address) copy.address = blank.program.code_address;
      }
      next.program.code_address = blank.program.code_address;
    });
  }

  // Code that had its end keeps it, so that a mended tool has something to compile.
  void shrink_code(const Words& code, const std::function<void(Request&, Words)>& put) {
    const bool had_end = !code.empty() && check_well_formed(code).ok();
    Listing listing = list_code(code);
    const CodeSteps steps{trials_, listing, [&](Listing next) {
                            const std::optional<Words> words = assemble(next);
                            if (!words || words->empty() || (had_end && !check_well_formed(*words))) return false;
                            if (!edit([&](Request& request) { put(request, *words); })) return false;
                            listing = std::move(next);
                            return true;
                          }};
    while (steps.remove_lines() || steps.simplify_flow() || steps.remove_modifiers() || steps.use_plain_opcodes()) {
    }
    for (std::size_t at = 0; at < listing.size(); ++at) {
      if (const std::optional<rdna::Instruction> plain = plainer(listing[at])) std::ignore = steps.replace(at, *plain);
    }
  }

  void shrink_main_code() { shrink_code(best_.program.code, request::set_code); }

  void shrink_linked_programs() {
    const auto linked = [](Request& request) -> auto& { return request.graphics.value.linked; };
    shorten(linked);
    for (std::size_t i = 0; i < linked(best_).size(); ++i) {
      shrink_code(linked(best_)[i].program.code,
                  [&](Request& next, Words code) { linked(next)[i].program.code = std::move(code); });
      edit([&](Request& next) {
        linked(next)[i].program.code_address = Shader{}.code_address + (i + 1) * neutral_spacing;
      });
      edit([&](Request& next) { linked(next)[i].program.header_address = 0; });
      cut_and_zero([&](Request& request) -> auto& { return linked(request)[i].program.header; });
      cut_and_zero([&](Request& request) -> auto& { return linked(request)[i].user_data; });
    }
    edit([](Request& next) { next.graphics.value.index_address = 0; });
    edit([](Request& next) { next.graphics.value.index_count = 3, next.graphics.value.instance_count = 1; });
    edit([](Request& next) { next.graphics.value.mesh_barycentrics = {}; });
  }

  void shrink_memory() {
    shorten([](Request& request) -> auto& { return request.memory; });
    for (std::size_t i = 0; i < best_.memory.size(); ++i) {
      const auto contents = [=](Request& request) -> auto& { return request.memory[i].bytes; };
      cut_end(contents, 1, 4);
      lower(contents(best_).size() / 4, 1, [&](std::uint64_t words) {
        return edit([&](Request& next) {
          const std::size_t cut = (contents(next).size() / 4 - words) * 4;
          erase_run(contents(next), 0, cut);
          next.memory[i].address += cut;
        });
      });
    }
    for (std::size_t i = 0; i < best_.memory.size(); ++i) {
      if (best_.memory[i].address != best_.program.code_address) edit([&](Request& next) { move_snapshot(next, i); });
    }
    for (std::size_t i = 0; i < best_.memory.size(); ++i) {
      zero([=](Request& request) -> auto& { return request.memory[i].bytes; });
    }
  }

  void cut_and_zero(const auto& pick) {
    cut_end(pick);
    zero(pick);
  }

  void shrink_blocks() {
    const Request blank = blank_like(best_);
    cut_and_zero([](Request& request) -> auto& { return request.user_data; });
    cut_and_zero([](Request& request) -> auto& { return request.program.header; });
    cut_and_zero([](Request& request) -> auto& { return request.tail.call_fallbacks; });
    zero([](Request& request) -> auto& { return request.opaque; });
    zero([](Request& request) -> auto& { return request.vertex.value; });
    if (best_.pixel != blank.pixel) zero([](Request& request) -> auto& { return request.pixel.value; });
    if (best_.host == blank.host) return;
    shorten([](Request& request) -> auto& { return request.host.extensions; });
    shorten([](Request& request) -> auto& { return request.host.capabilities; });
  }

  Trials& trials_;
  Request best_;
  Bytes bytes_;  // of best_
};

}  // namespace
}  // namespace shrink

request::Request blank_like(const request::Request& request) {
  const Shader shader{.code = request.program.code,
                      .launch = {.wave_size = request.wave_size, .threads = {request.lanes(), 1, 1}}};
  const request::Request fresh = request::fresh_request(shader, request.program.stage, request.version);
  // As a reader sees it, with its blocks at their full size.
  const Result<request::Request> read = request::parse(request::serialize(fresh));
  return read ? *read : fresh;
}

Result<Reduced<request::Request>> reduce_request(const request::Request& request, const RequestCheck& check,
                                                 const ReduceOptions& options) {
  shrink::Trials trials{[&](const Bytes& bytes) {
                          const Result<request::Request> read = request::parse(bytes);
                          return read ? check(*read) : Verdict::unsupported(read.error().message);
                        },
                        options};
  LOCKSTEP_TRY(trials.start(request::serialize(request)));
  const Bytes bytes = request::serialize(shrink::RequestSearch{trials, request}.run());
  LOCKSTEP_ASSIGN(request::Request best, request::parse(bytes));
  const shrink::Listing listing = shrink::list_code(best.program.code);
  Reduced<request::Request> reduced = trials.conclude(std::move(best), bytes);
  reduced.signature = shrink::signature_of(reduced.verdict, listing);
  reduced.instructions = shrink::count_instructions(listing);
  // The end of a program is its epilogue.
  if (!listing.empty() && listing.back().is(rdna::Opcode::s_endpgm)) --reduced.instructions;
  return reduced;
}

}  // namespace lockstep::fuzz
