#include <array>
#include <optional>

#include "store/formats/hdf5/column.hpp"
#include "store/formats/hdf5/format.hpp"

namespace ratesynth::store {
namespace {

void write_encoding(hid_t object, const char* type, const char* version = "0.1.0") {
  hdf5::write_text(object, "encoding-type", type);
  hdf5::write_text(object, "encoding-version", version);
}

/// A group in anndata's CSR encoding.
class MatrixWriter {
 public:
  MatrixWriter(hid_t parent, const char* name, const DatasetPlan& plan, int64_t users,
               int64_t entries)
      : group_(hdf5::create_group(parent, name)),
        indptr_(group_, "indptr", H5T_NATIVE_INT32, users + 1, plan.compress),
        indices_(group_, "indices", H5T_NATIVE_INT32, entries, plan.compress) {
    write_encoding(group_, "csr_matrix");
    const std::array<int64_t, 2> shape{users, plan.items};
    hdf5::write_attribute(group_, "shape", H5T_NATIVE_INT64, 2, shape.data());
    indptr_.append(&entries_, 1);
    if (plan.has_ratings) {
      data_.emplace(group_, "data", H5T_NATIVE_FLOAT, entries, plan.compress);
      return;
    }
    // SciPy needs values. An array that is never written costs no bytes and reads as its fill.
    const hdf5::Handle properties = hdf5::array_properties();
    const float one = 1;
    hdf5::checked(H5Pset_fill_value(properties, H5T_NATIVE_FLOAT, &one));
    hdf5::checked(H5Pset_alloc_time(properties, H5D_ALLOC_TIME_LATE));
    hdf5::create_array(group_, "data", H5T_NATIVE_FLOAT, entries, properties).close();
  }

  void append(const Interactions& rows) {
    ends_.resize(rows.users());
    std::transform(rows.offsets.begin() + 1, rows.offsets.end(), ends_.begin(),
                   [before = entries_](int64_t end) { return before + static_cast<int32_t>(end); });
    entries_ += static_cast<int32_t>(rows.size());
    indptr_.append(ends_.data(), rows.users());
    indices_.append(rows.items.data(), rows.size());
    if (data_) data_->append(rows.values.data(), rows.size());
  }

  void close() {
    indptr_.close();
    indices_.close();
    if (data_) data_->close();
    group_.close();
  }

 private:
  hdf5::Handle group_;
  Hdf5Column indptr_;
  Hdf5Column indices_;
  std::optional<Hdf5Column> data_;
  int32_t entries_ = 0;
  Buffer<int32_t> ends_;
};

class Hdf5Encoder final : public ShardEncoder {
 public:
  explicit Hdf5Encoder(const ShardFiles& shard)
      : file_(hdf5::create_file(shard.paths.front())),
        training_(file_, "X", shard.plan, shard.users.size(), shard.counts.training),
        observations_(hdf5::create_group(file_, "obs")),
        clusters_(observations_, "cluster", H5T_NATIVE_INT32, shard.users.size(),
                  shard.plan.compress) {
    write_encoding(file_, "anndata");
    hdf5::write_number(file_, "format_version", shard.plan.format_version());
    hdf5::write_number(file_, "first_user", shard.users.begin);
    // Not a "dataframe", which would need every user's number as a string.
    write_encoding(observations_, "dict");
    write_encoding(clusters_.array(), "array", "0.2.0");
    if (!shard.plan.splits()) return;
    hdf5::Handle layers = hdf5::create_group(file_, "layers");
    write_encoding(layers, "dict");
    held_out_.emplace(layers, "test", shard.plan, shard.users.size(), shard.counts.held_out);
    layers.close();
  }

  void append(const UserBlock& block) override {
    training_.append(block.rows);
    clusters_.append(block.clusters.data(), block.rows.users());
    if (held_out_) held_out_->append(block.held_out);
  }

  int64_t finish() override {
    training_.close();
    if (held_out_) held_out_->close();
    clusters_.close();
    observations_.close();
    hdf5::checked(H5Fflush(file_, H5F_SCOPE_LOCAL));
    const int64_t bytes = hdf5::checked(H5Fget_file_image(file_, nullptr, 0));
    file_.close();
    return bytes;
  }

 private:
  hdf5::Handle file_;
  MatrixWriter training_;
  hdf5::Handle observations_;
  Hdf5Column clusters_;
  std::optional<MatrixWriter> held_out_;
};

}  // namespace

std::unique_ptr<ShardEncoder> make_hdf5_encoder(const ShardFiles& shard) {
  return std::make_unique<Hdf5Encoder>(shard);
}

}  // namespace ratesynth::store
