#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/finding/kernel.hpp"
#include "common/stand_in/link.hpp"
#include "host/process/descriptor.hpp"

namespace streamjam::stand_in {

/// What the stand-in has had to say of one process.
struct ProcessNotes {
  bool has_started = false;
  /// Calls, and words for uses of calls.
  std::set<std::string> not_modelled;
  /// The kernels that it has launched and that nothing describes.
  std::set<std::string> undescribed;
  /// Why it could not go on. It completes "cannot run NAME on the model: ...".
  std::string refusal;
  std::vector<RunningKernel> running;
};

/// Puts programs on the model, and hears what the stand-in says of them. Keep it until they have ended.
class StandIn {
 public:
  /// `kernels_file` may be empty. `folder` holds the libraries, if they are not where this program has them.
  /// Throws InputError for a bad file.
  StandIn(const Profile& profile, std::string kernels_file, std::filesystem::path folder = {});

  /// Why the command cannot run on the model, if that can be told from its program. Otherwise empty. It
  /// completes "cannot run NAME on the model: ...".
  [[nodiscard]] std::string refusal_of(const std::string& program) const;
  /// Forgets the last run, and returns what to add to the environment of the next. `seed` chooses how long
  /// work takes, and 0 leaves nothing to chance.
  std::map<std::string, std::string> begin_run(std::uint64_t seed);
  /// The library to preload, since a program with an RPATH finds NVIDIA's runtime in spite of those
  /// variables.
  [[nodiscard]] std::string runtime_path() const { return folder_ / runtime_; }

  /// For each process of the run, up to now.
  const std::map<pid_t, ProcessNotes>& notes();
  /// Throws InputError if a description does not fit its kernel, or names none. A run that `is_whole` has
  /// loaded all its kernels. In any other, only a name that is near a kernel's is taken for a mistake.
  void check_descriptions(bool is_whole);

 private:
  void hear(std::string_view line);

  std::string kernels_file_;
  std::vector<KernelDescription> descriptions_;
  std::filesystem::path folder_;
  /// The file name of the runtime's stand-in. Empty if there is none.
  std::string runtime_;
  Descriptor open_folder_{-1};
  Descriptor settings_;
  Descriptor notes_file_{-1};

  off_t heard_bytes_ = 0;
  std::map<pid_t, ProcessNotes> notes_;
  std::set<std::string> kernels_;
  std::set<std::string> matched_;
  std::optional<InputError> misfit_;
};

}  // namespace streamjam::stand_in
