#include "methods/factors/fit_kernels.hpp"

#include <limits>
#include <numbers>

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

void multiply(const Product& product) {
  // Only AVX-512 has the registers for three.
  multiply_columns<1>(product, HWY_TARGET == HWY_AVX3 ? multiply_columns<3>(product, 0) : 0);
}

void add_gradients(std::span<const double> user_vectors, int32_t factor_count,
                   const float* residuals, int32_t columns, double* sums) {
  const hn::CappedTag<double, lane_block> tag;
  const hn::Rebind<float, decltype(tag)> narrow;
  for (int64_t column = 0; column < columns; column += hn::Lanes(tag)) {
    const auto add_to = [&](int64_t row, hn::Vec<decltype(tag)> part) {
      double* place = sums + row * columns + column;
      hn::StoreU(hn::Add(hn::LoadU(tag, place), part), tag, place);
    };
    for (int32_t first = 0; first < factor_count; first += usual_factors) {
      hn::Vec<decltype(tag)> parts[usual_factors];
#pragma GCC unroll 16
      for (auto& part : parts) part = hn::Zero(tag);
      auto total = hn::Zero(tag);
      for (int64_t user = 0; user * factor_count < std::ssize(user_vectors); ++user) {
        const auto residual =
            hn::PromoteTo(tag, hn::LoadU(narrow, residuals + user * columns + column));
        const double* user_vector = &user_vectors[user * factor_count + first];
#pragma GCC unroll 16
        for (int factor = 0; factor < usual_factors; ++factor) {
          // Fusing changes nothing where nothing is rounded.
          parts[factor] = hn::MulAdd(hn::Set(tag, user_vector[factor]), residual, parts[factor]);
        }
        total = hn::Add(total, residual);
      }
#pragma GCC unroll 16
      for (int factor = 0; factor < usual_factors; ++factor) add_to(first + factor, parts[factor]);
      if (first == 0) add_to(factor_count, total);
    }
  }
}

int64_t expect_counts(std::span<float> scores, float activity, int32_t head) {
  const Floats tag;
  const hn::RebindToSigned<Floats> integers;
  // A float's bits rise with its logarithm, which gives e^x to within 3%, as in the sampler.
  constexpr float bits_for_e = std::numbers::log2e_v<float> * (1 << 23);
  constexpr auto bits_of_unit = static_cast<float>(std::bit_cast<int32_t>(count_unit * 0.98F));
  // In two halves, since the whole would overflow a lane.
  auto high = hn::Zero(integers);
  auto low = hn::Zero(integers);
  const auto lanes = hn::Iota(integers, 0);
  for (size_t embedding = 0; embedding < scores.size(); embedding += hn::Lanes(tag)) {
    auto score = hn::Add(hn::LoadU(tag, &scores[embedding]), hn::Set(tag, activity));
    score = hn::Min(hn::Max(score, hn::Set(tag, -40)), hn::Set(tag, 40));
    auto count = hn::BitCast(tag, hn::NearestInt(hn::Add(hn::Mul(score, hn::Set(tag, bits_for_e)),
                                                         hn::Set(tag, bits_of_unit))));
    if (const int32_t head_left = head - static_cast<int32_t>(embedding); head_left > 0) {
      const auto in_head = hn::RebindMask(tag, hn::Lt(lanes, hn::Set(integers, head_left)));
      const auto odds_and_one = hn::MulAdd(count, hn::Set(tag, 1 / count_unit), hn::Set(tag, 1));
      count = hn::IfThenElse(in_head, hn::Div(count, odds_and_one), count);
    }
    count = hn::Min(count, hn::Set(tag, max_expected_count * count_unit));
    const auto units = hn::NearestInt(count);
    high = hn::Add(high, hn::ShiftRight<16>(units));
    low = hn::Add(low, hn::And(units, hn::Set(integers, 0xFFFF)));
    hn::StoreU(hn::And(hn::ConvertTo(tag, units),
                       hn::BitCast(tag, hn::Set(integers, static_cast<int32_t>(coarse_bits)))),
               tag, &scores[embedding]);
  }
  return int64_t{hn::GetLane(hn::SumOfLanes(integers, high))} * 0x10000 +
         hn::GetLane(hn::SumOfLanes(integers, low));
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

void sum_rows(std::span<const int32_t> rows, const float* table, std::span<float> sum) {
  // In runs, or the sum over a popular item's users would outgrow its terms.
  constexpr size_t run_rows = 1024;
  const Floats tag;
  for (size_t factor = 0; factor < sum.size(); factor += hn::Lanes(tag)) {
    auto total = hn::Zero(tag);
    for (size_t first = 0; first < rows.size(); first += run_rows) {
      auto run = hn::Zero(tag);
      for (const int32_t row : rows.subspan(first, std::min(run_rows, rows.size() - first)))
        run = hn::Add(run, hn::LoadU(tag, table + row * sum.size() + factor));
      total = hn::Add(total, run);
    }
    hn::StoreU(total, tag, &sum[factor]);
  }
}

}  // namespace ratesynth::methods::factors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratesynth::methods::factors {

HWY_EXPORT(multiply);
HWY_EXPORT(add_gradients);
HWY_EXPORT(expect_counts);
HWY_EXPORT(place_of_highest);
HWY_EXPORT(sum_rows);

void multiply(const Product& product) { HWY_DYNAMIC_DISPATCH(multiply)(product); }

void add_gradients(std::span<const double> user_vectors, int32_t factor_count,
                   const float* residuals, int32_t columns, double* sums) {
  HWY_DYNAMIC_DISPATCH(add_gradients)(user_vectors, factor_count, residuals, columns, sums);
}

int64_t expect_counts(std::span<float> scores, float activity, int32_t head) {
  return HWY_DYNAMIC_DISPATCH(expect_counts)(scores, activity, head);
}

int32_t place_of_highest(std::span<float> values, const float* noise, float weight) {
  return HWY_DYNAMIC_DISPATCH(place_of_highest)(values, noise, weight);
}

void sum_rows(std::span<const int32_t> rows, const float* table, std::span<float> sum) {
  HWY_DYNAMIC_DISPATCH(sum_rows)(rows, table, sum);
}

}  // namespace ratesynth::methods::factors
#endif
