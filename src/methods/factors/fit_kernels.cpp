#include "methods/factors/fit_kernels.hpp"

#include <limits>
#include <numbers>

#include "ratesynth/methods/factor_format.hpp"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/factors/fit_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ratesynth::methods::factors::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, lane_block>;

void multiply(const Product& product) {
  const Floats tag;
  const int64_t columns = product.columns;
  const int64_t depth = product.depth;
  for (int64_t column = 0; column < columns; column += hn::Lanes(tag)) {
    for (int64_t row = 0; row < product.rows; row += product_rows) {
      const float* left = product.left + row * depth;
      hn::Vec<Floats> sums[product_rows];
      for (auto& sum : sums) sum = hn::LoadU(tag, product.start + column);
      for (int64_t step = 0; step < depth; ++step) {
        const auto right = hn::LoadU(tag, product.right + step * columns + column);
        for (int line = 0; line < product_rows; ++line) {
          sums[line] = hn::Add(sums[line], hn::Mul(hn::Set(tag, left[line * depth + step]), right));
        }
      }
      for (int line = 0; line < product_rows; ++line) {
        hn::StoreU(sums[line], tag, product.result + (row + line) * columns + column);
      }
    }
  }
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

// Good to 2e-4, which is far below the noise of the data.
HWY_INLINE hn::Vec<Floats> rough_exp(hn::Vec<Floats> x) {
  const Floats tag;
  const hn::RebindToSigned<Floats> integers;
  x = hn::Min(hn::Max(x, hn::Set(tag, -40)), hn::Set(tag, 40));
  const auto biased =
      hn::Add(hn::Mul(x, hn::Set(tag, std::numbers::log2e_v<float>)), hn::Set(tag, 127));
  const auto exponent = hn::ConvertTo(integers, biased);
  const auto fraction = hn::Sub(biased, hn::ConvertTo(tag, exponent));
  auto power = hn::Set(tag, 0.0781F);
  for (const float term : {0.2262F, 0.6957F, 1.0F}) {
    power = hn::Add(hn::Mul(power, fraction), hn::Set(tag, term));
  }
  return hn::Mul(power, hn::BitCast(tag, hn::ShiftLeft<23>(exponent)));
}

int64_t expect_counts(std::span<float> scores, float activity, int32_t head) {
  const Floats tag;
  const hn::RebindToSigned<Floats> integers;
  // In two halves, since the whole would overflow a lane.
  auto high = hn::Zero(integers);
  auto low = hn::Zero(integers);
  const auto lanes = hn::Iota(integers, 0);
  for (size_t embedding = 0; embedding < scores.size(); embedding += hn::Lanes(tag)) {
    auto count = rough_exp(hn::Add(hn::LoadU(tag, &scores[embedding]), hn::Set(tag, activity)));
    if (const int32_t head_left = head - static_cast<int32_t>(embedding); head_left > 0) {
      const auto in_head = hn::RebindMask(tag, hn::Lt(lanes, hn::Set(integers, head_left)));
      count = hn::IfThenElse(in_head, hn::Div(count, hn::Add(count, hn::Set(tag, 1))), count);
    }
    count = hn::Min(count, hn::Set(tag, max_expected_count));
    const auto units = hn::ConvertTo(
        integers, hn::Add(hn::Mul(count, hn::Set(tag, count_unit)), hn::Set(tag, 0.5F)));
    high = hn::Add(high, hn::ShiftRight<16>(units));
    low = hn::Add(low, hn::And(units, hn::Set(integers, 0xFFFF)));
    hn::StoreU(hn::ConvertTo(tag, units), tag, &scores[embedding]);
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

void add_to_items(std::span<const int64_t> vector, std::span<const int32_t> items,
                  int32_t first_item, int64_t* table) {
  const hn::CappedTag<int64_t, usual_factors> tag;
  for (size_t first = 0; first < vector.size(); first += usual_factors) {
    for (const int32_t item : items) {
      int64_t* sums = table + (item - first_item) * vector.size() + first;
      for (size_t factor = 0; factor < usual_factors; factor += hn::Lanes(tag)) {
        hn::StoreU(hn::Add(hn::LoadU(tag, sums + factor), hn::LoadU(tag, &vector[first + factor])),
                   tag, sums + factor);
      }
    }
  }
}

void add_from_items(std::span<float> vector, std::span<const int32_t> items, int32_t first_item,
                    const float* table) {
  const Floats tag;
  for (size_t factor = 0; factor < vector.size(); factor += hn::Lanes(tag)) {
    auto sum = hn::LoadU(tag, &vector[factor]);
    for (const int32_t item : items) {
      sum = hn::Add(sum, hn::LoadU(tag, table + (item - first_item) * vector.size() + factor));
    }
    hn::StoreU(sum, tag, &vector[factor]);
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
HWY_EXPORT(add_to_items);
HWY_EXPORT(add_from_items);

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

void add_to_items(std::span<const int64_t> vector, std::span<const int32_t> items,
                  int32_t first_item, int64_t* table) {
  HWY_DYNAMIC_DISPATCH(add_to_items)(vector, items, first_item, table);
}

void add_from_items(std::span<float> vector, std::span<const int32_t> items, int32_t first_item,
                    const float* table) {
  HWY_DYNAMIC_DISPATCH(add_from_items)(vector, items, first_item, table);
}

}  // namespace ratesynth::methods::factors
#endif
