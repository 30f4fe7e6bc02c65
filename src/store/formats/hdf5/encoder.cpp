#include "store/formats/hdf5/column.hpp"
#include "store/formats/hdf5/format.hpp"

namespace ratesynth::store {
namespace {

hdf5::Handle with_encoding(hdf5::Handle object, const char* type, const char* version = "0.1.0") {
  hdf5::write_text(object, "encoding-type", type);
  hdf5::write_text(object, "encoding-version", version);
  return object;
}

/// An array that is never written costs no bytes, and reads as its fill.
void create_ones(hid_t group, const char* name, int64_t length) {
  const hdf5::Handle properties = hdf5::array_properties();
  const float one = 1;
  hdf5::checked(H5Pset_fill_value(properties, H5T_NATIVE_FLOAT, &one));
  hdf5::checked(H5Pset_alloc_time(properties, H5D_ALLOC_TIME_LATE));
  hdf5::create_array(group, name, H5T_NATIVE_FLOAT, length, properties).close();
}

/// As anndata has an array, or else categories and their codes.
Hdf5Column encoded_column(hid_t parent, const std::string& name, const ColumnSpec& column,
                          int64_t length, bool compress) {
  std::string path = name;
  if (column.has_labels()) {
    hdf5::Handle group =
        with_encoding(hdf5::create_group(parent, name.c_str()), "categorical", "0.2.0");
    // h5py's boolean.
    const hdf5::Handle boolean(H5Tenum_create(H5T_NATIVE_INT8));
    const std::array<int8_t, 2> truth{0, 1};
    hdf5::checked(H5Tenum_insert(boolean, "FALSE", &truth.front()));
    hdf5::checked(H5Tenum_insert(boolean, "TRUE", &truth.back()));
    hdf5::write_attribute(group, "ordered", boolean, 1, &truth.front());
    hdf5::write_texts(group, "categories", std::ssize(column.labels),
                      [&](int64_t code) -> std::string_view { return column.labels[code]; });
    with_encoding(hdf5::open_object(group, "categories"), "string-array", "0.2.0");
    group.close();
    path += "/codes";
  }
  Hdf5Column array(parent, path.c_str(), hdf5_type_of(column.kind), length, compress);
  if (is_kept(column.kind))
    with_encoding(hdf5::open_object(parent, path.c_str()), "array", "0.2.0");
  return array;
}

class GroupWriter {
 public:
  GroupWriter(hid_t root, const Hdf5Group& layout, const ShardFile& file, const Hdf5Owners& owners)
      : part_(layout.part),
        is_by_time_(file.plan.by_time),
        group_(hdf5::create_group(root, layout.path)),
        owners_(group_, owners.name, owners.type, owners.length, file.plan.compress),
        items_(group_, layout.items_name(), H5T_NATIVE_INT32, file.counts.of(part_),
               file.plan.compress) {
    const std::vector<std::string> names = layout.names(file.plan.schema);
    for (auto name = names.begin(); const ColumnSpec& column : layout.columns(file.plan.schema)) {
      if (!file.plan.schema.has(column)) {
        create_ones(group_, name->c_str(), file.counts.of(part_));
        continue;
      }
      columns_.push_back(column);
      arrays_.push_back(
          encoded_column(group_, *name++, column, file.counts.of(part_), file.plan.compress));
    }
    if (part_.is_events) return;
    with_encoding(hdf5::open_object(group_, "."), "csr_matrix");
    const std::array<int64_t, 2> shape{file.users.size(), file.plan.items};
    hdf5::write_attribute(group_, "shape", H5T_NATIVE_INT64, 2, shape.data());
  }

  void start() {
    if (!is_by_time_) owners_.append(ends_);
  }

  void append(const UserBlock& block) {
    const Entries entries = block.entries(part_, columns_);
    if (entries.users() == 0) return;
    is_by_time_ ? owners_.append(entries.owners) : append_ends(entries);
    items_.append(entries.items);
    for (size_t column = 0; column < arrays_.size(); ++column) {
      std::visit([&](auto values) { arrays_[column].append(values); }, entries.columns[column]);
    }
  }

  void close() {
    owners_.close();
    items_.close();
    for (Hdf5Column& array : arrays_) array.close();
    group_.close();
  }

 private:
  void append_ends(const Entries& entries) {
    const int32_t before = ends_.back();
    ends_.resize(entries.users());
    std::ranges::transform(entries.offsets.subspan(1), ends_.begin(),
                           [before](int64_t end) { return before + static_cast<int32_t>(end); });
    owners_.append(ends_);
  }

  BlockPart part_;
  bool is_by_time_;
  hdf5::Handle group_;
  Hdf5Column owners_;
  Hdf5Column items_;
  std::vector<ColumnSpec> columns_;
  std::vector<Hdf5Column> arrays_;
  /// The latest part of `indptr`.
  Buffer<int32_t> ends_{0};
};

class Hdf5Encoder final : public ShardEncoder {
 public:
  explicit Hdf5Encoder(const ShardFile& file)
      : user_columns_(file.plan.schema.user_columns),
        root_(with_encoding(hdf5::create_file(file.path), "anndata")),
        // Not a "dataframe", which would need every user's number as a string.
        observations_(with_encoding(hdf5::create_group(root_, "obs"), "dict")),
        clusters_(observations_, "cluster", H5T_NATIVE_INT32, file.users.size(),
                  file.plan.compress) {
    hdf5::write_number(root_, "format_version", file.plan.format_version);
    hdf5::write_number(root_, "first_user", file.users.begin);
    with_encoding(hdf5::open_object(observations_, "cluster"), "array", "0.2.0");
    if (file.plan.has({.is_held_out = true}))
      with_encoding(hdf5::create_group(root_, "layers"), "dict").close();
    for (const Hdf5Group& group : hdf5_groups) {
      if (file.plan.has(group.part))
        groups_.emplace_back(root_, group, file, Hdf5Owners(file, group.part));
    }
    const std::vector<std::string> names = hdf5_names(file.plan.schema, Table::users);
    for (auto name = names.begin(); const ColumnSpec& column : user_columns_) {
      attributes_.push_back(
          encoded_column(observations_, *name++, column, file.users.size(), file.plan.compress));
    }
    // All text comes before any array takes room, so that its heaps lie in the file's head.
    for (GroupWriter& group : groups_) group.start();
  }

  void append(const UserBlock& block) override {
    clusters_.append(block.clusters);
    for (size_t place = 0; place < attributes_.size(); ++place) {
      std::visit([&](auto values) { attributes_[place].append(values); },
                 block.attributes.view(user_columns_[place]));
    }
    for (GroupWriter& group : groups_) group.append(block);
  }

  int64_t finish() override {
    for (GroupWriter& group : groups_) group.close();
    clusters_.close();
    for (Hdf5Column& array : attributes_) array.close();
    observations_.close();
    hdf5::checked(H5Fflush(root_, H5F_SCOPE_LOCAL));
    const int64_t bytes = hdf5::checked(H5Fget_file_image(root_, nullptr, 0));
    root_.close();
    return bytes;
  }

 private:
  const std::vector<ColumnSpec>& user_columns_;
  hdf5::Handle root_;
  hdf5::Handle observations_;
  Hdf5Column clusters_;
  std::vector<Hdf5Column> attributes_;
  std::vector<GroupWriter> groups_;
};

}  // namespace

std::unique_ptr<ShardEncoder> make_hdf5_encoder(const ShardFile& file) {
  return std::make_unique<Hdf5Encoder>(file);
}

}  // namespace ratesynth::store
