#include "device/arithmetic_probe.hpp"

#include <algorithm>
#include <array>

#include "core/arithmetic.hpp"
#include "core/float_mode.hpp"
#include "device/known_answers.hpp"

namespace samebits {

std::vector<std::string> arithmetic_faults(Accelerator& accelerator) {
  const DefaultFloatMode float_mode;
  const std::vector<KnownAnswer> questions = known_answers(accelerator.traits());
  std::vector<SbProbe> probes;
  probes.reserve(questions.size());
  for (const KnownAnswer& question : questions) probes.push_back(question.probe);
  std::vector<std::uint64_t> answers(probes.size());
  const SbProbeParams params{static_cast<sb_i64>(probes.size())};
  const std::int64_t probe_bytes = params.count * std::int64_t{sizeof(SbProbe)};
  const std::int64_t answer_bytes = params.count * std::int64_t{sizeof(std::uint64_t)};

  Driver& driver = accelerator.driver();
  const Kernel kernel{kProbeFile};
  void* compiled =
      driver.compile(kernel_source(kernel, accelerator.traits()), kernel.name(), nullptr);
  const auto in = accelerator.allocate(probe_bytes);
  const auto out = accelerator.allocate(answer_bytes);
  driver.upload(const_cast<void*>(in.get()), probes.data(), probe_bytes);
  driver.launch(compiled, ceil_div(params.count, kGroupSize), std::as_bytes(std::span(&params, 1)),
                std::array{in.get(), out.get()});
  driver.download(answers.data(), out.get(), 0, answer_bytes);

  std::vector<std::string> faults = accelerator.traits().declared_faults;
  for (std::size_t i = 0; i < questions.size(); ++i) {
    if (!questions[i].accepts(answers[i]) &&
        std::count(faults.begin(), faults.end(), questions[i].fault) == 0) {
      faults.push_back(questions[i].fault);
    }
  }
  return faults;
}

}  // namespace samebits
