#include "ratesynth/store/dataset_reader.hpp"

#include "ratesynth/store/files.hpp"
#include "ratesynth/store/folder_survey.hpp"
#include "store/folder/items_file.hpp"

namespace ratesynth::store {

DatasetReader::DatasetReader(std::filesystem::path folder) : folder_(std::move(folder)) {
  FolderState state = read_folder_state(folder_);
  require(state.has_manifest, folder_.string() + " is unfinished; run its generate command again");
  manifest_ = std::move(state.manifest);
  const DatasetPlan& plan = manifest_.plan;
  plan.format->load();
  names_ = std::make_shared<ItemNames>(plan, plan.item_ids ? item_ids() : Vocabulary());
}

Vocabulary DatasetReader::item_ids() const {
  return naming_failures("read", folder_ / items_name,
                         [&] { return read_item_ids(folder_, manifest_); });
}

ItemTable DatasetReader::item_table() const {
  const std::string name = manifest_.plan.item_table_file();
  if (name.empty()) return {};
  naming_failures("read", folder_ / name, [&] { check_item_table(folder_, manifest_); });
  return open_item_table(folder_, manifest_.plan, item_ids());
}

void DatasetReader::read(Range wanted, const std::function<void(const Interactions&)>& take) const {
  read_blocks(wanted, [&](const UserBlock& block) {
    manifest_.plan.splits() ? take(whole_rows(block)) : take(block.rows);
  });
}

void DatasetReader::read_events(Range wanted,
                                const std::function<void(const Events&)>& take) const {
  read_blocks(wanted, [&](const UserBlock& block) { take(whole_events(block)); });
}

void DatasetReader::read_blocks(Range wanted, const TakeBlock& take, Bookmark* bookmark) const {
  check_is_by_user();
  read_users(wanted, take, bookmark);
}

void DatasetReader::read_users(Range wanted, const TakeBlock& take, Bookmark* bookmark) const {
  const DatasetPlan& plan = manifest_.plan;
  wanted = overlap(wanted, plan.all_users());
  for (int64_t user = wanted.begin; user < wanted.end;) {
    const ShardRecord& record = manifest_.shards.at((user - plan.first_user) / plan.shard_users);
    user = plan.users_of(record.shard).end;
    naming_failures("read", folder_ / plan.files_of(record.shard).front(),
                    [&] { read_shard(folder_, plan, *names_, record, wanted, take, bookmark); });
  }
}

void DatasetReader::check_is_by_user() const {
  require(!manifest_.plan.by_time,
          folder_.string() + " was made with " + option("sort", "time") +
              ", so it cannot be read by user; without that, generate makes the same users");
}

EventStream DatasetReader::read_by_time(bool held_out) const {
  return [this, held_out, record = manifest_.shards.begin(), block = UserBlock(),
          next = std::function<bool(UserBlock&)>()](Events& events) mutable {
    for (events.clear(); events.size() == 0 && record != manifest_.shards.end();) {
      naming_failures("read", folder_ / manifest_.plan.files_of(record->shard).front(), [&] {
        if (!next) next = open_by_time(folder_, manifest_.plan, *names_, *record);
        if (next(block)) return std::swap(events, held_out ? block.held_out_events : block.events);
        next = nullptr;
        ++record;
      });
    }
    return events.size() > 0;
  };
}

}  // namespace ratesynth::store
