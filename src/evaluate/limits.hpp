#pragma once

#include "ratesynth/evaluate/report.hpp"

// Where the verdict and the advice draw their lines.

namespace ratesynth::evaluate {

/// Below this, a score is mostly luck.
constexpr double least_real_hits = 100;

/// Whether the best recommender has that many on the real users.
bool has_enough_hits(const Report& report);
/// Whether more than a rare user is copied.
bool copies_people(const Findings& dataset);
/// Whether it has a one-user cluster, and a method that gives such a user back.
bool copies_lone_user(const Findings& dataset, const Report& report);
/// Whether either attack's AUC is above both what is tolerable and what chance gives.
bool reveals_members(const Findings& dataset, const Report& report);

}  // namespace ratesynth::evaluate
