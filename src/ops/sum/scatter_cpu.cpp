// index_add on the CPU. With many rows, each destination's slices are summed as columns. With few,
// the terms go straight to a ball per destination.

#include <algorithm>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/gather.hpp"
#include "ops/sum/backends.hpp"
#include "ops/sum/groups.hpp"
#include "ops/sum/summer.hpp"

namespace samebits {
namespace {

/// The sum so far of one destination's terms, kept small so that many fit the nearest cache. Its
/// error is -0 until the first term.
template <class T>
struct Destination {
  SbBall sum = {-0.0, 0, -0.0};

  void add(T term) { sb_ball_add(&sum, term); }
  [[nodiscard]] SbBall ball() const { return sum; }
};

/// One double holds enough bits for a sum of floats.
template <>
struct Destination<float> {
  double sum = -0.0;
  double error = -0.0;

  void add(float term) { error += sb_abs(sb_two_sum(&sum, term)); }
  [[nodiscard]] SbBall ball() const { return {sum, 0, error}; }
};

/// A sum that wraps to 0 changes nothing, so it counts as no term.
template <>
struct Destination<std::uint64_t> {
  std::uint64_t sum = 0;

  void add(std::uint64_t term) { sum += term; }
  [[nodiscard]] SbBall ball() const { return {sb_double(sum), 0, sum == 0 ? -0.0 : 0.0}; }
};

bool has_terms(const SbBall& ball) { return sb_double_bits(ball.error) != sb_double_bits(-0.0); }

class Scatter {
 public:
  Scatter(const ScatterTask& task, Isa isa)
      : task_(task),
        reduction_(task.reduction),
        x_(task.terms.x),
        out_(task.terms.y),
        threads_(threads_for(8 * static_cast<double>(x_.rows.count) *
                             static_cast<double>(x_.rows.length))),
        summer_(reduction_, isa, threads_),
        adders_(summer_.kernels().adders(summer_.work(), Summand::plain)) {}

  void run() {
    // A ball is at most 24 bytes, and the scratch space may take 16 an index.
    const bool balls_fit = 2 * task_.destinations * threads_ <= task_.index.size();
    if (!balls_fit || prefers_columns(x_.rows, 0, 8)) return by_groups();
    const auto add_row = summer_.work() == Work::float32   ? &Scatter::by_balls<float>
                         : summer_.work() == Work::float64 ? &Scatter::by_balls<double>
                                                           : &Scatter::by_balls<std::uint64_t>;
    for (std::int64_t row = 0; row < x_.rows.count; ++row) (this->*add_row)(row);
  }

 private:
  [[nodiscard]] void* out() const { return const_cast<void*>(out_.base); }

  void add_to(SbBall& ball, std::uint64_t bits) const {
    if (wraps(reduction_)) {
      ball.hi = sb_double(sb_double_bits(ball.hi) + sb_integer_value(bits, reduction_.input));
    } else {
      sb_ball_add(&ball, sb_to_double(bits, reduction_.input));
    }
  }

  template <class T>
  void add_share(std::int64_t row, std::int64_t begin, std::int64_t end, Destination<T>* sums,
                 SumScratch& scratch) const {
    const View& index = task_.index;
    for (; begin < end; begin += SumScratch::kElements) {
      const std::int64_t count = std::min(SumScratch::kElements, end - begin);
      const void* x = summer_.read_run(x_, x_.row_offset(row), begin, begin + count, scratch, 0,
                                       summer_.work());
      const View places({index.bytes(), begin * index.strides()[0]}, index.dtype(), {count},
                        index.strides());
      for_each_integer(places, [=](std::int64_t i, std::int64_t to) {
        if (i % 8 == 0) prefetch_ahead(static_cast<const T*>(x) + i);
        sums[to].add(load_as<T>(x, i));
      });
    }
  }

  template <class T>
  void by_balls(std::int64_t row) {
    const std::int64_t destinations = task_.destinations;
    const int shares = std::min(threads_, threads_for(8 * static_cast<double>(x_.rows.length)));
    std::vector<Destination<T>> sums(shares * destinations);
    parallel_for(shares, shares, [&](std::int64_t share, int worker) {
      const std::int64_t size = ceil_div(x_.rows.length, shares);
      add_share(row, share * size, std::min((share + 1) * size, x_.rows.length),
                &sums[share * destinations], summer_.scratch(worker));
    });

    std::vector<std::int64_t> refused;
    for (std::int64_t to = 0; to < destinations; ++to) {
      SbBall ball = sums[to].ball();
      bool touched = has_terms(ball);
      const Balls total{&ball.hi, &ball.lo, &ball.error};
      for (int share = 1; share < shares; ++share) {
        SbBall other = sums[share * destinations + to].ball();
        summer_.merge(total, {&other.hi, &other.lo, &other.error}, 0);
        touched = touched || has_terms(other);
      }
      if (!touched) continue;
      add_to(ball, load_bits(out(), out_.offset(row, to), reduction_.input.bytes));
      if (!settle_keeping_refused(total, out_.offset(row, to), {1, 1}, summer_.scratch(0)).empty())
        refused.push_back(to);
    }
    sums = decltype(sums)();
    if (!refused.empty()) finish_exactly(row, refused);
  }

  /// In batches, one pass over the indices each, so that the exact sums fit the scratch space too.
  void finish_exactly(std::int64_t row, const std::vector<std::int64_t>& refused) {
    const int words = sb_total_words(&reduction_);
    const std::int64_t batch = std::max<std::int64_t>(task_.index.size() / words, 64);
    std::vector<std::int64_t> slot_of(task_.destinations, -1);
    for (std::int64_t slot = 0; slot < std::ssize(refused); ++slot) slot_of[refused[slot]] = slot;
    for (std::int64_t first = 0; first < std::ssize(refused); first += batch) {
      const std::int64_t count = std::min(batch, std::ssize(refused) - first);
      std::vector<std::int64_t> sums(count * words);
      for_each_integer(task_.index, [&](std::int64_t i, std::int64_t to) {
        const std::int64_t slot = slot_of[to] - first;
        if (slot < 0 || slot >= count) return;
        sb_totals_add(&sums[slot * words], &reduction_,
                      load_bits(x_.base, x_.offset(row, i), reduction_.input.bytes), 0, 0);
      });
      for (std::int64_t slot = 0; slot < count; ++slot) {
        const std::int64_t place = out_.offset(row, refused[first + slot]);
        sb_totals_add(&sums[slot * words], &reduction_,
                      load_bits(out(), place, reduction_.input.bytes), 0, 0);
        store_bits(out(), place, reduction_.output.bytes,
                   sb_totals_finish(&sums[slot * words], &reduction_));
      }
    }
    FallbackCounter::note(std::ssize(refused));
  }

  /// As Summer::settle, but a refused place keeps its old value, which is one of its terms.
  std::span<const std::int32_t> settle_keeping_refused(Balls balls, std::int64_t offset,
                                                       Extent along, SumScratch& scratch) const {
    const int size = reduction_.output.bytes;
    const auto refused = summer_.settle(balls, scratch.results.data(), 0, {along.size, 1}, scratch);
    for (const std::int32_t i : refused)
      store_bits(scratch.results.data(), i, size,
                 load_bits(out(), offset + i * along.stride, size));
    scatter(static_cast<std::byte*>(out()) + offset * size, along, scratch.result_bytes(), size);
    return refused;
  }

  void by_groups() {
    const Groups groups(task_.index, task_.destinations);
    const Tiling tiling(x_.rows, 256, 1);
    const std::int64_t batch = ceil_div(4096 * groups.count(), tiling.width() * task_.index.size());
    const std::int64_t batches = ceil_div(groups.count(), batch);
    parallel_for(tiling.pieces() * batches, threads_, [&](std::int64_t index, int worker) {
      const Tile tile = tiling.piece(index / batches).tile;
      const std::int64_t first = index % batches * batch;
      for (std::int64_t group = first; group < std::min(first + batch, groups.count()); ++group) {
        add_group(tile, std::span(groups.positions).subspan(groups.begin(group)),
                  groups.ends[group] - groups.begin(group), worker);
      }
    });
  }

  /// The group is the first `count` of the sources that are `coming`.
  void add_group(const Tile& tile, std::span<const std::int64_t> coming, std::int64_t count,
                 int worker) {
    constexpr std::int64_t kAhead = 4;
    const auto sources = coming.first(count);
    SumScratch& scratch = summer_.scratch(worker);
    const int size = reduction_.input.bytes;
    const std::int64_t width = tile.across.size;
    const Extent out_across{width, out_.rows.kept[closest_kept_loop(x_.rows)].stride};
    const std::int64_t place = out_.offset(tile.row, integer_at(task_.index, sources[0]));
    const auto* x = static_cast<const std::byte*>(x_.base) + (x_.origin + tile.offset) * size;
    auto* packed = reinterpret_cast<std::byte*>(scratch.gathered.data());

    gather(packed, static_cast<const std::byte*>(out()) + place * size, size, {1, 0}, out_across);
    const std::int64_t most_lines = std::min(kMostLines, SumScratch::kElements / width);
    std::int64_t lines = 1;
    bool fresh = true;
    const std::int64_t step = x_.rows.reduced[0].stride * size;
    for (std::int64_t i = 0; i < count; ++i) {
      if (tile.across.stride == 1 && i + kAhead < std::ssize(coming)) {
        for (std::int64_t byte = 0; byte < width * size + 63; byte += 64)
          prefetch_ahead(x + coming[i + kAhead] * step, byte);
      }
      gather(packed + lines++ * width * size, x + sources[i] * step, size, {1, 0}, tile.across);
      if (lines < most_lines && i + 1 < count) continue;
      adders_.columns(
          {summer_.prepare(packed, lines * width, scratch), width, nullptr, 0, lines, width},
          scratch.balls(), fresh);
      lines = 0;
      fresh = false;
    }

    for (const std::int32_t tile_row :
         settle_keeping_refused(scratch.balls(), place, out_across, scratch)) {
      Totals totals(reduction_);
      totals.add(out(), place + tile_row * out_across.stride);
      for (const std::int64_t source : sources)
        totals.add(task_.terms, tile.row_at(tile_row), source);
      totals.store_result(out(), place + tile_row * out_across.stride);
      FallbackCounter::note(1);
    }
  }

  const ScatterTask& task_;
  const SbReduction& reduction_;
  const TermArray& x_;
  const TermArray& out_;
  const int threads_;
  Summer summer_;
  const Adders adders_;
};

}  // namespace

void run_on_cpu(const ScatterTask& task, Isa isa) { Scatter(task, isa).run(); }

}  // namespace samebits
