#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <optional>

#include "ratesynth/core/errors.hpp"
#include "ratesynth/store/files.hpp"
#include "store/formats/hdf5/format.hpp"
#include "store/hdf5.hpp"

namespace ratesynth::store {
namespace {

struct ShardFile {
  hdf5::Handle root;
  File bytes;
};

/// Read from the file itself where it lies in one piece. Calls to HDF5 cost too much for
/// blocks small enough to stay in cache.
template <class T>
class Array {
 public:
  Array(const ShardFile& file, hid_t parent, const char* name, int64_t length)
      : descriptor_(file.bytes.descriptor()),
        array_(hdf5::open_array(parent, name, hdf5::type_of<T>())),
        start_(H5Dget_offset(array_)) {
    require(hdf5::length_of(array_) == length,
            fmt::format("its array '{}' has the wrong length", name));
  }

  bool was_written() const { return H5Dget_storage_size(array_) > 0; }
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

/// A group of arrays that an `indptr` divides among the users.
class SparseGroup {
 public:
  SparseGroup(const ShardFile& file, const char* name, int64_t users, int64_t entries)
      : name_(name),
        users_(users),
        entries_(entries),
        group_(hdf5::open_object(file.root, name)),
        indptr_(file, group_, "indptr", users + 1) {}

  operator hid_t() const { return group_; }
  void expect(bool condition, std::string_view problem) const {
    if (!condition) throw Error(fmt::format("{} {}", name_, problem));
  }
  /// Sets offsets from 0, and returns where the users' entries lie.
  Range read_offsets(Range users, std::vector<int64_t>& offsets) const {
    Buffer<int32_t> stored;
    indptr_.read({users.begin, users.end + 1}, stored);
    offsets.assign(stored.begin(), stored.end());
    const Range entries{offsets.front(), offsets.back()};
    expect(std::ranges::is_sorted(offsets) && entries.begin >= 0 && entries.end <= entries_ &&
               (users.begin > 0 || entries.begin == 0) &&
               (users.end < users_ || entries.end == entries_),
           "has a malformed indptr");
    for (int64_t& offset : offsets) offset -= entries.begin;
    return entries;
  }

 private:
  const char* name_;
  int64_t users_;
  int64_t entries_;
  hdf5::Handle group_;
  Array<int32_t> indptr_;
};

class MatrixReader {
 public:
  MatrixReader(const ShardFile& file, const char* name, const DatasetPlan& plan, int64_t users,
               int64_t entries)
      : has_ratings_(plan.has_ratings),
        group_(file, name, users, entries),
        indices_(file, group_, "indices", entries),
        data_(file, group_, "data", entries) {
    std::array<int64_t, 2> shape{};
    hdf5::read_attribute(group_, "shape", H5T_NATIVE_INT64, 2, shape.data());
    group_.expect(shape[0] == users && shape[1] == plan.items, "has the wrong shape");
    group_.expect(hdf5::read_text(group_, "encoding-type") == "csr_matrix" &&
                      hdf5::read_text(group_, "encoding-version") == "0.1.0",
                  "has the wrong encoding");
    has_values_ = has_ratings_ || data_.was_written();
    // Of an array that was never written, one value speaks for all.
    Buffer<float> first;
    if (!has_values_) data_.read(overlap({0, 1}, {0, entries}), first);
    expect_ones(first);
  }

  void read(Range users, Interactions& rows) const {
    const Range entries = group_.read_offsets(users, rows.offsets);
    indices_.read(entries, rows.items);
    rows.values.clear();
    if (has_values_) data_.read(entries, rows.values);
    if (has_ratings_) return;
    expect_ones(rows.values);
    rows.values.clear();
  }

 private:
  void expect_ones(std::span<const float> values) const {
    group_.expect(std::ranges::count(values, 1.0F) == std::ssize(values),
                  "has values other than 1");
  }

  bool has_ratings_;
  bool has_values_ = false;
  SparseGroup group_;
  Array<int32_t> indices_;
  Array<float> data_;
};

class EventsReader {
 public:
  EventsReader(const ShardFile& file, const char* name, const DatasetPlan& plan, int64_t users,
               int64_t events)
      : group_(file, name, users, events), items_(file, group_, "items", events) {
    if (plan.timeline.times) times_.emplace(file, group_, "times", events);
    if (plan.has_ratings) ratings_.emplace(file, group_, "ratings", events);
  }

  void read(Range users, Events& events) const {
    const Range entries = group_.read_offsets(users, events.offsets);
    items_.read(entries, events.items);
    if (times_) times_->read(entries, events.times());
    if (ratings_) ratings_->read(entries, events.ratings());
  }

 private:
  SparseGroup group_;
  Array<int32_t> items_;
  std::optional<Array<int64_t>> times_;
  std::optional<Array<float>> ratings_;
};

class Hdf5Decoder final : public ShardDecoder {
 public:
  explicit Hdf5Decoder(const ShardFiles& shard)
      : first_user_(shard.users.begin),
        file_{hdf5::open_file(shard.paths.front()), File(shard.paths.front(), O_RDONLY)},
        training_(file_, "/X", shard.plan, shard.users.size(), shard.counts.training),
        clusters_(file_, file_.root, "/obs/cluster", shard.users.size()) {
    require(hdf5::read_number<int64_t>(file_.root, "first_user") == first_user_,
            "it starts at the wrong user");
    if (shard.plan.splits()) {
      held_out_.emplace(file_, "/layers/test", shard.plan, shard.users.size(),
                        shard.counts.held_out);
    }
    if (!shard.plan.timeline.order) return;
    events_.emplace(file_, "/events", shard.plan, shard.users.size(), shard.counts.training_events);
    if (held_out_) {
      held_out_events_.emplace(file_, "/test_events", shard.plan, shard.users.size(),
                               shard.counts.held_out_events);
    }
  }

  void read(Range users, UserBlock& block) override {
    const Range rows{users.begin - first_user_, users.end - first_user_};
    training_.read(rows, block.rows);
    if (held_out_) held_out_->read(rows, block.held_out);
    if (events_) events_->read(rows, block.events);
    if (held_out_events_) held_out_events_->read(rows, block.held_out_events);
    clusters_.read(rows, block.clusters);
  }

 private:
  int64_t first_user_;
  ShardFile file_;
  MatrixReader training_;
  Array<int32_t> clusters_;
  std::optional<MatrixReader> held_out_;
  std::optional<EventsReader> events_;
  std::optional<EventsReader> held_out_events_;
};

}  // namespace

std::unique_ptr<ShardDecoder> make_hdf5_decoder(const ShardFiles& shard) {
  return std::make_unique<Hdf5Decoder>(shard);
}

}  // namespace ratesynth::store
