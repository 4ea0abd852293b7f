// Plans and launches the stable sorts, their selections and the running extremes.

#include "core/arithmetic.hpp"
#include "core/host_memory.hpp"
#include "core/text.hpp"
#include "ops/sort/backends.hpp"
#include "ops/sort/entries.h"
#include "ops/sort/sort_device.hpp"

namespace samebits {
namespace {

static_assert(int{SB_DIGITS} == kGroupSize);

using Buffer = std::shared_ptr<const void>;

SbReader device_reader(const KeyCodec& codec) {
  return {device_codec(codec), codec.bytes, codec.floating ? 1 : 0};
}

/// `long_entries` builds the kernel for 64-bit keys with an index beside them.
Kernel entry_kernel(std::string_view file, bool long_entries = false) {
  Kernel kernel = keyed_kernel(file, codec_of(DType::int64));
  if (long_entries) kernel.constants.emplace_back("SB_LONG_ENTRIES", 1);
  return kernel;
}

class DeviceSort {
 public:
  explicit DeviceSort(const SortTask& task)
      : task_(task),
        accelerator_(Accelerator::of(task.x.device())),
        x_(task.x.location().base),
        long_entries_(task.codec.bytes == 8) {}

  /// The wanted entries of each row in any order, by radix selection on the key and then the index.
  [[nodiscard]] Buffer select() const {
    const Rows& rows = task_.rows;
    const std::int64_t to_fill = ceil_div(accelerator_.resident_threads() / kGroupSize, rows.count);
    const std::int64_t slice_length = round_up(ceil_div(rows.length, to_fill), SB_TILE);
    SbSearchParams params{.rows = device_rows(rows, task_.x),
                          .reader = device_reader(task_.codec),
                          .slices = ceil_div(rows.length, slice_length),
                          .slice_length = slice_length,
                          .in_index = 0,
                          .shift = -1,
                          .rank = task_.rank.value_or(task_.out.length - 1),
                          .nan_wins = task_.nan_wins ? 1 : 0,
                          .wanted = task_.out.length};
    const std::int64_t groups = rows.count * params.slices;
    const Buffer searches = accelerator_.allocate(byte_count(rows.count, sizeof(SbSearch)));
    const Buffer counters =
        accelerator_.allocate(byte_count(rows.count, 4 * std::int64_t{SB_COUNTERS}));
    const auto pick = [&] {
      accelerator_.launch(entry_kernel("ops/sort/pick_digit.cl"), rows.count, params,
                          {searches.get(), counters.get()});
    };
    pick();
    for (const std::int64_t digits :
         {std::int64_t{task_.codec.bytes}, ceil_div(ceil_log2(rows.length), 8)}) {
      for (params.shift = 8 * (digits - 1); params.shift >= 0; params.shift -= 8) {
        accelerator_.launch(entry_kernel("ops/sort/count_digits.cl"), groups, params,
                            {x_, searches.get(), counters.get()});
        pick();
        params.nan_wins = 0;
      }
      params.in_index = 1;
    }
    Buffer entries = allocate_entries(params.wanted);
    accelerator_.launch(entry_kernel("ops/sort/collect_entries.cl", long_entries_), groups, params,
                        {x_, searches.get(), counters.get(), entries.get()});
    return entries;
  }

  /// Sorts what `select` gave, or without it the whole rows, and writes the results.
  void sort(const Buffer& given) const {
    Rows rows = task_.rows;
    if (given) rows.length = task_.out.length;
    const TilePlan plan = plan_tiles(task_.x, rows, task_.codec, !given);
    const SbSortParams params{plan.tiling,
                              device_reader(task_.codec),
                              {task_.out.length, task_.out.stride},
                              given ? 0 : task_.rank.value_or(0),
                              !given && task_.nan_wins ? 1 : 0};
    Buffer runs = rows.length > SB_TILE ? allocate_entries(rows.length) : nullptr;
    accelerator_.launch(entry_kernel("ops/sort/sort_entries.cl", long_entries_), plan.groups,
                        params, {x_, given.get(), runs.get(), task_.out.values, task_.out.indices});
    if (!runs) return;
    const Sortable sortable{entry_kernel({}, long_entries_).constants, task_.codec.bytes,
                            long_entries_ ? 0 : 32};
    finish_long_rows(accelerator_, sortable, plan, runs,
                     given ? given : allocate_entries(rows.length));
    accelerator_.launch(entry_kernel("ops/sort/write_entries.cl", long_entries_), plan.groups,
                        params, {x_, runs.get(), task_.out.values, task_.out.indices});
  }

 private:
  [[nodiscard]] Buffer allocate_entries(std::int64_t each) const {
    return accelerator_.allocate(byte_count(task_.rows.count * each, long_entries_ ? 12 : 8));
  }

  const SortTask& task_;
  Accelerator& accelerator_;
  const void* x_;
  bool long_entries_;
};

}  // namespace

void run_on_device(const SortTask& task) {
  const std::int64_t length = task.rows.length;
  if (length > UINT32_MAX) {
    throw DeviceError(concat(task.x.device(), " sorts axes of at most ", UINT32_MAX,
                             " elements, got ", length, "; use the CPU"));
  }
  const DeviceSort sorter(task);
  // A row that fits a tile is sorted in local memory in one launch, which no selection beats.
  sorter.sort(length > SB_TILE && task.out.length <= length / 2 ? sorter.select() : nullptr);
}

void run_on_device(const RunningTask& task) {
  Accelerator& accelerator = Accelerator::of(task.x.device());
  const TeamPlan plan = plan_teams(accelerator, task.rows, true);
  SbRunningParams params{device_rows(task.rows, task.x),
                         plan.teams,
                         device_reader(task.codec),
                         {task.out.length, task.out.stride}};
  const Kernel kernel = entry_kernel("ops/sort/running_leaders.cl");
  const void* x = task.x.location().base;
  Buffer leaders;
  if (plan.teams.slices > 1) {
    leaders = accelerator.allocate(task.rows.count * plan.teams.slices * 16);
    accelerator.launch(kernel, plan.groups, params, {x, leaders.get(), nullptr, nullptr});
  }
  accelerator.launch(kernel, plan.groups, params,
                     {x, leaders.get(), task.out.values, task.out.indices});
}

}  // namespace samebits
