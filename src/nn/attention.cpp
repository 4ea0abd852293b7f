// Attention, in which a query's closed keys take no part.

#include "nn/attention.hpp"

#include <cmath>

#include "core/entry_point.hpp"
#include "graph/indexing.hpp"
#include "graph/program.hpp"
#include "nn/masked_matmul.hpp"
#include "nn/sampling.hpp"
#include "nn/softmax.hpp"
#include "nn/windows.hpp"
#include "numeric/element.hpp"
#include "samebits/nn.hpp"

namespace samebits::layers {
namespace {

constexpr double kClosed = -std::numeric_limits<double>::infinity();

/// Which keys take part, as bool in the shape of the mask.
Value open_keys(const Value& mask) {
  if (mask.dtype() == DType::boolean || mask.size() == 0) return cast(mask, DType::boolean);
  const Value wide = Precision(mask).widen(mask);
  const SbType type = real_type(mask.dtype());
  const double lowest = -sb_to_double(sb_infinity(type.format) - 1, type);
  const Value is_possible = !equal(wide, kClosed);
  const Value is_open = is_possible & !equal(wide, lowest);
  // The lowest number closes a key only beside an open one. Otherwise it is a score like any.
  return cast(is_open | (max(is_possible, -1) & !max(is_open, -1)), DType::boolean);
}

void require_mask_fits(const std::optional<Value>& mask, const Shape& scores) {
  if (mask && broadcast_shape(mask->shape(), scores) != scores) {
    throw ValueError(
        concat("a mask of shape ", mask->shape(), " does not broadcast to the scores' ", scores));
  }
}

double scale_for(std::int64_t width, std::optional<double> scale) {
  return scale.value_or(width > 0 ? 1 / std::sqrt(static_cast<double>(width)) : 1);
}

/// `product` is that of the queries and the keys, which are `width` wide.
Value attention_scores(const Value& product, const std::optional<Value>& mask,
                       const std::optional<Value>& is_open, std::int64_t width,
                       std::optional<double> scale) {
  require_mask_fits(mask, product.shape());
  const Precision precision(product);
  Value scores = precision.widen(product) * scale_for(width, scale);
  if (mask && mask->dtype() != DType::boolean) scores = scores + precision.widen(*mask);
  if (is_open) scores = where(*is_open, scores, kClosed);
  return precision.narrow(scores);
}

/// [query, key]: whether the key is not after the query. Each row is the last one shifted.
Value not_later(const graph::Graph& graph, std::int64_t first, std::int64_t queries,
                std::int64_t keys) {
  const Tensor band(DType::boolean, {queries + keys});
  for (std::int64_t i = 0; i < band.size(); ++i)
    band.mutable_data<bool>()[i] = i <= first + queries;
  return restride(constant(graph, band), {queries, keys}, {{queries}, {{0, -1}, {0, 1}}});
}

/// A product with the keys or the values, whose shared heads are not copied.
Value by_head(const Value& x, const Value& y, const std::optional<Value>& is_open = {}) {
  if (!serves_several(y, x)) return is_open ? masked_matmul(x, y, *is_open) : matmul(x, y);
  const std::int64_t groups = heads_of(y);
  const Value left = in_groups(x, groups);
  const Value right = in_groups(y, groups);
  const Value product =
      is_open ? masked_matmul(left, right, in_groups(*is_open, groups)) : matmul(left, right);
  const Shape grouped = product.shape();
  Shape shape(grouped.begin(), grouped.end() - 4);
  for (const std::int64_t size : {heads_of(x), x.length(-2), y.length(-1)}) shape.push_back(size);
  return reshape(product, shape);
}

/// The gradient of a broadcast from `shape`.
Value summed_to(const Value& grad, const Shape& shape) {
  const int added = grad.rank() - shape.size();
  Shape axes;
  for (int axis = 0; axis < grad.rank(); ++axis) {
    if (grad.length(axis) != (axis < added ? 1 : shape[axis - added])) axes.push_back(axis);
  }
  return reshape(axes.empty() ? grad : sum(grad, Axes(axes)), shape);
}

/// The gradient of `by_head(x, y)` for y. One matrix gets one product over the whole batch.
Value right_gradient(const Value& grad, const Value& x, const Value& y) {
  const auto rows = [](const Value& of) {
    const Shape shape = of.shape();
    return reshape(of, {element_count({shape.begin(), shape.end() - 1}), shape.back()});
  };
  if (y.rank() == 2) return matmul(transposed(rows(x)), rows(grad));
  return summed_over_sharers(matmul(transposed(x), grad), y, x);
}

void require_operands(const AttentionCall& call) {
  const Value& q = call.q;
  const Value& k = call.k;
  const Value& v = call.v;
  const std::optional<Value>& mask = call.mask;
  if (!is_real_floating(q.dtype()) || k.dtype() != q.dtype() || v.dtype() != q.dtype()) {
    throw TypeError(concat("q, k and v must have one real floating type, got ", q.dtype(), ", ",
                           k.dtype(), " and ", v.dtype()));
  }
  if (mask && mask->dtype() != DType::boolean && !is_real_floating(mask->dtype()))
    throw TypeError(concat("mask must be bool or of a real floating type, got ", mask->dtype()));
  const auto refuse = [&](std::string_view rule) {
    throw ValueError(
        concat(rule, "; got the shapes ", q.shape(), ", ", k.shape(), " and ", v.shape()));
  };
  if (std::min({q.rank(), k.rank(), v.rank()}) < 2) refuse("q, k and v need at least two axes");
  if (q.length(-1) != k.length(-1)) refuse("q and k must have one width");
  if (k.length(-2) != v.length(-2)) refuse("k and v must have as many tokens");
  if (!batch_of(q, {k, v}))
    refuse("the heads of k and v must divide those of q, and other leading axes broadcast");
  require_mask_fits(mask, joined(*batch_of(q, {k}), {q.length(-2), k.length(-2)}));
  if (call.key && (!is_integer(call.key->dtype()) || call.key->shape() != Shape{2}))
    throw TypeError("the key must be two integers");
}

/// The steps up to the shares, in the working type.
struct Attention {
  const AttentionCall& call;
  Precision precision;
  Value q, k, v;
  /// The mask, joined with the causal one.
  std::optional<Value> mask;
  std::optional<Value> is_earlier;
  std::optional<Value> is_open;
  /// The partition follows the order of the nodes, so all that it cannot fuse comes first.
  Value product;
  std::optional<Value> is_kept;

  explicit Attention(const AttentionCall& of)
      : call(of),
        precision(of.q),
        q(precision.widen(of.q)),
        k(precision.widen(of.k)),
        v(precision.widen(of.v)),
        mask(of.mask),
        product(by_head(q, transposed(k))) {
    if (of.key) is_kept = dropout_mask(*of.key, product.shape(), of.p);
    if (of.causal) {
      is_earlier = not_later(q.graph(), of.first_query, q.length(-2), k.length(-2));
      const bool is_added = mask && mask->dtype() != DType::boolean;
      mask = mask ? where(*is_earlier, *mask, is_added ? Term(kClosed) : Term(false)) : is_earlier;
    }
    if (mask) is_open = open_keys(*mask);
  }

  [[nodiscard]] Value shares() const {
    return safe_softmax(attention_scores(product, mask, is_open, 0, call.scale), -1);
  }

  [[nodiscard]] Value dropped(const Value& x) const {
    return is_kept ? dropped_out(x, *is_kept, call.p) : x;
  }

  [[nodiscard]] Value zero_if_closed(const Value& x) const {
    return is_open ? where(*is_open, x, 0) : x;
  }
};

using Optional = const std::optional<Value>&;

AttentionCall checked_call(In q, In k, In v, Optional mask, std::optional<bool> causal,
                           std::optional<double> scale, Optional key, std::optional<double> p) {
  AttentionCall call{
      q, k, v, mask, causal.value_or(false), scale_for(q.length(-1), scale), key, p.value_or(0)};
  require_operands(call);
  return call;
}

Value attention(In q, In k, In v, Optional mask, std::optional<bool> causal,
                std::optional<double> scale, Optional key, std::optional<double> p) {
  const AttentionCall call = checked_call(q, k, v, mask, causal, scale, key, p);
  const std::optional<Value> result = attention_by_blocks(call);
  return result ? *result : attention_by_steps(call);
}

/// For q, k, v and a mask that is added. Only that last one needs all the scores.
Values attention_gradient(In grad, In q, In k, In v, Optional mask, std::optional<bool> causal,
                          std::optional<double> scale, Optional key, std::optional<double> p) {
  const AttentionCall call = checked_call(q, k, v, mask, causal, scale, key, p);
  Values gradients = attention_gradient_by_steps(grad, call);
  if (const std::optional<Values> blockwise = attention_gradient_by_blocks(grad, call))
    std::ranges::copy(*blockwise, gradients.begin());
  return gradients;
}

}  // namespace

bool serves_several(const Value& y, const Value& x) {
  return heads_of(y) > 1 && heads_of(x) > heads_of(y) && heads_of(x) % heads_of(y) == 0;
}

Value in_groups(const Value& x, std::int64_t groups) {
  if (x.rank() < 3) return x;
  Shape shape = x.shape();
  shape.push_back(x.length(-1));
  shape[x.rank() - 1] = x.length(-2);
  shape[x.rank() - 2] = 1;
  if (heads_of(x) > 1) {
    shape[x.rank() - 3] = groups;
    shape[x.rank() - 2] = heads_of(x) / groups;
  }
  return reshape(x, shape);
}

std::optional<Shape> batch_of(const Value& q, std::initializer_list<Value> others) {
  const auto leading = [&](const Value& x) {
    const Shape shape = x.shape();
    Shape own(shape.begin(), shape.end() - 2);
    if (serves_several(x, q)) own.back() = heads_of(q);
    return own;
  };
  std::optional<Shape> batch = leading(q);
  for (const Value& x : others) batch = batch ? broadcast_shape(*batch, leading(x)) : batch;
  return batch;
}

Value summed_over_sharers(const Value& gradients, const Value& y, const Value& q) {
  if (!serves_several(y, q)) return summed_to(gradients, y.shape());
  Shape repeated = y.shape();
  repeated[y.rank() - 3] = heads_of(q);
  return reshape(sum(in_groups(summed_to(gradients, repeated), heads_of(y)), -3), y.shape());
}

Value attention_by_steps(const AttentionCall& call) {
  const Attention of(call);
  return of.precision.narrow(by_head(of.dropped(of.shares()), of.v, of.is_open));
}

Values attention_gradient_by_steps(const Value& grad, const AttentionCall& call) {
  const Attention of(call);
  const Value g = of.precision.widen(grad);
  const Value pulled = by_head(g, transposed(of.v));
  const Value shares = of.shares();
  const Value survivors = of.dropped(shares);
  const Value of_shares = of.dropped(summed_to(of.zero_if_closed(pulled), shares.shape()));
  const Value of_scores = of.zero_if_closed(softmax_gradient(of_shares, shares, -1, {}));
  const Value of_product = attention_scores(of_scores, {}, {}, 0, call.scale);
  Values gradients = {summed_to(by_head(of_product, of.k, of.is_open), call.q.shape()),
                      transposed(right_gradient(of_product, of.q, transposed(of.k))),
                      right_gradient(g, survivors, of.v)};
  for (Value& gradient : gradients) gradient = of.precision.narrow(gradient);
  if (const std::optional<Value>& mask = call.mask; mask && mask->dtype() != DType::boolean) {
    const Value of_mask = cast(summed_to(of_scores, of.mask->shape()), mask->dtype());
    gradients.push_back(of.is_earlier ? summed_to(where(*of.is_earlier, of_mask, 0), mask->shape())
                                      : of_mask);
  }
  return gradients;
}

Layers attention_layers() {
  return {
      layer("attention", attention, {"q", "k", "v", "mask", "causal", "scale", "key", "p"}),
      layer("attention_gradient", attention_gradient,
            {"grad", "q", "k", "v", "mask", "causal", "scale", "key", "p"}),
      // Autograd needs the steps apart, for a mask's gradient and for derivatives of a higher
      // order.
      layer("open_keys", open_keys, {"mask"}),
      layer("attention_scores", attention_scores, {"product", "mask", "is_open", "width", "scale"}),
      layer("masked_matmul", masked_matmul, {"x", "y", "is_open"}),
  };
}

}  // namespace samebits::layers

namespace samebits::nn {

Tensor attention(const View& q, const View& k, const View& v, const AttentionOptions& options) {
  return entry_point("attention", [&] {
    graph::Call call;
    const graph::Value queries = call.input(q);
    return call.finish(
        layers::attention(queries, call.input(k), call.input(v), call.input(options.mask),
                          options.causal, options.scale, {}, {}),
        {}, options.device);
  });
}

}  // namespace samebits::nn
