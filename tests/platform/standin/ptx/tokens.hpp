#pragma once

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

#include "../fault.hpp"

namespace standin::ptx {

/// PTX text as words and single marks, without its comments.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) { advance(); }

  /// Empty at the end.
  [[nodiscard]] std::string_view peek() const { return next_; }

  [[nodiscard]] bool at_number() const {
    return next_ == "-" || (!next_.empty() && std::isdigit(next_.front()) != 0);
  }

  std::string_view take() {
    if (next_.empty()) fault("PTX that ends too soon");
    const std::string_view taken = next_;
    advance();
    return taken;
  }

  bool take(std::string_view token) {
    if (next_ != token) return false;
    advance();
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) reject();
  }

  /// Floats come as their bits: 0f or 0d, then hexadecimal digits.
  std::uint64_t take_number() {
    const bool negative = take("-");
    std::string_view digits = next_;
    if (digits.ends_with('U')) digits.remove_suffix(1);
    const bool hexadecimal = digits.size() > 2 && std::isalpha(digits[1]) != 0;
    if (hexadecimal) digits.remove_prefix(2);
    std::uint64_t value = 0;
    const char* end = digits.data() + digits.size();
    const auto read =
        std::from_chars(std::to_address(digits.begin()), end, value, hexadecimal ? 16 : 10);
    if (read.ec != std::errc() || read.ptr != end) reject();
    advance();
    return negative ? -value : value;
  }

  [[noreturn]] void reject() const {
    fault("PTX that the stand-in cannot read, at: " + std::string(next_) +
          std::string(rest_.substr(0, rest_.find('\n'))));
  }

 private:
  static bool is_in_word(char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '$' || letter == '%' ||
           letter == '.';
  }

  void drop(std::size_t count) { rest_.remove_prefix(std::min(count, rest_.size())); }

  void advance() {
    while (!rest_.empty()) {
      if (std::isspace(rest_.front()) != 0) {
        drop(1);
      } else if (rest_.starts_with("//")) {
        drop(rest_.find('\n'));
      } else {
        break;
      }
    }
    const std::size_t word = std::ranges::find_if_not(rest_, is_in_word) - rest_.begin();
    next_ = rest_.substr(0, std::max<std::size_t>(word, 1));
    drop(next_.size());
  }

  std::string_view next_;
  std::string_view rest_;
};

}  // namespace standin::ptx
