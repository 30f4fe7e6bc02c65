#include "ratesynth/evaluate/study.hpp"

#include <nlohmann/json.hpp>

#include "ratesynth/core/errors.hpp"
#include "ratesynth/recommend/item_counts.hpp"

namespace ratesynth::evaluate {

// What a repeat sends to the other ranks.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Point, x, y)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Findings, figures, curves, failure)

namespace {

/// Synthetic users for each real one, in the search for copies and in the attacks.
constexpr int64_t audit_scale = 20;

struct Repeat {
  int64_t number;
  uint64_t seed;
};

/// A dataset to be measured, and where the results go.
struct Subject {
  Findings* findings;
  std::function<Findings(Repeat)> run;
  bool dispensable = false;
};

Findings run_repeat(const Subject& subject, int64_t number, uint64_t seed) {
  try {
    // The first repeat has the seed itself, and so the model that `fit` makes with it.
    return subject.run(
        {number, number == 0 ? seed : RandomStream(seed, Purpose("repeat"), number).bits()});
  } catch (const Error& error) {
    if (!subject.dispensable) throw;
    return {.failure = error.what()};
  }
}

/// The repeat's own block of `users` users among `all`, as far as there are enough.
Users read_block(const ReadUsers& read, int64_t all, int64_t users, Repeat repeat) {
  const int64_t first = repeat.number % (all / users) * users;
  Users block;
  read({first, first + users}, [&](const Users& part) { block.add(part, {0, part.count()}); });
  require(block.rows.size() > 0, "the synthetic users have no interactions");
  return block;
}

FittedModel fit_baseline(const Users& real, uint64_t seed) {
  const std::vector<int32_t> popularity = recommend::popularity_of(real.rows);
  return {[rows = real.rows, seed](Range) { return Generated{{unclustered_baseline(rows, seed)}}; },
          {popularity.begin(), popularity.end()}};
}

Figure share_copied(const CopyFinder& finder) {
  return finder.copied.empty() ? Figure() : recommend::mean_of(finder.copied);
}

/// What all the repeats of a study share.
struct Judge {
  /// Datasets are compared at a size of `users`.
  Judge(const Sample& sample, int64_t users, const StudyOptions& chosen)
      : all_real(sample.users),
        compared_users(users),
        options(chosen),
        unused_finder(distinctive_users(all_real.rows)),
        study{.topics = topics_for(sample, options.similarity_threshold),
              .distinctive_users = std::ssize(unused_finder.copied)} {}

  Users compared_real(Repeat repeat) const {
    return chosen_users(all_real, random_users(all_real.count(), compared_users, ~repeat.seed));
  }

  Findings run_recipe(const Recipe& recipe, int64_t audited_users, bool tunes,
                      Repeat repeat) const {
    const Users real = compared_real(repeat);
    const FittedModel model = recipe.fit(real, repeat.seed);
    const Users users = model.generate({0, real.count()}).users;
    Trial trial{
        users, real, users, repeat.seed, tunes, model.cluster_sizes, model.copies_lone_users};

    CopyFinder finder = unused_finder;
    finder.look_at(users.rows);
    trial.copied = share_copied(finder);
    for (int64_t first = real.count(); trial.copied && first < audited_users;
         first += real.count()) {
      finder.look_at(
          model.generate({first, std::min(audited_users, first + real.count())}).users.rows);
    }
    trial.copied_at_scale = share_copied(finder);
    trial.audited_users = audited_users;

    const Users& members = trial.halves.emplace(split_users(real, repeat.seed)).members;
    const FittedModel of_members = recipe.fit(members, repeat.seed);
    Published& attacked = trial.attacked.emplace(Published{.listed = of_members.listed});
    for (int64_t block = 0; block < std::min(audit_scale, audited_users / real.count()) &&
                            attacked.rows.size() < audit_scale * most_sample_interactions / 2;
         ++block) {
      const auto [made, clusters] =
          of_members.generate({block * members.count(), (block + 1) * members.count()});
      if (block == 0) trial.from_members = made;
      attacked.rows.item_count = made.rows.item_count;
      attacked.rows.add_rows(made.rows, {0, made.count()});
      std::ranges::copy(clusters, std::back_inserter(attacked.clusters));
    }
    attacked.clusters.resize(attacked.rows.users());
    return measure(study.topics, std::move(trial));
  }

  Findings run_existing(const ExistingUsers& existing, int64_t variant_users, Repeat repeat) const {
    const Users real = compared_real(repeat);
    const Users users = read_block(existing.read, existing.count, compared_users, repeat);
    const Users trained_on =
        variant_users == 0 ? users
                           : without_unused_items(read_block(existing.read_variants, existing.count,
                                                             variant_users, repeat));
    Trial trial{users, real, trained_on, repeat.seed, repeat.number == 0};
    if (existing.shares_items) {
      CopyFinder finder = unused_finder;
      finder.look_at(users.rows);
      trial.copied = share_copied(finder);
      trial.halves = split_users(real, repeat.seed);
      trial.from_members.add(users, {0, trial.halves->members.count()});
    }
    return measure(study.topics, std::move(trial));
  }

  /// Collective. Measures the `subjects`, the reference and the baseline. The repeats are dealt out
  /// in turn, the costly first ones first.
  Study run_all(Collective& ranks, std::vector<Subject> subjects, Log& log) {
    log.phase("evaluate");
    subjects.push_back(
        {&study.reference, [&](Repeat repeat) {
           const Users real = compared_real(repeat);
           return measure(study.topics, {real, real, real, repeat.seed, repeat.number == 0});
         }});
    subjects.push_back({&study.baseline, [&](Repeat repeat) {
                          return run_recipe({{}, fit_baseline}, compared_users, false, repeat);
                        }});
    const int64_t count = std::ssize(subjects);
    const int64_t total = count * options.repeats;
    std::map<int64_t, Findings> repeats;
    agree(ranks, [&] {
      for (int64_t task = ranks.rank(); task < total; task += ranks.size()) {
        log.progress(task, total, "runs");
        repeats[task] = run_repeat(subjects[task % count], task / count, options.seed);
      }
    });
    log.progress(total, total, "runs");

    const auto heard = gather_all(ranks, nlohmann::json::to_cbor(repeats));
    for (int rank = 0; rank < ranks.size(); ++rank) {
      repeats.merge(nlohmann::json::from_cbor(heard.from(rank)).get<decltype(repeats)>());
    }
    for (auto& [task, repeat] : repeats) {
      Findings& findings = *subjects[task % count].findings;
      for (const auto& [key, values] : repeat.figures) findings.figures[key].push_back(values[0]);
      findings.curves.merge(repeat.curves);
      if (findings.failure.empty()) findings.failure = repeat.failure;
    }
    for (const Subject& subject : subjects)
      summarize(study.topics, *subject.findings, study.reference);
    return study;
  }

  const Users& all_real;
  int64_t compared_users;
  const StudyOptions& options;
  CopyFinder unused_finder;
  Study study;
};

/// Collective. Searches the first `users` of `existing` for copies.
Figure search_existing(Collective& ranks, CopyFinder finder, const ExistingUsers& existing,
                       int64_t users, Log& log) {
  log.phase("audit");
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
  ranks.allreduce(finder.copied, Reduction::max);
  return share_copied(finder);
}

}  // namespace

Study study_recipes(Collective& ranks, const Sample& real, const std::vector<Recipe>& recipes,
                    const StudyOptions& options, Log& log) {
  const int64_t users = real.users.count();
  const int64_t audited = std::max(users, options.audit_users.value_or(audit_scale * users));
  Judge judge(real, users, options);
  judge.study.synthetic.reserve(recipes.size());
  std::vector<Subject> subjects;
  for (const Recipe& recipe : recipes) {
    const auto run = [&](Repeat repeat) {
      return judge.run_recipe(recipe, audited, repeat.number == 0, repeat);
    };
    subjects.push_back(
        {&judge.study.synthetic.emplace_back(recipe.findings), run, recipe.dispensable});
  }
  return judge.run_all(ranks, subjects, log);
}

Study study_existing(Collective& ranks, const Sample& real, const ExistingUsers& existing,
                     const StudyOptions& options, Log& log) {
  const int64_t users = real.users.count();
  Judge judge(real, std::min(users, existing.count), options);
  Findings& findings = judge.study.synthetic.emplace_back();
  if (existing.variants > 1) {
    // A catalogue of M variants is as dense as the real one among M times the users.
    const int64_t wanted = std::min(existing.count, users * existing.variants);
    const int64_t room =
        std::min(most_sample_users, most_sample_interactions * users / real.users.rows.size());
    findings.variant_users = std::min(wanted, std::max(room, users));
    findings.too_large_to_score = findings.variant_users < wanted;
  }
  if (existing.shares_items && judge.study.distinctive_users > 0) {
    const auto audited = std::clamp<int64_t>(options.audit_users.value_or(1'000'000),
                                             judge.compared_users, existing.count);
    findings.figures["audited_users"] = {static_cast<double>(audited)};
    findings.figures["copied_at_scale"] = {
        *search_existing(ranks, judge.unused_finder, existing, audited, log)};
  }
  const auto run = [&](Repeat repeat) {
    return judge.run_existing(existing, findings.variant_users, repeat);
  };
  return judge.run_all(ranks, {{&findings, run}}, log);
}

}  // namespace ratesynth::evaluate
