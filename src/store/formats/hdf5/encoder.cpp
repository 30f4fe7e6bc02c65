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

/// Where each user's entries end in the arrays beside it.
class IndptrWriter {
 public:
  IndptrWriter(hid_t group, int64_t users, bool compress)
      : column_(group, "indptr", H5T_NATIVE_INT32, users + 1, compress) {}

  /// This takes room in the file, so it comes after the first text, which must lie in the head.
  void start() { column_.append(&entries_, 1); }

  void append(const std::vector<int64_t>& offsets) {
    ends_.resize(offsets.size() - 1);
    std::transform(offsets.begin() + 1, offsets.end(), ends_.begin(),
                   [before = entries_](int64_t end) { return before + static_cast<int32_t>(end); });
    entries_ += static_cast<int32_t>(offsets.back());
    column_.append(ends_.data(), std::ssize(ends_));
  }
  void close() { column_.close(); }

 private:
  Hdf5Column column_;
  int32_t entries_ = 0;
  Buffer<int32_t> ends_;
};

/// A group in anndata's CSR encoding.
class MatrixWriter {
 public:
  MatrixWriter(hid_t parent, const char* name, const DatasetPlan& plan, int64_t users,
               int64_t entries)
      : group_(hdf5::create_group(parent, name)),
        indptr_(group_, users, plan.compress),
        indices_(group_, "indices", H5T_NATIVE_INT32, entries, plan.compress) {
    write_encoding(group_, "csr_matrix");
    const std::array<int64_t, 2> shape{users, plan.items};
    hdf5::write_attribute(group_, "shape", H5T_NATIVE_INT64, 2, shape.data());
    indptr_.start();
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
    indptr_.append(rows.offsets);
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
  IndptrWriter indptr_;
  Hdf5Column indices_;
  std::optional<Hdf5Column> data_;
};

class EventsWriter {
 public:
  EventsWriter(hid_t file, const char* name, const DatasetPlan& plan, int64_t users, int64_t events)
      : group_(hdf5::create_group(file, name)),
        indptr_(group_, users, plan.compress),
        items_(group_, "items", H5T_NATIVE_INT32, events, plan.compress) {
    indptr_.start();
    if (plan.timeline.times)
      times_.emplace(group_, "times", H5T_NATIVE_INT64, events, plan.compress);
    if (plan.has_ratings)
      ratings_.emplace(group_, "ratings", H5T_NATIVE_FLOAT, events, plan.compress);
  }

  void append(const Events& events) {
    indptr_.append(events.offsets);
    items_.append(events.items.data(), events.size());
    if (times_) times_->append(events.times().data(), events.size());
    if (ratings_) ratings_->append(events.ratings().data(), events.size());
  }

  void close() {
    indptr_.close();
    items_.close();
    if (times_) times_->close();
    if (ratings_) ratings_->close();
    group_.close();
  }

 private:
  hdf5::Handle group_;
  IndptrWriter indptr_;
  Hdf5Column items_;
  std::optional<Hdf5Column> times_;
  std::optional<Hdf5Column> ratings_;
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
    if (shard.plan.timeline.order) {
      events_.emplace(file_, "events", shard.plan, shard.users.size(),
                      shard.counts.training_events);
    }
    if (!shard.plan.splits()) return;
    if (events_) {
      held_out_events_.emplace(file_, "test_events", shard.plan, shard.users.size(),
                               shard.counts.held_out_events);
    }
    hdf5::Handle layers = hdf5::create_group(file_, "layers");
    write_encoding(layers, "dict");
    held_out_.emplace(layers, "test", shard.plan, shard.users.size(), shard.counts.held_out);
    layers.close();
  }

  void append(const UserBlock& block) override {
    training_.append(block.rows);
    clusters_.append(block.clusters.data(), block.rows.users());
    if (held_out_) held_out_->append(block.held_out);
    if (events_) events_->append(block.events);
    if (held_out_events_) held_out_events_->append(block.held_out_events);
  }

  int64_t finish() override {
    training_.close();
    if (held_out_) held_out_->close();
    if (events_) events_->close();
    if (held_out_events_) held_out_events_->close();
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
  std::optional<EventsWriter> events_;
  std::optional<EventsWriter> held_out_events_;
};

}  // namespace

std::unique_ptr<ShardEncoder> make_hdf5_encoder(const ShardFiles& shard) {
  return std::make_unique<Hdf5Encoder>(shard);
}

}  // namespace ratesynth::store
