#include "oracles/interpreter/tracked_memory.hpp"

#include <algorithm>
#include <cstring>

namespace lockstep::interp {
namespace {

unsigned first_bit(std::size_t offset) { return offset % 4 * 8; }
u32 bits_in_word(std::size_t offset, unsigned bytes) {
  return static_cast<u32>(low_mask(bytes * 8) << first_bit(offset));
}

}  // namespace

void TrackedMemory::Writes::note(u32 turn, WriteKind next) {
  if (first == 0) *this = {turn, next};
  if (!kind.matches(next)) kind.update = Update::Ordered;
  kind.wide |= next.wide;
  any_store |= next.update == Update::Store;
  kind.scalar_store &= next.scalar_store;
}

TrackedMemory::TrackedMemory(std::span<const u8> initial, std::size_t size, const Clock& clock)
    : initial_(initial), size_(size), clock_(&clock), pages_((size + page_bytes - 1) / page_bytes) {}

std::unique_ptr<TrackedMemory::Page> TrackedMemory::load_page(std::size_t start) const {
  auto page = std::make_unique<Page>();
  if (start < initial_.size()) {
    std::memcpy(page->value.data(), &initial_[start], std::min(page_bytes, initial_.size() - start));
  } else {
    page->open.fill(~u32{0});
  }
  return page;
}

TrackedMemory::Page& TrackedMemory::prepare_page(std::size_t offset, unsigned bytes) {
  std::unique_ptr<Page>& page = pages_[offset / page_bytes];
  if (!page) page = load_page(offset - offset % page_bytes);
  if (bytes < 4 && page->unit_shift != 0) {
    page->histories.resize(page_bytes);
    for (std::size_t i = page_bytes - 1; i > 0; --i) page->histories[i] = page->histories[i / 4];
    page->unit_shift = 0;
  }
  return *page;
}

TrackedMemory::Page& TrackedMemory::page_for(std::size_t offset, unsigned bytes) {
  Page* const page = pages_[offset / page_bytes].get();
  return page != nullptr && bytes == 4 ? *page : prepare_page(offset, bytes);
}

// Notes the read, and says whether an earlier write is unordered with it.
bool TrackedMemory::read_races(History& history) {
  if (!clock_->unordered(history.reader)) history.reader = clock_->turn;
  const bool races =
      clock_->in_earlier_group(history.in_dispatch.first) || clock_->earlier_in_phase(history.in_phase.first);
  raced_ |= races;
  return races;
}

Marked TrackedMemory::read(std::size_t offset, unsigned bytes) {
  Page& page = page_for(offset, bytes);
  const std::size_t slot = offset / 4 % page_words;
  Marked word{page.value[slot], page.open[slot]};
  read_open_bits_ |= (word.open & bits_in_word(offset, bytes)) != 0;
  const unsigned unit = 1U << page.unit_shift;
  if (unit == 4 && racing_bytes_.empty()) return {word.value, read_races(page.history(offset)) ? ~u32{0} : word.open};
  for (std::size_t at = offset; at < offset + bytes; at += unit) {
    if (read_races(page.history(at))) word.open |= bits_in_word(at, unit);
  }
  if (!racing_bytes_.empty()) {
    for (std::size_t at = offset; at < offset + bytes; ++at) word.open |= racing_bytes_[at] ? bits_in_word(at, 1) : 0;
  }
  return field(word, first_bit(offset), bytes * 8);
}

Marked TrackedMemory::read_through_scalar_cache(std::size_t offset) {
  Marked word = read(offset, 4);
  Page& page = page_for(offset, 4);
  for (std::size_t at = offset; at < offset + 4; ++at) {
    const Writes& writes = page.history(at).in_dispatch;
    if (writes.first != 0 && !writes.kind.scalar_store) word.open |= bits_in_word(at, 1);
  }
  return word;
}

Marked TrackedMemory::current_word(std::size_t offset) {
  const Page& page = page_for(offset, 4);
  const std::size_t slot = offset / 4 % page_words;
  read_open_bits_ |= page.open[slot] != 0;
  return {page.value[slot], torn_words_.contains(offset) ? ~u32{0} : page.open[slot]};
}

void TrackedMemory::write(std::size_t offset, unsigned bytes, Marked x, WriteKind kind) {
  Page& page = page_for(offset, bytes);
  if (page.unit_shift == 2 && page.history(offset).is_blank()) {
    const Writes only{clock_->turn, kind, kind.update == Update::Store};
    page.history(offset) = {only, only, clock_->instruction};
    page.value[offset / 4 % page_words] = static_cast<u32>(x.value);
    page.open[offset / 4 % page_words] = static_cast<u32>(x.open);
    return;
  }
  const Marked word{x.value << first_bit(offset), x.open << first_bit(offset)};
  for (std::size_t at = offset; at < offset + bytes; at += 1U << page.unit_shift) write_unit(page, at, word, kind);
}

void TrackedMemory::write_unit(Page& page, std::size_t offset, Marked word, WriteKind kind) {
  const unsigned unit = 1U << page.unit_shift;
  History& history = page.history(offset);
  u32& value = page.value[offset / 4 % page_words];
  u32& open = page.open[offset / 4 % page_words];

  const auto race_with = [&](WriteKind other) {
    if (!kind.matches(other) || kind.update == Update::Ordered) word.open = all_ones;
    if (!kind.matches(other) && (kind.wide || other.wide)) torn_words_.insert(offset - offset % 4);
    if (kind.update == Update::Store) word.open |= open | (value ^ word.value);  // either store may come last
  };
  const auto race_with_earlier = [&](const Writes& others) {
    raced_ |= kind.update == Update::Store || others.any_store || !kind.matches(others.kind);
    race_with(others.kind);
  };
  if (clock_->in_earlier_group(history.in_dispatch.first)) race_with_earlier(history.in_dispatch);
  if (clock_->earlier_in_phase(history.in_phase.first)) race_with_earlier(history.in_phase);
  if (history.last_instruction == clock_->instruction) {
    race_with(kind);
    raced_ |= kind.update == Update::Store && (word.open & bits_in_word(offset, unit)) != 0;
  }
  if (clock_->unordered(history.reader)) {
    raced_ = true;
    racing_bytes_.resize(size_);
    for (std::size_t at = offset; at < offset + unit; ++at) racing_bytes_[at] = true;
  }

  if (history.in_phase.first < clock_->phase_start) history.in_phase = {};
  history.in_phase.note(clock_->turn, kind);
  history.in_dispatch.note(clock_->turn, kind);
  history.last_instruction = clock_->instruction;
  const u32 part = bits_in_word(offset, unit);
  value = (value & ~part) | (static_cast<u32>(word.value) & part);
  open = (open & ~part) | (static_cast<u32>(word.open) & part);
}

void TrackedMemory::reset() {
  for (std::unique_ptr<Page>& page : pages_) page.reset();
}

void TrackedMemory::copy_out(std::span<u8> bytes, std::span<u32> open) const {
  for (std::size_t number = 0; number < pages_.size(); ++number) {
    if (!pages_[number]) continue;
    const std::size_t start = number * page_bytes;
    const std::size_t count = std::min(page_bytes, size_ - start);
    std::memcpy(&bytes[start], pages_[number]->value.data(), count);
    std::memcpy(&open[start / 4], pages_[number]->open.data(), count);
  }
}

}  // namespace lockstep::interp
