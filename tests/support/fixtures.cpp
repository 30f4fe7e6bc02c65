#include "support/fixtures.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <map>

#include "ratesynth/core/errors.hpp"
#include "ratesynth/core/vector_paths.hpp"

namespace ratesynth::test {

Interactions make_rows(int32_t item_count, const std::vector<std::vector<int32_t>>& rows) {
  Interactions matrix;
  matrix.item_count = item_count;
  for (const auto& row : rows) matrix.add_row(row);
  return matrix;
}

Interactions planted_rows(const Planted& shape) {
  Interactions rows;
  rows.item_count = shape.items;
  for (int64_t user = 0; user < shape.users; ++user) {
    RandomStream random(shape.seed, Purpose("planted"), user);
    std::map<int32_t, float> ratings;
    for (int64_t draws = 1 + random.below(2 * shape.mean_degree); draws > 0; --draws) {
      const bool is_own_group = random.uniform() < 0.85;
      const int64_t group = is_own_group ? user % shape.groups : random.below(shape.groups);
      const int64_t place = random.below(1 + random.below(shape.items / shape.groups));
      const auto item = static_cast<int32_t>(place * shape.groups + group);
      ratings[item] = static_cast<float>((is_own_group ? 2 : 1) + place % 2 + random.below(3));
    }
    for (const auto& [item, rating] : ratings) {
      rows.items.push_back(item);
      if (shape.with_ratings) rows.values.push_back(rating);
    }
    rows.offsets.push_back(std::ssize(rows.items));
  }
  return rows;
}

Reference share_of(Collective& ranks, const Interactions& rows) {
  Interactions mine;
  mine.add_rows(rows, even_share(rows.users(), ranks.size(), ranks.rank()));
  Vocabulary ids;
  for (int32_t item = 0; item < rows.item_count; ++item) ids.push_back(std::to_string(item));
  return make_reference(ranks, std::move(mine), std::move(ids));
}

std::string error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return spell_options(error.what(), as_flag);
  }
  return "no error";
}

void on_every_vector_path(const std::function<void()>& work) {
  for (const std::string& path : vector_paths()) {
    SCOPED_TRACE("vector path " + path);
    use_vector_path(path);
    work();
  }
  use_vector_path("");
}

ScratchFolder::ScratchFolder() {
  std::string name = std::filesystem::temp_directory_path() / "ratesynth-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw Error("cannot make " + name);
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace ratesynth::test
