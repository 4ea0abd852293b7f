// check_maths DEVICE [FUNCTION...]: all 2^32 float32 arguments of each function of one
// argument. It reports on the standard error, and prints the text of src/ops/maths/hard_inputs.txt.

#include <mpfr.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <mutex>
#include <numeric>
#include <random>
#include <set>

#include "core/thread_pool.hpp"
#include "ops/elementwise/elementwise.hpp"
#include "ops/maths/evaluate.h"
#include "samebits/threads.hpp"

namespace {

using namespace samebits;

/// A function is judged by its namesakes in the C library and in MPFR, or by those defined here.
namespace judges {

double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

int mpfr_sigmoid(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t mode) {
  mpfr_neg(y, x, mode);
  mpfr_exp(y, y, mode);
  mpfr_add_ui(y, y, 1, mode);
  return mpfr_ui_div(y, 1, y, mode);
}

double rsqrt(double x) { return 1 / std::sqrt(x); }

int mpfr_rsqrt(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t mode) { return mpfr_rec_sqrt(y, x, mode); }

struct Judges {
  int function;
  double (*screen)(double);
  int (*precise)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
};

// Two arguments are too many to exhaust.
#define JUDGES_1(function, name) Judges{function, name, mpfr_##name},
#define JUDGES_2(function, name)
#define JUDGES(function, name, inputs, members) JUDGES_##inputs(function, name)
constexpr std::array kAll = {SB_MATHS_TABLE(JUDGES)};

}  // namespace judges

using judges::Judges;

/// Hundreds of times the error of the platform's float64 functions.
constexpr double kScreenMargin = 0x1p-44;
constexpr std::size_t kListed = 16;

struct Findings {
  std::int64_t wrong = 0;
  /// The relative distance from a tie, and the argument.
  std::set<std::pair<double, std::uint32_t>> close_calls;
};

/// The right result, and its relative distance from the tie between these neighbours.
std::pair<float, double> decide(const Judges& judges, float x, float one, float other) {
  MPFR_DECL_INIT(y, 400);
  mpfr_set_flt(y, x, MPFR_RNDN);
  judges.precise(y, y, MPFR_RNDN);
  const float right = mpfr_get_flt(y, MPFR_RNDN);
  const double tie = (double{one} + other) / 2;
  mpfr_sub_d(y, y, tie, MPFR_RNDN);
  return {right, std::abs(mpfr_get_d(y, MPFR_RNDN) / tie)};
}

Findings exhaust(const Judges& judges, Device device) {
  // A longer run might skip the first route, where that is doubtful of most of it.
  constexpr std::int64_t kBatch = 1 << 10;
  constexpr std::int64_t kBatches = (std::int64_t{1} << 32) / kBatch;
  Findings findings;
  std::mutex noting;
  parallel_for(kBatches, get_num_threads(), [&](std::int64_t batch, int /*worker*/) {
    std::vector<float> x(kBatch);
    for (std::int64_t i = 0; i < kBatch; ++i) x[i] = sb_float(batch * kBatch + i);
    const Operand operand(x);
    const auto got =
        to_vector<float>(elementwise(judges.function, std::array{&operand}, {.device = device}));
    for (std::int64_t i = 0; i < kBatch; ++i) {
      const double y = judges.screen(x[i]);
      auto right = static_cast<float>(y * (1 + kScreenMargin));
      if (const auto other = static_cast<float>(y * (1 - kScreenMargin)); std::isnan(y)) {
        right = sb_float(0x7fc00000);
      } else if (right != other) {
        double distance = 0;
        std::tie(right, distance) = decide(judges, x[i], right, other);
        const std::lock_guard lock(noting);
        findings.close_calls.emplace(distance, sb_float_bits(x[i]));
      }
      if (sb_float_bits(right) == sb_float_bits(got[i])) continue;
      const std::lock_guard lock(noting);
      if (findings.wrong++ < 10)
        std::cerr << std::hexfloat << "at " << x[i] << ": " << got[i] << ", not " << right << '\n';
    }
  });
  return findings;
}

/// Arguments that double-doubles cannot round, from a seeded search.
std::vector<std::uint64_t> hard_doubles(int function) {
  std::mt19937_64 random(function);
  std::vector<std::uint64_t> found;
  while (found.size() < kListed) {
    const std::uint64_t x = random() >> 12 | (1017 + random() % 11) << 52 | random() << 63;
    std::uint64_t result = 0;
    if (sb_edge(function, x, 0).holds == 0 &&
        sb_dd_to_format(sb_double_double_anywhere(function, x, 0), sb_float64_format(), &result) ==
            0) {
      found.push_back(x);
    }
  }
  return found;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw ValueError("usage: check_maths DEVICE [FUNCTION...]");
  const std::set<std::string_view> chosen(argv + 2, argv + argc);
  std::cout
      << "# Printed by tests/cpp/check_maths.cpp: the bits of the float32 arguments whose results\n"
         "# lie nearest a tie, and of float64 arguments that need the multiword route.\n";
  int passed = 0;
  for (const Judges& judges : judges::kAll) {
    const std::string_view name = primitive(judges.function).name;
    if (!chosen.empty() && !chosen.contains(name)) continue;
    const Findings findings = exhaust(judges, Device(argv[1]));
    passed += findings.wrong == 0 ? 1 : 0;
    std::cerr << name << ": " << findings.wrong << " wrong of 2^32; MPFR decided "
              << findings.close_calls.size() << '\n';
    std::cout << name << " float32" << std::hex;
    for (std::size_t listed = 0; const auto& [distance, x] : findings.close_calls) {
      if (listed++ < kListed) std::cout << ' ' << x;
    }
    std::cout << '\n' << name << " float64";
    for (const std::uint64_t x : hard_doubles(judges.function)) std::cout << ' ' << x;
    std::cout << '\n' << std::flush;
  }
  return passed == (chosen.empty() ? std::ssize(judges::kAll) : std::ssize(chosen)) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
