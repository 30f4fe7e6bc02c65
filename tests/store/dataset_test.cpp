#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "ratesynth/store/dataset_job.hpp"
#include "ratesynth/store/dataset_reader.hpp"
#include "ratesynth/store/files.hpp"
#include "ratesynth/store/shard_writer.hpp"
#include "store/folder/work_folder.hpp"
#include "support/fixtures.hpp"

namespace ratesynth::store {
namespace {

std::vector<const Format*> built_formats() {
  std::vector<const Format*> built;
  std::ranges::copy_if(formats(), std::back_inserter(built), &Format::is_built);
  return built;
}

const ColumnSpec quantity_column{"quantity", Kind::whole};

const std::vector<std::string> awkward_labels{"NA",   "007",  "=1+1", "'=1+1", "a,\"b\"",
                                              "a\nb", "a\tb", " é",   "-"};
const ColumnSpec genres_column{
    "genres", Kind::set, {"Film Noir|War", "Film\u00a0Noir|War", "Drama"}};
/// With names that some format has a use for, or cannot have.
const Schema whole_log{true,
                       true,
                       {time_column,
                        {"items", Kind::category, awkward_labels},
                        {"items_", Kind::number},
                        {"€/kg: net", Kind::number},
                        {"item", Kind::category, {"x"}}},
                       {{"cluster", Kind::category, awkward_labels},
                        {".", Kind::number},
                        genres_column,
                        {"=user", Kind::category}},
                       {{"title", Kind::category}, {"genres", Kind::set}, {"year", Kind::number}}};

/// Adds to each number and category a value that follows from `key`, and is sometimes missing.
void add_row(std::span<const ColumnSpec> specs, int64_t key, Columns& columns) {
  constexpr std::array numbers{19.99, missing_number, 0.0, -0.0, 100000.0, -1e300, 0.1 + 0.2};
  for (const ColumnSpec& spec : specs) {
    if (spec.kind == Kind::number) columns.values<double>(spec).push_back(numbers[key % 7]);
    if (spec.has_labels())
      columns.values<int32_t>(spec).push_back(
          static_cast<int32_t>(key % (std::ssize(spec.labels) + 1) - 1));
  }
}

ItemTable item_table_of(const Schema& schema) {
  if (schema.item_columns.empty()) return {};
  const std::vector<ColumnSpec> columns{
      {"title", Kind::category, awkward_labels}, genres_column, schema.item_columns.back()};
  return {columns, [columns](Range items) {
            Columns rows;
            for (int64_t item = items.begin; item < items.end; ++item) add_row(columns, item, rows);
            return rows;
          }};
}

class Dataset : public testing::Test {
 protected:
  Dataset() {
    start_hdf5();
    for (int32_t item = 0; item < rows.item_count; ++item)
      ids.push_back("é" + std::to_string(item));
    // Ratings whose shortest digits are long.
    for (float& rating : rows.values) rating = (rating - 3) / 3;
    target.plan = {.method = "paper",
                   .users = rows.users(),
                   .first_user = first_user,
                   .shard_users = 64,
                   .leave_one_out = true,
                   .items = rows.item_count,
                   .schema = {.columns = {rating_column}},
                   .items_checksum = items_checksum(ids)};
  }

  /// Holds out the last item of every other user.
  UserBlock block_for(Range users) const {
    UserBlock block;
    block.first_user = users.begin;
    for (int64_t user = users.begin - first_user; user < users.end - first_user; ++user) {
      const size_t kept = std::max<int64_t>(1, rows.degree(user) - user % 2);
      block.clusters.push_back(static_cast<int32_t>(user % 4));
      add_row(target.plan.schema.user_columns, user, block.attributes);
      block.rows.add_row(rows.row(user).first(kept), rows.row_values(user).first(kept));
      block.held_out.add_row(rows.row(user).subspan(kept), rows.row_values(user).subspan(kept));
    }
    if (target.plan.schema.order) add_events(block);
    return block;
  }

  /// Each user's items backwards and then the first again, from before 1970 on.
  void add_events(UserBlock& block) const {
    for (auto [part, events] :
         {std::pair(&block.rows, &block.events), {&block.held_out, &block.held_out_events}}) {
      for (int64_t user = 0; user < part->users(); ++user) {
        const int64_t degree = part->degree(user);
        for (int64_t step = 0; step <= degree && degree > 0; ++step) {
          const int64_t entry = part->offsets[user + 1] - 1 - step % degree;
          events->items.push_back(part->items[entry]);
          add_row(target.plan.schema.columns, part->items[entry] + step, events->columns);
          if (target.plan.schema.has(rating_column))
            events->ratings().push_back(part->values[entry]);
          if (target.plan.schema.has(time_column))
            events->times().push_back(std::min<int64_t>(step / 2 - 1, 3) * 3'000'000'000);
          if (target.plan.schema.has(quantity_column)) {
            // Beyond what a double holds, and some below 0.
            events->values<int64_t>(quantity_column)
                .push_back((int64_t{1} << 55) * (step - 1) + part->items[entry]);
          }
        }
        events->offsets.push_back(std::ssize(events->items));
      }
    }
  }

  /// Writes at most `most_shards`, and returns those that were pending.
  std::vector<int64_t> run_job(size_t most_shards = 100) {
    DatasetJob job(target, ids, silent, item_table_of(target.plan.schema));
    const std::vector<int64_t>& pending = job.assignment().pending;
    ShardWriter writer(target, job.assignment(), ids);
    for (size_t done = 0; done < std::min(most_shards, pending.size()); ++done) {
      const UserBlock block = block_for(target.plan.users_of(pending[done]));
      InteractionCounts counts;
      counts.add(block);
      writer.write(pending[done], counts, [&](const TakeBlock& take) { take(block); });
    }
    writer.close();
    job.finish();
    return pending;
  }

  Interactions read_back(Range users) const {
    Interactions read;
    read.item_count = rows.item_count;
    DatasetReader(target.folder).read(users, [&](const Interactions& block) {
      read.add_rows(block, {0, block.users()});
    });
    return read;
  }

  static constexpr int64_t first_user = (int64_t{1} << 32) - 100;
  Interactions rows = test::planted_rows({.with_ratings = true});
  Vocabulary ids;
  Log silent;
  test::ScratchFolder scratch;
  DatasetTarget target{.folder = scratch / "dataset", .plan = {}, .part = {}};
};

TEST_F(Dataset, ReadsBackEqualWithOneChecksumInEveryFormat) {
  Interactions middle;
  middle.item_count = rows.item_count;
  middle.add_rows(rows, {70, 135});
  std::set<uint64_t> checksums;
  target.overwrite = true;
  for (const Format* format : built_formats()) {
    if (format->kinds.empty() || format->has_histories) continue;
    for (const bool compress : {false, true}) {
      target.plan.format = format;
      target.plan.compress = compress;
      run_job();
      EXPECT_TRUE(read_back(target.plan.all_users()) == rows);
      EXPECT_TRUE(read_back({first_user + 70, first_user + 135}) == middle);
      EXPECT_EQ(DatasetReader(target.folder).item_ids(), ids);
      checksums.insert(DatasetReader(target.folder).manifest().shards[1].checksum);
      EXPECT_EQ(names_in(target.folder).size(), format->is_container() ? 7 : 11);
    }
  }
  EXPECT_EQ(checksums.size(), 1);
}

TEST_F(Dataset, ReadsBackAwkwardItemIdsWithTheChecksumOfNumbers) {
  run_job();
  const uint64_t checksum = DatasetReader(target.folder).manifest().shards[1].checksum;
  target.overwrite = true;
  target.plan.item_ids = true;
  target.plan.row_group_rows = 100;
  Interactions middle;
  middle.item_count = rows.item_count;
  middle.add_rows(rows, {100, 135});
  for (const int32_t variants : {1, 3}) {
    ids = {};
    for (const char* id : {"=a", "'=a", "''=a", "'", "\"", "\"\"", "a,b", "a\tb", "a\nb", " a", "a",
                           "a#1", "#", "-1", "'-1", "a;=b", "a;'=b", "\r\r"}) {
      ids.push_back(id);
    }
    ids.push_back(std::string(140'000, '"'));
    while (ids.size() * variants < rows.item_count) ids.push_back(std::to_string(ids.size()));
    target.plan.catalog_scale = variants;
    target.plan.items_checksum = items_checksum(ids);
    for (const Format* format : built_formats()) {
      if (!format->holds_item_ids()) continue;
      SCOPED_TRACE(format->name);
      target.plan.format = format;
      run_job();
      EXPECT_TRUE(read_back(target.plan.all_users()) == rows);
      EXPECT_TRUE(read_back({first_user + 100, first_user + 135}) == middle);
      EXPECT_EQ(DatasetReader(target.folder).manifest().shards[1].checksum, checksum);
    }
  }
}

TEST_F(Dataset, ResumesAndReadsBackEventsWithOneChecksumInEveryFormat) {
  target.overwrite = true;
  for (const bool is_full : {false, true}) {
    target.plan.compress = is_full;
    target.plan.schema = {.order = true, .repeats = true};
    if (is_full) target.plan.schema.columns = {rating_column, time_column};
    std::set<uint64_t> checksums;
    for (const Format* format : built_formats()) {
      if (is_full && format->kinds.empty()) continue;
      SCOPED_TRACE(format->name);
      target.plan.format = format;
      run_job(1);
      EXPECT_THAT(run_job(), testing::ElementsAre(1, 2, 3));
      const DatasetReader reader(target.folder);
      for (const Range users : {target.plan.users_of(0), Range{first_user + 70, first_user + 90}}) {
        Events read;
        reader.read_events(users, [&](const Events& events) { read = events; });
        EXPECT_TRUE(read == whole_events(block_for(users)));
      }
      EXPECT_EQ(reader.manifest().totals().events,
                whole_events(block_for(target.plan.all_users())).size());
      checksums.insert(reader.manifest().shards[1].checksum);
    }
    EXPECT_EQ(checksums.size(), 1);
    std::filesystem::remove_all(target.folder);
  }
}

// tests/python/test_columns.py has the datasets kept, and goes on with them.
TEST_F(Dataset, CarriesAColumnThatNoFormatKnows) {
  const char* kept = std::getenv("RATESYNTH_TEST_DATASETS");
  const Schema schema{true, true, {rating_column, time_column, quantity_column}};
  std::set<uint64_t> checksums;
  for (const Format* format : built_formats()) {
    SCOPED_TRACE(format->name);
    if (format->kinds.empty()) {
      EXPECT_THAT(test::error_of([&] { format->carried(schema); }),
                  testing::HasSubstr("no place for the column \"quantity\""));
      continue;
    }
    target.folder = (kept != nullptr ? kept : scratch / "") / format->name;
    target.plan.format = format;
    target.plan.schema = format->carried(schema);
    run_job();
    const DatasetReader reader(target.folder);
    EXPECT_TRUE(reader.manifest().plan.schema == schema);
    for (const Range users : {target.plan.users_of(0), Range{first_user + 70, first_user + 90}}) {
      UserBlock read;
      reader.read_blocks(users, [&](const UserBlock& block) { read = block; });
      EXPECT_TRUE(read.events == block_for(users).events);
      EXPECT_TRUE(read.held_out_events == block_for(users).held_out_events);
    }
    checksums.insert(reader.manifest().shards[1].checksum);
  }
  EXPECT_EQ(checksums.size(), 1);
}

// tests/python/test_columns.py goes on with these too.
TEST_F(Dataset, CarriesNumbersCategoriesAndAttributes) {
  const char* kept = std::getenv("RATESYNTH_TEST_DATASETS");
  target.plan.schema = whole_log;
  target.plan.items = target.plan.grown_items = 5000;
  target.plan.row_group_rows = 50;
  const ItemTable items = item_table_of(whole_log);
  std::set<uint64_t> checksums;
  for (const Format* format : built_formats()) {
    if (format->kinds.size() < every_kind.size()) continue;
    for (const bool compress : {false, true}) {
      const std::string name = fmt::format("whole-{}{}", format->name, compress ? "-small" : "");
      SCOPED_TRACE(name);
      target.folder = (kept != nullptr ? kept : scratch / "") / name;
      target.plan.format = format;
      target.plan.compress = compress;
      target.plan.item_ids =
          format->item_ids == ItemIds::always || (compress && format->holds_item_ids());
      run_job(1);
      run_job();
      const DatasetReader reader(target.folder);
      EXPECT_TRUE(reader.manifest().plan.schema == whole_log);
      for (const Range users :
           {target.plan.users_of(0), Range{first_user + 120, first_user + 125}}) {
        UserBlock read;
        reader.read_blocks(users, [&](const UserBlock& block) { read = block; });
        EXPECT_TRUE(read.events == block_for(users).events);
        EXPECT_TRUE(read.held_out_events == block_for(users).held_out_events);
        EXPECT_TRUE(read.attributes == block_for(users).attributes);
      }
      const ItemTable stored = reader.item_table();
      EXPECT_TRUE(stored.columns == items.columns);
      for (const Range some : {Range{0, 5000}, {4500, 4510}})
        EXPECT_TRUE(stored.rows(some) == items.rows(some));
      EXPECT_NEAR(item_table_bytes(target.plan, ids, items), reader.manifest().item_table_bytes,
                  40);
      checksums.insert(reader.manifest().shards[1].checksum);
    }
  }
  EXPECT_EQ(checksums.size(), 1);
}

TEST_F(Dataset, HasATitleForEachOfManyItems) {
  ItemTable items{{{"title", Kind::category}}};
  for (int title = 0; title < 70'000; ++title)
    items.columns[0].labels.push_back(std::to_string(title));
  items.rows = [&](Range some) {
    Columns titles;
    for (int64_t item = some.begin; item < some.end; ++item) add_row(items.columns, item, titles);
    return titles;
  };
  target.plan.schema.item_columns = {{"title", Kind::category}};
  target.plan.items = target.plan.grown_items = 70'010;
  target.plan.format =
      built_formats().back()->is_parquet() ? built_formats().back() : formats().front();
  DatasetJob(target, ids, silent, items).finish();
  run_job();
  EXPECT_TRUE(DatasetReader(target.folder).item_table().rows({0, 70'010}) ==
              items.rows({0, 70'010}));
}

TEST_F(Dataset, RefusesByNameWhatAFormatOrAPipeCannotCarry) {
  using testing::HasSubstr;
  const Schema of_users{.order = true, .user_columns = {genres_column}};
  const Schema of_items{.order = true, .item_columns = {genres_column}};
  for (const Format* format : formats()) {
    if (format->kinds.size() == every_kind.size()) continue;
    EXPECT_THAT(test::error_of([&] { format->carried(whole_log); }), HasSubstr("column \"items\""));
    EXPECT_THAT(test::error_of([&] { format->carried(of_users); }),
                HasSubstr("users' attribute \"genres\""));
  }
  EXPECT_THAT(test::error_of([&] { check_streamable(of_items); }),
              HasSubstr("--out - has no place for the items' attribute \"genres\""));
}

TEST_F(Dataset, RepairsAndOverwritesItsAttributesButNoOneElses) {
  using testing::HasSubstr;
  target.plan.format = formats()[1];
  target.plan.schema = whole_log;
  run_job();
  const std::string manifest = read_file(target.folder / manifest_name);
  const std::string items = read_file(target.folder / "items.csv");
  std::ofstream(target.folder / "items.csv") << "I" << items.substr(1);
  EXPECT_THAT(test::error_of([&] { DatasetReader(target.folder).item_table(); }),
              HasSubstr("items.csv: altered"));
  std::string users = read_file(target.folder / "users-00001.csv");
  std::ofstream(target.folder / "users-00001.csv") << users.replace(users.find("19.99"), 2, "29");
  EXPECT_THAT(test::error_of([&] { read_back(target.plan.all_users()); }), HasSubstr("checksum"));

  std::filesystem::resize_file(target.folder / "items.csv", 100);
  EXPECT_THAT(run_job(), testing::IsEmpty());
  EXPECT_EQ(read_file(target.folder / "items.csv"), items);
  remove_file(target.folder / "users-00001.csv");
  EXPECT_THAT(run_job(), testing::ElementsAre(1));
  EXPECT_EQ(read_file(target.folder / manifest_name), manifest);

  target.overwrite = true;
  target.plan.model_hash = 1;
  target.plan.schema = {.columns = {rating_column}};
  run_job();
  EXPECT_EQ(names_in(target.folder).size(), 11);
  std::ofstream(target.folder / "items.csv") << "mine";
  target.plan.model_hash = 2;
  run_job();
  target.plan.model_hash = 3;
  target.plan.schema = whole_log;
  EXPECT_THAT(test::error_of([&] { run_job(); }), HasSubstr("items.csv has a name like"));
  EXPECT_EQ(read_file(target.folder / "items.csv"), "mine");
}

TEST_F(Dataset, NeverReadsAChangedByteAsOtherEvents) {
  target.overwrite = true;
  target.plan.schema = {
      .order = true, .repeats = true, .columns = {rating_column, time_column, quantity_column}};
  const Range users = target.plan.users_of(3);
  for (const Format* format : built_formats()) {
    if (format->kinds.empty()) continue;
    target.plan.format = format;
    run_job();
    const auto path = target.folder / target.plan.files_of(3).front();
    const std::string sound = read_file(path);
    int refused = 0;
    for (size_t place = 0; place < sound.size(); place += 71) {
      std::string bytes = sound;
      bytes[place] ^= 1;
      std::ofstream(path, std::ios::binary) << bytes;
      Events read;
      const std::string error = test::error_of([&] {
        DatasetReader(target.folder).read_events(users, [&](const Events& some) { read = some; });
        EXPECT_TRUE(read == whole_events(block_for(users)));
      });
      refused += error.find("altered") != std::string::npos ? 1 : 0;
    }
    EXPECT_GT(refused, 10) << format->name;
  }
}

TEST_F(Dataset, NeverReadsAChangedByteAsOtherUsers) {
  target.overwrite = true;
  for (const Format* format : formats().first(2)) {
    target.plan.format = format;
    run_job();
    const auto path = target.folder / target.plan.files_of(3).front();
    const std::string sound = read_file(path);
    int refused = 0;
    for (size_t place = 0; place < sound.size(); place += 53) {
      std::string bytes = sound;
      bytes[place] ^= 1;
      std::ofstream(path, std::ios::binary) << bytes;
      const std::string error =
          test::error_of([&] { EXPECT_TRUE(read_back(target.plan.all_users()) == rows); });
      refused += error.find("altered") != std::string::npos ? 1 : 0;
    }
    EXPECT_GT(refused, 10);
  }
}

TEST_F(Dataset, RefusesAnyChangedByteOfTheItemIds) {
  run_job();
  const std::string sound = read_file(target.folder / items_name);
  for (size_t place = 0; place < sound.size(); place += 101) {
    std::string bytes = sound;
    bytes[place] ^= 1;
    std::ofstream(target.folder / items_name, std::ios::binary) << bytes;
    EXPECT_THAT(test::error_of([&] { DatasetReader(target.folder).item_ids(); }),
                testing::HasSubstr("items.h5: altered"));
  }
}

TEST_F(Dataset, KeepsTheHeapOfALargeShardWithinItsCheckedHead) {
  rows = test::planted_rows({.users = 9000, .with_ratings = true});
  target.plan.users = target.plan.shard_users = rows.users();
  Schema wide = whole_log;
  for (int label = 0; label < 3000; ++label)
    wide.columns[1].labels.push_back(std::string(label % 90, 'x') + std::to_string(label));
  for (int column = 0; column < 60; ++column)
    wide.user_columns.push_back({std::to_string(column), Kind::category, {"a"}});
  target.overwrite = true;
  for (const Schema& schema : {target.plan.schema, wide}) {
    target.plan.schema = schema;
    ++target.plan.model_hash;
    run_job();
    const std::string bytes = read_file(target.folder / "shard-00000.h5");
    int64_t heap_bytes = 0;
    bytes.copy(reinterpret_cast<char*>(&heap_bytes), sizeof heap_bytes, bytes.rfind("GCOL") + 8);
    EXPECT_LT(bytes.rfind("GCOL") + heap_bytes, head_bytes(schema));
  }
}

TEST_F(Dataset, ResumesPastATornReceiptAndHasNoManifestUntilWhole) {
  EXPECT_THAT(run_job(2), testing::ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(test::error_of([&] { DatasetReader{target.folder}; }),
              testing::HasSubstr("unfinished"));
  std::ofstream(work_entries(target.folder, receipts_kind).front().path / "torn")
      << "2 500 30 9000 123 45";
  EXPECT_THAT(run_job(), testing::ElementsAre(2, 3));
  EXPECT_TRUE(read_back(target.plan.all_users()) == rows);
  EXPECT_THAT(run_job(), testing::IsEmpty());
}

TEST_F(Dataset, WithdrawsTheManifestWhileALostShardIsMadeAgain) {
  run_job();
  const std::string manifest = read_file(target.folder / manifest_name);
  remove_file(target.folder / "shard-00001.h5");
  std::filesystem::resize_file(target.folder / "shard-00002.h5", 100);
  EXPECT_THAT(run_job(1), testing::ElementsAre(1, 2));
  EXPECT_FALSE(file_exists(target.folder / manifest_name));
  EXPECT_THAT(run_job(), testing::ElementsAre(2));
  EXPECT_EQ(read_file(target.folder / manifest_name), manifest);
}

TEST_F(Dataset, IsCompletedByWhicheverPartComesLast) {
  for (const int64_t index : {4, 0, 2, 1, 3}) {
    EXPECT_FALSE(file_exists(target.folder / manifest_name));
    target.part = {index, 5};
    run_job();
  }
  EXPECT_TRUE(read_back(target.plan.all_users()) == rows);
  EXPECT_FALSE(file_exists(work_folder(target.folder)));
}

TEST_F(Dataset, RefusesAnotherPlanAndOverwritesOnlyItsOwnFiles) {
  run_job(1);
  std::ofstream(target.folder / "shard-notes.txt") << "mine";
  target.plan.shard_users = 100;
  EXPECT_THAT(test::error_of([&] { run_job(); }), testing::HasSubstr("--shard-users 64, not 100"));
  target.overwrite = true;
  EXPECT_THAT(run_job(), testing::ElementsAre(0, 1));
  EXPECT_EQ(read_file(target.folder / "shard-notes.txt"), "mine");
}

TEST_F(Dataset, TellsMissingTruncatedAndAlteredFilesApartByKind) {
  run_job();
  remove_file(target.folder / "shard-00000.h5");
  std::filesystem::resize_file(target.folder / "shard-00001.h5", 100);
  std::ofstream(target.folder / "shard-00002.h5", std::ios::app) << "more";
  std::vector<ErrorKind> kinds;
  for (int64_t shard = 0; shard < 4; ++shard) {
    try {
      read_back(target.plan.users_of(shard));
    } catch (const Error& error) {
      kinds.push_back(error.kind());
    }
  }
  EXPECT_EQ(kinds, (std::vector{ErrorKind::missing, ErrorKind::truncated, ErrorKind::altered}));
}

TEST_F(Dataset, PassesOverAnUnknownKeyAndRefusesWhatItCannotRead) {
  const std::string text = to_json({target.plan, {}});
  const auto changed = [&](const std::string& key, const nlohmann::json& value) {
    // As release 1.0 wrote it, without a checksum.
    nlohmann::json json = nlohmann::json::parse(text);
    json.erase("manifest_checksum");
    json.erase("generator_revision");
    json[nlohmann::json::json_pointer(key)] = value;
    return manifest_from_json(json.dump());
  };
  EXPECT_EQ(to_json(changed("/colour", "red")), text);
  using testing::HasSubstr;
  EXPECT_THAT(test::error_of([&] { changed("/format_version", 4); }), HasSubstr("version is 4"));
  EXPECT_THAT(test::error_of([&] { changed("/columns/0/kind", "hue"); }), HasSubstr("\"hue\""));
  EXPECT_THAT(test::error_of([&] { changed("/totals/items", 4294967416); }), HasSubstr("2^31 - 1"));
  EXPECT_THAT(test::error_of([&] { changed("/generator_revision", 1); }), HasSubstr("checksum"));
}

TEST_F(Dataset, IsNotResumedByAnotherRevision) {
  run_job(1);
  ++target.plan.generator_revision;
  EXPECT_THAT(test::error_of([&] { run_job(); }), testing::HasSubstr("revision 0, not 1"));
}

TEST_F(Dataset, RefusesAShardPastInt32BeforeWritingIt) {
  const Assignment work;
  ShardWriter writer(target, work, ids);
  EXPECT_THAT(test::error_of([&] {
                writer.write(0, {int64_t{1} << 31, 0}, {});
              }),
              testing::HasSubstr("lower --shard-users"));
}

}  // namespace
}  // namespace ratesynth::store
