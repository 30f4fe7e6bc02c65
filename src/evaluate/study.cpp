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
  /// As many as the datasets are compared at.
  Users real;
  /// It has seen no synthetic user yet.
  CopyFinder finder;
  std::span<const Topic> topics;
};

/// A dataset to be measured.
struct Subject {
  Findings findings;
  std::function<Findings(Repeat)> run;
};

Findings run_recipe(const FitUsers& fit, int64_t audited_users, bool tunes, Repeat repeat) {
  auto [number, seed, real, finder, topics] = std::move(repeat);
  const FittedModel model = fit(real, seed);
  const Users users = model.generate({0, real.count()}).users;
  Trial trial{users, real, users, seed, tunes && number == 0, model.cluster_sizes};
  trial.copies_lone_users = model.copies_lone_users;
  trial.audited_users = audited_users;
  trial.copied = trial.copied_at_scale = finder.look_at(users.rows);
  for (int64_t first = real.count(); trial.copied && first < audited_users; first += real.count()) {
    const Range block{first, std::min(audited_users, first + real.count())};
    trial.copied_at_scale = finder.look_at(model.generate(block).users.rows);
  }

  const Users& members = trial.halves.emplace(split_users(real, seed)).members;
  const FittedModel of_members = fit(members, seed);
  const int64_t room = divide_up(audit_scale * most_sample_interactions, real.rows.size());
  const int64_t scale = std::min({audit_scale, audited_users / real.count(), room});
  Published& attacked = trial.attacked.emplace(Published{.listed = of_members.listed});
  for (int64_t first = 0; first < scale * members.count(); first += members.count()) {
    const auto [made, clusters] = of_members.generate({first, first + members.count()});
    if (first == 0) trial.from_members = made;
    attacked.rows.item_count = made.rows.item_count;
    attacked.rows.add_rows(made.rows, {0, made.count()});
    std::ranges::copy(clusters, std::back_inserter(attacked.clusters));
  }
  return measure(topics, std::move(trial));
}

FittedModel fit_baseline(const Users& real, uint64_t seed) {
  const auto generate = [rows = real.rows, seed](Range) {
    const Users users{unclustered_baseline(rows, seed)};
    return Generated{users, std::vector<int32_t>(users.count())};
  };
  const std::vector<int32_t> popularity = recommend::popularity_of(real.rows);
  return {generate, {popularity.begin(), popularity.end()}};
}

Findings run_existing(const ExistingUsers& existing, int64_t variant_users, Repeat repeat) {
  // The repeat's own block, as far as there are enough users.
  const auto block_of = [&](int64_t count) {
    const int64_t first = repeat.number % (existing.count / count) * count;
    Users block;
    existing.read({first, first + count}, [&](const Users& part) {
      block.add(part, {0, part.count()});
    });
    require(block.rows.size() > 0, "the synthetic users have no interactions");
    return block;
  };
  const Users users = existing.with_real_items(block_of(repeat.real.count()));
  const Users trained_on =
      variant_users == 0 ? users : without_unused_items(block_of(variant_users));
  Trial trial{users, repeat.real, trained_on, repeat.seed, repeat.number == 0};
  if (existing.shares_items) {
    trial.copied = repeat.finder.look_at(users.rows);
    trial.halves = split_users(repeat.real, repeat.seed);
    trial.from_members.add(users, {0, trial.halves->members.count()});
  }
  return measure(repeat.topics, std::move(trial));
}

/// Collective. Measures the `subjects`, the reference and the baseline, each at a size of `users`.
/// The repeats are dealt out in turn, the costly first ones first.
Study run_study(Collective& ranks, std::vector<Subject> subjects, const Sample& sample,
                int64_t users, const CopyFinder& finder, const StudyOptions& options, Log& log) {
  log.phase("evaluate");
  const std::vector<Topic> topics = topics_for(sample, options.similarity_threshold);
  const auto run_reference = [&](const Repeat& repeat) {
    const Users& real = repeat.real;
    Trial trial{real, real, real, repeat.seed, repeat.number == 0};
    trial.halvings = halvings_of(real, repeat.seed);
    return measure(topics, std::move(trial));
  };
  subjects.push_back({{}, run_reference});
  subjects.push_back({{}, std::bind_front(run_recipe, fit_baseline, users, false)});
  const int64_t count = std::ssize(subjects);
  const int64_t total = count * options.repeats;
  std::map<int64_t, Findings> repeats;
  agree(ranks, [&] {
    for (int64_t task = ranks.rank(); task < total; task += ranks.size()) {
      log.progress(task, total, "runs");
      const int64_t number = task / count;
      // The first repeat has the seed itself, and so the model that `fit` makes with it.
      const uint64_t seed =
          number == 0 ? options.seed : RandomStream(options.seed, Purpose("repeat"), number).bits();
      Users real = chosen_users(sample.users, random_users(sample.users.count(), users, ~seed));
      repeats[task] = subjects[task % count].run({number, seed, std::move(real), finder, topics});
    }
  });
  log.progress(total, total, "runs");

  const auto heard = gather_all(ranks, nlohmann::json::to_cbor(repeats));
  for (int rank = 0; rank < ranks.size(); ++rank)
    repeats.merge(nlohmann::json::from_cbor(heard.from(rank)).get<decltype(repeats)>());
  for (auto& [task, repeat] : repeats) {
    Findings& findings = subjects[task % count].findings;
    for (const auto& [key, values] : repeat.figures) findings.figures[key].push_back(values[0]);
    findings.curves.merge(repeat.curves);
    if (findings.failure.empty()) findings.failure = repeat.failure;
  }
  const Findings& reference = subjects[count - 2].findings;
  for (Subject& subject : subjects) summarize(topics, subject.findings, reference);
  Study study{topics, reference, subjects.back().findings, {}, std::ssize(finder.copied)};
  for (int64_t index = 0; index < count - 2; ++index)
    study.synthetic.push_back(subjects[index].findings);
  return study;
}

/// Collective. Searches the first `users` of `existing` for copies.
double search_existing(Collective& ranks, CopyFinder finder, const ExistingUsers& existing,
                       int64_t users, Log& log) {
  log.phase("audit");
  agree(ranks, [&] {
    const Range mine = even_share(users, ranks.size(), ranks.rank());
    int64_t done = 0;
    if (mine.empty()) return;
    existing.read(mine, [&](const Users& block) {
      finder.look_at(existing.with_real_items(block).rows);
      done += block.count();
      log.progress(std::min(users, done * ranks.size()), users, "users");
    });
  });
  ranks.allreduce(finder.copied, Reduction::max);
  return recommend::mean_of(finder.copied);
}

}  // namespace

Study study_recipes(Collective& ranks, const Sample& real, const std::vector<Recipe>& recipes,
                    const StudyOptions& options, Log& log) {
  const int64_t users = real.users.count();
  const int64_t audited = std::max(users, options.audit_users.value_or(audit_scale * users));
  std::vector<Subject> subjects;
  for (const Recipe& recipe : recipes) {
    const auto run = [&](Repeat repeat) {
      try {
        return run_recipe(recipe.fit, audited, true, std::move(repeat));
      } catch (const Error& error) {
        if (!recipe.dispensable) throw;
        return Findings{.failure = error.what()};
      }
    };
    subjects.push_back({recipe.findings, run});
  }
  const CopyFinder finder(distinctive_users(real.users.rows));
  return run_study(ranks, subjects, real, users, finder, options, log);
}

Study study_existing(Collective& ranks, const Sample& real, const ExistingUsers& existing,
                     const StudyOptions& options, Log& log) {
  const int64_t users = real.users.count();
  const int64_t compared = std::min(users, existing.count);
  Findings findings;
  if (existing.variants > 1) {
    // A catalogue of M variants is as dense as the real one among M times the users.
    const int64_t wanted = std::min(existing.count, users * existing.variants);
    const int64_t room = most_sample_interactions * users / real.users.rows.size();
    findings.variant_users = std::min(wanted, std::max(std::min(room, most_sample_users), users));
    findings.too_large_to_score = findings.variant_users < wanted;
  }
  const CopyFinder finder(distinctive_users(real.users.rows));
  if (existing.shares_items && !finder.copied.empty()) {
    const auto audited =
        std::clamp(options.audit_users.value_or(1'000'000), compared, existing.count);
    findings.figures = {
        {"audited_users", {static_cast<double>(audited)}},
        {"copied_at_scale", {search_existing(ranks, finder, existing, audited, log)}}};
  }
  const auto run = std::bind_front(run_existing, existing, findings.variant_users);
  return run_study(ranks, {{findings, run}}, real, compared, finder, options, log);
}

}  // namespace ratesynth::evaluate
