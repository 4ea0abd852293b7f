#include "nn/host/host.hpp"

#include <cmath>
#include <cstring>

#include "core/thread_pool.hpp"
#include "device/placement.hpp"
#include "numeric/element.hpp"
#include "ops/maths/evaluate.h"

namespace samebits::layers {
namespace {

DType widest_like(DType type) {
  return is_complex(type)         ? DType::complex128
         : is_real_floating(type) ? DType::float64
                                  : DType::int64;
}

double evaluated(int function, double x) {
  return sb_double(sb_evaluate(function, sb_float64_format(), sb_double_bits(x), 0));
}

}  // namespace

Values on_host(std::string name, const Values& operands,
               const std::vector<graph::ArrayType>& results,
               std::function<void(const HostArrays&)> recipe) {
  const auto procedure = [results, recipe = std::move(recipe)](const graph::Tensors& in,
                                                               Device device) {
    HostArrays arrays;
    for (const Tensor& x : in)
      arrays.in.push_back(astype(reachable_from(Device(), x), widest_like(x.dtype()), {Device()}));
    for (const graph::ArrayType& type : results) {
      const Tensor& made = arrays.out.emplace_back(widest_like(type.dtype), type.shape());
      if (made.size() > 0)
        std::memset(made.mutable_bytes(), 0, made.size() * size_of(made.dtype()));
    }
    recipe(arrays);
    graph::Tensors narrowed;
    for (std::size_t i = 0; i < results.size(); ++i) {
      const Tensor& wide = arrays.out[i];
      if (wide.dtype() != DType::int64) {
        // Processors differ in the sign of a NaN that they make.
        const std::span parts(reinterpret_cast<double*>(wide.mutable_bytes()),
                              wide.size() * size_of(wide.dtype()) / sizeof(double));
        std::ranges::replace_if(
            parts, [](double x) { return std::isnan(x); }, kNan);
      }
      const Tensor result = astype(wide, results[i].dtype);
      narrowed.push_back(device.is_host() ? result : to_device(result, device));
    }
    return narrowed;
  };
  return opaque(operands.at(0).graph(), std::move(name), operands, results, procedure);
}

void for_each_item(std::int64_t count, double cost, const std::function<void(std::int64_t)>& body) {
  const int threads = threads_for(cost);
  parallel_for_ranges(count, count / (8 * std::int64_t{threads}) + 1, threads,
                      [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
                        for (std::int64_t i = begin; i < end; ++i) body(i);
                      });
}

double host_exp(double x) { return evaluated(SB_EXP, x); }
double host_log(double x) { return evaluated(SB_LOG, x); }
double host_log1p(double x) { return evaluated(SB_LOG1P, x); }

double host_logaddexp(double x, double y) {
  if (std::isnan(x) || std::isnan(y)) return kNan;
  const double larger = std::max(x, y);
  const double smaller = std::min(x, y);
  if (std::isinf(larger) || std::isinf(smaller)) return larger;
  return larger + host_log1p(host_exp(smaller - larger));
}

}  // namespace samebits::layers
