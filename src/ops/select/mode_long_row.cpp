// The mode of one long row. A narrow range of keys is counted in place; otherwise each bucket has a
// mode of its own.

#include <algorithm>
#include <atomic>
#include <vector>

#include "ops/select/contenders.hpp"
#include "ops/select/mode_finder.hpp"
#include "ops/sort/long_row.hpp"

namespace samebits {
namespace {

constexpr std::uint64_t kCountableKeys = 1 << 16;

template <class Key>
class LongRow {
 public:
  LongRow(const ModeTask& task, const ModeFinder<Key>& finder, std::int64_t row, int threads)
      : task_(task),
        finder_(finder),
        row_({task.x.bytes() + offset_at(task.rows.kept, row) * task.codec.bytes,
              task.rows.reduced.back()},
             task.codec, finder.reading, threads),
        chunks_(row_.chunks()),
        threads_(row_.threads()) {}

  Tally find_mode() {
    const std::vector<Key> sample = row_.sorted_sample(Buckets<Key>::sample_size(chunks_));
    if (KeyRange{sample.front(), sample.back()}.spread() < kCountableKeys) {
      const KeyRange range = row_.whole_range();
      if (range.spread() < kCountableKeys) return by_counting(range);
    }
    return by_buckets(sample);
  }

  std::int64_t find_index(std::int64_t key) {
    // Chunks are taken in the order of the search, and dropped once an earlier one has the key.
    std::atomic<std::int64_t> earliest = chunks_;
    std::vector<std::int64_t> found(chunks_);
    row_.for_each_chunk([&](std::int64_t turn, int worker) {
      if (turn > earliest) return;
      const std::int64_t chunk = task_.index == Occurrence::first ? turn : chunks_ - 1 - turn;
      const std::int64_t index = finder_.find(row_.elements_of(chunk, worker), row_.size_of(chunk),
                                              task_.codec, key, task_.index);
      if (index < 0) return;
      found[turn] = chunk * kChunk + index;
      for (std::int64_t seen = earliest;
           turn < seen && !earliest.compare_exchange_weak(seen, turn);) {
      }
    });
    return earliest < chunks_ ? found[earliest] : -1;
  }

 private:
  Tally by_counting(KeyRange range) {
    // The padding keeps workers off each other's cache lines.
    const std::uint64_t counters = range.spread() + 1;
    std::vector<std::vector<std::int64_t>> counts(threads_,
                                                  std::vector<std::int64_t>(counters + 8));
    row_.for_each_chunk([&](std::int64_t chunk, int worker) {
      const KeyRange seen = row_.load_chunk(chunk, worker);
      require_unchanged(seen.low >= range.low && seen.high <= range.high);
      const Key* keys = row_.buffers(worker).keys();
      std::int64_t* count = counts[worker].data() + (seen.low - range.low);
      const std::int64_t size = row_.size_of(chunk);
      if (seen.spread() < kFewKeys) return finder_.counting.count_few(keys, size, seen, count);
      for (std::int64_t i = 0; i < size; ++i) ++count[keys[i] - seen.low];
    });
    for (int worker = 1; worker < threads_; ++worker) {
      for (std::uint64_t key = 0; key < counters; ++key) counts[0][key] += counts[worker][key];
    }
    return finder_.most_frequent(counts[0].data(), range);
  }

  Tally by_buckets(const std::vector<Key>& sample) {
    Buckets<Key> buckets(sample, row_.length(), finder_.sorting);
    row_.for_each_chunk([&](std::int64_t chunk, int worker) {
      row_.load_chunk(chunk, worker);
      buckets.deal(chunk, row_.buffers(worker), row_.size_of(chunk));
    });

    std::vector<Tally> best(threads_);
    parallel_for(buckets.count(), threads_, [&](std::int64_t turn, int worker) {
      // A worker meets its buckets in the order of the tie rule, so only a higher count can win.
      const std::int64_t bucket =
          task_.ties == ModeTies::smallest ? turn : buckets.count() - 1 - turn;
      KeyBuffers<Key>& buffer = row_.buffers(worker);
      const std::int64_t count = collect_contenders<Key>(
          buckets.pieces(bucket), best[worker].count + 1, finder_.counting, buffer);
      if (count == 0) return;
      best[worker].merge(
          finder_.mode_of(buffer.keys(), buffer.spare(), count, buckets.range(bucket)), task_.ties);
    });
    for (int worker = 1; worker < threads_; ++worker) best[0].merge(best[worker], task_.ties);
    return best[0];
  }

  const ModeTask& task_;
  const ModeFinder<Key>& finder_;
  ChunkedRow<Key> row_;
  const std::int64_t chunks_;
  const int threads_;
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
