// Spreads a batch's sequences into the columns that model/batch.h describes.
#pragma once

#include "gpu/kernels/block.h"
#include "ops/mask.h"

namespace acclimate::gpu {

// The rows of a batch's plan, an int32 matrix with a column for each slot and one more. A slot without a
// sequence starts where the next does.
enum PlanRow : uint8_t { kTokenStarts, kUnitStarts, kCuts, kSequenceKeys, kPlanRows };

// A block for each slot, and one for the padding.
struct Pack {
  static constexpr int kThreads = 256;
  const int32_t* plan;
  const int32_t* text;  // for each sequence: its tokens, then the rows of its units
  int slots;
  int tokens;
  int units;
  int first_position;
  int64_t* ids;
  int64_t* positions;
  uint32_t* token_keys;
  int64_t* unit_rows;
  int64_t* unit_owners;
  uint32_t* unit_keys;
  float* unit_shares;

  int shared_floats() const { return 0; }
  ACCLIMATE_DEVICE int32_t planned(PlanRow row, int slot) const { return plan[row * (slots + 1) + slot]; }

  ACCLIMATE_DEVICE void run(const Block& block) const {
    const int slot = block.index();
    const bool real = slot < slots;
    const int first_token = planned(kTokenStarts, slot);
    const int first_unit = planned(kUnitStarts, slot);
    const int own_tokens = (real ? planned(kTokenStarts, slot + 1) : tokens) - first_token;
    const int own_units = (real ? planned(kUnitStarts, slot + 1) : units) - first_unit;
    const int32_t* own = text + first_token + first_unit;
    const auto key = static_cast<uint32_t>(planned(kSequenceKeys, slot));
    block.each(own_tokens, [&](int token) {
      ids[first_token + token] = real ? own[token] : 0;
      positions[first_token + token] = first_position + (real ? token : 0);
      token_keys[first_token + token] = ops::fold(key, first_position + token);
    });
    block.each(own_units, [&](int unit) {
      const int at = first_unit + unit;
      const int row = real ? own[own_tokens + unit] : 0;
      // Padding adds zeros to its rows' gradients. Each has another row, so that they do not queue for one.
      unit_rows[at] = real ? first_token + row : at;
      unit_owners[at] = real ? slot : 0;
      unit_keys[at] = ops::fold(key, first_position + row);
      unit_shares[at] = real ? 1 / static_cast<float>(own_units) : 0;
    });
  }
};

}  // namespace acclimate::gpu
