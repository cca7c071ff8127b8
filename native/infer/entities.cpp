#include "infer/entities.h"

#include "core/failure.h"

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
  starts.push_back(logits.sequences.size());
  std::vector<crf::Chain> chains;
  for (size_t i = 0; i + 1 < starts.size(); ++i)
    chains.push_back(logits.chain(starts[i], starts[i + 1], temperature));
  const auto found = Backend::on(device).chains(moves.scheme())->decode(moves, chains, decoder);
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
