// A mode, an exact sum and a verdict, computed on the device that the first argument names.

#include <cstdint>
#include <iostream>
#include <samebits/samebits.hpp>
#include <vector>

namespace sb = samebits;

int main(int argc, char** argv) {
  try {
    const sb::Device device(argc > 1 ? argv[1] : "cpu");

    const std::vector<float> x = {7, 2, 7, 2, 5};
    const sb::Mode mode = sb::mode(x, {.device = device});
    std::cout << "mode " << *mode.values.data<float>() << " at index "
              << *mode.indices.data<std::int64_t>() << '\n';

    const std::vector<float> terms = {1e8F, 1, -1e8F, 3e38F, 3e38F, -3e38F};
    const sb::Tensor sums = sb::sum(sb::View(terms.data(), {2, 3}), {.axis = 1, .device = device});
    for (const float sum : sb::to_vector<float>(sums)) std::cout << "sum " << sum << '\n';

    // Another library answered 7, at index 0.
    const std::vector<float> value = {7};
    const std::vector<std::int64_t> index = {0};
    const sb::Report report = sb::judge("mode", {x}, {value, index});
    std::cout << "verdict " << sb::name_of(report.verdict) << '\n';
    return report.ok() ? 0 : 1;
  } catch (const sb::Error& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
