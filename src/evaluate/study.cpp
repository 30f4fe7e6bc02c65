#include "ratesynth/evaluate/study.hpp"

#include <numeric>
#include <type_traits>

#include "ratesynth/core/errors.hpp"
#include "ratesynth/evaluate/audits.hpp"
#include "ratesynth/evaluate/rare_pairs.hpp"
#include "ratesynth/evaluate/sample.hpp"
#include "ratesynth/evaluate/splits.hpp"
#include "ratesynth/recommend/item_counts.hpp"

namespace ratesynth::evaluate {
namespace {

static_assert(std::is_trivially_copyable_v<Run>);

/// Synthetic users for each member. With many more, every rare pair would turn up by chance.
constexpr int64_t rare_pair_blocks = 20;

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

/// Collective. Deals the runs out in turn, the costly first repeats first.
void run_all(Collective& ranks, const std::vector<Subject>& subjects, const StudyOptions& options,
             Log& log) {
  const int64_t count = std::ssize(subjects);
  const int64_t total = count * options.repeats;
  std::vector<Run> mine;
  std::vector<std::string> failures(subjects.size());
  agree(ranks, [&] {
    for (int64_t task = ranks.rank(); task < total; task += ranks.size()) {
      log.progress(task, total, "runs");
      const int64_t index = task % count;
      mine.emplace_back();
      if (!failures[index].empty()) continue;
      try {
        mine.back() = subjects[index].run(repeat_of(task / count, options.seed));
      } catch (const Error& error) {
        if (!subjects[index].dispensable) throw;
        failures[index] = error.what();
      }
    }
  });
  log.progress(total, total, "runs");

  const auto runs = gather_all(ranks, mine);
  for (int64_t task = 0; task < total; ++task) {
    subjects[task % count].findings->runs.push_back(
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

using ReadUsers = decltype(ExistingUsers::read);

/// The repeat's own block of `users` users among `all`, as far as there are enough.
Users read_block(const ReadUsers& read, int64_t all, int64_t users, Repeat repeat) {
  const int64_t first = repeat.number % (all / users) * users;
  Users block;
  read({first, first + users}, [&](const Users& part) { block.add(part, {0, part.count()}); });
  if (block.rows.size() == 0) throw Error("the synthetic users have no interactions");
  return block;
}

/// What all the runs of a study share.
class Judge {
 public:
  /// Datasets are compared at a size of `compared_users`.
  Judge(const Users& real, int64_t compared_users, const StudyOptions& options, Study& study)
      : real_(real),
        compared_users_(compared_users),
        options_(options),
        study_(study),
        untouched_finder_(distinctive_users(real.rows)) {
    study.distinctive_users = std::ssize(untouched_finder_.copied());
    study.leading_items = leading_items(real.rows);
    if (!real.rows.values.empty()) study.rating_bins.emplace(real.rows.values);
    study.timeline = real.timeline();
    if (study.timeline.times) study.split_moment = split_moment(real.events);
  }

  CopyFinder new_finder() const { return untouched_finder_; }

  std::optional<double> share_of_distinctive(int64_t copied) const {
    if (study_.distinctive_users == 0) return std::nullopt;
    return static_cast<double>(copied) / static_cast<double>(study_.distinctive_users);
  }

  Run run_recipe(const Recipe& recipe, int64_t audited_users, Repeat repeat) const {
    const FittedModel model = recipe.fit(real_, repeat.seed);
    const Users users = model.generate({0, real_.count()});
    Run run = measure(users, users, repeat);
    const std::vector<double> sizes(model.cluster_sizes.begin(), model.cluster_sizes.end());
    run.clusters = sizes.size();
    run.single_user_clusters = std::count(sizes.begin(), sizes.end(), 1.0);
    run.cluster_sizes = rank_curve(sizes);

    CopyFinder finder = new_finder();
    run.copied = run.copied_at_scale = copied_by(users, finder);
    for (int64_t first = real_.count(); run.copied && first < audited_users;) {
      const Range block{first, std::min(audited_users, first + real_.count())};
      run.copied_at_scale = copied_by(model.generate(block), finder);
      first = block.end;
    }

    const Halves real = halves(repeat);
    const FittedModel half_model = recipe.fit(without_unused_items(real.members), repeat.seed);
    const std::vector<int32_t> members_items = recommend::items_in(real.members.rows);
    const auto half_block = [&](int64_t block) {
      const int64_t count = real.members.count();
      return renumbered(half_model.generate({block * count, (block + 1) * count}), members_items, 1,
                        real_.rows.item_count);
    };
    const Users half = half_block(0);
    run.membership_auc = membership_auc(real, half.rows);
    RarePairAttack attack(real);
    attack.look_at(half.rows);
    for (int64_t block = 1; block < std::min(rare_pair_blocks, audited_users / real_.count());
         ++block) {
      attack.look_at(half_block(block).rows);
    }
    run.rare_pair_auc = attack.auc();
    measure_transfer(real, half, repeat, run);
    return run;
  }

  Run run_existing(const ExistingUsers& existing, int64_t variant_users, Repeat repeat) const {
    const Users users = read_block(existing.read, existing.count, compared_users_, repeat);
    Run run = variant_users == 0
                  ? measure(users, users, repeat)
                  : measure(users,
                            without_unused_items(read_block(existing.read_variants, existing.count,
                                                            variant_users, repeat)),
                            repeat);
    if (existing.shares_items) {
      CopyFinder finder = new_finder();
      run.copied = copied_by(users, finder);
      const Halves real = halves(repeat);
      Users half;
      half.add(users, {0, std::min(users.count(), real.members.count())});
      measure_transfer(real, half, repeat, run);
    }
    return run;
  }

  std::vector<Subject> reference_and_baseline() const {
    const auto run_reference = [this](Repeat repeat) {
      const Users real = compared_real(repeat);
      return measure(real, real, repeat);
    };
    return {{&study_.reference, run_reference},
            {&study_.baseline, [this](Repeat repeat) { return run_baseline(repeat); }}};
  }

 private:
  Users compared_real(Repeat repeat) const {
    std::vector<int64_t> users = random_users(real_.count(), compared_users_, ~repeat.seed);
    std::sort(users.begin(), users.end());
    return chosen_users(real_, users);
  }

  /// What can be measured of any dataset. `users` are compared with the real ones item by item, and
  /// recommenders run on `trained_on`: the same, unless items have variants.
  Run measure(const Users& users, const Users& trained_on, Repeat repeat) const {
    const Users real = compared_real(repeat);
    Run run;
    run.top_n = run_top_n(trained_on.rows, repeat.seed);
    if (repeat.number == 0) run.factor_sweep = run_factor_sweep(trained_on.rows, repeat.seed);
    run.shape = shape_of(users.rows, real.rows, study_.leading_items);
    if (study_.rating_bins && !users.rows.values.empty()) {
      run.ratings = rating_shape_of(users.rows, real.rows, *study_.rating_bins);
      run.rating_errors = run_rating_protocol(
          trained_on.rows, {.round_to_whole = study_.rating_bins->wants_rounding,
                            .similarity_threshold = options_.similarity_threshold,
                            .seed = repeat.seed});
    }
    if (study_.timeline.order && users.timeline().order) {
      run.order = order_shape_of(trained_on, study_.timeline.repeats, repeat.seed);
    }
    if (study_.timeline.times && users.timeline().times) {
      run.times = time_shape_of(users.events, real.events);
      run.time_split = run_time_split(trained_on, study_.split_moment, repeat.seed);
    }
    return run;
  }

  void measure_transfer(const Halves& real, const Users& synthetic, Repeat repeat, Run& run) const {
    run.transfer = transfer(real, synthetic.rows, repeat.seed);
    if (run.order) {
      run.next_item_transfer = next_item_transfer(real, synthetic.events, study_.timeline.repeats);
    }
  }

  std::optional<double> copied_by(const Users& synthetic, CopyFinder& finder) const {
    finder.look_at(synthetic.rows);
    return share_of_distinctive(finder.copied_count());
  }

  Halves halves(Repeat repeat) const {
    Users binary = compared_real(repeat);
    binary.rows.values.clear();
    binary.events.ratings().clear();
    return split_users(binary, repeat.seed);
  }

  Run run_baseline(Repeat repeat) const {
    const Interactions compared = compared_real(repeat).rows;
    const Users users{unclustered_baseline(compared, repeat.seed)};
    Run run;
    run.top_n = run_top_n(users.rows, repeat.seed);
    run.shape = shape_of(users.rows, compared, study_.leading_items);
    CopyFinder finder = new_finder();
    run.copied = copied_by(users, finder);
    const Halves real = halves(repeat);
    const Users half{unclustered_baseline(real.members.rows, repeat.seed)};
    run.membership_auc = membership_auc(real, half.rows);
    measure_transfer(real, half, repeat, run);
    return run;
  }

  const Users& real_;
  int64_t compared_users_;
  const StudyOptions& options_;
  Study& study_;
  CopyFinder untouched_finder_;
};

/// A catalogue of M variants is as dense as the real one among M times the users. Sets how many of
/// those the dataset has and a sample has room for.
void size_variant_sample(const Users& real, const ExistingUsers& existing, Findings& findings) {
  const int64_t wanted = std::min(existing.count, real.count() * existing.variants);
  const int64_t room =
      std::min(most_sample_users, most_sample_interactions * real.count() / real.rows.size());
  findings.variant_users = std::min(wanted, std::max(room, real.count()));
  findings.too_large_to_score = findings.variant_users < wanted;
}

/// Collective. How many distinctive users the first `users` of `existing` copy.
int64_t count_copies(Collective& ranks, CopyFinder finder, const ExistingUsers& existing,
                     int64_t users, Log& log) {
  agree(ranks, [&] {
    const Range mine = even_share(users, ranks.size(), ranks.rank());
    int64_t done = 0;
    if (mine.empty()) return;
    existing.read(mine, [&](const Users& block) {
      finder.look_at(block.rows);
      done += block.count();
      log.progress(std::min(users, done * ranks.size()), users, "users");
    });
  });
  std::vector<int64_t> copied = finder.copied();
  ranks.allreduce(copied, Reduction::max);
  return std::reduce(copied.begin(), copied.end());
}

}  // namespace

Study study_recipes(Collective& ranks, const Users& real, const std::vector<Recipe>& recipes,
                    const StudyOptions& options, Log& log) {
  log.phase("evaluate");
  Study study;
  const Judge judge(real, real.count(), options, study);
  const int64_t audited = std::max(real.count(), options.audit_users.value_or(20 * real.count()));

  // Recipes go first, so that one that cannot be fitted is soon reported.
  study.synthetic.resize(recipes.size());
  std::vector<Subject> subjects;
  for (size_t index = 0; index < recipes.size(); ++index) {
    study.synthetic[index].method = recipes[index].method;
    study.synthetic[index].asked_clusters = recipes[index].clusters;
    study.synthetic[index].options = recipes[index].options;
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

Study study_existing(Collective& ranks, const Users& real, const ExistingUsers& existing,
                     const StudyOptions& options, Log& log) {
  log.phase("evaluate");
  Study study;
  const int64_t compared_users = std::min(real.count(), existing.count);
  const Judge judge(real, compared_users, options, study);
  Findings& findings = study.synthetic.emplace_back();
  if (existing.variants > 1) size_variant_sample(real, existing, findings);
  std::vector<Subject> subjects{{&findings, [&](Repeat repeat) {
                                   return judge.run_existing(existing, findings.variant_users,
                                                             repeat);
                                 }}};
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
