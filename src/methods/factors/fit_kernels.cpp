#include "methods/factors/fit_kernels.hpp"

#include <limits>
#include <numbers>

#include "methods/factors/tuning.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/factors/fit_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ratesynth::methods::factors::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, lane_block>;

/// Takes `Vectors` vectors of columns at a time from `column` on, and returns where it stopped.
template <int Vectors>
int64_t multiply_columns(const Product& product, int64_t column) {
  const Floats tag;
  const auto lanes = static_cast<int64_t>(hn::Lanes(tag));
  const int64_t columns = product.columns;
  const int64_t depth = product.depth;
  for (; column + Vectors * lanes <= columns; column += Vectors * lanes) {
    for (int64_t row = 0; row < product.rows; row += product_rows) {
      const float* left = product.left + row * depth;
      hn::Vec<Floats> sums[product_rows * Vectors];
#pragma GCC unroll 24
      for (int sum = 0; sum < product_rows * Vectors; ++sum)
        sums[sum] = hn::LoadU(tag, product.start + column + sum % Vectors * lanes);
      for (int64_t step = 0; step < depth; ++step) {
        const float* right = product.right + step * columns + column;
#pragma GCC unroll 24
        for (int sum = 0; sum < product_rows * Vectors; ++sum) {
          sums[sum] = hn::MulAdd(hn::Set(tag, left[sum / Vectors * depth + step]),
                                 hn::LoadU(tag, right + sum % Vectors * lanes), sums[sum]);
        }
      }
      float* const result = product.result + row * columns + column;
#pragma GCC unroll 24
      for (int sum = 0; sum < product_rows * Vectors; ++sum)
        hn::StoreU(sums[sum], tag, result + sum / Vectors * columns + sum % Vectors * lanes);
    }
  }
  return column;
}

void multiply_all(const Product& product) {
  // Only AVX-512 has the registers for three.
  multiply_columns<1>(product, HWY_TARGET == HWY_AVX3 ? multiply_columns<3>(product, 0) : 0);
}

// A float near `rounder` is a whole number, so adding a product to it rounds that product alone.
// With an odd last digit in both its factors, no product lies halfway.
void add_gradients(const GradientTerms& terms, int32_t* sums) {
  constexpr float rounder = 0x1.8p23F;
  constexpr int32_t last_digit = ~coarse_bits + 1;
  constexpr float most_coordinate = 3.99F;
  static_assert(batch_users * most_coordinate * gradient_unit < 0x1p22F);
  const Floats tag;
  const hn::RebindToSigned<Floats> integers;
  const auto odd_within = [&](hn::Vec<Floats> values, float limit) HWY_ATTR {
    // The smallest step keeps zero from becoming a subnormal number, which is slow.
    values = hn::Min(hn::Max(hn::Add(values, hn::Set(tag, 0x1p-30F)), hn::Set(tag, -limit)),
                     hn::Set(tag, limit));
    const auto bits = hn::And(hn::BitCast(integers, values), hn::Set(integers, -last_digit));
    return hn::BitCast(tag, hn::Or(bits, hn::Set(integers, last_digit)));
  };
  const auto add_whole = [&](hn::Vec<Floats> rounded, int32_t* sum) HWY_ATTR {
    const auto whole =
        hn::Sub(hn::BitCast(integers, rounded), hn::Set(integers, std::bit_cast<int32_t>(rounder)));
    hn::StoreU(hn::Add(hn::LoadU(integers, sum), whole), integers, sum);
  };

  const int64_t factors = terms.factor_count;
  const int64_t columns = terms.columns;
  const int64_t users = std::ssize(terms.user_vectors) / factors;
  const float scale = gradient_unit / terms.residual_limit;
  std::array<float, batch_users * most_factors> by_user;
  std::array<float, batch_users * most_factors> by_factor;
  for (int64_t place = 0; place < users * factors; place += hn::Lanes(tag)) {
    const auto bounded = odd_within(hn::LoadU(tag, &terms.user_vectors[place]), most_coordinate);
    hn::StoreU(hn::Mul(bounded, hn::Set(tag, scale)), tag, &by_user[place]);
  }
  for (int64_t user = 0; user < users; ++user) {
    for (int64_t factor = 0; factor < factors; ++factor)
      by_factor[factor * users + user] = by_user[user * factors + factor];
  }

  const auto odd_scale = hn::Set(tag, scale * (1 + 0x1p-11F));
  std::array<float, staggered(max_embeddings)> start;
  start.fill(rounder);
  for (int64_t column = 0; column < columns; column += hn::Lanes(tag)) {
    auto total = hn::Set(tag, rounder);
    for (int64_t user = 0; user < users; ++user) {
      float* const place = terms.residuals + user * columns + column;
      const auto residual = odd_within(hn::LoadU(tag, place), terms.residual_limit);
      hn::StoreU(residual, tag, place);
      total = hn::MulAdd(residual, odd_scale, total);
    }
    add_whole(total, sums + factors * columns + column);
  }
  multiply_all({start.data(), by_factor.data(), terms.residuals, terms.products, terms.factor_count,
                static_cast<int32_t>(users), terms.columns});
  for (int64_t place = 0; place < factors * columns; place += hn::Lanes(tag))
    add_whole(hn::LoadU(tag, terms.products + place), sums + place);
}

void take_step(AdamStep step, const float* gradients, float* moments,
               std::span<float> coordinates) {
  const Floats tag;
  const auto follow = [&](float* moment, float decay, hn::Vec<Floats> latest) HWY_ATTR {
    const auto before = hn::LoadU(tag, moment);
    const auto after = hn::Add(before, hn::Mul(hn::Set(tag, 1 - decay), hn::Sub(latest, before)));
    hn::StoreU(after, tag, moment);
    return after;
  };
  for (size_t place = 0; place < coordinates.size(); place += hn::Lanes(tag)) {
    const auto gradient = hn::LoadU(tag, gradients + place);
    const auto mean = follow(moments + place, adam_mean_decay, gradient);
    const auto square = follow(moments + coordinates.size() + place, adam_square_decay,
                               hn::Mul(gradient, gradient));
    const auto change = hn::Div(hn::Mul(hn::Set(tag, step.rate), mean),
                                hn::Sqrt(hn::Add(square, hn::Set(tag, 1e-8F))));
    const auto moved = hn::Sub(hn::LoadU(tag, &coordinates[place]), change);
    hn::StoreU(hn::Min(hn::Max(moved, hn::Set(tag, -step.limit)), hn::Set(tag, step.limit)), tag,
               &coordinates[place]);
  }
}

int64_t expect_counts(std::span<float> scores, float activity, int32_t head) {
  const Floats tag;
  const hn::RebindToSigned<Floats> integers;
  // A float's bits rise with its logarithm, which gives e^x to within 3%, as in the sampler.
  constexpr float bits_for_e = std::numbers::log2e_v<float> * (1 << 23);
  constexpr auto bits_of_unit = static_cast<float>(std::bit_cast<int32_t>(count_unit * 0.98F));
  constexpr auto most_bits =
      static_cast<float>(std::bit_cast<int32_t>(count_unit * max_expected_count));
  const auto start = hn::Set(tag, bits_of_unit + activity * bits_for_e);
  const auto unit = hn::Set(tag, count_unit);
  auto total = hn::Zero(integers);
  const auto expect = [&](size_t place, auto in_head) HWY_ATTR {
    const auto log =
        hn::Add(hn::Mul(hn::LoadU(tag, &scores[place]), hn::Set(tag, bits_for_e)), start);
    auto bits =
        hn::NearestInt(hn::Min(hn::Max(log, hn::Set(tag, 0x1p29F)), hn::Set(tag, most_bits)));
    if constexpr (!std::is_same_v<decltype(in_head), bool>) {
      // Likewise, subtracting bits divides.
      const auto odds_and_one = hn::BitCast(integers, hn::Add(hn::BitCast(tag, bits), unit));
      bits = hn::IfThenElse(
          in_head, hn::Sub(bits, hn::Sub(odds_and_one, hn::BitCast(integers, unit))), bits);
    }
    const auto units = hn::NearestInt(hn::BitCast(tag, bits));
    total = hn::Add(total, units);
    hn::StoreU(hn::And(hn::ConvertTo(tag, units),
                       hn::BitCast(tag, hn::Set(integers, static_cast<int32_t>(coarse_bits)))),
               tag, &scores[place]);
  };
  size_t place = 0;
  for (; place + hn::Lanes(tag) <= static_cast<size_t>(head); place += hn::Lanes(tag))
    expect(place, hn::FirstN(integers, lane_block));
  if (place < static_cast<size_t>(head)) {
    expect(place, hn::FirstN(integers, head - place));
    place += hn::Lanes(tag);
  }
  for (; place < scores.size(); place += hn::Lanes(tag)) expect(place, false);
  return static_cast<uint32_t>(hn::GetLane(hn::SumOfLanes(integers, total)));
}

int32_t place_of_highest(std::span<float> values, const float* noise, float weight) {
  const Floats tag;
  auto highest = hn::Set(tag, std::numeric_limits<float>::lowest());
  for (size_t place = 0; place < values.size(); place += hn::Lanes(tag)) {
    const auto value = hn::Add(hn::LoadU(tag, &values[place]),
                               hn::Mul(hn::LoadU(tag, noise + place), hn::Set(tag, weight)));
    hn::StoreU(value, tag, &values[place]);
    highest = hn::Max(highest, value);
  }
  highest = hn::MaxOfLanes(tag, highest);
  for (size_t place = 0; place < values.size(); place += hn::Lanes(tag)) {
    const intptr_t lane = hn::FindFirstTrue(tag, hn::Eq(hn::LoadU(tag, &values[place]), highest));
    if (lane >= 0) return static_cast<int32_t>(place + lane);
  }
  return 0;
}

void add_squares(std::span<const float> rows, int32_t width, double scale, int64_t* sums) {
  constexpr double rounder = 0x1.8p52;
  constexpr size_t rows_in_cache = 64;
  const hn::CappedTag<double, lane_block> tag;
  const hn::RebindToSigned<decltype(tag)> integers;
  std::array<double, rows_in_cache * most_factors> wide;
  for (size_t first = 0; first < rows.size(); first += rows_in_cache * width) {
    const size_t count = std::min(rows_in_cache * width, rows.size() - first);
    std::copy_n(&rows[first], count, wide.begin());
    for (int32_t row = 0; row < width; ++row) {
      for (int32_t column = 0; column <= row; column += hn::Lanes(tag)) {
        int64_t* const place = sums + row * width + column;
        auto sum = hn::LoadU(integers, place);
        for (size_t start = 0; start < count; start += width) {
          const auto product =
              hn::Mul(hn::Set(tag, wide[start + row]), hn::LoadU(tag, &wide[start + column]));
          // The scale is a power of two, so fusing changes nothing.
          const auto rounded = hn::MulAdd(product, hn::Set(tag, scale), hn::Set(tag, rounder));
          sum = hn::Add(sum, hn::Sub(hn::BitCast(integers, rounded),
                                     hn::Set(integers, std::bit_cast<int64_t>(rounder))));
        }
        hn::StoreU(sum, integers, place);
      }
    }
  }
}

void eliminate(std::span<float> rows, int32_t width, const float* steps) {
  // Each step of a row waits for the last, so several rows take turns.
  const size_t together = size_t{32} * width;
  const Floats tag;
  for (size_t first = 0; first < rows.size(); first += together) {
    for (int32_t column = 0; column < width; ++column) {
      for (size_t row = first; row < std::min(first + together, rows.size()); row += width) {
        const auto along = hn::Set(tag, rows[row + column]);
        for (int32_t place = column - column % lane_block; place < width; place += hn::Lanes(tag)) {
          const auto step = hn::Mul(along, hn::LoadU(tag, steps + column * width + place));
          hn::StoreU(hn::Sub(hn::LoadU(tag, &rows[row + place]), step), tag, &rows[row + place]);
        }
      }
    }
  }
}

void sum_rows(const Interactions& lists, int64_t list, const float* table, std::span<float> sum) {
  // In runs, or the sum over a popular item's users would outgrow its terms.
  constexpr size_t run_rows = 1024;
  const std::span rows = lists.row(list);
  const int64_t ahead = std::min<int64_t>(32, lists.size() - lists.offsets[list + 1]);
  const Floats tag;
  for (size_t factor = 0; factor < sum.size(); factor += hn::Lanes(tag)) {
    auto total = hn::Zero(tag);
    for (size_t first = 0; first < rows.size(); first += run_rows) {
      auto run = hn::Zero(tag);
      for (const int32_t& row : rows.subspan(first, std::min(run_rows, rows.size() - first))) {
        __builtin_prefetch(table + (&row)[ahead] * sum.size() + factor, 0, 2);
        run = hn::Add(run, hn::LoadU(tag, table + row * sum.size() + factor));
      }
      total = hn::Add(total, run);
    }
    hn::StoreU(total, tag, &sum[factor]);
  }
}

}  // namespace ratesynth::methods::factors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratesynth::methods::factors {

HWY_EXPORT(multiply_all);
HWY_EXPORT(take_step);
HWY_EXPORT(add_gradients);
HWY_EXPORT(expect_counts);
HWY_EXPORT(place_of_highest);
HWY_EXPORT(add_squares);
HWY_EXPORT(eliminate);
HWY_EXPORT(sum_rows);

void multiply(const Product& product) { HWY_DYNAMIC_DISPATCH(multiply_all)(product); }

void add_gradients(const GradientTerms& terms, int32_t* sums) {
  HWY_DYNAMIC_DISPATCH(add_gradients)(terms, sums);
}

void take_step(AdamStep step, const float* gradients, float* moments,
               std::span<float> coordinates) {
  HWY_DYNAMIC_DISPATCH(take_step)(step, gradients, moments, coordinates);
}

int64_t expect_counts(std::span<float> scores, float activity, int32_t head) {
  return HWY_DYNAMIC_DISPATCH(expect_counts)(scores, activity, head);
}

int32_t place_of_highest(std::span<float> values, const float* noise, float weight) {
  return HWY_DYNAMIC_DISPATCH(place_of_highest)(values, noise, weight);
}

void add_squares(std::span<const float> rows, int32_t width, double scale, int64_t* sums) {
  HWY_DYNAMIC_DISPATCH(add_squares)(rows, width, scale, sums);
}

void eliminate(std::span<float> rows, int32_t width, const float* steps) {
  HWY_DYNAMIC_DISPATCH(eliminate)(rows, width, steps);
}

void sum_rows(const Interactions& lists, int64_t list, const float* table, std::span<float> sum) {
  HWY_DYNAMIC_DISPATCH(sum_rows)(lists, list, table, sum);
}

}  // namespace ratesynth::methods::factors
#endif
