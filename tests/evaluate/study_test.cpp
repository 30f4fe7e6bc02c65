#include <gmock/gmock.h>

#include <numeric>

#include "ratesynth/core/errors.hpp"
#include "ratesynth/evaluate/audits.hpp"
#include "ratesynth/evaluate/report.hpp"
#include "ratesynth/evaluate/sample.hpp"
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
  return {"copy", 7, [](const Users& real, uint64_t) {
            return FittedModel{{real.count()}, [real](Range range) {
                                 Users users;
                                 for (int64_t user = range.begin; user < range.end; ++user) {
                                   users.add(real, {user % real.count(), user % real.count() + 1});
                                 }
                                 return users;
                               }};
          }};
}

/// Ignores the real users, and walks in its own `direction`.
Recipe walking_recipe(std::string name, int32_t direction) {
  return {std::move(name), {}, [=](const Users& real, uint64_t seed) {
            return FittedModel{{real.count()}, [=](Range range) {
                                 return test::walking_users(range.size(), seed + range.begin + 9,
                                                            direction);
                               }};
          }};
}

Recipe failing_recipe(bool dispensable) {
  return {"broken",
          {},
          [](const Users&, uint64_t) -> FittedModel { throw Error("no luck"); },
          dispensable};
}

Report report_on(int size, const Users& users, const std::vector<Recipe>& recipes) {
  const auto sample_of = [&](Collective& ranks) {
    Reference reference = test::share_of(ranks, users.rows);
    Users mine;
    mine.add(users, {reference.first_user, reference.first_user + reference.rows.users()});
    reference.events = mine.events;
    reference.schema = schema_of(users.timeline(), reference.schema.has(rating_column));
    return gather_sample(ranks, reference, users.count(), 1);
  };
  Report report;
  report.provenance.reference_files = {"ratings.csv"};
  report.provenance.sampled_item_ids = test::result_on_ranks(1, sample_of).item_ids;
  report.options = {.repeats = 2, .audit_users = 2 * users.count()};
  report.study = test::result_on_ranks(size, [&](Collective& ranks) {
    Log silent;
    return study_recipes(ranks, sample_of(ranks).users, recipes, report.options, silent);
  });
  return report;
}

Grade grade_of(std::string_view topic, const Findings& dataset, const Report& report) {
  const Verdict verdict = verdict_on(dataset, report);
  return std::ranges::find(verdict.judgements, topic, &Judgement::topic)->grade;
}

Findings with_precisions(const std::vector<double>& precisions, double copied = 0) {
  Findings findings;
  findings.method = "paper";
  evaluate::Run& run = findings.runs.emplace_back();
  for (size_t index = 0; index < precisions.size(); ++index)
    run.top_n[index].precision = precisions[index];
  run.shape.users = 1000;
  run.copied_at_scale = copied;
  run.membership_auc = 0.5;
  return findings;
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
  EXPECT_EQ(renumbered(whole.users, match_ids(whole.item_ids, all_ids), 1, 2000).rows, rows);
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
  EXPECT_EQ(
      renumbered({test::make_rated_rows(6, {{{1, 1}, {4, 2}, {5, 3}}, {}})}, numbers, 2, 3).rows,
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
  EXPECT_EQ(report.generated().mean(&evaluate::Run::copied), 1);
  EXPECT_GT(report.generated().mean(&evaluate::Run::membership_auc), 0.95);
  EXPECT_EQ(
      verdict_on(report.generated(), report).headline,
      "It can stand in for the real data when comparing recommenders. It exposes real people.");
  EXPECT_EQ(verdict_on(report.study.baseline, report).judgements[1].grade, Grade::poor);
}

TEST(Study, JudgesOrderAndTimesAlikeOnAnyRanks) {
  const Users real = test::walking_users(800, 1);
  const std::vector recipes{walking_recipe("back", -1), walking_recipe("forth", 1)};
  const Report report = report_on(1, real, recipes);
  EXPECT_EQ(grade_of("order", report.generated(), report), Grade::poor);
  EXPECT_THAT(verdict_on(report.generated(), report).headline, HasSubstr("order is not the real"));
  EXPECT_EQ(grade_of("order", *report.other_methods().front(), report), Grade::good);
  EXPECT_EQ(grade_of("times", *report.other_methods().front(), report), Grade::good);
  EXPECT_THAT(report_text(report), HasSubstr("Precision@10 after 1970-12"));
  EXPECT_THAT(report_html(report), HasSubstr("Events over time"));
  EXPECT_EQ(report_json(report_on(3, real, recipes)), report_json(report));
}

TEST(Study, GoesOnWithoutADispensableRecipeOnly) {
  const Interactions rows = test::planted_rows({.users = 20});
  const Report report = report_on(3, {rows}, {copying_recipe(), failing_recipe(true)});
  EXPECT_EQ(report.study.synthetic.back().failure, "no luck");
  EXPECT_THAT(report.other_methods(), testing::IsEmpty());
  EXPECT_EQ(test::error_of([&] { report_on(3, {rows}, {failing_recipe(false)}); }), "no luck");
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
      return study_existing(ranks, {real}, {1000, read}, {.repeats = 1, .audit_users = users},
                            silent);
    });
    EXPECT_EQ(study.synthetic[0].mean(&evaluate::Run::membership_auc), std::nullopt);
    return *study.synthetic[0].mean(&evaluate::Run::copied_at_scale) * study.distinctive_users;
  };
  EXPECT_EQ(copied_among(1, 990), 0);
  EXPECT_DOUBLE_EQ(copied_among(3, 5000), 1);
}

TEST(Findings, EstimateIsTheMeanAndSampleDeviation) {
  Findings findings;
  for (const double value : {1.0, 2.0, 3.0}) findings.runs.emplace_back().transfer = value;
  findings.runs.emplace_back();
  EXPECT_EQ(findings.estimate(&evaluate::Run::transfer)->mean, 2);
  EXPECT_EQ(findings.estimate(&evaluate::Run::transfer)->spread, 1);
}

TEST(Verdict, GradesTheOrderAndTheScores) {
  Report report;
  report.study.reference = with_precisions({0.01, 0.10, 0.20, 0.15, 0.21});
  const auto grade_with = [&](const std::vector<double>& precisions) {
    return verdict_on(with_precisions(precisions), report).judgements[0].grade;
  };
  EXPECT_EQ(grade_with({0.01, 0.10, 0.21, 0.15, 0.20}), Grade::good);
  EXPECT_EQ(grade_with({0.01, 0.05, 0.10, 0.08, 0.11}), Grade::fair);
  EXPECT_EQ(grade_with({0.01, 0.16, 0.20, 0.15, 0.21}), Grade::poor);

  const Agreement found =
      agreement(with_precisions({0.01, 0.20, 0.22, 0.15, 0.21}), report.study.reference);
  EXPECT_EQ(found.pairs_kept, 8);
  EXPECT_EQ(found.clear_pairs, 9);
  EXPECT_EQ(found.clear_pairs_kept(), 8);
  EXPECT_NEAR(*found.gap(), (1 + 0.1) / 4, 1e-12);

  report.study.reference = with_precisions({0, 0.001, 0.005, 0.002, 0.005});
  EXPECT_EQ(grade_with({0, 0.001, 0.005, 0.002, 0.005}), Grade::unknown);
}

TEST(Verdict, NeverClearsAModelWithAOneUserCluster) {
  Report report;
  report.copying_methods = {"paper"};
  report.study.reference = with_precisions({});
  Findings dataset = with_precisions({});
  EXPECT_EQ(verdict_on(dataset, report).judgements[2].grade, Grade::good);
  dataset.runs[0].single_user_clusters = 1;
  EXPECT_EQ(verdict_on(dataset, report).judgements[2].grade, Grade::fair);
}

TEST(Verdict, NeverClearsADatasetWhoseMembershipWasNotTested) {
  Report report;
  report.study.reference = with_precisions({});
  Findings dataset = with_precisions({});
  dataset.runs[0].membership_auc.reset();
  EXPECT_EQ(grade_of("privacy", dataset, report), Grade::unknown);
  EXPECT_THAT(verdict_on(dataset, report).headline, Not(HasSubstr("No real user")));
}

TEST(Verdict, GradesTheAttackOnRarePairsOnItsOwnScale) {
  Report report;
  report.study.reference = with_precisions({});
  Findings dataset = with_precisions({});
  for (const auto& [auc, grade] :
       {std::pair{0.55, Grade::good}, {0.8, Grade::poor}, {0.7, Grade::fair}}) {
    dataset.runs[0].rare_pair_auc = auc;
    EXPECT_EQ(grade_of("privacy", dataset, report), grade);
  }
  EXPECT_THAT(verdict_on(dataset, report).headline, HasSubstr("Rare pairs"));
}

TEST(Verdict, MindsItemKnnAndVariantsTooManyToScore) {
  Report report;
  report.study.reference = with_precisions({0.01, 0.10, 0.20, 0.15, 0.21, 0.20});
  Findings dataset = with_precisions({0.01, 0.10, 0.20, 0.15, 0.21, 0.13});
  EXPECT_EQ(grade_of("recommenders", dataset, report), Grade::fair);
  EXPECT_EQ(agreement(dataset, report.study.reference).gap(), 0);
  dataset.variant_users = 1000;
  dataset.too_large_to_score = true;
  EXPECT_EQ(grade_of("recommenders", dataset, report), Grade::unknown);
}

TEST(Verdict, GradesTuningByWhatItsChoiceLosesOnRealData) {
  const auto swept = [](const std::array<double, 5>& precisions) {
    Findings findings = with_precisions({});
    FactorSweep& sweep = findings.runs[0].factor_sweep.emplace();
    for (size_t size = 0; size < sweep.size(); ++size) sweep[size].precision = precisions[size];
    return findings;
  };
  Report report;
  report.study.reference = swept({0.20, 0.245, 0.25, 0.22, 0.18});
  EXPECT_EQ(grade_of("tuning", swept({0.20, 0.25, 0.24, 0.22, 0.18}), report), Grade::good);
  EXPECT_EQ(grade_of("tuning", swept({0.20, 0.25, 0.24, 0.20, 0.14}), report), Grade::fair);
  EXPECT_EQ(grade_of("tuning", swept({0.25, 0.24, 0.24, 0.22, 0.18}), report), Grade::poor);
  report.study.reference.runs[0].shape.users = 50;
  EXPECT_EQ(grade_of("tuning", swept({0.25, 0.24, 0.24, 0.22, 0.18}), report), Grade::fair);
}

TEST(Recommendation, IsTheMostRealisticMethodThatCopiesNobody) {
  Report report;
  report.spell_command = [](std::string_view command, std::string_view options) {
    return std::string(command) + " " + spell_options(options, as_flag);
  };
  report.study.reference = with_precisions({0, 0.2});
  for (const auto& [method, precision, copied] :
       {std::tuple("exact", 0.2, 0.01), {"far", 0.1, 0.0}, {"near", 0.18, 0.0}}) {
    Findings& findings =
        report.study.synthetic.emplace_back(with_precisions({0, precision}, copied));
    findings.method = method;
    findings.options = option("method", method);
  }
  EXPECT_EQ(recommendation_of(report).command, "fit --method near --out model.h5");
  EXPECT_THAT(recommendation_of(report).reason, Not(HasSubstr("publish")));
  report.study.synthetic.back().runs[0].membership_auc = 0.7;
  EXPECT_THAT(recommendation_of(report).reason, HasSubstr("--method far exposes less"));
}

TEST(Sweep, WeighsRealismAgainstCopies) {
  Report report;
  report.study.reference = with_precisions({0.01, 0.2, 0.2, 0.2, 0.2});
  for (const auto& [clusters, precision, copied] :
       {std::tuple(5, 0.10, 0.0), {50, 0.16, 0.01}, {200, 0.19, 0.2}}) {
    report.study.synthetic.push_back(
        with_precisions({0.01, precision, precision, precision, precision}, copied));
    report.study.synthetic.back().asked_clusters = clusters;
  }
  EXPECT_EQ(report.generated().asked_clusters, 50);
  EXPECT_THAT(sweep_advice(report), HasSubstr("Use --clusters 50:"));
  EXPECT_THAT(sweep_advice(report), HasSubstr("no copy found is --clusters 5."));
}

TEST(ReportHtml, EscapesNamesIdsAndNotes) {
  Report report = report_on(1, {test::make_rows(1, {{0}, {0}})}, {copying_recipe()});
  report.provenance.reference_files = {"<script>a&b.csv"};
  report.provenance.synthetic_folder = "\"><script>";
  report.provenance.sampled_item_ids = {};
  report.provenance.sampled_item_ids.push_back("<script>'");
  report.notes = {"<script>"};
  const std::string html = report_html(report);
  EXPECT_THAT(html, Not(HasSubstr("<script")));
  EXPECT_THAT(html, HasSubstr("&#60;script&#62;a&#38;b.csv"));
  EXPECT_THAT(html, HasSubstr("&#60;script&#62;&#39;"));
}

}  // namespace
}  // namespace ratesynth::evaluate
