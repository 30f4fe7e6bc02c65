#include "store/folder/card.hpp"

#include <fmt/ranges.h>

#include <fstream>

#include "ratesynth/core/text.hpp"
#include "ratesynth/store/files.hpp"
#include "store/checksum.hpp"

namespace ratesynth::store {
namespace {

constexpr size_t most_card_bytes = 1 << 20;

constexpr const char* card_form = R"(# A synthetic dataset of {users}

ratesynth generated these users from a model that its `{method}` method learnt from real data.
It holds no real user id.

| Size | |
|---|---|
{sizes}
The shards are in the `{format}` format{order}. `manifest.json` lists them with their checksums, which
`ratesynth verify .` checks. {items}{new_items}
{columns}
## Reading it

In this folder, with Python{held_out}:

```python
import json; files = [shard["file"] for shard in json.load(open("manifest.json"))["shards"]]
{reader}
```

## Making it again

This needs the model whose hash is `{model_hash}`, which is not part of the dataset.

```sh
ratesynth generate MODEL.h5 {flags} --out DIR
```

## What it can reveal

{statements}
)";

std::string size_rows(const Manifest& manifest) {
  const DatasetPlan& plan = manifest.plan;
  const ShardRecord totals = manifest.totals();
  std::string rows;
  for (const auto& [name, count] : {std::pair{"Users", plan.users},
                                    {"Items", plan.items},
                                    {"Interactions", totals.interactions},
                                    {"Of those, held out", totals.test_interactions},
                                    {"Events, in order", totals.events},
                                    {"Shards", plan.shards()},
                                    {"Bytes of shards", totals.bytes}}) {
    if (count > 0) rows += fmt::format("| {} | {} |\n", name, with_commas(count));
  }
  return rows;
}

/// As indented blocks, where no name is taken for markup.
std::string column_lists(const DatasetPlan& plan) {
  std::string lists;
  const auto add = [&](Table table, const std::string& heading) {
    if (!columns_in(plan.schema, table).empty()) lists += "\n" + heading + ":\n\n";
    for (const auto& [name, kind, labels] : columns_in(plan.schema, table))
      lists += fmt::format("    {:?}: {}\n", name, kind_names[static_cast<size_t>(kind)]);
  };
  add(Table::training, "The shards have these columns");
  add(Table::users,
      fmt::format("Users have these attributes, in `{}` and so on", plan.files_of(0).back()));
  add(Table::items, fmt::format("Items have these attributes, in `{}`", plan.item_table_file()));
  return lists;
}

/// What keeps pandas from reading "007" or "NA" as anything but text.
std::string text_arguments(const DatasetPlan& plan) {
  std::vector<std::string> types;
  if (plan.item_ids) types.emplace_back("1: str");
  for (int place = 2; const ColumnSpec& column : plan.schema.columns) {
    if (column.has_labels()) types.push_back(fmt::format("{}: str", place));
    ++place;
  }
  if (types.empty()) return "";
  return fmt::format(", dtype={{{}}}, keep_default_na=False, na_values=''", fmt::join(types, ", "));
}

std::string card_text(const Manifest& manifest, const Disclosure& reveals) {
  const DatasetPlan& plan = manifest.plan;
  std::string statements;
  for (const std::string& statement : reveals.statements) statements += "- " + statement + "\n";
  if (!plan.guarantee)
    statements += "\nNone of this is differential privacy, nor any other formal guarantee.\n";
  return fmt::format(
      fmt::runtime(card_form), fmt::arg("users", counted(plan.users, "user")),
      fmt::arg("method", plan.method), fmt::arg("sizes", size_rows(manifest)),
      fmt::arg("format", plan.format->name),
      fmt::arg("order", plan.by_time ? ", in time order" : ""),
      fmt::arg("items", plan.item_ids ? "Items go by their ids."
                                      : "Items are numbered from 0, and `items.h5` has their ids."),
      fmt::arg("new_items",
               plan.grown_items > 0
                   ? " Those after the ones in `items.h5` are made up, each after a rare real one."
                   : ""),
      fmt::arg("held_out", plan.splits() ? ", leaving out the held-out rows" : ""),
      fmt::arg("reader", fmt::format(fmt::runtime(plan.by_time ? plan.format->reader_by_time
                                                               : plan.format->reader),
                                     text_arguments(plan))),
      fmt::arg("columns", column_lists(plan)), fmt::arg("model_hash", hash_text(plan.model_hash)),
      fmt::arg("flags", spell_options(options_text(plan), as_flag)),
      fmt::arg("statements", statements));
}

std::string seal_of(std::string_view text) {
  return fmt::format("<!-- ratesynth replaces this card only while it is unedited: {} -->\n",
                     hash_text(checksum_of(text)));
}

bool is_card(const std::filesystem::path& path) {
  std::error_code missing;
  if (!std::filesystem::is_regular_file(std::filesystem::symlink_status(path, missing)))
    return false;
  std::string text(most_card_bytes, '\0');
  text.resize(std::ifstream(path).read(text.data(), most_card_bytes).gcount());
  const size_t body = text.size() - std::min(text.size(), seal_of("").size());
  return text.substr(body) == seal_of(text.substr(0, body));
}

}  // namespace

bool has_foreign_readme(const std::filesystem::path& folder) {
  return file_exists(folder / card_name) && !is_card(folder / card_name);
}

void remove_card(const std::filesystem::path& folder) {
  if (is_card(folder / card_name)) remove_file(folder / card_name);
}

void write_card(const std::filesystem::path& folder, const Manifest& manifest,
                const std::filesystem::path& scratch) {
  const std::string text = card_text(manifest, manifest.plan.reveals.value_or(Disclosure()));
  PendingFile card(folder / card_name, scratch);
  write_file(card.path(), text + seal_of(text));
  remove_card(folder);
  card.commit_if_absent();
}

}  // namespace ratesynth::store
