#include <fmt/format.h>

#include "ratesynth/core/rising_rows.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/store/dataset_reader.hpp"
#include "ratesynth/store/files.hpp"
#include "ratesynth/store/folder_survey.hpp"
#include "store/folder/items_file.hpp"
#include "store/folder/shard_digest.hpp"
#include "store/formats/codec.hpp"

namespace ratesynth::store {

struct OpenShard {
  Range users;
  ShardDigest digest;
  std::vector<std::unique_ptr<ShardDecoder>> decoders = {};
  std::unique_ptr<ShardDecoder> attributes = {};
  int64_t next_user = users.begin;
  int64_t users_read = 0;

  void read_users(const DatasetPlan& plan, Range some, UserBlock& block) const {
    if (!attributes) return;
    if (plan.format->is_container()) return attributes->read(some, block);
    block.attributes = read_attributes(*attributes, some);
  }
};

namespace {

constexpr int64_t interactions_in_a_block = 1 << 15;
constexpr const char* checksum_mismatch = "altered: its contents do not match the checksum";

void check_rows(const Interactions& rows, bool may_be_empty) {
  require(rows_rise(rows.offsets, rows.items, rows.item_count) &&
              (may_be_empty || std::ranges::adjacent_find(rows.offsets) == rows.offsets.end()),
          "a row is empty, or its items are out of order or out of range");
}

void check_events(const Events& events, int32_t item_count) {
  int32_t faults = 0;
  for (const int32_t item : events.items) faults |= item < 0 || item >= item_count;
  const std::span<const int64_t> times = events.times();
  for (int64_t user = 0; user < events.users(); ++user)
    faults |= !std::ranges::is_sorted(events.part_of(times, user));
  require(faults == 0, "an event is out of order, or its item out of range");
}

/// After a table's entries have been read into the block's events.
void rows_from_entries(const Schema& schema, UserBlock& block) {
  if (schema.order) return derive_rows(block);
  for (auto [entries, rows] :
       {std::pair(&block.events, &block.rows), {&block.held_out_events, &block.held_out}}) {
    rows->offsets.swap(entries->offsets);
    rows->items.swap(entries->items);
    rows->values.swap(entries->ratings());
    entries->clear();
  }
}

/// Runs `work`, which finds faults in a file's contents.
template <class Work>
auto as_alteration(Work work) {
  try {
    return work();
  } catch (const Error& cause) {
    throw Error(fmt::format("altered: {}", cause.what()), ErrorKind::altered);
  }
}

void check_size(int64_t bytes, int64_t recorded) {
  if (bytes < 0) throw Error("missing", ErrorKind::missing);
  if (bytes == recorded) return;
  const bool is_short = bytes < recorded;
  throw Error(fmt::format("{}: {} bytes, not {}", is_short ? "truncated" : "altered",
                          with_commas(bytes), with_commas(recorded)),
              is_short ? ErrorKind::truncated : ErrorKind::altered);
}

Bookmark open_shard(const std::filesystem::path& folder, const DatasetPlan& plan,
                    const ItemNames& names, const ShardRecord& record, Range wanted) {
  check_size(bytes_on_disk(folder, plan, record.shard), record.bytes);
  const Range users = plan.users_of(record.shard);
  std::vector<std::filesystem::path> paths;
  for (const std::string& name : plan.files_of(record.shard)) paths.push_back(folder / name);
  // Checking whole files for a few users would undo the point of row groups.
  if ((wanted == users || plan.format->is_container()) &&
      file_checksum(plan, paths) != record.file_checksum) {
    throw Error(checksum_mismatch, ErrorKind::altered);
  }
  const InteractionCounts counts{record.interactions - record.test_interactions,
                                 record.test_interactions, record.events - record.test_events,
                                 record.test_events};
  Bookmark opened(new OpenShard{users, ShardDigest(plan, counts)});
  std::vector<Table> tables = plan.tables();
  if (plan.by_time && plan.format->is_container()) {
    tables.push_back(Table::users);
    if (plan.splits()) tables.push_back(Table::held_out);
    paths.assign(tables.size(), Path(paths.front()));
  }
  for (auto path = paths.begin(); const Table table : tables) {
    const ShardFile file{plan, names, users, counts, *path++, table};
    (table == Table::users ? opened->attributes : opened->decoders.emplace_back()) =
        as_alteration([&] { return plan.format->make_decoder(file); });
  }
  return opened;
}

/// Reads a shard's users, then its training events, then its held-out ones.
struct ReaderByTime {
  bool operator()(UserBlock& block) {
    block.clusters.clear();
    block.attributes.clear();
    block.events.clear();
    block.held_out_events.clear();
    const bool has_more = as_alteration(
        [&] { return read_users(block) || read_events(false, block) || read_events(true, block); });
    shard->digest.add(block);
    if (has_more || record.has_users_of(shard->digest.record(record.shard))) return has_more;
    throw Error(checksum_mismatch, ErrorKind::altered);
  }

  static Range next_of(Range& unread) {
    const Range some = overlap({unread.begin, unread.begin + interactions_in_a_block}, unread);
    unread.begin = some.end;
    return some;
  }

  bool read_users(UserBlock& block) {
    const Range users = next_of(shard->users);
    if (!users.empty()) shard->read_users(plan, users, block);
    return !users.empty();
  }

  bool read_events(bool held_out, UserBlock& block) {
    const Range rows = next_of(unread_events[held_out]);
    if (rows.empty()) return false;
    shard->decoders.at(held_out)->read(rows, block);
    const Events& events = held_out ? block.held_out_events : block.events;
    require(events.size() == rows.size(), "it ends early");
    check_events(events, plan.items);
    const Range stretch = plan.times_of(record.shard);
    if (rows.begin == 0) latest = {stretch.begin, 0};
    for (size_t row = 0; const int64_t time : events.times()) {
      const std::pair event(time, events.owners[row++]);
      require(std::exchange(latest, event) <= event && time < stretch.end &&
                  plan.all_users().contains(event.second),
              "an event is out of order, or its time or user out of range");
    }
    return true;
  }

  const DatasetPlan& plan;
  ShardRecord record;
  Bookmark shard;
  std::array<Range, 2> unread_events{
      {{0, record.events - record.test_events}, {0, record.test_events}}};
  /// A time and a user.
  std::pair<int64_t, int64_t> latest = {};
};

}  // namespace

std::function<bool(UserBlock&)> open_by_time(const std::filesystem::path& folder,
                                             const DatasetPlan& plan, const ItemNames& names,
                                             const ShardRecord& record) {
  return ReaderByTime{plan, record,
                      open_shard(folder, plan, names, record, plan.users_of(record.shard))};
}

void read_shard(const std::filesystem::path& folder, const DatasetPlan& plan,
                const ItemNames& names, const ShardRecord& record, Range wanted,
                const TakeBlock& take, Bookmark* bookmark) {
  const Range users = plan.users_of(record.shard);
  wanted = overlap(wanted, users);
  // It is put back only after a read that went well.
  Bookmark shard = bookmark != nullptr ? std::move(*bookmark) : nullptr;
  if (!shard || shard->users != users || shard->next_user > wanted.begin) {
    shard = open_shard(folder, plan, names, record, wanted);
  }
  const int64_t mean_degree =
      std::max<int64_t>(1, std::max(record.interactions, record.events) / users.size());
  const int64_t step = divide_up(interactions_in_a_block, mean_degree);
  UserBlock block;
  block.rows.item_count = block.held_out.item_count = plan.items;
  for (block.first_user = wanted.begin; block.first_user < wanted.end; block.first_user += step) {
    as_alteration([&] {
      const Range some = overlap({block.first_user, block.first_user + step}, wanted);
      shard->read_users(plan, some, block);
      if (plan.by_time) return;
      for (const auto& decoder : shard->decoders) decoder->read(some, block);
      if (!plan.format->is_container()) rows_from_entries(plan.schema, block);
      check_rows(block.rows, plan.test_after.has_value());
      check_rows(block.held_out, true);
      check_events(block.events, plan.items);
      check_events(block.held_out_events, plan.items);
    });
    shard->digest.add(block);
    take(block);
  }
  shard->next_user = wanted.end;
  shard->users_read += wanted.size();
  if (shard->users_read == users.size() && !plan.by_time &&
      !record.has_users_of(shard->digest.record(record.shard))) {
    throw Error(checksum_mismatch, ErrorKind::altered);
  }
  if (bookmark != nullptr) *bookmark = std::move(shard);
}

void check_item_table(const std::filesystem::path& folder, const Manifest& manifest) {
  const std::filesystem::path path = folder / manifest.plan.item_table_file();
  check_size(size_of_file(path), manifest.item_table_bytes);
  if (checksum_of_file(path) != manifest.item_table_checksum)
    throw Error(checksum_mismatch, ErrorKind::altered);
}

Vocabulary read_item_ids(const std::filesystem::path& folder, const Manifest& manifest) {
  const std::filesystem::path path = folder / items_name;
  if (!file_exists(path)) throw Error("missing", ErrorKind::missing);
  if (manifest.items_file_checksum != 0 && checksum_of_file(path) != manifest.items_file_checksum) {
    throw Error(checksum_mismatch, ErrorKind::altered);
  }
  return as_alteration([&] { return read_items(path, manifest.plan); });
}

}  // namespace ratesynth::store
