#pragma once

#include <string>

#include "common/finding/finding.hpp"
#include "host/analysis/program/warning.hpp"

// A fix is of use only in terms of what the user can call. A PyTorch program has no cudaMallocAsync.
namespace streamjam {

enum class Dialect : std::uint8_t { cuda, python, pytorch, cupy };

/// What the stacks show the program to be written with.
Dialect dialect_of(const watched::Observation& observation);

/// Rewrites the fixes that name CUDA's own calls.
void translate(std::vector<Fix>& fixes, Dialect dialect);
std::string advice_for(WarningKind kind, Dialect dialect);
std::string advice_for(const Warning& warning, Dialect dialect);

}  // namespace streamjam
