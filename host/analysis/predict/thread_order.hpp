#pragma once

#include <optional>

#include "host/analysis/predict/dependencies.hpp"

namespace streamjam::watched {

/// The order that making and joining threads gives to every run. No other order counts, since a lock or a
/// signal may come out differently in another run.
class ThreadOrder {
 public:
  /// A moment in the life of one thread. Threads that had the same place in the trace have different lives.
  struct Moment {
    Index life = 0;
    Stamp time = 0;
  };

  explicit ThreadOrder(const Dependencies& dependencies);

  /// The thread that had this place in the trace at that time.
  Moment at(Id thread, Stamp time);
  /// Whether `first` comes before `second` in every run. For a thread's end, give the time `never`.
  bool is_before(Moment first, Moment second);

 private:
  struct Life {
    Stamp began = 0;
    /// Unset for a thread whose making was not seen.
    std::optional<Index> maker;
    /// The lives that it joined, in order of time.
    std::vector<Moment> joins;
  };
  /// For each life, the latest moment that is known to come first.
  using Past = std::map<Index, Stamp>;

  [[nodiscard]] Past past_of(Moment moment) const;

  std::vector<Life> lives_;
  /// By place in the trace, in order of time.
  std::map<Id, std::vector<Index>> lives_at_;
  /// By life, and by how many joins it has behind it.
  std::map<std::pair<Index, Index>, Past> pasts_;
};

}  // namespace streamjam::watched
