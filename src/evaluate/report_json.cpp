#include <cmath>
#include <nlohmann/json.hpp>

#include "evaluate/tables.hpp"

namespace ratesynth::evaluate {
namespace {

using Json = nlohmann::ordered_json;

Json or_null(const Figure& value) { return value ? Json(*value) : Json(); }

/// Follows a `Measure::key` from `record`, and makes what is missing.
Json& place_of(std::string_view key, Json& record) {
  const size_t end = key.find('/');
  const std::string step(key.substr(0, end));
  Json* place = nullptr;
  if (step.starts_with('{')) {
    const Json labels = Json::parse(step);
    const auto entry = std::find_if(record.begin(), record.end(), [&](const Json& candidate) {
      return std::equal(labels.begin(), labels.end(), candidate.begin());
    });
    place = entry != record.end() ? &*entry : &record.emplace_back(labels);
  } else {
    place = &record[step];
  }
  return end == std::string_view::npos ? *place : place_of(key.substr(end + 1), *place);
}

void put_topic(const Topic& topic, const Findings& findings, bool with_spreads, Json& record) {
  const bool has_topic = topic.is_in(findings);
  for (const Measure& row : topic.measures()) {
    if (const size_t end = row.key.find('/'); !has_topic && end != std::string::npos) {
      record[row.key.substr(0, end)] = row.key[end + 1] == '{' ? Json::array() : Json();
      continue;
    }
    const Figure mean = findings.mean(row.key);
    const bool is_whole =
        (row.unit == Unit::count || row.unit == Unit::date) && mean && *mean == std::round(*mean);
    place_of(row.key, record) = is_whole ? Json(std::llround(*mean)) : or_null(mean);
    if (with_spreads && std::holds_alternative<OfTrial>(row.figure))
      place_of(row.key + "_spread", record) = or_null(findings.spread(row.key));
  }
  for (const Chart& chart : topic.charts) {
    if (!findings.curves.contains(chart.key)) continue;
    Json& points = place_of(chart.key, record) = Json::array();
    for (const auto [x, y] : findings.curves.at(chart.key)) points.push_back(Json::array({x, y}));
  }
}

Json dataset_record(const Findings& findings, std::string_view role, const Report& report) {
  Json record;
  if (!findings.method.empty()) {
    record["method"] = findings.method;
    record["clusters"] = cluster_count(findings) > 0 ? Json(cluster_count(findings)) : Json();
    const Verdict verdict = verdict_on(findings, report);
    record["verdict"]["headline"] = verdict.headline;
    for (const auto& [topic, grade, summary, detail] : verdict.judgements) {
      record["verdict"][topic] = {
          {"grade", key_of(grade)}, {"summary", summary}, {"detail", detail}};
    }
  }
  for (const Topic& topic : report.study.topics) put_topic(topic, findings, true, record);
  for (const char* kept : {"ratings", "order", "times", "columns", "user_table", "item_table"})
    record.emplace(kept, nullptr);
  for (const char* list : {"top_n", "further_top_n"}) {
    for (Json& entry : record[list]) entry["dataset"] = role;
  }
  return record;
}

Json growth_record(const Report& report) {
  if (report.growth.empty()) return nullptr;
  Json record{{"method", report.generated().method}};
  for (size_t index = 0; const char* name : {"reference", "tenth", "grown"})
    put_topic(growth_topic(), report.growth[index++], false, record[name]);
  return record;
}

Json input_record(const Report& report) {
  const Provenance& source = report.provenance;
  const bool has_folder = !source.synthetic_folder.empty();
  return {{"files", source.reference_files},
          {"threshold", or_null(source.threshold)},
          {"users", source.users},
          {"items", source.items},
          {"interactions", source.interactions},
          {"sampled_users", source.sampled_users},
          {"sampled_interactions", source.sampled_interactions},
          {"distinctive_users", report.study.distinctive_users},
          {"synthetic_folder", has_folder ? Json(source.synthetic_folder) : Json()},
          {"synthetic_users", has_folder ? Json(source.folder_users) : Json()}};
}

}  // namespace

std::string report_json(const Report& report) {
  Json datasets{{"reference", dataset_record(report.study.reference, "reference", report)}};
  Json methods;
  for (const Findings* dataset : report.methods()) {
    const char* role = methods.empty() ? "generated" : "other_method";
    methods[dataset->method] = dataset_record(*dataset, role, report);
    // Of several other methods, the first stays.
    if (!datasets.contains(role)) datasets[role] = methods[dataset->method];
  }
  datasets["baseline"] = dataset_record(report.study.baseline, "baseline", report);
  Json top_n = Json::array();
  for (const char* role : {"reference", "generated", "baseline"}) {
    for (const Json& entry : datasets[role]["top_n"]) top_n.push_back(entry);
  }
  const bool swept = report.candidates().size() > 1;
  Json sweep = Json::array();
  for (const Findings& candidate : swept ? report.candidates() : std::span<const Findings>()) {
    sweep.emplace_back(dataset_record(candidate, "generated", report))["cost"] =
        sweep_cost(candidate);
  }

  const auto [method, command, reason] = recommendation_of(report);
  const Json root{
      {"generator", "ratesynth evaluate"},
      {"format_version", 1},
      {"recommendation",
       {{"command", command},
        {"method", method.empty() ? Json() : Json(method)},
        {"reason", reason}}},
      {"verdict", datasets["generated"]["verdict"]},
      {"notes", report.notes},
      {"input", input_record(report)},
      {"seed", report.options.seed},
      {"repeats", report.options.repeats},
      {"similarity_threshold", report.options.similarity_threshold},
      {"top_n", top_n},
      {"datasets", datasets},
      {"methods", methods},
      {"growth", growth_record(report)},
      {"recommended_clusters", swept ? Json(cluster_count(report.generated())) : Json()},
      {"sweep", sweep}};
  // A file's name need not be UTF-8.
  return root.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace ratesynth::evaluate
