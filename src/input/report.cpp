#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "input/line_error.hpp"
#include "input/numbers.hpp"
#include "input/times.hpp"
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

/// Ids are text and stay as they are, but some spellings show that a program took them for numbers.
void warn_of_damaged_ids(const Vocabulary& ids, Log& log) {
  if (std::ranges::find(ids.bytes, '.') == ids.bytes.end()) return;
  std::unordered_set<std::string_view> whole_parts;
  for (int64_t item = 0; item < ids.size(); ++item) {
    const std::string_view id = ids[item];
    if (id.find("E+") != std::string_view::npos && is_number(id)) {
      return log.warn(
          fmt::format("the item id {} looks like a long number that a spreadsheet "
                      "rounded, which merges items",
                      shown(id)));
    }
    if (id.ends_with(".0") && is_number(id)) whole_parts.insert(id.substr(0, id.size() - 2));
  }
  for (int64_t item = 0; item < ids.size() && !whole_parts.empty(); ++item) {
    if (whole_parts.contains(ids[item])) {
      return log.warn(fmt::format("ids are text, so '{0}' and '{0}.0' are two items", ids[item]));
    }
  }
}

}  // namespace

void report(const ReadResult& result, const ReadOptions& options, Log& log) {
  const auto& [reference, summary] = result;
  const auto& [form, example, unused_times] = summary.first_file;
  log.note(form);
  if (!example.empty()) log.note("for example: " + example);
  const bool is_matrix = options.layout == Layout::matrix;
  std::string read = fmt::format(
      "read {}, {}",
      counted(summary.rows, is_matrix || options.layout == Layout::adjacency ? "pair" : "row"),
      counted(summary.repeats, "repeated pair"));
  if (summary.repeats > 0) {
    read += options.timeline.repeats ? " (kept as events)"
            : options.timeline.order
                ? fmt::format(" (the first stays; {} keeps all)", option("keep_repeats"))
            : summary.histogram.empty() ? " (each counts once)"
                                        : " (each counts once, with its highest rating)";
  }
  if (summary.unrated > 0) {
    read += fmt::format("; left out {}",
                        counted(summary.unrated, is_matrix ? "unrated cell" : "unrated row"));
  }
  if (summary.missing_ids > 0) {
    read += fmt::format("; left out {} with a missing id", with_commas(summary.missing_ids));
  }
  log.note(read);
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

  if (is_matrix && summary.unrated == 0 && summary.dropped_pairs == 0) {
    log.warn("every user rated every item; if some value means \"not rated\", pass it as " +
             option("missing"));
  }
  if (summary.null_like_ids > 0) {
    log.warn(
        fmt::format("NULL, NA or the like was taken for an id {}; if it means \"missing\", pass {}",
                    counted(summary.null_like_ids, "time"), option("skip_missing_ids")));
  }
  warn_of_damaged_ids(reference.item_ids, log);
}

}  // namespace ratesynth::input
