#include "ratesynth/store/item_names.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "store/checksum.hpp"

namespace ratesynth::store {
namespace {

/// Room after a stem for "#2147483647" and a quote, or to copy a short stem in one fixed step.
constexpr int64_t stem_slack = 16;

/// The `padding` has apostrophes, so that a guarded "=x" differs from a guarded "'=x".
bool starts_formula(std::string_view text, std::string_view padding) {
  const size_t first = text.find_first_not_of(padding);
  return first != text.npos && std::string_view("=+-@\t\r").find(text[first]) != text.npos;
}

bool is_signed_number(std::string_view id, std::string_view signs, std::string_view digits) {
  return id.size() > 1 && signs.find(id[0]) != id.npos &&
         id.find_first_not_of(digits, 1) == id.npos;
}

/// With an apostrophe wherever a spreadsheet might start a cell and find a formula. Many split at
/// semicolons, and then take no notice of our quotes.
std::string guarded(std::string_view id, bool has_variant, int64_t format_version) {
  if (format_version < 3) {
    const bool is_safe =
        !starts_formula(id, "' ") || (!has_variant && is_signed_number(id, "-", "0123456789"));
    return std::string(is_safe ? "" : "'").append(id);
  }
  if (!has_variant && is_signed_number(id, "+-", "0123456789.")) return std::string(id);
  std::string text;
  for (size_t place = 0; place < id.size(); ++place) {
    const bool starts_cell =
        place == 0 || std::string_view(";\t\r\n").find(id[place - 1]) != id.npos;
    if (starts_cell && starts_formula(id.substr(place), "' \"")) text += '\'';
    text += id[place];
  }
  return text;
}

/// A cell, short of any closing quote.
std::string cell_stem(std::string_view id, bool has_variant, int64_t format_version) {
  const bool needs_quotes =
      id.find_first_of(",\t\"\r\n") != id.npos || id.starts_with(' ') || id.ends_with(' ');
  std::string stem = needs_quotes ? "\"" : "";
  for (const char letter : guarded(id, has_variant, format_version))
    stem.append(letter == '"' ? 2 : 1, letter);
  return stem;
}

}  // namespace

std::string id_cell(std::string_view id) {
  const std::string stem = cell_stem(id, false, written_format_version);
  return stem.starts_with('"') ? stem + '"' : stem;
}

int64_t count_guarded(const DatasetPlan& plan, const Vocabulary& ids) {
  if (!plan.item_ids || !plan.format->is_text()) return 0;
  int64_t count = 0;
  for (int64_t item = 0; item < ids.size(); ++item) {
    count += guarded(ids[item], plan.catalog_scale > 1, plan.format_version) != ids[item] ? 1 : 0;
  }
  return count;
}

int64_t count_guarded(const Format& format, const Schema& schema) {
  const auto is_changed = [](const std::string& label) {
    return guarded(label, false, written_format_version) != label;
  };
  int64_t count = 0;
  for (const Table table : {Table::training, Table::users, Table::items}) {
    if (!format.of(table).is_text()) continue;
    for (const ColumnSpec& column : columns_in(schema, table))
      count += std::ranges::count_if(column.labels, is_changed);
  }
  return count;
}

ItemNames::ItemNames(const DatasetPlan& plan, const Vocabulary& ids, const NodeTables& node)
    : is_text_(plan.format->is_text()), variants_(plan.catalog_scale) {
  if (!plan.item_ids) return;
  for (int64_t item = 0; item < ids.size() && node.leads(); ++item) {
    is_text_ ? stems_.push_back(cell_stem(ids[item], variants_ > 1, plan.format_version))
             : stems_.push_back(ids[item]);
  }
  stems_.bytes.resize(stems_.bytes.size() + stem_slack);
  node.share([&](TableList& add) { add(stems_.bytes, stems_.offsets); });
  for (int64_t item = 0; item < ids.size(); ++item) {
    longest_ = std::max(longest_, std::ssize(stems_[item]) + stem_slack);
    while (plan.grown_items > 0 && ids[item].starts_with(new_stem_)) new_stem_ += "new-";
  }
  if (plan.grown_items == 0) return;
  new_items_ = plan.grown_items - static_cast<int32_t>(ids.size());
  longest_ = std::max(longest_, std::ssize(new_stem_) + stem_slack);
}

char* ItemNames::put(int32_t item, char* out) const {
  if (new_items_ > 0 && item >= stems_.size()) {
    out = std::ranges::copy(new_stem_, out).out;
    return std::to_chars(out, out + 10, item - stems_.size()).ptr;
  }
  const std::string_view stem = stems_[variants_ > 1 ? item / variants_ : item];
  std::memcpy(out, stem.data(), stem_slack);
  if (stem.size() > stem_slack) std::ranges::copy(stem, out);
  out += stem.size();
  if (variants_ > 1) {
    *out++ = '#';
    out = std::to_chars(out, out + 10, item % variants_).ptr;
  }
  if (is_quoted(stem)) *out++ = '"';
  return out;
}

int32_t& ItemNames::slot_of(std::string_view stem) const {
  for (uint64_t place = checksum_of(stem);; ++place) {
    int32_t& item = slots_[place & (slots_.size() - 1)];
    if (item < 0 || stems_[item] == stem) return item;
  }
}

int32_t ItemNames::item_named(std::string_view name) const {
  std::call_once(is_indexed_, [&] {
    slots_.assign(std::bit_ceil<size_t>(4 * stems_.size()), -1);
    for (int32_t item = 0; item < stems_.size(); ++item) slot_of(stems_[item]) = item;
  });
  constexpr const char* unknown = "it has an item that is not in items.h5";
  const auto number_below = [&](int32_t bound, std::string_view digits) {
    int32_t number = 0;
    const char* const end = digits.data() + digits.size();
    const auto [after, failure] = std::from_chars(digits.data(), end, number);
    require(failure == std::errc() && after == end && number >= 0 && number < bound, unknown);
    return number;
  };
  if (new_items_ > 0 && name.starts_with(new_stem_)) {
    return static_cast<int32_t>(stems_.size()) +
           number_below(new_items_, name.substr(new_stem_.size()));
  }
  if (is_quoted(name)) name.remove_suffix(1);
  int32_t variant = 0;
  if (variants_ > 1) {
    const size_t mark = name.rfind('#');
    require(mark != std::string_view::npos, unknown);
    variant = number_below(variants_, name.substr(mark + 1));
    name = name.substr(0, mark);
  }
  const int32_t item = slot_of(name);
  require(item >= 0, unknown);
  return item * variants_ + variant;
}

}  // namespace ratesynth::store
