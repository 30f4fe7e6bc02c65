#include "ratesynth/store/manifest.hpp"

#include "store/checksum.hpp"
#include "store/folder/plan_json.hpp"

namespace ratesynth::store {
namespace {

constexpr const char* checksum_key = "manifest_checksum";

void add_event_counts(const DatasetPlan& plan, const ShardRecord& record, Json& json) {
  if (!plan.schema.order) return;
  json["events"] = record.events;
  json["test_events"] = record.test_events;
}

Json totals_json(const Manifest& manifest) {
  const ShardRecord totals = manifest.totals();
  Json json{{"users", manifest.plan.users},        {"items", manifest.plan.items},
            {"interactions", totals.interactions}, {"test_interactions", totals.test_interactions},
            {"shards", manifest.plan.shards()},    {"bytes", totals.bytes}};
  add_event_counts(manifest.plan, totals, json);
  return json;
}

const char* file_checksum_key(const DatasetPlan& plan) {
  return plan.format->is_container() ? "head_checksum" : "file_checksum";
}

Json shard_json(const DatasetPlan& plan, const ShardRecord& record) {
  const std::vector<std::string> files = plan.files_of(record.shard);
  Json shard{{"file", files.front()},
             {"first_user", plan.users_of(record.shard).begin},
             {"users", plan.users_of(record.shard).size()},
             {"interactions", record.interactions},
             {"test_interactions", record.test_interactions},
             {"bytes", record.bytes},
             {"checksum", hash_text(record.checksum)}};
  if (plan.format->is_container()) shard["cluster_checksum"] = hash_text(record.cluster_checksum);
  if (!plan.format->is_text()) shard[file_checksum_key(plan)] = hash_text(record.file_checksum);
  add_event_counts(plan, record, shard);
  for (size_t place = 1; place < files.size(); ++place)
    shard[plan.tables()[place] == Table::users ? "users_file" : "test_file"] = files[place];
  return shard;
}

/// With sorted keys, so that saving the file in another layout changes no checksum.
void add_value(const Json& value, Checksum& checksum) {
  checksum.add(nlohmann::json(value).dump());
}

void check_checksum(const Json& json) {
  Checksum checksum;
  for (const Json& shard : json.at("shards")) add_value(shard, checksum);
  Json head;
  for (const auto& [key, value] : json.items()) {
    if (key != "shards" && key != checksum_key) head[key] = value;
  }
  add_value(head, checksum);
  if (json.at(checksum_key) == hash_text(checksum.value())) return;
  throw Error("it was altered, and no longer matches its checksum", ErrorKind::altered);
}

Manifest manifest_from(const Json& json) {
  check_version(json.at("format_version"));
  // Release 1.0 wrote no checksum.
  if (json.contains(checksum_key) || json.contains("generator_revision")) check_checksum(json);
  Manifest manifest{plan_from(json), {}, hash_from(json.at("items_file_checksum"))};
  const DatasetPlan& plan = manifest.plan;
  if (!plan.item_table_file().empty()) {
    manifest.item_table_bytes = json.at("item_table_bytes");
    manifest.item_table_checksum = hash_from(json.at("item_table_checksum"));
  }
  const bool is_container = plan.format->is_container();
  for (const Json& shard : json.at("shards")) {
    const int64_t first_user = shard.at("first_user");
    const Range possible{
        manifest.shards.empty() ? plan.first_user : plan.users_of(manifest.shards.back().shard).end,
        plan.all_users().end};
    if (!possible.contains(first_user)) throw Error("its shards overlap or are out of order");
    const ShardRecord record{
        .shard = (first_user - plan.first_user) / plan.shard_users,
        .interactions = shard.at("interactions"),
        .test_interactions = shard.at("test_interactions"),
        .bytes = shard.at("bytes"),
        .checksum = hash_from(shard.at("checksum")),
        .cluster_checksum = is_container ? hash_from(shard.at("cluster_checksum")) : 0,
        .file_checksum = plan.format->is_text() ? 0 : hash_from(shard.at(file_checksum_key(plan))),
        .events = shard.value("events", int64_t{0}),
        .test_events = shard.value("test_events", int64_t{0})};
    const Range users = plan.users_of(record.shard);
    if (first_user != users.begin || shard.at("users") != users.size() ||
        shard.at("file") != plan.files_of(record.shard).front()) {
      throw Error(fmt::format("its entry for {} does not follow from its options",
                              shard.at("file").dump()));
    }
    manifest.shards.push_back(record);
  }
  const Json totals = totals_json(manifest);
  for (const auto& [key, value] : totals.items()) {
    if (json.at("totals").at(key) != value) throw Error("its totals do not match its shards");
  }
  return manifest;
}

}  // namespace

ShardRecord Manifest::totals() const {
  ShardRecord sum;
  for (const ShardRecord& record : shards) {
    sum.interactions += record.interactions;
    sum.test_interactions += record.test_interactions;
    sum.bytes += record.bytes;
    sum.events += record.events;
    sum.test_events += record.test_events;
  }
  return sum;
}

std::string to_json(const Manifest& manifest) {
  const DatasetPlan& plan = manifest.plan;
  Json head = plan_json(plan);
  head["items_file_checksum"] = hash_text(manifest.items_file_checksum);
  if (!plan.item_table_file().empty()) {
    head["item_table_file"] = plan.item_table_file();
    head["item_table_bytes"] = manifest.item_table_bytes;
    head["item_table_checksum"] = hash_text(manifest.item_table_checksum);
  }
  head["totals"] = totals_json(manifest);
  // One line for each shard keeps a long list quick to write and easy to search.
  std::string lines;
  Checksum checksum;
  for (const ShardRecord& record : manifest.shards) {
    const Json shard = shard_json(plan, record);
    add_value(shard, checksum);
    lines += lines.empty() ? "\n    " : ",\n    ";
    lines += shard.dump();
  }
  add_value(head, checksum);
  head[checksum_key] = hash_text(checksum.value());
  std::string text = head.dump(2);
  text.replace(text.size() - 2, 2, ",\n  \"shards\": [");
  return text + lines + "\n  ]\n}\n";
}

Manifest manifest_from_json(std::string_view text) {
  try {
    return manifest_from(Json::parse(text));
  } catch (const Json::exception& cause) {
    throw Error(fmt::format("it is not a ratesynth manifest: {}", cause.what()));
  }
}

}  // namespace ratesynth::store
