#include "ratesynth/pipeline/generate.hpp"

#include <fmt/format.h>

#include "pipeline/time_sample.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/pipeline/pace.hpp"

namespace ratesynth::pipeline {
namespace {

/// Unwinds the shard in hand when the front end asks to stop.
struct StopRequested {};

/// Has each rank do its share of a job's work, without communication.
struct Workers {
  Collective& ranks;
  generate::Generator& generator;
  const Stopping& stopping;
  Log& log;

  /// Collective. Says whether all `tasks` were done, which a stop prevents.
  bool share(const std::vector<int64_t>& tasks, const std::function<void(int64_t)>& work) const {
    bool was_stopped = false;
    agree(ranks, [&] {
      try {
        for (size_t place = ranks.rank(); place < tasks.size(); place += ranks.size()) {
          notice_stop();
          work(tasks[place]);
        }
      } catch (const StopRequested&) {
        was_stopped = true;
      }
    });
    return reduce(ranks, was_stopped ? 1 : 0) == 0;
  }

  /// Likewise, for tasks that each write some users as they are drawn.
  bool share_users(const std::vector<int64_t>& tasks, const std::function<Range(int64_t)>& users_of,
                   const std::function<void(int64_t, const store::BlockSource&)>& write) const {
    int64_t all_users = 0;
    for (const int64_t task : tasks) all_users += users_of(task).size();
    // Ranks have equal shares, so this one's progress stands for the job's.
    const double own_share = static_cast<double>(divide_up(std::ssize(tasks), ranks.size())) /
                             static_cast<double>(std::max<size_t>(1, tasks.size()));
    double done = 0;
    return share(tasks, [&](int64_t task) {
      write(task, [&](const TakeBlock& take) {
        generator.for_each_block(users_of(task), [&](const UserBlock& block) {
          notice_stop();
          take(block);
          done += static_cast<double>(block.rows.users()) / own_share;
          log.progress(std::min(all_users, static_cast<int64_t>(done)), all_users, "users");
        });
      });
    });
  }

  void notice_stop() const {
    if (stopping.is_requested()) throw StopRequested();
  }
};

bool write_by_user(const Workers& workers, const store::DatasetPlan& plan,
                   const store::Assignment& work, store::ShardWriter& writer) {
  return workers.share_users(
      work.pending, [&](int64_t shard) { return plan.users_of(shard); },
      [&](int64_t shard, const store::BlockSource& source) {
        writer.write(shard, workers.generator.count(plan.users_of(shard)), source);
      });
}

bool write_by_time(const Workers& workers, const store::DatasetPlan& plan,
                   const store::Assignment& work, store::ShardWriter& writer) {
  std::vector<std::string> runs(store::count_runs(plan));
  for (int64_t run = 0; std::string & path : runs)
    path = fmt::format("{}/{}", work.run_folder, run++);
  const bool has_all_runs = workers.share_users(
      work.pending_runs, [&](int64_t run) { return store::users_of_run(plan, run); },
      [&](int64_t run, const store::BlockSource& source) {
        store::PendingFile file(runs[run], work.scratch);
        store::write_run(plan, work.run_shards, source, file.path());
        file.rename_into_place();
      });
  if (!has_all_runs) return false;
  workers.log.phase("merge");
  int64_t done = 0;
  return workers.share(work.pending, [&](int64_t shard) {
    const store::SortedShard sorted(plan, runs, work.run_shards, shard);
    writer.write(shard, sorted.counts(), [&](const TakeBlock& take) {
      sorted.for_each_block([&](const UserBlock& block) {
        workers.notice_stop();
        take(block);
      });
    });
    workers.log.progress(done += workers.ranks.size(), std::ssize(work.pending), "shards");
  });
}

void announce(const store::DatasetTarget& target, int64_t pending, int ranks, Log& log) {
  const int64_t shards = target.part.shards_of(target.plan).size();
  if (pending < shards) {
    log.note(fmt::format("resuming: {} of {} already finished", with_commas(shards - pending),
                         counted(shards, "shard")));
  }
  if (pending == 0) return;
  log.note(fmt::format(
      "writing {} of {}", counted(pending, "shard"),
      target.plan.by_time ? "events in time order" : counted(target.plan.shard_users, "user")));
  if (pending < ranks) {
    log.note(fmt::format("only {} of {} ranks have a shard; a lower {} uses more", pending, ranks,
                         option("shard_users")));
  }
}

}  // namespace

store::JobOutcome write_dataset(Collective& ranks, const model::Model& model,
                                store::DatasetTarget target, const Stopping& stopping, Log& log) {
  generate::Generator generator(model, generator_options(target.plan));
  const NodeTables node(ranks);
  generator.build_tables(node);
  std::optional<store::DatasetJob> claim;
  store::Assignment work;
  on_root(ranks, [&] {
    const Forecast expected = forecast(model, generator, target, false);
    if (expected.lacks_room()) throw Error(expected.warnings.back());
    if (target.plan.by_time) target.plan.time_cuts = even_time_cuts(model, generator, target.plan);
    work = claim.emplace(target, model.item_ids, log, generator.item_table()).assignment();
  });
  stopping.defer();
  share_from(ranks, work.pending);
  share_from(ranks, work.lost);
  share_from(ranks, work.scratch);
  if (target.plan.by_time) {
    share_from(ranks, target.plan.time_cuts);
    share_from(ranks, work.run_folder);
    share_from(ranks, work.pending_runs);
    ranks.broadcast(std::as_writable_bytes(std::span(&work.run_shards, 1)), 0);
  }
  agree(ranks, [&] {
    require(work.pending.empty() || store::file_exists(work.scratch),
            fmt::format("{} is not the folder that rank 0 has claimed; {} must be on a file system "
                        "that all nodes share",
                        target.folder.string(), option("out")));
  });
  announce(target, std::ssize(work.pending), ranks.size(), log);

  log.phase("generate");
  store::ShardWriter writer(target, work, model.item_ids, node);
  const bool was_stopped = !(target.plan.by_time ? write_by_time : write_by_user)(
      {ranks, generator, stopping, log}, target.plan, work, writer);
  agree(ranks, [&] { writer.close(); });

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

void stream_dataset(const model::Model& model, const store::DatasetTarget& target,
                    std::optional<double> pace, Log& log) {
  log.phase("generate");
  const store::DatasetPlan& plan = target.plan;
  store::check_streamable(plan.schema);
  const Range share = even_share(plan.users, target.part.count, target.part.index);
  const Range users{plan.first_user + share.begin, plan.first_user + share.end};
  generate::Generator generator(model, generator_options(plan));
  const store::BlockSource drawn = [&](const TakeBlock& take) {
    generator.for_each_block(users, [&](const UserBlock& block) {
      log.progress(block.first_user - users.begin, users.size(), "users");
      take(block);
    });
  };
  if (!plan.by_time) return store::stream_text(plan, model.item_ids, users, drawn);
  const store::EventStream next =
      paced(store::sort_by_time(plan, users, drawn, generate::entries_for_each_user(model), false),
            pace, log);
  log.phase("merge");
  store::stream_text(plan, model.item_ids, users, [&](const TakeBlock& take) {
    for (UserBlock block; next(block.events);) take(block);
  });
}

}  // namespace ratesynth::pipeline
