#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/pipeline/fit.hpp"
#include "ratesynth/pipeline/verify.hpp"
#include "ratesynth/store/model_file.hpp"

namespace ratesynth::cli {
namespace {

using Facts = nlohmann::ordered_json;

Facts model_facts(const model::Model& model, int64_t format_version) {
  const std::vector<float>& levels = model.rating_scale.levels;
  Facts facts{{"format_version", format_version},
              {"model_hash", store::hash_text(store::model_hash(model))},
              {"method", model.method->name},
              {"users", model.users},
              {"items", model.items()},
              {"interactions", model.interactions},
              {"mean_degree", model.mean_degree()},
              {"threshold", model.threshold ? Facts(*model.threshold) : Facts()},
              {"seed", model.seed},
              {"clusters", model.clusters()},
              {"single_user_clusters", model.single_user_clusters()},
              {"smallest_cluster", std::ranges::min(model.cluster_sizes)},
              {"largest_cluster", std::ranges::max(model.cluster_sizes)},
              {"iterations", model.iterations},
              {"inertia", model.inertia},
              {"min_users", model.floor.min_users},
              {"rare_items", model.floor.rare_items},
              {"hidden_ids", model.hidden_ids != 0},
              {"min_item_users", model.min_item_users()},
              {"has_ratings", model.has_ratings()}};
  if (model.has_ratings()) {
    facts["rating_levels"] = levels.size();
    facts["lowest_rating"] = levels.front();
    facts["highest_rating"] = levels.back();
  }
  const Schema schema = model.schema();
  facts.update({{"has_order", schema.order},
                {"has_times", schema.has(time_column)},
                {"has_repeats", schema.repeats}});
  facts.update(Facts::parse(store::to_json(schema)));
  if (schema.order) facts["events"] = model.events;
  if (schema.has(time_column))
    facts.update({{"first_time", model.time_span.front()}, {"last_time", model.time_span.back()}});
  if (model.guarantee) facts["privacy"] = Facts::parse(store::to_json(model.guarantee));
  facts["cluster_sizes"] = model.cluster_sizes;
  return facts;
}

Facts dataset_facts(const store::FolderState& state) {
  Facts facts{{"complete", state.has_manifest}};
  const Facts manifest = Facts::parse(to_json(state.manifest));
  for (const char* key : {"users", "items", "interactions"}) facts[key] = manifest["totals"][key];
  if (state.manifest.plan.schema.order) facts["events"] = manifest["totals"]["events"];
  facts["finished_shards"] = state.manifest.shards.size();
  facts.update(manifest);
  return facts;
}

/// One line for each fact that is not a list, and for each list of columns.
std::string as_table(const Facts& facts) {
  Facts flat = Facts::object();
  for (const auto& [key, value] : facts.items()) {
    if (value.is_object()) flat.update(value);
    if (value.is_primitive()) flat[key] = value;
    if (!key.ends_with("columns") || value.empty()) continue;
    std::vector<std::string> columns;
    for (const Facts& column : value)
      columns.push_back(column["name"].dump() + " (" + column["kind"].get<std::string>() + ")");
    flat[key] = fmt::to_string(fmt::join(columns, ", "));
  }
  flat.erase("ledger");
  std::vector<std::string> lines;
  for (const auto& [key, value] : flat.items()) {
    std::string name = key;
    std::ranges::replace(name, '_', ' ');
    std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    if (value.is_null()) text = "none";
    if (value.is_boolean()) text = value ? "yes" : "no";
    if (value.is_number_float()) text = fmt::format("{:.7g}", value.get<double>());
    if (value.is_number_integer() && key != "seed" && !key.ends_with("_time") &&
        key != "test_after" && key != "from" && key != "to")
      text = with_commas(value);
    lines.push_back(fmt::format("{:<22}{}", name, text));
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

ExitStatus run_inspect(const Arguments& arguments, Job& job) {
  const std::string& path = arguments.operand("MODEL.h5 or DIR");
  const auto show = [&](const Facts& facts, const model::Guarantee& guarantee) {
    std::string text = as_table(facts);
    if (guarantee)
      text += fmt::format("\n\n{}", fmt::join(pipeline::statements_of(guarantee), "\n"));
    job.console.result(arguments.has("json") ? facts.dump(2) : text);
  };
  on_root(job.ranks, [&] {
    if (std::error_code missing; !std::filesystem::is_directory(path, missing)) {
      const model::Model model = store::read_model(path, pipeline::registry());
      return show(model_facts(model, store::model_format_version(path)), model.guarantee);
    }
    const store::FolderState state = store::read_folder_state(path);
    show(dataset_facts(state), state.manifest.plan.guarantee);
    for (const auto& line :
         pipeline::missing_shard_lines(state, {0, state.manifest.plan.shards()})) {
      job.console.note(line);
    }
  });
  return exit_done;
}

}  // namespace

Command inspect_command() {
  return {.name = "inspect",
          .usage = "MODEL.h5|DIR [--json]",
          .summary = "describe a model or a dataset",
          .flags = {{"Output", {{"json", "", "print JSON"}}}},
          .examples = {"ratesynth inspect model.h5", "ratesynth inspect dataset --json"},
          .run = run_inspect};
}

}  // namespace ratesynth::cli
