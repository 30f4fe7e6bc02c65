#include "ratesynth/methods/table.hpp"

#include "methods/latent/latent.hpp"
#include "methods/links/link_model.hpp"
#include "methods/paper/cluster_histograms.hpp"

namespace ratesynth::methods {

std::span<const model::Method* const> all() {
  static constexpr std::array table{&paper::method, &latent::method, &links::method};
  return table;
}

const model::Method& named(std::string_view name) {
  const auto found = std::ranges::find(all(), name, &model::Method::name);
  require(found != all().end(), "there is no method " + std::string(name));
  return **found;
}

}  // namespace ratesynth::methods
