#pragma once

#include "ratesynth/model/method.hpp"

namespace ratesynth::methods {

/// Every method. The first is the default.
std::span<const model::Method* const> all();

/// The one to suggest where the default would copy real users.
const model::Method& advised();

}  // namespace ratesynth::methods
