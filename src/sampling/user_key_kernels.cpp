#include <numeric>

#include "ratesynth/core/philox.hpp"
#include "ratesynth/sampling/user_keys.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sampling/user_key_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ratesynth/sampling/user_bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ratesynth::sampling::HWY_NAMESPACE {

/// `philox::scramble` with a user in each lane. `out[0]` comes holding each user's distance from
/// the first. Several vectors go through the rounds together, since each round waits on a product.
void derive_keys(uint64_t seed, uint32_t tag, uint64_t first_user, int64_t count,
                 std::array<Buffer<uint32_t>, 4>& out) {
  constexpr int together = lanes > 1 ? 2 : 1;
  const Words first_low = hn::Set(words, static_cast<uint32_t>(first_user));
  const Words first_high = hn::Set(words, static_cast<uint32_t>(first_user >> 32));
  for (int64_t done = 0; done < count; done += together * lanes) {
    Words x[together][4];
    for (int v = 0; v < together; ++v) {
      x[v][0] = hn::Add(first_low, hn::LoadU(words, &out[0][done + v * lanes]));
      x[v][1] = hn::Sub(first_high, hn::VecFromMask(words, hn::Lt(x[v][0], first_low)));
      x[v][2] = hn::Set(words, tag);
      x[v][3] = hn::Zero(words);
    }
#pragma GCC unroll 10
    for (uint32_t round = 0; round < philox::rounds; ++round) {
      const Words key_low = hn::Set(words, philox::round_key(seed, 0, round));
      const Words key_high = hn::Set(words, philox::round_key(seed, 1, round));
      for (auto& word : x) {
        const WideProducts first = multiply_wide(word[0], hn::Set(words, philox::multipliers[0]));
        const WideProducts second = multiply_wide(word[2], hn::Set(words, philox::multipliers[1]));
        word[0] = hn::Xor(hn::Xor(second.high, word[1]), key_low);
        word[1] = second.low;
        word[2] = hn::Xor(hn::Xor(first.high, word[3]), key_high);
        word[3] = first.low;
      }
    }
    for (int v = 0; v < together; ++v) {
      for (int word = 0; word < 4; ++word)
        hn::StoreU(x[v][word], words, &out[word][done + v * lanes]);
    }
  }
}

void write_user_bits(const RandomKey& key, int64_t count, uint32_t* bits) {
  UserBits stream(key);
  for (int64_t done = 0; done < count; done += lanes) hn::StoreU(stream.next(), words, bits + done);
}

}  // namespace ratesynth::sampling::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratesynth::sampling {

HWY_EXPORT(derive_keys);
HWY_EXPORT(write_user_bits);

void UserKeys::derive(uint64_t seed, Purpose purpose, Range users) {
  make_room(users.size());
  std::iota(words_[0].begin(), words_[0].end(), 0U);
  HWY_DYNAMIC_DISPATCH(derive_keys)(seed, purpose.tag, users.begin, users.size(), words_);
}

void UserKeys::derive(uint64_t seed, Purpose purpose, int64_t first_user,
                      std::span<const uint32_t> steps) {
  make_room(std::ssize(steps));
  std::fill(std::copy(steps.begin(), steps.end(), words_[0].begin()), words_[0].end(), 0);
  HWY_DYNAMIC_DISPATCH(derive_keys)(seed, purpose.tag, first_user, std::ssize(steps), words_);
}

void UserKeys::make_room(int64_t users) {
  for (Buffer<uint32_t>& word : words_) word.resize(round_up(users, 32) + 16);
}

void fill_user_bits(const RandomKey& key, int64_t count, Buffer<uint32_t>& bits) {
  bits.resize(round_up(count, 16));
  HWY_DYNAMIC_DISPATCH(write_user_bits)(key, count, bits.data());
}

}  // namespace ratesynth::sampling
#endif
