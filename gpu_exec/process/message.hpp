#pragma once

#include <cstring>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "recompiler/support/bytes.hpp"

// Values as bytes, between a process and its fork. Both run the same program, so plain data travels as it is.
namespace lockstep::process {

template <class T>
concept Plain = std::is_trivially_copyable_v<T>;

class MessageWriter {
 public:
  template <class... Values>
  MessageWriter& put(const Values&... values) {
    (put_one(values), ...);
    return *this;
  }
  Bytes take() { return std::move(bytes_); }

 private:
  template <class T>
  void put_one(const T& value) {
    if constexpr (Plain<T>) {
      append(&value, sizeof value);
    } else {
      put_one(value.size());
      if constexpr (Plain<typename T::value_type>) {
        append(value.data(), value.size() * sizeof value[0]);
      } else {
        for (const auto& element : value) put_one(element);
      }
    }
  }

  void append(const void* data, std::size_t size) {
    if (size == 0) return;
    bytes_.resize(bytes_.size() + size);
    std::memcpy(bytes_.data() + bytes_.size() - size, data, size);
  }

  Bytes bytes_;
};

// A damaged message reads as empty values, and complete() then says so.
class MessageReader {
 public:
  explicit MessageReader(std::span<const std::uint8_t> bytes) : rest_(bytes) {}

  template <class... Values>
  MessageReader& get(Values&... values) {
    (get_one(values), ...);
    return *this;
  }
  [[nodiscard]] bool complete() const { return !damaged_ && rest_.empty(); }

 private:
  template <class T>
  void get_one(T& value) {
    if constexpr (Plain<T>) {
      extract(&value, sizeof value);
    } else if constexpr (Plain<typename T::value_type>) {
      value.resize(get_count(sizeof value[0]));
      extract(value.data(), value.size() * sizeof value[0]);
    } else {
      value.resize(get_count(sizeof(std::size_t)));
      for (auto& element : value) get_one(element);
    }
  }

  std::size_t get_count(std::size_t least_element_size) {
    std::size_t count = 0;
    get_one(count);
    damaged_ |= count > rest_.size() / least_element_size;
    return damaged_ ? 0 : count;
  }

  void extract(void* data, std::size_t size) {
    damaged_ |= size > rest_.size();
    if (damaged_ || size == 0) return;
    std::memcpy(data, rest_.data(), size);
    rest_ = rest_.subspan(size);
  }

  std::span<const std::uint8_t> rest_;
  bool damaged_ = false;
};

}  // namespace lockstep::process
