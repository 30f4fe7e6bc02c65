#include "ratesynth/flags/named_options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace ratesynth::flags {
namespace {

Arguments arguments_from(const NamedOptions& options, const std::vector<Flag>& known) {
  Arguments arguments;
  for (const auto& [name, value] : options) {
    const auto flag = std::ranges::find(known, as_flag(name).substr(2), &Flag::name);
    if (flag == known.end()) throw UsageError(fmt::format("there is no option '{}'", name));
    if (flag->value_name.empty()) {
      if (value == "false" || value == "no") continue;
      if (value != "true" && value != "yes") {
        throw UsageError(fmt::format("{} takes true or false, not '{}'", option(name), value));
      }
    }
    arguments.values.emplace(flag->name, value);
  }
  return arguments;
}

}  // namespace

std::vector<Flag> fit_options() {
  std::vector<Flag> options = fit_flags().flags;
  options.push_back(seed_flag());
  std::ranges::copy(input_flags().flags, std::back_inserter(options));
  return options;
}

std::vector<Flag> dataset_options() {
  const std::set<std::string> about_writing{"out", "part", "overwrite", "dry-run", "json"};
  std::vector<Flag> options = dataset_flags().flags;
  std::erase_if(options, [&](const Flag& flag) { return about_writing.contains(flag.name); });
  return options;
}

std::vector<Flag> generate_options() {
  std::vector<Flag> options = dataset_flags().flags;
  std::erase_if(options, [](const Flag& flag) { return flag.name == "json"; });
  return options;
}

std::vector<Flag> evaluate_options() {
  std::vector<Flag> options;
  for (const FlagGroup& group : evaluate_flags())
    std::ranges::copy(group.flags, std::back_inserter(options));
  return options;
}

pipeline::FitRequest fit_request(const std::string& source, const NamedOptions& options) {
  Arguments arguments = arguments_from(options, fit_options());
  arguments.operands = {source};
  return fit_request(arguments);
}

pipeline::DatasetRequest dataset_request(const NamedOptions& options) {
  Arguments arguments = arguments_from(options, dataset_options());
  if (arguments.has("item-ids")) {
    arguments.values.emplace(
        "format", (*std::ranges::find_if(store::formats(), &store::Format::holds_item_ids))->name);
  }
  return dataset_request(arguments);
}

pipeline::DatasetRequest generate_request(const NamedOptions& options) {
  const Arguments arguments = arguments_from(options, generate_options());
  if (const std::string out = arguments.required_text("out"); out.empty() || out == "-")
    throw UsageError(option("out") + " must be a folder: only the command writes to a pipe");
  return dataset_request(arguments);
}

pipeline::EvaluateRequest evaluate_request(const std::string& source, const NamedOptions& options,
                                           Log& log) {
  Arguments arguments = arguments_from(options, evaluate_options());
  arguments.operands = {source};
  pipeline::EvaluateRequest request = evaluate_request(arguments, log);
  request.spell = as_keyword;
  return request;
}

std::string as_keyword(std::string_view name, std::string_view value) {
  std::string keyword(name);
  std::ranges::replace(keyword, '-', '_');
  if (value.empty()) return keyword;
  const bool is_number = value.find_first_not_of("0123456789.") == value.npos;
  return fmt::format("{0}={1}{2}{1}", keyword, is_number ? "" : "\"", value);
}

}  // namespace ratesynth::flags
