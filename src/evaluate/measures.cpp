#include "ratesynth/evaluate/measures.hpp"

#include <fmt/format.h>

#include <cmath>

#include "evaluate/comparisons.hpp"
#include "ratesynth/core/options.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/evaluate/sequences.hpp"
#include "ratesynth/recommend/item_counts.hpp"

namespace ratesynth::evaluate {
namespace {

/// Below this, a score is mostly noise.
constexpr double least_real_hits = 100;
/// For a figure that never makes a dataset poor.
constexpr double unbounded = std::numeric_limits<double>::infinity();
const Bounds transfer_bounds{0.90, 0.75, "", "Transfer needs items in common."};

const Chart popularity_chart{
    "rank_curve",
    "Rank against frequency",
    {"Items, most popular first", Scale::logarithmic},
    {"Users who have the item", Scale::logarithmic},
    [](const Trial& t) { return rank_curve(item_users_of(t.users.rows)); }};
const Measure items_used{"items", "Items used", Unit::count,
                         [](const Trial& t) { return item_users_of(t.users.rows).size(); }};

Keys keys_of(std::span<const Measure> measures) {
  Keys keys;
  std::ranges::transform(measures, std::back_inserter(keys), &Measure::key);
  return keys;
}

/// The key and the title of each recommender in `Trial::scores`.
using Scored = std::vector<std::pair<std::string, std::string>>;

/// One for each score, precision first.
std::vector<Table> score_tables(const Scored& scored, const std::string& qualifier) {
  std::vector<Table> tables;
  const auto add = [&](const char* name, const char* title, double TopNScores::*score) {
    tables.push_back({title + qualifier, {}, !tables.empty()});
    for (size_t index = 0; index < scored.size(); ++index) {
      tables.back().measures.push_back({scored[index].first + name, scored[index].second,
                                        Unit::score,
                                        [=](const Trial& t) { return t.scores[index].*score; }});
    }
  };
  add("/precision", "Precision@10", &TopNScores::precision);
  add("/recall", "Recall@10", &TopNScores::recall);
  add("/ndcg", "NDCG@10", &TopNScores::ndcg);
  add("/ndcg_reclab", "RecLab's NDCG@10", &TopNScores::ndcg_reclab);
  return tables;
}

Topic recommender_topic() {
  Scored scored;
  for (const auto& algorithm : recommend::all_algorithms)
    scored.emplace_back(algorithm_key(scored.size()), algorithm.title);
  std::vector<Table> tables = score_tables(scored, "");
  tables.front().bars = Axis{"Precision@10"};
  // Random comes first.
  const Keys precisions = keys_of(std::span(tables.front().measures).subspan(1));
  const Keys of_paper(precisions.begin(),
                      precisions.begin() + recommend::paper_algorithm_count - 1);
  tables.push_back(
      {"Agreement",
       {{"clear_pairs_lost", "Clear pairs out of order", Unit::count,
         count_pairs([](const RankedPair& pair) { return pair.is_clear && !pair.is_kept; }),
         Bounds{0, 0}},
        {"precision_gap", "Mean precision gap", Unit::percent, mean_gap(of_paper)},
        {"widest_precision_gap", "Widest precision gap", Unit::percent, widest_gap(precisions),
         Bounds{0.10, unbounded}}}});
  tables.push_back(
      {"Pairs of recommenders",
       {{"pairs", "All", Unit::count, count_pairs([](const RankedPair&) { return true; })},
        {"pairs_kept", "In the real order", Unit::count,
         count_pairs([](const RankedPair& pair) { return pair.is_kept; })},
        {"clear_pairs", "Clear on real data", Unit::count,
         count_pairs([](const RankedPair& pair) { return pair.is_clear; })},
        {"clear_pairs_kept", "Clear, and in order", Unit::count,
         count_pairs([](const RankedPair& pair) { return pair.is_clear && pair.is_kept; })}},
       true});
  return {.key = "recommenders",
          .title = "Recommenders",
          .explanation =
              "Each is trained on 80% of a dataset and scored on the rest. The baseline has the "
              "real activity and popularity, and no preferences. ± is the spread over repeats.",
          .summaries = {"Same ranking, like scores", "Same ranking, other scores",
                        "A different ranking"},
          .prepare =
              [](Trial& t) {
                t.scores = run_top_n(recommend::all_algorithms,
                                     top_n_split(t.trained_on.rows, t.seed), t.seed);
                return true;
              },
          .can_grade =
              [=](const Findings& real) {
                return most_hits(precisions, real) >= least_real_hits &&
                       real.mean("clear_pairs") > 0;
              },
          .remark =
              [](const Findings& dataset, const Findings& real) {
                std::string lost;
                for (const auto& [better, worse, is_clear, is_kept] : ranked_pairs(dataset, real)) {
                  if (is_clear && !is_kept)
                    lost += fmt::format(" {} no longer beats {}.", better, worse);
                }
                return lost;
              },
          .scores_variants = true,
          .tables = tables};
}

Topic tuning_topic() {
  static constexpr std::array sizes{8, 16, 32, 64, 128};
  Scored scored;
  for (const int factors : sizes)
    scored.emplace_back(entry_key("wrmf_sweep", "factors", std::to_string(factors)),
                        counted(factors, "factor"));
  std::vector<Table> tables = score_tables(scored, " of WRMF");
  tables.front().bars = Axis{"Precision@10"};
  const Keys precisions = keys_of(tables.front().measures);
  const auto best_factors = [=](const Findings& dataset, const Findings&) {
    const auto best = highest_of(precisions, dataset);
    return best ? Figure(sizes[*best]) : std::nullopt;
  };
  const auto loss = [=](const Findings& dataset, const Findings& real) {
    if (!dataset.mean(precisions.front())) return Figure();
    const auto at_best_of = [&](const Findings& findings) {
      return real.mean(precisions[highest_of(precisions, findings).value_or(0)]).value_or(0);
    };
    return at_best_of(real) > 0 ? 1 - at_best_of(dataset) / at_best_of(real) : Figure();
  };
  // Two counts of about so many hits differ by this share at two standard errors.
  const auto chance_loss = [=](const Findings& real) {
    return 2 * std::sqrt(2 / most_hits(precisions, real));
  };
  tables.push_back({"Choice of size",
                    {{"best_factors", "Best factors", Unit::count, best_factors},
                     {"tuning_loss", "Real precision lost by that choice", Unit::percent, loss,
                      Bounds{.good = 0.05, .fair = 0.05, .by_chance = chance_loss}},
                     {"tuning_gap", "Mean precision gap", Unit::percent, mean_gap(precisions)},
                     {"widest_tuning_gap", "Widest precision gap", Unit::percent,
                      widest_gap(precisions), Bounds{0.10, unbounded}}}});
  return {.key = "tuning",
          .title = "Tuning",
          .explanation =
              "Where the scores agree, a model's size can be chosen on the synthetic data. They "
              "are of the first repeat.",
          .summaries = {"Tuning carries over", "A good size, other scores", "Another best size"},
          .prepare =
              [](Trial& t) {
                if (!t.tunes) return false;
                const Split split = top_n_split(t.trained_on.rows, t.seed);
                t.scores.clear();
                for (const int factors : sizes) {
                  t.scores.push_back(score_recommender(
                      recommend::train_sized_wrmf(split.training, factors, t.seed), split.test));
                }
                return true;
              },
          .can_grade =
              [=](const Findings& real) { return most_hits(precisions, real) >= least_real_hits; },
          .scores_variants = true,
          .tables = tables};
}

Topic transfer_topic(const Topic& recommenders) {
  Keys scores = keys_of(std::span(recommenders.tables.front().measures).subspan(1));
  scores.insert(scores.end(), {"order/hit_rate", "order/shuffled_hit_rate"});
  const auto realism_gap = [=](const Findings& dataset, const Findings& real) {
    Values gaps = gaps_to_real(scores, dataset, real);
    if (const Figure kept = dataset.mean("transfer")) gaps.push_back(std::abs(*kept - 1));
    if (const Figure gap = dataset.mean("tuning_gap")) gaps.push_back(*gap);
    return gaps.empty() ? Figure() : recommend::mean_of(gaps);
  };
  return {
      .key = "tastes",
      .title = "Transfer",
      .explanation =
          "Transfer is how well synthetic neighbours serve real users; 1 is as well as real "
          "neighbours do. The realism gap is the mean gap of it and of the recommenders' scores.",
      .summaries = {"The real preferences", "Blurred preferences", "Not the real preferences"},
      .can_grade = recommenders.can_grade,
      .tables = {{"Realism",
                  {{"transfer", "Transfer", Unit::number,
                    [](const Trial& t) {
                      return t.halves ? transfer(*t.halves, t.from_members.rows, t.seed) : Figure();
                    },
                    transfer_bounds},
                   {"realism_gap", "Realism gap", Unit::percent, realism_gap}}}}};
}

struct Attack {
  const char* key;
  const char* title;
  AttackScores* scores;
};

constexpr std::array<Attack, 4> all_attacks{{{"membership", "Nearest", nearest_scores},
                                             {"catalogue", "Catalogue", catalogue_scores},
                                             {"cover", "Cover", cover_scores},
                                             {"rare_pair", "Pairs", pair_scores}}};

Table attack_table() {
  Table table{"Attacks"};
  Keys aucs;
  Keys shares;
  for (size_t index = 0; index < all_attacks.size(); ++index) {
    const auto add = [&](Keys& keys, const char* name, const char* title, Unit unit,
                         double AttackResult::*part) {
      table.measures.push_back(
          {keys.emplace_back(all_attacks[index].key + std::string(name)),
           all_attacks[index].title + std::string(title), unit,
           [=](const Trial& t) { return t.attacked ? t.attacks[index].*part : Figure(); }});
    };
    add(aucs, "_auc", ": AUC", Unit::number, &AttackResult::auc);
    add(shares, "_found", ": members found", Unit::percent, &AttackResult::found);
  }
  const auto highest = [](const Keys& keys) {
    return [keys](const Findings& dataset, const Findings&) {
      return dataset.mean(keys[highest_of(keys, dataset).value_or(0)]);
    };
  };
  const auto outsiders = [](const Findings& real) {
    return std::min<double>(*real.mean("users") / 2, most_attacked_people);
  };
  // Three standard errors, since each is the highest of four figures.
  const auto chance_auc = [=](const Findings& real) {
    return 0.5 + 3 / std::sqrt(6 * outsiders(real));
  };
  const auto chance_found = [=](const Findings& real) {
    const double expected = 1 + outsiders(real) / 100;
    return (expected + 3 * std::sqrt(2 * expected)) / outsiders(real);
  };
  const std::string advice = fmt::format("Raise {}, or use another method.", option("min_users"));
  table.measures.push_back(
      {"highest_auc", "Highest AUC", Unit::number, highest(aucs),
       Bounds{0.63, 0.75, advice, "No attack was run, so it may still reveal who took part.",
              chance_auc}});
  table.measures.push_back({"most_found", "Most members found", Unit::percent, highest(shares),
                            Bounds{0.05, 0.10, advice, "", chance_found}});
  return table;
}

Topic privacy_topic() {
  const std::string advice =
      fmt::format("Raise {} or {}.", option("min_users"), option("min_cluster_size"));
  const auto lone_users = [](const Trial& t) {
    return t.cluster_sizes.empty() ? Figure() : std::ranges::count(t.cluster_sizes, 1);
  };
  const Table copies{
      "Copies",
      {{"audited_users", "Synthetic users searched", Unit::count, &Trial::audited_users},
       {"copied_at_scale", "Distinctive users copied", Unit::percent, &Trial::copied_at_scale,
        Bounds{0, 0.001, advice,
               "A search for copies needs distinctive real users, and items in common."}},
       {"copied", "The same, at the real size", Unit::percent, &Trial::copied},
       {"fitted_clusters", "Clusters", Unit::count,
        [](const Trial& t) { return t.cluster_sizes.empty() ? Figure() : t.cluster_sizes.size(); }},
       {"single_user_clusters", "One-user clusters", Unit::count, lone_users},
       // The search misses those who are not distinctive, though their ratings are copied too.
       {"stored_users", "Users whom the model holds whole", Unit::count,
        [=](const Trial& t) { return t.copies_lone_users ? lone_users(t) : Figure(); },
        Bounds{0, unbounded, advice}},
       {"attacked_users", "Synthetic users attacked", Unit::count,
        [](const Trial& t) { return t.attacked ? t.attacked->rows.users() : Figure(); }}}};
  return {
      .key = "privacy",
      .title = "Privacy",
      .explanation =
          "A distinctive real user is copied when a synthetic user matches them at Jaccard 0.8. "
          "Each attack must tell the half of the users that a model was fitted on from the rest. "
          "Chance has an AUC of 0.5, and finds 1% of the members at 1% false alarms.",
      .summaries = {"Nobody exposed: evidence, not a guarantee", "Gives a little away",
                    "Exposes real people"},
      .prepare =
          [](Trial& t) {
            for (const Attack& attack : all_attacks) {
              if (t.attacked)
                t.attacks.push_back(run_attack(attack.scores, *t.halves, *t.attacked, t.seed));
            }
            return true;
          },
      .tables = {attack_table(), copies},
      .charts = {{"cluster_curve",
                  "Cluster sizes",
                  {"Clusters, largest first", Scale::logarithmic},
                  {"Real users in the cluster", Scale::logarithmic},
                  [](const Trial& t) { return rank_curve(t.cluster_sizes); }}}};
}

/// Adds a table of the means over the Givens, and one for each Given. Returns the latter's keys.
Keys add_error_tables(const std::string& name, const std::string& title,
                      double RatingErrors::*error, std::vector<Table>& tables) {
  Keys all;
  std::vector<Keys> by_predictor(rating_predictors.size());
  for (const int32_t given : given_counts) {
    tables.push_back({fmt::format("{}, Given {}", title, given), {}, true});
    for (size_t index = 0; index < rating_predictors.size(); ++index) {
      all.push_back(fmt::format(R"(ratings/prediction/{{"predictor":"{}","given":{}}}/{})",
                                rating_predictors[index].key, given, name));
      tables.back().measures.push_back({by_predictor[index].emplace_back(all.back()),
                                        rating_predictors[index].title, Unit::number,
                                        [=](const Trial& t) {
                                          const auto& errors = t.errors_by_given.at(given);
                                          return errors.empty() ? Figure() : errors[index].*error;
                                        }});
    }
  }
  tables.push_back({title + ", all Givens"});
  for (size_t index = 0; index < rating_predictors.size(); ++index) {
    const auto mean = [keys = by_predictor[index]](const Findings& dataset, const Findings&) {
      Values errors;
      for (const std::string& key : keys) {
        if (const Figure value = dataset.mean(key)) errors.push_back(*value);
      }
      return errors.empty() ? Figure() : recommend::mean_of(errors);
    };
    tables.back().measures.push_back(
        {fmt::format("ratings/mean_{}/{}", name, rating_predictors[index].key),
         rating_predictors[index].title, Unit::number, mean});
  }
  return all;
}

Topic rating_topic(const RatingBins& bins, double similarity_threshold) {
  std::vector<Table> tables{{"Rating values", {}, true, Axis{"Share of ratings", Scale::percent}}};
  for (size_t bin = 0; bin < bins.centres.size(); ++bin) {
    tables.back().measures.push_back(
        {entry_key("ratings/histogram", "rating", fmt::to_string(bins.centres[bin])) + "/share",
         fmt::format("{:.3g}", bins.centres[bin]), Unit::percent,
         [=](const Trial& t) { return t.rating_shares[bin]; }});
  }
  Keys errors = add_error_tables("mae", "MAE", &RatingErrors::mae, tables);
  std::ranges::copy(add_error_tables("rmse", "RMSE", &RatingErrors::rmse, tables),
                    std::back_inserter(errors));
  const auto ratings_of = [](const Users& users) {
    return ItemValues{users.rows.items, values_of(users.rows.values)};
  };
  tables.push_back(
      {"Ratings",
       {{"ratings/total_variation", "Total variation", Unit::score,
         [=](const Trial& t) {
           return total_variation(t.rating_shares,
                                  histogram(ratings_of(t.real).values, bins.centres));
         },
         Bounds{0.02, 0.05, "", "The dataset has no ratings."}},
        {"ratings/distance", "Rating distance", Unit::score,
         [=](const Trial& t) {
           return ks_distance(ratings_of(t.users).values, ratings_of(t.real).values);
         }},
        {"ratings/item_mean_correlation", "Item-mean correlation", Unit::number,
         [=](const Trial& t) {
           return item_correlation(ratings_of(t.users), ratings_of(t.real), 50,
                                   recommend::mean_of<Values>);
         },
         Bounds{0.9, 0.8}},
        {"ratings/widest_error_gap", "Widest error gap", Unit::percent, widest_gap(errors),
         Bounds{0.07, unbounded, "",
                "Predictors need users with more than 10 ratings, not all equal."}}}});
  return {
      .key = "ratings",
      .title = "Ratings",
      .explanation =
          "Predictors learn from 200 users, are given 10 to 25 ratings of 100 others, and "
          "predict the rest. The last eight are one neighbourhood predictor, with different "
          "ways to weigh its local and global neighbours.",
      .summaries = {"Like the real ratings", "Roughly the real ratings", "Unlike the real ratings"},
      .prepare =
          [=](Trial& t) {
            if (t.users.rows.values.empty()) return false;
            t.rating_shares = histogram(ratings_of(t.users).values, bins.centres);
            for (const int32_t given : given_counts) {
              t.errors_by_given[given] =
                  run_rating_protocol(t.trained_on.rows, given,
                                      {.round_to_whole = bins.wants_rounding,
                                       .similarity_threshold = similarity_threshold,
                                       .seed = t.seed});
            }
            return true;
          },
      .scores_variants = true,
      .tables = tables};
}

Topic order_topic(bool repeats) {
  const Table hit_rates{
      "Next item",
      {{"order/hit_rate", "In order", Unit::score,
        [=](const Trial& t) { return next_item_hit_rate(t.trained_on.events, repeats); }},
       {"order/shuffled_hit_rate", "Shuffled", Unit::score,
        [=](const Trial& t) {
          return next_item_hit_rate(shuffled_items(t.trained_on.events, t.seed), repeats);
        }}},
      false,
      Axis{"Hit rate@20"}};
  const Table order{
      "Order",
      {{"order/widest_hit_rate_gap", "Widest hit rate gap", Unit::percent,
        widest_gap(keys_of(hit_rates.measures)),
        Bounds{0.12, 0.25, "", "The dataset has no order."}},
       {"order/transfer", "Next-item transfer", Unit::number,
        [=](const Trial& t) {
          return t.halves ? next_item_transfer(*t.halves, t.from_members.events, repeats)
                          : Figure();
        },
        transfer_bounds},
       {"order/repeat_share", "Repeats", Unit::percent,
        [](const Trial& t) {
          return 1 - share_of(t.trained_on.rows.size(), t.trained_on.events.size());
        }},
       {"order/repeat_gap", "Difference in repeats", Unit::percent,
        [](const Findings& dataset, const Findings& real) {
          const Figure share = dataset.mean("order/repeat_share");
          return share ? std::abs(*share - *real.mean("order/repeat_share")) : Figure();
        },
        Bounds{0.03, 0.10}},
       {"order/events_a_user", "Events a user", Unit::number,
        [](const Trial& t) { return share_of(t.trained_on.events.size(), t.trained_on.count()); }},
       {"order/items_a_user", "Items a user", Unit::number,
        [](const Trial& t) { return share_of(t.trained_on.rows.size(), t.trained_on.count()); }}}};
  return {.key = "order",
          .title = "Order",
          .explanation =
              "A recommender that counts which item follows which must find each user's last "
              "item. What it loses when the events are shuffled is what their order told it.",
          .summaries = {"Like the real order", "Roughly the real order", "Unlike the real order"},
          .prepare = [](Trial& t) { return t.users.events.users() > 0; },
          .can_grade =
              [](const Findings& real) {
                return *real.mean("order/hit_rate") * *real.mean("users") >= least_real_hits;
              },
          .scores_variants = true,
          .tables = {hit_rates, order},
          .charts = {{"order/repeat_curve",
                      "Repeats",
                      {"Place in the user's history", Scale::logarithmic},
                      {"Events whose item the user had before", Scale::percent},
                      [](const Trial& t) { return repeat_curve(t.trained_on); }}}};
}

Topic time_topic(int64_t moment) {
  static constexpr std::array algorithms{recommend::most_popular, recommend::user_knn,
                                         recommend::item_knn};
  Scored scored;
  for (const auto& algorithm : algorithms)
    scored.emplace_back(entry_key("times/split", "recommender", fmt::format("{:?}", algorithm.key)),
                        algorithm.title);
  std::vector<Table> tables = score_tables(scored, " after the split");
  const auto times_of = [](const Users& users) {
    return ItemValues{users.events.items, values_of(users.events.times())};
  };
  tables.push_back(
      {"Times",
       {{"times/gap_distance", "Gap distance", Unit::number,
         [](const Trial& t) {
           return ks_distance(gaps_of(t.users.events), gaps_of(t.real.events));
         },
         Bounds{0.05, 0.10, "", "The dataset has no times."}},
        {"times/time_distance", "Time distance", Unit::number,
         [=](const Trial& t) {
           return ks_distance(times_of(t.users).values, times_of(t.real).values);
         },
         Bounds{0.05, 0.10}},
        {"times/item_time_correlation", "Item-time correlation", Unit::number,
         [=](const Trial& t) {
           return item_correlation(times_of(t.users), times_of(t.real), 20, median_of);
         },
         Bounds{0.7, -unbounded}},
        {"times/split_time", "Split at", Unit::date, [=](const Trial&) { return moment; }}}});
  return {
      .key = "times",
      .title = "Times",
      .explanation =
          "A gap lies between a user's consecutive events; one of 0 is drawn at 1 s. The split "
          "cuts every dataset where four fifths of the real events have happened, and tests on "
          "what follows. Dates are in UTC.",
      .summaries = {"Like the real times", "Roughly the real times", "Unlike the real times"},
      .prepare =
          [=](Trial& t) {
            if (t.users.events.times().empty()) return false;
            const Split split = split_by_time(without_unused_items(t.trained_on), moment);
            t.scores = run_top_n(algorithms, with_bounded_test(split, t.seed), t.seed);
            return true;
          },
      .tables = tables,
      .charts = {{"times/gap_curve",
                  "Gaps",
                  {"Time to the user's next event", Scale::duration},
                  {"Gaps of at most that", Scale::percent},
                  [](const Trial& t) { return cumulative_curve(gaps_of(t.users.events, 1)); }},
                 {"times/activity_curve",
                  "Events over time",
                  {"40 equal periods", Scale::date},
                  {"Share of the events", Scale::percent},
                  [](const Trial& t) { return activity_curve(t.users.events, t.real.events); }}}};
}

Topic distribution_topic(const Sample& real) {
  const auto coverage = [](const Trial& t) {
    const std::vector<int32_t> users = recommend::popularity_of(t.users.rows);
    const std::vector<int32_t> items = recommend::items_in(t.real.rows);
    return share_of(std::ranges::count_if(items, [&](int32_t item) { return users[item] > 0; }),
                    std::ssize(items));
  };
  const Table distributions{
      "Distributions",
      {{"users", "Users", Unit::count, [](const Trial& t) { return t.users.count(); }},
       items_used,
       {"interactions", "Interactions", Unit::count,
        [](const Trial& t) { return t.users.rows.size(); }},
       {"degree_distance", "Degree distance", Unit::number,
        [](const Trial& t) {
          return ks_distance(degrees_of(t.users.rows), degrees_of(t.real.rows));
        }},
       {"popularity_distance", "Popularity distance", Unit::number,
        [](const Trial& t) {
          return ks_distance(item_users_of(t.users.rows), item_users_of(t.real.rows));
        }},
       {"coverage", "Catalogue coverage", Unit::percent, coverage},
       {"gini", "Gini of popularity", Unit::number,
        [](const Trial& t) { return gini(item_users_of(t.users.rows)); }}}};
  Table leading{"Users who have the item", {}, true};
  for (const int32_t item : recommend::items_by_popularity(real.users.rows)) {
    if (leading.measures.size() == 10) break;
    leading.measures.push_back(
        {fmt::format("leading_items/{}", leading.measures.size() + 1),
         std::string(real.item_ids[item]), Unit::percent, [=](const Trial& t) {
           return share_of(std::ranges::count(t.users.rows.items, item), t.users.count());
         }});
  }
  return {.title = "Activity and popularity",
          .explanation =
              "A distance is the widest gap between the real and the synthetic cumulative "
              "distribution: 0 is a match. Coverage is the share of the real items that occur.",
          .tables = {distributions, leading},
          .charts = {{"degree_curve",
                      "Degree",
                      {"Items a user has", Scale::logarithmic},
                      {"Users with at most that many", Scale::percent},
                      [](const Trial& t) { return cumulative_curve(degrees_of(t.users.rows)); }},
                     popularity_chart}};
}

}  // namespace

std::vector<Topic> topics_for(const Sample& real, double similarity_threshold) {
  const auto& [rows, events] = real.users;
  const Topic recommenders = recommender_topic();
  std::vector<Topic> topics{recommenders, tuning_topic(), transfer_topic(recommenders),
                            privacy_topic()};
  if (!rows.values.empty())
    topics.push_back(rating_topic(rating_bins(rows.values), similarity_threshold));
  if (events.users() > 0) topics.push_back(order_topic(events.size() > rows.size()));
  if (!events.times().empty()) topics.push_back(time_topic(split_moment(events)));
  topics.push_back(distribution_topic(real));
  return topics;
}

Topic growth_topic() {
  Table table{"Growth", {items_used}};
  for (const double percent : {0.1, 1.0, 10.0}) {
    table.measures.push_back(
        {fmt::format("top_shares/{:g}%", percent), fmt::format("Share of the top {:g}%", percent),
         Unit::percent,
         [=](const Trial& t) { return top_share(item_users_of(t.users.rows), percent / 100); }});
  }
  return {.title = "Growth",
          .explanation = fmt::format(
              "A model is fitted on a random tenth of the real users, and makes ten times as "
              "many with {}. Where its curve follows that of all the real users, a larger "
              "dataset is likely to grow as the real one would.",
              option("items", "auto")),
          .tables = {table},
          .charts = {popularity_chart}};
}

}  // namespace ratesynth::evaluate
