#include "ratesynth/core/random.hpp"

#include <cmath>

#include "ratesynth/core/philox.hpp"
#include "ratesynth/core/portable_math.hpp"

namespace ratesynth {

RandomKey random_key(uint64_t seed, Purpose purpose, uint64_t index, uint32_t round) {
  return philox::scramble(
      {static_cast<uint32_t>(index), static_cast<uint32_t>(index >> 32), purpose.tag, round}, seed);
}

double RandomStream::exponential() { return -portable_log(uniform()); }

// Marsaglia's polar method, which needs no sine.
double RandomStream::normal() {
  while (true) {
    const double x = 2 * uniform() - 1;
    const double y = 2 * uniform() - 1;
    const double square = x * x + y * y;
    if (square < 1) return x * std::sqrt(-2 * portable_log(square) / square);
  }
}

}  // namespace ratesynth
