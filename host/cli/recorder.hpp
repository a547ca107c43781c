#pragma once

#include <optional>

#include "host/watch/watch.hpp"

namespace streamjam {

/// The work of `watch --record`: it writes the record, and says whether that reproduces the hang.
class Recorder {
 public:
  /// Returns whether the file was written.
  using Save = std::function<bool(const std::string& path, const std::string& content)>;

  /// `profile` must outlive this.
  Recorder(std::string path, const Profile& profile, Save save)
      : path_(std::move(path)), profile_(profile), save_(std::move(save)) {}

  /// Asks for the history that a record needs.
  static void prepare(ProgramOptions& options);

  /// For WatchListeners::on_calls.
  void record(const watched::Observation& observation, const watched::History& history,
              watched::Observer& observer, const ProcessReport& report);
  /// If a hang has been recorded since the last call, checks the record for a moment and returns a notice of
  /// the result. Otherwise returns nothing.
  std::string check_new_hang();
  /// A notice if there was nothing to record, and otherwise nothing.
  [[nodiscard]] std::string excuse() const;

 private:
  std::string path_;
  const Profile& profile_;
  Save save_;
  bool has_record_ = false;
  bool is_record_of_cuda_ = false;
  /// A hang had no steps to record.
  bool has_missed_hang_ = false;
  std::optional<std::string> unchecked_;
};

}  // namespace streamjam
