#include "pipeline/evaluated.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/store/manifest.hpp"

namespace ratesynth::pipeline {
namespace {

/// Later new items share these numbers, since the measures keep tables by item. A sample holds too
/// few of them for many to meet.
constexpr int32_t new_item_numbers = evaluate::most_sample_interactions;

void note_schemas(const Schema& real, const Schema& dataset, evaluate::Report& report) {
  const auto compare = [&](bool in_real, bool in_dataset, const char* what, const char* flag) {
    if (in_real && !in_dataset)
      report.note("The dataset has no {}: it was fitted without {}, or its format drops that.",
                  what, option(flag));
    if (in_dataset && !in_real)
      report.note("To judge the dataset's {} too, give {}.", what, option(flag));
    return in_real != in_dataset;
  };
  const auto keeps_columns = [](const Schema& schema) {
    return std::ranges::any_of(schema.columns, [](const ColumnSpec& spec) {
      return spec != rating_column && spec != time_column;
    });
  };
  compare(real.has(rating_column), dataset.has(rating_column), "ratings", "keep_ratings");
  if (!compare(real.has(time_column), dataset.has(time_column), "times", "keep_times"))
    compare(real.order, dataset.order, "order", "keep_order");
  compare(real.repeats, dataset.repeats, "repeats", "keep_repeats");
  compare(keeps_columns(real), keeps_columns(dataset), "further columns", "keep_columns");
  compare(!real.user_columns.empty(), !dataset.user_columns.empty(), "attributes of users",
          "user_table");
  compare(!real.item_columns.empty(), !dataset.item_columns.empty(), "attributes of items",
          "item_table");
}

void note_folder_study(int32_t variants, evaluate::Report& report) {
  const evaluate::Provenance& source = report.provenance;
  if (source.folder_users != source.users || source.sampled_users != source.users) {
    report.note(
        "Scores depend on size, so each repeat compares {} of the dataset's {} with as many real "
        "ones.",
        with_commas(std::min(source.folder_users, source.sampled_users)),
        counted(source.folder_users, "user"));
  }
  const auto audited = static_cast<int64_t>(report.generated().mean("audited_users").value_or(0));
  if (audited > 0 && (audited < source.folder_users || source.sampled_users < source.users)) {
    report.note(
        "Copies were sought of {} among the first {}, so some may be missed; see {} and {}.",
        counted(source.sampled_users, "real user"), counted(audited, "synthetic user"),
        option("sample_users"), option("audit_users"));
  }
  if (variants > 1) {
    report.note(
        "Each real item has {} variants. Recommenders and predictors are scored on the variants, "
        "among up to that many times the real users. Transfer, copies and the distributions count "
        "them as their one item.",
        with_commas(variants));
  }
  report.note(
      "The attacks need real users whom the model never saw, so none is run on an existing "
      "dataset, and its transfer may be too high. To measure both, evaluate with its fit flags and "
      "no {}.",
      option("synthetic"));
}

}  // namespace

void study_folder(Collective& ranks, const store::DatasetReader& reader, const Vocabulary& real_ids,
                  const evaluate::Sample& sample, evaluate::Report& report, Log& log) {
  const store::DatasetPlan& plan = reader.manifest().plan;
  std::vector<int32_t> numbers = evaluate::match_ids(real_ids, sample.item_ids);
  const auto modelled = static_cast<int32_t>(numbers.size());
  int32_t item_count = std::max(std::ranges::max(numbers) + 1, sample.users.rows.item_count);
  while (std::ssize(numbers) < std::min<int64_t>(plan.grown_items, modelled + new_item_numbers))
    numbers.push_back(item_count++);
  const auto with_real_items = [&](const evaluate::Users& users) {
    return evaluate::renumbered(users, item_count, [&](int32_t variant) {
      const int32_t item = variant / plan.catalog_scale;
      return numbers[item < modelled ? item : modelled + (item - modelled) % new_item_numbers];
    });
  };
  std::shared_ptr<const evaluate::Legend> legend;
  agree(ranks, [&] {
    legend = evaluate::legend_of(plan.schema, reader.item_table(), numbers, plan.catalog_scale);
  });
  const Range all = plan.all_users();
  const auto read = [&](Range users, const evaluate::TakeUsers& take) {
    const auto join = [&](const UserBlock& block) {
      evaluate::Users whole{whole_rows(block), whole_events(block), block.attributes, legend};
      if (plan.period) whole.events.columns.erase(time_column.name);
      take(whole);
    };
    reader.read_blocks({all.begin + users.begin, all.begin + users.end}, join);
  };
  const bool shares_items = std::ranges::min(numbers) < sample.item_ids.size();
  report.study = evaluate::study_existing(
      ranks, sample, {all.size(), read, with_real_items, shares_items, plan.catalog_scale},
      report.options, log);
  report.study.synthetic.front().method = plan.method;
  report.provenance.folder_users = all.size();
  note_folder_study(plan.catalog_scale, report);
  if (plan.period)
    report.note("To judge the times, generate without {} and {}.", option("from"), option("to"));
  note_schemas(sample.users.schema(), plan.schema, report);
}

}  // namespace ratesynth::pipeline
