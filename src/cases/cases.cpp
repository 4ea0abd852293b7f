#include "cases/cases.hpp"

#include <algorithm>
#include <set>
#include <sstream>

#include "cases/family.hpp"
#include "core/embedded.hpp"
#include "core/sha256.hpp"
#include "core/text.hpp"
#include "device/accelerator.hpp"
#include "device/packets.hpp"

namespace samebits::cases {
namespace {

constexpr std::array<std::string_view, 17> kPatternNames = {
    "normal",  "classes",    "specials", "numbers", "bits",     "lowest",
    "halfway", "cancelling", "tiny",     "places",  "positive", "masked",
    "hard",    "rising",     "falling",  "unit",    "above_one"};
constexpr std::array<std::string_view, 5> kLayoutNames = {"", " transposed", " reversed", " sliced",
                                                          " broadcast"};

const Family& everything() {
  static const Family merged = [] {
    Family all;
    std::set<std::string> names;
    // The first runner of a name stays, so a layer that is also a public function runs as that.
    for (Family family : {
             select_family(),
             sort_family(),
             sum_family(),
             elementwise_family(),
             fft_family(),
             matmul_family(),
             softmax_family(),
             random_family(),
             layer_family(),
         }) {
      // Families take types, patterns and layouts in turn, which may make a case twice.
      std::copy_if(family.cases.begin(), family.cases.end(), std::back_inserter(all.cases),
                   [&](const Case& item) { return names.insert(item.name()).second; });
      all.runners.merge(family.runners);
    }
    return all;
  }();
  return merged;
}

struct Spell {
  std::string operator()(std::monostate /*none*/) const { return "None"; }
  std::string operator()(bool value) const { return value ? "True" : "False"; }
  std::string operator()(std::int64_t value) const { return std::to_string(value); }
  std::string operator()(double value) const { return format_number(value, 6); }
  std::string operator()(const std::string& value) const { return value; }
  std::string operator()(const std::vector<std::int64_t>& list) const {
    return '(' + join(list, ",") + ')';
  }
};

}  // namespace

std::string Case::name() const {
  std::string name = operation;
  for (const Input& input : inputs) {
    name += concat(' ', input.dtype, '[', join(input.shape, ","), "] ",
                   kPatternNames.at(static_cast<int>(input.pattern)),
                   kLayoutNames.at(static_cast<int>(input.layout)));
  }
  for (const auto& [keyword, value] : arguments)
    name += concat(' ', keyword, '=', std::visit(Spell(), value));
  return name;
}

const std::vector<Case>& all() { return everything().cases; }

std::vector<Tensor> run(const Case& of, const std::vector<Tensor>& inputs, Device device) {
  const AsIfLarge kernels(of.as_if_large);
  return everything().runners.at(of.operation)(inputs, of.arguments, device);
}

void compile(const Case& of, Device device) {
  if (device.is_host()) return;
  const CompileOnly without_running;
  run(of, make_inputs(of), device);
}

std::string digest_of(const std::vector<Tensor>& outputs) {
  Sha256 hash;
  for (const Tensor& output : outputs) hash.add(digest(output));
  return hash.finish().substr(0, 32);
}

std::optional<std::string> golden_digest(const Case& of) {
  static const std::map<std::string, std::string> by_name = [] {
    std::map<std::string, std::string> digests;
    std::istringstream lines{
        concat(embedded_text("cases/golden.txt"), embedded_text("cases/large.txt"))};
    for (std::string digest, name; lines >> digest >> std::ws && std::getline(lines, name);)
      digests[name] = digest;
    return digests;
  }();
  const auto found = by_name.find(of.name());
  return found == by_name.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::int64_t> one_axis(const Arguments& arguments) {
  const auto found = arguments.find("axis");
  if (found == arguments.end() || std::holds_alternative<std::monostate>(found->second))
    return std::nullopt;
  return std::get<std::int64_t>(found->second);
}

Axes any_axes(const Arguments& arguments) {
  if (!arguments.contains("axis")) return {};
  if (const auto* list = std::get_if<std::vector<std::int64_t>>(&arguments.at("axis"))) {
    return Axes(Shape(list->begin(), list->end()));
  }
  const auto axis = one_axis(arguments);
  return axis ? Axes(*axis) : Axes();
}

}  // namespace samebits::cases
