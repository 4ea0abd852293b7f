// Runs a tape over all the tiles of its group.

#include <cstring>

#include "cpu/tiling.hpp"
#include "graph/row_reducer.hpp"
#include "graph/tape.hpp"

namespace samebits::graph {
namespace {

/// One worker's registers.
class TapeRunner {
 public:
  TapeRunner(const Tape& tape, const GroupTask& task, Device device, std::byte* scratch)
      : tape_(tape),
        task_(task),
        scratch_(scratch),
        places_(tape.registers.size()),
        contents_(tape.registers.size()) {
    const auto reduce = std::ranges::find(tape.steps, TapeStep::Kind::reduce, &TapeStep::kind);
    if (reduce != tape.steps.end())
      reducer_.emplace(tape.registers[reduce->result].dtype, tape.columns, device);
  }

  void run(std::int64_t begin, std::int64_t end) {
    const std::int64_t across = ceil_div(tape_.columns, tape_.tile_columns);
    const std::int64_t down = ceil_div(tape_.rows.size, tape_.tile_rows);
    for (std::int64_t tile = begin; tile < end; ++tile) {
      move_to(tile / across / down, tile / across % down * tape_.tile_rows,
              tile % across * tape_.tile_columns);
      last_summed_ = -1;
      for (const TapeStep& step : tape_.steps) run(step);
    }
  }

 private:
  /// What a register that persists was last filled from, and for how many columns.
  struct Contents {
    const std::byte* source = nullptr;
    std::int64_t columns = 0;

    bool operator==(const Contents&) const = default;
  };

  void move_to(std::int64_t plane, std::int64_t row, std::int64_t column) {
    rows_ = std::min(tape_.tile_rows, tape_.rows.size - row);
    columns_ = std::min(tape_.tile_columns, tape_.columns - column);
    std::array<std::int64_t, kMostArrays> offsets = {};
    for (std::size_t level = tape_.outer.size(); level-- > 0;) {
      const ArrayLoop& loop = tape_.outer[level];
      const std::int64_t step = plane % loop.size;
      plane /= loop.size;
      for (int i = 0; i < kMostArrays; ++i) offsets[i] += step * loop.strides[i];
    }
    for (std::size_t i = 0; i < task_.arrays.size(); ++i) {
      const TileLayout& layout = tape_.layouts[i];
      const std::int64_t offset =
          offsets[i] + row * layout.row_stride + column * layout.columns[0].stride;
      corners_[i] = task_.arrays[i]->mutable_bytes() + offset * size_of(task_.arrays[i]->dtype());
    }
  }

  void run(const TapeStep& step) {
    switch (step.kind) {
      case TapeStep::Kind::nothing:
        return;
      case TapeStep::Kind::borrow:
        places_[step.result] = in_array(step.detail);
        return;
      case TapeStep::Kind::gather:
        return load(step);
      case TapeStep::Kind::scalar:
        places_[step.result].first =
            const_cast<std::byte*>(reinterpret_cast<const std::byte*>(&task_.scalars[step.detail]));
        return;
      case TapeStep::Kind::repeat:
        return repeat(step);
      case TapeStep::Kind::apply:
        return apply(step);
      case TapeStep::Kind::reduce:
        return reduce(step);
      case TapeStep::Kind::store:
        return store(step);
    }
  }

  [[nodiscard]] RowsAt in_array(int array) const {
    return {corners_[array],
            tape_.layouts[array].row_stride * size_of(task_.arrays[array]->dtype())};
  }

  [[nodiscard]] std::int64_t width_of(int number) const {
    return tape_.registers[number].spread == Spread::per_element ? columns_ : 1;
  }

  [[nodiscard]] int size_in(int number) const { return tape_.registers[number].bytes; }

  RowsAt& place_result(int number) {
    const Register& own = tape_.registers[number];
    RowsAt& place = places_[number];
    if (own.target >= 0) return place = in_array(own.target);
    place.first = scratch_ + own.buffer * tape_.buffer_bytes;
    place.step = own.spread == Spread::one ? 0 : width_of(number) * size_in(number);
    return place;
  }

  /// Whether a register persists and has these contents already. If not, it is about to.
  bool holds(int number, const std::byte* source) {
    const Contents due{source, columns_};
    return tape_.registers[number].persists && std::exchange(contents_[number], due) == due;
  }

  void load(const TapeStep& step) {
    const Register& own = tape_.registers[step.result];
    const TileLayout& layout = tape_.layouts[step.detail];
    const RowsAt from = in_array(step.detail);
    RowsAt& to = place_result(step.result);
    if (holds(step.result, from.first)) return;
    const std::int64_t rows = own.spread == Spread::one ? 1
                              : own.persists            ? tape_.tile_rows
                                                        : rows_;
    const std::int64_t width = width_of(step.result);
    const int size = size_of(task_.arrays[step.detail]->dtype());
    const bool is_one_loop = width == 1 || layout.columns.size() == 1;
    if (step.loop != nullptr && is_one_loop && layout.columns[0].stride == 1 && width >= kLongRow) {
      for (std::int64_t row = 0; row < rows; ++row)
        step.loop({from.row(row), nullptr, nullptr, to.row(row), width});
      return;
    }
    std::byte* packed = step.loop != nullptr ? scratch_ : to.first;
    if (is_one_loop) {
      samebits::gather(packed, from.first, size, {rows, layout.row_stride},
                       {width, layout.columns[0].stride});
    } else {
      for (std::int64_t row = 0; row < rows; ++row)
        samebits::gather(packed + row * width * size, from.row(row), size, layout.columns, 0,
                         width);
    }
    if (step.loop != nullptr) step.loop({packed, nullptr, nullptr, to.first, rows * width});
  }

  void repeat(const TapeStep& step) {
    const RowsAt& from = places_[step.operands[0]];
    RowsAt& to = place_result(step.result);
    const bool persists = tape_.registers[step.result].persists;
    if (holds(step.result, from.first)) return;
    const int size = size_in(step.result);
    samebits::gather(to.first, from.first, size,
                     {persists ? tape_.tile_rows : rows_, from.step / size},
                     {width_of(step.result), 0});
  }

  void apply(const TapeStep& step) {
    const Spread spread = tape_.registers[step.result].spread;
    const std::int64_t width = width_of(step.result);
    const RowsAt& out = place_result(step.result);
    bool is_one_run = out.step == width * size_in(step.result);
    std::array<RowsAt, kMostTileOperands> in = {};
    for (std::size_t i = 0; i < in.size() && step.operands[i] >= 0; ++i) {
      const Register& own = tape_.registers[step.operands[i]];
      in[i] = places_[step.operands[i]];
      is_one_run = is_one_run && (own.spread == Spread::one ||
                                  (own.spread == spread && in[i].step == width * own.bytes));
    }
    const TileRun run{in, out, is_one_run ? 1 : rows_, is_one_run ? rows_ * width : width};
    if (step.tile_loop != nullptr) return step.tile_loop(run);
    for (std::int64_t row = 0; row < run.rows; ++row)
      step.loop({in[0].row(row), in[1].row(row), in[2].row(row), out.row(row), run.width});
  }

  void reduce(const TapeStep& step) {
    const int terms = step.operands[0];
    const auto statistic = static_cast<Statistic>(step.detail);
    const RowBlock block{places_[terms].first, places_[terms].step / size_in(terms), rows_};
    if (statistic != Statistic::max && std::exchange(last_summed_, terms) != terms)
      reducer_->take(block, tape_.registers[terms].has_variance_taken);
    reducer_->reduce(statistic, block, place_result(step.result).first);
  }

  void store(const TapeStep& step) {
    const TileLayout& layout = tape_.layouts[step.detail];
    const int size = size_of(task_.arrays[step.detail]->dtype());
    const RowsAt& from = places_[step.operands[0]];
    const RowsAt to = in_array(step.detail);
    const auto put = [&](const std::byte* values, std::byte* place, Extent along) {
      if (step.loop != nullptr) {
        std::byte* converted = along.stride == 1 ? place : scratch_;
        step.loop({values, nullptr, nullptr, converted, along.size});
        values = converted;
      }
      if (values != place) scatter(place, along, values, size);
    };
    const std::int64_t width = width_of(step.operands[0]);
    if (width == 1 && from.step == size_in(step.operands[0]))
      return put(from.first, to.first, {rows_, layout.row_stride});
    if (layout.columns.size() == 1 && layout.columns[0].stride == 1 && layout.row_stride == width &&
        from.step == width * size_in(step.operands[0]))
      return put(from.first, to.first, {rows_ * width, 1});
    for (std::int64_t row = 0; row < rows_; ++row) {
      for_each_run(layout.columns, 0, width, width,
                   [&](std::int64_t column, std::int64_t offset, std::int64_t count) {
                     put(from.row(row) + column * size_in(step.operands[0]),
                         to.row(row) + offset * size, {count, layout.columns.back().stride});
                   });
    }
  }

  const Tape& tape_;
  const GroupTask& task_;
  std::byte* scratch_;
  std::vector<RowsAt> places_;
  std::vector<Contents> contents_;
  std::optional<RowReducer> reducer_;
  int last_summed_ = -1;
  /// The tile: its size, and its first element in each array.
  std::int64_t rows_ = 0;
  std::int64_t columns_ = 0;
  std::array<std::byte*, kMostArrays> corners_ = {};
};

}  // namespace

void run_on_cpu(const GroupTask& task, Device device) {
  const Tape tape(task, isa_of(device));
  std::int64_t tiles =
      ceil_div(tape.columns, tape.tile_columns) * ceil_div(tape.rows.size, tape.tile_rows);
  for (const ArrayLoop& loop : tape.outer) tiles *= loop.size;
  const int threads =
      threads_for(tape.cost * static_cast<double>(element_count(task.group.domain)));
  WorkerScratch scratch(threads, tape.buffers * tape.buffer_bytes);
  // Neighbouring tiles go to one thread, which then has the output's pages to itself.
  const std::int64_t per_task = ceil_div(tiles, threads == 1 ? 1 : 8 * std::int64_t{threads});
  parallel_for_ranges(tiles, per_task, threads,
                      [&](std::int64_t begin, std::int64_t end, int worker) {
                        TapeRunner(tape, task, device, scratch.of(worker)).run(begin, end);
                      });
}

}  // namespace samebits::graph
