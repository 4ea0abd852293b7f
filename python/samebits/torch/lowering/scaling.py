"""The steps of `torch.amp.GradScaler`."""

from collections.abc import Sequence

from samebits.torch._schemas import Tensor
from samebits.torch.lowering.table import decomposition


@decomposition("_amp_foreach_non_finite_check_and_unscale_")
def _unscale(grads: Sequence[Tensor], found_inf: Tensor, inverse_scale: Tensor) -> None:
    for grad in grads:
        found_inf.masked_fill_(~grad.isfinite().all(), 1)
        grad.mul_(inverse_scale.reshape(()))


@decomposition("_amp_update_scale_")
def _update_scale(
    scale: Tensor, streak: Tensor, found_inf: Tensor, growth: float, backoff: float, interval: int
) -> Tensor:
    has_overflowed = found_inf.reshape(()) != 0
    streak.add_(1).masked_fill_(has_overflowed, 0)
    is_due, grown = streak == interval, scale * growth
    streak.masked_fill_(is_due, 0)
    kept = grown.where(is_due & grown.isfinite(), scale)
    return scale.copy_((scale * backoff).where(has_overflowed, kept))
