#pragma once

#include "ratesynth/core/buffer.hpp"
#include "ratesynth/core/random.hpp"
#include "ratesynth/core/range.hpp"

namespace ratesynth::sampling {

/// `random_key(seed, purpose, user)` for many users, computed with vector instructions.
class UserKeys {
 public:
  void derive(uint64_t seed, Purpose purpose, Range users);
  /// For the users `first_user + steps[i]`.
  void derive(uint64_t seed, Purpose purpose, int64_t first_user, std::span<const uint32_t> steps);

  /// By position among the users.
  RandomKey operator[](int64_t user) const {
    return {words_[0][user], words_[1][user], words_[2][user], words_[3][user]};
  }
  /// One word of every user's key. A whole vector may be read from any user's place.
  const uint32_t* words(int word) const { return words_[word].data(); }

 private:
  void make_room(int64_t users);

  std::array<Buffer<uint32_t>, 4> words_;
};

/// Sets `bits` to at least `count` random words: a stream from the last three words of `key`, which
/// leaves the first free for another use.
void fill_user_bits(const RandomKey& key, int64_t count, Buffer<uint32_t>& bits);

/// In [0, bound), with a relative bias under bound / 2^32.
inline uint32_t scaled_below(uint32_t bits, uint32_t bound) {
  return static_cast<uint32_t>(uint64_t{bits} * bound >> 32);
}

}  // namespace ratesynth::sampling
