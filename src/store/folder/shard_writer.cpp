#include "ratesynth/store/shard_writer.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <cstring>
#include <deque>

#include "ratesynth/core/machine.hpp"
#include "ratesynth/core/text.hpp"
#include "store/folder/shard_digest.hpp"
#include "store/folder/work_folder.hpp"
#include "store/formats/codec.hpp"
#include "store/sort/as_if_sorted.hpp"

namespace ratesynth::store {

namespace {

/// Writes a shard's files, which are at `paths`, and returns their bytes.
int64_t encode(ShardFile file, const std::vector<std::filesystem::path>& paths,
               const BlockSource& source) {
  const std::vector<Table> tables = file.plan.tables();
  std::vector<std::unique_ptr<ShardEncoder>> encoders;
  for (const std::filesystem::path& path : paths) {
    file.path = path;
    file.table = tables[encoders.size()];
    encoders.push_back(file.plan.format->make_encoder(file));
  }
  source([&](const UserBlock& block) {
    for (size_t place = 0; const auto& encoder : encoders) {
      tables[place++] == Table::users
          ? encoder->append(as_entries(block.first_user, block.attributes))
          : encoder->append(block);
    }
  });
  int64_t bytes = 0;
  for (const auto& encoder : encoders) bytes += encoder->finish();
  return bytes;
}

void naming_shard_failures(const std::filesystem::path& path, const std::function<void()>& work) {
  try {
    naming_failures("write", path, work);
  } catch (const Error& error) {
    const int64_t limit = file_size_limit_bytes();
    if (std::strstr(error.what(), std::strerror(EFBIG)) == nullptr) throw;
    throw Error(fmt::format("{}; {}lower {}", error.what(),
                            limit == std::numeric_limits<int64_t>::max()
                                ? ""
                                : fmt::format("raise ulimit -f, which allows {}, or ",
                                              byte_size(static_cast<double>(limit))),
                            option("shard_users")));
  }
}

}  // namespace

void ShardWriter::write(int64_t shard, InteractionCounts counts, const BlockSource& source) {
  const std::vector<std::string> names = plan_.files_of(shard);
  const int64_t entries =
      std::max(counts.training + counts.held_out, counts.training_events + counts.held_out_events);
  require(entries <= int32_limit || plan_.by_time,
          fmt::format("{} would hold {} {}, past 2^31 - 1; lower {}", names.front(),
                      with_commas(entries), plan_.schema.order ? "events" : "interactions",
                      option("shard_users")));
  std::deque<PendingFile> files;
  std::vector<std::filesystem::path> paths;
  paths.reserve(names.size());
  for (const std::string& name : names) {
    paths.push_back(files.emplace_back(folder_ / name, work_.scratch).path());
  }

  ShardDigest digest(plan_, counts);
  naming_shard_failures(folder_ / names.front(), [&] {
    encode({plan_, names_, plan_.users_of(shard), counts}, paths, [&](const TakeBlock& take) {
      source([&](const UserBlock& block) {
        digest.add(block);
        take(block);
      });
    });
  });

  ShardRecord record = digest.record(shard);
  for (const std::filesystem::path& path : paths) record.bytes += size_of_file(path);
  record.file_checksum = file_checksum(plan_, paths);
  const auto earlier = std::ranges::lower_bound(work_.lost, shard, {}, &ShardRecord::shard);
  require(earlier == work_.lost.end() || earlier->shard != shard || earlier->has_users_of(record),
          fmt::format("{} would come back with other users than its record, so it was not "
                      "written; generate into a new folder",
                      (folder_ / names.front()).string()));
  // Only the contents are synced. A receipt or a rename that a power failure undoes costs no more
  // than making the shard again.
  if (!receipts_)
    receipts_.emplace(receipts_beside(work_.scratch) / unique_name(), O_WRONLY | O_CREAT | O_EXCL);
  receipts_->write(receipt_line(record, plan_.schema.order));
  for (PendingFile& file : files) file.rename_into_place();
}

void ShardWriter::close() {
  if (receipts_) receipts_->close();
  receipts_.reset();
}

int64_t encoded_bytes(const DatasetPlan& plan, const ItemNames& names, const UserBlock& drawn) {
  const UserBlock sorted = plan.by_time ? as_if_sorted(plan, drawn) : UserBlock();
  const UserBlock& block = plan.by_time ? sorted : drawn;
  InteractionCounts counts;
  counts.add(block);
  return encode({plan, names, {block.first_user, block.first_user + block.rows.users()}, counts},
                std::vector<std::filesystem::path>(plan.files_of(0).size()),
                [&](const TakeBlock& take) { take(block); });
}

void stream_text(const DatasetPlan& plan, const Vocabulary& item_ids, Range users,
                 const BlockSource& source) {
  const ItemNames names(plan, item_ids);
  naming_failures("write to", "standard output", [&] {
    encode({plan, names, users}, {standard_output}, source);
  });
}

}  // namespace ratesynth::store
