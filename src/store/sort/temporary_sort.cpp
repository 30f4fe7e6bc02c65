#include <fcntl.h>
#include <fmt/format.h>

#include "ratesynth/core/text.hpp"
#include "ratesynth/store/time_sort.hpp"

namespace ratesynth::store {

EventStream sort_by_time(DatasetPlan plan, Range users, const BlockSource& source,
                         double events_for_each_user, bool held_out) {
  plan.first_user = users.begin;
  plan.shard_users = plan.users = std::max<int64_t>(1, users.size());
  plan.time_cuts.clear();
  const char* chosen = std::getenv("TMPDIR");
  const Path folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
  const double bytes =
      run_bytes_for_each_shard(plan, events_for_each_user * static_cast<double>(plan.users));
  const auto room = static_cast<double>(free_bytes_at(folder));
  require(bytes <= room, fmt::format("sorting by time needs about {} in {}, and {} is free; set "
                                     "TMPDIR to a larger folder",
                                     byte_size(bytes), folder.string(), byte_size(room)));
  struct Sorted {
    DatasetPlan plan;
    std::optional<File> file = {};
    std::string run = {};
    EventStream next = {};
  };
  const std::shared_ptr<Sorted> sorted(new Sorted{std::move(plan)});
  const Path path = folder / ("ratesynth-" + unique_name());
  const File& file = sorted->file.emplace(path, O_WRONLY | O_CREAT | O_EXCL, Access::confidential);
  // Without a name, it goes when the process does.
  remove_file(path);
  sorted->run = fmt::format("/proc/self/fd/{}", file.descriptor());
  write_run(sorted->plan, {0, 1}, source, sorted->run);
  sorted->next = SortedShard(sorted->plan, {&sorted->run, 1}, {0, 1}, 0).events(held_out);
  return [sorted](Events& events) { return sorted->next(events); };
}

}  // namespace ratesynth::store
