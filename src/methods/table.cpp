#include "ratesynth/methods/table.hpp"

#include "methods/latent/tastes.hpp"
#include "methods/paper/tastes.hpp"

namespace ratesynth::methods {

std::span<const model::Method* const> all() {
  static constexpr std::array table{&paper::method, &latent::method};
  return table;
}

const model::Method& advised() { return latent::method; }

}  // namespace ratesynth::methods
