#include <complex>
#include <limits>
#include <numeric>
#include <random>

#include "helpers.hpp"
#include "samebits/gtest.hpp"

namespace samebits {
namespace {

using ::testing::Not;

TEST(JudgeSelection, TellsATieFromABug) {
  const std::vector<float> x = {5, 5};
  const std::vector<std::int32_t> last = {1};
  EXPECT_EQ(judge("argmax", {x}, {last}).verdict, Verdict::valid);
  EXPECT_THAT(judge("argmax", {x}, {last}, {.rules = Rules::torch}).causes,
              ElementsAre(Cause::tie_rule));
}

TEST(JudgeSelection, NeverFollowsAWildIndex) {
  const std::vector<float> x(20, -std::numeric_limits<float>::infinity());
  const std::vector<std::int64_t> indices = {INT64_MAX, INT64_MIN};
  const Report report = judge("mode", {View(x.data(), {2, 10})}, {std::nullopt, indices});
  EXPECT_EQ(report.count(Verdict::wrong), 2);
  EXPECT_THAT(report.causes, ElementsAre(Cause::index_out_of_range));
  EXPECT_THAT(report.text(), HasSubstr("is outside 0 to 9"));
}

TEST(JudgeMatcher, TakesArraysPairsAndResults) {
  const std::vector<float> x = {4, 4, 1};
  const std::vector<float> fours = {4, 4};
  EXPECT_THAT(sum(x), IsValid("sum", {x}));
  EXPECT_THAT(topk(x, 2), IsValid("topk", {x}, {.k = 2}));
  EXPECT_THAT(std::pair(fours, std::vector<int>{1, 0}), IsValid("topk", {x}, {.k = 2}));
  EXPECT_THAT(std::pair(fours, std::vector<int>{0, 0}), Not(IsValid("topk", {x}, {.k = 2})));
}

TEST(JudgeMatcher, ExplainsAFailure) {
  const std::vector<float> x = {1, 2, 3, 4, 9};
  ::testing::StringMatchResultListener listener;
  EXPECT_FALSE(ExplainMatchResult(IsValid("argmax", {x}), std::vector<int>{3}, &listener));
  EXPECT_THAT(listener.str(), HasSubstr("tail_skipped"));
}

// Every cause is tried on these, so that the sanitizers see them all.
TEST(JudgeFailures, RandomBitsAreNoResultOfAnyOperation) {
  std::mt19937 random(1);
  std::vector<float> x(std::size_t{7} * 37);
  for (float& value : x) value = static_cast<float>(random() % 2001) / 100 - 10;
  const View rows(x.data(), {7, 37});
  const auto scrambled = [&](const Tensor& right) {
    std::generate_n(right.mutable_bytes(), right.size() * size_of(right.dtype()),
                    [&] { return static_cast<std::byte>(random()); });
    return right;
  };
  const JudgeOptions last = {.axis = 1};
  EXPECT_THAT(scrambled(add(rows, rows)), Not(IsValid("add", {rows, rows})));
  EXPECT_THAT(scrambled(exp(rows)), Not(IsValid("exp", {rows})));
  EXPECT_THAT(scrambled(sum(rows, {.axis = 1})), Not(IsValid("sum", {rows}, last)));
  EXPECT_THAT(scrambled(var(rows, {.axis = 1})), Not(IsValid("var", {rows}, last)));
  EXPECT_THAT(scrambled(cumsum(rows, {.axis = 1})), Not(IsValid("cumsum", {rows}, last)));
  EXPECT_THAT(scrambled(fft::fft(rows)), Not(IsValid("fft", {rows})));
  EXPECT_THAT(scrambled(sort(rows)), Not(IsValid("sort", {rows})));
  EXPECT_THAT(scrambled(argsort(rows)), Not(IsValid("argsort", {rows})));
  EXPECT_THAT(scrambled(argmax(rows, {.axis = 1})), Not(IsValid("argmax", {rows}, last)));
  EXPECT_THAT(scrambled(nn::layer_norm(rows)), Not(IsValid("layer_norm", {rows})));
  EXPECT_THAT(scrambled(nn::attention(rows, rows, rows)),
              Not(IsValid("attention", {rows, rows, rows}, {.layer = {.causal = true}})));
}

TEST(JudgeLayers, TakeTheirArgumentsAndNameAWrongOne) {
  std::vector<float> x(std::size_t{4} * 50);
  std::iota(x.begin(), x.end(), -90.0F);
  const View rows(x.data(), {4, 50});
  const Tensor got = nn::rms_norm(rows, {.eps = 3});
  EXPECT_EQ(judge("rms_norm", {rows}, {got}, {.layer = {.eps = 3}}).verdict, Verdict::identical);
  const Report report = judge("rms_norm", {rows}, {got}, {.layer = {.eps = 2}});
  EXPECT_THAT(report.causes, ElementsAre(Cause::wrong_constant));
  EXPECT_LT(report.sensitivity.value_or(1), 1e-5);
}

TEST(Diff, CountsPlacesAndFindsTheLargest) {
  std::vector<float> a(2000);
  std::iota(a.begin(), a.end(), 1.0F);
  std::vector<float> b = a;
  for (std::size_t i = 0; i < b.size(); i += 2) b[i] += i == 1500 ? 3 : 0.5F;
  const Difference difference = diff(a, b);
  EXPECT_EQ(difference.differing, 1000);
  EXPECT_EQ(difference.max_abs, 3);
  EXPECT_EQ(difference.max_abs_at, Shape{1500});
  EXPECT_THAT(difference.patterns, ElementsAre(DiffPattern::one_sign));
  EXPECT_EQ(difference.beyond_tolerance, 1000);
  EXPECT_EQ(diff(a, b, {.rtol = 0, .atol = 3}).beyond_tolerance, 0);
}

}  // namespace
}  // namespace samebits
