#include "ratesynth/pipeline/verify.hpp"

#include <fmt/ranges.h>

#include <sstream>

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

/// Checks this rank's share of the files. Returns a line for each bad one.
std::string check_own_files(const Collective& ranks, const VerifyRequest& request,
                            const std::optional<Vocabulary>& item_ids, Verification& result,
                            Log& log) {
  const store::Manifest& manifest = result.manifest;
  const store::DatasetPlan& plan = manifest.plan;
  std::string faults;
  const auto check = [&](const std::vector<std::string>& files, const std::function<void()>& read) {
    try {
      read();
    } catch (const Error& fault) {
      faults += fmt::format("{}: {}\n", fmt::join(files, " with "), fault.what());
      result.has_altered |= fault.kind() == ErrorKind::altered && !request.remove_damaged;
      if (!request.remove_damaged) return;
      for (const std::string& name : files) store::remove_file(request.folder / name);
    }
  };
  if (ranks.rank() == 0) {
    check({store::items_name}, [&] { store::read_item_ids(request.folder, manifest); });
  }
  if (!item_ids) return faults + "shards: not checked, since that needs their item ids\n";
  const store::ItemNames names(plan, *item_ids);

  const int64_t shards = std::ssize(manifest.shards);
  const Range own = even_share(shards, ranks.size(), ranks.size() - 1 - ranks.rank());
  for (int64_t place = own.begin; place < own.end; ++place) {
    const store::ShardRecord& record = manifest.shards[place];
    check(plan.files_of(record.shard), [&] {
      store::read_shard(request.folder, plan, names, record, plan.all_users(),
                        [](const UserBlock&) {});
    });
    log.progress((place + 1 - own.begin) * shards / own.size(), shards, "shards");
  }
  return faults;
}

/// A reader that takes every shard-* file would take these too.
std::vector<std::string> stray_file_lines(const std::filesystem::path& folder,
                                          const store::DatasetPlan& plan) {
  std::vector<std::string> lines;
  for (const std::string& name : store::names_in(folder)) {
    const size_t dash = name.find('-');
    if (!store::is_dataset_file(name) || dash == std::string::npos) continue;
    const int64_t shard = std::strtoll(&name[dash + 1], nullptr, 10);
    if (shard >= plan.shards() || std::ranges::count(plan.files_of(shard), name) == 0) {
      lines.push_back(name + ": not part of this dataset; move it away");
    }
  }
  return lines;
}

}  // namespace

Verification verify(Collective& ranks, const VerifyRequest& request, Log& log) {
  log.phase("verify");
  store::FolderState state;
  std::vector<std::string> faults;
  std::string to_check;
  on_root(ranks, [&] {
    state = store::read_folder_state(request.folder);
    const Range shards = request.part.value_or(store::Part()).shards_of(state.manifest.plan);
    std::erase_if(state.manifest.shards,
                  [&](auto& record) { return !shards.contains(record.shard); });
    to_check = to_json(state.manifest);
    faults = missing_shard_lines(state, shards);
  });
  share_from(ranks, to_check);
  Verification result{store::manifest_from_json(to_check)};

  // Apart from the checks, or a missing library would pass for damage.
  agree(ranks, [&] { result.manifest.plan.format->load(); });
  std::string own_faults;
  agree(ranks, [&] {
    own_faults = check_own_files(ranks, request, ids_for_shards(request.folder, result.manifest),
                                 result, log);
  });
  const Buffer<char> all_faults = gather_all(ranks, own_faults).values;
  result.has_altered = reduce(ranks, result.has_altered ? 1 : 0) > 0;

  on_root(ranks, [&] {
    std::istringstream lines(std::string(all_faults.begin(), all_faults.end()));
    for (std::string line; std::getline(lines, line);) faults.push_back(line);
    std::ranges::copy(stray_file_lines(request.folder, result.manifest.plan),
                      std::back_inserter(faults));
    std::ranges::sort(faults);
    faults.erase(std::ranges::unique(faults).begin(), faults.end());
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
