#include <fmt/format.h>

#include "ratesynth/pipeline/fit.hpp"
#include "ratesynth/store/dataset_reader.hpp"

namespace ratesynth::pipeline {
namespace {

/// Collective. Rank 0 decides, so that all take the same path.
bool is_dataset_folder(const std::vector<std::filesystem::path>& paths, Collective& ranks) {
  std::error_code ignored;
  const bool found = ranks.rank() == 0 && paths.size() == 1 &&
                     std::filesystem::exists(paths[0] / "manifest.json", ignored);
  return reduce(ranks, found ? 1 : 0) > 0;
}

input::ReadResult read_dataset(const std::filesystem::path& folder,
                               const input::ReadOptions& options, Collective& ranks) {
  input::check_same_files(ranks, {folder / "manifest.json"});
  std::unique_ptr<store::DatasetReader> dataset;
  Vocabulary ids;
  agree(ranks, [&] {
    dataset = std::make_unique<store::DatasetReader>(folder);
    ids = dataset->item_ids();
    const store::DatasetPlan& plan = dataset->manifest().plan;
    const auto check = [&](bool is_lacking, const std::string& name, std::string_view what) {
      require(!is_lacking, fmt::format("{}: {} needs {}, but this dataset has none",
                                       folder.string(), name, what));
    };
    check(options.needs_ratings() && !plan.schema.has(rating_column), options.rating_option(),
          "ratings");
    check(options.timeline.times && !plan.schema.has(time_column), option("keep_times"), "times");
    check(options.timeline.order && !plan.schema.order,
          option(options.timeline.repeats ? "keep_repeats" : "keep_order"), "order");
  });
  const Range all = dataset->manifest().plan.all_users();
  const Range share = even_share(all.size(), ranks.size(), ranks.rank());
  const Range mine{all.begin + share.begin, all.begin + share.end};
  // The names as they are outside a text file, whatever the shards hold.
  store::DatasetPlan naming = dataset->manifest().plan;
  naming.item_ids = true;
  naming.format = store::formats().front();
  const store::ItemNames names(naming, ids);
  const auto item_id = [&](int32_t item) {
    std::string name(names.longest(), ' ');
    name.resize(names.put(item, name.data()) - name.data());
    return name;
  };
  const auto read = [&](const auto& take) { dataset->read(mine, take); };
  const auto read_events = [&](const auto& take) { dataset->read_events(mine, take); };
  return input::adopt_rows(ranks, {folder.string(), mine.begin, read, item_id, read_events},
                           options);
}

}  // namespace

Reference load_reference(Collective& ranks, const Source& source, Log& log) {
  log.phase("read");
  input::ReadResult result =
      source.table != nullptr
          ? input::read_columns(ranks, source.paths[0].string(), *source.table, source.reading)
      : is_dataset_folder(source.paths, ranks)
          ? read_dataset(source.paths[0], source.reading, ranks)
          : input::read_ratings(ranks, source.paths, source.reading, log);
  input::report(result, source.reading, log);
  return std::move(result.reference);
}

}  // namespace ratesynth::pipeline
