#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// The installed interface, and the only one that releases keep. It starts no MPI and prints
// nothing. A wrong option throws `std::invalid_argument`, and other failures `std::runtime_error`.
#pragma GCC visibility push(default)
namespace ratesynth {

/// Ratings are floats and times int64. A number is a double, and NaN where it is missing. A
/// category is an int32 position in its labels, and -1 where it is missing.
using ColumnSpan = std::variant<std::span<const float>, std::span<const std::int64_t>,
                                std::span<const double>, std::span<const std::int32_t>>;

/// The block's user u has the entries from `offsets[u]` up to `offsets[u + 1]`. An array that the
/// model or the options do not give is empty.
struct Rows {
  std::span<const std::int64_t> offsets;
  std::span<const std::int32_t> items;
  std::span<const float> ratings;
  /// In Unix seconds. Only events have them.
  std::span<const std::int64_t> times;
  /// Every column beside the items, those two included, under its name in a table.
  std::map<std::string, ColumnSpan> columns;
  /// Only in time order, where each event is a row: the user's number.
  std::span<const std::int64_t> users = {};
};

/// Views of consecutive users.
struct Block {
  /// Each user's items, sorted and unique. Without a held-out split, `train` has them all.
  Rows train;
  Rows test;
  /// From a model with order: the events behind them, oldest first.
  Rows train_events;
  Rows test_events;
  /// A value for each user, by the attribute's name.
  std::map<std::string, ColumnSpan> attributes;
};

/// A model file in memory. Copies share it, and any number of threads may use it.
class Model {
 public:
  /// Load on one thread at a time, unless HDF5 was built thread-safe.
  explicit Model(const std::filesystem::path& file);
  /// What `ratesynth fit` learns, on one core. `options` are its flags, such as {{"epsilon", "4"}}.
  static Model fit(const std::vector<std::filesystem::path>& ratings,
                   const std::map<std::string, std::string>& options = {});
  /// Only `overwrite` replaces a different file.
  void save(const std::filesystem::path& file, bool overwrite = false) const;

  /// The number of real items, and the reference's id of one.
  std::int32_t items() const;
  std::string_view item_id(std::int32_t item) const;

 private:
  friend class Users;
  struct State;
  Model() = default;
  std::shared_ptr<const State> state_;
};

/// Whose column it is.
enum class Scope { event, user, item };

/// The users that `ratesynth generate` would write. Make one for each thread.
class Users {
 public:
  /// `options` are its flags, such as {{"users", "1B"}, {"leave_one_out", "true"}}.
  Users(const Model& model, const std::map<std::string, std::string>& options);
  Users(Users&&) noexcept;
  Users& operator=(Users&&) noexcept;
  ~Users();

  std::int64_t size() const;
  /// Every item of a block is below this.
  std::int32_t items() const;

  /// Makes rows `start` up to `stop`, or throws `std::out_of_range`. Row 0 is user "first_user".
  /// The views last until the next call, which reuses their memory.
  Block fill(std::int64_t start, std::int64_t stop);
  /// Likewise the attributes of these items, whose views last until the next call of this.
  std::map<std::string, ColumnSpan> item_attributes(std::int32_t start, std::int32_t stop);
  /// The next training events, or held-out ones, in time order, and none at the end. The first call
  /// sorts them in $TMPDIR, and with "pace" each waits until some are due. The views last until the
  /// next call of this. With "sort" as "time", `fill` is refused.
  Rows next_events(bool held_out = false);
  /// Of a category or a set. Any other name throws `std::out_of_range`.
  std::span<const std::string> labels(Scope scope, std::string_view name) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ratesynth
#pragma GCC visibility pop
