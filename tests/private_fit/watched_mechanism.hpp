#pragma once

#include <cmath>
#include <cstring>
#include <numeric>
#include <stdexcept>

#include "private_fit/measure/measure.hpp"
#include "ratesynth/core/random.hpp"
#include "support/fixtures.hpp"

namespace ratesynth::private_fit {

struct Sighting {
  std::vector<int64_t> exact;
  std::vector<int64_t> noisy;
  NoiseScale scale;
};

enum class Fault { none, half_noise, no_clipping };

/// Seeded, and keeps every measurement from before and after its noise.
class WatchedMechanism : public Mechanism {
 public:
  /// With a `script`, it releases those results, so that a fit of another log makes the same
  /// choices.
  explicit WatchedMechanism(uint64_t seed, Fault fault = Fault::none,
                            const std::vector<Sighting>* script = nullptr)
      : random_(seed, Purpose("test noise"), 0), fault_(fault), script_(script) {}

  void fill_randomly(std::span<uint8_t> bytes) override {
    for (size_t place = 0; place < bytes.size(); place += 8) {
      const uint64_t bits = random_.bits();
      std::memcpy(&bytes[place], &bits, 8);
    }
  }

  void clip(std::span<const float> values, int32_t bound, std::vector<int32_t>& whole) override {
    if (fault_ != Fault::no_clipping) return Mechanism::clip(values, bound, whole);
    whole.clear();
    for (const double value : values) whole.push_back(static_cast<int32_t>(value * bound));
  }

  void add_noise(std::span<int64_t> sums, NoiseScale scale) override {
    Sighting sighting{{sums.begin(), sums.end()}, {}, scale};
    if (fault_ == Fault::half_noise) --scale.sigma_bits;
    Mechanism::add_noise(sums, scale);
    if (script_ != nullptr) {
      const std::vector<int64_t>& scripted = script_->at(sightings.size()).noisy;
      if (scripted.size() != sums.size()) throw std::logic_error("a size depends on the log");
      std::ranges::copy(scripted, sums.begin());
    }
    sighting.noisy.assign(sums.begin(), sums.end());
    sightings.push_back(std::move(sighting));
  }

  std::vector<Sighting> sightings;

 private:
  RandomStream random_;
  Fault fault_;
  const std::vector<Sighting>* script_;
};

/// The names that `test::share_of` gives the items.
inline Vocabulary numerals(int32_t count) {
  Vocabulary ids;
  for (int32_t item = 0; item < count; ++item) ids.push_back(std::to_string(item));
  return ids;
}

inline std::vector<int32_t> first_items(int32_t count) {
  std::vector<int32_t> items(count);
  std::iota(items.begin(), items.end(), 0);
  return items;
}

inline Statistics measure_alone(const Interactions& rows, const Options& options,
                                Mechanism& mechanism) {
  SingleRank alone;
  Log silent;
  return measure(alone, test::share_of(alone, rows), options, mechanism, silent);
}

}  // namespace ratesynth::private_fit
