#include "ratesynth/evaluate/binned_columns.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <numeric>
#include <set>

#include "ratesynth/recommend/item_counts.hpp"

namespace ratesynth::evaluate {
namespace {

/// A bit for each bin.
using Bins = uint32_t;
constexpr size_t most_bins = 32;

void for_each_bin(Bins bins, const auto& visit) {
  for (; bins != 0; bins &= bins - 1) visit(std::countr_zero(bins));
}

const std::vector<ColumnSpec>& specs_in(Scope scope, const Schema& schema) {
  if (scope == Scope::event) return schema.columns;
  return scope == Scope::user ? schema.user_columns : schema.item_columns;
}

const ColumnSpec* spec_in(const Users& users, const BinnedColumn& column) {
  for (const ColumnSpec& spec : specs_in(column.scope, users.schema())) {
    if (spec.name == column.name && spec.has_labels() == column.edges.empty()) return &spec;
  }
  return nullptr;
}

/// Calls `visit(user, item, value)` for each event, or else for each interaction.
void for_each_value(const Users& users, Scope scope, const ColumnSpec& spec, const auto& visit) {
  const std::array tables{&users.events.columns, &users.attributes, &users.legend->item_attributes};
  const Values values = std::visit([](auto cells) { return values_of(cells); },
                                   tables[static_cast<size_t>(scope)]->view(spec));
  const bool is_of_events = scope == Scope::event;
  for (int64_t user = 0, entry = 0; user < users.count(); ++user) {
    for (const int32_t item : is_of_events ? users.events.items_of(user) : users.rows.row(user)) {
      const int64_t owner = scope == Scope::user ? user : item;
      visit(user, item, values[is_of_events ? entry++ : owner]);
    }
  }
}

std::vector<std::string_view> members_in(const ColumnSpec& spec, double code) {
  if (code == missing_category) return {};
  std::string_view rest = spec.labels[static_cast<size_t>(code)];
  if (spec.kind != Kind::set) return {rest};
  std::vector<std::string_view> members;
  for (size_t end = 0; end != std::string_view::npos; rest.remove_prefix(end + 1)) {
    end = rest.find(member_separator);
    members.push_back(rest.substr(0, end));
  }
  return members;
}

Bins bins_of(double value, const ColumnSpec& spec, const BinnedColumn& column) {
  if (std::isnan(value)) return 1;
  if (!spec.has_labels())
    return Bins{2} << (std::ranges::lower_bound(column.edges, value) - column.edges.begin());
  Bins bins = 0;
  for (const std::string_view member : members_in(spec, value)) {
    const auto title = std::find(column.titles.begin() + 1, column.titles.end(), member);
    if (title != column.titles.end()) bins |= Bins{1} << (title - column.titles.begin());
  }
  return std::max<Bins>(bins, 1);
}

struct BinnedEntry {
  int64_t user;
  int32_t item;
  Bins bins;
};

/// With `by_user`, a user's attribute comes only with their first item.
std::vector<BinnedEntry> entries_in(const Users& users, const BinnedColumn& column, bool by_user) {
  const ColumnSpec& spec = *spec_in(users, column);
  std::vector<Bins> of_labels(spec.labels.size());
  std::vector<BinnedEntry> entries;
  for_each_value(users, column.scope, spec, [&](int64_t user, int32_t item, double value) {
    if (by_user && column.scope == Scope::user && !entries.empty() && entries.back().user == user)
      return;
    Bins unknown = 0;
    Bins& bins = spec.has_labels() && value >= 0 ? of_labels[static_cast<size_t>(value)] : unknown;
    if (bins == 0) bins = bins_of(value, spec, column);
    entries.push_back({user, item, bins});
  });
  return entries;
}

void bin_labels(BinnedColumn& column, const ColumnSpec& spec, const Sample& real) {
  struct Tally {
    int64_t entries = 0;
    int64_t users = 0;
    int64_t latest_user = -1;
  };
  std::map<std::string_view, Tally> tallies;
  for_each_value(real.users, column.scope, spec, [&](int64_t user, int32_t, double code) {
    for (const std::string_view member : members_in(spec, code)) {
      Tally& tally = tallies[member];
      ++tally.entries;
      tally.users += std::exchange(tally.latest_user, user) == user ? 0 : 1;
    }
  });
  std::set<std::pair<int64_t, std::string_view>> common;
  for (const auto& [label, tally] : tallies) {
    if (tally.users >= real.min_users)
      common.emplace(column.scope == Scope::user ? -tally.users : -tally.entries, label);
  }
  for (const auto& [order, label] : common) {
    if (column.titles.size() < most_bins) column.titles.emplace_back(label);
  }
}

/// Zero ends a range, and so does each tenth of the users, by their latest other value.
void bin_numbers(BinnedColumn& column, const ColumnSpec& spec, const Sample& real) {
  Values latest(real.users.count());
  std::set<double> edges;
  for_each_value(real.users, column.scope, spec, [&](int64_t user, int32_t, double value) {
    if (value == 0) edges.insert(0);
    if (value != 0 && !std::isnan(value)) latest[user] = value;
  });
  std::erase(latest, 0);
  std::ranges::sort(latest);
  const int64_t ranges = std::min<int64_t>(10, std::ssize(latest) / real.min_users);
  for (int64_t range = 1; range < ranges; ++range)
    edges.insert(latest[range * std::ssize(latest) / ranges - 1]);
  column.edges = values_of(edges);
  for (const double edge : edges) column.titles.push_back(fmt::format("≤ {}", edge));
  if (!edges.empty()) column.titles.push_back(fmt::format("> {}", column.edges.back()));
}

/// How often each bin occurs in each of some rows.
struct CrossTable {
  explicit CrossTable(size_t rows) : counts(rows * most_bins) {}
  void add(size_t row, Bins bins) {
    for_each_bin(bins, [&](int bin) { ++counts[row * most_bins + bin]; });
  }

  Values shares() const {
    const double total = std::max(1.0, std::reduce(counts.begin(), counts.end()));
    Values all = counts;
    for (double& share : all) share /= total;
    return all;
  }

  /// From independence, scaled so that their norm is a weighted mean of the rows' own.
  Values departures() const {
    Values all = shares();
    Values of_rows(all.size() / most_bins);
    Values of_bins(most_bins);
    for (size_t cell = 0; cell < all.size(); ++cell) {
      of_rows[cell / most_bins] += all[cell];
      of_bins[cell % most_bins] += all[cell];
    }
    const double norm = std::sqrt(std::max(dot(of_rows, of_rows), 1e-9));
    for (size_t cell = 0; cell < all.size(); ++cell)
      all[cell] = (all[cell] - of_rows[cell / most_bins] * of_bins[cell % most_bins]) / norm;
    return all;
  }

  Values counts;
};

/// Departures of less than a point or so agree whatever they are.
double concordance(const Values& a, const Values& b) {
  constexpr double negligible = 0.01 * 0.01;
  return (2 * dot(a, b) + negligible) / (dot(a, a) + dot(b, b) + negligible);
}

}  // namespace

bool BinnedColumn::is_in(const Users& users) const { return spec_in(users, *this) != nullptr; }

Values BinnedColumn::shares(const Users& users) const {
  CrossTable table(1);
  for (const BinnedEntry& entry : entries_in(users, *this, true)) table.add(0, entry.bins);
  return table.shares();
}

Values BinnedColumn::step_shares(const Users& users) const {
  CrossTable table(2 * most_bins);
  for (BinnedEntry last{-1, 0, 0}; const BinnedEntry& entry : entries_in(users, *this, false)) {
    const int stays = entry.item == last.item ? 1 : 0;
    if (entry.user == last.user)
      for_each_bin(last.bins, [&](int bin) { table.add(2 * bin + stays, entry.bins); });
    last = entry;
  }
  return table.shares();
}

double BinnedColumn::funnel_gap(const Users& users, const Users& real) const {
  const auto with_commonest = [&](const Users& source) {
    std::map<std::pair<int64_t, int32_t>, Bins> pairs;
    for (const auto& [user, item, bins] : entries_in(source, *this, false))
      pairs[{user, item}] |= bins;
    CrossTable table(2);
    for (const auto& [pair, bins] : pairs) table.add(bins >> 1 & 1, bins);
    Values parts(table.counts.begin() + most_bins, table.counts.end());
    for (size_t bin = 0; bin < most_bins; ++bin)
      parts[bin] /= std::max(1.0, parts[bin] + table.counts[bin]);
    return parts;
  };
  const Values ours = with_commonest(users);
  const Values theirs = with_commonest(real);
  const Values real_shares = shares(real);
  double widest = 0;
  for (size_t bin = 1; bin < most_bins; ++bin) {
    if (real_shares[bin] >= 0.02) widest = std::max(widest, std::abs(ours[bin] - theirs[bin]));
  }
  return widest;
}

Figure BinnedColumn::item_agreement(const Users& users, const Users& real) const {
  constexpr size_t leading_items = 1000;
  std::map<int32_t, size_t> rows;
  for (const int32_t item : recommend::items_by_popularity(real.rows)) {
    if (rows.size() < leading_items) rows.emplace(item, rows.size());
  }
  const auto departures = [&](const Users& source) {
    CrossTable table(rows.size());
    for (const auto& [user, item, bins] : entries_in(source, *this, false)) {
      if (const auto row = rows.find(item); row != rows.end()) table.add(row->second, bins);
    }
    return table.departures();
  };
  return concordance(departures(users), departures(real));
}

Figure BinnedColumn::mutual_agreement(const Users& users, const Users& real,
                                      std::span<const BinnedColumn> others) const {
  const auto departures = [&](const Users& source) {
    const std::vector<BinnedEntry> own = entries_in(source, *this, true);
    Values all;
    for (const BinnedColumn& other : others) {
      if (other.name == name || !other.is_in(users)) continue;
      CrossTable table(most_bins);
      for (size_t place = 0; const BinnedEntry& entry : entries_in(source, other, true))
        for_each_bin(entry.bins, [&, bins = own[place++].bins](int bin) { table.add(bin, bins); });
      std::ranges::copy(table.departures(), std::back_inserter(all));
    }
    return all;
  };
  const Values ours = departures(users);
  return ours.empty() ? Figure() : concordance(ours, departures(real));
}

std::vector<BinnedColumn> binned_columns(const Sample& real, Scope scope) {
  std::vector<BinnedColumn> columns;
  for (const ColumnSpec& spec : specs_in(scope, real.users.schema())) {
    BinnedColumn column{scope, spec.name};
    if (spec.has_labels()) bin_labels(column, spec, real);
    if (spec.kind == Kind::number || spec.kind == Kind::whole) bin_numbers(column, spec, real);
    if (column.titles.size() > 1) columns.push_back(column);
  }
  return columns;
}

}  // namespace ratesynth::evaluate
