#include "ratesynth/model/trial_users.hpp"

namespace ratesynth::model {

TrialUsers::TrialUsers(const Model& model, int64_t interactions) : model_(model) {
  // A user costs as much as drawing about this many items.
  constexpr double user_cost = 16;
  users_ =
      static_cast<int64_t>(static_cast<double>(interactions) / (model.mean_degree() + user_cost)) +
      1;
  // A small reference has little to calibrate, and whole copies of it have its exact degrees.
  constexpr int64_t most_copies = 64;
  if (users_ > model.users) users_ = std::min(users_ / model.users, most_copies) * model.users;
}

TrialUsers TrialUsers::exactly(const Model& model, int64_t users) {
  TrialUsers trial(model, 0);
  trial.users_ = users;
  return trial;
}

void TrialUsers::draw(const Collective& ranks, ItemSampler& sampler, int32_t round,
                      const std::function<void(const Interactions&)>& visit) const {
  constexpr int64_t block_users = 512;
  const Histograms& degrees = model_.degrees;
  const Range share = even_share(users_, ranks.size(), ranks.rank());
  int32_t cluster = 0;
  int64_t entry = 0;
  int64_t users_through_entry = degrees.counts[0];
  UserBlock block;
  for (int64_t first = share.begin; first < share.end; first += block_users) {
    block.first_user = round * users_ + first;
    block.clusters.clear();
    block.rows.clear();
    for (int64_t user = first; user < std::min(first + block_users, share.end); ++user) {
      const int64_t real_user = (2 * user + 1) * model_.users / (2 * users_);
      while (users_through_entry <= real_user) users_through_entry += degrees.counts[++entry];
      while (degrees.offsets[cluster + 1] <= entry) ++cluster;
      block.clusters.push_back(cluster);
      block.rows.offsets.push_back(block.rows.size() + degrees.keys[entry]);
    }
    draw_block(sampler, block);
    visit(block.rows);
  }
}

UserBlock sample_users(const Reference& reference, double share, uint64_t seed,
                       std::span<const int32_t> cluster_of) {
  UserBlock sample;
  sample.rows.item_count = reference.rows.item_count;
  for (int64_t user = 0; user < reference.rows.users(); ++user) {
    RandomStream random(seed, Purpose("latent sample"), reference.first_user + user);
    if (random.uniform() >= share) continue;
    if (!cluster_of.empty()) sample.clusters.push_back(cluster_of[user]);
    sample.rows.add_row(reference.rows.row(user));
  }
  return sample;
}

void draw_block(ItemSampler& sampler, UserBlock& block) {
  block.rows.items.resize(block.rows.size() + row_slack);
  block.rows.values.resize(block.rows.items.size());
  sampler.fill(block);
  block.rows.items.resize(block.rows.size());
  block.rows.values.resize(block.rows.size());
}

}  // namespace ratesynth::model
