// What the names of columns say.

#include <fmt/ranges.h>

#include <charconv>

#include "input/columns/choice.hpp"

namespace ratesynth::input {
namespace {

// Each list has a space on both sides of every word.
constexpr std::string_view user_nouns =
    " user customer cust reviewer visitor member client person account profile listener reader "
    "player rater shopper buyer viewer subscriber student session playlist ";
constexpr std::string_view item_nouns =
    " item movie film product prod book artist song track album business joke anime game app "
    "article news video venue place location poi recipe beer wine show series content course hotel "
    "restaurant page post work listing ";

struct KnownNames {
  std::string_view words;
  Role role;
  Fit fit;
  const char* noun = "";
};
constexpr std::array<KnownNames, 12> known_names{{
    {" uid ", Role::user, Fit::strong, "user"},
    {" iid ", Role::item, Fit::strong, "item"},
    {" asin parentasin sku stockcode ", Role::item, Fit::strong, "product"},
    {" isbn ", Role::item, Fit::strong, "book"},
    {" title ", Role::item, Fit::loose},
    {" rating ", Role::rating, Fit::exact},
    {" ratings overall stars star score starrating userrating bookrating movierating myscore "
     "reviewscore reviewoverall ratingvalue rate ",
     Role::rating, Fit::strong},
    {" weight plays playcount count listens listencount value label preference pref vote grade "
     "feedback hours playtime clicks views quantity r ",
     Role::rating, Fit::weak},
    {" timestamp timestamps ts unixtime unixreviewtime unixtimestamp eventtime eventtimestamp ",
     Role::time, Fit::exact},
    {" time times date dates datetime reviewtime createdat ratedat ", Role::time, Fit::strong},
    {" day ", Role::time, Fit::loose},
    {" unnamed index ", Role::other, Fit::exact},
}};

bool is_among(std::string_view words, std::string_view word) {
  return contains(words, fmt::format(" {} ", word));
}

/// Lower case, without spaces, punctuation, or a type such as `:token`.
std::string bare_name(std::string_view name) {
  std::string bare = lower_case(name.substr(0, name.find(':')));
  std::erase_if(bare, [](unsigned char letter) { return letter < 0x80 && !std::isalnum(letter); });
  return bare;
}

/// How well a noun fits with this word beside it, if at all. Names need not be unique.
std::optional<Fit> fit_beside(std::string_view noun, std::string_view word) {
  if (is_among(" id ids idx index key no number code ", word))
    return noun == "user" || noun == "item" ? Fit::exact : Fit::strong;
  if (word.empty() || word == "s") return Fit::plain;
  return word == "name" || word == "title" ? std::optional(Fit::weak) : std::nullopt;
}

Meaning meaning_of_bare(const std::string& bare) {
  if (bare.empty()) return {Role::other};
  for (const KnownNames& known : known_names) {
    if (is_among(known.words, bare)) return {known.role, known.fit, known.noun};
  }
  constexpr size_t longest_noun = 10;
  const std::string name = bare.starts_with("id") ? bare.substr(2) + "id" : bare;
  for (size_t size = 1; size <= std::min(name.size(), longest_noun); ++size) {
    const std::string noun = name.substr(0, size);
    const auto fit = fit_beside(noun, name.substr(size));
    if (fit && is_among(user_nouns, noun)) return {Role::user, *fit, noun};
    if (fit && is_among(item_nouns, noun)) return {Role::item, *fit, noun};
  }
  return {};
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
  const std::string bare = bare_name(name);
  Meaning meaning = meaning_of_bare(bare);
  if (meaning.role != Role::unknown) return meaning;

  const size_t dot = name.rfind('.');
  if (dot != name.npos && dot + 1 < name.size() && name[dot + 1] != ' ') {
    meaning = meaning_of(name.substr(dot + 1));
  } else if (const std::string listed = listed_name(bare); !listed.empty()) {
    meaning = meaning_of_bare(listed);
    if (meaning.role == Role::user) return {};
    meaning.names_list = true;
  }
  meaning.is_whole = false;
  // As in `user_pseudo_id`.
  for (const char* noun : {"user", "visitor", "customer"}) {
    if (meaning.role == Role::unknown && bare.ends_with("id") && contains(bare, noun))
      return {Role::user, Fit::loose, noun};
  }
  return meaning;
}

bool hints_at_time(std::string_view name) {
  const std::string lower = lower_case(name);
  return meaning_of(name).role == Role::time || contains(lower, "time") ||
         contains(lower, "date") || lower.ends_with("_at") || lower.ends_with("_ts");
}

Positions candidates_for(Role role, Positions columns, const Dialect& dialect) {
  const auto meaning = [&](size_t column) { return meaning_of(dialect.name_of(column)); };
  const auto rank = [&](size_t column) {
    return std::pair(meaning(column).fit, meaning(column).is_whole);
  };
  std::erase_if(columns, [&](size_t column) { return meaning(column).role != role; });
  if (columns.empty()) return columns;
  const size_t best = std::ranges::max(columns, {}, rank);
  // `movie_id` is better than `movie_name`. Only `item_id` is better than `track_name` too.
  std::erase_if(columns, [&](size_t column) {
    const std::string noun = meaning(column).noun;
    return rank(column) < rank(best) &&
           (noun.empty() || noun == meaning(best).noun || meaning(best).fit == Fit::exact);
  });
  return columns;
}

Positions columns_called(const std::string& wanted, const Dialect& dialect) {
  const std::string lower = lower_case(wanted);
  Positions same;
  Positions alike;
  for (size_t column = 0; column < dialect.width(); ++column) {
    const std::string name = lower_case(dialect.name_of(column));
    if (dialect.name_of(column) == wanted) same.push_back(column);
    if (name == lower || name.starts_with(lower + ":") || name.ends_with("." + lower))
      alike.push_back(column);
  }
  return same.empty() ? alike : same;
}

size_t find_column(std::string_view option_name, const std::string& wanted,
                   const Dialect& dialect) {
  size_t position = 0;
  const char* end = wanted.data() + wanted.size();
  if (std::from_chars(wanted.data(), end, position).ptr == end) {
    if (position >= 1 && position <= dialect.width()) return position - 1;
    fail("{} asks for column {}, but the columns are numbered from 1 to {}", option(option_name),
         wanted, dialect.width());
  }
  const Positions alike = columns_called(wanted, dialect);
  if (alike.size() == 1) return alike[0];
  if (dialect.header.empty()) {
    fail("{} names {}, but the file has no header; count the columns from 1 instead",
         option(option_name), shown(wanted));
  }
  fail("{} names {}, but {} columns of the header {} have that name", option(option_name),
       shown(wanted), alike.size(), shown(fmt::to_string(fmt::join(dialect.header, ","))));
}

}  // namespace ratesynth::input
