#include "input/columns/kinds.hpp"
#include "input/columns/times.hpp"
#include "input/errors.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/input/read_ratings.hpp"

namespace ratesynth::input {
namespace {

void note_histogram(const std::vector<RatingBin>& bins, Log& log) {
  constexpr int64_t longest_bar = 30;
  if (bins.empty()) return;
  std::vector<std::string> labels;
  size_t label_width = 0;
  for (const RatingBin& bin : bins) {
    labels.push_back(bin.lowest == bin.highest ? fmt::format("{}", bin.lowest)
                                               : fmt::format("{} to {}", bin.lowest, bin.highest));
    label_width = std::max(label_width, labels.back().size());
  }
  const int64_t most = std::ranges::max(bins, {}, &RatingBin::count).count;
  for (size_t at = 0; at < bins.size(); ++at) {
    log.note(fmt::format("  rating {:>{}}  {:>{}}  {}", labels[at], label_width,
                         with_commas(bins[at].count), with_commas(most).size(),
                         std::string(divide_up(bins[at].count * longest_bar, most), '#')));
  }
}

void note_rows(const ReadSummary& summary, const ReadOptions& options, Log& log) {
  const bool is_matrix = options.layout == Layout::matrix;
  const std::string noun = is_matrix || options.layout == Layout::adjacency ? "pair" : "row";
  std::string read = fmt::format("read {}, {}", counted(summary.rows, noun),
                                 counted(summary.repeats, "repeated pair"));
  if (summary.repeats > 0) {
    read += options.timeline.repeats ? " (kept as events)"
            : options.timeline.order
                ? fmt::format(" (the first stays; {} keeps all)", option("keep_repeats"))
            : summary.histogram.empty() ? " (each counts once)"
                                        : " (each counts once, with its highest rating)";
  }
  // In the order of `Skipped`.
  const std::array<std::pair<std::string, const char*>,
                   std::tuple_size_v<decltype(summary.skipped)>>
      reasons{{{is_matrix ? "unrated cell" : "unrated row", ""},
               {noun, " with a missing id"},
               {noun, " with no time"},
               {"row", " with no item"},
               {"line", " above the table"},
               {"comment", ""},
               {"line", " with no data"},
               {"repeated header", ""}}};
  for (size_t at = 0; at < reasons.size(); ++at) {
    if (summary.skipped[at] > 0)
      read += "; left out " + counted(summary.skipped[at], reasons[at].first) + reasons[at].second;
  }
  log.note(read);
}

void warn_of_rounded_ids(const Vocabulary& ids, Log& log) {
  for (int64_t item = 0; item < ids.size(); ++item) {
    if (!contains(ids[item], "E+") || !is_number(ids[item])) continue;
    return log.warn(fmt::format(
        "the item id {} looks like a long number that a spreadsheet rounded, which merges items",
        shown(ids[item])));
  }
}

}  // namespace

void report(const ReadResult& result, const ReadOptions& options, Log& log) {
  const Reference& reference = result.reference;
  const ReadSummary& summary = result.summary;
  const Description& file = summary.first_file;
  const std::string& unused_times = file.unused_times;
  log.note(file.form);
  if (!file.example.empty()) log.note("for example: " + file.example);
  if (const size_t kept = options.keep_columns.size(); kept > 0)
    log.note("keeping " + kept_words(std::span(reference.schema.columns).last(kept)));
  if (!file.unused_columns.empty())
    log.note(fmt::format("left out {}; see {}", file.unused_columns, option("keep_columns")));
  note_rows(summary, options, log);
  note_histogram(summary.histogram, log);
  if (options.threshold) {
    log.note(fmt::format("threshold {} kept {} and dropped {}, and with them {} and {}",
                         *options.threshold, counted(reference.total_interactions, "pair"),
                         with_commas(summary.dropped_pairs), counted(summary.dropped_users, "user"),
                         counted(summary.dropped_items, "item")));
  }
  log.note(fmt::format("reference: {}, {}, {}", counted(reference.total_users, "user"),
                       counted(reference.item_ids.size(), "item"),
                       counted(reference.total_interactions, "interaction")));

  if (options.timeline.times) {
    log.note(fmt::format("{} from {} to {} UTC", counted(summary.events, "event"),
                         time_text(summary.earliest), time_text(summary.latest)));
  } else if (options.timeline.order) {
    log.note(counted(summary.events, "event") + " in the order of the " +
             (unused_times.empty() ? "rows" : "times"));
  }
  if (!unused_times.empty()) {
    log.note(fmt::format("the times in {} {}; {} learns from them", unused_times,
                         options.timeline.order ? "give only the order" : "are not used",
                         option("keep_times")));
  }

  if (options.layout == Layout::matrix && summary.count_of(Skipped::unrated) == 0 &&
      summary.dropped_pairs == 0) {
    log.warn("every user rated every item; if some value means \"not rated\", pass it as " +
             option("missing"));
  }
  if (summary.null_like_ids > 0) {
    log.warn(
        fmt::format("NULL, NA or the like was taken for an id {}; if it means \"missing\", pass {}",
                    counted(summary.null_like_ids, "time"), option("skip_missing_ids")));
  }
  warn_of_rounded_ids(reference.item_ids, log);
}

}  // namespace ratesynth::input
