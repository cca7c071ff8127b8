#include "model/batch.h"

#include <ATen/ops/tensor.h>

#include "core/failure.h"

namespace acclimate {

Batch::Batch(const Weights& weights, const Corpus& corpus, std::span<const int32_t> sequences,
             ops::Precision precision, std::optional<Noise> noise)
    : corpus(corpus),
      sequences(sequences),
      precision(precision),
      noise(noise),
      encoder_depth(weights.architecture.encoder_depth()) {
  const Architecture& architecture = weights.architecture;
  const uint32_t step_key = noise ? ops::fold(ops::mix(noise->seed), noise->step) : 0;
  std::vector<int64_t> all_ids;
  std::vector<int64_t> all_positions;
  std::vector<int64_t> all_rows;
  std::vector<int64_t> all_units;
  std::vector<int64_t> owners;
  std::vector<int32_t> keys;
  for (const int32_t sequence : sequences) {
    int64_t unit = corpus.first_unit(sequence);
    for (const int32_t row : corpus.unit_rows(sequence)) {
      all_rows.push_back(tokens() + row);
      all_units.push_back(unit++);
      owners.push_back(static_cast<int64_t>(unit_offsets.size()) - 1);
    }
    const uint32_t sequence_key = ops::fold(step_key, sequence);
    int64_t position = architecture.first_position;
    for (const int32_t id : corpus.tokens(sequence)) {
      require(id >= 0 && id < architecture.vocabulary, "token ids within the vocabulary");
      require(position < architecture.positions, "sequences within the model's length");
      keys.push_back(static_cast<int32_t>(ops::fold(sequence_key, position)));
      all_ids.push_back(id);
      all_positions.push_back(position++);
    }
    token_offsets.push_back(static_cast<int64_t>(all_ids.size()));
    unit_offsets.push_back(static_cast<int64_t>(all_rows.size()));
  }
  const at::TensorOptions on_device(weights.device);
  ids = at::tensor(all_ids, on_device.dtype(at::kLong));
  positions = at::tensor(all_positions, on_device.dtype(at::kLong));
  unit_rows = at::tensor(all_rows, on_device.dtype(at::kLong));
  unit_ids = at::tensor(all_units, on_device.dtype(at::kLong));
  unit_owners = at::tensor(owners, on_device.dtype(at::kLong));
  if (noise) {
    token_keys = at::tensor(keys, on_device.dtype(at::kInt));
    unit_keys = token_keys.index_select(0, unit_rows);
  }
}

ops::Dropout Batch::dropout(int stage, Site site, float rate) const {
  if (!token_keys.defined()) return {};
  const bool on_units = stage + 1 >= encoder_depth && site != Site::kAttention;
  return {on_units ? unit_keys : token_keys, static_cast<uint32_t>(stage) * 4 + static_cast<uint32_t>(site),
          rate};
}

}  // namespace acclimate
