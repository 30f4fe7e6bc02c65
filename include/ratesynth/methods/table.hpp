#pragma once

#include "ratesynth/model/method.hpp"

namespace ratesynth::methods {

/// Every method.
std::span<const model::Method* const> all();

/// Not among them. Its fit gives a model of links or of latent, whichever is more realistic.
const model::Method& automatic();

/// The one of `all()` with this name.
const model::Method& named(std::string_view name);

}  // namespace ratesynth::methods
