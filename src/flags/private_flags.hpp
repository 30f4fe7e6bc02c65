#pragma once

#include "ratesynth/flags/flags.hpp"

namespace ratesynth::flags {

std::vector<Flag> private_flags();

/// Makes the request a private one if the arguments ask for that, and refuses what it cannot
/// honour.
void read_private_flags(const Arguments& arguments, pipeline::FitRequest& request);

}  // namespace ratesynth::flags
