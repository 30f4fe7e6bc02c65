#include <fmt/format.h>

#include <functional>

#include "input/reading_steps.hpp"
#include "input/times.hpp"
#include "ratesynth/core/errors.hpp"

namespace ratesynth::input {
namespace {

/// Adds a dataset's users, block by block.
class NumberedRowAdder {
 public:
  NumberedRowAdder(const NumberedRows& source, const Timeline& timeline, ParsedRows& parsed)
      : source_(source), timeline_(timeline), parsed_(parsed), user_number_(source.first_user) {}

  /// `Block` is `Interactions` or `Events`.
  template <class Block>
  void operator()(const Block& block) {
    for (int64_t user = 0; user < block.users(); ++user) {
      const uint32_t user_code = parsed_.users.code_of(std::to_string(user_number_++));
      for (int64_t at = block.offsets[user]; at < block.offsets[user + 1]; ++at) {
        std::optional<double> rating;
        if (!block.ratings().empty()) rating = block.ratings()[at];
        parsed_.add(user_code, item_code(block.items[at]), rating, time_at(block, at));
      }
    }
  }

 private:
  uint32_t item_code(int32_t item) {
    // A grown catalogue can have far more items than the dataset has rows.
    constexpr int32_t most_remembered = 1 << 24;
    if (item >= most_remembered) return parsed_.items.code_of(source_.item_id(item));
    constexpr uint32_t unseen = ~0U;
    if (item >= std::ssize(item_codes_)) item_codes_.resize(size_t{1} + item, unseen);
    uint32_t& code = item_codes_[item];
    if (code == unseen) code = parsed_.items.code_of(source_.item_id(item));
    return code;
  }
  static int64_t time_at(const Interactions&, int64_t) { return 0; }
  int64_t time_at(const Events& events, int64_t at) const {
    if (!timeline_.times) return 0;
    if (events.times().empty()) {
      throw Error(fmt::format("{}: {} needs times, but this dataset has none", source_.name,
                              option("keep_times")));
    }
    const int64_t time = time_from_count(events.times()[at], second_ns);
    if (time == no_time) throw Error(source_.name + ": a time lies outside the years 1678 to 2261");
    return time;
  }

  const NumberedRows& source_;
  Timeline timeline_;
  ParsedRows& parsed_;
  int64_t user_number_;
  std::vector<uint32_t> item_codes_;
};

}  // namespace

ReadResult adopt_rows(Collective& ranks, const NumberedRows& source, const ReadOptions& options) {
  // These ratings are floats already, so the threshold must be rounded as they were.
  ReadOptions rounded = options;
  if (options.threshold) rounded.threshold = static_cast<float>(*options.threshold);
  ParsedRows parsed(rounded);
  agree(ranks, [&] {
    NumberedRowAdder add(source, options.timeline, parsed);
    if (!options.timeline.order) return source.read(std::ref(add));
    if (!source.read_events) {
      throw Error(fmt::format("{}: {} needs events in order, but this dataset has none",
                              source.name, order_option(options.timeline)));
    }
    source.read_events(std::ref(add));
  });
  ReadResult result = build_reference(ranks, parsed, options, source.name);
  result.summary.first_file.form = source.name + ": a generated dataset";
  return result;
}

}  // namespace ratesynth::input
