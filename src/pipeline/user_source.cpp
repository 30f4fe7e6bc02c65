#include "ratesynth/pipeline/user_source.hpp"

#include <fmt/format.h>

#include "ratesynth/core/machine.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/pipeline/pace.hpp"

namespace ratesynth::pipeline {

void check_room(int64_t users, double entries_for_each_user, std::string_view noun) {
  // An item and its value, and a user's offset.
  const double bytes = static_cast<double>(users) * (8 * entries_for_each_user + 8);
  static const auto limit =
      static_cast<double>(std::min(node_memory_bytes(), address_space_bytes()));
  if (bytes <= limit) return;
  throw Error(fmt::format("{} would take {}, and there is {} of memory; ask for fewer at a time",
                          counted(users, noun), byte_size(bytes), byte_size(limit)));
}

UserSource drawn_users(const std::shared_ptr<const model::Model>& model,
                       const DatasetRequest& request, Log& log) {
  const store::DatasetPlan plan = plan_dataset(request, *model, log).plan;
  const auto open = [model, options = generator_options(plan)]() -> UserSource::Reader {
    const auto generator = std::make_shared<generate::Generator>(*model, options);
    return [model, generator](Range users, const TakeBlock& take) {
      generator->for_each_block(users, take);
    };
  };
  return {.plan = plan,
          .entries_for_each_user = generate::entries_for_each_user(*model),
          .item_ids = [model] { return model->item_ids; },
          .item_table =
              [model, plan] {
                return generate::Generator(*model, generator_options(plan)).item_table();
              },
          .open = open,
          .pace = request.pace};
}

UserSource stored_users(const std::filesystem::path& folder) {
  const auto dataset = std::make_shared<const store::DatasetReader>(folder);
  const store::DatasetPlan& plan = dataset->manifest().plan;
  const store::ShardRecord totals = dataset->manifest().totals();
  const auto open = [dataset]() -> UserSource::Reader {
    return [dataset, bookmark = store::Bookmark()](Range users, const auto& take) mutable {
      dataset->read_users(users, take, &bookmark);
    };
  };
  const auto by_time = [dataset](bool held_out) { return dataset->read_by_time(held_out); };
  return {
      .plan = plan,
      .entries_for_each_user = static_cast<double>(std::max(totals.interactions, totals.events)) /
                               static_cast<double>(plan.users),
      .uses_hdf5 = plan.format->is_container(),
      .item_ids = [dataset] { return dataset->item_ids(); },
      .item_table = [dataset] { return dataset->item_table(); },
      .open = open,
      .read_by_time = plan.by_time ? std::function(by_time) : nullptr};
}

store::EventStream events_by_time(const UserSource& source, bool held_out, Log& log) {
  const store::DatasetPlan& plan = source.plan;
  require(plan.schema.has(time_column), "there are no times: fit with " + option("keep_times"));
  if (source.read_by_time) return source.read_by_time(held_out);
  const auto by_user = [&](const TakeBlock& take) {
    source.open()(plan.all_users(), [&](const UserBlock& block) {
      log.progress(block.first_user - plan.first_user, plan.users, "users");
      take(block);
    });
  };
  return paced(
      store::sort_by_time(plan, plan.all_users(), by_user, source.entries_for_each_user, held_out),
      source.pace, log);
}

}  // namespace ratesynth::pipeline
