#pragma once

#include "host/explore/shapes.hpp"
#include "host/explore/world.hpp"

namespace streamjam::explore {

/// Stands for all of an unfolded world, with each thing under its own number.
Digest plain_digest(const World& world);

/// Stands for what the world has yet to do. Threads, streams and whatever they use are named by the order in
/// which they come up, once alike threads and streams are sorted. So two worlds have one digest only if
/// renaming makes one's future the other's, which for copies means that `$i` permutes consistently.
///
/// `with_placement` may be false where it makes no difference which SM a block is on.
Digest symmetric_digest(const World& world, const Shapes& shapes, bool with_placement);

}  // namespace streamjam::explore
