// Faults in which terms a sum takes: masks, padding, lost blocks and the rescaling of a softmax.

#include <map>
#include <set>

#include "graph/indexing.hpp"
#include "judge/arrays.hpp"
#include "judge/function/search.hpp"

namespace samebits::judging {
namespace {

constexpr std::array<std::int64_t, 7> kBlocks = {64, 32, 128, 16, 256, 8, 512};

/// The largest element of `x` and its neighbour along the last axis, or the least.
Value with_neighbour(const Value& x, bool is_next, bool takes_larger) {
  const std::int64_t last = x.length(-1) - 1;
  const Value moved = is_next
                          ? graph::concatenate({slice(x, -1, 1, last), slice(x, -1, last, 1)}, -1)
                          : graph::concatenate({slice(x, -1, 0, 1), slice(x, -1, 0, last)}, -1);
  return takes_larger ? maximum(x, moved) : minimum(x, moved);
}

/// A mask is a flag that chooses between numbers, or an input that is added and holds a huge one.
bool is_mask(const Function& function, int node) {
  const Value x = function.value(node);
  if (x.rank() == 0 || x.length(-1) < 2) return false;
  if (const auto* input = function[node].as<graph::Input>();
      input != nullptr && is_real_floating(x.dtype()))
    return any_value(function.inputs()[input->number], [](double value) { return value <= -1e4; });
  return x.dtype() == DType::boolean && std::ranges::any_of(function.users(node), [&](int user) {
           return function[user].as<graph::Cast>() != nullptr &&
                  is_real_floating(function.value(user).dtype());
         });
}

/// A place where terms can go missing: an axis of one node's value, or of an operand.
struct Loop {
  int node;
  std::int64_t length;
  /// The shape in which a vector along the loop broadcasts.
  Shape shape;
  bool is_in_operand;
  int operand = 0;
};

std::optional<Loop> loop_of(const Function& function, int node) {
  const auto along = [&](const Shape& terms, const Shape& totals, bool is_in_operand) {
    Shape shape = terms;
    for (int axis = 0; axis < terms.size(); ++axis) {
      const int own = axis + totals.size() - terms.size();
      shape[axis] = own >= 0 && totals[own] == terms[axis] ? 1 : terms[axis];
    }
    return Loop{node, element_count(shape), shape, is_in_operand};
  };
  const Value x = function.value(node);
  // Without an exponential, both the total and the weighted sum of a softmax lack the term.
  if (const int exponent = function.shifted_exponent(node); exponent >= 0)
    return along(x.shape(), function.value(function[exponent].operands[1]).shape(), false);
  if (function.role(node) != Role::adds) return std::nullopt;
  if (function.is_matmul(node))
    return Loop{node, function.terms(node), {function.terms(node)}, true};
  const Shape operand = function.value(function[node].operands[0]).shape();
  if (function[node].as<graph::Reduce>() != nullptr) return along(operand, x.shape(), true);
  const auto* opaque = function[node].as<graph::Opaque>();
  if (opaque == nullptr || opaque->name != "convolution") return std::nullopt;
  return Loop{node, function.terms(node), {function.terms(node)}, true, 1};
}

/// Loops of one length are likely one loop of the kernel, so they are also tried together.
std::vector<std::vector<Loop>> loop_sets(const Search& search) {
  std::vector<std::vector<Loop>> sets;
  std::map<std::int64_t, std::vector<Loop>> by_length;
  for (const int node : search.function().live()) {
    const std::optional<Loop> loop = loop_of(search.function(), node);
    if (!loop || loop->length < 2) continue;
    sets.insert(loop->is_in_operand ? sets.end() : sets.begin(), {*loop});
    by_length[loop->length].push_back(*loop);
  }
  for (const auto& [length, loops] : by_length) {
    if (loops.size() > 1) sets.push_back(loops);
  }
  // One routine may also serve all the products.
  std::vector<Loop> products;
  for (const auto& [length, loops] : by_length)
    std::ranges::copy_if(loops, std::back_inserter(products),
                         [&](const Loop& loop) { return search.function().is_product(loop.node); });
  if (products.size() > 1 && products[0].length != products.back().length) sets.push_back(products);
  return sets;
}

/// Leaves out block number `number` of each loop, or with -1 the last. The first block stays if it
/// is the only one.
Evidence::Guess attempt_without(Search& search, const std::vector<Loop>& loops, std::int64_t block,
                                std::int64_t number) {
  const Function& function = search.function();
  const auto stretch_of = [&](const Loop& loop) {
    const std::int64_t first = (number < 0 ? (loop.length - 1) / block : number) * block;
    if (block >= loop.length || first >= loop.length) return std::pair(loop.length, loop.length);
    return std::pair(first, std::min(first + block, loop.length));
  };
  const auto mutation = [&](int node, Values& operands, Widened& wide) -> std::optional<Value> {
    const auto loop = std::ranges::find(loops, node, &Loop::node);
    if (loop == loops.end()) return std::nullopt;
    std::vector<std::int64_t> kept(loop->length, 1);
    std::fill(kept.begin() + stretch_of(*loop).first, kept.begin() + stretch_of(*loop).second, 0);
    const Value flags = graph::integers(wide.graph(), kept, loop->shape);
    if (!loop->is_in_operand) return where(flags, wide.apply(node, operands), 0);
    const auto* reduce = function[node].as<graph::Reduce>();
    if (reduce != nullptr && reduce->statistic == graph::Statistic::var) {
      const Value deviations =
          operands[0] -
          mean(loops.size() > 1 ? where(flags, operands[0], 0) : operands[0], function.axes(node));
      return mean(where(flags, deviations * deviations, 0), function.axes(node));
    }
    operands[loop->operand] = where(flags, operands[loop->operand], 0);
    return std::nullopt;
  };
  const std::int64_t length = loops.back().length;
  const auto [first, end] = stretch_of(loops.back());
  const std::string place =
      concat(function.describe(loops.back().node), loops.size() > 1 ? ", and at other sums" : "");
  if (end == length)
    return search.attempt(Cause::tail_skipped,
                          concat("only ", first, " of ", length, " were read, at ", place),
                          mutation);
  return search.attempt(Cause::terms_skipped,
                        concat("terms ", first, " to ", end - 1, " of ", length, ", at ", place),
                        mutation);
}

std::set<std::int64_t> padded_lengths(std::int64_t length) {
  std::set<std::int64_t> lengths = {std::int64_t{1} << ceil_log2(length)};
  for (const std::int64_t block : kBlocks) lengths.insert(round_up(length, block));
  lengths.erase(length);
  return lengths;
}

/// Along the last axis, the largest element of each one's own block and of those met before it.
Value running_largest(const Value& x, std::int64_t block, bool goes_back) {
  const auto procedure = [=](const Tensors& in, Device /*device*/) {
    const Tensor result = to_device(in[0], Device());
    const std::int64_t length = result.shape().back();
    for (std::int64_t row = 0; row < result.size(); row += length) {
      double largest = -HUGE_VAL;
      for (std::int64_t met = 0; met < length; met += block) {
        const std::int64_t first = goes_back ? (length - 1) / block * block - met : met;
        const std::span part(result.mutable_data<double>() + row + first,
                             std::min(block, length - first));
        largest = std::max(largest, std::ranges::max(part));
        std::ranges::fill(part, largest);
      }
    }
    return Tensors{result};
  };
  return opaque(x.graph(), "running_largest", {x}, {x.node().type}, procedure)[0];
}

}  // namespace

void search_masks(Search& search) {
  const Function& function = search.function();
  const std::vector<int> masks = search.nodes([&](int node) { return is_mask(function, node); });
  std::vector<std::vector<int>> sets = {masks};
  for (const int mask : masks) {
    if (masks.size() > 1) sets.push_back({mask});
  }
  for (const std::vector<int>& set : masks.empty() ? decltype(sets)() : sets) {
    for (const bool is_next : {false, true}) {
      for (const bool takes_larger : {true, false}) {
        const std::string detail = concat("an edge lies one place ", is_next ? "earlier" : "later",
                                          function.place(set[0]));
        search.attempt(Cause::mask_offset, detail,
                       changing(set, [=](int, const Value& x, const Values&) {
                         return with_neighbour(x, is_next, takes_larger);
                       }));
      }
    }
    for (const bool is_largest : {true, false}) {
      search.attempt(Cause::step_skipped, concat("a mask is ignored", function.place(set[0])),
                     changing(set, [=](int, const Value& x, const Values&) {
                       const Value flags = cast(x, DType::float64);
                       return broadcast(
                           cast(is_largest ? max(flags, {}) : -max(-flags, {}), x.dtype()),
                           x.shape());
                     }));
    }
  }
}

void search_padding(Search& search) {
  const Function& function = search.function();
  std::map<std::int64_t, std::vector<int>> means;
  for (const int node : search.nodes([&](int i) {
         return function.role(i) == Role::adds && function[i].as<graph::Reduce>() != nullptr;
       })) {
    const std::int64_t length = function.terms(node);
    const int exponent = function.shifted_exponent(function.source(function[node].operands[0]));
    if (function[node].as<graph::Reduce>()->statistic != graph::Statistic::sum)
      means[length].push_back(node);
    if (exponent < 0 ||
        function.value(function[exponent].operands[1]).shape() != function.value(node).shape())
      continue;
    for (const std::int64_t padded : padded_lengths(length)) {
      const auto mutation = [&](int own, Values& operands, Widened& wide) -> std::optional<Value> {
        if (own != node) return std::nullopt;
        return fma(exp(-wide[function[exponent].operands[1]]), padded - length,
                   wide.apply(own, operands));
      };
      search.attempt(Cause::padded_terms,
                     concat("zeros fill it up to ", padded, ", at ", function.describe(node)),
                     mutation);
    }
  }
  for (const auto& [length, nodes] : means) {
    std::vector<std::vector<int>> sets = {nodes};
    for (std::size_t i = 0; i < nodes.size() && nodes.size() > 1; ++i) sets.push_back({nodes[i]});
    for (const std::int64_t padded : padded_lengths(length)) {
      const double share = static_cast<double>(length) / static_cast<double>(padded);
      for (const int node : nodes) {
        if (function[node].as<graph::Reduce>()->statistic != graph::Statistic::var) continue;
        search.attempt(Cause::padded_terms,
                       concat("zeros fill it up to ", padded, ", at ", function.describe(node)),
                       changing({node}, [&](int, const Value& x, const Values& operands) {
                         const Value centre = mean(operands[0], function.axes(node));
                         return x + centre * centre * (1 / share - 1);
                       }));
      }
      for (const std::vector<int>& set :
           sets) {  // Of the deviations from the mean, those of the padding may count or not.
        for (const bool counts_padding : {false, true}) {
          const auto is_variance = [&](int node) {
            return function[node].as<graph::Reduce>()->statistic == graph::Statistic::var;
          };
          if (counts_padding && std::ranges::none_of(set, is_variance)) continue;
          const auto change = [&](int node, const Value& x, const Values& operands) {
            if (!is_variance(node)) return x * share;
            const Value centre = mean(operands[0], function.axes(node));
            const double moved = set.size() > 1 ? 1 - share : 0;
            const double of_padding = counts_padding ? (1 - share) * (1 - moved) * (1 - moved) : 0;
            return x * share + centre * centre * (share * moved * moved + of_padding);
          };
          search.attempt(Cause::padded_terms,
                         concat("the divisor is ", padded, ", at ", function.describe(set[0])),
                         changing(set, change));
        }
      }
    }
  }
}

void search_tails(Search& search) {
  for (const std::vector<Loop>& loops : loop_sets(search)) {
    const std::int64_t length = loops.back().length;
    std::vector<std::int64_t> tried;
    for (const std::int64_t block : {64, 32, 128, 16, 256, 8, 4, 1, 512}) {
      const std::int64_t first = (length - 1) / block * block;
      if (first == 0 || (loops[0].length == length && std::ranges::count(tried, first) > 0))
        continue;
      tried.push_back(first);
      attempt_without(search, loops, block, -1);
    }
  }
}

/// Halves the stretch again and again, and keeps the half whose loss explains more.
void search_blocks(Search& search) {
  const Evidence::Guess exact = search.evidence().exact();
  for (const std::vector<Loop>& loops : loop_sets(search)) {
    const std::int64_t length = loops.back().length;
    std::int64_t first = 0;
    double before = 0;
    for (std::int64_t size = (std::int64_t{1} << ceil_log2(length)) / 2; size > 0; size /= 2) {
      std::array<double, 2> shares = {0, 0};
      for (int half = 0; half < 2 && first + half * size < length; ++half) {
        const Evidence::Guess guess = attempt_without(search, loops, size, first / size + half);
        if (guess.empty()) return;
        const auto [multiple, share] = search.evidence().project(exact, guess);
        shares.at(half) = multiple > 0 ? share : 0;
      }
      if (std::ranges::max(shares) < 0.7 * before || std::ranges::max(shares) == 0) break;
      before = std::ranges::max(shares);
      first += shares[1] > shares[0] ? size : 0;
    }
  }
}

/// Where all terms have one sign, any lost block looks much like another, and halving goes astray.
void search_each_block(Search& search) {
  const std::vector<std::vector<Loop>> sets = loop_sets(search);
  for (const std::int64_t block : {128, 64, 32, 16}) {
    for (const std::vector<Loop>& loops : sets) {
      for (std::int64_t number = 0; (number + 1) * block < loops.back().length; ++number) {
        if (search.has_replay() || attempt_without(search, loops, block, number).empty()) return;
      }
    }
  }
}

void search_rescaling(Search& search) {
  const Function& function = search.function();
  for (const int node : search.nodes([&](int i) { return function.shifted_exponent(i) >= 0; })) {
    for (const std::int64_t block : kBlocks) {
      if (block >= function.value(node).length(-1)) continue;
      // FlashAttention goes through the keys from the last block.
      for (int variant = 0; variant < 6; ++variant) {
        const std::string_view what =
            std::array{"the weighted sum", "the total", "both"}.at(variant % 3);
        const auto mutation = [&](int user, Values& operands,
                                  Widened& wide) -> std::optional<Value> {
          const bool is_total = function[user].as<graph::Reduce>() != nullptr;
          if (what == (is_total ? "the weighted sum" : "the total")) return std::nullopt;
          for (std::size_t i = 0; i < operands.size(); ++i) {
            if (function[user].operands[i] != node) continue;
            const Value& scores = wide[function[function.shifted_exponent(node)].operands[0]];
            const Value stale = exp(scores - running_largest(scores, block, variant >= 3));
            operands[i] = where(equal(stale, stale), stale, 0);
          }
          return std::nullopt;
        };
        search.attempt(
            Cause::rescale_missed,
            concat("for ", what, ", in blocks of ", block, ", at ", function.describe(node)),
            mutation);
      }
    }
  }
}

}  // namespace samebits::judging
