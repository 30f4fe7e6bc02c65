#include "ratesynth/pipeline/stream.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "ratesynth/store/stream.hpp"

namespace ratesynth::pipeline {

void check_streamable(const DatasetRequest& request) {
  const store::DatasetPlan& plan = request.target.plan;
  const std::string stream = option("out", store::standard_output);
  if (!plan.format->is_text) {
    std::vector<std::string_view> able;
    for (const store::Format* format : store::formats()) {
      if (format->is_text) able.push_back(format->name);
    }
    throw UsageError(fmt::format("{} does not go with {}, only with {}", stream,
                                 option("format", plan.format->name), fmt::join(able, ", ")));
  }
  if (!plan.splits() && !request.test_after) return;
  throw UsageError(fmt::format("{} does not go with {}: held-out rows need a file of their own",
                               option(request.test_after   ? "test_after"
                                      : plan.leave_one_out ? "leave_one_out"
                                                           : "test_fraction"),
                               stream));
}

void stream_dataset(const model::Model& model, const store::DatasetTarget& target, Log& log) {
  log.phase("generate");
  const store::DatasetPlan& plan = target.plan;
  const Range shards = target.part.shards_of(plan);
  const Range users = overlap(plan.all_users(), {plan.first_user + shards.begin * plan.shard_users,
                                                 plan.first_user + shards.end * plan.shard_users});
  generate::Generator generator(model, generator_options(plan));
  const int64_t step = generate::block_users(model);
  UserBlock block;
  int64_t next = users.begin;
  store::stream_text(plan, model.item_ids, users, [&]() -> const UserBlock* {
    log.progress(next - users.begin, users.size(), "users");
    if (next == users.end) return nullptr;
    generator.generate(overlap(users, {next, next + step}), block);
    next += block.rows.users();
    return &block;
  });
}

}  // namespace ratesynth::pipeline
