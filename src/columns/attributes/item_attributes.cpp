#include <fmt/format.h>

#include "columns/attributes/attributes.hpp"
#include "columns/levels/sample.hpp"

namespace ratesynth::columns {
namespace {

/// The scores, and then popularity.
constexpr int32_t item_features = score_count + 1;

/// Gives the attribute the cells of the first `named` items, and the labels that only they have.
void keep_real_cells(const ColumnSpec& spec, const Cells& cells, int32_t named,
                     Attribute& attribute) {
  Vocabulary& labels = attribute.levels.labels;
  std::map<std::string, int64_t> drawn_codes;
  for (int64_t code = 0; code < labels.size(); ++code) drawn_codes.emplace(labels[code], code);
  Cells code_of(spec.labels.size(), missing_cell);
  for (double cell : std::span(cells).first(named)) {
    if (spec.has_labels() && cell != missing_cell) {
      const std::string& label = spec.labels[static_cast<size_t>(cell)];
      double& code = code_of[static_cast<size_t>(cell)];
      if (code == missing_cell) {
        code =
            static_cast<double>(drawn_codes.contains(label) ? drawn_codes[label] : labels.size());
        if (!drawn_codes.contains(label)) labels.push_back(label);
      }
      cell = code;
    }
    attribute.real_cells.push_back(cell);
  }
}

}  // namespace

void ItemAttributes::fit(Collective& ranks, const Reference& reference, const model::FitOptions&,
                         model::Fit& so_far, Log& log) {
  const std::vector<ColumnSpec>& specs = reference.schema.item_columns;
  if (specs.empty()) return;
  log.phase("attributes");
  const model::Model& model = so_far.model;
  const int32_t named = model.hidden_ids != 0 ? 0 : model.first_rare_item();
  Interactions by_user = gather_users(ranks, reference, so_far, attribute_interactions).rows;
  const std::vector<int32_t> seen = keep_seen_items(by_user);
  const Interactions rows = transposed(by_user);
  // Rare items of one user count as one, or that user alone could make a label common.
  std::vector<int64_t> holders;
  for (int64_t at = 0; at < rows.users(); ++at)
    holders.push_back(seen[at] < model.first_rare_item() ? at : -1 - rows.row(at)[0]);

  std::vector<Coding> codings;
  std::vector<Attribute> fitted;
  for (const ColumnSpec& spec : specs) {
    const Cells all = cells_of(reference.item_attributes, spec);
    Cells cells;
    for (const int32_t item : seen) cells.push_back(all[item]);
    Coding coding = code_cells(spec, cells, holders, model.floor.min_users, most_attribute_levels);
    if (!coding.remark.empty())
      log.note(fmt::format("{}the items' column {:?} {}",
                           named > 0 ? "for anonymous and new items, " : "", spec.name,
                           coding.remark));
    if (coding.is_empty() && named == 0) continue;
    if (coding.is_empty() && spec.kind == Kind::whole)
      coding.levels.kind = static_cast<int64_t>(Kind::number);
    keep_real_cells(spec, all, named, fitted.emplace_back(Attribute{coding.levels, {}, {}}));
    codings.push_back(std::move(coding));
  }
  if (codings.empty()) return log.warn("no attribute of the items is left");

  const Scores scores = score_rows(rows, codings, rows.item_count, 2);
  const LookupTable<int64_t> users = count_items(ranks, reference.rows);
  std::vector<Feature> features;
  item_bins_.resize(users.size() * item_features);
  for (int32_t at = 0; at < item_features; ++at) {
    // An item that the sample lacks scores 0.
    std::vector<float> all(users.size());
    if (at == score_count) all.assign(users.begin(), users.end());
    std::vector<float> values;
    for (size_t place = 0; place < seen.size(); ++place) {
      if (at < score_count) all[seen[place]] = scores.held_out[place][at];
      values.push_back(all[seen[place]]);
    }
    const std::vector<float> cuts = cuts_of(values);
    features.push_back(binned(values, cuts));
    for (size_t item = 0; const int32_t bin : binned(all, cuts).bins)
      item_bins_[item++ * item_features + at] = static_cast<uint8_t>(bin);
  }
  for (Attribute* attribute = fitted.data();
       Tree & tree : grow_trees(features, codings, model.floor)) {
    attribute->tree = std::move(tree);
    attributes_.add() = std::move(*attribute++);
  }
}

void ItemAttributes::validate(const model::Model& model) const {
  validate_attributes(attributes_.used(), item_features);
  require(attributes_.used().empty() ||
              std::ssize(item_bins_) == int64_t{model.items()} * item_features,
          "its items' bins are malformed");
}

void ItemAttributes::extend(const model::Model&, Schema& schema) const {
  for (const Attribute& attribute : attributes_.used())
    schema.item_columns.push_back(attribute.levels.unlabelled_spec());
}

ItemTable ItemAttributes::item_table(const model::Model& model, uint64_t,
                                     const model::OriginOf& origin_of) const {
  const std::span<const Attribute> attributes = attributes_.used();
  ItemTable table;
  if (attributes.empty()) return table;
  for (const Attribute& attribute : attributes) table.columns.push_back(attribute.levels.spec());
  // The model's seed, so that an item is the same in all its datasets.
  table.rows = [this, attributes, origin_of, seed = model.seed](Range items) {
    AttributeSampler sampler(attributes, item_features);
    for (int64_t item = items.begin; item < items.end; ++item) {
      const auto [parent, is_parent] = origin_of(static_cast<int32_t>(item));
      std::copy_n(&item_bins_[static_cast<size_t>(parent) * item_features], item_features,
                  sampler.features().begin());
      sampler.draw({seed, Purpose("item attributes"),
                    static_cast<uint64_t>(is_parent ? parent : item), is_parent ? 0U : 1U});
      for (size_t at = 0; is_parent && at < attributes.size(); ++at) {
        if (parent < std::ssize(attributes[at].real_cells))
          sampler.cells(at).back() = attributes[at].real_cells[parent];
      }
    }
    Columns columns;
    sampler.put(columns);
    return columns;
  };
  return table;
}

}  // namespace ratesynth::columns
