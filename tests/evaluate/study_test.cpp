#include <gmock/gmock.h>

#include <numeric>

#include "evaluate/comparisons.hpp"
#include "measured.hpp"
#include "ratesynth/core/errors.hpp"
#include "ratesynth/evaluate/report.hpp"
#include "support/fixtures.hpp"
#include "support/planted_events.hpp"
#include "support/rated_rows.hpp"
#include "support/thread_ranks.hpp"

namespace ratesynth::evaluate {
namespace {

using testing::HasSubstr;
using testing::Not;

Sample sample_on(int size, const Interactions& rows, std::optional<int64_t> most_users) {
  return test::result_on_ranks(size, [&](Collective& ranks) {
    return gather_sample(ranks, test::share_of(ranks, rows), most_users, 1);
  });
}

/// Makes the real users again and again.
Recipe copying_recipe() {
  return {{"copy", 7}, [](const Users& real, uint64_t) {
            const auto generate = [real](Range range) {
              Users users;
              for (int64_t user = range.begin; user < range.end; ++user) {
                users.add(real, {user % real.count(), user % real.count() + 1});
              }
              return Generated{users, std::vector<int32_t>(range.size())};
            };
            return FittedModel{generate, std::vector(real.rows.item_count, true)};
          }};
}

/// Ignores the real users, and walks in its own `direction`.
Recipe walking_recipe(std::string name, int32_t direction) {
  return {{std::move(name)}, [=](const Users& real, uint64_t seed) {
            const auto generate = [=](Range range) {
              return Generated{test::walking_users(range.size(), seed + range.begin + 9, direction),
                               std::vector<int32_t>(range.size())};
            };
            return FittedModel{generate, std::vector(real.rows.item_count, true)};
          }};
}

Recipe failing_recipe(bool dispensable) {
  return {{"broken"},
          [](const Users&, uint64_t) -> FittedModel { throw Error("refused"); },
          dispensable};
}

Report report_on(int size, const Users& users, const std::vector<Recipe>& recipes) {
  Report report;
  report.provenance.reference_files = {"ratings.csv"};
  report.options = {.repeats = 2, .audit_users = 2 * users.count()};
  report.study = test::result_on_ranks(size, [&](Collective& ranks) {
    Reference reference = test::share_of(ranks, users.rows);
    Users mine;
    mine.add(users, {reference.first_user, reference.first_user + reference.rows.users()});
    reference.events = mine.events;
    reference.schema.order = users.events.users() > 0;
    if (reference.schema.order) reference.schema.columns.push_back(time_column);
    Log silent;
    return study_recipes(ranks, gather_sample(ranks, reference, users.count(), 1), recipes,
                         report.options, silent);
  });
  return report;
}

Grade grade_of(std::string_view topic, const Findings& dataset, const Report& report) {
  return verdict_on(dataset, report).grade(topic);
}

/// Of 1,000 users, of whom no attack finds any.
Findings with_precisions(const Values& precisions, double copied = 0) {
  Findings findings{
      .method = "paper",
      .figures = {{"users", {1000}}, {"copied_at_scale", {copied}}, {"membership_auc", {0.5}}}};
  for (size_t index = 0; index < precisions.size(); ++index)
    findings.figures[algorithm_key(recommend::all_algorithms[index]) + "/precision"] = {
        precisions[index]};
  return findings;
}

Report report_of(const Findings& real, const std::vector<Findings>& synthetic) {
  Report report{
      .study = {topics_for(test::as_sample({test::make_rows(1, {{0}})}), 0), real, {}, synthetic}};
  summarize(report.study.topics, report.study.reference, real);
  for (Findings& dataset : report.study.synthetic) summarize(report.study.topics, dataset, real);
  return report;
}

Verdict verdict_of(const Findings& dataset, const Findings& real = with_precisions({})) {
  const Report report = report_of(real, {dataset});
  return verdict_on(report.generated(), report);
}

TEST(GatherSample, IsTheSameOnAnyRanksAndKeepsIdsAndRatings) {
  const Interactions rows = test::planted_rows({.items = 2000, .with_ratings = true});
  const Sample sample = sample_on(1, rows, 20);
  EXPECT_EQ(sample.users.count(), 20);
  EXPECT_EQ(sample_on(3, rows, 20).users, sample.users);
  const Sample whole = sample_on(3, rows, 1000);
  const Vocabulary all_ids = test::result_on_ranks(
      1, [&](Collective& ranks) { return test::share_of(ranks, rows).item_ids; });
  EXPECT_LT(whole.users.rows.item_count, 2000);
  const std::vector<int32_t> numbers = match_ids(whole.item_ids, all_ids);
  EXPECT_EQ(renumbered(whole.users, 2000, [&](int32_t item) { return numbers[item]; }).rows, rows);
}

TEST(GatherSample, BoundsItsInteractions) {
  Interactions rows;
  rows.item_count = 700'000;
  std::vector<int32_t> everything(rows.item_count);
  std::iota(everything.begin(), everything.end(), 0);
  for (int user = 0; user < 3; ++user) rows.add_row(everything);
  EXPECT_EQ(sample_on(1, rows, 10).users.count(), 2);
}

TEST(GatherSample, TakesMoreUsersOfASparseCatalogue) {
  const auto sampled_of = [](int32_t items) {
    Interactions rows;
    rows.item_count = items;
    for (int32_t user = 0; user < 16'000; ++user) rows.add_row(std::array{user % items});
    return sample_on(2, rows, std::nullopt).users.count();
  };
  EXPECT_EQ(sampled_of(100), 10'000);
  EXPECT_EQ(sampled_of(300), 300 * ample_item_users);
  EXPECT_EQ(sampled_of(4000), 16'000);
}

TEST(Renumbered, FoldsVariantsAndAppendsUnknownItems) {
  Vocabulary known;
  for (const char* id : {"b", "10"}) known.push_back(id);
  Vocabulary ids;
  for (const char* id : {"a", "b", "10"}) ids.push_back(id);
  const std::vector<int32_t> numbers = match_ids(ids, known);
  EXPECT_THAT(numbers, testing::ElementsAre(2, 0, 1));
  const Users variants{test::make_rated_rows(6, {{{1, 1}, {4, 2}, {5, 3}}})};
  EXPECT_EQ(renumbered(variants, 3, [&](int32_t item) { return numbers[item / 2]; }).rows,
            test::make_rated_rows(3, {{{1, 2}, {2, 1}}}));
}

TEST(Study, IsTheSameOnAnyNumberOfRanks) {
  const Interactions rows = test::planted_rows({.users = 45, .with_ratings = true});
  const std::string alone = report_json(report_on(1, {rows}, {copying_recipe()}));
  for (const int size : {4, 7})
    EXPECT_EQ(report_json(report_on(size, {rows}, {copying_recipe()})), alone);
}

TEST(Study, CondemnsACopyOfTheReference) {
  const Report report = report_on(1, {test::planted_rows({.users = 300})}, {copying_recipe()});
  EXPECT_EQ(report.generated().mean("copied"), 1);
  EXPECT_GT(report.generated().mean("membership_auc"), 0.95);
  EXPECT_EQ(
      verdict_on(report.generated(), report).headline,
      "It can stand in for the real data when comparing recommenders. It exposes real people.");
  EXPECT_EQ(grade_of("tastes", report.study.baseline, report), Grade::poor);
}

TEST(Study, JudgesOrderAndTimesAlikeOnAnyRanks) {
  const Users real = test::walking_users(800, 1);
  const std::vector recipes{walking_recipe("back", -1), walking_recipe("forth", 1)};
  const Report report = report_on(1, real, recipes);
  EXPECT_EQ(grade_of("order", report.generated(), report), Grade::poor);
  EXPECT_THAT(verdict_on(report.generated(), report).headline, HasSubstr("order is not the real"));
  EXPECT_EQ(grade_of("order", *report.methods().back(), report), Grade::good);
  EXPECT_EQ(grade_of("times", *report.methods().back(), report), Grade::good);
  EXPECT_THAT(report_text(report), HasSubstr("1970-12"));
  EXPECT_THAT(report_html(report), HasSubstr("Events over time"));
  EXPECT_EQ(report_json(report_on(3, real, recipes)), report_json(report));
}

TEST(Study, GoesOnWithoutADispensableRecipeOnly) {
  const Interactions rows = test::planted_rows({.users = 20});
  const Report report = report_on(3, {rows}, {copying_recipe(), failing_recipe(true)});
  EXPECT_EQ(report.study.synthetic.back().failure, "refused");
  EXPECT_EQ(test::error_of([&] { report_on(3, {rows}, {failing_recipe(false)}); }), "refused");
}

TEST(Study, FindsACopyFarIntoExistingUsersOnAnyRank) {
  const Interactions real =
      sample_on(1, test::planted_rows({.users = 40, .mean_degree = 30}), 40).users.rows;
  const Interactions distinctive = distinctive_users(real);
  const auto read = [&](Range users, const TakeUsers& take) {
    Interactions rows;
    rows.item_count = real.item_count;
    for (int64_t user = users.begin; user < users.end; ++user) {
      rows.add_row(distinctive.row(0).first(user == 990 ? distinctive.degree(0) : 2));
    }
    take({rows});
  };
  const auto copied_among = [&](int size, int64_t users) {
    const Study study = test::result_on_ranks(size, [&](Collective& ranks) {
      Log silent;
      return study_existing(ranks, test::as_sample({real}), {1000, read, std::identity()},
                            {.repeats = 1, .audit_users = users}, silent);
    });
    EXPECT_EQ(study.synthetic[0].mean("membership_auc"), std::nullopt);
    return *study.synthetic[0].mean("copied_at_scale") * study.distinctive_users;
  };
  EXPECT_EQ(copied_among(1, 990), 0);
  EXPECT_DOUBLE_EQ(copied_among(3, 5000), 1);
}

TEST(Findings, GiveTheMeanAndSampleDeviation) {
  const Findings findings{.figures = {{"three", {1, 2, 3}}, {"one", {5}}}};
  EXPECT_EQ(findings.mean("three"), 2);
  EXPECT_EQ(findings.spread("three"), 1);
  EXPECT_EQ(findings.spread("one"), std::nullopt);
  EXPECT_EQ(findings.mean("none"), std::nullopt);
}

TEST(Measures, OneRowReachesTheVerdictTheTextTheJsonAndThePage) {
  const Users users{test::planted_rows({.users = 20})};
  Report report = report_on(1, users, {copying_recipe()});
  const Measure row{"extra/count", "A new measure", Unit::count,
                    [](const Trial& trial) { return trial.users.count(); },
                    Bounds{10, 30, "Use fewer."}};
  const Topic added{
      .key = "extra", .title = "Extra", .explanation = "", .tables = {{"Extra", {row}}}};
  report.study.topics.push_back(added);
  report.study.synthetic[0].figures.merge(
      measure(std::array{added}, {users, users, users}).figures);
  EXPECT_THAT(verdict_on(report.generated(), report).judgements.back(),
              testing::FieldsAre("extra", Grade::fair, "",
                                 "A new measure: 20, where good is at most 10. Use fewer."));
  EXPECT_THAT(report_text(report), HasSubstr("\nA new measure  20\n"));
  EXPECT_THAT(report_json(report), HasSubstr("\"count\": 20,"));
  EXPECT_THAT(report_html(report), HasSubstr("A new measure</th><td>20"));
}

TEST(Verdict, GradesTheOrderAndTheScores) {
  Findings real = with_precisions({0.01, 0.10, 0.20, 0.15, 0.21});
  const auto grade_with = [&](const Values& precisions) {
    return verdict_of(with_precisions(precisions), real).grade("recommenders");
  };
  EXPECT_EQ(grade_with({0.01, 0.10, 0.21, 0.15, 0.20}), Grade::good);
  EXPECT_EQ(grade_with({0.01, 0.05, 0.10, 0.08, 0.11}), Grade::fair);
  EXPECT_EQ(grade_with({0.01, 0.16, 0.20, 0.15, 0.21}), Grade::poor);

  const Findings dataset = with_precisions({0.01, 0.20, 0.22, 0.15, 0.21});
  EXPECT_THAT(verdict_of(dataset, real).judgements[0].detail,
              HasSubstr("BPRMF no longer beats Most Popular."));
  const Findings found = report_of(real, {dataset}).generated();
  EXPECT_EQ(found.mean("pairs_kept"), 8);
  EXPECT_EQ(found.mean("clear_pairs"), 9);
  EXPECT_EQ(found.mean("clear_pairs_kept"), 8);
  EXPECT_NEAR(*found.mean("precision_gap"), (1 + 0.1) / 4, 1e-12);

  real = with_precisions({0, 0.001, 0.005, 0.002, 0.005});
  EXPECT_EQ(grade_with({0, 0.001, 0.005, 0.002, 0.005}), Grade::unknown);
}

TEST(Verdict, NeverClearsAModelThatHoldsAUserWhole) {
  Findings dataset = with_precisions({});
  EXPECT_EQ(verdict_of(dataset).grade("privacy"), Grade::good);
  dataset.figures["stored_users"] = {1};
  EXPECT_EQ(verdict_of(dataset).grade("privacy"), Grade::fair);
}

TEST(Verdict, NeverClearsADatasetThatWasNotAttacked) {
  Findings dataset = with_precisions({});
  dataset.figures.erase("membership_auc");
  EXPECT_EQ(verdict_of(dataset).grade("privacy"), Grade::unknown);
  EXPECT_THAT(verdict_of(dataset).headline, Not(HasSubstr("No attack exposed")));
  dataset.figures["copied_at_scale"] = {0.01};
  EXPECT_EQ(verdict_of(dataset).grade("privacy"), Grade::poor);
}

TEST(Verdict, CountsEveryAttackAndAllowsForChanceOnASmallLog) {
  const auto grade_with = [](const std::string& key, double value, double users = 1000) {
    Findings dataset = with_precisions({});
    Findings real = dataset;
    dataset.figures[key] = {value};
    real.figures["users"] = {users};
    return verdict_of(dataset, real).grade("privacy");
  };
  for (const std::string attack : {"membership", "catalogue", "cover", "rare_pair"}) {
    EXPECT_EQ(grade_with(attack + "_auc", 0.63), Grade::good);
    EXPECT_EQ(grade_with(attack + "_auc", 0.64), Grade::fair);
    EXPECT_EQ(grade_with(attack + "_auc", 0.8), Grade::poor);
    EXPECT_EQ(grade_with(attack + "_found", 0.05), Grade::good);
    EXPECT_EQ(grade_with(attack + "_found", 0.06), Grade::fair);
    EXPECT_EQ(grade_with(attack + "_found", 0.2), Grade::poor);
  }
  EXPECT_EQ(grade_with("cover_auc", 0.66, 100), Grade::good);
  EXPECT_EQ(grade_with("cover_found", 0.08, 100), Grade::good);
  EXPECT_EQ(grade_with("cover_auc", 0.8, 100), Grade::poor);
}

TEST(Verdict, MindsItemKnnAndVariantsTooManyToScore) {
  const Findings real = with_precisions({0.01, 0.10, 0.20, 0.15, 0.21, 0.20});
  Findings dataset = with_precisions({0.01, 0.10, 0.20, 0.15, 0.21, 0.13});
  EXPECT_EQ(verdict_of(dataset, real).grade("recommenders"), Grade::fair);
  EXPECT_EQ(report_of(real, {dataset}).generated().mean("precision_gap"), 0);
  dataset.variant_users = 1000;
  dataset.too_large_to_score = true;
  EXPECT_EQ(verdict_of(dataset, real).grade("recommenders"), Grade::unknown);
}

TEST(Verdict, GradesTuningByWhatItsChoiceLosesOnRealData) {
  const auto swept = [](const Values& precisions) {
    Findings findings = with_precisions({});
    for (size_t size = 0; size < precisions.size(); ++size) {
      findings.figures[entry_key("wrmf_sweep", "factors", 8 << size) + "/precision"] = {
          precisions[size]};
    }
    return findings;
  };
  Findings real = swept({0.20, 0.245, 0.25, 0.22, 0.18});
  const auto grade_with = [&](const Values& precisions) {
    return verdict_of(swept(precisions), real).grade("tuning");
  };
  EXPECT_EQ(grade_with({0.20, 0.25, 0.24, 0.22, 0.18}), Grade::good);
  EXPECT_EQ(grade_with({0.20, 0.25, 0.24, 0.20, 0.14}), Grade::fair);
  EXPECT_EQ(grade_with({0.25, 0.24, 0.24, 0.22, 0.18}), Grade::poor);
  real.figures["users"] = {50};
  EXPECT_EQ(grade_with({0.25, 0.24, 0.24, 0.22, 0.18}), Grade::fair);
}

TEST(Recommendation, IsTheMostRealisticMethodThatExposesNobody) {
  const auto recommended_at = [](double auc_of_near, double precision_of_far = 0.1) {
    std::vector<Findings> methods;
    for (const auto& [method, precision, copied] :
         {std::tuple("exact", 0.2, 0.01), {"far", precision_of_far, 0.0}, {"near", 0.18, 0.0}}) {
      methods.push_back(with_precisions({0, precision}, copied));
      methods.back().method = method;
      methods.back().options = option("method", method);
    }
    methods.back().figures["cover_auc"] = {auc_of_near};
    Report report = report_of(with_precisions({0, 0.2}), methods);
    report.spell_command = [](std::string_view command, std::string_view options) {
      return std::string(command) + " " + spell_options(options, as_flag);
    };
    return recommendation_of(report);
  };
  EXPECT_EQ(recommended_at(0.5).command, "fit --method near --out model.h5");
  EXPECT_THAT(recommended_at(0.5).reason, Not(HasSubstr("publish")));
  EXPECT_THAT(recommended_at(0.7).reason, HasSubstr("--method far exposes less"));
  EXPECT_EQ(recommended_at(0.7, 0.175).method, "far");
  EXPECT_EQ(recommended_at(0.9).method, "far");
}

TEST(Sweep, WeighsRealismAgainstCopies) {
  std::vector<Findings> candidates;
  for (const auto& [clusters, precision, copied] :
       {std::tuple(5, 0.10, 0.0), {50, 0.16, 0.01}, {200, 0.19, 0.2}}) {
    candidates.push_back(
        with_precisions({0.01, precision, precision, precision, precision}, copied));
    candidates.back().asked_clusters = clusters;
  }
  const Report report = report_of(with_precisions({0.01, 0.2, 0.2, 0.2, 0.2}), candidates);
  EXPECT_EQ(report.generated().asked_clusters, 50);
  EXPECT_THAT(sweep_advice(report), HasSubstr("Use --clusters 50:"));
  EXPECT_THAT(sweep_advice(report), HasSubstr("no copy found is --clusters 5."));
}

TEST(ReportHtml, EscapesNamesIdsAndNotes) {
  Sample sample{{test::make_rows(1, {{0}, {0}})}, {}};
  sample.item_ids.push_back("<script>'");
  Report report = report_on(1, sample.users, {copying_recipe()});
  report.study.topics = topics_for(sample, 0);
  report.provenance.reference_files = {"<script>a&b.csv"};
  report.provenance.synthetic_folder = "\"><script>";
  report.notes = {"<script>"};
  const std::string html = report_html(report);
  EXPECT_THAT(html, Not(HasSubstr("<script")));
  EXPECT_THAT(html, HasSubstr("&#60;script&#62;a&#38;b.csv"));
  EXPECT_THAT(html, HasSubstr("&#60;script&#62;&#39;"));
}

}  // namespace
}  // namespace ratesynth::evaluate
