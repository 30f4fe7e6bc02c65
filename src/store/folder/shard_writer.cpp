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

namespace ratesynth::store {

namespace {

template <class Work>
bool naming_shard_failures(const std::filesystem::path& path, Work work) {
  try {
    return naming_failures("write", path, work);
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

ShardWriter::ShardWriter(std::filesystem::path folder, std::filesystem::path scratch,
                         const DatasetPlan& plan, const Vocabulary& item_ids,
                         std::span<const ShardRecord> lost, const NodeTables& node)
    : folder_(std::move(folder)),
      scratch_(std::move(scratch)),
      plan_(plan),
      names_(plan, item_ids, node),
      lost_(lost) {}

std::optional<ShardRecord> ShardWriter::write(int64_t shard, InteractionCounts counts,
                                              const BlockSource& next_block) {
  const std::vector<std::string> names = plan_.files_of(shard);
  const int64_t entries =
      std::max(counts.training + counts.held_out, counts.training_events + counts.held_out_events);
  require(entries <= int32_limit,
          fmt::format("{} would hold {} {}, past 2^31 - 1; lower {}", names.front(),
                      with_commas(entries), plan_.timeline.order ? "events" : "interactions",
                      option("shard_users")));
  std::deque<PendingFile> files;
  std::vector<std::filesystem::path> paths;
  paths.reserve(names.size());
  for (const std::string& name : names) {
    paths.push_back(files.emplace_back(folder_ / name, scratch_).path());
  }

  const Range users = plan_.users_of(shard);
  ShardDigest digest(plan_);
  const bool is_whole = naming_shard_failures(folder_ / names.front(), [&] {
    const auto encoder = plan_.format->make_encoder({paths, plan_, names_, users, counts});
    for (int64_t written = 0; written < users.size();) {
      const UserBlock* block = next_block();
      if (block == nullptr) return false;
      digest.add(*block);
      encoder->append(*block);
      written += block->rows.users();
    }
    encoder->finish();
    return true;
  });
  if (!is_whole) return std::nullopt;

  ShardRecord record = digest.record(shard);
  for (const std::filesystem::path& path : paths) record.bytes += size_of_file(path);
  record.file_checksum = file_checksum(*plan_.format, paths);
  const auto earlier = std::ranges::lower_bound(lost_, shard, {}, &ShardRecord::shard);
  if (earlier != lost_.end() && earlier->shard == shard && !earlier->has_users_of(record)) {
    throw Error(
        fmt::format("{} would come back with other users than its record, so it was not written. "
                    "The seed, an option or a checksum in the manifest was altered: restore it, or "
                    "generate into a new folder",
                    (folder_ / names.front()).string()),
        ErrorKind::altered);
  }
  // Only the contents are synced. A receipt or a rename that a power failure undoes costs no more
  // than making the shard again.
  if (!receipts_)
    receipts_.emplace(receipts_beside(scratch_) / unique_name(), O_WRONLY | O_CREAT | O_EXCL);
  receipts_->write(receipt_line(record));
  for (PendingFile& file : files) file.rename_into_place();
  return record;
}

void ShardWriter::close() {
  if (receipts_) receipts_->close();
  receipts_.reset();
}

int64_t encoded_bytes(const DatasetPlan& plan, const ItemNames& names, const UserBlock& block) {
  InteractionCounts counts;
  counts.add(block);
  const auto encoder =
      plan.format->make_encoder({std::vector<std::filesystem::path>(plan.files_of(0).size()),
                                 plan,
                                 names,
                                 {block.first_user, block.first_user + block.rows.users()},
                                 counts});
  encoder->append(block);
  return encoder->finish();
}

}  // namespace ratesynth::store
