#pragma once

#include <string_view>

namespace ratesynth::input {

enum class Role { user, item, rating, time, other, unknown };

struct Meaning {
  Role role = Role::unknown;
  /// Of two columns with one role the stronger is taken: `movieId` before `title`.
  int strength = 0;
  /// As `item_id_list` does.
  bool names_list = false;
};

/// What a header's name usually stands for, whatever its case, punctuation, table or RecBole type.
Meaning meaning_of(std::string_view name);

/// Whether a name has anything of time in it, as `clicked_at` has.
bool hints_at_time(std::string_view name);

}  // namespace ratesynth::input
