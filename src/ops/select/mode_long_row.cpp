// One long row, in chunks that fit a core's cache. A narrow range of keys is counted in place.
// Otherwise each chunk is split at the same sampled keys, so that all copies of a key land in one
// bucket, and each bucket is then a short row of its own.

#include <algorithm>
#include <atomic>
#include <span>
#include <vector>

#include "core/arithmetic.hpp"
#include "cpu/tiling.hpp"
#include "ops/select/contenders.hpp"
#include "ops/select/mode_finder.hpp"

namespace samebits {
namespace {

constexpr std::int64_t kChunk = 1 << 15;
/// Keeps each thread's buffers small beside its share of the row.
constexpr std::int64_t kChunksPerThread = 4;
constexpr std::uint64_t kCountableKeys = 1 << 16;

template <class Key>
class LongRow {
 public:
  LongRow(const ModeTask& task, const ModeFinder<Key>& finder, std::int64_t row, int threads)
      : task_(task),
        finder_(finder),
        along_(task.rows.reduced.back()),
        start_(task.x.bytes() + offset_at(task.rows.kept, row) * task.codec.bytes),
        chunks_(ceil_div(along_.size, kChunk)),
        threads_(
            static_cast<int>(std::min<std::int64_t>(threads, ceil_div(chunks_, kChunksPerThread)))),
        gathered_(threads_, kChunk * task.codec.bytes),
        buffers_(threads_) {}

  Tally find_mode() {
    const std::vector<Key> sample = sorted_sample();
    if (KeyRange{sample.front(), sample.back()}.spread() < kCountableKeys) {
      const KeyRange range = whole_range();
      if (range.spread() < kCountableKeys) return by_counting(range);
    }
    return by_buckets(sample);
  }

  std::int64_t find_index(std::int64_t key) {
    // Chunks are taken in the order of the search, and dropped once an earlier one has the key.
    std::atomic<std::int64_t> earliest = chunks_;
    std::vector<std::int64_t> found(chunks_);
    parallel_for(chunks_, threads_, [&](std::int64_t turn, int worker) {
      if (turn > earliest) return;
      const std::int64_t chunk = task_.index == Occurrence::first ? turn : chunks_ - 1 - turn;
      const std::int64_t index =
          finder_.find(elements_of(chunk, worker), size_of(chunk), task_.codec, key, task_.index);
      if (index < 0) return;
      found[turn] = chunk * kChunk + index;
      for (std::int64_t seen = earliest;
           turn < seen && !earliest.compare_exchange_weak(seen, turn);) {
      }
    });
    // Only another thread writing to the input can make the key vanish.
    return earliest < chunks_ ? found[earliest] : 0;
  }

 private:
  [[nodiscard]] std::int64_t size_of(std::int64_t chunk) const {
    return std::min(kChunk, along_.size - chunk * kChunk);
  }

  const std::byte* elements_of(std::int64_t chunk, int worker) {
    const std::byte* elements = start_ + chunk * kChunk * along_.stride * task_.codec.bytes;
    if (along_.stride == 1) return elements;
    gather(gathered_.of(worker), elements, task_.codec.bytes, {1, 0},
           {size_of(chunk), along_.stride});
    return gathered_.of(worker);
  }

  KeyRange load_chunk(std::int64_t chunk, int worker) {
    buffers_[worker].reserve(kChunk);
    return finder_.load_keys(elements_of(chunk, worker), size_of(chunk), task_.codec,
                             buffers_[worker].keys());
  }

  /// About 16 keys a bucket, from scattered places so that periodic data does not fool it.
  std::vector<Key> sorted_sample() {
    constexpr std::int64_t kMostBuckets = 1024;
    const std::int64_t count =
        16 * std::min(std::int64_t{1} << (ceil_log2(chunks_) - 1), kMostBuckets);
    const std::int64_t gap = along_.size / count;
    std::vector<Key> sample(count);
    for (std::int64_t i = 0; i < count; ++i) {
      const std::int64_t index = i * gap + i * 2654435761 % gap;
      sample[i] = static_cast<Key>(key_at(start_, index * along_.stride, task_.codec));
    }
    std::sort(sample.begin(), sample.end());
    return sample;
  }

  KeyRange whole_range() {
    std::vector<KeyRange> ranges(threads_, {INT64_MAX, INT64_MIN});
    parallel_for(chunks_, threads_, [&](std::int64_t chunk, int worker) {
      ranges[worker] = ranges[worker].joined(load_chunk(chunk, worker));
    });
    for (const KeyRange& range : ranges) ranges[0] = ranges[0].joined(range);
    return ranges[0];
  }

  Tally by_counting(KeyRange range) {
    // The padding keeps workers off each other's cache lines.
    const std::uint64_t counters = range.spread() + 1;
    std::vector<std::vector<std::int64_t>> counts(threads_,
                                                  std::vector<std::int64_t>(counters + 8));
    parallel_for(chunks_, threads_, [&](std::int64_t chunk, int worker) {
      const KeyRange seen = load_chunk(chunk, worker);
      if (seen.low < range.low || seen.high > range.high)
        throw ValueError("the input changed during the call");
      const Key* keys = buffers_[worker].keys();
      std::int64_t* count = counts[worker].data() + (seen.low - range.low);
      const std::int64_t size = size_of(chunk);
      if (seen.spread() < kFewKeys) return finder_.counting.count_few(keys, size, seen, count);
      for (std::int64_t i = 0; i < size; ++i) ++count[keys[i] - seen.low];
    });
    for (int worker = 1; worker < threads_; ++worker) {
      for (std::uint64_t key = 0; key < counters; ++key) counts[0][key] += counts[worker][key];
    }
    return finder_.most_frequent(counts[0].data(), range);
  }

  /// Splits `from[begin, end)` into `buckets` at the pivots, leaving the keys in `out`, and records
  /// where each bucket ends.
  void split(Key* from, Key* to, Key* out, std::int32_t begin, std::int32_t end, const Key* pivots,
             std::int64_t buckets, std::int32_t* ends) const {
    const std::int64_t half = buckets / 2;
    if (half == 1) to = out;
    const auto middle = static_cast<std::int32_t>(
        begin + finder_.sorting.partition(from + begin, to + begin, end - begin, pivots[half - 1]));
    ends[half - 1] = middle;
    ends[buckets - 1] = end;
    if (half == 1) return;
    split(to, from, out, begin, middle, pivots, half, ends);
    split(to, from, out, middle, end, pivots + half, half, ends + half);
  }

  Tally by_buckets(const std::vector<Key>& sample) {
    const auto buckets = static_cast<std::int64_t>(sample.size() / 16);
    // Bucket b holds the keys above pivot b - 1, up to pivot b.
    std::vector<Key> pivots(buckets, std::numeric_limits<Key>::max());
    for (std::int64_t bucket = 0; bucket + 1 < buckets; ++bucket)
      pivots[bucket] = sample[16 * bucket + 15];

    const HostArray<Key> keys = allocate_host<Key>(along_.size);
    const HostArray<std::int32_t> ends = allocate_host<std::int32_t>(chunks_ * (buckets + 1));
    parallel_for(chunks_, threads_, [&](std::int64_t chunk, int worker) {
      load_chunk(chunk, worker);
      std::int32_t* bounds = &ends[chunk * (buckets + 1)];
      bounds[0] = 0;
      split(buffers_[worker].keys(), buffers_[worker].spare(), &keys[chunk * kChunk], 0,
            static_cast<std::int32_t>(size_of(chunk)), pivots.data(), buckets, bounds + 1);
    });

    std::vector<Tally> best(threads_);
    parallel_for(buckets, threads_, [&](std::int64_t turn, int worker) {
      // A worker meets its buckets in the order of the tie rule, so only a higher count can win.
      const std::int64_t bucket = task_.ties == ModeTies::smallest ? turn : buckets - 1 - turn;
      std::vector<std::span<const Key>> pieces(chunks_);
      for (std::int64_t chunk = 0; chunk < chunks_; ++chunk) {
        const std::int32_t* bounds = &ends[chunk * (buckets + 1) + bucket];
        pieces[chunk] = {&keys[chunk * kChunk] + bounds[0], &keys[chunk * kChunk] + bounds[1]};
      }
      KeyBuffers<Key>& buffer = buffers_[worker];
      const std::int64_t count = collect_contenders<Key>(pieces, best[worker].count + 1, buffer);
      if (count == 0) return;
      const KeyRange range{bucket == 0 ? std::numeric_limits<Key>::min() : pivots[bucket - 1] + 1,
                           pivots[bucket]};
      best[worker].merge(finder_.mode_of(buffer.keys(), buffer.spare(), count, range), task_.ties);
    });
    for (int worker = 1; worker < threads_; ++worker) best[0].merge(best[worker], task_.ties);
    return best[0];
  }

  const ModeTask& task_;
  const ModeFinder<Key>& finder_;
  const Extent along_;
  const std::byte* const start_;
  const std::int64_t chunks_;
  const int threads_;
  WorkerScratch gathered_;
  std::vector<KeyBuffers<Key>> buffers_;
};

}  // namespace

template <class Key>
void mode_of_long_row(const ModeTask& task, const ModeFinder<Key>& finder, std::int64_t row,
                      int threads) {
  LongRow<Key> long_row(task, finder, row, threads);
  const Tally mode = long_row.find_mode();
  store_result(task, row, long_row.find_index(mode.key), mode.count);
}

template void mode_of_long_row(const ModeTask&, const ModeFinder<std::int32_t>&, std::int64_t, int);
template void mode_of_long_row(const ModeTask&, const ModeFinder<std::int64_t>&, std::int64_t, int);

}  // namespace samebits
