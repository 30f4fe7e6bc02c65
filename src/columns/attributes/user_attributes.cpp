#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "columns/attributes/attributes.hpp"
#include "columns/levels/sample.hpp"

namespace ratesynth::columns {
namespace {

/// So many of the first kept category's commonest labels have the user's share of them as a
/// feature.
constexpr int32_t shared_labels = 4;
/// As a byte.
constexpr uint8_t zero_score = 128;
/// The scores come before these.
enum UserFeature {
  degree_feature = score_count,
  length_feature,
  first_share,
  cluster_feature = first_share + shared_labels,
  user_features
};

/// Or a column that no block has.
ColumnSpec first_category(const model::Model& model) {
  const Schema schema = model.schema();
  const auto found = std::ranges::find(schema.columns, Kind::category, &ColumnSpec::kind);
  return found == schema.columns.end() ? ColumnSpec{"", Kind::category} : *found;
}

void describe_user(const UserBlock& block, int64_t user, const uint8_t* item_scores,
                   std::span<const int32_t> category, std::span<float> features) {
  const std::span<const int32_t> row = block.rows.row(user);
  std::array<int32_t, score_count> sums{};
  for (const int32_t item : row) {
    const uint8_t* scores = item_scores + static_cast<size_t>(item) * score_count;
    for (int32_t at = 0; at < score_count; ++at) sums[at] += scores[at];
  }
  const auto degree = static_cast<float>(row.size());
  const float weight = 1 / std::sqrt(degree);
  for (int32_t at = 0; at < score_count; ++at)
    features[at] = (static_cast<float>(sums[at]) - zero_score * degree) * weight;
  features[degree_feature] = degree;
  features[length_feature] =
      block.events.users() > 0 ? static_cast<float>(block.events.length(user)) : 0;
  features[cluster_feature] = static_cast<float>(block.clusters[user]);
  if (category.empty()) return;
  std::array<int32_t, shared_labels> counts{};
  for (const int32_t code : block.events.part_of(category, user)) {
    for (int32_t label = 0; label < shared_labels; ++label) counts[label] += code == label ? 1 : 0;
  }
  for (int32_t label = 0; label < shared_labels; ++label)
    features[first_share + label] = static_cast<float>(counts[label]) / features[length_feature];
}

/// By feature, and then by user.
std::vector<std::vector<float>> describe_users(const UserBlock& block, const uint8_t* item_scores,
                                               std::span<const int32_t> category) {
  std::vector<std::vector<float>> columns(user_features);
  std::array<float, user_features> features{};
  for (int64_t user = 0; user < block.rows.users(); ++user) {
    describe_user(block, user, item_scores, category, features);
    for (size_t at = 0; at < columns.size(); ++at) columns[at].push_back(features[at]);
  }
  return columns;
}

/// The sample's cells of that category, in the model's codes.
std::vector<int32_t> recoded(const UserBlock& sample, const Schema& real,
                             const ColumnSpec& category) {
  const auto spec = std::ranges::find(real.columns, category.name, &ColumnSpec::name);
  if (spec == real.columns.end()) return {};
  std::vector<int32_t> code_of{missing_category};
  for (const std::string& label : spec->labels)
    code_of.push_back(
        static_cast<int32_t>(std::ranges::find(category.labels, label) - category.labels.begin()));
  std::vector<int32_t> codes;
  for (const int32_t code : sample.events.values<int32_t>(*spec))
    codes.push_back(code_of[code + 1]);
  return codes;
}

LookupTable<uint8_t> as_bytes(const Scores& scores, std::span<const int32_t> seen,
                              const model::Model& model) {
  LookupTable<uint8_t> bytes(static_cast<size_t>(model.items()) * score_count, zero_score);
  for (int32_t at = 0; at < score_count; ++at) {
    float widest = 1e-9F;
    for (const ScoreRow& row : scores.of_partners) widest = std::max(widest, std::abs(row[at]));
    for (size_t place = 0; place < seen.size(); ++place) {
      bytes[static_cast<size_t>(seen[place]) * score_count + at] = static_cast<uint8_t>(
          zero_score + std::lround(scores.of_partners[place][at] / widest * (zero_score - 1)));
    }
  }
  return bytes;
}

/// The one of the `sorted` values up to which they have the nearest to this share.
float value_with_share(const std::vector<float>& sorted, double share) {
  const double rank = share * static_cast<double>(sorted.size());
  const float value = sorted[std::min(static_cast<size_t>(rank), sorted.size() - 1)];
  const auto [first, end] = std::equal_range(sorted.begin(), sorted.end(), value);
  const auto middle = static_cast<double>((first - sorted.begin()) + (end - sorted.begin())) / 2;
  return rank < middle ? std::nextafter(value, -INFINITY) : value;
}

}  // namespace

void UserAttributes::fit(Collective& ranks, const Reference& reference, const model::FitOptions&,
                         model::Fit& so_far, Log& log) {
  if (reference.schema.user_columns.empty()) return;
  log.phase("attributes");
  const model::Model& model = so_far.model;
  const UserBlock sample = gather_users(ranks, reference, so_far, attribute_interactions);
  std::vector<int64_t> users(sample.rows.users());
  std::iota(users.begin(), users.end(), 0);
  std::vector<Coding> codings;
  for (const ColumnSpec& spec : reference.schema.user_columns) {
    Coding coding = code_cells(spec, cells_of(sample.attributes, spec), users,
                               model.floor.min_users, most_attribute_levels);
    if (!coding.remark.empty())
      log.note(fmt::format("the users' column {:?} {}", spec.name, coding.remark));
    if (!coding.is_empty()) codings.push_back(std::move(coding));
  }
  if (codings.empty()) return log.warn("no attribute of the users is left");
  Interactions rows = sample.rows;
  const std::vector<int32_t> seen = keep_seen_items(rows);
  const Scores scores = score_rows(
      rows, codings, std::ranges::lower_bound(seen, model.first_rare_item()) - seen.begin(),
      model.floor.min_users);
  item_scores_ = as_bytes(scores, seen, model);

  const ColumnSpec category = first_category(model);
  auto real =
      describe_users(sample, item_scores_.data(), recoded(sample, reference.schema, category));
  std::vector<Feature> features;
  for (int32_t at = 0; at < cluster_feature; ++at) {
    for (size_t user = 0; at < score_count && user < users.size(); ++user)
      real[at][user] = scores.of_owners[user][at];
    features.push_back(binned(real[at], cuts_of(real[at])));
  }
  features.push_back({{sample.clusters.begin(), sample.clusters.end()}, false});

  // Each cut moves to where it parts synthetic users as it did real ones, which keeps the shares.
  const UserBlock trial = users_like(sample, model);
  auto synthetic =
      describe_users(trial, item_scores_.data(), trial.events.values<int32_t>(category));
  for (std::vector<float>& values : synthetic) std::ranges::sort(values);
  for (const Coding* coding = codings.data();
       Tree & tree : grow_trees(features, codings, model.floor)) {
    for (size_t node = 0; node < tree.features.size(); ++node) {
      const int32_t at = tree.features[node];
      if (at < 0 || at >= cluster_feature) continue;
      tree.lows[node] = -INFINITY;
      const auto below = std::ranges::count_if(features[at].bins, [&](int32_t bin) {
        return static_cast<float>(bin) <= tree.highs[node];
      });
      tree.highs[node] = value_with_share(
          synthetic[at], static_cast<double>(below) / static_cast<double>(users.size()));
    }
    attributes_.add() = {coding++->levels, std::move(tree), {}};
  }
}

void UserAttributes::validate(const model::Model& model) const {
  validate_attributes(attributes_.used(), user_features);
  require(attributes_.used().empty() ||
              std::ssize(item_scores_) == int64_t{model.items()} * score_count,
          "its items' scores are malformed");
}

void UserAttributes::extend(const model::Model&, Schema& schema) const {
  for (const Attribute& attribute : attributes_.used())
    schema.user_columns.push_back(attribute.levels.spec());
}

model::ColumnSampler UserAttributes::make_sampler(const model::Model& model, uint64_t seed) const {
  if (attributes_.used().empty()) return {};
  return [this, seed, category = first_category(model),
          sampler = AttributeSampler(attributes_.used(), user_features)](UserBlock& block) mutable {
    const std::span<const int32_t> codes = std::as_const(block).events.values<int32_t>(category);
    for (int64_t user = 0; user < block.rows.users(); ++user) {
      describe_user(block, user, item_scores_.data(), codes, sampler.features());
      sampler.draw(
          {seed, Purpose("user attributes"), static_cast<uint64_t>(block.first_user + user)});
    }
    sampler.put(block.attributes);
  };
}

}  // namespace ratesynth::columns
