#include "store/folder/items_file.hpp"

#include "ratesynth/store/shard_writer.hpp"
#include "store/checksum.hpp"
#include "store/formats/codec.hpp"
#include "store/hdf5.hpp"

namespace ratesynth::store {
namespace {

constexpr int64_t items_in_a_run = 1 << 10;

std::string labels_path(size_t column) { return fmt::format("labels-{}", column); }

/// What the codec of the items' table keeps references to.
class ItemTableFile {
 public:
  ItemTableFile(DatasetPlan plan, const Vocabulary& ids, std::vector<ColumnSpec> columns)
      : plan_(for_items(std::move(plan), std::move(columns))), names_(plan_, ids) {}

  /// Writes the first run of every `stride` items, and returns the bytes.
  int64_t write(const Path& path, const ItemTable& table, int64_t stride) const {
    const auto encoder = plan_.format->make_encoder(at(path));
    for (int64_t first = 0; first < plan_.items && stride > 0; first += stride) {
      encoder->append(as_entries(
          first, table.rows(overlap({first, first + items_in_a_run}, {0, plan_.items}))));
    }
    return encoder->finish();
  }
  Columns read(const Path& path, Range items) const {
    return read_attributes(*plan_.format->make_decoder(at(path)), items);
  }

 private:
  static DatasetPlan for_items(DatasetPlan plan, std::vector<ColumnSpec> columns) {
    plan.format = &plan.format->of(Table::items);
    plan.row_group_rows = DatasetPlan().row_group_rows;
    plan.schema.item_columns = std::move(columns);
    return plan;
  }
  ShardFile at(const Path& path) const {
    return {plan_, names_, {0, plan_.items}, {}, path, Table::items};
  }

  DatasetPlan plan_;
  ItemNames names_;
};

}  // namespace

uint64_t items_checksum(const Vocabulary& ids) {
  Checksum checksum;
  checksum.add(ids.offsets);
  checksum.add(ids.bytes);
  return checksum.value();
}

uint64_t checksum_of_file(const Path& path) {
  Checksum checksum;
  read_pieces(path, std::string::npos, [&](std::string_view piece) { checksum.add(piece); });
  return checksum.value();
}

void write_items(const Path& path, const DatasetPlan& plan, const Vocabulary& ids,
                 std::span<const ColumnSpec> columns) {
  hdf5::Handle file = hdf5::create_file(path);
  hdf5::write_number(file, "format_version", plan.format_version);
  hdf5::write_number<int64_t>(file, "catalog_scale", plan.catalog_scale);
  hdf5::write_texts(file, "ids", ids.size(), [&](int64_t item) { return ids[item]; });
  for (size_t place = 0; place < columns.size(); ++place) {
    const std::vector<std::string>& labels = columns[place].labels;
    hdf5::write_texts(file, labels_path(place).c_str(), std::ssize(labels),
                      [&](int64_t code) -> std::string_view { return labels[code]; });
  }
  file.close();
}

Vocabulary read_items(const Path& path, const DatasetPlan& plan) {
  Vocabulary ids;
  hdf5::read_texts(hdf5::open_file(path), "ids", [&](std::string_view id) { ids.push_back(id); });
  require(plan.grown_items > 0 ? ids.size() < plan.items
                               : ids.size() * plan.catalog_scale == plan.items,
          "it holds the wrong number of ids");
  if (items_checksum(ids) != plan.items_checksum) throw Error("its ids do not match the checksum");
  return ids;
}

void write_item_table(const Path& path, const DatasetPlan& plan, const Vocabulary& ids,
                      const ItemTable& table) {
  ItemTableFile(plan, ids, table.columns).write(path, table, items_in_a_run);
}

double item_table_bytes(const DatasetPlan& plan, const Vocabulary& item_ids,
                        const ItemTable& table) {
  constexpr int64_t probed_runs = 256;
  if (table.columns.empty()) return 0;
  const ItemTableFile file(plan, item_ids, table.columns);
  const int64_t step = divide_up(plan.items, probed_runs * items_in_a_run);
  const int64_t fixed = file.write({}, table, 0);
  return static_cast<double>(fixed + step * (file.write({}, table, step * items_in_a_run) - fixed));
}

ItemTable open_item_table(const Path& folder, const DatasetPlan& plan, const Vocabulary& ids) {
  ItemTable table{plan.schema.item_columns};
  const hdf5::Handle items = hdf5::open_file(folder / items_name);
  for (size_t place = 0; ColumnSpec & column : table.columns) {
    hdf5::read_texts(items, labels_path(place++).c_str(),
                     [&](std::string_view label) { column.labels.emplace_back(label); });
  }
  table.rows = [file = std::make_shared<ItemTableFile>(plan, ids, table.columns),
                path = folder / plan.item_table_file()](Range wanted) {
    return naming_failures("read", path, [&] { return file->read(path, wanted); });
  };
  return table;
}

}  // namespace ratesynth::store
