#include "ops/formula/softmax_cpu.hpp"

#include <array>
#include <cstring>

#include "cpu/tiling.hpp"
#include "numeric/element.hpp"
#include "ops/elementwise/kernels.hpp"
#include "ops/elementwise/operations.h"
#include "ops/sum/kernels.hpp"
#include "samebits/sum.hpp"

namespace samebits::formulas {
namespace {

/// A longer row outgrows a core's cache, and is better shared among the threads.
constexpr std::int64_t kLongestFusedRow = 1 << 17;

template <class Real>
class FusedSoftmax {
 public:
  FusedSoftmax(const MutableView& out, const Rows& out_rows, bool logarithms, Device device)
      : out_(out),
        out_rows_(out_rows),
        length_(out_rows.length),
        block_rows_(std::clamp<std::int64_t>(kBlock / length_, 1, out_rows.count)),
        logarithms_(logarithms),
        device_(device) {
    visit_isa(isa_of(device), [&]<Isa kIsa>() {
      if constexpr (kIsa != Isa::portable) kernels_ = softmax_kernels<kIsa, Real>();
      summing_ = estimate_kernels<kIsa>();
      exp_ = maths_loop<kIsa>(SB_EXP, kWorking);
      log_ = maths_loop<kIsa>(SB_LOG, kWorking);
      if (out.dtype() == kWorking) return;
      widen_ = conversion_loop<kIsa>(out.dtype(), kWorking);
      narrow_ = conversion_loop<kIsa>(kWorking, out.dtype());
    });
  }

  void run(const View& x, const Rows& rows, int threads) const {
    const std::int64_t half = round_up(block_rows_ * length_, 64) + 64;
    WorkerScratch scratch(threads, 2 * half * std::int64_t{sizeof(Real)});
    PackedTiles(x, rows, threads)
        .for_each([&](const Tile& tile, const std::byte* first, std::int64_t step, int worker) {
          auto* space = reinterpret_cast<Real*>(scratch.of(worker));
          for (std::int64_t seat = 0; seat < tile.across.size; seat += block_rows_) {
            run_block(first + seat * step, {std::min(block_rows_, tile.across.size - seat), step},
                      tile, seat, space, space + half);
          }
        });
  }

 private:
  static constexpr DType kWorking = dtype_of<Real>;
  static constexpr std::int64_t kBlock = 4096;
  static constexpr std::int64_t kMostRows = kBlock / kShortestFusedRow;

  [[nodiscard]] std::byte* out_row(std::int64_t row) const {
    return out_.mutable_bytes() + offset_at(out_rows_.kept, row) * size_of(out_.dtype());
  }

  /// `rows.stride` is in bytes, and the rows start at this seat of the tile.
  void run_block(const std::byte* x, Extent rows, const Tile& tile, std::int64_t seat,
                 Real* differences, Real* spare) const {
    if (widen_ == nullptr) {
      kernels_.subtract_largest(reinterpret_cast<const Real*>(x),
                                rows.stride / std::int64_t{sizeof(Real)}, rows.size, length_,
                                differences);
    } else {
      for (std::int64_t row = 0; row < rows.size; ++row)
        widen_({x + row * rows.stride, nullptr, nullptr, spare + row * length_, length_});
      kernels_.subtract_largest(spare, length_, rows.size, length_, differences);
    }
    // Waiting for the output's memory costs least while the powers are worked out.
    const bool in_place = narrow_ == nullptr &&
                          (rows.size == 1 || (out_rows_.kept.size() == 1 &&
                                              tile.row_step * out_rows_.kept[0].stride == length_));
    Real* results = in_place ? reinterpret_cast<Real*>(out_row(tile.row_at(seat))) : spare;
    exp_({differences, nullptr, nullptr, results, rows.size * length_});
    std::array<Real, kMostRows> sums;
    sum_rows(results, rows.size, sums.data());
    if (logarithms_) {
      log_({sums.data(), nullptr, nullptr, sums.data(), rows.size});
      kernels_.subtract(differences, sums.data(), rows.size, length_, results);
    } else {
      kernels_.divide(results, sums.data(), rows.size, length_, results);
    }
    for (std::int64_t row = 0; !in_place && row < rows.size; ++row, results += length_) {
      std::byte* to = out_row(tile.row_at(seat + row));
      if (narrow_ != nullptr) {
        narrow_({results, nullptr, nullptr, to, length_});
      } else {
        std::memcpy(to, results, length_ * sizeof(Real));
      }
    }
  }

  void sum_rows(const Real* powers, std::int64_t rows, Real* sums) const {
    std::array<std::array<double, kMostRows>, 3> fields;
    const Balls balls{fields[0].data(), fields[1].data(), fields[2].data()};
    const Adder add =
        summing_.adders(sizeof(Real) == 4 ? Work::float32 : Work::float64, Summand::plain).runs;
    for_each_long_run(length_, [&](std::int64_t begin, std::int64_t width) {
      add({powers + begin, length_, nullptr, 0, rows, width}, balls, begin == 0);
    });
    std::array<std::int32_t, kMostRows> refused;
    const std::int64_t refusals =
        summing_.settle(balls, rows, real_type(kWorking), sums, refused.data());
    for (const std::int32_t row : std::span(refused.data(), refusals)) {
      const View terms(powers + row * length_, {length_});
      sums[row] = *samebits::sum(terms, {.device = device_}).template data<Real>();
    }
  }

  const MutableView& out_;
  const Rows& out_rows_;
  const std::int64_t length_;
  const std::int64_t block_rows_;
  const bool logarithms_;
  const Device device_;
  SoftmaxKernels<Real> kernels_ = {};
  EstimateKernels summing_ = {};
  RunLoop exp_ = nullptr;
  RunLoop log_ = nullptr;
  RunLoop widen_ = nullptr;
  RunLoop narrow_ = nullptr;
};

}  // namespace

bool fused_softmax(const View& x, const MutableView& out, AxisSet axes, bool logarithms,
                   Device device) {
  if (!device.is_host() || !out.device().is_host() || device.kind() == Device::Kind::reference ||
      isa_of(device) == Isa::portable)
    return false;
  const Rows rows = rows_of(x, axes);
  const Rows out_rows = rows_of(out, axes);
  if (rows.length < kShortestFusedRow || rows.length > kLongestFusedRow ||
      out_rows.reduced[0].stride != 1) {
    return false;
  }
  const int threads = threads_for(48 * static_cast<double>(x.size()));
  if (x.dtype() == DType::float64) {
    FusedSoftmax<double>(out, out_rows, logarithms, device).run(x, rows, threads);
  } else {
    FusedSoftmax<float>(out, out_rows, logarithms, device).run(x, rows, threads);
  }
  return true;
}

}  // namespace samebits::formulas
