#include "infer/entities.h"

#include <ATen/Parallel.h>

#include "core/failure.h"
#include "gpu/chains.h"

namespace acclimate {

std::vector<crf::Entity> find_entities(const crf::Moves& moves, const Logits& logits, double temperature,
                                       crf::Decoder decoder, at::Device device) {
  require(logits.values.size(1) == moves.tags(), "logits for the scheme's tags");
  std::vector<size_t> starts;
  for (size_t i = 0; i < logits.sequences.size(); ++i) {
    const int32_t sequence = logits.sequences[i];
    if (logits.corpus->cut_before(sequence)) {
      require(i > 0 && logits.sequences[i - 1] == sequence - 1, "a sentence's windows in order");
    } else {
      starts.push_back(i);
    }
  }
  std::vector<std::vector<crf::Entity>> found(starts.size());
  starts.push_back(logits.sequences.size());
  std::vector<crf::Chain> chains;
  chains.reserve(found.size());
  for (size_t i = 0; i < found.size(); ++i)
    chains.push_back(logits.chain(starts[i], starts[i + 1], temperature));
  if (ops::on_gpu(device)) {
    found = gpu::decode(gpu::Crf(moves.scheme(), device), moves, chains, decoder);
  } else {
    at::parallel_for(0, std::ssize(chains), 4, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) found[i] = crf::decode(moves, chains[i], decoder);
    });
  }
  std::vector<crf::Entity> entities;
  for (size_t i = 0; i < found.size(); ++i) {
    const auto first_row = static_cast<int32_t>(logits.offsets[starts[i]]);
    for (const crf::Entity& entity : found[i]) {
      entities.push_back(
          {first_row + entity.first, first_row + entity.last, entity.type, entity.probability});
    }
  }
  return entities;
}

}  // namespace acclimate
