#include "judge/rounding/sum_bounds.hpp"

#include <vector>

#include "core/arithmetic.hpp"

namespace samebits::judging {
namespace {

/// The bounds allow for any number of lanes that divides this, which is 3 times 64.
constexpr int kLanes = 192;

/// The standard deviation of a sum's error is at most about u / 2 times the root sum of squares of
/// its partial sums, so this is some seven deviations. A shuffled order exceeds it once in 10^9.
constexpr Wide kDeviations = 3.5;

/// Holds `Totals` while they are being counted: in a scaled unit, and with the path still squared.
struct Running {
  double nonzero = 0;
  double sum = 0;
  double magnitude = 0;
  double squares = 0;
  double peak = 0;
  double reach = 0;
  double path = 0;
};

/// Neighbouring lanes of data with a period can have large totals that cancel only at the end.
void allow_for_lanes(const std::array<double, kLanes>& lanes, std::int64_t length,
                     Running& totals) {
  for (const int count : {2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 192}) {
    if (count > length / 2) break;
    double squares = 0;
    for (int lane = 0; lane < count; ++lane) {
      double total = 0;
      for (int i = lane; i < std::min<std::int64_t>(kLanes, length); i += count) total += lanes[i];
      squares += total * total;
      totals.reach = std::max(totals.reach, std::abs(total));
    }
    totals.path = std::max(totals.path, squares * (static_cast<double>(length) / count / 3 + 1));
  }
}

template <class Float>
Wide welford(const Series& x, Wide scale) {
  Float mean = 0;
  Float squares = 0;
  std::int64_t count = 0;
  x.for_each([&, inverse = 1 / scale](Wide term) {
    const auto value = static_cast<Float>(term * inverse);
    const Float deviation = value - mean;
    mean += deviation / static_cast<Float>(++count);
    squares += deviation * (value - mean);
  });
  return squares * scale * scale;
}

}  // namespace

Totals totals_of(const Series& terms) {
  double largest = 0;
  bool finite = true;
  terms.for_each_scaled([&](double term) {
    finite = finite && std::isfinite(term);
    if (std::isfinite(term)) largest = std::max(largest, std::abs(term));
  });
  const auto scale = static_cast<double>(std::min<Wide>(1 / unit_for(largest), 0x1p1000));

  Running totals;
  std::array<double, kLanes> lanes;
  std::fill_n(lanes.begin(), std::min<std::int64_t>(kLanes, terms.length()), 0);
  int lane = -1;
  terms.for_each_scaled([&](double term) {
    lane = lane + 1 == kLanes ? 0 : lane + 1;
    if (term == 0 || !std::isfinite(term)) return;
    term *= scale;
    totals.nonzero += 1;
    totals.sum += term;
    totals.magnitude += std::abs(term);
    totals.squares += term * term;
    totals.peak = std::max(totals.peak, std::abs(totals.sum));
    totals.path += totals.sum * totals.sum;
    lanes[lane] += term;
  });
  // The partial sums of any other order are modelled as a ramp to the total and a random walk about
  // it. A ramp's mean square is a third of the square of its end.
  totals.path =
      std::max(totals.path, totals.nonzero * (totals.squares + totals.peak * totals.peak / 3));
  totals.reach = totals.peak + std::sqrt(totals.squares);
  allow_for_lanes(lanes, terms.length(), totals);
  const Wide unit = terms.unit() / scale;
  // Our own additions round too, which must not narrow a rigorous bound.
  return {.nonzero = totals.nonzero,
          .sum = totals.sum * unit,
          .magnitude = totals.magnitude * (1 + totals.nonzero * 0x1p-52) * unit,
          .squares = totals.squares * unit * unit,
          .largest = largest * terms.unit(),
          .peak = totals.peak * unit,
          .reach = std::min(totals.reach, totals.magnitude) * unit,
          .path = std::sqrt(totals.path) * unit,
          .finite = finite};
}

Wide noise_of(const Totals& totals, const Grid& accumulator) {
  return kDeviations * accumulator.unit() * totals.path;
}

// A partial sum is a multiple of its last place, so adding a term loses just what rounding the term
// to that place would. Those losses do not depend on the order, and need not cancel.
Bounds bounds_of_adding(const Series& terms, const Totals& totals, const Grid& accumulator) {
  if (totals.magnitude == 0) return {};
  constexpr int kBinades = 4;
  const Wide last_place = 2 * accumulator.unit();
  // `reach` is an estimate, so one within 5% below a power of two counts as reaching it.
  const Wide top = binade_of(totals.reach * 1.05) * last_place;
  const Wide quantum = binade_of(totals.magnitude) * last_place;
  const auto loss = [](double places) {
    const double shift = std::copysign(0x1p52, places);
    return std::abs(places) < 0x1p52 ? places - (places + shift - shift) : 0;
  };
  const auto top_in_quanta = static_cast<double>(top / quantum);
  std::array<double, kBinades> drifts = {};
  std::array<double, kBinades> lows = {};
  std::array<double, kBinades> highs = {};
  bool exact = true;
  // Which way a tie goes depends on the total, and on a ramp all of them can go the same way.
  float in_order = 0;
  double total = 0;
  double strayed = 0;
  terms.for_each_scaled([&, per_top = terms.unit() / top](double term) {
    if (!std::isfinite(term)) return;
    const auto places = static_cast<double>(term * per_top);
    exact = exact && loss(places * top_in_quanta) == 0 && (term == 0 || std::abs(places) >= 0.5);
    in_order += static_cast<float>(places);
    total += places;
    strayed = std::max(strayed, std::abs(in_order - total));
    for (int binade = 0; binade < kBinades; ++binade) {
      drifts[binade] += loss(places * (1 << binade)) / (1 << binade);
      lows[binade] = std::min(lows[binade], drifts[binade]);
      highs[binade] = std::max(highs[binade], drifts[binade]);
    }
  });
  // The total may enter a binade at any term, so the losses there are those of any stretch.
  double drift = 0;
  for (int binade = 0; binade < kBinades; ++binade)
    drift = std::max(drift, highs[binade] - lows[binade]);
  if (exact) return {};
  // This is the classical bound (n - 1) u sum |x|, which holds for every order.
  const Wide rigorous = (totals.nonzero - 1) * accumulator.unit() * totals.magnitude;
  // One term that is too long for the accumulator still rounds.
  const Wide least = accumulator.unit() * totals.magnitude;
  const Wide realistic = std::max(noise_of(totals, accumulator) + drift * top,
                                  accumulator.digits == 24 ? 1.01 * strayed * top : 0);
  return {std::max(std::min(realistic, rigorous), least), std::max(rigorous, least)};
}

Wide drift_of_repeats(const Series& terms, const Totals& totals, const Grid& accumulator) {
  constexpr std::int64_t kSample = 128;
  const std::int64_t count = std::min(kSample, terms.length());
  std::vector<double> sample(count);
  const std::int64_t gap = terms.length() / std::max<std::int64_t>(count, 1);
  for (std::int64_t i = 0; i < count; ++i) terms.fill(sampled_place(i, gap), {&sample[i], 1});
  std::erase_if(sample, [](double term) { return !std::isfinite(term) || term == 0; });
  std::sort(sample.begin(), sample.end());
  Wide pairs = 0;
  for (std::size_t i = 1, run = 0; i < sample.size(); ++i) {
    run = sample[i] == sample[i - 1] ? run + 1 : 0;
    pairs += 2 * run;
  }
  // Each distinct value loses one amount, up to half a last place, every time. The root of the
  // share of equal pairs says how far those losses line up. The 1.5 and the cap of 0.7 are chosen,
  // not derived.
  const Wide alike = pairs == 0 ? 0 : std::min<Wide>(1.5 * std::sqrt(pairs) / sample.size(), 0.7);
  return alike * totals.nonzero * accumulator.unit() * totals.reach;
}

Bounds bounds_of_deviations(const Series& x, Wide mean, const Grid& accumulator,
                            const Grid& stored) {
  const auto count = static_cast<Wide>(x.length());
  const Wide unit = accumulator.unit();
  const Totals of_x = totals_of(x);
  if (!of_x.finite || of_x.largest == 0) return {};
  const Series deviations = x.map([=](Wide value) { return value - mean; });
  const Series squares = deviations.map([](Wide value) { return value * value; });
  const Totals of_squares = totals_of(squares);
  const Wide total = of_squares.sum;

  // Their mean is not quite ours, so their squares need not add exactly where ours do.
  Bounds bounds{std::max(bounds_of_adding(squares, of_squares, accumulator).realistic,
                         noise_of(of_squares, accumulator)) +
                    drift_of_repeats(squares, of_squares, accumulator),
                2 * count * unit * total};
  // A deviation's rounding counts twice in its square, and the square rounds too. 4 u covers those
  // 3 u.
  bounds += 4 * unit * total;
  // A mean that is off adds its square for each term. A running mean also meets the deviations.
  const Wide off =
      bounds_of_adding(x, of_x, accumulator).realistic / count + 3 * unit * std::abs(mean);
  const Wide worst_off = (count + 3) * unit * of_x.largest + 2 * stored.unit() * std::abs(mean);
  bounds.realistic += count * off * off + 2 * (std::abs(mean) + std::sqrt(total / count)) *
                                              noise_of(totals_of(deviations), accumulator);
  bounds.rigorous += count * worst_off * worst_off + 4 * worst_off * std::sqrt(count * total);
  if (accumulator.digits >= 24) {
    const Wide scale = binade_of(of_x.largest);
    bounds.realistic += 2 * std::abs((accumulator.digits == 24 ? welford<float>(x, scale)
                                                               : welford<double>(x, scale)) -
                                     total);
  }
  if (stored.digits >= accumulator.digits) return bounds;

  const auto keep = [format = stored.unbounded()](Wide value) -> Wide {
    return format.round(static_cast<double>(value));
  };
  Wide strayed = 0;
  for (const Wide kept_mean : {keep(mean), keep(keep(mean * count) / count)}) {
    Wide kept = 0;
    x.for_each(
        [&](Wide value) { kept += keep(keep(value - kept_mean) * keep(value - kept_mean)); });
    strayed = std::max(strayed, std::abs(kept - total));
  }
  return bounds += {strayed, strayed + 4 * stored.unit() * total};
}

}  // namespace samebits::judging
