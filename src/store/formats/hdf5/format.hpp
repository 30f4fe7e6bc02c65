#pragma once

#include "store/formats/codec.hpp"
#include "store/hdf5.hpp"

namespace ratesynth::store {

/// A group of arrays that its `indptr` divides among the users. Rows are in anndata's CSR encoding.
struct Hdf5Group {
  BlockPart part;
  const char* path;

  const char* items_name() const { return part.is_events ? "items" : "indices"; }
  /// Rows have only ratings, and SciPy needs their array even where there are none.
  std::vector<ColumnSpec> columns(const Schema& schema) const {
    return part.is_events ? schema.columns : std::vector{rating_column};
  }
  const char* name_of(const ColumnSpec& column) const {
    if (column == rating_column) return part.is_events ? "ratings" : "data";
    return column == time_column ? "times" : column.name.c_str();
  }
};

inline constexpr std::array<Hdf5Group, 4> hdf5_groups{{{{false, false}, "/X"},
                                                       {{false, true}, "/layers/test"},
                                                       {{true, false}, "/events"},
                                                       {{true, true}, "/test_events"}}};

inline hid_t hdf5_type_of(Kind kind) {
  return kind == Kind::real ? H5T_NATIVE_FLOAT : H5T_NATIVE_INT64;
}

std::unique_ptr<ShardEncoder> make_hdf5_encoder(const ShardFile& file);
std::unique_ptr<ShardDecoder> make_hdf5_decoder(const ShardFile& file);

inline constexpr Format hdf5_format{
    .name = "hdf5",
    .ending = "h5",
    .storage = Storage::container,
    .reader =
        "import h5py, scipy.sparse as sp; rows = sp.vstack([sp.csr_matrix((x['data'], "
        "x['indices'], x['indptr']), x.attrs['shape']) for x in (h5py.File(file)['X'] for file in "
        "files)])",
    .make_encoder = make_hdf5_encoder,
    .make_decoder = make_hdf5_decoder};

}  // namespace ratesynth::store
