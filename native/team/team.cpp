#include "team/team.h"

#include "team/courier.h"

namespace acclimate {
namespace {

// A sum's purpose is kSum plus its size in bytes.
enum Purpose : uint8_t { kJoin, kGather, kSum };

}  // namespace

std::shared_ptr<Team> Team::join() {
  auto team = std::make_shared<Team>();
  wait_for(Courier::instance().post(kJoin, [team](const Mpi& mpi) {
    team->rank_ = mpi.rank();
    team->size_ = mpi.size();
  }));
  return team;
}

void Team::stop() const {
  if (size_ > 1) wait_for(Courier::instance().stop());
}

std::shared_future<void> Team::start_sum(const at::Tensor& values) const {
  const at::ScalarType type = values.scalar_type();
  require(values.is_cpu() && values.is_contiguous() && (type == at::kFloat || type == at::kDouble),
          "contiguous numbers on the host to sum");
  // The errand keeps the tensor, since it may outlast a wait that is cancelled.
  return Courier::instance().post(kSum + static_cast<int64_t>(values.nbytes()),
                                  [values, type](const Mpi& mpi) {
                                    if (type == at::kFloat) {
                                      mpi.sum(std::span(values.data_ptr<float>(), values.numel()));
                                    } else {
                                      mpi.sum(std::span(values.data_ptr<double>(), values.numel()));
                                    }
                                  });
}

void Team::sum(const at::Tensor& values) const {
  if (size_ > 1) wait_for(start_sum(values));
}

std::vector<std::string> Team::gather(std::string own) const {
  if (size_ == 1) return {std::move(own)};
  const auto all = std::make_shared<std::vector<std::string>>();
  wait_for(Courier::instance().post(kGather,
                                    [all, own = std::move(own)](const Mpi& mpi) { *all = mpi.gather(own); }));
  return std::move(*all);
}

}  // namespace acclimate
