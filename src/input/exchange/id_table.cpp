#include "input/exchange/id_table.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>

#include "input/errors.hpp"

namespace ratesynth::input {
namespace {

/// A number that orders ids as `id_before` does, as far as their length and first 6 bytes go.
uint64_t order_prefix(std::string_view id) {
  uint64_t prefix = id.size();
  for (size_t at = 0; at < 6; ++at) {
    prefix = prefix << 8 | (at < id.size() ? static_cast<unsigned char>(id[at]) : 0);
  }
  return prefix;
}

constexpr uint8_t hashed = sizeof(uint64_t) + 1;

bool fits_key(Field id) { return id.size - 1 < sizeof(uint64_t); }

uint64_t key_of(Field id) {
  if (fits_key(id)) return id.first_word() << (64 - 8 * id.size) >> (64 - 8 * id.size);
  return XXH3_64bits(id.data, id.size);
}

}  // namespace

uint32_t IdTable::code_of(std::string_view id) {
  std::array<char, sizeof(uint64_t)> padded{};
  id.copy(padded.data(), padded.size());
  const Field text{id.size() > padded.size() ? id.data() : padded.data(), id.size()};
  const uint32_t value = numeral_value(text);
  if (value == not_numeral) return look_up(text, key_of(text)) & ~needs_rule;
  numeral_bound_ = std::max(numeral_bound_, value + 1);
  return value;
}

bool IdTable::code(FieldColumn ids, uint32_t* codes) {
  // `not_numeral` wraps round to 0.
  uint32_t bound = numeral_bound_;
  uint32_t any_bits = 0;
  for (size_t at = 0; at < ids.count; ++at) {
    const uint32_t value = numeral_value(ids[at]);
    codes[at] = value;
    bound = std::max(bound, value + 1);
    any_bits |= value;
  }
  numeral_bound_ = bound;
  if (any_bits != not_numeral) return true;

  // The look-ups wait for memory together.
  pending_.clear();
  for (size_t at = 0; at < ids.count; ++at) {
    if (codes[at] != not_numeral) continue;
    const uint64_t key = key_of(ids[at]);
    __builtin_prefetch(&buckets_[home_of(key)]);
    pending_.emplace_back(at, key);
  }
  // A long id is compared with the stored one, which takes two more trips to memory.
  for (const auto& [at, key] : pending_) {
    if (!fits_key(ids[at])) __builtin_prefetch(&texts_.offsets[buckets_[home_of(key)].index]);
  }
  for (const auto& [at, key] : pending_) {
    if (fits_key(ids[at])) continue;
    __builtin_prefetch(texts_.bytes.data() + texts_.offsets[buckets_[home_of(key)].index]);
  }
  any_bits = 0;
  for (const auto& [at, key] : pending_) any_bits |= codes[at] = look_up(ids[at], key);
  return any_bits < needs_rule;
}

bool IdTable::code(std::span<const int64_t> ids, uint32_t* codes) {
  uint64_t highest = 0;
  for (const int64_t id : ids) {
    highest = std::max(highest, static_cast<uint64_t>(id));
    *codes++ = static_cast<uint32_t>(id);
  }
  if (highest >= first_text_code) return false;
  numeral_bound_ = std::max(numeral_bound_, static_cast<uint32_t>(highest) + 1);
  return true;
}

uint32_t IdTable::look_up(Field id, uint64_t key) {
  const uint8_t size = fits_key(id) ? id.size : hashed;
  size_t at = home_of(key);
  for (; buckets_[at].size != 0; at = (at + 1) & (buckets_.size() - 1)) {
    const Bucket& bucket = buckets_[at];
    if (bucket.key == key && bucket.size == size &&
        (size != hashed || texts_[bucket.index] == id.view()))
      return first_text_code + bucket.index + (bucket.is_plain ? 0 : needs_rule);
  }
  const auto index = static_cast<uint32_t>(texts_.size());
  if (first_text_code + index == int32_limit)
    fail("one rank met more than 2 billion distinct ids; run on more ranks");
  const bool is_plain = is_plain_id(id.view());
  buckets_[at] = {key, index, size, is_plain};
  texts_.push_back(id.view());
  if (2 * size_t{index} > buckets_.size()) grow();
  return first_text_code + index + (is_plain ? 0 : needs_rule);
}

size_t IdTable::home_of(uint64_t key) const {
  return (key ^ key >> 32) * 0x9e3779b97f4a7c15 >> (64 - std::countr_zero(buckets_.size()));
}

void IdTable::grow() {
  const std::vector<Bucket> old = std::exchange(buckets_, {});
  reserve_in_huge_pages(buckets_, 2 * old.size());
  buckets_.resize(2 * old.size());
  for (const Bucket& bucket : old) {
    if (bucket.size == 0) continue;
    size_t at = home_of(bucket.key);
    while (buckets_[at].size != 0) at = (at + 1) & (buckets_.size() - 1);
    buckets_[at] = bucket;
  }
}

IdTable::Sorted IdTable::sorted(const std::vector<uint32_t>& uses) const {
  std::vector<std::pair<uint64_t, uint32_t>> order;
  for (uint32_t index = 0; index < texts_.size(); ++index) {
    if (uses[numeral_bound_ + index] != 0) order.emplace_back(order_prefix(texts_[index]), index);
  }
  std::ranges::sort(order, [&](const auto& a, const auto& b) {
    return a.first != b.first ? a.first < b.first : texts_[a.second] < texts_[b.second];
  });

  Sorted result;
  const auto add = [&](std::string_view id, uint32_t slot) {
    result.ids.push_back(id);
    result.slots.push_back(slot);
  };
  auto next = order.begin();
  for (uint32_t value = 0; value < numeral_bound_; ++value) {
    if (uses[value] == 0) continue;
    const fmt::format_int digits(value);
    const std::string_view numeral(digits.data(), digits.size());
    for (; next != order.end() && id_before(texts_[next->second], numeral); ++next) {
      add(texts_[next->second], numeral_bound_ + next->second);
    }
    add(numeral, value);
  }
  for (; next != order.end(); ++next) add(texts_[next->second], numeral_bound_ + next->second);
  return result;
}

}  // namespace ratesynth::input
