#pragma once

#include <cstdint>

// The exact accounting of the Gaussian mechanism (Balle and Wang 2018). mu is a measurement's
// sensitivity over the deviation of its noise, and mu^2 adds up over measurements (Dong, Roth and
// Su 2022).
namespace ratesynth::private_fit {

/// The least delta for which the mechanism is (epsilon, delta)-private.
double delta_of(double mu, double epsilon);

/// The largest mu that is (epsilon, delta)-private, less a margin for rounding.
double largest_mu(double epsilon, double delta);

/// A user spreads a vector of length 1 evenly over at most `most_items` items that nobody else has.
/// With noise of deviation `sigma`, the chance that any of them passes this is at most `delta`.
double selection_threshold(double sigma, double delta, int32_t most_items);

/// 10^-6, or the largest power of ten that is at most a tenth of one user's share.
double default_delta(double users);

}  // namespace ratesynth::private_fit
