#pragma once

#include "ratesynth/model/method.hpp"

namespace ratesynth::methods {

/// Every method. The first is the default.
std::span<const model::Method* const> all();

/// What a fit may be asked for: `all()`, and one that picks among them. No model has that one.
std::span<const model::Method* const> choices();

/// The one to suggest where the default would copy real users.
const model::Method& advised();

}  // namespace ratesynth::methods
