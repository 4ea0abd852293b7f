#include <algorithm>
#include <bit>
#include <thread>

#include "bindings.hpp"
#include "core/layout.hpp"
#include "device/accelerator.hpp"
#include "device/placement.hpp"

namespace samebits::python {
namespace {

/// The deleter of a lent tensor's owner, by which `std::get_deleter` knows it.
struct Lender {
  loans::Terms terms;
  loans::Owner owner;
  SharedFramework framework;
  /// For a result, what the framework's allocator gave. The owner keeps it alive.
  nb::handle block = {};

  void operator()(const void* /*memory*/) {
    owner.reset();
    framework.reset();
  }
};

const Lender* lender_of(const loans::Owner& owner) { return std::get_deleter<Lender>(owner); }

/// Weak, since reading a tensor's shape notes it too, and no work may follow.
thread_local std::vector<std::weak_ptr<const void>> noted_owners;
thread_local bool has_own_result = false;

/// A result is on loan like an input, so that a further call finds its stream.
cuda::Caller caller_like(const Lender& model, cuda::Stream stream) {
  const auto allocate = [&model](std::int64_t bytes) {
    const WithGil held;
    const nb::object made = model.framework->allocate(bytes);
    const nb::object block = made[0];
    Lender lender{model.terms, shared_with_gil(block), model.framework, block};
    lender.terms.bytes = bytes;
    return loans::Owner(std::bit_cast<const void*>(nb::cast<std::uintptr_t>(made[1])), lender);
  };
  return {model.terms.device, stream, allocate, model.framework->asserts_on_device};
}

/// It lets go of the last calls' inputs when no further call comes. The GIL guards both of these.
std::thread* releaser = nullptr;
bool exiting = false;

void release_until_closed() {
  for (auto repaid = loans::await_repaid(); !repaid.empty(); repaid = loans::await_repaid()) {
    const nb::gil_scoped_acquire held;
    repaid.clear();
  }
}

void close_loans() {
  exiting = true;
  // A child of fork has the parent's locks but neither its thread nor its device.
  if (lost_in_fork(Device::Kind::cuda)) return;
  std::vector<loans::Owner> repaid;
  const WithoutGil released;
  repaid = loans::close();
  if (releaser != nullptr) releaser->join();
}

}  // namespace

Tensor on_loan(const View& view, loans::Owner owner, std::optional<cuda::Stream> stream,
               SharedFramework framework) {
  require_device(view.device());
  if (stream && releaser == nullptr && !exiting) releaser = new std::thread(release_until_closed);
  // A call borrows before it names its arguments, so what is noted now is left over.
  forget_arguments();
  const loans::Terms terms{view.device(), stream, span_of(view).count * size_of(view.dtype()),
                           framework != nullptr && framework->guards_memory};
  return {view, loans::Owner(view.location().base,
                             Lender{terms, std::move(owner), std::move(framework)})};
}

nb::object block_of(const Tensor& result) {
  const Lender* lender = lender_of(result.owner());
  return lender != nullptr && lender->block.is_valid() ? nb::borrow(lender->block) : nb::none();
}

void hand_over(const Tensor& tensor, cuda::Stream consumer) {
  const Lender* lender = lender_of(tensor.owner());
  if (lender == nullptr || !lender->terms.stream) return cuda::hand_over(tensor, consumer);
  Accelerator::of(tensor.device()).driver().order_streams(*lender->terms.stream, consumer);
}

void note_argument(const Tensor& tensor) {
  if (tensor.device().kind() != Device::Kind::cuda) return;
  // An optimiser's call has thousands, so they are sifted only as the list grows.
  if (noted_owners.size() == noted_owners.capacity()) {
    std::ranges::sort(noted_owners, std::owner_less());
    const auto repeats = std::ranges::unique(noted_owners, [](const auto& a, const auto& b) {
      return !a.owner_before(b) && !b.owner_before(a);
    });
    noted_owners.erase(repeats.begin(), repeats.end());
    std::erase_if(noted_owners, [](const auto& noted) { return noted.expired(); });
  }
  noted_owners.emplace_back(tensor.owner());
}

void note_own_result() { has_own_result = true; }

void forget_arguments() {
  noted_owners.clear();
  has_own_result = false;
}

LoansInUse::LoansInUse() {
  bool has_ours = has_own_result;
  for (const std::weak_ptr<const void>& noted : noted_owners) {
    loans::Owner owner = noted.lock();
    if (lender_of(owner) != nullptr) {
      in_use_.push_back(std::move(owner));
    } else if (owner.use_count() > 0) {
      has_ours = true;
    }
  }
  forget_arguments();
  if (!has_ours && !in_use_.empty()) {
    const Lender& first = *lender_of(in_use_[0]);
    const auto is_alike = [&](const loans::Owner& loan) {
      const Lender& other = *lender_of(loan);
      return other.framework == first.framework && other.terms.stream == first.terms.stream;
    };
    if (first.framework && first.terms.stream && std::ranges::all_of(in_use_, is_alike))
      caller_ = caller_like(first, *first.terms.stream);
  }
  on_stream_.emplace(caller_ ? &*caller_ : nullptr);
  for (const loans::Owner& loan : in_use_) loans::begin(lender_of(loan)->terms);
}

void LoansInUse::settle() noexcept {
  for (const loans::Owner& loan : in_use_) loans::settle(lender_of(loan)->terms, loan, repaid_);
}

void close_loans_at_exit() {
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(close_loans));
}

}  // namespace samebits::python
