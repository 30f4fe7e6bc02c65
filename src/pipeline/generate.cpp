#include "ratesynth/pipeline/generate.hpp"

#include <fmt/format.h>

#include "ratesynth/core/text.hpp"
#include "ratesynth/generate/generator.hpp"
#include "ratesynth/store/dataset_job.hpp"
#include "ratesynth/store/shard_writer.hpp"

namespace ratesynth::pipeline {
namespace {

struct ShardWork {
  Collective& ranks;
  const store::DatasetTarget& target;

  const Stopping& stopping;
  Log& log;
  std::vector<int64_t> pending = {};
  std::vector<store::ShardRecord> lost = {};
  std::string scratch = {};
};

/// Writes this rank's share of the pending shards, without communication. False if it was stopped.
bool write_own_shards(const ShardWork& work, store::ShardWriter& writer,
                      generate::Generator& generator, int64_t block_users) {
  const store::DatasetPlan& plan = work.target.plan;
  std::vector<int64_t> own_shards;
  double own_users = 0;
  int64_t all_users = 0;
  for (int64_t place = 0; place < std::ssize(work.pending); ++place) {
    const int64_t users = plan.users_of(work.pending[place]).size();
    all_users += users;
    if (place % work.ranks.size() != work.ranks.rank()) continue;
    own_shards.push_back(work.pending[place]);
    own_users += static_cast<double>(users);
  }

  UserBlock block;
  double done = 0;
  bool is_finished = true;
  for (const int64_t shard : own_shards) {
    Range left = plan.users_of(shard);
    const auto next_block = [&]() -> const UserBlock* {
      if (work.stopping.is_requested()) return nullptr;
      generator.generate(overlap(left, {left.begin, left.begin + block_users}), block);
      left.begin += block.rows.users();
      done += static_cast<double>(block.rows.users());
      // Ranks have equal shares, so this one's progress stands for the job's.
      work.log.progress(static_cast<int64_t>(done / own_users * static_cast<double>(all_users)),
                        all_users, "users");
      return &block;
    };
    is_finished = writer.write(shard, generator.count(left), next_block).has_value();
    if (!is_finished) break;
  }
  writer.close();
  return is_finished;
}

void announce(const ShardWork& work) {
  const int64_t shards = work.target.part.shards_of(work.target.plan).size();
  const int64_t pending = std::ssize(work.pending);
  if (pending < shards) {
    work.log.note(fmt::format("resuming: {} of {} already finished", with_commas(shards - pending),
                              counted(shards, "shard")));
  }
  if (pending == 0) return;
  work.log.note(fmt::format("writing {} of {}", counted(pending, "shard"),
                            counted(work.target.plan.shard_users, "user")));
  if (pending < work.ranks.size()) {
    work.log.note(fmt::format("only {} of {} ranks have a shard; a lower {} uses more", pending,
                              work.ranks.size(), option("shard_users")));
  }
}

}  // namespace

Generated write_dataset(Collective& ranks, const model::Model& model,
                        const store::DatasetTarget& target, const Stopping& stopping, Log& log) {
  generate::Generator generator(model, generator_options(target.plan));
  const NodeTables node(ranks);
  generator.build_tables(node);
  std::optional<store::DatasetJob> claim;
  ShardWork work{ranks, target, stopping, log};
  on_root(ranks, [&] {
    const Forecast expected = quick_forecast(model, generator, target);
    if (expected.lacks_room()) throw Error(expected.warnings.back());
    claim.emplace(target, model.item_ids, log);
    work.pending = claim->pending();
    work.lost = claim->lost();
    work.scratch = claim->scratch();
  });
  stopping.defer();
  share_from(ranks, work.pending);
  share_from(ranks, work.lost);
  share_from(ranks, work.scratch);
  announce(work);

  log.phase("generate");
  store::ShardWriter writer(target.folder, work.scratch, target.plan, model.item_ids, work.lost,
                            node);
  bool finished = false;
  try {
    agree(ranks, [&] {
      finished = write_own_shards(work, writer, generator, generate::block_users(model));
    });
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::altered) on_root(ranks, [&] { claim->put_manifest_back(); });
    throw;
  }
  Generated result{.was_stopped = reduce(ranks, finished ? 0 : 1) > 0};

  log.phase("manifest");
  on_root(ranks, [&] {
    auto [manifest, finished_shards] = claim->finish();
    require(
        manifest || result.was_stopped || target.part.count > 1,
        fmt::format("files in {} were removed meanwhile, leaving {} of {}; run the command again",
                    target.folder.string(), with_commas(finished_shards),
                    counted(target.plan.shards(), "shard")));
    result.manifest = std::move(manifest).value_or(store::Manifest{target.plan, {}});
    result.finished_shards = finished_shards;
  });
  return result;
}

}  // namespace ratesynth::pipeline
