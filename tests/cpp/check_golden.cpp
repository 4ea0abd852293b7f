// check_golden [--small] DEVICE...: the golden digests, with no test library and no Python, for
// cross builds and emulators.

#include <iostream>
#include <string_view>
#include <vector>

#include "cases/cases.hpp"
#include "samebits/samebits.hpp"

int main(int argc, char** argv) try {
  using namespace samebits;
  bool small_only = false;
  std::vector<Device> chosen;
  for (const std::string_view word : std::vector<std::string_view>(argv + 1, argv + argc)) {
    if (word == "--small") {
      small_only = true;
    } else {
      chosen.emplace_back(word);
    }
  }
  int passed = 0;
  int failed = 0;
  for (const cases::Case& item : cases::all()) {
    if (item.size > (small_only ? cases::Size::small : cases::Size::medium)) continue;
    const std::vector<Tensor> inputs = cases::make_inputs(item);
    for (const Device device : chosen) {
      const bool same =
          cases::digest_of(cases::run(item, inputs, device)) == cases::golden_digest(item);
      if (!same) std::cout << "differs on " << device << ": " << item.name() << '\n';
      ++(same ? passed : failed);
    }
  }
  std::cout << passed << " passed, " << failed << " failed\n";
  return failed == 0 && passed > 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
