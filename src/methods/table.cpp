#include "ratesynth/methods/table.hpp"

#include "methods/automatic/choice.hpp"
#include "methods/latent/tastes.hpp"
#include "methods/links/tastes.hpp"
#include "methods/paper/tastes.hpp"

namespace ratesynth::methods {

std::span<const model::Method* const> choices() {
  static constexpr std::array table{&paper::method, &latent::method, &links::method,
                                    &automatic::method};
  return table;
}

std::span<const model::Method* const> all() { return choices().first(choices().size() - 1); }

const model::Method& advised() { return latent::method; }

}  // namespace ratesynth::methods
