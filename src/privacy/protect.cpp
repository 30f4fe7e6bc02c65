#include "ratesynth/privacy/protect.hpp"

#include <fmt/format.h>

#include "privacy/steps.hpp"
#include "ratesynth/core/errors.hpp"
#include "ratesynth/core/node_rows.hpp"
#include "ratesynth/core/text.hpp"

namespace ratesynth::privacy {
namespace {

/// Losing more of the interactions or of the users than this changes what the dataset stands for.
constexpr double most_quiet_loss = 0.1;

/// Collective.
void leave_out_rare_items(Collective& ranks, int64_t least_users, Reference& reference,
                          Protection& protection, Log& log) {
  const LookupTable<int64_t> users_of = count_items(ranks, reference.rows);
  const int64_t most_users = std::ranges::max(users_of);
  const std::string flag = option("min_item_users", std::to_string(least_users));
  require(least_users <= most_users, fmt::format("{} would leave no item: the most popular has {}",
                                                 flag, counted(most_users, "user")));
  protection.left_out_items.resize(least_users);
  std::vector<int32_t> own;
  for (auto [item, end] = even_share(std::ssize(users_of), ranks.size(), ranks.rank()); item < end;
       ++item) {
    if (users_of[item] < least_users) {
      ++protection.left_out_items[users_of[item]];
    } else {
      own.push_back(static_cast<int32_t>(item));
    }
  }
  ranks.allreduce(protection.left_out_items, Reduction::sum);
  const LookupTable<int32_t> kept = gather_on_node(ranks, own);
  const int64_t users = reference.total_users;
  const int64_t interactions = reference.total_interactions;
  keep_items(ranks, kept, reference);
  protection.left_out_users = users - reference.total_users;

  const int64_t lost = interactions - reference.total_interactions;
  const std::string message = fmt::format(
      "{} left out {} of {}, and with them {} and {}", flag,
      with_commas(std::ssize(users_of) - std::ssize(kept)), counted(std::ssize(users_of), "item"),
      counted(lost, "interaction"), counted(protection.left_out_users, "user"));
  const double lost_share = static_cast<double>(lost) / static_cast<double>(interactions);
  const double gone_share =
      static_cast<double>(protection.left_out_users) / static_cast<double>(users);
  if (std::max(lost_share, gone_share) <= most_quiet_loss) return log.note(message);
  log.warn(fmt::format(
      "{}: {:.0f}% of the interactions and {:.0f}% of the users. {} protects rare items without "
      "dropping them",
      message, 100 * lost_share, 100 * gone_share, option("min_users")));
}

}  // namespace

Protection protect(Collective& ranks, const Options& options, Reference& reference, Log& log) {
  const int64_t min_users = options.min_users;
  Protection protection;
  protection.floor.min_users = min_users;
  if (options.min_item_users > 1)
    leave_out_rare_items(ranks, options.min_item_users, reference, protection, log);
  if (min_users == 1 && !options.hide_ids) return protection;

  require(reference.total_users >= least_users_to_protect(min_users),
          fmt::format("the reference has only {}, too few to protect: {} needs {}. If it holds "
                      "nothing private, pass {}",
                      counted(reference.total_users, "user"),
                      option("min_users", std::to_string(min_users)),
                      with_commas(least_users_to_protect(min_users)), option("min_users", "1")));
  log.phase("protect");
  const LookupTable<Fingerprint> prints = fingerprints_of(ranks, reference);
  if (min_users > 1) {
    leave_out_personal_columns(reference, log);
    bound_histories(ranks, min_users, prints, reference);
    if (reference.schema.has(time_column)) bound_times(ranks, min_users, reference);
    if (reference.schema.has(rating_column)) pool_rating_levels(ranks, min_users, reference);
  }
  anonymize_items(ranks, options, prints, reference, protection);
  return protection;
}

}  // namespace ratesynth::privacy
