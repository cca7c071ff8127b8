#pragma once

#include "binding/values.h"
#include "model/architecture.h"

namespace acclimate {

std::shared_ptr<const Architecture> read_architecture(const Fields& given);

}  // namespace acclimate
