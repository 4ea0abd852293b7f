// check_long_sums DEVICE...: sums of more than 2^32 terms, which a stride of 0 makes of little
// memory. The terms have every bit set, so that a missed carry shows.

#include <iostream>
#include <vector>

#include "samebits/samebits.hpp"

namespace {

using namespace samebits;

constexpr std::int64_t kWidth = 1 << 16;
constexpr std::int64_t kLines = (1 << 16) + 1;

template <class T>
View repeated(const std::vector<T>& line) {
  return {line.data(), {kLines, kWidth}, {0, 1}};
}

template <class T>
bool expect(const char* what, Device device, const Tensor& result, T expected) {
  const bool right = to_vector<T>(result)[0] == expected;
  std::cout << device << ' ' << what << (right ? ": right" : ": WRONG") << '\n' << std::flush;
  return right;
}

bool check(Device device) {
  constexpr double kTerms = kWidth * kLines;
  constexpr float kOnes = 0x1.fffffep0F;
  const std::vector<float> floats(kWidth, kOnes);
  bool right = expect("sum", device, sum(repeated(floats), {.device = device}),
                      static_cast<float>(kTerms * kOnes));

  // Every estimate drowns in the large terms, which cancel.
  std::vector<double> doubles(kWidth, 0x1.fffffffffffffp0);
  doubles[0] = 0x1p1023;
  doubles[1] = -doubles[0];
  right &= expect("cancelling sum", device, sum(repeated(doubles), {.device = device}),
                  (kWidth - 2) * kLines * doubles[2]);

  std::vector<std::uint8_t> bytes(kWidth, 255);
  for (std::int64_t i = 0; i < kWidth; i += 2) bytes[i] = 0;
  right &= expect("integer sum", device, sum(repeated(bytes), {.device = device}),
                  std::uint64_t{255} * kWidth / 2 * kLines);
  right &= expect("variance", device, var(repeated(bytes), {.device = device}), 127.5 * 127.5);
  return right;
}

}  // namespace

int main(int argc, char** argv) try {
  bool right = argc > 1;
  for (const char* name : std::vector<const char*>(argv + 1, argv + argc)) right &= check(name);
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
