#include "flags/private_flags.hpp"

#include <fmt/format.h>

#include <cmath>
#include <set>
#include <sstream>

namespace ratesynth::flags {
namespace {

/// Those above the threshold, from "1:5", "0.5:5:0.5" or "1,2,5".
std::vector<float> rating_levels_of(const std::string& text, std::optional<double> threshold) {
  const auto check = [&](bool holds, std::string_view problem) {
    if (!holds) throw UsageError(fmt::format("{} {}", option("rating_scale", text), problem));
  };
  constexpr std::string_view form = "must be LOW:HIGH, LOW:HIGH:STEP, or all levels as in 1,2,5";
  const bool is_range = text.find(':') != std::string::npos;
  std::vector<double> numbers;
  std::istringstream words(text);
  for (std::string word; std::getline(words, word, is_range ? ':' : ',');) {
    std::istringstream digits(word);
    check(digits >> numbers.emplace_back() && (digits >> std::ws).eof() &&
              std::abs(numbers.back()) < 1e30,
          form);
  }
  // 1,5 is more likely meant as a range than as two levels.
  check(numbers.size() > 2 || (numbers.size() == 2 && (is_range || numbers[1] == numbers[0] + 1)),
        form);
  if (is_range) {
    const double low = numbers[0];
    const double step = numbers.size() > 2 ? numbers[2] : 1;
    const double steps = (numbers[1] - low) / step;
    check(numbers.size() <= 3 && steps >= 1 && std::abs(steps - std::round(steps)) < 1e-6,
          "must reach HIGH from LOW in whole steps");
    numbers.resize(std::llround(std::min<double>(steps, model::max_rating_levels)) + 1);
    for (int32_t level = 0; double& number : numbers) number = low + step * level++;
  }
  check(std::ssize(numbers) <= model::max_rating_levels,
        fmt::format("has more than {} levels", model::max_rating_levels));
  const std::set<float> levels(numbers.begin(), numbers.end());
  const auto first =
      threshold ? levels.upper_bound(static_cast<float>(*threshold)) : levels.begin();
  check(first != levels.end(), "has no level above the threshold");
  return {first, levels.end()};
}

/// Only what is listed here is let through, so that a later flag cannot void the guarantee unseen.
void refuse_other_flags(const Arguments& arguments, const pipeline::FitRequest& request) {
  std::set<std::string> honoured{"keep-ratings"};
  for (const Flag& flag : private_flags()) honoured.insert(flag.name);
  if (request.method == nullptr || request.method == &private_fit::method())
    honoured.insert("method");
  if (request.privacy.min_users == 1) honoured.insert("min-users");
  std::vector<Flag> checked = fit_flags().flags;
  for (const Flag& flag : input_flags().flags) {
    if (flag.name.starts_with("keep-") || flag.name.ends_with("-table")) checked.push_back(flag);
  }
  for (const Flag& flag : checked) {
    if (!arguments.has(flag.name) || honoured.contains(flag.name)) continue;
    throw UsageError(fmt::format(
        "{} does not apply to a private fit ({}), which learns one latent model of items and "
        "ratings, and protects everyone by noise",
        option(flag.name, flag.value_name.empty() ? "" : arguments.required_text(flag.name)),
        option("epsilon")));
  }
}

/// FNV-1a of the input's name and of every flag that shapes the model.
uint64_t options_hash_of(const Arguments& arguments) {
  std::string text;
  for (const std::string& path : arguments.operands) {
    text += std::filesystem::absolute(path).lexically_normal().string() + '\n';
  }
  for (const std::vector<Flag>& flags : {input_flags().flags, fit_flags().flags, {seed_flag()}}) {
    for (const Flag& flag : flags) {
      if (const auto value = arguments.text(flag.name)) text += flag.name + '=' + *value + '\n';
    }
  }
  uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : text) hash = (hash ^ static_cast<uint8_t>(letter)) * 0x100000001b3;
  return hash;
}

}  // namespace

std::vector<Flag> private_flags() {
  return {{"epsilon", "E",
           "fit with differential privacy for whole users, at this budget (1 is strong, 8 weak); "
           "each fit spends it anew"},
          {"delta", "D", "its delta (default 1e-6, or less for over 100K users)"},
          {"public-items", "FILE",
           "its catalogue: a list or table of item ids that is public, and not taken from the log "
           "(default: name only the popular items)"},
          {"rating-scale", "LOW:HIGH[:STEP]",
           "its levels of ratings, or a list of them; a rating counts as the nearest"}};
}

void read_private_flags(const Arguments& arguments, pipeline::FitRequest& request) {
  const auto need = [&](const std::string& given, const std::string& needed,
                        std::string_view value) {
    if (!arguments.has(given) || arguments.has(needed)) return;
    throw UsageError(fmt::format("{} needs {}", option(given), option(needed, value)));
  };
  for (const Flag& flag : private_flags()) need(flag.name, "epsilon", "");
  const std::optional<double> epsilon = arguments.number("epsilon");
  if (!epsilon) return;
  refuse_other_flags(arguments, request);
  need("rating-scale", "keep-ratings", "");
  if (arguments.has("keep-ratings") && !arguments.has("rating-scale")) {
    throw UsageError(fmt::format(
        "{} needs a scale such as {} in a private fit, which may not take it from the log",
        option("keep_ratings"), option("rating_scale", "1:5")));
  }
  private_fit::Options options{.epsilon = *epsilon,
                               .delta = arguments.number("delta"),
                               .options_hash = options_hash_of(arguments)};
  private_fit::check_budget(options.epsilon, options.delta);
  if (const auto scale = arguments.text("rating-scale")) {
    options.rating_levels = rating_levels_of(*scale, request.source.reading.threshold);
  }
  request.method = &private_fit::method();
  request.private_fit = std::move(options);
  request.public_items = arguments.text("public-items");
}

}  // namespace ratesynth::flags
