#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>

#include "common/text/enum_names.hpp"

// The ways in which the injected library can change where a program's work goes, with no rebuild.
namespace streamjam::watched {

/// Its value is what to_string gives for a Remapping. The library reads it once, at the first driver call.
inline constexpr const char* remapping_variable = "STREAMJAM_MAPPING";

struct Remapping {
  enum class Kind : std::uint8_t {
    as_written,
    /// Stream 0 is the per-thread stream, as after a build with `--default-stream per-thread`. A call that
    /// names cudaStreamLegacy stays in the legacy stream, as it would after that build.
    per_thread,
    /// Every stream that the program creates is non-blocking.
    non_blocking,
    /// No two threads share a stream. The legacy stream becomes the per-thread stream, and a thread that
    /// uses another thread's stream gets a new one in its place.
    own_stream,
    /// All work goes to one stream.
    shared,
    /// Each pair of a thread and a stream that it uses gets the next of `pool` streams, in turn.
    pool,
    /// A thread that queues a host function synchronizes the stream instead, and calls the function itself.
    no_callbacks,
  };
  static constexpr std::uint32_t largest_pool = 512;

  Kind kind = Kind::as_written;
  std::uint32_t pool = 1;
};

constexpr std::string_view name_of(Remapping::Kind value) {
  switch (value) {
    case Remapping::Kind::as_written: return "as-written";
    case Remapping::Kind::per_thread: return "per-thread";
    case Remapping::Kind::non_blocking: return "non-blocking";
    case Remapping::Kind::own_stream: return "own-stream";
    case Remapping::Kind::shared: return "shared";
    case Remapping::Kind::pool: return "pool";
    case Remapping::Kind::no_callbacks: return "no-callbacks";
  }
  return {};
}

/// Such as "per-thread" or "pool=4".
inline std::string to_string(Remapping remapping) {
  const std::string name(name_of(remapping.kind));
  return remapping.kind == Remapping::Kind::pool ? name + "=" + std::to_string(remapping.pool) : name;
}

inline std::optional<Remapping> parse_remapping(std::string_view words) {
  const auto equals = words.find('=');
  const auto kind = from_name<Remapping::Kind>(words.substr(0, equals));
  if (!kind || (kind == Remapping::Kind::pool) != (equals != std::string_view::npos)) return std::nullopt;
  Remapping remapping{*kind};
  if (kind != Remapping::Kind::pool) return remapping;
  const std::string_view size = words.substr(equals + 1);
  const bool is_number = std::from_chars(size.begin(), size.end(), remapping.pool).ptr == size.end();
  if (size.empty() || !is_number || remapping.pool == 0 || remapping.pool > Remapping::largest_pool)
    return std::nullopt;
  return remapping;
}

}  // namespace streamjam::watched
