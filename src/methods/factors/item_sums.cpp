#include "methods/factors/item_sums.hpp"

#include "methods/factors/fit_kernels.hpp"
#include "methods/factors/tuning.hpp"
#include "ratesynth/core/fixed_point.hpp"

namespace ratesynth::methods::factors {
namespace {

using ItemSum = FixedPoint<20>;
constexpr int64_t chunk_items = 1 << 16;

}  // namespace

ItemSums::ItemSums(Collective& ranks, const Interactions& rows, std::span<const float> vectors,
                   int32_t width)
    : ranks_(ranks), rows_(rows), width_(width), fixed_vectors_(vectors.size()) {
  std::ranges::transform(vectors, fixed_vectors_.begin(), ItemSum::encode);
  for (int64_t user = 0; user < rows.users(); ++user) row_parts_.push_back(rows.row(user).first(0));
}

Range ItemSums::share_of(int rank) const {
  const Range share = even_share(chunk_.size(), ranks_.size(), rank);
  return {chunk_.begin + share.begin, chunk_.begin + share.end};
}

bool ItemSums::next_chunk() {
  chunk_ = {chunk_.end, std::min<int64_t>(chunk_.end + chunk_items, rows_.item_count)};
  if (chunk_.empty()) return false;
  add_rows();
  if (ranks_.size() > 1) send_to_owners();
  sums_.resize(fixed_sums_.size());
  const int64_t first = (owned().begin - chunk_.begin) * width_;
  std::ranges::transform(std::span(fixed_sums_).subspan(first, owned().size() * width_),
                         sums_.begin() + first, ItemSum::decode);
  return true;
}

void ItemSums::add_rows() {
  fixed_sums_.assign(chunk_.size() * width_, 0);
  for (int64_t user = 0; user < rows_.users(); ++user) {
    auto& part = row_parts_[user];
    const int32_t* begin = part.data() + part.size();
    const int32_t* end = rows_.items.data() + rows_.offsets[user + 1];
    if (chunk_.end < rows_.item_count) end = std::lower_bound(begin, end, chunk_.end);
    part = {begin, end};
    add_to_items(std::span(fixed_vectors_).subspan(user * width_, width_), part,
                 static_cast<int32_t>(chunk_.begin), fixed_sums_.data());
  }
}

void ItemSums::send_to_owners() {
  std::vector<uint8_t> is_held(chunk_.size());
  uint8_t* const marks = is_held.data();
  const int64_t first_item = chunk_.begin;
  for (const auto part : row_parts_) {
    for (const int32_t item : part) marks[item - first_item] = 1;
  }
  sent_items_.clear();
  std::vector<int64_t> counts(ranks_.size());
  std::vector<int64_t> sums;
  for (int owner = 0; owner < ranks_.size(); ++owner) {
    const Range share = owner == ranks_.rank() ? Range{0, 0} : share_of(owner);
    for (int64_t item = share.begin; item < share.end; ++item) {
      if (is_held[item - first_item] == 0) continue;
      ++counts[owner];
      sent_items_.push_back(static_cast<int32_t>(item));
      const auto sum = fixed_sums_.begin() + (item - first_item) * width_;
      sums.insert(sums.end(), sum, sum + width_);
    }
  }
  received_items_ = exchange(ranks_, sent_items_, counts);
  for (int64_t& count : counts) count *= width_;
  const Buffer<int64_t> received = exchange(ranks_, sums, counts).values;
  for (size_t place = 0; place < received_items_.values.size(); ++place) {
    add_to_items(std::span(received).subspan(place * width_, width_),
                 std::span(received_items_.values).subspan(place, 1),
                 static_cast<int32_t>(first_item), fixed_sums_.data());
  }
}

void ItemSums::send_back() {
  if (ranks_.size() == 1) return;
  std::vector<float> sums;
  for (const int32_t item : received_items_.values) {
    sums.insert(sums.end(), of(item).begin(), of(item).end());
  }
  std::vector<int64_t> counts(ranks_.size());
  for (int rank = 0; rank < ranks_.size(); ++rank) {
    counts[rank] = std::ssize(received_items_.from(rank)) * width_;
  }
  const Buffer<float> received = exchange(ranks_, sums, counts).values;
  for (size_t place = 0; place < sent_items_.size(); ++place) {
    std::copy_n(&received[place * width_], width_, of(sent_items_[place]).begin());
  }
}

}  // namespace ratesynth::methods::factors
