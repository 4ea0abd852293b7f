#pragma once

#include <vector>

#include "warp.hpp"

namespace standin::ptx {

/// Steers the lanes of one warp. Lanes that have parted run as separate paths, the hindmost first,
/// so that they join again where their code does.
class Paths {
 public:
  void start(const Warp& warp, Lanes lanes);

  /// Runs until every lane has left, giving null, or waits at one barrier, giving that.
  const Instruction* run();

  /// Lets the lanes past the barrier, at which `ayes` threads of the work-group said yes.
  void release(unsigned ayes);

  /// Of the lanes at the barrier, if it is one that counts.
  [[nodiscard]] unsigned ayes() const;

  [[nodiscard]] const Warp& warp() const { return warp_; }

 private:
  struct Path {
    std::size_t place;
    Lanes lanes;
  };

  /// Keeps the list in falling order of place, with one path for each.
  static Path* add(std::vector<Path>& paths, Path path);

  void follow(Path path);
  void steer(Path path);
  void meet(Path path);
  [[nodiscard]] const Instruction& at(Path path) const { return warp_.program->code[path.place]; }

  Warp warp_ = {};
  Lanes lanes_ = 0;
  std::vector<Path> ready_, waiting_;
};

}  // namespace standin::ptx
