#include <numeric>

#include "methods/paper/kernels.hpp"

namespace ratesynth::methods::paper {
namespace {

template <class Table>
std::vector<Table> table_for_each_cluster(const Model& model, const ClusterHistograms& histograms,
                                          const NodeTables& node) {
  return node.build([&] {
    std::vector<Table> tables;
    tables.reserve(model.clusters());
    for (int32_t cluster = 0; cluster < model.clusters(); ++cluster)
      tables.emplace_back(model, histograms, cluster);
    return tables;
  });
}

class PaperSampler final : public model::ItemSampler {
 public:
  PaperSampler(const Model& model, const ClusterHistograms& histograms, uint64_t seed,
               const NodeTables& node)
      : model_(model),
        seed_(seed),
        item_tables_(table_for_each_cluster<ClusterTable>(model, histograms, node)) {
    for (int32_t cluster = 0; cluster < model.clusters(); ++cluster) {
      item_tables_[cluster].support = histograms.items.keys_of(cluster);
      item_tables_[cluster].weights = histograms.items.counts_of(cluster);
    }
    if (model.has_ratings())
      rating_tables_ = table_for_each_cluster<RatingTable>(model, histograms, node);
    for (RatingTable& table : rating_tables_) table.scale = model.rating_scale.levels;
    scratch_.catalogue = model.items();
    scratch_.marks.resize(int64_t{model.items()} + scratch_slack);
    scratch_.items.resize(int64_t{std::ranges::max(model.degrees.keys)} + scratch_slack);
    scratch_.draws.resize(scratch_.items.size());
  }

  void fill(UserBlock& block) override {
    order_users(block);
    int32_t* items = block.rows.items.data();
    keys_.derive(seed_, Purpose("items"), block.first_user, order_);
    draw_items(item_tables_, rows_, keys_, scratch_, items);
    if (!model_.has_ratings()) return;
    keys_.derive(seed_, Purpose("ratings"), block.first_user, order_);
    draw_ratings(rating_tables_, rows_, keys_, scratch_, items, block.rows.values.data());
  }

 private:
  /// By cluster, so that each table enters the cache once in a block, and then by degree,
  /// roughly for long rows, so that branches are predicted.
  void order_users(const UserBlock& block) {
    const int64_t users = block.rows.users();
    const int64_t* offsets = block.rows.offsets.data();
    const int32_t* clusters = block.clusters.data();
    const auto class_of = [=](int64_t user) {
      const auto below = static_cast<uint64_t>(offsets[user + 1] - offsets[user] - 1);
      const uint64_t degree_class =
          std::min({below, short_degree - 1 + below / 16, degree_classes - 1UL});
      return int64_t{clusters[user]} * degree_classes + degree_class;
    };
    next_place_.assign(int64_t{model_.clusters()} * degree_classes, 0);
    uint32_t* next_place = next_place_.data();
    for (int64_t user = 0; user < users; ++user) ++next_place[class_of(user)];
    std::exclusive_scan(next_place_.begin(), next_place_.end(), next_place, 0U);

    order_.resize(users);
    rows_.resize(users);
    uint32_t* order = order_.data();
    RowPlace* rows = rows_.data();
    for (int64_t user = 0; user < users; ++user) {
      const RowPlace row{offsets[user], static_cast<int32_t>(offsets[user + 1] - offsets[user]),
                         clusters[user]};
      const uint32_t place = next_place[class_of(user)]++;
      order[place] = static_cast<uint32_t>(user);
      rows[place] = row;
    }
  }

  static constexpr int32_t degree_classes = short_degree + 7;

  const model::Model& model_;
  uint64_t seed_;
  std::vector<ClusterTable> item_tables_;
  std::vector<RatingTable> rating_tables_;

  std::vector<uint32_t> next_place_;
  Buffer<uint32_t> order_;
  Buffer<RowPlace> rows_;
  UserKeys keys_;
  Scratch scratch_;
};

}  // namespace

std::unique_ptr<model::ItemSampler> ClusterHistograms::make_sampler(const Model& model,
                                                                    uint64_t seed,
                                                                    const NodeTables& node) const {
  return std::make_unique<PaperSampler>(model, *this, seed, node);
}

// Each block pulls all the tables through the cache, so it should draw from each line often.
double ClusterHistograms::block_interactions(const Model& model) const {
  const auto table_words = std::min(model.interactions, 4 * std::ssize(items.keys));
  return std::clamp<double>(static_cast<double>(table_words) / 4, 1 << 16, 1 << 23);
}

}  // namespace ratesynth::methods::paper
