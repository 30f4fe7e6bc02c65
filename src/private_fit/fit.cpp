#include "ratesynth/private_fit/fit.hpp"

#include <fmt/format.h>

#include "private_fit/estimate/build_model.hpp"
#include "private_fit/measure/measure.hpp"
#include "ratesynth/core/errors.hpp"
#include "ratesynth/methods/table.hpp"
#include "ratesynth/model/column_model.hpp"
#include "ratesynth/model/memory.hpp"

namespace ratesynth::private_fit {

const model::Method& method() { return methods::named("latent"); }

void check_budget(double epsilon, std::optional<double> delta) {
  const auto check = [](std::string_view name, double value, double least, double most) {
    if (least <= value && value <= most) return;
    throw UsageError(
        fmt::format("{} must be from {:g} to {:g}, not {:g}", option(name), least, most, value));
  };
  check("epsilon", epsilon, 1e-3, 1e6);
  if (delta) check("delta", *delta, 1e-30, 1e-2);
}

model::Model fit(Collective& ranks, Reference reference, const Options& options, Log& log) {
  check_budget(options.epsilon, options.delta);
  const std::optional<double> threshold = reference.threshold;
  model::check_memory(ranks, reference, {{.own_row = 4, .item_on_node = 50}});
  log.phase("measure");
  Mechanism mechanism;
  const Statistics noisy = measure(ranks, std::move(reference), options, mechanism, log);
  log.phase("calibrate");
  const NodeTables node(ranks);
  model::Model model;
  agree(ranks, [&] {
    if (node.leads()) model = build_model(noisy, options.seed, log);
  });
  share_on_node(model, {methods::all()}, node);
  model.threshold = threshold;
  model.guarantee.options_hash = options.options_hash;
  return model;
}

}  // namespace ratesynth::private_fit
