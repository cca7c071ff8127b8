#include "train/state.h"

#include <bit>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <system_error>

#include "core/failure.h"
#include "core/interrupt.h"
#include "core/path.h"

namespace acclimate {
namespace {

constexpr int64_t kValuesAtATime = 1 << 20;

// Against accidents, not forgery. Each round is one-to-one in the word and in the sum, so a change to one
// word always shows.
uint64_t summed(uint64_t sum, const at::Tensor& host) {
  const auto* bytes = static_cast<const char*>(host.const_data_ptr());
  const size_t size = host.nbytes();
  const auto add = [&](size_t at, size_t length) {
    uint64_t word = 0;
    std::memcpy(&word, bytes + at, length);
    sum = (std::rotl(sum, 29) ^ word) * 0x9e3779b97f4a7c15 + 1;
  };
  for (size_t at = 0; at + 8 <= size; at += 8) add(at, 8);
  if (size % 8 != 0) add(size - size % 8, size % 8);
  return sum;
}

// visit(part) gives the part's values on the host.
template <typename Visit>
uint64_t summed_in_parts(uint64_t sum, const at::Tensor& tensor, const Visit& visit) {
  for (int64_t first = 0; first < tensor.numel(); first += kValuesAtATime) {
    allow_interrupt();
    sum = summed(sum, visit(tensor.view(-1).slice(0, first, first + kValuesAtATime)));
  }
  return sum;
}

}  // namespace

State::State(std::vector<at::Tensor> tensors, std::function<void()> after_load) : count_(tensors.size()) {
  for (const at::Tensor& tensor : tensors) bytes_ += static_cast<int64_t>(tensor.nbytes());
  tensor_at_ = [tensors = std::move(tensors)](size_t index) { return tensors[index]; };
  on_loaded_ = [after_load = std::move(after_load), count = count_](size_t index, const at::Tensor&) {
    if (after_load && index + 1 == count) after_load();
  };
}

State::State(const std::shared_ptr<Outputs>& outputs)
    : bytes_(4 * outputs->labels() * outputs->corpus().first_unit(outputs->corpus().size())),
      count_(outputs->blocks()),
      tensor_at_([outputs](size_t index) { return outputs->block(index).values; }),
      on_loaded_([outputs](size_t index, const at::Tensor& values) { outputs->set_block(index, values); }) {}

uint64_t State::save(const std::optional<std::string>& file) const {
  std::ofstream stream;
  const auto check = [&] {
    if (!stream) throw Failure("WRITE_FAILED", std::generic_category().message(errno));
  };
  if (file) stream.open(path_of(*file), std::ios::binary);
  check();
  uint64_t sum = 0;
  for (size_t index = 0; index < count_; ++index) {
    sum = summed_in_parts(sum, tensor_at_(index), [&](const at::Tensor& part) {
      at::Tensor host = part.cpu();
      const auto size = static_cast<std::streamsize>(host.nbytes());
      if (file) stream.write(static_cast<const char*>(host.const_data_ptr()), size);
      check();
      return host;
    });
  }
  if (file) stream.close();
  check();
  return sum;
}

uint64_t State::load(const std::string& file) const {
  std::ifstream stream(path_of(file), std::ios::binary);
  uint64_t sum = 0;
  for (size_t index = 0; index < count_; ++index) {
    const at::Tensor tensor = tensor_at_(index);
    sum = summed_in_parts(sum, tensor, [&](const at::Tensor& part) {
      at::Tensor host = part.cpu();
      stream.read(static_cast<char*>(host.data_ptr()), static_cast<std::streamsize>(host.nbytes()));
      if (!stream) throw Failure("CHECKPOINT_CORRUPT", "The file is missing or cut off.");
      if (!part.is_cpu()) part.copy_(host);
      return host;
    });
    on_loaded_(index, tensor);
  }
  return sum;
}

void State::share(const Team& team, int from) const {
  for (size_t index = 0; index < count_; ++index) {
    const at::Tensor tensor = tensor_at_(index);
    const at::Tensor host = tensor.cpu().clone();
    // Adding −0 changes no bit of any value.
    if (team.rank() != from) host.fill_(-0.0);
    team.sum(host);
    on_loaded_(index, tensor.copy_(host));
  }
}

}  // namespace acclimate
