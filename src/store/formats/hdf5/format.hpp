#pragma once

#include "store/formats/codec.hpp"

namespace ratesynth::store {

std::unique_ptr<ShardEncoder> make_hdf5_encoder(const ShardFiles& shard);
std::unique_ptr<ShardDecoder> make_hdf5_decoder(const ShardFiles& shard);

inline constexpr Format hdf5_format{
    .name = "hdf5",
    .ending = "h5",
    .is_container = true,
    .is_in_version_1 = true,
    .reader =
        "import h5py, scipy.sparse as sp; rows = sp.vstack([sp.csr_matrix((x['data'], "
        "x['indices'], "
        "x['indptr']), x.attrs['shape']) for x in (h5py.File(file)['X'] for file in files)])",
    .make_encoder = make_hdf5_encoder,
    .make_decoder = make_hdf5_decoder};

}  // namespace ratesynth::store
