#pragma once

#include "ratesynth/evaluate/attacks.hpp"
#include "ratesynth/evaluate/rating_protocol.hpp"
#include "ratesynth/evaluate/sample.hpp"
#include "ratesynth/evaluate/top_n.hpp"

// The table of measures. What a study measures, the verdict, the text, the JSON and the page all
// follow from it, so a new measure is one row of it.

namespace ratesynth::evaluate {

/// One repeat of one dataset.
struct Trial {
  /// These are compared item by item with as many `real` ones.
  const Users& users;
  const Users& real;
  /// What recommenders run on: the same users, unless items have variants.
  const Users& trained_on;
  uint64_t seed = 0;
  /// Whether to try sizes of WRMF, which costs as much as all the rest.
  bool tunes = false;

  Values cluster_sizes = {};
  bool copies_lone_users = false;
  /// Shares of the distinctive users: among `users`, and among `audited_users`.
  Figure copied = {};
  Figure copied_at_scale = {};
  Figure audited_users = {};
  /// The real users in two halves, and as many synthetic users as the members, learnt from them.
  std::optional<Halves> halves = {};
  Users from_members = {};
  /// More of those, from a model that never saw the outsiders.
  std::optional<Published> attacked = {};
  /// In the reference's own trial, its users halved in several ways.
  std::vector<Halves> halvings = {};

  // What a topic's `prepare` leaves for its measures.
  std::vector<TopNScores> scores = {};
  std::vector<AttackResult> attacks = {};
  std::vector<ErrorsByPredictor> errors = {};
  Values shares = {};
  std::map<std::string, Values> column_shares = {};
};

/// All the repeats of one dataset.
struct Findings {
  /// Empty for the reference and the baseline.
  std::string method = {};
  /// A fit may end with fewer.
  std::optional<int32_t> asked_clusters = {};
  /// What to give a fit for this model, each made by `option`.
  std::string options = {};
  /// By key, from the repeats that have it.
  std::map<std::string, Values> figures = {};
  /// By key, from the first repeat.
  std::map<std::string, Curve> curves = {};
  /// With variants of each item: among how many users recommenders were scored on them.
  int64_t variant_users = 0;
  /// Whether the dataset is dense only among more users than that.
  bool too_large_to_score = false;
  /// Why a dispensable recipe has no figures.
  std::string failure = {};

  Figure mean(const std::string& key) const;
  /// The standard deviation, if there are two repeats.
  Figure spread(const std::string& key) const;
};

using OfTrial = std::function<Figure(const Trial&)>;
using Comparison = std::function<Figure(const Users& users, const Users& real)>;
/// It may use the figures of every repeat, and those of earlier rows.
using OfFindings = std::function<Figure(const Findings& dataset, const Findings& real)>;

/// The worst figures that are still good, and still fair.
struct Bounds {
  double good;
  double fair;
  /// What to do about a worse one, with options made by `option`.
  std::string advice = {};
  /// If set, a dataset without the figure is not called good, for this reason.
  std::string if_missing = {};
  /// How bad the figure gets by sampling error alone. Neither bound is held to better than that.
  std::function<double(const Findings& real)> by_chance = {};
  /// Whether `fair` then moves as far as `good` does.
  bool move_together = false;
};

enum class Unit { count, percent, number, score, date };

struct Measure {
  /// Its path in a dataset's JSON record. A step such as {"factors":8} is the entry of a list that
  /// has those values.
  std::string key;
  std::string title;
  Unit unit;
  std::variant<OfTrial, OfFindings> figure;
  std::optional<Bounds> bounds = {};
};

/// A duration is in seconds, and a date in Unix seconds. A week is in hours from Monday.
enum class Scale { linear, percent, logarithmic, duration, date, week };

struct Axis {
  std::string title;
  Scale scale = Scale::linear;
};

struct Table {
  std::string heading;
  std::vector<Measure> measures = {};
  /// The terminal leaves it out, and the page folds it away.
  bool is_detail = false;
  /// If set, the page also draws it as bars.
  std::optional<Axis> bars = {};
  /// As one of many alike, the verdict gives only those of its figures that are not good.
  bool is_one_of_many = false;
};

struct Chart {
  std::string key;
  std::string title;
  Axis x;
  Axis y;
  std::function<Curve(const Trial&)> curve;
};

struct Topic {
  /// In the verdict. A topic without one has no grade.
  std::string key;
  std::string title;
  std::string explanation;
  /// In a few words: good, fair and poor.
  std::array<std::string, 3> summaries = {};
  /// Runs what several measures share, and says whether the dataset has the topic at all.
  std::function<bool(Trial&)> prepare = [](Trial&) { return true; };
  /// Whether the real users are enough to grade it.
  std::function<bool(const Findings& real)> can_grade = [](const Findings&) { return true; };
  /// Sentences that the figures alone do not give, each after a space.
  std::function<std::string(const Findings& dataset, const Findings& real)> remark = {};
  /// Whether its grade rests on `Trial::trained_on`.
  bool scores_variants = false;
  std::vector<Table> tables = {};
  std::vector<Chart> charts = {};

  Table& table(std::string heading) { return tables.emplace_back(Table{std::move(heading)}); }
  /// A row of the latest table.
  void add(std::string path, std::string name, Unit unit, std::variant<OfTrial, OfFindings> figure,
           std::optional<Bounds> bounds = {}) {
    tables.back().measures.push_back(
        {std::move(path), std::move(name), unit, std::move(figure), std::move(bounds)});
  }
  /// A row whose real figure is the worst between two real halves, and so what chance gives.
  void compare(const std::string& path, std::string name, Unit unit, Comparison comparison,
               Bounds bounds);
  void chart(std::string path, std::string name, Axis x, Axis y, decltype(Chart::curve) curve) {
    charts.push_back(
        {std::move(path), std::move(name), std::move(x), std::move(y), std::move(curve)});
  }
  std::vector<Measure> measures() const;
  bool is_in(const Findings& findings) const;
};

/// Ratings, order, times, kept columns and attributes are among the topics if the sample has them.
std::vector<Topic> topics_for(const Sample& real, double similarity_threshold);
/// For a catalogue that is grown from a tenth of the real users.
Topic growth_topic();

Findings measure(std::span<const Topic> topics, Trial trial);
/// Adds the figures that follow from all the repeats. `dataset` may be `real` itself.
void summarize(std::span<const Topic> topics, Findings& dataset, const Findings& real);

}  // namespace ratesynth::evaluate
