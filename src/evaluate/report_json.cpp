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

Json top_n_records(const Findings& findings, Role role) {
  Json records = Json::array();
  for (size_t index = 0; index < recommend::all_algorithms.size(); ++index) {
    Json record;
    record["dataset"] = key_of(role);
    record["recommender"] = key_of(recommend::all_algorithms[index]);
    put(record, "precision", findings, top_n_measure(index, &TopNScores::precision));
    put(record, "recall", findings, top_n_measure(index, &TopNScores::recall));
    put(record, "ndcg", findings, top_n_measure(index, &TopNScores::ndcg));
    put(record, "ndcg_reclab", findings, top_n_measure(index, &TopNScores::ndcg_reclab));
    records.push_back(record);
  }
  return records;
}

Json rating_record(const Findings& findings, const Report& report) {
  Json record;
  if (!findings.runs.front().ratings) return record;
  put(record, "total_variation", findings, rating_measure(&RatingShape::total_variation));
  put(record, "distance", findings, rating_measure(&RatingShape::distance));
  put(record, "item_mean_correlation", findings, item_mean_measure());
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
  put(record, "degree_distance", findings, shape_measure(&Shape::degree_distance));
  put(record, "popularity_distance", findings, shape_measure(&Shape::popularity_distance));
  put(record, "coverage", findings, shape_measure(&Shape::coverage));
  put(record, "copied", findings, &Run::copied);
  put(record, "copied_at_scale", findings, &Run::copied_at_scale);
  record["audited_users"] = findings.audited_users;
  put(record, "membership_auc", findings, &Run::membership_auc);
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
  record["top_n"] = top_n_records(findings, column.role);
  record["ratings"] = rating_record(findings, report);
  return record;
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
  root["verdict"] = verdict_record(verdict_on(report.generated(), report));
  root["notes"] = report.notes;
  root["input"] = input_record(report);
  root["seed"] = report.options.seed;
  root["repeats"] = report.options.repeats;
  root["similarity_threshold"] = report.options.similarity_threshold;

  Json top_n = Json::array();
  Json datasets;
  for (const Column& column : columns_of(report)) {
    const Json record = dataset_record(column, report);
    datasets[std::string(key_of(column.role))] = record;
    if (column.role == Role::other_method) continue;
    for (const Json& entry : record["top_n"]) top_n.push_back(entry);
  }
  root["top_n"] = top_n;
  root["datasets"] = datasets;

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
