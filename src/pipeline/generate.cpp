#include "ratesynth/pipeline/generate.hpp"

#include <fmt/format.h>

#include "ratesynth/core/text.hpp"
#include "ratesynth/store/shard_writer.hpp"

namespace ratesynth::pipeline {
namespace {

/// Unwinds the shard in hand when the front end asks to stop.
struct StopRequested {};

/// Writes this rank's share of the `pending` shards, without communication.
void write_own_shards(const Collective& ranks, const store::DatasetPlan& plan,
                      const std::vector<int64_t>& pending, store::ShardWriter& writer,
                      generate::Generator& generator, const Stopping& stopping, Log& log) {
  int64_t all_users = 0;
  for (const int64_t shard : pending) all_users += plan.users_of(shard).size();
  // Ranks have equal shares, so this one's progress stands for the job's.
  const double share = static_cast<double>(divide_up(std::ssize(pending), ranks.size())) /
                       static_cast<double>(std::max<size_t>(1, pending.size()));
  double done = 0;
  for (size_t place = ranks.rank(); place < pending.size(); place += ranks.size()) {
    const Range users = plan.users_of(pending[place]);
    if (stopping.is_requested()) throw StopRequested();
    writer.write(pending[place], generator.count(users), [&](const TakeBlock& take) {
      generator.for_each_block(users, [&](const UserBlock& block) {
        if (stopping.is_requested()) throw StopRequested();
        take(block);
        done += static_cast<double>(block.rows.users()) / share;
        log.progress(std::min(all_users, static_cast<int64_t>(done)), all_users, "users");
      });
    });
  }
}

void announce(const store::DatasetTarget& target, int64_t pending, int ranks, Log& log) {
  const int64_t shards = target.part.shards_of(target.plan).size();
  if (pending < shards) {
    log.note(fmt::format("resuming: {} of {} already finished", with_commas(shards - pending),
                         counted(shards, "shard")));
  }
  if (pending == 0) return;
  log.note(fmt::format("writing {} of {}", counted(pending, "shard"),
                       counted(target.plan.shard_users, "user")));
  if (pending < ranks) {
    log.note(fmt::format("only {} of {} ranks have a shard; a lower {} uses more", pending, ranks,
                         option("shard_users")));
  }
}

}  // namespace

store::JobOutcome write_dataset(Collective& ranks, const model::Model& model,
                                const store::DatasetTarget& target, const Stopping& stopping,
                                Log& log) {
  generate::Generator generator(model, generator_options(target.plan));
  const NodeTables node(ranks);
  generator.build_tables(node);
  std::optional<store::DatasetJob> claim;
  store::Assignment work;
  on_root(ranks, [&] {
    const Forecast expected = forecast(model, generator, target, false);
    if (expected.lacks_room()) throw Error(expected.warnings.back());
    work = claim.emplace(target, model.item_ids, log, generator.item_table()).assignment();
  });
  stopping.defer();
  share_from(ranks, work.pending);
  share_from(ranks, work.lost);
  share_from(ranks, work.scratch);
  agree(ranks, [&] {
    require(work.pending.empty() || store::file_exists(work.scratch),
            fmt::format("{} is not the folder that rank 0 has claimed; {} must be on a file system "
                        "that all nodes share",
                        target.folder.string(), option("out")));
  });
  announce(target, std::ssize(work.pending), ranks.size(), log);

  log.phase("generate");
  store::ShardWriter writer(target, work, model.item_ids, node);
  bool finished = true;
  agree(ranks, [&] {
    try {
      write_own_shards(ranks, target.plan, work.pending, writer, generator, stopping, log);
    } catch (const StopRequested&) {
      finished = false;
    }
    writer.close();
  });
  const bool was_stopped = reduce(ranks, finished ? 0 : 1) > 0;

  log.phase("manifest");
  store::JobOutcome outcome;
  on_root(ranks, [&] {
    outcome = claim->finish();
    require(
        outcome.manifest || was_stopped || target.part.count > 1,
        fmt::format("files in {} were removed meanwhile, leaving {} of {}; run the command again",
                    target.folder.string(), with_commas(outcome.finished_shards),
                    counted(target.plan.shards(), "shard")));
  });
  outcome.was_stopped = was_stopped;
  return outcome;
}

void stream_dataset(const model::Model& model, const store::DatasetTarget& target, Log& log) {
  log.phase("generate");
  const store::DatasetPlan& plan = target.plan;
  const Range share = even_share(plan.users, target.part.count, target.part.index);
  const Range users{plan.first_user + share.begin, plan.first_user + share.end};
  generate::Generator generator(model, generator_options(plan));
  store::stream_text(plan, model.item_ids, users, [&](const TakeBlock& take) {
    generator.for_each_block(users, [&](const UserBlock& block) {
      log.progress(block.first_user - users.begin, users.size(), "users");
      take(block);
    });
  });
}

}  // namespace ratesynth::pipeline
