#pragma once

#include <string>
#include <vector>

#include "host/probe/probe.hpp"

namespace streamjam {

struct ProbeReport {
  /// `key` is as in a profile, such as `connections` or `calls.free.holds`.
  struct Row {
    std::string key;
    std::string measured;
    std::string in_profile;

    [[nodiscard]] bool differs() const { return measured != in_profile; }
  };

  std::string gpu;
  std::string file;
  std::string compared_with;
  std::uint64_t experiments = 0;
  Duration elapsed{};
  std::vector<Row> rows;
};

/// Each measured value beside the profile's.
std::vector<ProbeReport::Row> compare(const probe::Measured& measured, const Profile& profile);

std::string text_report(const ProbeReport& report);

}  // namespace streamjam
