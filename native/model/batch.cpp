#include "model/batch.h"

#include <ATen/ops/tensor.h>

#include "core/failure.h"
#include "gpu/device.h"
#include "gpu/packing.h"

namespace acclimate {
namespace {

Columns packed_on_host(const Weights& weights, const Batch& batch, uint32_t step_key) {
  std::vector<int64_t> ids;
  std::vector<int64_t> positions;
  std::vector<int64_t> rows;
  std::vector<int64_t> owners;
  std::vector<int32_t> keys;
  for (int64_t index = 0; index < std::ssize(batch.sequences); ++index) {
    const int32_t sequence = batch.sequences[index];
    const std::vector<int32_t> text = text_for(weights.architecture, batch.corpus, sequence);
    const int64_t tokens = batch.corpus.tokens(sequence);
    for (const int32_t row : std::span(text).subspan(tokens)) {
      rows.push_back(batch.token_offsets[index] + row);
      owners.push_back(index);
    }
    const uint32_t sequence_key = ops::fold(step_key, sequence);
    int64_t position = weights.architecture.first_position;
    for (const int32_t id : std::span(text).first(tokens)) {
      keys.push_back(static_cast<int32_t>(ops::fold(sequence_key, position)));
      ids.push_back(id);
      positions.push_back(position++);
    }
  }
  const at::TensorOptions on_device(weights.device);
  Columns columns;
  columns.ids = at::tensor(ids, on_device.dtype(at::kLong));
  columns.positions = at::tensor(positions, on_device.dtype(at::kLong));
  columns.unit_rows = at::tensor(rows, on_device.dtype(at::kLong));
  columns.unit_owners = at::tensor(owners, on_device.dtype(at::kLong));
  if (batch.noise) {
    columns.token_keys = at::tensor(keys, on_device.dtype(at::kInt));
    columns.unit_keys = columns.token_keys.index_select(0, columns.unit_rows);
  }
  return columns;
}

}  // namespace

std::vector<int32_t> text_for(const Architecture& architecture, const Corpus& corpus, int32_t sequence) {
  std::vector<int32_t> text = corpus.text(sequence);
  for (const int32_t id : std::span(text).first(corpus.tokens(sequence))) {
    require(id >= 0 && id < architecture.vocabulary, "token ids within the vocabulary");
  }
  return text;
}

Batch::Batch(const Weights& weights, const Corpus& corpus, std::span<const int32_t> sequences,
             std::optional<ops::Precision> precision, std::optional<Noise> noise, const Columns* bucket)
    : corpus(corpus),
      sequences(sequences),
      precision(precision.value_or(ops::Precision::kFp32)),
      noise(noise),
      encoder_depth(weights.architecture.encoder_depth()) {
  const Architecture& a = weights.architecture;
  for (const int32_t sequence : sequences) {
    require(a.first_position + corpus.tokens(sequence) <= a.positions, "sequences within the model's length");
    token_offsets.push_back(token_offsets.back() + corpus.tokens(sequence));
    unit_offsets.push_back(unit_offsets.back() + corpus.units(sequence));
  }
  const uint32_t step_key = noise ? ops::fold(ops::mix(noise->seed), noise->step) : 0;
  Columns& columns = *this;
  if (!ops::on_gpu(weights.device)) {
    columns = packed_on_host(weights, *this, step_key);
    return;
  }
  type = gpu::activation_type(weights.device, precision);
  columns = bucket != nullptr ? *bucket : gpu::make_columns(weights.device, gpu::shape_of(corpus, sequences));
  gpu::pack(a, *this, step_key);
  if (!noise) token_keys.reset();
}

ops::Dropout Batch::dropout(int stage, Site site, float rate) const {
  if (!token_keys.defined()) return {};
  const bool on_units = stage + 1 >= encoder_depth && site != Site::kAttention;
  return {on_units ? unit_keys : token_keys, static_cast<uint32_t>(stage) * 4 + static_cast<uint32_t>(site),
          rate};
}

}  // namespace acclimate
