#pragma once

#include <nlohmann/json.hpp>

#include "ratesynth/store/dataset_plan.hpp"

namespace ratesynth::store {

using Json = nlohmann::ordered_json;

/// The head of a manifest.
Json plan_json(const DatasetPlan& plan);
DatasetPlan plan_from(const Json& manifest);

/// The inverse of `hash_text`.
uint64_t hash_from(const Json& text);

}  // namespace ratesynth::store
