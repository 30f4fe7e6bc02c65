#include <nlohmann/json.hpp>

#include "evaluate/tables.hpp"
#include "ratesynth/evaluate/report.hpp"

namespace ratesynth::evaluate {
namespace {

using Json = nlohmann::ordered_json;

Json or_null(const std::optional<double>& value) { return value ? Json(*value) : Json(); }

/// Sets NAME to the mean and NAME_spread to the standard deviation.
void put(Json& record, const std::string& name, const Findings& findings, const Measure& measure) {
  const auto estimate = findings.estimate(measure);
  record[name] = estimate ? Json(estimate->mean) : Json();
  record[name + "_spread"] = estimate ? or_null(estimate->spread) : Json();
}

/// Adds the four scores that `measure_of` has for `index`.
Json with_scores(Json record, const Findings& findings,
                 Measure (*measure_of)(size_t, double TopNScores::*), size_t index) {
  put(record, "precision", findings, measure_of(index, &TopNScores::precision));
  put(record, "recall", findings, measure_of(index, &TopNScores::recall));
  put(record, "ndcg", findings, measure_of(index, &TopNScores::ndcg));
  put(record, "ndcg_reclab", findings, measure_of(index, &TopNScores::ndcg_reclab));
  return record;
}

void put_top_n(Json& record, const Findings& findings, Role role) {
  for (size_t index = 0; index < recommend::all_algorithms.size(); ++index) {
    Json entry;
    entry["dataset"] = key_of(role);
    entry["recommender"] = key_of(recommend::all_algorithms[index]);
    record[index < recommend::paper_algorithm_count ? "top_n" : "further_top_n"].push_back(
        with_scores(entry, findings, top_n_measure, index));
  }
  Json sweep = Json::array();
  for (size_t size = 0; size < swept_factors.size() && findings.runs.front().factor_sweep; ++size) {
    sweep.push_back(
        with_scores({{"factors", swept_factors[size]}}, findings, factor_measure, size));
  }
  record["wrmf_sweep"] = sweep;
  const auto best = best_size(findings);
  record["best_factors"] = best ? Json(swept_factors[*best]) : Json();
}

Json curve_record(const Curve& curve) {
  Json points = Json::array();
  for (const Point& point : curve.points()) points.push_back(Json::array({point.x, point.y}));
  return points;
}

Json order_record(const Findings& findings) {
  Json record;
  if (!findings.runs.front().order) return record;
  put(record, "hit_rate", findings, order_measure(&OrderShape::hit_rate));
  put(record, "shuffled_hit_rate", findings, order_measure(&OrderShape::shuffled_hit_rate));
  put(record, "transfer", findings, &Run::next_item_transfer);
  put(record, "repeat_share", findings, order_measure(&OrderShape::repeat_share));
  put(record, "events_a_user", findings, order_measure(&OrderShape::events_a_user));
  put(record, "items_a_user", findings, order_measure(&OrderShape::items_a_user));
  record["repeat_curve"] = curve_record(findings.runs.front().order->repeats);
  return record;
}

Json time_record(const Findings& findings, const Report& report) {
  Json record;
  const std::optional<TimeShape>& first = findings.runs.front().times;
  if (!first) return record;
  put(record, "gap_distance", findings, time_measure(&TimeShape::gap_distance));
  put(record, "time_distance", findings, time_measure(&TimeShape::time_distance));
  put(record, "item_time_correlation", findings, time_measure(&TimeShape::item_time_correlation));
  record["split_time"] = report.study.split_moment;
  for (size_t index = 0; index < forecasting_algorithms.size(); ++index) {
    record["split"].push_back(with_scores({{"recommender", key_of(forecasting_algorithms[index])}},
                                          findings, time_split_measure, index));
  }
  record["gap_curve"] = curve_record(first->gaps);
  record["activity_curve"] = curve_record(first->activity);
  return record;
}

Json rating_record(const Findings& findings, const Report& report) {
  Json record;
  if (!findings.runs.front().ratings) return record;
  put(record, "total_variation", findings, rating_measure(&RatingShape::total_variation));
  put(record, "distance", findings, rating_measure(&RatingShape::distance));
  put(record, "item_mean_correlation", findings,
      rating_measure(&RatingShape::item_mean_correlation));
  record["widest_error_gap"] = or_null(widest_error_gap(findings, report.study.reference));
  for (size_t bin = 0; bin < report.study.rating_bins->centres.size(); ++bin) {
    Json& entry = record["histogram"].emplace_back();
    entry["rating"] = report.study.rating_bins->centres[bin];
    put(entry, "share", findings, [bin](const Run& run) { return run.ratings->shares[bin]; });
  }
  for (size_t given = 0; given < given_counts.size(); ++given) {
    for (size_t index = 0; index < rating_predictors.size(); ++index) {
      Json& entry = record["prediction"].emplace_back();
      entry["predictor"] = rating_predictors[index].key;
      entry["given"] = given_counts[given];
      put(entry, "mae", findings, error_measure(index, &RatingErrors::mae, given));
      put(entry, "rmse", findings, error_measure(index, &RatingErrors::rmse, given));
    }
  }
  return record;
}

Json verdict_record(const Verdict& verdict) {
  Json record;
  record["headline"] = verdict.headline;
  for (const Judgement& judgement : verdict.judgements) {
    Json& entry = record[judgement.topic];
    entry["grade"] = key_of(judgement.grade);
    entry["summary"] = judgement.summary;
    entry["detail"] = judgement.detail;
  }
  return record;
}

void put_comparison(Json& record, const Findings& findings, const Report& report) {
  const Agreement found = agreement(findings, report.study.reference);
  record["pairs"] = found.pairs;
  record["pairs_kept"] = found.pairs_kept;
  record["clear_pairs"] = found.clear_pairs;
  record["clear_pairs_kept"] = found.clear_pairs_kept();
  record["precision_gap"] = or_null(found.gap());
  record["realism_gap"] = or_null(realism_gap(findings, report.study.reference));
  put(record, "degree_distance", findings, shape_measure(&Shape::degree_distance));
  put(record, "popularity_distance", findings, shape_measure(&Shape::popularity_distance));
  put(record, "coverage", findings, shape_measure(&Shape::coverage));
  put(record, "copied", findings, &Run::copied);
  put(record, "copied_at_scale", findings, &Run::copied_at_scale);
  record["audited_users"] = findings.audited_users;
  put(record, "membership_auc", findings, &Run::membership_auc);
  put(record, "rare_pair_auc", findings, &Run::rare_pair_auc);
  put(record, "transfer", findings, &Run::transfer);
}

Json dataset_record(const Column& column, const Report& report) {
  const Findings& findings = column.findings;
  Json record;
  if (column.is_synthetic()) {
    record["method"] = findings.method;
    record["clusters"] = cluster_count(findings) > 0 ? Json(cluster_count(findings)) : Json();
    put(record, "fitted_clusters", findings, &Run::clusters);
    put(record, "single_user_clusters", findings, &Run::single_user_clusters);
    record["verdict"] = verdict_record(verdict_on(findings, report));
  }
  put(record, "users", findings, shape_measure(&Shape::users));
  put(record, "items", findings, shape_measure(&Shape::items));
  put(record, "interactions", findings, shape_measure(&Shape::interactions));
  put(record, "gini", findings, shape_measure(&Shape::gini));
  if (column.role != Role::reference) put_comparison(record, findings, report);
  put_top_n(record, findings, column.role);
  record["ratings"] = rating_record(findings, report);
  record["order"] = order_record(findings);
  record["times"] = time_record(findings, report);
  return record;
}

Json growth_record(const Growth& growth) {
  const auto record_of = [](const Growth::Catalogue& catalogue) {
    const auto& shares = catalogue.top_shares;
    return Json{{"items", catalogue.items},
                {"top_shares", {{"0.1%", shares[0]}, {"1%", shares[1]}, {"10%", shares[2]}}},
                {"rank_curve", curve_record(catalogue.popularity)}};
  };
  return {{"method", growth.method},
          {"reference", record_of(growth.whole)},
          {"tenth", record_of(growth.tenth)},
          {"grown", record_of(growth.grown)}};
}

Json input_record(const Report& report) {
  const Provenance& source = report.provenance;
  Json record;
  record["files"] = source.reference_files;
  record["threshold"] = or_null(source.threshold);
  record["users"] = source.users;
  record["items"] = source.items;
  record["interactions"] = source.interactions;
  record["sampled_users"] = source.sampled_users;
  record["sampled_interactions"] = source.sampled_interactions;
  record["distinctive_users"] = report.study.distinctive_users;
  const bool has_folder = !source.synthetic_folder.empty();
  record["synthetic_folder"] = has_folder ? Json(source.synthetic_folder) : Json();
  record["synthetic_users"] = has_folder ? Json(source.folder_users) : Json();
  return record;
}

}  // namespace

std::string report_json(const Report& report) {
  Json root;
  root["format_version"] = 1;
  const Recommendation advice = recommendation_of(report);
  root["recommendation"] = {
      {"command", advice.command},
      {"method", advice.dataset != nullptr ? Json(advice.dataset->method) : Json()},
      {"reason", advice.reason}};
  root["verdict"] = verdict_record(verdict_on(report.generated(), report));
  root["notes"] = report.notes;
  root["input"] = input_record(report);
  root["seed"] = report.options.seed;
  root["repeats"] = report.options.repeats;
  root["similarity_threshold"] = report.options.similarity_threshold;

  Json top_n = Json::array();
  Json datasets;
  Json methods;
  for (const Column& column : columns_of(report)) {
    const Json record = dataset_record(column, report);
    // Of several other methods, the first stays.
    datasets.emplace(std::string(key_of(column.role)), Json(record));
    if (column.is_synthetic()) methods[column.findings.method] = record;
    if (column.role == Role::other_method) continue;
    for (const Json& entry : record["top_n"]) top_n.push_back(entry);
  }
  root["top_n"] = top_n;
  root["datasets"] = datasets;
  root["methods"] = methods;
  root["growth"] = report.growth ? growth_record(*report.growth) : Json();

  const bool swept = report.candidates().size() > 1;
  root["recommended_clusters"] = swept ? Json(cluster_count(report.generated())) : Json();
  Json& sweep = root["sweep"] = Json::array();
  for (const Findings& candidate : swept ? report.candidates() : std::span<const Findings>()) {
    sweep.push_back(dataset_record({Role::generated, "", candidate}, report));
    sweep.back()["cost"] = sweep_cost(candidate, report.study.reference);
  }
  // A file's name need not be UTF-8.
  return root.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace ratesynth::evaluate
