#include "ratesynth/pipeline/verify.hpp"

#include <fmt/ranges.h>

#include <sstream>

#include "ratesynth/generate/generator.hpp"
#include "ratesynth/store/dataset_reader.hpp"
#include "ratesynth/store/files.hpp"

namespace ratesynth::pipeline {
namespace {

/// Nothing if the shards hold ids and items.h5 is bad, which rank 0 will report.
std::optional<Vocabulary> ids_for_shards(const std::filesystem::path& folder,
                                         const store::Manifest& manifest) {
  try {
    return manifest.plan.item_ids ? store::read_item_ids(folder, manifest) : Vocabulary();
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// Collective. The plan and this rank's share of the shards of `whole`, which rank 0 has.
store::Manifest own_share(Collective& ranks, const store::Manifest& whole) {
  std::string plan;
  std::vector<int64_t> counts(ranks.size());
  if (ranks.rank() == 0) {
    plan = store::to_json({whole.plan,
                           {},
                           whole.items_file_checksum,
                           whole.item_table_bytes,
                           whole.item_table_checksum});
    for (int rank = 0; rank < ranks.size(); ++rank) {
      // Rank 0 gets a larger share first, since its progress stands for the job's.
      counts[rank] =
          even_share(std::ssize(whole.shards), ranks.size(), ranks.size() - 1 - rank).size();
    }
  }
  share_from(ranks, plan);
  store::Manifest own = store::manifest_from_json(plan);
  const Buffer<store::ShardRecord> records = exchange(ranks, whole.shards, counts).values;
  own.shards.assign(records.begin(), records.end());
  return own;
}

/// Checks the files of this rank's `manifest`. Returns a line for each bad one.
std::string check_own_files(const Collective& ranks, const VerifyRequest& request,
                            const store::Manifest& manifest, const std::string& host,
                            Verification& result, Log& log) {
  const store::DatasetPlan& plan = manifest.plan;
  const bool removes = request.remove_damaged && is_repairable(plan);
  std::string faults;
  const auto check = [&](const std::vector<std::string>& files, const std::function<void()>& read) {
    try {
      read();
    } catch (const Error& fault) {
      faults += fmt::format("{}{}: {}\n", host, fmt::join(files, " with "), fault.what());
      result.has_altered |= fault.kind() == ErrorKind::altered && !removes;
      if (!removes) return;
      for (const std::string& name : files) store::check_is_no_model(request.folder / name);
      for (const std::string& name : files) store::remove_file(request.folder / name);
    }
  };
  if (ranks.rank() == 0) {
    check({store::items_name}, [&] { store::read_item_ids(request.folder, manifest); });
    // It may be large, so one part checks it for all.
    if (!plan.item_table_file().empty() && request.part.value_or(store::Part()).index == 0)
      check({plan.item_table_file()}, [&] { store::check_item_table(request.folder, manifest); });
  }
  const std::optional<Vocabulary> item_ids = ids_for_shards(request.folder, manifest);
  if (!item_ids) return faults + "shards: not checked, since that needs their item ids\n";
  const store::ItemNames names(plan, *item_ids);

  const int64_t shards = std::ssize(result.manifest.shards);
  for (int64_t done = 0; const store::ShardRecord& record : manifest.shards) {
    check(plan.files_of(record.shard), [&] {
      if (!plan.by_time) {
        return store::read_shard(request.folder, plan, names, record, plan.all_users(),
                                 [](const UserBlock&) {});
      }
      const auto read_next = store::open_by_time(request.folder, plan, names, record);
      for (UserBlock block; read_next(block);) continue;
    });
    log.progress(++done * shards / std::ssize(manifest.shards), shards, "shards");
  }
  return faults;
}

/// Otherwise a node with a folder of its own would judge, and remove, another dataset's files.
void check_same_folder(const VerifyRequest& request, const store::DatasetPlan& plan) {
  const store::FolderState found =
      store::read_folder_state(request.folder, request.part.value_or(store::Part()));
  const std::string difference = store::first_difference(found.manifest.plan, plan);
  require(difference.empty(),
          fmt::format("{} is not the folder that rank 0 read: it was made with {}",
                      request.folder.string(), difference));
}

}  // namespace

bool is_repairable(const store::DatasetPlan& plan) {
  return plan.generator_revision == generate::revision;
}

Verification verify(Collective& ranks, const VerifyRequest& request, Log& log) {
  log.phase("verify");
  store::FolderState state;
  std::vector<std::string> faults;
  const store::Part part = request.part.value_or(store::Part());
  on_root(ranks, [&] {
    state = store::read_folder_state(request.folder, part);
    const Range shards = part.shards_of(state.manifest.plan);
    std::erase_if(state.manifest.shards,
                  [&](auto& record) { return !shards.contains(record.shard); });
    faults = missing_shard_lines(state, shards);
  });
  const store::Manifest own = own_share(ranks, state.manifest);
  Verification result{std::move(state.manifest)};

  // Apart from the checks, or a missing library would pass for damage.
  agree(ranks, [&] {
    own.plan.format->load();
    if (ranks.rank() > 0 && ranks.node().rank() == 0) check_same_folder(request, own.plan);
  });
  const std::string host = host_prefix(ranks);
  std::string own_faults;
  agree(ranks, [&] { own_faults = check_own_files(ranks, request, own, host, result, log); });
  const Buffer<char> all_faults = gather_all(ranks, own_faults).values;
  result.has_altered = reduce(ranks, result.has_altered ? 1 : 0) > 0;

  on_root(ranks, [&] {
    std::istringstream lines(std::string(all_faults.begin(), all_faults.end()));
    for (std::string line; std::getline(lines, line);) faults.push_back(line);
    // One part lists the folder for all.
    if (part.index == 0) {
      for (const std::string& name : store::dataset_files_in(request.folder, own.plan)) {
        // A reader that takes every shard-* file would take it too.
        if (own.plan.has_file(name)) continue;
        faults.push_back(name + ": not part of this dataset; move it away");
      }
    }
    std::ranges::sort(faults);
    faults.erase(std::unique(faults.begin(), faults.end()), faults.end());
    if (!state.has_manifest && !request.part) {
      faults.push_back(
          fmt::format("{}: missing, so the dataset is unfinished", store::manifest_name));
    }
    result.faults = faults;
  });
  return result;
}

std::vector<std::string> missing_shard_lines(const store::FolderState& state, Range wanted) {
  const std::vector<int64_t> missing = store::missing_shards(state.manifest.shards, wanted);
  const store::DatasetPlan& plan = state.manifest.plan;
  // The inverse of `even_share`.
  const auto part_holding = [&](int64_t shard) {
    return ((shard + 1) * state.parts - 1) / plan.shards();
  };
  std::vector<std::string> lines;
  for (size_t first = 0, last = 0; first < missing.size(); first = ++last) {
    while (last + 1 < missing.size() && missing[last + 1] == missing[last] + 1) ++last;
    std::string line = plan.files_of(missing[first]).front();
    if (last > first) line += " to " + plan.files_of(missing[last]).front();
    line += ": missing";
    const int64_t first_part = part_holding(missing[first]);
    const int64_t last_part = part_holding(missing[last]);
    if (state.parts > 1)
      line += fmt::format(", in {} {}/{}", option("part"), first_part, state.parts);
    if (last_part > first_part) line += fmt::format(" to {}/{}", last_part, state.parts);
    lines.push_back(line);
  }
  return lines;
}

}  // namespace ratesynth::pipeline
