#pragma once

#include <cstddef>
#include <vector>

// A machine keeps its storage from one program to the next, since most programs are small and alike. A campaign has
// twenty machines, so none may hold on to all that its largest program took.
namespace lockstep::machine {

constexpr bool is_worth_keeping(std::size_t held_bytes, std::size_t needed_bytes) {
  return held_bytes <= (256 << 10) || held_bytes <= 4 * needed_bytes;
}

// Makes room for `needed` elements, of any value.
template <class T>
void fit_storage(std::vector<T>& storage, std::size_t needed) {
  if (!is_worth_keeping(storage.capacity() * sizeof(T), needed * sizeof(T))) storage = std::vector<T>{};
  if (storage.size() < needed) storage.resize(needed);
}

}  // namespace lockstep::machine
