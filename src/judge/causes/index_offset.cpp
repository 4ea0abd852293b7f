#include "core/text.hpp"
#include "judge/causes/causes.hpp"

namespace samebits::judging {

/// Every index is right once it is counted from the start of its row.
Explanation index_offset(const Casebook& casebook) {
  const PickingExaminer* examiner = casebook.picking();
  if (examiner == nullptr || !casebook.can_replay()) return {};
  const Outputs& got = examiner->got();
  if (!got.indices && !got.last_indices) return {};

  // `recount(row, their index, our index)` must leave a sample in range before it is worth a
  // replay.
  const auto replay = [&](const auto& recount) {
    const auto recounted = [&](const auto slot, std::int64_t result) {
      const auto index = load_as<std::int64_t>((got.*slot)->bytes(), result);
      if (index < 0 || index > casebook.trial().x().size()) return std::int64_t{-1};
      return recount(examiner->row_of(result), index,
                     load_as<std::int64_t>((examiner->ours().*slot)->bytes(), result));
    };
    const auto first_slot = got.indices ? &Outputs::indices : &Outputs::last_indices;
    if (casebook.share_fitting([&](std::int64_t result) {
          return examiner->in_range(recounted(first_slot, result));
        }) == 0)
      return 0.0;
    Trial changed = casebook.trial();
    for (const auto slot : {&Outputs::indices, &Outputs::last_indices}) {
      if (!(got.*slot)) continue;
      const Tensor indices(DType::int64, examiner->shape());
      for (std::int64_t result = 0; result < indices.size(); ++result)
        store_as(indices.mutable_bytes(), result, recounted(slot, result));
      changed.got.*slot = indices;
    }
    return casebook.replay(changed);
  };

  const Tensor& x = casebook.trial().x();
  const std::int64_t length = examiner->length();
  const Rows flat = rows_of(x.shape(), contiguous_strides(x.shape()), examiner->axes());
  for (const Rows& rows : {flat, packed_rows(flat.count, length)}) {
    if (rows.count == 1 || rows.reduced.size() > 1) break;
    const double share = replay([&](std::int64_t row, std::int64_t index, std::int64_t /*ours*/) {
      const std::int64_t offset = index - offset_at(rows.kept, row);
      if (length == 1) return offset;
      return offset % rows.reduced[0].stride == 0 ? offset / rows.reduced[0].stride : -1;
    });
    if (share > 0) return {share, "they count from the start of the array"};
  }

  if (casebook.evidence_bits() >= 6) {
    const double share = replay([](std::int64_t /*row*/, std::int64_t index, std::int64_t ours) {
      return index == ours + 1 ? ours : -1;
    });
    if (share > 0) return {share, "they count from 1"};
  }

  std::vector<std::int64_t> chunks;
  if (x.rank() > 1 && length == x.size() && x.shape().back() > 1)
    chunks.push_back(x.shape().back());
  for (int bits = 1; bits < 31 && std::int64_t{1} << bits < length; ++bits) {
    // A few indices into small chunks would match by chance.
    if (bits * std::ssize(casebook.failed()) >= 5) chunks.push_back(std::int64_t{1} << bits);
  }
  for (const std::int64_t chunk : chunks) {
    const double share = replay([&](std::int64_t /*row*/, std::int64_t index, std::int64_t ours) {
      return index < chunk ? index + ours - ours % chunk : -1;
    });
    if (share > 0) return {share, concat("they count within stretches of ", chunk)};
  }
  return {};
}

}  // namespace samebits::judging
