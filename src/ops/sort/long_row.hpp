#pragma once

// One long row for all threads: read in chunks that fit a core's cache, and dealt into buckets.

#include <algorithm>
#include <limits>
#include <span>
#include <vector>

#include "core/arithmetic.hpp"
#include "core/gather.hpp"
#include "cpu/tiling.hpp"
#include "ops/sort/sort_kernels.hpp"

namespace samebits {

/// Longer rows do not fit a core's cache with their keys.
inline constexpr std::int64_t kLongRow = 1 << 17;
inline constexpr std::int64_t kChunk = 1 << 15;

/// Elements in memory.
struct Line {
  const std::byte* start;
  Extent along;
};

template <class Key>
class ChunkedRow {
 public:
  ChunkedRow(Line line, const KeyCodec& codec, const ReadKernels& reading, int threads)
      : line_(line),
        codec_(codec),
        reading_(reading),
        chunks_(ceil_div(line.along.size, kChunk)),
        threads_(
            static_cast<int>(std::min<std::int64_t>(threads, ceil_div(chunks_, kChunksPerThread)))),
        gathered_(threads_, kChunk * codec.bytes),
        buffers_(threads_) {}

  [[nodiscard]] Line line() const { return line_; }
  [[nodiscard]] std::int64_t length() const { return line_.along.size; }
  [[nodiscard]] std::int64_t chunks() const { return chunks_; }
  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] std::int64_t size_of(std::int64_t chunk) const {
    return std::min(kChunk, length() - chunk * kChunk);
  }
  [[nodiscard]] std::int64_t key(std::int64_t index) const {
    return key_at(line_.start, index * line_.along.stride, codec_);
  }
  KeyBuffers<Key>& buffers(int worker) { return buffers_[worker]; }

  /// Calls `body(chunk, worker)`.
  template <class Body>
  void for_each_chunk(const Body& body) const {
    parallel_for(chunks_, threads_, body);
  }

  /// Consecutive, and valid until the worker's next call.
  const std::byte* elements_of(std::int64_t chunk, int worker) {
    const std::byte* elements = line_.start + chunk * kChunk * line_.along.stride * codec_.bytes;
    if (line_.along.stride == 1) return elements;
    gather(gathered_.of(worker), elements, codec_.bytes, {1, 0},
           {size_of(chunk), line_.along.stride});
    return gathered_.of(worker);
  }

  /// Into the worker's buffers.
  KeyRange load_chunk(std::int64_t chunk, int worker) {
    buffers_[worker].reserve(kChunk);
    return reading_.load_keys(elements_of(chunk, worker), size_of(chunk), codec_,
                              buffers_[worker].keys());
  }

  KeyRange whole_range() {
    std::vector<KeyRange> ranges(threads_, KeyRange::none());
    for_each_chunk([&](std::int64_t chunk, int worker) {
      ranges[worker] = ranges[worker].joined(load_chunk(chunk, worker));
    });
    for (const KeyRange& range : ranges) ranges[0] = ranges[0].joined(range);
    return ranges[0];
  }

  /// `entry_at(index)` for `count` indices from all over the row.
  template <class EntryAt>
  [[nodiscard]] auto sorted_sample(std::int64_t count, const EntryAt& entry_at) const {
    const std::int64_t gap = length() / count;
    std::vector<decltype(entry_at(0))> sample(count);
    for (std::int64_t i = 0; i < count; ++i) sample[i] = entry_at(sampled_place(i, gap));
    std::sort(sample.begin(), sample.end());
    return sample;
  }

  [[nodiscard]] std::vector<Key> sorted_sample(std::int64_t count) const {
    return sorted_sample(count, [&](std::int64_t index) { return static_cast<Key>(key(index)); });
  }

 private:
  /// Keeps each thread's buffers small beside its share of the row.
  static constexpr std::int64_t kChunksPerThread = 4;

  Line line_;
  KeyCodec codec_;
  ReadKernels reading_;
  std::int64_t chunks_;
  int threads_;
  WorkerScratch gathered_;
  std::vector<KeyBuffers<Key>> buffers_;
};

/// Every chunk is split at the same sampled pivots, so that equal entries land in one bucket and
/// each bucket is then a short row of its own.
template <class Entry>
class Buckets {
 public:
  static std::int64_t sample_size(std::int64_t chunks) {
    constexpr std::int64_t kMostBuckets = 1024;
    return kSamplesEach * std::min(std::int64_t{1} << (ceil_log2(chunks) - 1), kMostBuckets);
  }

  Buckets(const std::vector<Entry>& sorted_sample, std::int64_t length,
          const SortKernels<Entry>& sorting)
      : sorting_(sorting),
        chunks_(ceil_div(length, kChunk)),
        pivots_(sorted_sample.size() / kSamplesEach, std::numeric_limits<Entry>::max()),
        entries_(allocate_host<Entry>(length)),
        bounds_(allocate_host<std::int32_t>(chunks_ * (count() + 1))) {
    for (std::int64_t bucket = 0; bucket + 1 < count(); ++bucket)
      pivots_[bucket] = sorted_sample[kSamplesEach * (bucket + 1) - 1];
  }

  [[nodiscard]] std::int64_t count() const { return std::ssize(pivots_); }

  /// The bucket must not be empty.
  [[nodiscard]] KeyRange range(std::int64_t bucket) const {
    return {bucket == 0 ? std::numeric_limits<Entry>::min() : pivots_[bucket - 1] + 1,
            pivots_[bucket]};
  }

  /// Takes a chunk's entries from `buffers`, which it overwrites.
  void deal(std::int64_t chunk, KeyBuffers<Entry>& buffers, std::int64_t size) {
    std::int32_t* bounds = &bounds_[chunk * (count() + 1)];
    bounds[0] = 0;
    split(buffers.keys(), buffers.spare(), &entries_[chunk * kChunk], 0,
          static_cast<std::int32_t>(size), pivots_.data(), count(), bounds + 1);
  }

  /// A bucket's share of each chunk.
  [[nodiscard]] std::vector<std::span<const Entry>> pieces(std::int64_t bucket) const {
    std::vector<std::span<const Entry>> pieces(chunks_);
    for (std::int64_t chunk = 0; chunk < chunks_; ++chunk) {
      const std::int32_t* bounds = &bounds_[chunk * (count() + 1) + bucket];
      pieces[chunk] = {&entries_[chunk * kChunk] + bounds[0],
                       &entries_[chunk * kChunk] + bounds[1]};
    }
    return pieces;
  }

  /// How many entries the buckets before this one hold.
  [[nodiscard]] std::int64_t start(std::int64_t bucket) const {
    std::int64_t before = 0;
    for (std::int64_t chunk = 0; chunk < chunks_; ++chunk)
      before += bounds_[chunk * (count() + 1) + bucket];
    return before;
  }

 private:
  static constexpr std::int64_t kSamplesEach = 16;

  /// Splits `from[begin, end)` into `buckets` at the pivots, leaving the entries in `out`, and
  /// records where each bucket ends.
  void split(Entry* from, Entry* to, Entry* out, std::int32_t begin, std::int32_t end,
             const Entry* pivots, std::int64_t buckets, std::int32_t* ends) const {
    const std::int64_t half = buckets / 2;
    if (half == 1) to = out;
    // The last splits write to memory from both ends, which the hardware does not foresee.
    for (std::int32_t i = begin; half == 2 && i < end; i += 64 / sizeof(Entry))
      __builtin_prefetch(out + i, 1);
    const auto middle = static_cast<std::int32_t>(
        begin + sorting_.partition(from + begin, to + begin, end - begin, pivots[half - 1]));
    ends[half - 1] = middle;
    ends[buckets - 1] = end;
    if (half == 1) return;
    split(to, from, out, begin, middle, pivots, half, ends);
    split(to, from, out, middle, end, pivots + half, half, ends + half);
  }

  SortKernels<Entry> sorting_;
  std::int64_t chunks_;
  /// Bucket b holds the entries above pivot b - 1, up to pivot b.
  std::vector<Entry> pivots_;
  HostArray<Entry> entries_;
  HostArray<std::int32_t> bounds_;
};

}  // namespace samebits
