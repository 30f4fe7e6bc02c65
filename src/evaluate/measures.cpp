#include "ratesynth/evaluate/measures.hpp"

#include <fmt/format.h>

#include <cmath>

#include "evaluate/comparisons.hpp"
#include "ratesynth/core/options.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/evaluate/binned_columns.hpp"
#include "ratesynth/evaluate/sequences.hpp"
#include "ratesynth/recommend/item_counts.hpp"

namespace ratesynth::evaluate {
namespace {

/// For a figure that never makes a dataset poor.
constexpr double unbounded = std::numeric_limits<double>::infinity();
const Bounds transfer_bounds{0.90, 0.75, "", "Transfer needs items in common."};
const Bounds like_scores{0.10, unbounded};

/// One value for each user, item or event.
using Quantity = Values (*)(const Users&);

Comparison distance_between(Quantity values) {
  return [=](const Users& users, const Users& real) {
    return ks_distance(values(users), values(real));
  };
}

OfTrial distance_in(Quantity values) {
  return [=](const Trial& t) { return distance_between(values)(t.users, t.real); };
}

/// How many times the one `figure` is the other, once `floor` is added to both.
Comparison factor_in(const std::function<Figure(const Users&)>& figure, double floor = 0) {
  return [=](const Users& users, const Users& real) {
    const auto [lower, higher] = std::minmax({figure(users), figure(real)});
    return lower ? (*higher + floor) / (*lower + floor) : Figure();
  };
}

bool has_users_to_halve(const Findings& real) { return real.mean("users") >= 40; }

auto applied(auto statistic, Quantity values) {
  return [=](const Trial& t) { return statistic(values(t.users)); };
}

void add_popularity(Topic& topic) {
  topic.add("items", "Items used", Unit::count, applied(std::ranges::size, item_users_of));
  topic.chart("rank_curve", "Rank against frequency",
              {"Items, most popular first", Scale::logarithmic},
              {"Users who have the item", Scale::logarithmic}, applied(rank_curve, item_users_of));
}

/// A table for each score of `Trial::scores`, whose recommenders have these `keys` and `titles`.
/// Returns the keys of their precisions.
Keys add_scores(Topic& topic, const Keys& keys, const Keys& titles, const std::string& qualifier) {
  const auto add = [&](const char* name, const char* heading, double TopNScores::*score) {
    topic.table(heading + qualifier).is_detail = score != &TopNScores::precision;
    for (size_t index = 0; index < keys.size(); ++index) {
      topic.add(keys[index] + name, titles[index], Unit::score,
                [=](const Trial& t) { return t.scores[index].*score; });
    }
  };
  add("/precision", "Precision@10", &TopNScores::precision);
  topic.tables.back().bars = Axis{"Precision@10"};
  Keys precisions = mapped(topic.tables.back().measures, &Measure::key);
  add("/recall", "Recall@10", &TopNScores::recall);
  add("/ndcg", "NDCG@10", &TopNScores::ndcg);
  add("/ndcg_reclab", "RecLab's NDCG@10", &TopNScores::ndcg_reclab);
  return precisions;
}

Topic recommender_topic() {
  using recommend::all_algorithms;
  Topic topic{
      "recommenders", "Recommenders",
      "Each is trained on 80% of a dataset and scored on the rest. The baseline has the real "
      "activity and popularity, and no preferences. ± is the spread over repeats."};
  topic.summaries = {"Same ranking, like scores", "Same ranking, other scores",
                     "A different ranking"};
  topic.scores_variants = true;
  topic.prepare = [](Trial& t) {
    t.scores = run_top_n(all_algorithms, top_n_split(t.trained_on.rows, t.seed), t.seed);
    return true;
  };
  Keys precisions = add_scores(topic, mapped(all_algorithms, algorithm_key),
                               mapped(all_algorithms, &recommend::Algorithm::title), "");
  precisions.erase(precisions.begin());  // Random's
  topic.can_grade = [=](const Findings& real) {
    return most_hits(precisions, real) >= least_real_hits && real.mean("clear_pairs") > 0;
  };
  topic.remark = lost_pairs_text;
  topic.table("Agreement");
  topic.add("clear_pairs_lost", "Clear pairs out of order", Unit::count, count_pairs(true, false),
            Bounds{0, 0});
  topic.add(
      "precision_gap", "Mean precision gap", Unit::percent,
      mean_gap({precisions.begin(), precisions.begin() + recommend::paper_algorithm_count - 1}));
  topic.add("widest_precision_gap", "Widest precision gap", Unit::percent, widest_gap(precisions),
            like_scores);
  topic.table("Pairs of recommenders").is_detail = true;
  topic.add("pairs", "All", Unit::count, count_pairs(false, {}));
  topic.add("pairs_kept", "In the real order", Unit::count, count_pairs(false, true));
  topic.add("clear_pairs", "Clear on real data", Unit::count, count_pairs(true, {}));
  topic.add("clear_pairs_kept", "Clear, and in order", Unit::count, count_pairs(true, true));
  return topic;
}

Topic tuning_topic() {
  static constexpr std::array sizes{8, 16, 32, 64, 128};
  Topic topic{"tuning", "Tuning",
              "Where these agree, a model's size can be chosen on the synthetic data."};
  topic.summaries = {"Tuning carries over", "A good size, other scores", "Another best size"};
  topic.scores_variants = true;
  topic.prepare = [](Trial& t) {
    if (!t.tunes) return false;
    const auto [training, test] = top_n_split(t.trained_on.rows, t.seed);
    t.scores.clear();
    for (const int size : sizes)
      t.scores.push_back(
          score_recommender(recommend::train_sized_wrmf(training, size, t.seed), test));
    return true;
  };
  const Keys keys =
      mapped(sizes, [](int size) { return entry_key("wrmf_sweep", "factors", size); });
  const Keys titles = mapped(sizes, [](int size) { return counted(size, "factor"); });
  const Keys precisions = add_scores(topic, keys, titles, " of WRMF");
  topic.can_grade = [=](const Findings& real) {
    return most_hits(precisions, real) >= least_real_hits;
  };
  const auto best_factors = [=](const Findings& dataset, const Findings&) {
    const size_t best = highest_of(precisions, dataset);
    return dataset.mean(precisions[best]) > 0 ? sizes[best] : Figure();
  };
  // Two counts of about so many hits differ by this share at two standard errors.
  const auto noise = [=](const Findings& real) {
    return std::sqrt(8 / most_hits(precisions, real));
  };
  topic.table("Choice of size");
  topic.add("best_factors", "Best factors", Unit::count, best_factors);
  topic.add("tuning_loss", "Loss from tuning on it", Unit::percent, loss_by_choice(precisions),
            Bounds{.good = 0.05, .fair = 0.05, .by_chance = noise});
  topic.add("tuning_gap", "Mean precision gap", Unit::percent, mean_gap(precisions));
  topic.add("widest_tuning_gap", "Widest precision gap", Unit::percent, widest_gap(precisions),
            like_scores);
  return topic;
}

Topic transfer_topic(const Topic& recommenders) {
  Topic topic{
      "tastes", "Transfer",
      "Transfer is how well synthetic neighbours serve real users; 1 is as well as real ones "
      "do. The realism gap is the mean gap of it and of the recommenders' scores."};
  topic.summaries = {"The real preferences", "Blurred preferences", "Not the real preferences"};
  topic.can_grade = recommenders.can_grade;
  const auto kept = [](const Trial& t) {
    return t.halves ? transfer(*t.halves, t.from_members.rows, t.seed) : Figure();
  };
  topic.table("Realism");
  topic.add("transfer", "Transfer", Unit::number, kept, transfer_bounds);
  topic.add("realism_gap", "Realism gap", Unit::percent, realism_gap);
  return topic;
}

Topic privacy_topic() {
  Topic topic{
      "privacy", "Privacy",
      "A distinctive real user is copied when a synthetic user matches them at Jaccard 0.8. "
      "Each attack must tell the half of the users that a model was fitted on from the rest. "
      "Chance has an AUC of 0.5, and finds 1% of the members at 1% false alarms."};
  topic.summaries = {"Nobody exposed, which is no guarantee", "Gives a little away",
                     "Exposes people"};
  topic.prepare = [](Trial& t) {
    if (t.attacked) t.attacks = run_attacks(*t.halves, *t.attacked, t.seed);
    return true;
  };
  topic.table("Attacks");
  Keys aucs;
  Keys found;
  for (size_t index = 0; const auto& [key, title, scores] : all_attacks) {
    const auto result = [place = index++](double AttackResult::*part) {
      return [=](const Trial& t) { return t.attacked ? t.attacks[place].*part : Figure(); };
    };
    topic.add(aucs.emplace_back(key + "_auc"), title + ": AUC", Unit::number,
              result(&AttackResult::auc));
    topic.add(found.emplace_back(key + "_found"), title + ": members found", Unit::percent,
              result(&AttackResult::found));
  }
  const std::string advice = fmt::format("Raise {}, or use another method.", option("min_users"));
  topic.add(
      "highest_auc", "Highest AUC", Unit::number, highest(aucs),
      Bounds{0.63, 0.75, advice, "No attack was run, so it may reveal who took part.", chance_auc});
  topic.add("most_found", "Most members found", Unit::percent, highest(found),
            Bounds{0.05, 0.10, advice, "", chance_found});
  topic.add("attacked_users", "Synthetic users attacked", Unit::count,
            [](const Trial& t) { return t.attacked ? t.attacked->rows.users() : Figure(); });

  const auto lone_users = [](const Trial& t) {
    return t.cluster_sizes.empty() ? Figure() : std::ranges::count(t.cluster_sizes, 1);
  };
  const auto held_whole = [=](const Trial& t) {
    return t.copies_lone_users ? lone_users(t) : Figure();
  };
  topic.table("Copies");
  topic.add("audited_users", "Synthetic users searched", Unit::count, &Trial::audited_users);
  topic.add("copied_at_scale", "Distinctive users copied", Unit::percent, &Trial::copied_at_scale,
            Bounds{0, 0.001, advice, "Finding copies needs distinctive users and shared items."});
  topic.add("copied", "The same, at the real size", Unit::percent, &Trial::copied);
  topic.add("fitted_clusters", "Clusters", Unit::count, [](const Trial& t) {
    return t.cluster_sizes.empty() ? Figure() : t.cluster_sizes.size();
  });
  topic.add("single_user_clusters", "One-user clusters", Unit::count, lone_users);
  // The search misses those who are not distinctive, though their ratings are copied too.
  topic.add("stored_users", "Users stored whole", Unit::count, held_whole,
            Bounds{0, unbounded, advice});
  topic.chart("cluster_curve", "Cluster sizes", {"Clusters, largest first", Scale::logarithmic},
              {"Real users in the cluster", Scale::logarithmic},
              [](const Trial& t) { return rank_curve(t.cluster_sizes); });
  return topic;
}

/// A table for each Given and one for their mean. Adds the keys of the former to `keys`.
void add_errors(Topic& topic, const char* name, const char* heading, double RatingErrors::*error,
                Keys& keys) {
  for (size_t step = 0; step <= given_counts.size(); ++step) {
    const bool is_mean = step == given_counts.size();
    const std::string given = is_mean ? "10 to 25" : std::to_string(given_counts[step]);
    topic.table(fmt::format("{}, Given {}", heading, given)).is_detail = !is_mean;
    for (size_t index = 0; const auto& [key, title] : rating_predictors) {
      if (!is_mean)
        keys.push_back(fmt::format(R"(ratings/prediction/{{"predictor":"{}","given":{}}}/{})", key,
                                   given, name));
      topic.add(is_mean ? fmt::format("ratings/mean_{}/{}", name, key) : keys.back(), title,
                Unit::number, [=, place = index++](const Trial& t) {
                  return t.errors[step].empty() ? Figure() : t.errors[step][place].*error;
                });
    }
  }
}

Topic rating_topic(const RatingBins& bins, double similarity_threshold) {
  Topic topic{
      "ratings", "Ratings",
      "Predictors learn from 200 users, are given some ratings of 100 others, and predict the "
      "rest. The last eight differ only in how they weigh local and global neighbours."};
  topic.summaries = {"Like the real ratings", "Roughly the real ratings",
                     "Unlike the real ratings"};
  topic.scores_variants = true;
  topic.prepare = [=](Trial& t) {
    if (t.users.rows.values.empty()) return false;
    t.shares = histogram(ratings_of(t.users), bins.centres);
    t.errors =
        run_rating_protocol(t.trained_on.rows, {bins.wants_rounding, similarity_threshold, t.seed});
    return true;
  };
  topic.tables.push_back({"Rating values", {}, true, Axis{"Share of ratings", Scale::percent}});
  for (size_t bin = 0; const double centre : bins.centres) {
    topic.add(entry_key("ratings/histogram", "rating", centre) + "/share",
              fmt::format("{:.3g}", centre), Unit::percent,
              [place = bin++](const Trial& t) { return t.shares[place]; });
  }
  Keys errors;
  add_errors(topic, "mae", "MAE", &RatingErrors::mae, errors);
  add_errors(topic, "rmse", "RMSE", &RatingErrors::rmse, errors);
  const auto variation = [=](const Trial& t) {
    return total_variation(t.shares, histogram(ratings_of(t.real), bins.centres));
  };
  topic.table("Ratings");
  topic.add("ratings/total_variation", "Total variation", Unit::score, variation,
            Bounds{0.02, 0.05, "", "The dataset has no ratings."});
  topic.add("ratings/distance", "Rating distance", Unit::score, distance_in(ratings_of));
  topic.add(
      "ratings/item_mean_correlation", "Item-mean correlation", Unit::number,
      [](const Trial& t) { return item_mean_correlation(t.users, t.real); }, Bounds{0.9, 0.8});
  topic.add(
      "ratings/widest_error_gap", "Widest error gap", Unit::percent, widest_gap(errors),
      Bounds{0.07, unbounded, "", "Predictors need users with over 10 ratings, not all equal."});
  return topic;
}

Topic order_topic(bool repeats) {
  Topic topic{"order", "Order",
              "A recommender that counts which item follows which must find each user's last item. "
              "What it loses when the events are shuffled is what their order told it."};
  topic.summaries = {"Like the real order", "Roughly the real order", "Unlike the real order"};
  topic.scores_variants = true;
  topic.prepare = [](Trial& t) { return t.users.events.users() > 0; };
  topic.can_grade = [](const Findings& real) {
    return *real.mean("order/hit_rate") * *real.mean("users") >= least_real_hits;
  };
  topic.table("Next item").bars = Axis{"Hit rate@20"};
  topic.add("order/hit_rate", "In order", Unit::score,
            [=](const Trial& t) { return next_item_hit_rate(t.trained_on.events, repeats); });
  topic.add("order/shuffled_hit_rate", "Shuffled", Unit::score, [=](const Trial& t) {
    return next_item_hit_rate(shuffled_items(t.trained_on.events, t.seed), repeats);
  });
  const auto kept = [=](const Trial& t) {
    return t.halves ? next_item_transfer(*t.halves, t.from_members.events, repeats) : Figure();
  };
  topic.table("Order");
  topic.add("order/widest_hit_rate_gap", "Widest hit rate gap", Unit::percent,
            widest_gap(hit_rate_keys), Bounds{0.12, 0.25, "", "The dataset has no order."});
  topic.add("order/transfer", "Next-item transfer", Unit::number, kept, transfer_bounds);
  topic.add("order/repeat_share", "Repeats", Unit::percent,
            [](const Trial& t) { return repeat_share(t.trained_on); });
  topic.add("order/repeat_gap", "Difference in repeats", Unit::percent,
            difference_in("order/repeat_share"), Bounds{0.03, 0.10});
  topic.add("order/events_a_user", "Events a user", Unit::number,
            [](const Trial& t) { return share_of(t.users.events.size(), t.users.count()); });
  topic.add("order/items_a_user", "Items a user", Unit::number,
            applied(recommend::mean_of<Values>, degrees_of));
  topic.chart("order/repeat_curve", "Repeats", {"Place in the user's history", Scale::logarithmic},
              {"Events whose item the user had before", Scale::percent},
              [](const Trial& t) { return repeat_curve(t.trained_on); });
  return topic;
}

void add_traffic(Topic& topic, double tick) {
  const auto week_variation = [](const Users& users, const Users& real) {
    return total_variation(week_shares(users), week_shares(real));
  };
  topic.table("Traffic");
  topic.compare("times/week_variation", "Variation over the week", Unit::number, week_variation,
                {0.10, 0.20});
  topic.add("times/life_days", "Median life in days", Unit::number, [](const Trial& t) {
    const Figure seconds = median_life(t.users);
    return seconds ? *seconds / 86'400 : Figure();
  });
  topic.compare("times/life_factor", "Factor in lives", Unit::number, factor_in(median_life, tick),
                {2, 4});
  topic.compare("times/early_share", "Events before the debut", Unit::percent, early_share,
                {0.07, 0.20});
  topic.add("times/top_ten_share", "Share of a day's top ten", Unit::percent,
            [](const Trial& t) { return top_ten_share(t.users); });
  topic.compare("times/spike_factor", "Factor in spikes", Unit::number, factor_in(top_ten_share),
                {1.3, 2});
  topic.chart("times/week_curve", "The week", {"Hours, in UTC", Scale::week},
              {"Share of the events", Scale::percent}, [](const Trial& t) {
                return curve_of(equal_bins(0, 168, 168), week_shares(t.users));
              });
  topic.chart("times/life_curve", "Items' lives",
              {"Span of the middle half of an item's events", Scale::duration},
              {"Items that live at most that long", Scale::percent},
              applied(cumulative_curve, lives_of));
}

Topic time_topic(const Users& real) {
  static constexpr std::array algorithms{recommend::most_popular, recommend::user_knn,
                                         recommend::item_knn};
  const auto moment = static_cast<int64_t>(quantile(times_of(real), 0.8));
  const auto split_of = [=](const Users& users) {
    return with_bounded_test(split_by_time(without_unused_items(users), moment), default_seed);
  };
  Topic topic{
      "times", "Times",
      "A gap lies between a user's consecutive events; a gap or a life of 0 is drawn at "
      "1 s. The split tests on what follows four fifths of the real events. Where two "
      "datasets are compared, real is the worst between two real halves. Dates are in UTC."};
  topic.summaries = {"Like the real times", "Roughly the real times", "Unlike the real times"};
  topic.can_grade = has_users_to_halve;
  topic.prepare = [=](Trial& t) {
    if (t.users.events.times().empty()) return false;
    t.scores = run_top_n(algorithms, split_of(t.trained_on), t.seed);
    return true;
  };
  const auto summed_precision = [=](const Users& users) {
    const Split split = split_of(users);
    const Values wanted = degrees_of({split.test});
    const int64_t tested = std::ssize(wanted) - std::ranges::count(wanted, 0);
    // One hit more, so that none is not infinitely far from a few.
    double sum = share_of(1, list_length * tested);
    // Item KNN would take most of the time.
    for (const auto& scores : run_top_n(std::span(algorithms).first(2), split, 0))
      sum += scores.precision;
    return tested < 50 ? Figure() : sum;
  };
  const Keys keys = mapped(algorithms, [](auto algorithm) {
    return entry_key("times/split", "recommender", algorithm.key);
  });
  add_scores(topic, keys, mapped(algorithms, &recommend::Algorithm::title), " after the split");
  topic.table("Times");
  topic.compare("times/gap_distance", "Gap distance", Unit::number, distance_between(gaps_of),
                {0.05, 0.10, "", "The dataset has no times of the real period."});
  topic.compare("times/time_distance", "Time distance", Unit::number, distance_between(times_of),
                {0.05, 0.10});
  topic.compare("times/item_time_correlation", "Item-time correlation", Unit::number,
                item_time_correlation, {0.7, -unbounded});
  topic.add("times/split_time", "Split at", Unit::date, [=](const Trial&) { return moment; });
  topic.compare("times/split_factor", "Factor in precision after it", Unit::number,
                factor_in(summed_precision), {1.5, 3});
  add_traffic(topic, tick_of(real));
  topic.chart("times/gap_curve", "Gaps", {"Time to the user's next event", Scale::duration},
              {"Gaps of at most that", Scale::percent}, applied(cumulative_curve, gaps_of));
  topic.chart("times/activity_curve", "Events over time", {"40 equal periods", Scale::date},
              {"Share of the events", Scale::percent},
              [](const Trial& t) { return activity_curve(t.users, t.real); });
  return topic;
}

void add_column(Topic& topic, const BinnedColumn& column, const std::vector<BinnedColumn>& all) {
  const std::string key = entry_key(topic.key, "name", column.name);
  const auto compare = [&](const char* name, const char* title, const Bounds& bounds,
                           auto comparison) {
    const auto if_kept = [=](const Users& users, const Users& real) {
      return column.is_in(users) ? Figure(std::invoke(comparison, column, users, real)) : Figure();
    };
    topic.compare(key + name, title, Unit::number, if_kept, bounds);
  };
  const auto variation = [](auto shares) {
    return [=](const BinnedColumn& own, const Users& users, const Users& real) {
      return total_variation((own.*shares)(users), (own.*shares)(real));
    };
  };
  topic.table(column.name).is_one_of_many = true;
  compare("/total_variation", "Total variation", {0.05, 0.10}, variation(&BinnedColumn::shares));
  if (column.scope == Scope::event && column.edges.empty()) {
    compare("/step_variation", "Variation of steps", {0.08, 0.16},
            variation(&BinnedColumn::step_shares));
    compare("/funnel_gap", "Widest funnel gap", {0.15, 0.30}, &BinnedColumn::funnel_gap);
  }
  compare("/item_agreement", "Agreement by item", {0.7, 0.5}, &BinnedColumn::item_agreement);
  compare("/mutual_agreement", "Agreement by the others", {0.7, 0.5},
          [all](const BinnedColumn& own, const Users& users, const Users& real) {
            return own.mutual_agreement(users, real, all);
          });
  topic.tables.push_back({column.name, {}, true, Axis{"Share", Scale::percent}});
  for (size_t bin = 0; bin < column.titles.size(); ++bin) {
    const nlohmann::json value = bin == 0 ? nlohmann::json() : nlohmann::json(column.titles[bin]);
    topic.add(entry_key(key + "/shares", "value", value) + "/share", column.titles[bin],
              Unit::percent, [name = column.name, bin](const Trial& t) {
                return t.column_shares.contains(name) ? t.column_shares.at(name)[bin] : Figure();
              });
  }
}

Topic column_topic(std::string key, std::string title, const std::vector<BinnedColumn>& columns) {
  Topic topic{
      std::move(key), std::move(title),
      "Agreement is 1 where a column goes with the items, or with the other columns, as the "
      "real one does, and 0 where it is shuffled. Where two datasets are compared, real is "
      "the worst between two real halves. Values that few users have are not shown."};
  topic.summaries = {"Like the real values", "Roughly the real values", "Unlike the real values"};
  topic.can_grade = has_users_to_halve;
  topic.prepare = [=](Trial& t) {
    t.column_shares.clear();
    for (const BinnedColumn& column : columns) {
      if (column.is_in(t.users)) t.column_shares[column.name] = column.shares(t.users);
    }
    return !t.column_shares.empty();
  };
  topic.remark = [columns, list = topic.key](const Findings& dataset, const Findings&) {
    std::string text;
    for (const BinnedColumn& column : columns) {
      if (!dataset.mean(entry_key(list, "name", column.name) + "/total_variation"))
        text += fmt::format(" It lacks {}.", column.name);
    }
    return text;
  };
  topic.table("Columns").is_detail = true;
  topic.add(
      topic.key + "_compared", "Columns compared", Unit::count,
      [](const Trial& t) { return t.column_shares.size(); },
      Bounds{1, 0, "", "No column could be compared."});
  for (const BinnedColumn& column : columns) add_column(topic, column, columns);
  return topic;
}

Topic distribution_topic(const Sample& real) {
  Topic topic{"", "Activity and popularity",
              "A distance is the widest gap between the real and the synthetic cumulative "
              "distribution: 0 is a match. Coverage is the share of the real items that occur."};
  topic.table("Distributions");
  topic.add("users", "Users", Unit::count, [](const Trial& t) { return t.users.count(); });
  add_popularity(topic);
  topic.add("interactions", "Interactions", Unit::count,
            [](const Trial& t) { return t.users.rows.size(); });
  topic.add("degree_distance", "Degree distance", Unit::number, distance_in(degrees_of));
  topic.add("popularity_distance", "Popularity distance", Unit::number, distance_in(item_users_of));
  topic.add("coverage", "Catalogue coverage", Unit::percent,
            [](const Trial& t) { return coverage(t.users, t.real); });
  topic.add("gini", "Gini of popularity", Unit::number, applied(gini, item_users_of));
  topic.table("Users who have the item").is_detail = true;
  for (int rank = 0; const int32_t item : recommend::items_by_popularity(real.users.rows)) {
    if (++rank > 10) break;
    topic.add(fmt::format("leading_items/{}", rank), std::string(real.item_ids[item]),
              Unit::percent, [=](const Trial& t) {
                return share_of(std::ranges::count(t.users.rows.items, item), t.users.count());
              });
  }
  topic.chart("degree_curve", "Degree", {"Items a user has", Scale::logarithmic},
              {"Users with at most that many", Scale::percent},
              applied(cumulative_curve, degrees_of));
  return topic;
}

}  // namespace

std::vector<Topic> topics_for(const Sample& real, double similarity_threshold) {
  const Interactions& rows = real.users.rows;
  const Events& events = real.users.events;
  const Topic recommenders = recommender_topic();
  std::vector<Topic> topics{recommenders, tuning_topic(), transfer_topic(recommenders),
                            privacy_topic()};
  if (!rows.values.empty())
    topics.push_back(rating_topic(rating_bins(rows.values), similarity_threshold));
  if (events.users() > 0) topics.push_back(order_topic(events.size() > rows.size()));
  if (!events.times().empty()) topics.push_back(time_topic(real.users));
  for (const auto& [scope, key, title] : {std::tuple(Scope::event, "columns", "Kept columns"),
                                          {Scope::user, "user_table", "Attributes of users"},
                                          {Scope::item, "item_table", "Attributes of items"}}) {
    if (const auto columns = binned_columns(real, scope); !columns.empty())
      topics.push_back(column_topic(key, title, columns));
  }
  topics.push_back(distribution_topic(real));
  return topics;
}

Topic growth_topic() {
  Topic topic{
      "", "Growth",
      "A model of a tenth of the real users makes ten times as many, with new items. Where its "
      "curve follows the real one, a larger dataset is likely to grow as the real one would."};
  topic.table("Growth");
  add_popularity(topic);
  for (const double percent : {0.1, 1.0, 10.0}) {
    topic.add(fmt::format("top_shares/{:g}%", percent),
              fmt::format("Share of the top {:g}%", percent), Unit::percent,
              [=](const Trial& t) { return top_share(item_users_of(t.users), percent / 100); });
  }
  return topic;
}

}  // namespace ratesynth::evaluate
