#include "generate/stages.hpp"

namespace ratesynth::generate {

ProfileSampler::ProfileSampler(const model::Model& model, const GeneratorOptions& options)
    : seed_(options.seed), least_degree_(options.least_items), alias_(model.degrees.counts) {
  for (int32_t cluster = 0; cluster < model.clusters(); ++cluster) {
    for (const int32_t degree : model.degrees.keys_of(cluster)) {
      profiles_.push_back({cluster, degree});
    }
  }
}

void ProfileSampler::draw(Range users, UserBlock& block) {
  constexpr Purpose purpose("cluster and degree");
  keys_.derive(seed_, purpose, users);
  block.first_user = users.begin;
  block.clusters.resize(users.size());
  block.rows.offsets.resize(users.size() + 1);

  const sampling::AliasTable::Drawer draw_profile = alias_.drawer();
  const uint32_t* bits = keys_.words(0);
  const Profile* profiles = profiles_.data();
  const auto is_rejected = [&, least = least_degree_](uint32_t outcome) {
    return outcome == draw_profile.rejected || profiles[outcome].degree < least;
  };
  int32_t* clusters = block.clusters.data();
  int64_t* ends = block.rows.offsets.data() + 1;
  int64_t interactions = 0;
  for (int64_t user = 0, count = users.size(); user < count; ++user) {
    uint32_t outcome = draw_profile(bits[user]);
    for (uint32_t round = 1; is_rejected(outcome); ++round) [[unlikely]] {
        outcome = draw_profile(random_key(seed_, purpose, users.begin + user, round)[0]);
      }
    const Profile profile = profiles[outcome];
    clusters[user] = profile.cluster;
    ends[user] = interactions += profile.degree;
  }
}

}  // namespace ratesynth::generate
