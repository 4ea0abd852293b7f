#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "samebits/samebits.hpp"

namespace samebits {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

/// Every path of this machine. OpenCL is named outright, so that its absence fails.
inline std::vector<std::string> tested_devices() {
  std::vector<std::string> names = {"opencl:0"};
  for (const DeviceInfo& info : devices()) {
    if (info.device != Device() && info.device != Device("opencl:0"))
      names.push_back(info.device.name());
  }
  return names;
}

class OnEveryDevice : public ::testing::TestWithParam<std::string> {
 protected:
  [[nodiscard]] static Device device() { return Device(GetParam()); }
};

inline std::string device_label(const ::testing::TestParamInfo<std::string>& info) {
  std::string label = info.param;
  std::replace(label.begin(), label.end(), ':', '_');
  return label;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define TEST_ON_EVERY_DEVICE(Suite)      \
  class Suite : public OnEveryDevice {}; \
  INSTANTIATE_TEST_SUITE_P(Devices, Suite, ::testing::ValuesIn(tested_devices()), device_label)
// NOLINTEND(bugprone-macro-parentheses)

class ThreadCount {
 public:
  explicit ThreadCount(int count) { set_num_threads(count); }
  ~ThreadCount() { set_num_threads(before_); }
  ThreadCount(const ThreadCount&) = delete;
  ThreadCount& operator=(const ThreadCount&) = delete;

 private:
  int before_ = get_num_threads();
};

}  // namespace samebits
