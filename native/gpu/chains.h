// crf::build_chart() and crf::decode() for many of the host's chains at once, on a GPU.
#pragma once

#include "gpu/crf.h"
#include "gpu/resident.h"

namespace acclimate::gpu {

struct BuiltChart {
  crf::Chart chart;
  double log_paths;
};

// chains[i] is of sequences[i], under which `resident` keeps its chart.
std::vector<BuiltChart> build_charts(const Crf& crf, const crf::Moves& moves,
                                     std::span<const crf::Chain> chains, double threshold,
                                     std::span<const int32_t> sequences, Resident& resident);

std::vector<std::vector<crf::Entity>> decode(const Crf& crf, const crf::Moves& moves,
                                             std::span<const crf::Chain> chains, crf::Decoder decoder);

// Appends the chart in the device's layout.
void write_chart(const crf::Chart& chart, int tags, std::vector<int32_t>& words);

}  // namespace acclimate::gpu
