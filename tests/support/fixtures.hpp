#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "ratesynth/core/random.hpp"
#include "ratesynth/core/reference.hpp"

namespace ratesynth::test {

Interactions make_rows(int32_t item_count, const std::vector<std::vector<int32_t>>& rows);

/// Users in groups: user u mostly has, and rates highly, the items i with
/// i % groups == u % groups. Lower items are more popular.
struct Planted {
  int64_t users = 200;
  int32_t items = 120;
  int32_t groups = 4;
  int32_t mean_degree = 12;
  /// Whole stars from 1 to 5.
  bool with_ratings = false;
  uint64_t seed = 1;
};
Interactions planted_rows(const Planted& shape);

/// Collective. This rank's even share of `rows`, with the items named "0", "1" and so on.
Reference share_of(Collective& ranks, const Interactions& rows);

/// The message of the `Error` that `work` throws, or "no error".
std::string error_of(const std::function<void()>& work);

/// Runs `work` once on each vector path, and names the path in failures.
void on_every_vector_path(const std::function<void()>& work);

/// A new folder, removed with the object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace ratesynth::test
