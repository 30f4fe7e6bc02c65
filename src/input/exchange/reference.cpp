// Takes the steps of the exchange in turn, and sums up what was read.

#include "input/columns/kinds.hpp"
#include "input/errors.hpp"
#include "input/exchange/grouping.hpp"
#include "input/exchange/owners.hpp"
#include "input/exchange/settling.hpp"

namespace ratesynth::input {
namespace {

/// Replaces the codes in all pairs by slots.
void use_slots(ParsedRows& parsed) {
  if (parsed.users.codes_are_slots() && parsed.items.codes_are_slots()) return;
  for (auto& chunk : parsed.chunks) {
    for (auto& pair : chunk.pairs)
      pair = {parsed.users.slot_of(pair.user),
              parsed.items.slot_of(pair.item()) << 1 | pair.is_kept()};
  }
}

/// Collective. Sets `all` to the ids in all ranks' tables whose slot has a non-zero entry in
/// `numbers`, and returns the position of each slot's among them.
std::vector<uint32_t> number_ids(Collective& ranks, const IdTable& table,
                                 std::vector<uint32_t> numbers, Vocabulary& all) {
  IdTable::Sorted mine = table.sorted(numbers);
  all = std::move(mine.ids);
  Buffer<uint32_t> positions(all.size());
  std::iota(positions.begin(), positions.end(), 0);
  if (ranks.size() > 1) positions = join_all_ids(ranks, all);
  require(all.size() <= int32_limit,
          "the ratings name more than 2,147,483,647 items, which is the limit");
  for (size_t index = 0; index < positions.size(); ++index)
    numbers[mine.slots[index]] = positions[index];
  return numbers;
}

/// Collective. Gives the kept columns to ranks that have read nothing, and replaces their codes by
/// positions among the distinct cells of each, which it returns.
std::vector<Vocabulary> number_cells(Collective& ranks, ParsedRows& parsed) {
  const int first = static_cast<int>(
      reduce(ranks, parsed.kept.empty() ? ranks.size() - 1 : ranks.rank(), Reduction::min));
  std::vector<KeptColumn> kept = parsed.kept;
  kept.resize(reduce(ranks, std::ssize(kept), Reduction::max));
  for (KeptColumn& column : kept) {
    share_from(ranks, column.name, first);
    ranks.broadcast(std::as_writable_bytes(std::span(&column.kind, 1)), first);
  }
  agree(ranks, [&] { parsed.keep(kept); });
  parsed.kept = kept;
  std::vector<Vocabulary> cells(kept.size());
  for (size_t place = 0; place < kept.size(); ++place) {
    const IdTable table = std::move(parsed.kept_cells[place]);
    std::vector<uint32_t> numbers(table.slot_count());
    for (auto& chunk : parsed.chunks) {
      for (int64_t& code : chunk.columns[1 + place]) numbers[code = table.slot_of(code)] = 1;
    }
    numbers = number_ids(ranks, table, std::move(numbers), cells[place]);
    for (auto& chunk : parsed.chunks) {
      for (int64_t& slot : chunk.columns[1 + place]) slot = numbers[slot];
    }
  }
  return cells;
}

/// Collective. Fills the reference's rows, events and item ids, counts this rank's rows, and
/// returns the ids of its users.
template <class Word>
Vocabulary gather_users(Collective& ranks, ParsedRows& parsed, Reference& reference) {
  ReadSummary& counts = parsed.summary;
  use_slots(parsed);
  Vocabulary user_ids;
  std::vector<uint32_t> numbers(parsed.items.slot_count());
  for (const auto& chunk : parsed.chunks) {
    for (const auto pair : chunk.pairs) numbers[pair.item()] = 1;
  }
  numbers = number_ids(ranks, parsed.items, std::move(numbers), reference.item_ids);
  auto entries = group_by_user<Word>(parsed, numbers, user_ids);
  parsed.users = {};
  parsed.items = {};
  if (ranks.size() > 1) move_to_owners(ranks, entries, user_ids);
  int64_t pairs = 0;
  if (!parsed.schema.order) {
    pairs = settle_pairs(entries, reference.rows);
  } else if constexpr (std::is_same_v<Word, uint64_t>) {
    pairs = settle_events(entries, parsed, reference);
  }
  counts.rows = std::ssize(entries.words) / parsed.entry_words();
  counts.repeats = counts.rows - pairs;
  counts.dropped_pairs = pairs - reference.rows.size();
  counts.dropped_users = std::ssize(entries.offsets) - 1 - reference.rows.users();
  counts.events = reference.events.size();
  if (counts.dropped_users == 0) return user_ids;
  Vocabulary kept_ids;
  for (int64_t user = 0; user < user_ids.size(); ++user) {
    int64_t at = entries.offsets[user];
    while (at < entries.offsets[user + 1] && (entries.words[at] >> entries.rating_bits & 1) == 0)
      at += parsed.entry_words();
    if (at < entries.offsets[user + 1]) kept_ids.push_back(user_ids[user]);
  }
  return kept_ids;
}

/// Collective. Gives every rank the sums, and the description of the first rank that has one.
void sum_up(Collective& ranks, ReadSummary& summary) {
  ranks.allreduce(summary.skipped, Reduction::sum);
  for (int64_t* count : {&summary.rows, &summary.repeats, &summary.dropped_pairs,
                         &summary.dropped_users, &summary.events, &summary.null_like_ids})
    *count = reduce(ranks, *count);
  auto& [form, example, unused_times, unused_columns, user_name, item_name] = summary.first_file;
  const int64_t first =
      reduce(ranks, form.empty() ? ranks.size() - 1 : ranks.rank(), Reduction::min);
  for (std::string* words :
       {&form, &example, &unused_times, &unused_columns, &user_name, &item_name})
    share_from(ranks, *words, static_cast<int>(first));
}

/// Collective. Renumbers the items without those that no rank's rows hold, and returns their
/// number.
int64_t drop_unused_ids(Collective& ranks, Reference& reference) {
  const int64_t items = reference.item_ids.size();
  reference.rows.item_count = static_cast<int32_t>(items);
  const LookupTable<int32_t> numbers = drop_unused_items(ranks, reference.rows);
  for (int32_t& item : reference.events.items) item = numbers[item];
  reference.item_ids = make_ids(ranks, items, [&](int64_t item, Vocabulary& kept) {
    if (numbers[item + 1] > numbers[item]) kept.push_back(reference.item_ids[item]);
  });
  return items - reference.item_ids.size();
}

}  // namespace

ReadResult build_reference(Collective& ranks, ParsedRows& parsed, const ReadOptions& options,
                           const std::string& name) {
  Reference mine;
  const bool is_wide = parsed.schema.order || options.keep_ratings;
  const std::vector<Vocabulary> cells = number_cells(ranks, parsed);
  Vocabulary user_ids =
      (is_wide ? gather_users<uint64_t> : gather_users<uint32_t>)(ranks, parsed, mine);
  ReadSummary& summary = parsed.summary;
  summary.histogram = parsed.histogram(ranks);
  sum_up(ranks, summary);
  if (summary.rows == 0)
    fail("{}: there are no {} to read", name, options.is_table() ? "rows" : "interactions");
  if (summary.rows == summary.repeats + summary.dropped_pairs) {
    fail("{}: no rating is above the threshold of {}, as the highest is {}; lower {}", name,
         options.threshold.value_or(0), summary.histogram.back().highest, option("threshold"));
  }
  if (summary.dropped_pairs > 0) summary.dropped_items = drop_unused_ids(ranks, mine);
  if (options.timeline.times) {
    const Buffer<int64_t>& times = mine.events.times();
    summary.earliest =
        reduce(ranks, times.empty() ? INT64_MAX : std::ranges::min(times), Reduction::min);
    summary.latest =
        reduce(ranks, times.empty() ? INT64_MIN : std::ranges::max(times), Reduction::max);
  }
  const bool trusts_points = reduce(ranks, parsed.trusts_points ? 0 : 1) == 0;
  for (size_t place = 0; place < cells.size(); ++place) {
    parsed.schema.columns.push_back(
        interpret_cells(parsed.kept[place], cells[place],
                        {options, trusts_points, name, summary.warnings}, mine.events.columns));
    if (!options.is_table()) make_whole(ranks, parsed.schema.columns.back(), mine.events.columns);
  }
  ReadResult result{make_reference(ranks, std::move(mine.rows), std::move(mine.item_ids)), summary,
                    std::move(user_ids)};
  result.reference.events = std::move(mine.events);
  result.reference.schema = parsed.schema;
  result.reference.threshold = options.threshold;
  return result;
}

}  // namespace ratesynth::input
