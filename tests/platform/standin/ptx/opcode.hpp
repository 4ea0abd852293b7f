#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

namespace standin::ptx {

struct Type {
  /// 'b', 's', 'u' or 'f' as in PTX, 'p' for a predicate, or zero for no type.
  char kind = 0;
  unsigned bits = 0;

  /// From a word such as "s32". Half precision and the like have none.
  static Type named(std::string_view word) {
    if (word == "pred") return {'p', 1};
    if (word == "f32" || word == "f64") return {'f', word == "f32" ? 32U : 64U};
    if (word.empty() || std::string_view("bsu").find(word[0]) == std::string_view::npos) return {};
    const std::string_view size = word.substr(1);
    const unsigned bits = size == "8"    ? 8
                          : size == "16" ? 16
                          : size == "32" ? 32
                          : size == "64" ? 64
                                         : 0;
    return bits == 0 ? Type{} : Type{word[0], bits};
  }
};

/// A word such as "cvt.rn.f32.s64". An instruction is known only if every modifier gets taken, so
/// none is ignored by accident.
class Opcode {
 public:
  explicit Opcode(std::string_view text) : name(text.substr(0, text.find('.'))) {
    for (text.remove_prefix(name.size()); !text.empty();) {
      const std::string_view word = text.substr(1, text.find('.', 1) - 1);
      text.remove_prefix(word.size() + 1);
      if (const Type named = Type::named(word); named.kind != 0) {
        if (type.kind == 0) type = named;
        source_type = named;
      } else {
        modifiers_.push_back(word);
      }
    }
  }

  bool take(std::string_view modifier) { return std::erase(modifiers_, modifier) > 0; }

  /// Takes those that change nothing on an interpreter.
  void ignore(std::initializer_list<std::string_view> modifiers) {
    for (const std::string_view modifier : modifiers) take(modifier);
  }

  [[nodiscard]] bool is_all_taken() const { return modifiers_.empty(); }

  std::string_view name;
  /// The first type named and the last, which are the same for most instructions.
  Type type, source_type;

 private:
  std::vector<std::string_view> modifiers_;
};

}  // namespace standin::ptx
