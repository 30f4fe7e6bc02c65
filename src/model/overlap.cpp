#include "ratesynth/model/overlap.hpp"

namespace ratesynth::model {

SharedSample::SharedSample(Collective& all, Interactions mine) : ranks(all) {
  drop_unused_items(all, mine);
  rows = {all, mine};
  users_of = {all, ItemUsers(all, mine, count_items(all, mine)).users};
}

int64_t SharedSample::overlaps() const {
  int64_t sum = 0;
  for (int64_t item = 0; item < users_of.size(); ++item)
    sum += users_of.length(item) * users_of.length(item);
  return sum;
}

void SharedSample::for_own_users(int64_t stride, const std::function<void(int64_t)>& visit) const {
  for (int64_t user = ranks.rank() * stride; user < rows.size(); user += ranks.size() * stride)
    visit(user);
}

}  // namespace ratesynth::model
