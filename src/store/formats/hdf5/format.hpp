#pragma once

#include "store/formats/codec.hpp"
#include "store/hdf5.hpp"

namespace ratesynth::store {

inline std::vector<std::string> hdf5_names(const Schema& schema, Table table) {
  if (table == Table::users) return names_beside({"", ".", "cluster"}, schema.user_columns, '/');
  std::vector<std::string> names =
      names_beside({"", ".", "indptr", "users", "items", "ratings", "times"}, schema.columns, '/');
  for (size_t place = 0; place < names.size(); ++place) {
    if (schema.columns[place] == rating_column) names[place] = "ratings";
    if (schema.columns[place] == time_column) names[place] = "times";
  }
  return names;
}

/// The array that says whose the entries are. In time order, each has its user.
struct Hdf5Owners {
  explicit Hdf5Owners(const ShardFile& file, BlockPart part)
      : name(file.plan.by_time ? "users" : "indptr"),
        type(file.plan.by_time ? H5T_NATIVE_INT64 : H5T_NATIVE_INT32),
        length(file.plan.by_time ? file.counts.of(part) : file.users.size() + 1) {}
  const char* name;
  hid_t type;
  int64_t length;
};

/// A group of arrays of the users' entries. Rows are in anndata's CSR encoding.
struct Hdf5Group {
  BlockPart part;
  const char* path;

  const char* items_name() const { return part.is_events ? "items" : "indices"; }
  /// Rows have only ratings, and SciPy needs their array even where there are none.
  std::vector<ColumnSpec> columns(const Schema& schema) const {
    return part.is_events ? schema.columns : std::vector{rating_column};
  }
  std::vector<std::string> names(const Schema& schema) const {
    return part.is_events ? hdf5_names(schema, Table::training) : std::vector<std::string>{"data"};
  }
};

inline constexpr std::array<Hdf5Group, 4> hdf5_groups{{{{false, false}, "/X"},
                                                       {{false, true}, "/layers/test"},
                                                       {{true, false}, "/events"},
                                                       {{true, true}, "/test_events"}}};

inline hid_t hdf5_type_of(Kind kind) {
  return std::visit([]<class T>(const Buffer<T>&) { return hdf5::type_of<T>(); },
                    Columns().column({"", kind}));
}

std::unique_ptr<ShardEncoder> make_hdf5_encoder(const ShardFile& file);
std::unique_ptr<ShardDecoder> make_hdf5_decoder(const ShardFile& file);

inline constexpr Format hdf5_format{
    .name = "hdf5",
    .ending = "h5",
    .items_ending = "csv",
    .storage = Storage::container,
    .stored_names = hdf5_names,
    .reader =
        "import h5py, scipy.sparse as sp; rows = sp.vstack([sp.csr_matrix((x['data'], "
        "x['indices'], x['indptr']), x.attrs['shape']) for x in (h5py.File(file)['X'] for file in "
        "files)])",
    .reader_by_time =
        "import h5py, numpy; rows = numpy.hstack([[h5py.File(file)['events'][name] for name in "
        "('users', 'items', 'times')] for file in files]).T",
    .make_encoder = make_hdf5_encoder,
    .make_decoder = make_hdf5_decoder};

}  // namespace ratesynth::store
