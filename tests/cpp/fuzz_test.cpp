#include "fuzz.hpp"

#include <functional>

#include "core/sha256.hpp"
#include "helpers.hpp"

// A request past the cap fails as it would without the sanitizer, instead of ending the program.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const char* __asan_default_options() {
  return "allocator_may_return_null=1:max_allocation_size_mb=2048";
}

namespace samebits {
namespace {

using Results = std::vector<Tensor>;

Results results_of(const Tensor& only) { return {only}; }
Results results_of(const Selected& both) { return {both.values, both.indices}; }
Results results_of(const FirstLast& both) { return {both.first, both.last}; }
Results results_of(const Mode& all) { return {all.values, all.indices, all.counts}; }

/// One call's arguments. Braces draw them in the same order under every compiler.
struct Arguments {
  Draw& draw;
  Device device;
  Tensor x = draw.array();
  Tensor y = draw.like(x);
  Tensor z = draw.like(x);
  Tensor index = draw.array(draw.one_in(4) ? draw.dtype() : DType::int64, {draw.below(4)});
  Tensor key = draw.one_in(4) ? draw.array() : draw.array(DType::uint64, {2});
  std::optional<MutableView> out = draw.maybe<MutableView>(draw.flag() ? x : z, 5);
  Operand number =
      draw.flag() ? Operand(draw.real()) : Operand(detail::Integer{draw.flag(), 3, draw.count()});
  Operand operand = draw.one_in(3) ? number : Operand(y);
  std::int64_t axis = draw.axis();
  std::optional<std::int64_t> any_axis = draw.maybe(axis);
  Axes axes = draw.axes();
  std::int64_t count = draw.count();
  Shape counts = draw.list(&Draw::count);
  std::optional<DType> dtype = draw.maybe(draw.dtype(), 4);
  double real = draw.real();
  bool flag = draw.flag();
  fft::Options line = {draw.maybe(count), axis, static_cast<fft::Norm>(draw.below(3)), out, device};
  fft::AxesOptions lines = {draw.maybe(counts, 3), draw.maybe(axes.list()), line.norm, out, device};
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name.
#define CALL(function, ...)                                                         \
  {                                                                                 \
#function, [](const Arguments& a) { return results_of(function(__VA_ARGS__)); } \
  }

const std::vector<std::pair<std::string, Results (*)(const Arguments&)>> kCalls = {
    CALL(argmax, a.x, {a.any_axis, a.flag, Occurrence::last, a.device}),
    CALL(argmin_first_last, a.x, {a.any_axis, a.flag, a.device}),
    CALL(max, a.x, {a.axes, a.flag, a.device}),
    CALL(mode, a.x, {.axis = a.any_axis, .keepdims = a.flag, .device = a.device}),
    CALL(sort, a.x, {a.axis, a.flag, a.device}),
    CALL(argsort, a.x, {a.axis, a.flag, a.device}),
    CALL(topk, a.x, a.count, {a.axis, a.flag, a.device}),
    CALL(kthvalue, a.x, a.count, {a.any_axis, a.flag, a.device}),
    CALL(median_low, a.x, {a.any_axis, a.flag, a.device}),
    CALL(cummin, a.x, {a.axis, a.device}),
    CALL(sum, a.x, {a.axes, a.flag, a.dtype, a.device}),
    CALL(mean, a.x, {a.axes, a.flag, a.dtype, a.device}),
    CALL(norm, a.x, {a.axes, a.flag, a.dtype, a.device}),
    CALL(var, a.x, {a.axes, a.flag, a.real, a.dtype, a.device}),
    CALL(vecdot, a.x, a.y, {a.axis, a.device}),
    CALL(cumsum, a.x, {a.axis, a.dtype, a.out, a.device}),
    CALL(index_add, a.x, a.index, a.y, {a.axis, a.device}),
    CALL(add, a.x, a.operand, {a.out, a.device}),
    CALL(divide, a.operand, a.x, {a.out, a.device}),
    CALL(maximum, a.x, a.operand, {a.out, a.device}),
    CALL(fma, a.x, a.operand, a.z, {a.out, a.device}),
    CALL(abs, a.operand, {a.out, a.device}),
    CALL(log, a.operand, {a.out, a.device}),
    CALL(astype, a.x, a.dtype.value_or(DType::int8), {a.device}),
    CALL(fft::fft, a.x, a.line),
    CALL(fft::rfft, a.x, a.line),
    CALL(fft::irfft, a.x, a.line),
    CALL(fft::ifft2, a.x, a.lines),
    CALL(fft::rfftn, a.x, a.lines),
    CALL(fft::irfftn, a.x, a.lines),
    CALL(matmul, a.x, a.y, {a.flag ? std::optional(a.operand) : std::nullopt, a.out, a.device}),
    CALL(softmax, a.x, {a.axis, a.out, a.device}),
    CALL(log_softmax, a.x, {a.axis, a.out, a.device}),
    CALL(random_bits, a.key, a.counts, {a.device}),
    CALL(random_normal, a.key, a.counts, {a.dtype.value_or(DType::float32), a.device}),
};
#undef CALL

/// The digests of the results, or the message of the refusal.
std::string outcome(std::uint64_t seed, Device device) {
  Draw draw(seed);
  const auto& [name, call] = kCalls[seed % kCalls.size()];
  const Arguments arguments{draw, device};
  const std::string before = digest(arguments.x) + digest(arguments.z);
  std::string text = concat(name, " of ", arguments.x.dtype(), arguments.x.shape(), ": ");
  try {
    for (const Tensor& result : call(arguments)) text += digest(result);
  } catch (const Error& error) {
    EXPECT_THAT(error.what(), ::testing::StartsWith(name.substr(name.rfind(':') + 1) + ": "));
    EXPECT_EQ(digest(arguments.x) + digest(arguments.z), before) << text << "out was changed";
    text += dynamic_cast<const MemoryError*>(&error) != nullptr ? "no memory" : error.what();
  }
  return text;
}

TEST_ON_EVERY_DEVICE(FuzzedArguments);

TEST_P(FuzzedArguments, GiveTheBitsOrTheRefusalOfTheReference) {
  // Each new kernel costs a device's compiler a good part of a second.
  fuzz(device().is_host() ? 2000 : std::ssize(kCalls), [](std::uint64_t seed) {
    EXPECT_EQ(outcome(seed, device()), outcome(seed, "cpu:reference"));
  });
}

TEST(Fuzzed, OnlyAstypeAcceptsAStorageType) {
  fuzz(4000, [](std::uint64_t seed) {
    Draw draw(seed);
    const auto& [name, call] = kCalls[seed % kCalls.size()];
    if (name == "astype") return;
    const Tensor x = draw.array(draw.storage_type(), draw.shape());
    const Arguments arguments{.draw = draw, .device = {}, .x = x, .key = x, .operand = x};
    EXPECT_THROW(call(arguments), Error) << name;
  });
}

TEST(Fuzzed, CastsOfStorageTypesGetAVerdict) {
  fuzz(2000, [](std::uint64_t seed) {
    Draw draw(seed);
    DType from = draw.storage_type();
    DType to = draw.dtype();
    if (!is_complex(to) && draw.flag()) std::swap(from, to);
    const Tensor x = draw.array(from, {draw.below(4), draw.below(40)});
    const JudgeOptions options = {.rules = static_cast<Rules>(draw.below(5)),
                                  .dtype = to,
                                  .operands = draw.maybe(static_cast<Precision>(draw.below(5)), 4)};
    EXPECT_EQ(judge("astype", {x}, {astype(x, to)}, options).verdict, Verdict::identical);
    const Tensor other = draw.array(to, x.shape());
    EXPECT_THAT(judge("astype", {x}, {other}, options).text(), HasSubstr("astype"));
    EXPECT_FALSE(diff(x, other).text().empty());
    EXPECT_FALSE(diff(other, x).text().empty());
  });
}

TEST(Fuzzed, OutputsAndOptionsGetAVerdictOrARefusal) {
  fuzz(4000, [](std::uint64_t seed) {
    Draw draw(seed);
    const auto& [function, call] = kCalls[seed % kCalls.size()];
    const std::string name = function.substr(function.rfind(':') + 1);
    const Arguments a{draw, {}};
    std::vector<Operand> inputs = {name.starts_with("random") ? a.key : a.x};
    if (name == "index_add") inputs.emplace_back(a.index);
    for (const char* pair : {"index_add", "vecdot", "add", "divide", "maximum", "fma", "matmul"}) {
      if (name == pair) inputs.push_back(a.operand);
    }
    if (name == "fma" || draw.one_in(20)) inputs.emplace_back(a.z);
    const JudgeOptions options = {
        .rules = static_cast<Rules>(draw.below(5)),
        .axis = draw.maybe(draw.one_in(4) ? a.axes : Axes(a.axis)),
        .k = draw.maybe(a.count, name == "topk" || name == "kthvalue" ? 1 : 30),
        .dtype = draw.one_in(5) ? a.dtype : std::nullopt,
        .correction = draw.maybe(a.real, name == "var" ? 2 : 30),
        .n = draw.maybe(a.count, name.ends_with("fft") ? 2 : 30),
        .s = draw.maybe(a.counts, name.ends_with("fftn") ? 2 : 30),
        .operands = draw.maybe(static_cast<Precision>(draw.below(5)), 10),
        .accumulate = draw.maybe(static_cast<Precision>(draw.below(5)), 10)};
    Results shaped = {a.y};
    try {
      shaped = call(a);
    } catch (const Error&) {
      shaped.push_back(a.index);
    }
    std::vector<std::optional<View>> outputs;
    for (Tensor& output : shaped) {
      output = draw.like(output);
      outputs.push_back(draw.one_in(10) ? std::nullopt : std::optional<View>(output));
    }
    try {
      EXPECT_FALSE(diff(a.x, a.y).text().empty());
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), ::testing::StartsWith("diff: "));
    }
    try {
      EXPECT_THAT(judge(name, inputs, outputs, options).text(), HasSubstr(name));
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), ::testing::StartsWith("judge"));
    }
  });
}

/// With a checksum that fits again, so that the damage reaches the parser.
std::string damaged(std::string bytes, Draw& draw) {
  constexpr std::size_t kChecksumLength = 16;
  bytes.resize(bytes.size() - kChecksumLength);
  for (std::int64_t left = 1 + draw.below(2); left > 0 && !bytes.empty(); --left) {
    const std::int64_t place = draw.below(bytes.size());
    const auto byte = static_cast<char>(draw.flag() ? draw.below(8) : draw.below(256));
    const std::int64_t removed = draw.one_in(4) ? draw.below(9) : 1;
    bytes.replace(place, removed, draw.one_in(4) ? draw.below(9) : 1, byte);
  }
  return bytes + sha256(bytes).substr(0, kChecksumLength);
}

TEST(Fuzzed, AccumulatorBytesAreRefusedOrReadWhole) {
  int accepted = 0;
  fuzz(4000, [&](std::uint64_t seed) {
    Draw draw(seed);
    const auto type = static_cast<DType>(draw.below(kArithmeticTypeCount));
    const Tensor terms = draw.array(type, {draw.below(5), draw.below(3)});
    Accumulator original(terms.dtype(), {terms.shape()[1]}, {draw.flag()});
    original.add(terms);
    const std::string bytes = damaged(original.to_bytes(), draw);
    try {
      Accumulator read = Accumulator::from_bytes(bytes);
      ++accepted;
      EXPECT_EQ(read.to_bytes(), bytes);
      EXPECT_EQ(read.mean().shape(), read.shape());
      if (read.has_squares()) {
        EXPECT_EQ(read.std().shape(), read.shape());
      }
      read.merge(read);
      EXPECT_NO_THROW(Accumulator::from_bytes(read.to_bytes()));
    } catch (const ValueError& error) {
      EXPECT_THAT(error.what(), ::testing::StartsWith("Accumulator."));
    }
  });
  EXPECT_GT(accepted, 0);
}

}  // namespace
}  // namespace samebits
