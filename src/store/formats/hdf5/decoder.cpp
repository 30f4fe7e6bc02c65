#include <fmt/format.h>

#include <array>
#include <optional>

#include "ratesynth/core/errors.hpp"
#include "store/formats/hdf5/format.hpp"
#include "store/hdf5.hpp"

namespace ratesynth::store {
namespace {

/// A group of arrays that an `indptr` divides among the users.
class SparseGroup {
 public:
  SparseGroup(hid_t file, const char* name, int64_t users, int64_t entries)
      : name_(name),
        users_(users),
        entries_(entries),
        group_(hdf5::open_object(file, name)),
        indptr_(open("indptr", H5T_NATIVE_INT32, users + 1)) {}

  operator hid_t() const { return group_; }
  void expect(bool condition, std::string_view problem) const {
    if (!condition) throw Error(fmt::format("{} {}", name_, problem));
  }
  hdf5::Handle open(const char* array_name, hid_t type, int64_t length) const {
    hdf5::Handle array = hdf5::open_array(group_, array_name, type);
    expect(hdf5::length_of(array) == length, "has an array of the wrong length");
    return array;
  }
  /// Sets offsets from 0, and returns where the users' entries lie.
  Range read_offsets(Range users, std::vector<int64_t>& offsets) const {
    offsets.resize(users.size() + 1);
    hdf5::read_part(indptr_, H5T_NATIVE_INT64, {users.begin, users.end + 1}, offsets.data());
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
  hdf5::Handle indptr_;
};

template <class T>
void read_entries(hid_t array, Range entries, Buffer<T>& values) {
  values.resize(entries.size());
  hdf5::read_part(array, hdf5::type_of<T>(), entries, values.data());
}

class MatrixReader {
 public:
  MatrixReader(hid_t file, const char* name, const DatasetPlan& plan, int64_t users,
               int64_t entries)
      : has_ratings_(plan.has_ratings),
        group_(file, name, users, entries),
        indices_(group_.open("indices", H5T_NATIVE_INT32, entries)),
        data_(group_.open("data", H5T_NATIVE_FLOAT, entries)) {
    std::array<int64_t, 2> shape{};
    hdf5::read_attribute(group_, "shape", H5T_NATIVE_INT64, 2, shape.data());
    group_.expect(shape[0] == users && shape[1] == plan.items, "has the wrong shape");
    group_.expect(hdf5::read_text(group_, "encoding-type") == "csr_matrix" &&
                      hdf5::read_text(group_, "encoding-version") == "0.1.0",
                  "has the wrong encoding");
  }

  void read(Range users, Interactions& rows) const {
    const Range entries = group_.read_offsets(users, rows.offsets);
    read_entries(indices_, entries, rows.items);
    // Of an array that was never written, one value speaks for all.
    const bool is_stored = has_ratings_ || H5Dget_storage_size(data_) > 0;
    read_entries(data_, is_stored ? entries : overlap(entries, {entries.begin, entries.begin + 1}),
                 rows.values);
    if (has_ratings_) return;
    group_.expect(std::ranges::count(rows.values, 1.0F) == std::ssize(rows.values),
                  "has values other than 1");
    rows.values.clear();
  }

 private:
  bool has_ratings_;
  SparseGroup group_;
  hdf5::Handle indices_;
  hdf5::Handle data_;
};

class EventsReader {
 public:
  EventsReader(hid_t file, const char* name, const DatasetPlan& plan, int64_t users, int64_t events)
      : group_(file, name, users, events), items_(group_.open("items", H5T_NATIVE_INT32, events)) {
    if (plan.timeline.times) times_.emplace(group_.open("times", H5T_NATIVE_INT64, events));
    if (plan.has_ratings) ratings_.emplace(group_.open("ratings", H5T_NATIVE_FLOAT, events));
  }

  void read(Range users, Events& events) const {
    const Range entries = group_.read_offsets(users, events.offsets);
    read_entries(items_, entries, events.items);
    if (times_) read_entries(*times_, entries, events.times);
    if (ratings_) read_entries(*ratings_, entries, events.values);
  }

 private:
  SparseGroup group_;
  hdf5::Handle items_;
  std::optional<hdf5::Handle> times_;
  std::optional<hdf5::Handle> ratings_;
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
    read_entries(clusters_, rows, block.clusters);
  }

 private:
  int64_t first_user_;
  hdf5::Handle file_;
  MatrixReader training_;
  hdf5::Handle clusters_;
  std::optional<MatrixReader> held_out_;
  std::optional<EventsReader> events_;
  std::optional<EventsReader> held_out_events_;
};

}  // namespace

std::unique_ptr<ShardDecoder> make_hdf5_decoder(const ShardFiles& shard) {
  return std::make_unique<Hdf5Decoder>(shard);
}

}  // namespace ratesynth::store
