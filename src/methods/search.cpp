#include "methods/search.hpp"

#include <cmath>
#include <optional>

namespace ratesynth::methods {

double find_setting(const Search& search, const std::function<double(double)>& excess, Log& log) {
  constexpr int32_t most_trials = 12;
  struct Trial {
    double setting;
    double excess;
  };
  std::optional<Trial> low;
  std::optional<Trial> high;
  double setting = search.start;
  for (int32_t trial = 0, narrowings = 0;
       trial < most_trials && narrowings < search.most_interpolations; ++trial) {
    log.progress(trial, most_trials, "trials");
    const Trial tried{setting, excess(setting)};
    if (std::abs(tried.excess) < search.tolerance) break;
    (tried.excess < 0 ? low : high) = tried;
    if (low && high) {
      setting = low->setting +
                (high->setting - low->setting) * low->excess / (low->excess - high->excess);
      ++narrowings;
    } else {
      const double next = low ? setting * search.stride : setting / search.stride;
      if (next < search.least || next > search.most) break;
      setting = next;
    }
  }
  return setting;
}

}  // namespace ratesynth::methods
