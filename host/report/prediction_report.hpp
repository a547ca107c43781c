#pragma once

#include "host/analysis/predict/prediction.hpp"

namespace streamjam {

/// The threads side by side, with their steps in the order that would deadlock.
std::string order_in_words(const Prediction& prediction, std::size_t indent);

}  // namespace streamjam
