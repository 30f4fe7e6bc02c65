#include "input/column_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string>

#include "input/numbers.hpp"

namespace ratesynth::input {
namespace {

// Each list has a space on both sides of every word.
constexpr std::string_view user_nouns =
    " customer cust reviewer visitor member client person account profile listener reader player "
    "rater shopper buyer viewer subscriber student session playlist ";
constexpr std::string_view item_nouns =
    " movie film product prod book artist song track album business joke anime game app article "
    "news video venue place location poi recipe beer wine show series content course hotel "
    "restaurant page post work listing ";
constexpr std::string_view rating_words =
    " ratings overall stars star score starrating userrating bookrating movierating myscore "
    "reviewscore reviewoverall ratingvalue rate ";
constexpr std::string_view weight_words =
    " weight plays playcount count listens listencount value label preference pref vote grade "
    "feedback hours playtime clicks views quantity r ";
constexpr std::string_view exact_time_words =
    " timestamp timestamps ts unixtime unixreviewtime unixtimestamp eventtime eventtimestamp ";
constexpr std::string_view time_words =
    " time times date dates datetime day reviewtime createdat ratedat ";

bool is_among(std::string_view words, std::string_view word) {
  return !word.empty() && words.find(fmt::format(" {} ", word)) != std::string_view::npos;
}

/// Lower case, without spaces, punctuation, or a type such as `:token`.
std::string bare_name(std::string_view name) {
  std::string bare = lower_case(name.substr(0, name.find(':')));
  std::erase_if(bare, [](unsigned char letter) { return letter < 0x80 && !std::isalnum(letter); });
  return bare;
}

Meaning meaning_of_noun(std::string_view noun, int strength) {
  if (noun == "user") return {Role::user, strength + 1};
  if (noun == "item") return {Role::item, strength + 1};
  if (is_among(user_nouns, noun)) return {Role::user, strength};
  if (is_among(item_nouns, noun)) return {Role::item, strength};
  return {};
}

Meaning meaning_of_bare(const std::string& bare) {
  // An id beats the bare noun, which beats a name, since names need not be unique.
  constexpr int as_id = 5;
  constexpr int as_noun = 3;
  constexpr int as_name = 1;
  if (bare == "rating") return {Role::rating, 3};
  if (is_among(rating_words, bare)) return {Role::rating, 2};
  if (is_among(weight_words, bare)) return {Role::rating, 1};
  if (is_among(exact_time_words, bare)) return {Role::time, 2};
  if (is_among(time_words, bare)) return {Role::time, 1};
  if (bare.empty() || bare == "unnamed" || bare == "index") return {Role::other};
  if (bare == "uid") return {Role::user, as_id};
  if (is_among(" iid asin isbn sku stockcode ", bare)) return {Role::item, as_id};
  if (bare == "parentasin") return {Role::item, as_noun};
  if (bare == "title") return {Role::item, as_name};

  const std::string_view word = bare;
  for (const auto& [suffix, strength] :
       std::initializer_list<std::pair<std::string_view, int>>{{"", as_noun},
                                                               {"s", as_noun},
                                                               {"id", as_id},
                                                               {"ids", as_id},
                                                               {"idx", as_id},
                                                               {"index", as_id},
                                                               {"key", as_id},
                                                               {"no", as_id},
                                                               {"number", as_id},
                                                               {"code", as_id},
                                                               {"name", as_name},
                                                               {"title", as_name}}) {
    if (!word.ends_with(suffix)) continue;
    const Meaning meaning = meaning_of_noun(word.substr(0, word.size() - suffix.size()), strength);
    if (meaning.role != Role::unknown) return meaning;
  }
  return word.starts_with("id") ? meaning_of_noun(word.substr(2), as_id) : Meaning{};
}

/// A bare name without a word that makes it a list's, as in `sequence_item_ids`; else nothing.
std::string listed_name(const std::string& bare) {
  for (const std::string_view word : {"sequence", "seq", "list", "history"}) {
    if (bare == word) return word == "sequence" || word == "history" ? "items" : "";
    if (bare.starts_with(word)) return bare.substr(word.size());
    if (bare.ends_with(word)) return bare.substr(0, bare.size() - word.size());
  }
  return {};
}

}  // namespace

Meaning meaning_of(std::string_view name) {
  // A name that is known as it stands beats the same one with something taken off.
  constexpr int bonus = 10;
  const std::string bare = bare_name(name);
  Meaning meaning = meaning_of_bare(bare);
  if (meaning.role != Role::unknown) return {meaning.role, meaning.strength * bonus + 1};

  // A table's name, as in `r.user_id`.
  const size_t dot = name.rfind('.');
  if (dot != name.npos && dot + 1 < name.size() && name[dot + 1] != ' ') {
    meaning = meaning_of(name.substr(dot + 1));
    if (meaning.role != Role::unknown) --meaning.strength;
  } else if (const std::string listed = listed_name(bare); !listed.empty()) {
    meaning = meaning_of_bare(listed);
    if (meaning.role == Role::user) return {};
    meaning = {meaning.role, meaning.strength * bonus, true};
  }
  return meaning;
}

bool hints_at_time(std::string_view name) {
  const std::string lower = lower_case(name);
  return meaning_of(name).role == Role::time || lower.find("time") != lower.npos ||
         lower.find("date") != lower.npos || lower.ends_with("_at") || lower.ends_with("_ts");
}

}  // namespace ratesynth::input
