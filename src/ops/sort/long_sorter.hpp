#pragma once

#include <atomic>
#include <numeric>

#include "ops/sort/long_select.hpp"

namespace samebits {

/// Does the work of `Sorter` with all threads, for one long row with any stride.
template <class Key>
class LongSorter {
 public:
  LongSorter(const Sorting& sorting, const Source& source, int threads)
      : sorting_(sorting),
        codec_(sorting.codec),
        source_(source),
        row_(source.line, sorting.codec, sorting.reading, threads),
        sorters_(Sorter<Key>::for_threads(sorting, row_.threads())) {}

  void write_leaders(std::int64_t count, const Sink& sink) {
    if (count == row_.length() && sorting_.keys_suffice(sink)) return sort_values(sink);
    if (count > row_.length() / 4) return sort_all(count, sink);
    const bool few = count <= kChunk / 32;
    Shortlist shortlist;
    const Source picked =
        few ? shortlist_by_chunk(count, shortlist) : shortlist_by_rank(count, shortlist);
    if (few || picked.line.along.size <= kLongRow)
      return sorters_[0].write_leaders(picked, count, sink);
    LongSorter(sorting_, picked, row_.threads()).sort_all(count, sink);
  }

  std::int64_t index_at_rank(std::int64_t rank, bool nan_wins) {
    Ranked entry = select_in_long_row(row_, sorting_, rank, nan_wins);
    const std::int64_t chunk = find_chunk(entry);
    return chunk * kChunk + sorters_[0].index_of(line_of(chunk, 0), entry);
  }

 private:
  template <class Entry>
  struct Bucket {
    Entry* entries;
    Entry* spare;
    std::int64_t start;
    std::int64_t size;
    KeyRange range;
  };

  void sort_values(const Sink& sink) {
    Buckets<Key> buckets(row_.sorted_sample(Buckets<Key>::sample_size(row_.chunks())),
                         row_.length(), sorting_.of<Key>());
    row_.for_each_chunk([&](std::int64_t chunk, int worker) {
      row_.load_chunk(chunk, worker);
      buckets.deal(chunk, row_.buffers(worker), row_.size_of(chunk));
    });
    const auto shared = codec_.shared_keys();
    std::array<Span, 2> places = {};
    for_each_bucket(buckets, row_.length(), [&](const Bucket<Key>& bucket, Sorter<Key>& sorter) {
      sorting_.of<Key>().sort(bucket.entries, bucket.spare, bucket.size, bucket.range);
      const std::span<const Key> sorted(bucket.entries, bucket.size);
      sorter.write_keys(sorted, bucket.start, sink);
      for (std::size_t i = 0; codec_.floating && i < shared.size(); ++i) {
        if (const Span found = places_of(sorted, shared[i]); found.count > 0)
          places[i] = {bucket.start + found.first, found.count};
      }
    });
    for (std::size_t i = 0; i < shared.size(); ++i) {
      for (std::int64_t chunk = 0; chunk < row_.chunks() && places[i].count > 0; ++chunk)
        sorters_[0].restore(line_of(chunk, 0), shared[i], places[i], sink);
    }
  }

  void sort_all(std::int64_t count, const Sink& sink) {
    using Entry = std::int64_t;
    const Packing<Entry> packing(sizeof(Key) == 8 ? row_.whole_range() : KeyRange::of<Key>(),
                                 ceil_log2(row_.length()));
    // Entries that must be sorted again have to share a bucket.
    const Entry blur = packing.is_exact() ? 0 : packing.index_mask();
    Buckets<Entry> buckets(row_.sorted_sample(Buckets<Entry>::sample_size(row_.chunks()),
                                              [&](std::int64_t index) {
                                                return packing.pack(row_.key(index), index) | blur;
                                              }),
                           row_.length(), sorting_.wide);
    std::vector<KeyBuffers<Entry>> packed(row_.threads());
    row_.for_each_chunk([&](std::int64_t chunk, int worker) {
      row_.load_chunk(chunk, worker);
      packed[worker].reserve(kChunk);
      packing.pack(row_.buffers(worker).keys(), row_.size_of(chunk), chunk * kChunk,
                   packed[worker].keys());
      buckets.deal(chunk, packed[worker], row_.size_of(chunk));
    });
    packed.clear();
    for_each_bucket(buckets, count, [&](const Bucket<Entry>& bucket, Sorter<Key>& sorter) {
      sorter.sort_entries(source_.line, packing, bucket.entries, bucket.spare, bucket.size,
                          bucket.range);
      sorter.template write_entries<Entry>(
          source_, {bucket.entries, bucket.entries + std::min(bucket.size, count - bucket.start)},
          packing.index_mask(), bucket.start, sink);
    });
  }

  /// This suits a `count` so small that each chunk's own leaders are few.
  Source shortlist_by_chunk(std::int64_t count, Shortlist& shortlist) {
    std::vector<std::vector<std::int64_t>> lists(row_.chunks());
    row_.for_each_chunk([&](std::int64_t chunk, int worker) {
      if (row_.size_of(chunk) < kChunk / 2) {
        lists[chunk].resize(row_.size_of(chunk));
        return std::iota(lists[chunk].begin(), lists[chunk].end(), 0);
      }
      const auto listed = sorters_[worker].shortlist(line_of(chunk, worker), count);
      lists[chunk].assign(listed.begin(), listed.end());
    });
    std::int64_t total = 0;
    for (const auto& list : lists) total += std::ssize(list);
    std::int64_t* next = shortlist.reserve(total);
    for (std::int64_t chunk = 0; chunk < row_.chunks(); ++chunk) {
      for (const std::int64_t index : lists[chunk]) *next++ = chunk * kChunk + index;
    }
    return shortlist.gather_from(row_.line(), codec_.bytes, total);
  }

  /// The elements below the last leader, and those that tie with it up to its chunk.
  Source shortlist_by_rank(std::int64_t count, Shortlist& shortlist) {
    Ranked last = select_in_long_row(row_, sorting_, count - 1, false);
    const std::int64_t last_chunk = find_chunk(last);
    const std::int64_t room = count + kChunk;
    std::int64_t* indices = shortlist.reserve(room + kChunk);
    std::int64_t listed = 0;
    for (std::int64_t chunk = 0; chunk < row_.chunks() && listed <= room; ++chunk) {
      if (chunk > last_chunk && last.key == codec_.least_key()) break;
      listed += collect(chunk, 0, {codec_.least_key(), last.key - (chunk > last_chunk ? 1 : 0)},
                        indices + listed);
    }
    require_unchanged(listed >= count);
    return shortlist.gather_from(row_.line(), codec_.bytes, listed);
  }

  Line line_of(std::int64_t chunk, int worker) {
    return {row_.elements_of(chunk, worker), {row_.size_of(chunk), 1}};
  }

  std::int64_t collect(std::int64_t chunk, int worker, KeyRange wanted, std::int64_t* indices) {
    return sorting_.reading.collect(row_.elements_of(chunk, worker), row_.size_of(chunk), codec_,
                                    wanted, chunk * kChunk, indices);
  }

  /// Visits a copy of each bucket that holds one of the first `count` entries.
  template <class Entry, class Visit>
  void for_each_bucket(const Buckets<Entry>& buckets, std::int64_t count, const Visit& visit) {
    parallel_for(buckets.count(), row_.threads(), [&](std::int64_t bucket, int worker) {
      const std::int64_t start = buckets.start(bucket);
      const std::int64_t size = buckets.start(bucket + 1) - start;
      if (size == 0 || start >= count) return;
      const auto [entries, spare] = sorters_[worker].template buffers<Entry>(size);
      Entry* next = entries;
      for (const auto piece : buckets.pieces(bucket))
        next = std::copy(piece.begin(), piece.end(), next);
      visit(Bucket<Entry>{entries, spare, start, size, buckets.range(bucket)}, sorters_[worker]);
    });
  }

  /// The chunk that holds the entry, whose occurrence then counts from the start of that chunk.
  std::int64_t find_chunk(Ranked& entry) {
    std::vector<std::int64_t> counts(row_.chunks());
    std::atomic<std::int64_t> seen = 0;
    row_.for_each_chunk([&](std::int64_t chunk, int worker) {
      // Chunks start in about their order, so most of those that are skipped are never needed.
      counts[chunk] =
          seen > entry.occurrence ? -1 : collect(chunk, worker, {entry.key, entry.key}, nullptr);
      seen += std::max<std::int64_t>(counts[chunk], 0);
    });
    for (std::int64_t chunk = 0; chunk < row_.chunks(); ++chunk) {
      if (counts[chunk] < 0) counts[chunk] = collect(chunk, 0, {entry.key, entry.key}, nullptr);
      if (entry.occurrence < counts[chunk]) return chunk;
      entry.occurrence -= counts[chunk];
    }
    require_unchanged(false);
    return 0;
  }

  const Sorting& sorting_;
  const KeyCodec& codec_;
  Source source_;
  ChunkedRow<Key> row_;
  std::vector<Sorter<Key>> sorters_;
};

}  // namespace samebits
