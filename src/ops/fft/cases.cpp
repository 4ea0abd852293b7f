// The cases of the Fourier transforms.

#include "cases/family.hpp"
#include "ops/fft/names.hpp"

namespace samebits::cases {
namespace {

constexpr std::array kNorms = {"backward", "ortho", "forward"};

/// Mostly finite and moderate, since one infinity leaves a whole line with little to compare.
constexpr std::array kPatterns = {Pattern::normal,  Pattern::tiny,   Pattern::normal,
                                  Pattern::classes, Pattern::normal, Pattern::specials,
                                  Pattern::normal};

Input input_for(std::string_view operation, const Shape& shape, std::size_t turn) {
  constexpr std::array kReal = {DType::float32, DType::float64, DType::float32, DType::float16,
                                DType::int16};
  constexpr std::array kAny = {DType::complex64, DType::complex128, DType::complex64,
                               DType::complex128, DType::bfloat16};
  return {in_turn(operation.starts_with("rfft") ? kReal : kAny, turn), shape,
          in_turn(kPatterns, turn),
          turn % 3 != 0 ? Layout::contiguous : in_turn(kLayouts, turn / 3)};
}

void add_one_axis(std::vector<Case>& cases) {
  const std::vector<Work> work = {{{3, 2}, axis(1)},
                                  {{19, 16}, axis(-1)},
                                  {{2, 210}, axis(1)},
                                  {{72, 17}, axis(0)},
                                  {{2, 286}, axis(1)},
                                  {{131}, axis(0)},
                                  {{1024}, axis(0)},
                                  {{2500}, axis(0), Size::medium},
                                  {{600, 18}, axis(0), Size::medium},
                                  {{2, 2018}, axis(1), Size::medium},
                                  {{1 << 14}, axis(0), Size::medium}};
  std::size_t turn = 0;
  for (const Work& item : work) {
    for (const char* operation : {"fft", "ifft", "rfft", "irfft"}) {
      Case made{operation,
                {input_for(operation, item.shape, turn)},
                {{"axis", item.axis}, {"norm", in_turn(kNorms, turn)}},
                item.size};
      // For irfft this also keeps the length that the row was chosen for.
      if (made.operation == "irfft" || turn % 7 == 2) {
        const std::int64_t length = item.shape[std::get<std::int64_t>(item.axis) == 0 ? 0 : 1];
        made.arguments["n"] = made.operation == "irfft" ? length : length + 2;
      }
      cases.push_back(made);
      ++turn;
    }
  }
}

void add_several_axes(std::vector<Case>& cases) {
  std::size_t turn = 0;
  for (const std::string stem : {"fft", "ifft", "rfft", "irfft"}) {
    cases.push_back({stem + "2", {input_for(stem, {2, 6, 9}, turn++)}});
    cases.push_back({stem + "n",
                     {input_for(stem, {5, 3, 8}, turn)},
                     {{"s", List{4, 7}}, {"axes", List{2, 0}}, {"norm", in_turn(kNorms, turn)}}});
    ++turn;
  }
}

void add_large(std::vector<Case>& cases) {
  for (const DType type : {DType::complex64, DType::complex128}) {
    for (const Shape& shape : {Shape{1024, 1024}, Shape{1 << 20}, Shape{1000000}, Shape{1000003}})
      cases.push_back({"fft", {{type, shape, Pattern::normal}}, {}, Size::large});
  }
  cases.push_back({"rfft", {{DType::float32, {1024, 1024}, Pattern::normal}}, {}, Size::large});
  cases.push_back({"fft2", {{DType::complex64, {1024, 1024}, Pattern::normal}}, {}, Size::large});
}

fft::Norm norm_in(const Arguments& given) {
  return fft::parse_norm(argument<std::string>(given, "norm", "backward"));
}

std::optional<Shape> list_in(const Arguments& given, const std::string& name) {
  if (!given.contains(name)) return std::nullopt;
  const auto& list = std::get<List>(given.at(name));
  return Shape(list.begin(), list.end());
}

Runner runner(Tensor (*operation)(const View&, const fft::Options&)) {
  return [operation](const Tensors& in, const Arguments& given, Device device) -> Tensors {
    fft::Options options{
        .axis = one_axis(given).value_or(-1), .norm = norm_in(given), .device = device};
    if (given.contains("n")) options.n = std::get<std::int64_t>(given.at("n"));
    return {operation(in[0], options)};
  };
}

Runner runner(Tensor (*operation)(const View&, const fft::AxesOptions&)) {
  return [operation](const Tensors& in, const Arguments& given, Device device) -> Tensors {
    return {operation(in[0], {.s = list_in(given, "s"),
                              .axes = list_in(given, "axes"),
                              .norm = norm_in(given),
                              .device = device})};
  };
}

}  // namespace

Family fft_family() {
  Family family{.cases = {},
                .runners = {{"fft", runner(fft::fft)},
                            {"ifft", runner(fft::ifft)},
                            {"rfft", runner(fft::rfft)},
                            {"irfft", runner(fft::irfft)},
                            {"fft2", runner(fft::fft2)},
                            {"ifft2", runner(fft::ifft2)},
                            {"rfft2", runner(fft::rfft2)},
                            {"irfft2", runner(fft::irfft2)},
                            {"fftn", runner(fft::fftn)},
                            {"ifftn", runner(fft::ifftn)},
                            {"rfftn", runner(fft::rfftn)},
                            {"irfftn", runner(fft::irfftn)}}};
  add_one_axis(family.cases);
  add_several_axes(family.cases);
  add_large(family.cases);
  return family;
}

}  // namespace samebits::cases
