#include "judge/diff/comparison.hpp"

#include <cstring>
#include <numeric>

#include "core/text.hpp"
#include "core/thread_pool.hpp"
#include "judge/diff/screen.hpp"

namespace samebits::judging {
namespace {

constexpr std::size_t kNotFiniteKept = 3;

void add_marks(FailureMap& map, std::int64_t first, const std::uint8_t* marks) {
  std::int64_t row = first / map.columns;
  std::int64_t column = first % map.columns;
  std::int64_t cell = column / map.column_step;
  std::vector<std::int64_t>* cells = &map.failed[row / map.row_step];
  for (std::int64_t done = 0; done < kScreenBlock;) {
    const std::int64_t count =
        std::min(kScreenBlock - done, std::min((cell + 1) * map.column_step, map.columns) - column);
    (*cells)[cell++] += std::accumulate(marks + done, marks + done + count, std::uint16_t{0},
                                        std::plus<std::uint16_t>());
    done += count;
    if ((column += count) < map.columns || done == kScreenBlock) continue;
    column = cell = 0;
    cells = &map.failed[++row / map.row_step];
  }
}

/// Rounds to the nearest number of a storage type. The spacing goes on past its largest, since most
/// have no infinity to round to.
std::int64_t steps_from_zero(double x, DType type) {
  if (!std::isfinite(x)) return 0;
  const Grid grid = Grid::of(type);
  const double step = grid.ulp(x);
  const std::int64_t binades = std::ilogb(step) - std::ilogb(grid.least());
  return (x < 0 ? -1 : 1) * (binades << (grid.digits - 1)) + std::llrint(x / step);
}

/// The default is that of torch.testing.assert_close, which allows nothing for integers and storage
/// types.
Tolerance default_tolerance(const std::optional<DType>& type) {
  if (type == DType::float16) return {1e-3, 1e-5};
  if (type == DType::bfloat16) return {1.6e-2, 1e-5};
  if (type == DType::float32) return {1.3e-6, 1e-5};
  if (type == DType::float64) return {1e-7, 1e-7};
  return {};
}

double checked_tolerance(std::string_view name, double value) {
  if (!std::isfinite(value) || value < 0)
    throw ValueError(concat(name, " must be finite and not negative, got ", format_number(value)));
  return std::abs(value);
}

}  // namespace

void DiffTally::merge(const DiffTally& later) {
  differing += later.differing;
  above += later.above;
  below += later.below;
  nans += later.nans;
  infinities += later.infinities;
  other_zeros += later.other_zeros;
  beyond_tolerance += later.beyond_tolerance;
  for (std::size_t part = 0; part < moments.size(); ++part)
    moments[part].merge(later.moments[part]);
  squares += later.squares;
  balance += later.balance;
  max_rel = std::max(max_rel, later.max_rel);
  max_ulp = std::max(max_ulp, later.max_ulp);
  std::transform(beyond.begin(), beyond.end(), later.beyond.begin(), beyond.begin(), std::plus());
  for (const auto& place : later.largest.places()) largest.offer(place.rank, place.result);
  not_finite.insert(not_finite.end(), later.not_finite.begin(), later.not_finite.end());
  not_finite.resize(std::min(not_finite.size(), kNotFiniteKept));
  for (std::size_t row = 0; row < map.failed.size(); ++row) {
    std::vector<std::int64_t>& cells = map.failed[row];
    std::transform(cells.begin(), cells.end(), later.map.failed[row].begin(), cells.begin(),
                   std::plus());
  }
}

Comparison::Comparison(const View& a, const View& b, const DiffOptions& options)
    : a_(packed(a)),
      b_(packed(b)),
      options_(options),
      parts_(std::max(parts_of(a.dtype()), parts_of(b.dtype()))) {
  if (a.shape() != b.shape())
    throw ValueError(concat("expected arrays of one shape, got ", a.shape(), " and ", b.shape()));
  if (!is_floating(a.dtype())) options_.printed_a.reset();
  if (!is_floating(b.dtype())) options_.printed_b.reset();
  for (const DType type : {a.dtype(), b.dtype()}) {
    if (is_floating(type) && (!coarser_ || Grid::of(type).digits < Grid::of(*coarser_).digits))
      coarser_ = part_dtype(type);
  }
  if (coarser_ && !is_storage(*coarser_)) coarser_type_ = real_type(*coarser_);
  const Tolerance usual = default_tolerance(coarser_);
  tolerance_ = {checked_tolerance("rtol", options.rtol.value_or(usual.relative)),
                checked_tolerance("atol", options.atol.value_or(usual.absolute))};
  kernels_ = visit_isa(isa_of(Device()), [&]<Isa kIsa>() {
    return screen_for<kIsa>(screens() ? a.dtype() : DType::float64);
  });
}

Wide Comparison::slack(Wide x, Wide y) const {
  const double of_a = printed_radius(options_.printed_a, static_cast<double>(x));
  const double of_b = printed_radius(options_.printed_b, static_cast<double>(y));
  // Two prints at one precision differ only if their values do.
  if (of_a == of_b) return of_a;
  const Tensor& printed = of_a > of_b ? a_ : b_;
  return of_a + of_b +
         std::min(Grid::of(printed.dtype()).ulp(static_cast<double>(x)) / 2, std::max(of_a, of_b));
}

bool Comparison::differs(std::int64_t index) const {
  for (int part = 0; part < parts_; ++part) {
    if (const auto [x, y] = values(index, part); are_apart(x, y)) return true;
  }
  return false;
}

/// Rises by one from each number to the next, modulo 2^64.
template <class Real>
std::uint64_t Comparison::ordinal(Real x) const {
  if (coarser_ && is_storage(*coarser_))
    return static_cast<std::uint64_t>(steps_from_zero(static_cast<double>(x), *coarser_));
  const std::uint64_t magnitude =
      coarser_ ? sb_from_double(static_cast<double>(std::abs(x)), coarser_type_)
               : static_cast<std::uint64_t>(std::abs(x));
  return x < 0 ? 0 - magnitude : magnitude;
}

template <class Real>
bool Comparison::is_beyond_tolerance(std::int64_t index, Real gap, Real magnitude) const {
  if (is_printed()) {
    // Only what the rounding of the text cannot explain is held against the tolerance.
    Wide square = 0;
    for (int part = 0; part < parts_; ++part) {
      const auto [x, y] = values(index, part);
      const Wide excess = are_apart(x, y) ? std::abs(x - y) - slack(x, y) : 0;
      square += excess * excess;
    }
    gap = static_cast<Real>(std::sqrt(square));
  }
  // Doubles decide a tie as allclose and the vectors do.
  const double limit = tolerance_.at(static_cast<double>(magnitude));
  if (std::isfinite(limit)) return static_cast<double>(gap) > limit;
  return gap > tolerance_.absolute + tolerance_.relative * static_cast<Wide>(magnitude);
}

template <class Real>
void Comparison::look_closely(std::int64_t index, DiffTally& tally) const {
  Real square = 0;
  std::array<Real, 2> sizes = {};
  std::uint64_t steps = 0;
  bool apart = false;
  bool nan = false;
  bool other_zero = false;
  for (int part = 0; part < parts_; ++part) {
    const auto [x, y] = values<Real>(index, part);
    if (std::isfinite(x + y)) sizes = {sizes[0] + x * x, sizes[1] + y * y};
    other_zero = other_zero || (x == 0 && y == 0 && std::signbit(x) != std::signbit(y));
    if (!are_apart(x, y)) continue;
    apart = true;
    nan = nan || std::isnan(x) || std::isnan(y);
    square += (x - y) * (x - y);
    tally.above += x > y ? 1 : 0;
    tally.below += x < y ? 1 : 0;
    const std::uint64_t lead = ordinal(x) - ordinal(y);
    tally.balance += lead;
    steps = std::max(steps, x > y ? lead : 0 - lead);
  }
  if (!apart) {
    tally.other_zeros += other_zero && !is_printed() ? 1 : 0;
    return;
  }
  ++tally.differing;
  ++cell_of(tally.map, index);
  if (!std::isfinite(square)) {
    ++(nan ? tally.nans : tally.infinities);
    ++tally.beyond_tolerance;
    if (tally.not_finite.size() < kNotFiniteKept) tally.not_finite.push_back(index);
    return;
  }
  tally.squares += square;
  tally.max_rel = std::max(tally.max_rel,
                           static_cast<double>(std::sqrt(square / std::max(sizes[0], sizes[1]))));
  tally.max_ulp = std::max(tally.max_ulp, steps);
  for (int power = 0; power < 64 && steps > std::uint64_t{1} << power; ++power)
    ++tally.beyond[power];
  const Real gap = std::sqrt(square);
  tally.largest.offer(gap, index);
  tally.beyond_tolerance += is_beyond_tolerance(index, gap, std::sqrt(sizes[1])) ? 1 : 0;
}

DiffTally Comparison::tally(std::int64_t begin, std::int64_t end) const {
  DiffTally tally{.map = empty_map(a_.shape()), .summed_from = end};
  const DType type = a_.dtype();
  const int size = size_of(type);
  const bool alike = type == b_.dtype();
  const bool screened = screens();
  // Doubles are much the faster, and hold the squares of anything up to 32 bits.
  const bool fit_doubles = size_of(part_dtype(type)) < 8 && size_of(part_dtype(b_.dtype())) < 8;
  const auto look =
      fit_doubles ? &Comparison::look_closely<double> : &Comparison::look_closely<Wide>;
  const std::byte* a = a_.bytes();
  const std::byte* b = b_.bytes();
  std::array<std::uint8_t, kScreenBlock> marks;
  for (std::int64_t first = begin; first < end; first += kScreenBlock) {
    const std::int64_t count = std::min<std::int64_t>(kScreenBlock, end - first);
    const std::byte* x = a + first * size;
    const std::byte* y = alike ? b + first * size : nullptr;
    // From the first difference on, a block is summed while it is in the cache anyway.
    if (screened && tally.differing > 0) {
      tally.summed_from = std::min(tally.summed_from, first);
      sum(first, first + count, tally);
    }
    if (alike && std::memcmp(x, y, count * size) == 0) continue;

    Screened block;
    block.needs_closer_look = true;
    if (screened && count == kScreenBlock && !tally.largest.would_keep(0)) {
      kernels_.screen(
          x, y,
          {static_cast<double>(tally.largest.places().back().rank), tally.max_rel, tally.max_ulp},
          tolerance_, marks.data(), &block);
    }
    // Squares that left the range of a double would spoil the mean.
    if (block.needs_closer_look || !std::isnormal(block.squares)) {
      for (std::int64_t i = 0; i < count; ++i) {
        if (!alike || std::memcmp(x + i * size, y + i * size, size) != 0)
          (this->*look)(first + i, tally);
      }
      continue;
    }
    tally.differing += block.differing;
    tally.above += block.above;
    tally.below += block.differing - block.above;
    tally.beyond_tolerance += block.beyond_tolerance;
    tally.squares += block.squares;
    tally.balance += block.balance;
    for (std::size_t power = 0; block.beyond[power] > 0; ++power)
      tally.beyond[power] += block.beyond[power];
    add_marks(tally.map, first, marks.data());
  }
  return tally;
}

DiffTally Comparison::tally() const {
  // The slices do not depend on the threads, so neither does the report.
  constexpr std::int64_t kMostSlices = 64;
  const std::int64_t length =
      std::max<std::int64_t>(round_up(ceil_div(a_.size(), kMostSlices), kScreenBlock), 1 << 22);
  std::vector<DiffTally> slices(std::max<std::int64_t>(ceil_div(a_.size(), length), 1));
  const int threads = threads_for(8.0 * static_cast<double>(a_.size()));
  parallel_for(std::ssize(slices), threads, [&](std::int64_t slice, int /*worker*/) {
    slices[slice] = tally(slice * length, std::min((slice + 1) * length, a_.size()));
  });
  if (std::ranges::any_of(slices, [](const DiffTally& slice) { return slice.differing > 0; })) {
    parallel_for(std::ssize(slices), threads, [&](std::int64_t slice, int /*worker*/) {
      sum(slice * length, slices[slice].summed_from, slices[slice]);
    });
  }
  for (std::size_t slice = 1; slice < slices.size(); ++slice) slices[0].merge(slices[slice]);
  return slices[0];
}

}  // namespace samebits::judging
