// Chooses a column's levels under the floor.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <numeric>
#include <set>
#include <sstream>

#include "columns/levels/levels.hpp"
#include "ratesynth/core/text.hpp"

namespace ratesynth::columns {
namespace {

constexpr std::string_view masked_label = "(other)";

/// Some cells, and as many of their holders as the floor asks about.
struct Held {
  int64_t cells = 0;
  std::set<int64_t> holders = {};
};

/// The cells of one value.
struct Run : Held {
  double value = 0;
  int32_t level = 0;
};

class Coder {
 public:
  Coder(const ColumnSpec& spec, int64_t min_users, int32_t most_levels)
      : spec_(spec), min_users_(min_users), most_levels_(most_levels) {}

  Coding code(Cells cells, std::span<const int64_t> holders) {
    count_runs(cells, holders);
    if (!spec_.has_labels() && is_common(filled_)) {
      find_grain();
      bound_extremes(cells, holders);
      count_runs(cells, holders);
    }
    if (!is_common(filled_)) {
      coding_.remark = "is left out, as too few have a value in it";
    } else {
      spec_.kind == Kind::category ? code_categories()
      : spec_.kind == Kind::set    ? code_sets()
                                   : code_numbers();
    }

    // That a few lack a value is as rare as any other.
    const int32_t missing_level =
        is_common(missing_) || runs_.empty() ? 0 : std::ranges::max(runs_, {}, &Run::cells).level;
    for (const double cell : cells) {
      coding_.level_of_cell.push_back(
          cell == missing_cell ? missing_level
                               : std::ranges::lower_bound(runs_, cell, {}, &Run::value)->level);
    }
    coding_.level_of_code.assign(spec_.labels.size() + 1, masked_level_);
    coding_.level_of_code[0] = missing_level;
    for (const Run& run : runs_) {
      if (spec_.has_labels()) coding_.level_of_code[static_cast<size_t>(run.value) + 1] = run.level;
    }
    return std::move(coding_);
  }

 private:
  void count_runs(const Cells& cells, std::span<const int64_t> holders) {
    std::vector<std::pair<double, int64_t>> sorted;
    for (size_t at = 0; at < cells.size(); ++at) sorted.emplace_back(cells[at], holders[at]);
    std::ranges::sort(sorted);
    runs_.clear();
    missing_ = filled_ = {};
    for (const auto& [value, holder] : sorted) {
      if (value != missing_cell && (runs_.empty() || runs_.back().value != value))
        runs_.push_back({{}, value});
      Held& held = value == missing_cell ? missing_ : runs_.back();
      ++held.cells;
      if (std::ssize(held.holders) <= min_users_) held.holders.insert(holder);
    }
    for (const Run& run : runs_) add(filled_, run);
  }

  void add(Held& sum, const Held& part) const {
    sum.cells += part.cells;
    if (std::ssize(sum.holders) <= min_users_)
      sum.holders.insert(part.holders.begin(), part.holders.end());
  }
  bool is_common(const Held& held) const { return std::ssize(held.holders) >= min_users_; }
  /// Whether it can be a level alone.
  bool is_large(const Held& held) const {
    return is_common(held) && 2 * filled_.cells <= held.cells * (most_levels_ - 2);
  }
  const std::string& label_of(const Run& run) const {
    return spec_.labels[static_cast<size_t>(run.value)];
  }

  int32_t add_level(double low, double high) {
    levels_.lows.push_back(low);
    levels_.highs.push_back(high);
    return levels_.size() - 1;
  }
  int32_t level_called(std::string_view label) {
    for (int32_t code = 0; code < levels_.labels.size(); ++code) {
      if (levels_.labels[code] == label) return code + 1;
    }
    levels_.labels.push_back(label);
    return add_level(levels_.size() - 1, levels_.size() - 1);
  }

  /// Even without a floor, what only one holder has says nothing of others.
  template <class Parts>
  bool singles_out(const Parts& parts) {
    int64_t lead = 0;
    for (const Held& part : parts)
      lead += is_common(part) && part.holders.size() > 1 ? -part.cells : part.cells;
    if (lead > 0) coding_.remark = "is left out, as most of its values are too rare to share";
    return lead > 0;
  }

  /// Consecutive runs that make a level: one that is large, or several that are so together.
  std::vector<std::span<Run>> pools() {
    std::vector<std::span<Run>> all;
    Held open;
    auto begin = runs_.begin();
    for (auto run = begin; run != runs_.end();) {
      if (!is_large(*run) || !is_common(open)) add(open, *run++);
      if (!is_large(open) && !(is_common(open) && (run == runs_.end() || is_large(*run)))) continue;
      all.emplace_back(std::exchange(begin, run), run);
      open = {};
    }
    all.back() = {all.back().begin(), all.back().size() + (runs_.end() - begin)};
    return all;
  }

  void code_categories() {
    if (singles_out(runs_)) return;
    std::ranges::stable_sort(runs_, std::greater(), &Run::cells);
    Held masked;
    int64_t masked_values = 0;
    for (Run& run : runs_) {
      if (is_common(run) && levels_.size() + 1 < most_levels_) {
        run.level = level_called(label_of(run));
      } else {
        add(masked, run);
        ++masked_values;
      }
    }
    masked_level_ = is_common(masked) ? level_called(masked_label) : 1;
    for (Run& run : runs_) run.level = run.level == 0 ? masked_level_ : run.level;
    std::ranges::sort(runs_, {}, &Run::value);
    if (masked_values == 0) return;
    coding_.remark =
        fmt::format("has {}, in {}, masked as {:?}", counted(masked_values, "rare value"),
                    counted(masked.cells, "cell"), levels_.labels[masked_level_ - 1]);
  }

  std::vector<std::string> members_of(const Run& run) const {
    std::vector<std::string> members;
    std::istringstream label(label_of(run));
    for (std::string member; std::getline(label, member, member_separator);)
      members.push_back(member);
    return members;
  }

  /// A pool of rare sets gets the members that the levels so far have too seldom.
  void code_sets() {
    std::map<std::string, Held> members;
    for (const Run& run : runs_) {
      for (const std::string& member : members_of(run)) add(members[member], run);
    }
    std::vector<Held> uses;
    uses.reserve(members.size());
    for (const auto& member : members) uses.push_back(member.second);
    if (singles_out(uses)) return;
    std::map<double, std::set<std::pair<int64_t, std::string>>> commonest_first;
    for (const Run& run : runs_) {
      for (const std::string& member : members_of(run))
        commonest_first[run.value].emplace(-members[member].cells, member);
    }
    std::ranges::stable_sort(
        runs_, {}, [&](const Run& run) -> auto& { return commonest_first[run.value]; });
    std::map<std::string, int64_t> owed;
    for (const std::span<Run> pool : pools()) {
      int64_t cells = 0;
      std::set<std::string> met;
      for (const Run& run : pool) {
        cells += run.cells;
        for (const std::string& member : members_of(run)) {
          owed[member] += run.cells;
          if (is_common(members[member])) met.insert(member);
        }
      }
      const Run& largest = *std::ranges::max_element(pool, {}, &Run::cells);
      std::vector<std::string> chosen(met.begin(), met.end());
      std::erase_if(chosen, [&](const std::string& member) { return 2 * owed[member] < cells; });
      if (chosen.empty() && !met.empty())
        chosen = {
            std::ranges::max(met, {}, [&](const std::string& member) { return owed[member]; })};
      if (is_large(largest)) chosen = members_of(largest);
      for (const std::string& member : chosen) owed[member] -= cells;
      const std::string label = fmt::to_string(fmt::join(chosen, std::string{member_separator}));
      for (Run& run : pool) run.level = label.empty() ? 0 : level_called(label);
    }
    std::ranges::sort(runs_, {}, &Run::value);
  }

  /// To the mean of the Mth to the 2Mth most extreme holder, as the floor does for histories.
  void bound_extremes(Cells& cells, std::span<const int64_t> holders) const {
    for (const double sign : {1, -1}) {
      std::map<int64_t, double> furthest;
      for (size_t at = 0; at < cells.size(); ++at) {
        if (cells[at] == missing_cell) continue;
        double& own = furthest.try_emplace(holders[at], missing_cell).first->second;
        own = std::max(own, sign * cells[at]);
      }
      Cells all;
      for (const auto& holder : furthest) all.push_back(holder.second);
      if (min_users_ == 1) return;
      std::ranges::sort(all, std::greater());
      all.resize(std::min<size_t>(all.size(), 2 * min_users_));
      const double mean = std::accumulate(all.begin() + min_users_ - 1, all.end(), 0.0) /
                          static_cast<double>(std::ssize(all) - min_users_ + 1);
      // A value that enough holders share is nobody's own.
      const double last = all[min_users_ - 1];
      const double bound =
          std::ranges::count(all, last) >= min_users_ ? last : levels_.rounded(mean);
      for (double& cell : cells) {
        if (cell != missing_cell) cell = sign * std::min(sign * cell, bound);
      }
    }
  }

  /// The coarsest that all but a few cells have, or else six digits of a usual one.
  void find_grain() {
    constexpr int64_t cells_for_a_stray = 200;
    const double usual = std::max(std::abs(runs_[runs_.size() / 4].value),
                                  std::abs(runs_[runs_.size() * 3 / 4].value));
    for (levels_.scale = 1;; levels_.scale *= 10) {
      for (const double step : {1000, 100, 25, 10, 5, 1}) {
        levels_.step = step;
        Held strays;
        for (const Run& run : runs_) {
          if (levels_.rounded(run.value) != run.value) add(strays, run);
        }
        if (!is_common(strays) || strays.cells * cells_for_a_stray < filled_.cells) return;
      }
      if (usual * levels_.scale >= 1e5 || levels_.scale >= 1e22) return;
    }
  }

  void code_numbers() {
    for (const std::span<Run> pool : pools()) {
      double cells = 0;
      double sum = 0;
      double squares = 0;
      for (const Run& run : pool) {
        const double rise = run.value - pool[0].value;
        cells += static_cast<double>(run.cells);
        sum += static_cast<double>(run.cells) * rise;
        squares += static_cast<double>(run.cells) * rise * rise;
      }
      const double rise = sum / cells;
      const double mean = pool[0].value + rise;
      // As wide as an even spread with this variance, but short of any holder's own value.
      const double reach = std::min(std::sqrt(3 * std::max(0.0, squares / cells - rise * rise)),
                                    0.9 * std::min(rise, pool.back().value - mean));
      const Run& largest = *std::ranges::max_element(pool, {}, &Run::cells);
      const int32_t level = is_large(largest) || pool.size() == 1
                                ? add_level(largest.value, largest.value)
                                : add_level(mean - reach, mean + reach);
      for (Run& run : pool) run.level = level;
    }
  }

  const ColumnSpec& spec_;
  int64_t min_users_;
  int32_t most_levels_;
  /// By value, except while levels are chosen.
  std::vector<Run> runs_;
  Held filled_;
  Held missing_;
  int32_t masked_level_ = 0;
  Coding coding_{
      {spec_.name, static_cast<int64_t>(spec_.kind), {}, {missing_cell}, {missing_cell}, 1, 1},
      {},
      {},
      {}};
  Levels& levels_ = coding_.levels;
};

}  // namespace

Coding code_cells(const ColumnSpec& spec, std::span<const double> cells,
                  std::span<const int64_t> holders, int64_t min_users, int32_t most_levels) {
  return Coder(spec, min_users, most_levels).code({cells.begin(), cells.end()}, holders);
}

}  // namespace ratesynth::columns
