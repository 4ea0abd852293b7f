#pragma once

// Recipes whose steps depend on the data, or on each other in one long chain. The host runs them
// in float64, whichever device computes the rest of the graph.

#include "nn/layer.hpp"

namespace samebits::layers {

/// Contiguous arrays on the host. Floating ones are float64 or complex128, and others int64.
struct HostArrays {
  graph::Tensors in;
  /// They start as zeros.
  graph::Tensors out;

  [[nodiscard]] const double* numbers(int operand) const { return in[operand].data<double>(); }
  [[nodiscard]] const std::int64_t* integers(int operand) const {
    return in[operand].data<std::int64_t>();
  }
  template <class T = double>
  [[nodiscard]] T* result(int number) const {
    return out[number].mutable_data<T>();
  }
};

/// An opaque node. Each result is rounded once to its type, with our own NaN.
Values on_host(std::string name, const Values& operands,
               const std::vector<graph::ArrayType>& results,
               std::function<void(const HostArrays&)> recipe);

/// Calls `body(i)` for each i below `count`, on as many threads as `cost` in all deserves.
void for_each_item(std::int64_t count, double cost, const std::function<void(std::int64_t)>& body);

// These are correctly rounded, as the C library's need not be.
double host_exp(double x);
double host_log(double x);
double host_log1p(double x);

/// log(exp(x) + exp(y)).
double host_logaddexp(double x, double y);

}  // namespace samebits::layers
