#include "device/arithmetic_probe.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/float_mode.hpp"
#include "core/text.hpp"
#include "device/arithmetic_probe.h"

namespace samebits {
namespace {

struct Question {
  SbProbe probe;
  std::uint64_t answer;
  std::string fault;
};

template <class T>
std::uint64_t bits_of(T value) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return bits;
}

template <class T>
void add_questions(std::vector<Question>& questions, bool exact_division) {
  const auto ask = [&](sb_u64 expression, T a, T b, T c, T answer, const std::string& fault) {
    questions.push_back(
        {{expression, sizeof(T) == 8, bits_of(a), bits_of(b), bits_of(c)}, bits_of(answer), fault});
  };
  constexpr DType kType = dtype_of<T>;
  constexpr T kTiny = std::numeric_limits<T>::denorm_min();
  constexpr T kLeastNormal = std::numeric_limits<T>::min();
  constexpr T kUlp = std::numeric_limits<T>::epsilon();

  const std::string flushes = concat("flushes ", kType, " subnormals to zero");
  ask(SB_ADD, kTiny, kLeastNormal, 0, kLeastNormal + kTiny, flushes);
  ask(SB_MULTIPLY, kLeastNormal, 0, 0.5, kLeastNormal / 2, flushes);

  const std::string misrounds = concat("does not round ", kType, " to nearest, ties to even");
  for (const T sign : {T{1}, T{-1}}) {
    ask(SB_ADD, sign, sign * kUlp / 2, 0, sign, misrounds);
    ask(SB_ADD, sign * (1 + kUlp), sign * kUlp / 2, 0, sign * (1 + 2 * kUlp), misrounds);
  }

  // (1 + u)(1 - u) rounds to 1, so only a fused operation sees the -u^2.
  ask(SB_MULTIPLY_ADD, 1 + kUlp, 1 - kUlp, -1, 0,
      concat("contracts a ", kType, " multiply and add"));
  ask(SB_FUSED, 1 + kUlp, 1 - kUlp, -1, -kUlp * kUlp, concat("rounds twice in a ", kType, " fma"));
  ask(SB_ADD_SUBTRACT, 1, 0, kUlp / 4, 0, concat("reorders ", kType, " additions"));

  if (!exact_division) return;
  for (int odd = 3; odd < 64; odd += 2) {
    const T a = static_cast<T>(odd);
    ask(SB_DIVIDE, a + 2, a, 0, (a + 2) / a, concat("misrounds ", kType, " division"));
    ask(SB_ROOT, a, 0, 0, std::sqrt(a), concat("misrounds ", kType, " square roots"));
  }
}

}  // namespace

std::vector<std::string> arithmetic_faults(Accelerator& accelerator) {
  const DefaultFloatMode float_mode;
  std::vector<Question> questions;
  add_questions<float>(questions, accelerator.traits().exact_division);
  if (accelerator.traits().float64) add_questions<double>(questions, true);

  std::vector<SbProbe> probes;
  probes.reserve(questions.size());
  for (const Question& question : questions) probes.push_back(question.probe);
  std::vector<std::uint64_t> answers(probes.size());
  const SbProbeParams params{static_cast<sb_i64>(probes.size())};
  const std::int64_t probe_bytes = params.count * std::int64_t{sizeof(SbProbe)};
  const std::int64_t answer_bytes = params.count * std::int64_t{sizeof(std::uint64_t)};

  Driver& driver = accelerator.driver();
  const Kernel kernel{"device/arithmetic_probe.cl"};
  void* compiled =
      driver.compile(kernel_source(kernel, accelerator.traits()), kernel.name(), nullptr);
  const auto in = accelerator.allocate(probe_bytes);
  const auto out = accelerator.allocate(answer_bytes);
  driver.upload(const_cast<void*>(in.get()), probes.data(), probe_bytes);
  driver.launch(compiled, 1, std::as_bytes(std::span(&params, 1)), std::array{in.get(), out.get()});
  driver.download(answers.data(), out.get(), 0, answer_bytes);

  std::vector<std::string> faults;
  for (std::size_t i = 0; i < questions.size(); ++i) {
    if (answers[i] != questions[i].answer &&
        std::count(faults.begin(), faults.end(), questions[i].fault) == 0) {
      faults.push_back(questions[i].fault);
    }
  }
  return faults;
}

}  // namespace samebits
