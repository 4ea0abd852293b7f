#include <array>
#include <cstdint>

#include "core/sha256.hpp"
#include "helpers.hpp"

namespace samebits {
namespace {

TEST(View, RefusesAccessAsAnotherType) {
  const std::vector<double> numbers = {1, 2};
  const View view(numbers);
  EXPECT_EQ(view.data<double>()[1], 2);
  EXPECT_THAT([&] { static_cast<void>(view.data<std::complex<float>>()); },
              ThrowsMessage<TypeError>("the elements are float64 but were accessed as complex64"));
  static_assert(!std::is_constructible_v<View, const long double*, Shape>);
}

TEST(View, RefusesImpossibleDescriptions) {
  const std::array<float, 2> data = {};
  const auto* odd_address = reinterpret_cast<const char*>(data.data()) + 1;
  EXPECT_THROW(View(data.data(), {-1}), ValueError);
  EXPECT_THROW(View(data.data(), {2}, {1, 1}), ValueError);
  EXPECT_THROW(View(data.data(), {INT64_MAX, 4}, {0, 0}), ValueError);
  EXPECT_THROW(View(data.data(), {3}, {INT64_MIN}), ValueError);
  EXPECT_THROW(View(static_cast<const float*>(nullptr), {1}), ValueError);
  EXPECT_THROW(View({odd_address}, DType::float32, {1}, {1}), ValueError);
  EXPECT_EQ(View(static_cast<const float*>(nullptr), {0, 3}).size(), 0);
}

TEST(Tensor, ASizeThatOverflowsIsAMemoryError) {
  EXPECT_THROW(Tensor(DType::float64, {std::int64_t{1} << 62}), MemoryError);
}

TEST(Device, NamesRoundTrip) {
  for (const char* name : {"cpu", "cpu:reference", "cpu:avx512", "opencl:0", "cuda:11"}) {
    EXPECT_EQ(Device(name).name(), name);
  }
  for (const char* name :
       {"", "gpu", "cpu:0", "cuda:", "cuda:-1", "cuda:1x", "cuda1", "opencl:99999999999"}) {
    EXPECT_THROW(Device{name}, DeviceError) << name;
  }
}

TEST(Sha256, MatchesTheStandardsExamples) {
  EXPECT_EQ(sha256("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(sha256("abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq"),
            "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
}

TEST(Sha256, IsTheSameHoweverTheBytesAreCut) {
  std::string bytes(1000, 0);
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<char>(i * i % 251);
  for (const std::size_t piece : {1, 63, 64, 65, 200, 1000}) {
    Sha256 hash;
    for (std::size_t i = 0; i < bytes.size(); i += piece) hash.add(bytes.substr(i, piece));
    // This is what Python's hashlib gives.
    EXPECT_EQ(hash.finish(), "455cf5fc5bd6c6f54676a2052bf9d30645d70370d3acfdb354b2b379703d8643");
  }
}

TEST_ON_EVERY_DEVICE(Transfer);

TEST_P(Transfer, PacksAnyLayoutAndKeepsTheDigest) {
  const std::array<std::int16_t, 6> data = {0, 1, 2, 3, 4, 5};
  const View backwards_columns(&data[2], {3, 2}, {-1, 3});
  const Tensor there = to_device(backwards_columns, device());
  EXPECT_EQ(there.device(), device());
  EXPECT_TRUE(there.is_contiguous());
  EXPECT_THAT(to_vector<std::int16_t>(there), ElementsAre(2, 5, 1, 4, 0, 3));
  EXPECT_EQ(digest(there), digest(backwards_columns));
}

TEST(Tensor, DeviceMemoryCannotBeReadFromTheHost) {
  const Tensor there = to_device(std::vector<float>{1}, "opencl:0");
  EXPECT_THROW(static_cast<void>(there.data<float>()), DeviceError);
}

}  // namespace
}  // namespace samebits
