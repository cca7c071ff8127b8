// Blocks that read rows of a table. Their outputs are fp32.
#include <ATen/ops/index_select.h>

#include "model/block.h"

namespace acclimate {
namespace {

template <at::Tensor Batch::* kIndices>
constexpr BlockKind look_up() {
  return {[](const Turn& turn, std::vector<at::Tensor>&) {
            const at::Tensor table = turn.weights[turn.block.weight];
            at::Tensor rows = turn.backend().scratch({turn.batch.shape.tokens, table.size(1)}, at::kFloat);
            return at::index_select_out(rows, table, 0, turn.batch.*kIndices);
          },
          [](const BackwardTurn& turn, at::Tensor& gradient) {
            turn.gradients[turn.block.weight].index_add_(0, turn.batch.*kIndices, gradient);
          }};
}

const DefineBlock kWords("words", look_up<&Batch::ids>());
const DefineBlock kPositions("positions", look_up<&Batch::positions>());

const DefineBlock kTypes("types",
                         {[](const Turn& turn, std::vector<at::Tensor>&) {
                            return turn.weights[turn.block.weight][0].repeat({turn.batch.shape.tokens, 1});
                          },
                          [](const BackwardTurn& turn, at::Tensor& gradient) {
                            turn.gradients[turn.block.weight][0].add_(gradient.sum(0));
                          }});

// Only the rows for the distances that can occur in the batch.
at::Tensor reached(const at::Tensor& table, const Batch& batch) {
  return table.narrow(0, batch.first_distance_row, batch.keys[static_cast<int>(Rows::kDistances)].numel());
}

const DefineBlock kDistances("distances",
                             {[](const Turn& turn, std::vector<at::Tensor>&) {
                                return reached(turn.weights[turn.block.weight], turn.batch).clone();
                              },
                              [](const BackwardTurn& turn, at::Tensor& gradient) {
                                reached(turn.gradients[turn.block.weight], turn.batch).add_(gradient);
                              }});

}  // namespace
}  // namespace acclimate
