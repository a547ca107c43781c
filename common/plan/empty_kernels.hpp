#pragma once

#include "common/plan/plan.hpp"

namespace streamjam {

/// If no kernel of the plan is asked to do anything, makes them all empty, so that they neither check their
/// order nor report their progress. In a graph, even one store to memory takes a third of a kernel's time.
/// The journal then learns of their end only from a sync, as it does for a copy. The model cannot run such a
/// plan.
void make_idle_kernels_empty(Plan& plan);

inline bool is_empty_kernel(const Op& op) {
  return op.kind == OpKind::launch && op.kernels == 0 && !op.runs_function;
}

}  // namespace streamjam
