#include <fmt/format.h>

#include <array>
#include <optional>

#include "ratesynth/core/errors.hpp"
#include "store/formats/hdf5/format.hpp"
#include "store/hdf5.hpp"

namespace ratesynth::store {
namespace {

class MatrixReader {
 public:
  MatrixReader(hid_t file, const char* name, const DatasetPlan& plan, int64_t users,
               int64_t entries)
      : name_(name),
        has_ratings_(plan.has_ratings),
        users_(users),
        entries_(entries),
        group_(hdf5::open_object(file, name)),
        indptr_(open("indptr", H5T_NATIVE_INT32, users + 1)),
        indices_(open("indices", H5T_NATIVE_INT32, entries)),
        data_(open("data", H5T_NATIVE_FLOAT, entries)) {
    std::array<int64_t, 2> shape{};
    hdf5::read_attribute(group_, "shape", H5T_NATIVE_INT64, 2, shape.data());
    expect(shape[0] == users && shape[1] == plan.items, "has the wrong shape");
    expect(hdf5::read_text(group_, "encoding-type") == "csr_matrix" &&
               hdf5::read_text(group_, "encoding-version") == "0.1.0",
           "has the wrong encoding");
  }

  void read(Range users, Interactions& rows) const {
    rows.offsets.resize(users.size() + 1);
    hdf5::read_part(indptr_, H5T_NATIVE_INT64, {users.begin, users.end + 1}, rows.offsets.data());
    const Range entries{rows.offsets.front(), rows.offsets.back()};
    expect(std::ranges::is_sorted(rows.offsets) && entries.begin >= 0 && entries.end <= entries_ &&
               (users.begin > 0 || entries.begin == 0) &&
               (users.end < users_ || entries.end == entries_),
           "has a malformed indptr");
    for (int64_t& offset : rows.offsets) offset -= entries.begin;

    rows.items.resize(entries.size());
    hdf5::read_part(indices_, H5T_NATIVE_INT32, entries, rows.items.data());
    // Of an array that was never written, one value speaks for all.
    const bool is_stored = has_ratings_ || H5Dget_storage_size(data_) > 0;
    const Range values = is_stored ? entries : overlap(entries, {entries.begin, entries.begin + 1});
    rows.values.resize(values.size());
    hdf5::read_part(data_, H5T_NATIVE_FLOAT, values, rows.values.data());
    if (has_ratings_) return;
    expect(std::ranges::count(rows.values, 1.0F) == values.size(), "has values other than 1");
    rows.values.clear();
  }

 private:
  void expect(bool condition, std::string_view problem) const {
    if (!condition) throw Error(fmt::format("{} {}", name_, problem));
  }
  hdf5::Handle open(const char* array_name, hid_t type, int64_t length) const {
    hdf5::Handle array = hdf5::open_array(group_, array_name, type);
    expect(hdf5::length_of(array) == length, "has an array of the wrong length");
    return array;
  }

  const char* name_;
  bool has_ratings_;
  int64_t users_;
  int64_t entries_;
  hdf5::Handle group_;
  hdf5::Handle indptr_;
  hdf5::Handle indices_;
  hdf5::Handle data_;
};

class Hdf5Decoder final : public ShardDecoder {
 public:
  explicit Hdf5Decoder(const ShardFiles& shard)
      : first_user_(shard.users.begin),
        file_(hdf5::open_file(shard.paths.front())),
        training_(file_, "/X", shard.plan, shard.users.size(), shard.counts.training),
        clusters_(hdf5::open_array(file_, "/obs/cluster", H5T_NATIVE_INT32)) {
    require(hdf5::read_number<int64_t>(file_, "first_user") == first_user_,
            "it starts at the wrong user");
    if (shard.plan.splits()) {
      held_out_.emplace(file_, "/layers/test", shard.plan, shard.users.size(),
                        shard.counts.held_out);
    }
  }

  void read(Range users, UserBlock& block) override {
    const Range rows{users.begin - first_user_, users.end - first_user_};
    training_.read(rows, block.rows);
    if (held_out_) held_out_->read(rows, block.held_out);
    block.clusters.resize(rows.size());
    hdf5::read_part(clusters_, H5T_NATIVE_INT32, rows, block.clusters.data());
  }

 private:
  int64_t first_user_;
  hdf5::Handle file_;
  MatrixReader training_;
  hdf5::Handle clusters_;
  std::optional<MatrixReader> held_out_;
};

}  // namespace

std::unique_ptr<ShardDecoder> make_hdf5_decoder(const ShardFiles& shard) {
  return std::make_unique<Hdf5Decoder>(shard);
}

}  // namespace ratesynth::store
