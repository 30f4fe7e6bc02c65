#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "evaluate/charts.hpp"
#include "evaluate/report_style.hpp"
#include "evaluate/tables.hpp"
#include "ratesynth/evaluate/report.hpp"

namespace ratesynth::evaluate {
namespace {

/// Tables with the same columns, in one panel.
std::string table_panel(const std::vector<Table>& tables) {
  std::string html = R"(<div class="table"><table>)";
  for (const Table& table : tables) {
    html += "<tbody><tr>";
    for (const std::string& heading : table.headings) {
      const bool repeated = &table != &tables.front() && &heading != &table.headings.front();
      html += fmt::format(R"(<th scope="col">{}</th>)", repeated ? "" : escaped(heading));
    }
    html += "</tr>";
    for (const std::vector<Cell>& row : table.rows) {
      html += fmt::format(R"(<tr><th scope="row">{}</th>)", escaped(row.front().text));
      for (const Cell& cell : std::span(row).subspan(1)) {
        html += "<td>" + escaped(cell.text);
        if (!cell.spread.empty()) html += " <small>" + escaped(cell.spread) + "</small>";
        html += "</td>";
      }
      html += "</tr>\n";
    }
    html += "</tbody>";
  }
  return html + "</table></div>\n";
}

std::string panels(std::string_view html) {
  return fmt::format("<div class=\"panels\">\n{}</div>\n", html);
}

std::string section(std::string_view title, std::string_view explanation, std::string_view html) {
  return fmt::format("<h2>{}</h2>\n<p>{}</p>\n{}", title, escaped(explanation), panels(html));
}

std::string folded(std::string_view title, std::string_view html) {
  return fmt::format("<details><summary>{}</summary>{}</details>\n", title, panels(html));
}

std::string recommendation_panel(const Report& report) {
  const Recommendation advice = recommendation_of(report);
  return fmt::format(R"(<section class="verdict advice"><small>Recommended</small><pre>{}</pre>)"
                     "<p>{}</p></section>\n",
                     escaped(advice.command), escaped(advice.reason));
}

std::string verdict_panel(const Column& column, const Report& report) {
  const Verdict verdict = verdict_on(column.findings, report);
  std::string topics;
  for (const Judgement& judgement : verdict.judgements) {
    topics +=
        fmt::format(R"(<div><small>{}</small><b class="{}">{}</b><p>{}</p></div>)", judgement.topic,
                    key_of(judgement.grade), escaped(judgement.summary), escaped(judgement.detail));
  }
  return fmt::format(R"(<section class="verdict {}"><small>Verdict: {}</small><h2>{}</h2>)"
                     "<div class=\"topics\">{}</div></section>\n",
                     column.style, escaped(column.title), escaped(verdict.headline), topics);
}

std::vector<Bars> bars_of(const std::vector<Column>& columns, size_t groups,
                          const std::function<Measure(size_t)>& measure_of) {
  std::vector<Bars> series;
  for (const Column& column : columns) {
    std::vector<Estimate> heights(groups);
    for (size_t group = 0; group < groups; ++group) {
      heights[group] = column.findings.estimate(measure_of(group)).value_or(Estimate{});
    }
    series.push_back({column.title, column.style, heights});
  }
  return series;
}

/// From the first repeat.
std::vector<Line> lines_of(const std::vector<Column>& columns, Curve (*curve_of)(const Run&)) {
  std::vector<Line> lines;
  for (const Column& column : columns) {
    const Curve curve = curve_of(column.findings.runs.front());
    const auto points = curve.points();
    if (points.empty()) continue;
    lines.push_back({column.title, column.style, {points.begin(), points.end()}});
  }
  return lines;
}

std::string recommender_section(const Report& report) {
  std::vector<std::string> names;
  names.reserve(recommend::all_algorithms.size());
  for (const auto algorithm : recommend::all_algorithms) names.emplace_back(title_of(algorithm));
  const auto series =
      bars_of(columns_of(report), names.size(), [](size_t index) { return top_n_measure(index); });
  return section("Recommenders",
                 "Each is trained on 80% of a dataset and scored on the rest. The baseline has the "
                 "real activity and popularity, and no tastes. ± is the spread over repeats.",
                 bar_chart("Precision of 10 recommendations", names, {"Precision@10"}, series) +
                     table_panel({top_n_table(report, "Precision@10", &TopNScores::precision),
                                  agreement_table(report)})) +
         folded(
             "Recall and NDCG",
             table_panel({top_n_table(report, "Recall@10", &TopNScores::recall)}) +
                 table_panel({top_n_table(report, "NDCG@10", &TopNScores::ndcg)}) +
                 table_panel({top_n_table(report, "NDCG@10, RecLab's", &TopNScores::ndcg_reclab)}));
}

std::string tuning_section(const Report& report) {
  const auto lines = lines_of(columns_with(report, &Run::factor_sweep), [](const Run& run) {
    Curve curve;
    for (const TopNScores& scores : *run.factor_sweep) {
      const double factors = swept_factors[curve.size];
      curve.storage[curve.size++] = {factors, scores.precision};
    }
    return curve;
  });
  return section(
      "Tuning",
      "Where the curves agree, a model's size can be chosen on the synthetic data. They "
      "are of the first repeat.",
      line_chart("WRMF by size", {"Factors", Scale::logarithmic}, {"Precision@10"}, lines) +
          table_panel({factor_table(report)}));
}

std::string order_section(const Report& report) {
  if (!report.study.timeline.order) return "";
  const std::vector<Column> columns = columns_with(report, &Run::order);
  const auto hit_rates = bars_of(columns, 2, [](size_t group) {
    return order_measure(group == 0 ? &OrderShape::hit_rate : &OrderShape::shuffled_hit_rate);
  });
  std::string html = bar_chart("Next item", {"In order", "Shuffled"}, {"Hit rate@20"}, hit_rates) +
                     table_panel({order_table(report)});
  if (report.study.timeline.repeats) {
    html += line_chart("Repeats", {"Place in the user's history", Scale::logarithmic},
                       {"Events whose item the user had before", Scale::percent},
                       lines_of(columns, [](const Run& run) { return run.order->repeats; }));
  }
  return section("Order",
                 "A recommender that counts which item follows which must find each user's last "
                 "item. What it loses when the events are shuffled is what their order told it.",
                 html);
}

std::string time_section(const Report& report) {
  if (!report.study.timeline.times) return "";
  const std::vector<Column> columns = columns_with(report, &Run::times);
  return section(
      "Times",
      "A gap lies between a user's consecutive events; one of 0 is drawn at 1 s. The split by time "
      "cuts every dataset where four fifths of the real events have happened, and tests on what "
      "follows. Dates are in UTC.",
      line_chart("Gaps", {"Time to the user's next event", Scale::duration},
                 {"Gaps of at most that", Scale::percent},
                 lines_of(columns, [](const Run& run) { return run.times->gaps; })) +
          line_chart("Events over time", {"40 equal periods", Scale::date},
                     {"Share of the events", Scale::percent},
                     lines_of(columns, [](const Run& run) { return run.times->activity; })) +
          table_panel({time_table(report)}) + table_panel({time_split_table(report)}));
}

std::string sweep_section(const Report& report) {
  if (report.candidates().size() < 2) return "";
  const auto line_over_k = [&](std::string_view name, std::string_view style,
                               const auto& value_of) {
    Line line{std::string(name), std::string(style), {}};
    for (const Findings& candidate : report.candidates()) {
      if (const std::optional<double> value = value_of(candidate)) {
        line.points.push_back({static_cast<double>(cluster_count(candidate)), *value});
      }
    }
    return line;
  };
  const Findings& real = report.study.reference;
  const std::vector<Line> trade{
      line_over_k("Precision gap", "first",
                  [&](const auto& at) { return agreement(at, real).gap(); }),
      line_over_k("Users copied", "second",
                  [](const auto& at) { return at.mean(&Run::copied_at_scale); }),
      line_over_k("Gap + 2 × copied", "reference",
                  [&](const auto& at) { return sweep_cost(at, real); })};
  const Axis k_axis{"Clusters, K", Scale::logarithmic};
  return section(
      "Choosing K", sweep_advice(report),
      line_chart("Realism against copies", k_axis, {"Lower is better", Scale::percent}, trade) +
          table_panel({sweep_table(report)}));
}

std::string distribution_section(const Report& report) {
  const auto degrees =
      lines_of(columns_of(report), [](const Run& run) { return run.shape.degrees; });
  const auto popularity =
      lines_of(columns_of(report), [](const Run& run) { return run.shape.popularity; });
  return section(
      "Activity and popularity",
      "A distance is the widest gap between the real and the synthetic cumulative distribution: 0 "
      "is a match. Coverage is the share of the real items that occur.",
      line_chart("Degree", {"Items a user has", Scale::logarithmic},
                 {"Users with at most that many", Scale::percent}, degrees) +
          line_chart("Popularity", {"Items, most popular first", Scale::logarithmic},
                     {"Users who have the item", Scale::logarithmic}, popularity) +
          table_panel({shape_table(report), size_table(report)}) +
          table_panel({leading_items_table(report)}));
}

std::string growth_section(const Report& report) {
  if (!report.growth) return "";
  const auto line_of = [](std::string name, std::string style, const Growth::Catalogue& catalogue) {
    const auto points = catalogue.popularity.points();
    return Line{std::move(name), std::move(style), {points.begin(), points.end()}};
  };
  return section(
      "Growth",
      fmt::format("A model is fitted on a random tenth of the real users, and makes ten times as "
                  "many with {}. Where its curve follows that of all the real users, a larger "
                  "dataset is likely to grow as the real one would.",
                  report.spell("items", "auto")),
      line_chart("Rank against frequency", {"Items, most popular first", Scale::logarithmic},
                 {"Users who have the item", Scale::logarithmic},
                 {line_of("All real users", "reference", report.growth->whole),
                  line_of("A tenth", "baseline", report.growth->tenth),
                  line_of("Grown from it", "generated", report.growth->grown)}) +
          table_panel({growth_table(*report.growth)}));
}

std::string audit_section(const Report& report) {
  const auto sizes = lines_of(columns_of(report), [](const Run& run) { return run.cluster_sizes; });
  std::string html = table_panel({audit_table(report)});
  if (!sizes.empty()) {
    html = line_chart("Cluster sizes", {"Clusters, largest first", Scale::logarithmic},
                      {"Real users in the cluster", Scale::logarithmic}, sizes) +
           html;
  }
  return section(
      "Audits",
      "A distinctive real user is copied when some synthetic user matches them at Jaccard 0.8. "
      "Membership AUC is how well the data tells the users it was fitted on from others, by whole "
      "users, and rare-pair AUC by pairs of items that few share; 0.5 is chance. Transfer is how "
      "well synthetic neighbours serve real users; 1 is as well as real neighbours do.",
      html);
}

std::string rating_section(const Report& report) {
  if (!report.study.rating_bins) return "";
  const std::vector<Column> columns = columns_with(report, &Run::ratings);
  std::vector<std::string> values;
  values.reserve(most_rating_bins);
  for (const double centre : report.study.rating_bins->centres) {
    values.push_back(fmt::format("{:.3g}", centre));
  }
  const auto shares = bars_of(columns, values.size(), [](size_t bin) -> Measure {
    return [bin](const Run& run) { return run.ratings->shares[bin]; };
  });
  std::string by_given;
  for (size_t given = 0; given < given_counts.size(); ++given) {
    by_given += table_panel({rating_error_table(report, given)});
  }
  return section("Ratings",
                 "Predictors learn from 200 users, are given 10 to 25 ratings of 100 others, and "
                 "predict the rest. The last eight are one neighbourhood predictor, with different "
                 "ways to weigh its local and global neighbours.",
                 bar_chart("Rating values", values, {"Share of ratings", Scale::percent}, shares) +
                     table_panel({rating_error_table(report, std::nullopt)}) +
                     table_panel({rating_shape_table(report)})) +
         folded("Errors at Given 10, 15, 20 and 25", by_given);
}

/// Names without their folders, to keep it short.
std::string page_title(const Provenance& source) {
  const auto name_of = [](const std::filesystem::path& path) {
    return (path.has_filename() ? path : path.parent_path()).filename().string();
  };
  std::string real = name_of(source.reference_files.front());
  if (source.reference_files.size() > 1) {
    real += fmt::format(" and {} more", source.reference_files.size() - 1);
  }
  const std::string& folder = source.synthetic_folder;
  return fmt::format("{} against {}", folder.empty() ? "Synthetic data" : name_of(folder), real);
}

}  // namespace

std::string report_html(const Report& report) {
  std::string html = fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<title>{0}</title>\n<style>{1}</style>\n</head>\n<body>\n<h1>{0}</h1>\n"
      "<p>ratesynth evaluate: {2}; seed {3}</p>\n",
      escaped(page_title(report.provenance)), report_style, escaped(reference_summary(report)),
      report.options.seed);
  html += recommendation_panel(report);
  for (const Column& column : columns_of(report)) {
    if (column.is_synthetic()) html += verdict_panel(column, report);
  }
  for (const std::string& note : report.notes) {
    html += fmt::format("<p class=\"note\">{}</p>\n", escaped(note));
  }
  html += recommender_section(report) + tuning_section(report) + sweep_section(report) +
          order_section(report) + time_section(report) + distribution_section(report) +
          growth_section(report) + audit_section(report) + rating_section(report) +
          "</body>\n</html>\n";
  // A file's name need not be UTF-8. This replaces its stray bytes as report.json does.
  using Json = nlohmann::json;
  return Json::parse(Json(html).dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace ratesynth::evaluate
