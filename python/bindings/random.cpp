#include "bindings.hpp"

namespace samebits::python {
namespace {

void bind_draw(nb::module_& module, const char* name,
               Tensor (*operation)(const View&, const Shape&, const RandomOptions&)) {
  module.def(
      name,
      [=](const Tensor& key, nb::handle size, nb::handle dtype, nb::handle device) {
        const auto read = [&] {
          return std::pair(
              read_size(size),
              RandomOptions{read_dtype(dtype).value_or(DType::float32), read_device(device)});
        };
        return call(name, read,
                    [&](const auto& given) { return operation(key, given.first, given.second); });
      },
      "key"_a, "size"_a.none(), "dtype"_a.none(), "device"_a.none());
}

Tensor random_words(const View& key, const Shape& size, const RandomOptions& options) {
  return random_bits(key, size, {options.device});
}

}  // namespace

void bind_random(nb::module_& module) {
  bind_draw(module, "random_bits", random_words);
  bind_draw(module, "random_uniform", random_uniform);
  bind_draw(module, "random_normal", random_normal);
}

}  // namespace samebits::python
