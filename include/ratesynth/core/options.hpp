#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace ratesynth {

/// An option, such as "shard_users", and perhaps its value, to stand in the text of an error or a
/// note. Each front end spells options in its own way.
std::string option(std::string_view name, std::string_view value = {});

using OptionSpeller = std::function<std::string(std::string_view name, std::string_view value)>;

/// `text` as its reader should see it.
std::string spell_options(std::string_view text, const OptionSpeller& spell);

/// As the command line spells it.
std::string as_flag(std::string_view name, std::string_view value = {});

}  // namespace ratesynth
