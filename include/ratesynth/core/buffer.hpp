#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

namespace ratesynth {

template <class T>
struct UninitializedAllocator : std::allocator<T> {
  template <class U, class... Arguments>
  void construct(U* place, Arguments&&... arguments) {
    if constexpr (sizeof...(Arguments) == 0) {
      ::new (static_cast<void*>(place)) U;
    } else {
      ::new (static_cast<void*>(place)) U(std::forward<Arguments>(arguments)...);
    }
  }
};

/// A vector whose `resize(n)` leaves new elements unset, for arrays about to be overwritten.
template <class T>
using Buffer = std::vector<T, UninitializedAllocator<T>>;

/// Not `insert`, which with this allocator copies element by element.
template <class T, class Values>
void append(Buffer<T>& buffer, const Values& values) {
  buffer.resize(buffer.size() + values.size());
  std::copy(values.begin(), values.end(), buffer.end() - values.size());
}

}  // namespace ratesynth
