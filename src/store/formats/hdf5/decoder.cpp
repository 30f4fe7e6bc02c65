#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <numeric>

#include "ratesynth/store/files.hpp"
#include "store/formats/hdf5/format.hpp"

namespace ratesynth::store {
namespace {

/// Read from the file itself where it lies in one piece. Calls to HDF5 cost too much for
/// blocks small enough to stay in cache.
class ArrayReader {
 public:
  ArrayReader(const File& file, hid_t parent, const char* name, hid_t type, int64_t length)
      : descriptor_(file.descriptor()),
        array_(hdf5::open_array(parent, name, type)),
        start_(H5Dget_offset(array_)) {
    require(hdf5::length_of(array_) == length,
            fmt::format("its array '{}' has the wrong length", name));
  }

  bool was_written() const { return H5Dget_storage_size(array_) > 0; }

  template <class T>
  void read(Range part, Buffer<T>& values) const {
    values.resize(part.size());
    if (start_ == HADDR_UNDEF)
      return hdf5::read_part(array_, hdf5::type_of<T>(), part, values.data());
    auto place = static_cast<off_t>(start_ + part.begin * sizeof(T));
    for (auto left = std::as_writable_bytes(std::span(values)); !left.empty();) {
      const ssize_t count = pread(descriptor_, left.data(), left.size(), place);
      if (count <= 0) throw Error(count < 0 ? std::strerror(errno) : "it ends within an array");
      left = left.subspan(count);
      place += count;
    }
  }

 private:
  int descriptor_;
  hdf5::Handle array_;
  haddr_t start_;
};

std::vector<ArrayReader> open_columns(const File& file, hid_t group,
                                      std::span<const ColumnSpec> columns,
                                      std::span<const std::string> names, int64_t length) {
  std::vector<ArrayReader> arrays;
  for (const ColumnSpec& column : columns) {
    const std::string path = names[arrays.size()] + (column.has_labels() ? "/codes" : "");
    arrays.emplace_back(file, group, path.c_str(), hdf5_type_of(column.kind), length);
  }
  return arrays;
}

void read_columns(std::span<const ArrayReader> arrays, std::span<const ColumnSpec> specs,
                  Range part, Columns& columns) {
  for (auto array = arrays.begin(); const ColumnSpec& spec : specs) {
    std::visit([&](auto& values) { (array++)->read(part, values); }, columns.column(spec));
    if (!spec.has_labels() || part.empty()) continue;
    const auto [least, most] = std::ranges::minmax(columns.values<int32_t>(spec));
    require(least >= missing_category && most < std::ssize(spec.labels),
            "it has a category that its column lacks");
  }
}

class GroupReader {
 public:
  GroupReader(const File& bytes, hid_t root, const Hdf5Group& layout, const ShardFile& file,
              const Hdf5Owners& owners)
      : layout_(layout),
        schema_(file.plan.schema),
        users_(file.users.size()),
        entries_(file.counts.of(layout.part)),
        group_(hdf5::open_object(root, layout.path)),
        owners_(bytes, group_, owners.name, owners.type, owners.length),
        items_(bytes, group_, layout.items_name(), H5T_NATIVE_INT32, entries_),
        arrays_(
            open_columns(bytes, group_, layout.columns(schema_), layout.names(schema_), entries_)) {
    if (layout.part.is_events) return;
    std::array<int64_t, 2> shape{};
    hdf5::read_attribute(group_, "shape", H5T_NATIVE_INT64, 2, shape.data());
    expect(shape[0] == users_ && shape[1] == file.plan.items, "has the wrong shape");
    expect(hdf5::read_text(group_, "encoding-type") == "csr_matrix" &&
               hdf5::read_text(group_, "encoding-version") == "0.1.0",
           "has the wrong encoding");
    // Of an array that was never written, one value speaks for all.
    stored_values_ = {0, schema_.has(rating_column) || arrays_[0].was_written() ? entries_ : 1};
  }

  void read(Range users, UserBlock& block) const {
    const bool is_held_out = layout_.part.is_held_out;
    if (layout_.part.is_events) {
      Events& events = is_held_out ? block.held_out_events : block.events;
      const Range entries = read_items(users, events.offsets, events.items);
      return read_columns(arrays_, schema_.columns, entries, events.columns);
    }
    Interactions& rows = is_held_out ? block.held_out : block.rows;
    const Range entries = read_items(users, rows.offsets, rows.items);
    arrays_[0].read(overlap(entries, stored_values_), rows.values);
    if (schema_.has(rating_column)) return;
    expect(std::ranges::count(rows.values, 1.0F) == std::ssize(rows.values),
           "has values other than 1");
    rows.values.clear();
  }

  void read_by_time(Range rows, UserBlock& block) const {
    Events& events = layout_.part.is_held_out ? block.held_out_events : block.events;
    events.offsets.resize(rows.size() + 1);
    std::iota(events.offsets.begin(), events.offsets.end(), 0);
    owners_.read(rows, events.owners);
    items_.read(rows, events.items);
    read_columns(arrays_, schema_.columns, rows, events.columns);
  }

 private:
  void expect(bool condition, std::string_view problem) const {
    if (!condition) throw Error(fmt::format("{} {}", layout_.path, problem));
  }

  /// Sets offsets from 0, and returns where the users' entries lie.
  Range read_items(Range users, std::vector<int64_t>& offsets, Buffer<int32_t>& items) const {
    Buffer<int32_t> stored;
    owners_.read({users.begin, users.end + 1}, stored);
    offsets.assign(stored.begin(), stored.end());
    const Range entries{offsets.front(), offsets.back()};
    expect(std::ranges::is_sorted(offsets) && entries.begin >= 0 && entries.end <= entries_ &&
               (users.begin > 0 || entries.begin == 0) &&
               (users.end < users_ || entries.end == entries_),
           "has a malformed indptr");
    for (int64_t& offset : offsets) offset -= entries.begin;
    items_.read(entries, items);
    return entries;
  }

  Hdf5Group layout_;
  const Schema& schema_;
  int64_t users_;
  int64_t entries_;
  Range stored_values_;
  hdf5::Handle group_;
  ArrayReader owners_;
  ArrayReader items_;
  std::vector<ArrayReader> arrays_;
};

class Hdf5Decoder final : public ShardDecoder {
 public:
  explicit Hdf5Decoder(const ShardFile& file)
      : is_by_time_(file.is_by_time()),
        first_user_(file.users.begin),
        root_(hdf5::open_file(file.path)),
        bytes_(file.path, O_RDONLY),
        clusters_(bytes_, root_, "/obs/cluster", H5T_NATIVE_INT32, file.users.size()),
        user_columns_(file.plan.schema.user_columns),
        attributes_(open_columns(bytes_, hdf5::open_object(root_, "obs"), user_columns_,
                                 hdf5_names(file.plan.schema, Table::users), file.users.size())) {
    require(hdf5::read_number<int64_t>(root_, "first_user") == first_user_,
            "it starts at the wrong user");
    for (const Hdf5Group& group : hdf5_groups) {
      // In time order, each table has a decoder of its own.
      if (file.plan.by_time && (!is_by_time_ || group.part.is_held_out != file.is_held_out()))
        continue;
      if (file.plan.has(group.part))
        groups_.emplace_back(bytes_, root_, group, file, Hdf5Owners(file, group.part));
    }
  }

  void read(Range users, UserBlock& block) override {
    if (is_by_time_) return groups_.front().read_by_time(users, block);
    const Range rows{users.begin - first_user_, users.end - first_user_};
    for (const GroupReader& group : groups_) group.read(rows, block);
    clusters_.read(rows, block.clusters);
    read_columns(attributes_, user_columns_, rows, block.attributes);
  }

 private:
  bool is_by_time_;
  int64_t first_user_;
  hdf5::Handle root_;
  File bytes_;
  ArrayReader clusters_;
  const std::vector<ColumnSpec>& user_columns_;
  std::vector<ArrayReader> attributes_;
  std::vector<GroupReader> groups_;
};

}  // namespace

std::unique_ptr<ShardDecoder> make_hdf5_decoder(const ShardFile& file) {
  return std::make_unique<Hdf5Decoder>(file);
}

}  // namespace ratesynth::store
