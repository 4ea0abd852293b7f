#pragma once

#include <array>
#include <string_view>

// The names that users type and read, in the order of their enums.
namespace samebits {

inline constexpr std::array<std::string_view, 5> kVerdictNames = {"identical", "valid", "rounding",
                                                                  "suspect", "wrong"};
inline constexpr std::array<std::string_view, 5> kRulesNames = {"any", "torch", "numpy", "onnx",
                                                                "samebits"};
inline constexpr std::array<std::string_view, 7> kPrecisionNames = {
    "float16", "bfloat16", "tf32", "float32", "float64", "float8_e4m3fn", "float8_e5m2"};

}  // namespace samebits
