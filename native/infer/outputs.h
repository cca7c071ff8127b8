#pragma once

#include "infer/logits.h"
#include "store/records.h"
#include "team/team.h"

namespace acclimate {

// A model's logits on a corpus, in its store. In a team, each rank has those of its own sequences.
class Outputs {
 public:
  Outputs(std::shared_ptr<const Corpus> corpus, std::shared_ptr<const Architecture> model)
      : corpus_(std::move(corpus)), model_(std::move(model)), records_(corpus_->store()) {}

  const Corpus& corpus() const { return *corpus_; }
  const Architecture& model() const { return *model_; }
  int64_t labels() const { return model_->labels; }

  void keep(const Logits& logits);
  // Each of the sequences must have been kept.
  Logits fetch(std::span<const int32_t> sequences) const;
  // Gives every rank the logits of every sequence. All ranks must call it.
  void complete(const Team& team);

  // As a checkpoint stores them: by the corpus's blocks, with zeros for what has not been kept.
  size_t blocks() const { return corpus_->block_starts().size() - 1; }
  Logits block(size_t index) const;
  // For values that every rank has, and every block of which is set.
  void set_block(size_t index, const at::Tensor& values);

 private:
  // Zeros, with whatever has been kept. Counts the sequences that were.
  std::pair<Logits, size_t> read(std::vector<int32_t> sequences) const;

  std::shared_ptr<const Corpus> corpus_;
  std::shared_ptr<const Architecture> model_;
  Records<float> records_;
  bool whole_ = false;
};

}  // namespace acclimate
