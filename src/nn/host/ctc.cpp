// Connectionist temporal classification (Graves et al., 2006), as in docs/torch/formulas.md.
// Log-probabilities are [time, sample, class]. Targets are [sample, label], or lie end to end.

#include <cmath>
#include <numeric>

#include "nn/host/host.hpp"

namespace samebits::layers {
namespace {

/// One sample's labels, with a blank before, between and after them. Each of those is a state.
class Alignment {
 public:
  /// The arrays begin with the log-probabilities, the targets and the two kinds of length.
  Alignment(const HostArrays& arrays, std::int64_t sample, std::int64_t blank)
      : classes_(arrays.in[0].shape()[2]),
        frame_(arrays.in[0].shape()[1] * classes_),
        first_(sample * classes_),
        logs_(arrays.numbers(0)),
        times_(arrays.integers(2)[sample]),
        states_{blank} {
    const Tensor& targets = arrays.in[1];
    const std::int64_t* lengths = arrays.integers(3);
    const bool is_joined = targets.rank() == 1;
    const std::int64_t start = is_joined
                                   ? std::accumulate(lengths, lengths + sample, std::int64_t{0})
                                   : sample * targets.shape()[1];
    const std::int64_t room = is_joined ? targets.size() - start : targets.shape()[1];
    if (start < 0 || lengths[sample] < 0 || lengths[sample] > room)
      throw IndexError(concat("the targets have no room for a length of ", lengths[sample]));
    if (times_ < 0 || times_ > arrays.in[0].shape()[0])
      throw IndexError(concat("the input has no room for a length of ", times_));
    for (const std::int64_t label : std::span(arrays.integers(1) + start, lengths[sample]))
      states_.insert(states_.end(), {label, blank});
    if (std::ranges::min(states_) < 0 || std::ranges::max(states_) >= classes_)
      throw IndexError(concat("blank and the targets must be below ", classes_));
  }

  /// For each time and state, the logarithm of the probability of all paths up to and with it.
  /// Going backward, the paths start from the end.
  [[nodiscard]] std::vector<double> paths(bool backward) const {
    const std::int64_t width = std::ssize(states_);
    const std::int64_t back = backward ? 1 : -1;
    std::vector<double> table(times_ * width);
    for (std::int64_t turn = 0; turn < times_; ++turn) {
      const std::int64_t t = backward ? times_ - 1 - turn : turn;
      for (std::int64_t s = 0; s < width; ++s) {
        const std::int64_t behind = backward ? width - 1 - s : s;
        double total = behind < 2 ? 0 : -kInfinity;
        if (turn > 0) {
          const double* before = &table[(t + back) * width + s];
          total = behind > 0 ? host_logaddexp(before[0], before[back]) : before[0];
          if (behind > 1 && states_[s] != states_[s + 2 * back])
            total = host_logaddexp(total, before[2 * back]);
        }
        table[t * width + s] = total + logs_[place(t, states_[s])];
      }
    }
    return table;
  }

  [[nodiscard]] double loss(const std::vector<double>& forward) const {
    if (times_ == 0) return states_.size() == 1 ? 0 : kInfinity;
    return -(states_.size() == 1 ? forward.back()
                                 : host_logaddexp(forward.back(), forward.end()[-2]));
  }

  /// As in PyTorch, this includes the gradient of a softmax before it.
  void write_gradient(double* out, double grad, bool zero_infinity) const {
    const std::vector<double> forward = paths(false);
    const std::vector<double> backward = paths(true);
    const double total = loss(forward);
    if (zero_infinity && total == kInfinity) return;
    std::vector<double> through(classes_);
    for (std::int64_t t = 0; t < times_; ++t) {
      std::ranges::fill(through, -kInfinity);
      for (std::size_t s = 0, i = t * states_.size(); s < states_.size(); ++s, ++i)
        through[states_[s]] = host_logaddexp(through[states_[s]], forward[i] + backward[i]);
      for (std::int64_t c = 0; c < classes_; ++c) {
        const double own = logs_[place(t, c)];
        out[place(t, c)] = (host_exp(own) - host_exp(through[c] + total - own)) * grad;
      }
    }
  }

 private:
  [[nodiscard]] std::int64_t place(std::int64_t time, std::int64_t label) const {
    return time * frame_ + first_ + label;
  }

  std::int64_t classes_;
  std::int64_t frame_;
  std::int64_t first_;
  const double* logs_;
  std::int64_t times_;
  std::vector<std::int64_t> states_;
};

/// `recipe(arrays, alignment, sample)` does one sample.
template <class Recipe>
Value for_each_alignment(const Values& operands, const Shape& shape, std::int64_t blank,
                         Recipe recipe) {
  const Value& logs = operands[0];
  const Value& targets = operands[1];
  if (logs.rank() != 3 || targets.rank() < 1 || targets.rank() > 2 || !is_integer(targets.dtype()))
    throw ValueError("expected log_probs of 3 dimensions, and integer targets of 1 or 2");
  const std::int64_t samples = logs.length(1);
  if (operands[2].size() != samples || operands[3].size() != samples ||
      (targets.rank() == 2 && targets.length(0) != samples))
    throw ValueError(concat("expected targets and lengths for a batch of size ", samples));
  const double cost = 1000.0 * static_cast<double>(logs.size());
  return on_host("ctc", operands, {{logs.dtype(), shape}}, [=](const HostArrays& arrays) {
    for_each_item(samples, cost, [&](std::int64_t sample) {
      recipe(arrays, Alignment(arrays, sample, blank), sample);
    });
  })[0];
}

Value ctc_loss(In logs, In targets, In input_lengths, In target_lengths, std::int64_t blank) {
  return for_each_alignment(
      {logs, targets, input_lengths, target_lengths}, {logs.length(1)}, blank,
      [](const HostArrays& arrays, const Alignment& own, std::int64_t sample) {
        arrays.result(0)[sample] = own.loss(own.paths(false));
      });
}

Value ctc_loss_gradient(In grad, In logs, In targets, In input_lengths, In target_lengths,
                        std::int64_t blank, bool zero_infinity) {
  return for_each_alignment(
      {logs, targets, input_lengths, target_lengths, broadcast(grad, {logs.length(1)})},
      logs.shape(), blank,
      [=](const HostArrays& arrays, const Alignment& own, std::int64_t sample) {
        own.write_gradient(arrays.result(0), arrays.numbers(4)[sample], zero_infinity);
      });
}

}  // namespace

Layers ctc_layers() {
  return {
      layer("ctc_loss", ctc_loss, {"logs", "targets", "input_lengths", "target_lengths", "blank"}),
      layer(
          "ctc_loss_gradient", ctc_loss_gradient,
          {"grad", "logs", "targets", "input_lengths", "target_lengths", "blank", "zero_infinity"}),
  };
}

}  // namespace samebits::layers
