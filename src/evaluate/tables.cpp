#include "evaluate/tables.hpp"

#include <fmt/format.h>

#include <cmath>

#include <ctime>
#include "ratesynth/core/text.hpp"

namespace ratesynth::evaluate {
namespace {

using CellOf = std::function<Cell(const Column&)>;

Cell missing_cell() { return {"-"}; }

Cell percent_cell(std::optional<double> share) {
  return share ? Cell{percent_text(*share)} : missing_cell();
}

CellOf with_spread(Measure measure, int places) {
  return [measure = std::move(measure), places](const Column& column) {
    const auto estimate = column.findings.estimate(measure);
    if (!estimate) return missing_cell();
    return Cell{fmt::format("{:.{}f}", estimate->mean, places),
                estimate->spread ? fmt::format("± {:.{}f}", *estimate->spread, places) : ""};
  };
}

CellOf as_percent(Measure measure) {
  return [measure = std::move(measure)](const Column& column) {
    return percent_cell(column.findings.mean(measure));
  };
}

CellOf as_count(Measure measure) {
  return [measure = std::move(measure)](const Column& column) {
    const auto mean = column.findings.mean(measure);
    return mean ? Cell{with_commas(std::llround(*mean))} : missing_cell();
  };
}

/// For a comparison with the reference, which says nothing of the reference itself.
CellOf but_reference(CellOf cell_of) {
  return [cell_of = std::move(cell_of)](const Column& column) {
    return column.role == Role::reference ? missing_cell() : cell_of(column);
  };
}

/// A table with a column for each dataset.
struct SideBySide {
  SideBySide(std::string heading, std::vector<Column> shown) : columns(std::move(shown)) {
    table.headings.push_back(std::move(heading));
    for (const Column& column : columns) table.headings.push_back(column.title);
  }

  void add(std::string_view name, const CellOf& cell_of) {
    std::vector<Cell>& row = table.rows.emplace_back(1, Cell{std::string(name)});
    for (const Column& column : columns) row.push_back(cell_of(column));
  }

  std::vector<Column> columns;
  Table table;
};

Cell kept_of(int32_t kept, int32_t all) { return {fmt::format("{} of {}", kept, all)}; }

std::string error_text(double error) {
  return error < 100 ? fmt::format("{:.3f}", error) : fmt::format("{:.4g}", error);
}

}  // namespace

std::string_view key_of(Role role) {
  constexpr std::array keys{"reference", "generated", "other_method", "baseline"};
  return keys[static_cast<size_t>(role)];
}

std::vector<Column> columns_of(const Report& report) {
  const auto title_of = [](const Findings& findings) {
    if (cluster_count(findings) == 0) return std::string("synthetic");
    return fmt::format("{}, K={}", findings.method, cluster_count(findings));
  };
  std::vector<Column> columns{
      {Role::reference, "real", report.study.reference, "reference"},
      {Role::generated, title_of(report.generated()), report.generated(), "generated"}};
  constexpr std::array styles{"other_method", "first", "second"};
  for (size_t count = 0; const Findings* other : report.other_methods()) {
    columns.push_back(
        {Role::other_method, title_of(*other), *other, styles[count++ % styles.size()]});
  }
  columns.push_back({Role::baseline, "baseline", report.study.baseline, "baseline"});
  return columns;
}

std::string percent_text(double share) {
  if (share == 0) return "0%";
  return share < 0.001 ? fmt::format("{:.1g}%", 100 * share) : fmt::format("{:.1f}%", 100 * share);
}

std::string moment_text(double unix_seconds) {
  const auto seconds = static_cast<std::time_t>(std::clamp(unix_seconds, -1e15, 1e15));
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  return fmt::format("{}-{:02}-{:02} {:02}:{:02}", 1900 + parts.tm_year, 1 + parts.tm_mon,
                     parts.tm_mday, parts.tm_hour, parts.tm_min);
}

int64_t cluster_count(const Findings& findings) {
  return findings.asked_clusters.value_or(std::llround(findings.runs.front().clusters.value_or(0)));
}

std::string reference_summary(const Report& report) {
  const Provenance& source = report.provenance;
  std::string summary =
      fmt::format("{}, {}, {}", counted(source.users, "user"), counted(source.items, "item"),
                  counted(source.interactions, "interaction"));
  if (source.threshold) summary += fmt::format(" rated above {}", *source.threshold);
  if (source.sampled_users < source.users) {
    summary += fmt::format("; judged on a sample of {}", counted(source.sampled_users, "user"));
  }
  return fmt::format("{}; {}", summary, counted(report.options.repeats, "repeat"));
}

Table top_n_table(const Report& report, std::string heading, double TopNScores::*metric) {
  SideBySide sheet(std::move(heading), columns_of(report));
  for (size_t index = 0; index < recommend::all_algorithms.size(); ++index) {
    sheet.add(title_of(recommend::all_algorithms[index]),
              with_spread(top_n_measure(index, metric), 4));
  }
  return sheet.table;
}

Table factor_table(const Report& report) {
  SideBySide sheet("WRMF, Precision@10", columns_with(report, &Run::factor_sweep));
  for (size_t size = 0; size < swept_factors.size(); ++size) {
    sheet.add(counted(swept_factors[size], "factor"), with_spread(factor_measure(size), 4));
  }
  return sheet.table;
}

Table agreement_table(const Report& report) {
  SideBySide sheet("Agreement", columns_of(report));
  const auto add = [&](std::string_view name, Cell (*cell_of)(const Agreement&)) {
    sheet.add(name, but_reference([&](const Column& column) {
                return cell_of(agreement(column.findings, report.study.reference));
              }));
  };
  add("Pairs in order",
      [](const Agreement& found) { return kept_of(found.pairs_kept, found.pairs); });
  add("Clear pairs in order",
      [](const Agreement& found) { return kept_of(found.clear_pairs_kept(), found.clear_pairs); });
  add("Precision gap", [](const Agreement& found) { return percent_cell(found.gap()); });
  sheet.add("Realism gap", but_reference([&](const Column& column) {
              return percent_cell(realism_gap(column.findings, report.study.reference));
            }));
  return sheet.table;
}

Table audit_table(const Report& report) {
  SideBySide sheet("Audits", columns_of(report));
  sheet.add("Copied at equal size", as_percent(&Run::copied));
  if (report.generated().audited_users >
          std::llround(report.generated().runs.front().shape.users) &&
      report.generated().mean(&Run::copied_at_scale)) {
    sheet.add("Copied among " + with_commas(report.generated().audited_users),
              as_percent(&Run::copied_at_scale));
  }
  sheet.add("Membership AUC", with_spread(&Run::membership_auc, 3));
  sheet.add("Rare-pair AUC", with_spread(&Run::rare_pair_auc, 3));
  sheet.add("Transfer", with_spread(&Run::transfer, 3));
  return sheet.table;
}

Table shape_table(const Report& report) {
  SideBySide sheet("Distributions", columns_of(report));
  sheet.add("Degree distance",
            but_reference(with_spread(shape_measure(&Shape::degree_distance), 3)));
  sheet.add("Popularity distance",
            but_reference(with_spread(shape_measure(&Shape::popularity_distance), 3)));
  sheet.add("Catalogue coverage", but_reference(as_percent(shape_measure(&Shape::coverage))));
  sheet.add("Gini of popularity", with_spread(shape_measure(&Shape::gini), 3));
  return sheet.table;
}

Table size_table(const Report& report) {
  SideBySide sheet("Size", columns_of(report));
  sheet.add("Users", as_count(shape_measure(&Shape::users)));
  sheet.add("Items", as_count(shape_measure(&Shape::items)));
  sheet.add("Interactions", as_count(shape_measure(&Shape::interactions)));
  if (cluster_count(report.generated()) > 0) {
    sheet.add("Clusters", as_count(&Run::clusters));
    sheet.add("One-user clusters", as_count(&Run::single_user_clusters));
  }
  return sheet.table;
}

Table leading_items_table(const Report& report) {
  SideBySide sheet("Users who have the item", columns_of(report));
  for (size_t place = 0; place < report.study.leading_items.size(); ++place) {
    sheet.add(report.provenance.sampled_item_ids[report.study.leading_items[place]],
              as_percent([place](const Run& run) { return run.shape.leading_shares[place]; }));
  }
  return sheet.table;
}

Table growth_table(const Growth& growth) {
  Table table{{"Growth", "All real users", "A tenth", growth.method + ", grown from it"},
              {{{"Items used"}},
               {{"Share of the top 0.1%"}},
               {{"Share of the top 1%"}},
               {{"Share of the top 10%"}}}};
  for (const Growth::Catalogue* catalogue : {&growth.whole, &growth.tenth, &growth.grown}) {
    table.rows[0].push_back({with_commas(std::llround(catalogue->items))});
    for (size_t top = 0; top < catalogue->top_shares.size(); ++top) {
      table.rows[1 + top].push_back(percent_cell(catalogue->top_shares[top]));
    }
  }
  return table;
}

Table sweep_table(const Report& report) {
  Table table{{"K", "Precision gap", "Clear pairs", "Copied", "AUC", "Transfer"}, {}};
  for (const Findings& candidate : report.candidates()) {
    const Agreement found = agreement(candidate, report.study.reference);
    const Column column{Role::generated, "", candidate};
    table.rows.push_back({{with_commas(cluster_count(candidate)) +
                           (&candidate == &report.generated() ? " (best)" : "")},
                          percent_cell(found.gap()),
                          kept_of(found.clear_pairs_kept(), found.clear_pairs),
                          percent_cell(candidate.mean(&Run::copied_at_scale)),
                          with_spread(&Run::membership_auc, 3)(column),
                          with_spread(&Run::transfer, 3)(column)});
  }
  return table;
}

Table order_table(const Report& report) {
  SideBySide sheet("Order", columns_with(report, &Run::order));
  sheet.add("Next-item hit rate@20", with_spread(order_measure(&OrderShape::hit_rate), 4));
  sheet.add("The same, shuffled", with_spread(order_measure(&OrderShape::shuffled_hit_rate), 4));
  sheet.add("Next-item transfer", with_spread(&Run::next_item_transfer, 3));
  sheet.add("Repeats", as_percent(order_measure(&OrderShape::repeat_share)));
  sheet.add("Events a user", with_spread(order_measure(&OrderShape::events_a_user), 1));
  sheet.add("Items a user", with_spread(order_measure(&OrderShape::items_a_user), 1));
  return sheet.table;
}

Table time_table(const Report& report) {
  SideBySide sheet("Times", columns_with(report, &Run::times));
  const auto add = [&](std::string_view name, auto field) {
    sheet.add(name, but_reference(with_spread(time_measure(field), 3)));
  };
  add("Gap distance", &TimeShape::gap_distance);
  add("Time distance", &TimeShape::time_distance);
  add("Item-time correlation", &TimeShape::item_time_correlation);
  return sheet.table;
}

Table time_split_table(const Report& report) {
  const std::string moment = moment_text(static_cast<double>(report.study.split_moment));
  SideBySide sheet("Precision@10 after " + moment, columns_with(report, &Run::time_split));
  for (size_t index = 0; index < forecasting_algorithms.size(); ++index) {
    sheet.add(title_of(forecasting_algorithms[index]), with_spread(time_split_measure(index), 4));
  }
  return sheet.table;
}

Table rating_shape_table(const Report& report) {
  SideBySide sheet("Ratings", columns_with(report, &Run::ratings));
  sheet.add("Total variation",
            but_reference(with_spread(rating_measure(&RatingShape::total_variation), 4)));
  sheet.add("Rating distance",
            but_reference(with_spread(rating_measure(&RatingShape::distance), 4)));
  sheet.add("Item-mean correlation",
            but_reference(with_spread(rating_measure(&RatingShape::item_mean_correlation), 3)));
  sheet.add("Widest error gap", but_reference([&](const Column& column) {
              return percent_cell(widest_error_gap(column.findings, report.study.reference));
            }));
  return sheet.table;
}

Table rating_error_table(const Report& report, std::optional<size_t> given) {
  SideBySide sheet(
      given ? fmt::format("MAE / RMSE, Given {}", given_counts[*given]) : "MAE / RMSE, all Givens",
      columns_with(report, &Run::ratings));
  for (size_t index = 0; index < rating_predictors.size(); ++index) {
    sheet.add(rating_predictors[index].title, [&](const Column& column) {
      const auto mae = column.findings.mean(error_measure(index, &RatingErrors::mae, given));
      const auto rmse = column.findings.mean(error_measure(index, &RatingErrors::rmse, given));
      return mae && rmse ? Cell{error_text(*mae) + " / " + error_text(*rmse)} : missing_cell();
    });
  }
  return sheet.table;
}

}  // namespace ratesynth::evaluate
