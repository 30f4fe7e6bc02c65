#pragma once

#include <cstddef>
#include <memory>

namespace ratesynth::python {

/// The values of a matrix without ratings, which SciPy insists on. They may be changed, but until
/// then those of a large one take neither memory nor the time to write them.
std::shared_ptr<float> ones(size_t count);

}  // namespace ratesynth::python
