#include "ratesynth/evaluate/study.hpp"

#include <numeric>
#include <type_traits>

#include "ratesynth/core/errors.hpp"
#include "ratesynth/evaluate/audits.hpp"
#include "ratesynth/evaluate/sample.hpp"
#include "ratesynth/evaluate/splits.hpp"
#include "ratesynth/recommend/item_counts.hpp"

namespace ratesynth::evaluate {
namespace {

static_assert(std::is_trivially_copyable_v<Run>);

struct Repeat {
  int64_t number;
  uint64_t seed;
};

/// A dataset to be measured, and where the results go.
struct Subject {
  Findings* findings;
  std::function<Run(Repeat)> run;
  bool dispensable = false;
};

/// The first repeat has the seed itself, and so the model that `fit` makes with it.
Repeat repeat_of(int64_t number, uint64_t seed) {
  return {number, number == 0 ? seed : RandomStream(seed, Purpose("repeat"), number).bits()};
}

/// Collective. Deals the runs out in turn, so that each rank gets some of every cost.
void run_all(Collective& ranks, const std::vector<Subject>& subjects, const StudyOptions& options,
             Log& log) {
  const int64_t total = std::ssize(subjects) * options.repeats;
  std::vector<Run> mine;
  std::vector<std::string> failures(subjects.size());
  agree(ranks, [&] {
    for (int64_t task = ranks.rank(); task < total; task += ranks.size()) {
      log.progress(task, total, "runs");
      const int64_t index = task / options.repeats;
      mine.emplace_back();
      if (!failures[index].empty()) continue;
      try {
        mine.back() = subjects[index].run(repeat_of(task % options.repeats, options.seed));
      } catch (const Error& error) {
        if (!subjects[index].dispensable) throw;
        failures[index] = error.what();
      }
    }
  });
  log.progress(total, total, "runs");

  const auto runs = gather_all(ranks, mine);
  for (int64_t task = 0; task < total; ++task) {
    subjects[task / options.repeats].findings->runs.push_back(
        runs.from(static_cast<int>(task % ranks.size()))[task / ranks.size()]);
  }
  for (size_t index = 0; index < subjects.size(); ++index) {
    const auto heard = gather_all(ranks, failures[index]);
    Findings& findings = *subjects[index].findings;
    for (int rank = 0; rank < ranks.size() && findings.failure.empty(); ++rank) {
      findings.failure.assign(heard.from(rank).begin(), heard.from(rank).end());
    }
    if (!findings.failure.empty()) findings.runs.clear();
  }
}

/// What all the runs of a study share.
class Judge {
 public:
  /// Datasets are compared at a size of `compared_users`.
  Judge(const Interactions& real, int64_t compared_users, const StudyOptions& options, Study& study)
      : real_(real),
        compared_users_(compared_users),
        options_(options),
        study_(study),
        untouched_finder_(distinctive_users(real)) {
    study.distinctive_users = std::ssize(untouched_finder_.copied());
    study.leading_items = leading_items(real);
    if (!real.values.empty()) study.rating_bins.emplace(real.values);
  }

  Interactions compared_real(Repeat repeat) const {
    std::vector<int64_t> users = random_users(real_.users(), compared_users_, ~repeat.seed);
    std::sort(users.begin(), users.end());
    return rows_of(real_, users);
  }

  CopyFinder new_finder() const { return untouched_finder_; }

  std::optional<double> share_of_distinctive(int64_t copied) const {
    if (study_.distinctive_users == 0) return std::nullopt;
    return static_cast<double>(copied) / static_cast<double>(study_.distinctive_users);
  }

  /// What can be measured of any dataset.
  Run measure(const Interactions& rows, Repeat repeat) const {
    const Interactions real = compared_real(repeat);
    Run run;
    run.top_n = run_top_n(rows, repeat.seed);
    run.shape = shape_of(rows, real, study_.leading_items);
    if (study_.rating_bins && !rows.values.empty()) {
      run.ratings = rating_shape_of(rows, real, *study_.rating_bins);
      run.rating_errors =
          run_rating_protocol(rows, {.round_to_whole = study_.rating_bins->wants_rounding,
                                     .similarity_threshold = options_.similarity_threshold,
                                     .seed = repeat.seed});
    }
    return run;
  }

  std::optional<double> copied_by(const Interactions& synthetic, CopyFinder& finder) const {
    finder.look_at(synthetic);
    return share_of_distinctive(finder.copied_count());
  }

  Halves halves(Repeat repeat) const {
    Interactions binary = compared_real(repeat);
    binary.values.clear();
    return split_users(binary, repeat.seed);
  }

  Run run_baseline(Repeat repeat) const {
    const Interactions rows = unclustered_baseline(compared_real(repeat), repeat.seed);
    Run run = measure(rows, repeat);
    CopyFinder finder = new_finder();
    run.copied = copied_by(rows, finder);
    const Halves real = halves(repeat);
    audit_halves(real, unclustered_baseline(real.members, repeat.seed), repeat, run);
    return run;
  }

  Run run_recipe(const Recipe& recipe, int64_t audited_users, Repeat repeat) const {
    const FittedModel model = recipe.fit(real_, repeat.seed);
    const Interactions rows = model.generate({0, real_.users()});
    Run run = measure(rows, repeat);
    const std::vector<double> sizes(model.cluster_sizes.begin(), model.cluster_sizes.end());
    run.clusters = sizes.size();
    run.single_user_clusters = std::count(sizes.begin(), sizes.end(), 1.0);
    run.cluster_sizes = rank_curve(sizes);

    CopyFinder finder = new_finder();
    run.copied = run.copied_at_scale = copied_by(rows, finder);
    for (int64_t first = real_.users(); run.copied && first < audited_users;) {
      const Range block{first, std::min(audited_users, first + real_.users())};
      run.copied_at_scale = copied_by(model.generate(block), finder);
      first = block.end;
    }

    const Halves real = halves(repeat);
    const FittedModel half_model = recipe.fit(without_unused_items(real.members), repeat.seed);
    audit_halves(real,
                 renumbered(half_model.generate({0, real.members.users()}),
                            recommend::items_in(real.members), 1, real_.item_count),
                 repeat, run);
    return run;
  }

  Run run_existing(const ExistingUsers& existing, Repeat repeat) const {
    const int64_t first = repeat.number % (existing.count / compared_users_) * compared_users_;
    Interactions rows;
    existing.read({first, first + compared_users_}, [&](const Interactions& block) {
      rows.item_count = block.item_count;
      rows.add_rows(block, {0, block.users()});
    });
    if (rows.users() == 0) throw Error("the synthetic users have no interactions");
    Run run = measure(rows, repeat);
    if (existing.shares_items) {
      CopyFinder finder = new_finder();
      run.copied = copied_by(rows, finder);
      const Halves real = halves(repeat);
      Interactions half;
      half.item_count = rows.item_count;
      half.add_rows(rows, {0, std::min(rows.users(), real.members.users())});
      run.transfer = transfer(real, half, repeat.seed);
    }
    return run;
  }

  std::vector<Subject> reference_and_baseline() const {
    return {{&study_.reference,
             [this](Repeat repeat) { return measure(compared_real(repeat), repeat); }},
            {&study_.baseline, [this](Repeat repeat) { return run_baseline(repeat); }}};
  }

 private:
  static void audit_halves(const Halves& real, const Interactions& synthetic, Repeat repeat,
                           Run& run) {
    run.membership_auc = membership_auc(real, synthetic);
    run.transfer = transfer(real, synthetic, repeat.seed);
  }

  const Interactions& real_;
  int64_t compared_users_;
  const StudyOptions& options_;
  Study& study_;
  CopyFinder untouched_finder_;
};

/// Collective. How many distinctive users the first `users` of `existing` copy.
int64_t count_copies(Collective& ranks, CopyFinder finder, const ExistingUsers& existing,
                     int64_t users, Log& log) {
  agree(ranks, [&] {
    const Range mine = even_share(users, ranks.size(), ranks.rank());
    int64_t done = 0;
    if (mine.empty()) return;
    existing.read(mine, [&](const Interactions& block) {
      finder.look_at(block);
      done += block.users();
      log.progress(std::min(users, done * ranks.size()), users, "users");
    });
  });
  std::vector<int64_t> copied = finder.copied();
  ranks.allreduce(copied, Reduction::max);
  return std::reduce(copied.begin(), copied.end());
}

}  // namespace

Study study_recipes(Collective& ranks, const Interactions& real, const std::vector<Recipe>& recipes,
                    const StudyOptions& options, Log& log) {
  log.phase("evaluate");
  Study study;
  const Judge judge(real, real.users(), options, study);
  const int64_t audited = std::max(real.users(), options.audit_users.value_or(20 * real.users()));

  // Recipes go first, so that one that cannot be fitted is soon reported.
  study.synthetic.resize(recipes.size());
  std::vector<Subject> subjects;
  for (size_t index = 0; index < recipes.size(); ++index) {
    study.synthetic[index].method = recipes[index].method;
    study.synthetic[index].asked_clusters = recipes[index].clusters;
    study.synthetic[index].audited_users = audited;
    subjects.push_back(
        {&study.synthetic[index],
         [&, index](Repeat repeat) { return judge.run_recipe(recipes[index], audited, repeat); },
         recipes[index].dispensable});
  }
  std::ranges::copy(judge.reference_and_baseline(), std::back_inserter(subjects));
  run_all(ranks, subjects, options, log);
  return study;
}

Study study_existing(Collective& ranks, const Interactions& real, const ExistingUsers& existing,
                     const StudyOptions& options, Log& log) {
  log.phase("evaluate");
  Study study;
  const int64_t compared_users = std::min(real.users(), existing.count);
  const Judge judge(real, compared_users, options, study);
  Findings& findings = study.synthetic.emplace_back();
  std::vector<Subject> subjects{
      {&findings, [&](Repeat repeat) { return judge.run_existing(existing, repeat); }}};
  std::ranges::copy(judge.reference_and_baseline(), std::back_inserter(subjects));
  run_all(ranks, subjects, options, log);

  if (existing.shares_items && study.distinctive_users > 0) {
    log.phase("audit");
    findings.audited_users = std::clamp<int64_t>(options.audit_users.value_or(1'000'000),
                                                 compared_users, existing.count);
    const int64_t copied =
        count_copies(ranks, judge.new_finder(), existing, findings.audited_users, log);
    findings.runs.front().copied_at_scale = judge.share_of_distinctive(copied);
  }
  return study;
}

}  // namespace ratesynth::evaluate
