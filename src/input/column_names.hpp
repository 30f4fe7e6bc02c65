#pragma once

#include <string_view>

namespace ratesynth::input {

enum class Role { user, item, rating, time, other, unknown };

struct Meaning {
  Role role = Role::unknown;
  /// Of two columns with one role the stronger is taken: `movieId` before `title`.
  int strength = 0;
};

/// What a header's name usually stands for, whatever its case, punctuation or RecBole type.
Meaning meaning_of(std::string_view name);

}  // namespace ratesynth::input
