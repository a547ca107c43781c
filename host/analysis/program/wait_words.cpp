#include "host/analysis/program/wait_words.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "common/text/format.hpp"

namespace streamjam::watched {
namespace {

struct LibraryWait {
  /// Parts of a frame's file and of its function.
  std::string_view file;
  std::string_view function;
  std::string_view noun;
  /// The function also runs the user's tasks, whose waits are their own.
  bool must_be_innermost = false;
};

constexpr std::string_view join_noun = row_of(WaitKind::join).noun;
constexpr std::string_view queue_noun = "queue";
constexpr std::string_view team_noun = "OpenMP team";

/// The first row that fits any frame wins, so a wait stands before those that it is built from.
constexpr std::array library_waits{
    LibraryWait{"/concurrent/futures/_base.py", "result", "future"},
    LibraryWait{"/concurrent/futures/_base.py", "wait", "future"},
    LibraryWait{"/concurrent/futures/_base.py", "as_completed", "future"},
    LibraryWait{"/threading.py", "join", join_noun},
    LibraryWait{"/threading.py", "_shutdown", join_noun},
    LibraryWait{"/concurrent/futures/thread.py", "_worker", queue_noun, true},
    LibraryWait{"/queue.py", "", queue_noun},
    LibraryWait{"/threading.py", "acquire", "semaphore"},
    LibraryWait{"/threading.py", "_wait", "barrier"},
    LibraryWait{"/threading.py", "wait_for", "condition variable"},
    LibraryWait{"/threading.py", "wait", "event or condition"},
    LibraryWait{"", "future", "future"},
    LibraryWait{"", "std::latch", "latch"},
    LibraryWait{"", "barrier", "barrier"},
    LibraryWait{"", "semaphore", "semaphore"},
    LibraryWait{"", "__cxa_guard_acquire", "local static's first use"},
    LibraryWait{"", "atomic", "atomic variable"},
    LibraryWait{"libgomp", "", team_noun},
};

/// The frames inside the user's innermost one.
std::span<const StackFrame> library_frames_of(const Observation::Thread& thread,
                                              const Observation& observation) {
  const Stack& stack = observation.location_of(thread.site(observation.now)).stack;
  return {stack.begin(), std::ranges::find_if(stack, &StackFrame::is_users)};
}

struct KnownWait {
  std::string_view noun;
  /// The library's frame that shows what the wait is, if one does.
  const StackFrame* frame = nullptr;
};

KnownWait recognize(const Observation::Thread& thread, const Observation& observation) {
  const WaitKind kind = thread.wait.kind;
  if (kind != WaitKind::futex && kind != WaitKind::python_lock) return {row_of(kind).noun};
  const auto frames = library_frames_of(thread, observation);
  const auto is_in_language = [&](const StackFrame& frame) {
    return frame.is_python == (kind == WaitKind::python_lock);
  };
  const auto innermost = std::ranges::find_if(frames, is_in_language);
  for (const LibraryWait& row : library_waits) {
    const auto found = std::ranges::find_if(frames, [&](const StackFrame& frame) {
      return is_in_language(frame) && frame.file.find(row.file) != std::string::npos &&
             frame.function.find(row.function) != std::string::npos;
    });
    if (found != frames.end() && (found == innermost || !row.must_be_innermost)) return {row.noun, &*found};
  }
  return {row_of(kind).noun};
}

std::string_view noun_of(const Observation::Thread& thread, const Observation& observation) {
  return recognize(thread, observation).noun;
}

std::string with_article(std::string_view noun) {
  const bool starts_with_vowel = std::string_view("aeiouO").find(noun.front()) != std::string_view::npos;
  return text("{} {}", starts_with_vowel && noun != row_of(WaitKind::once).noun ? "an" : "a", noun);
}

}  // namespace

std::string lock_in_words(WaitKind kind, std::uint64_t lock, const Observation& observation) {
  if (kind == WaitKind::gil) return "the GIL";
  const auto name = observation.variables.find(lock);
  return text("{} {}", row_of(kind).noun,
              name != observation.variables.end() ? name->second : text("{:#x}", lock));
}

std::string awaited_by(const Observation::Thread& thread, const Observation& observation) {
  const Observation::Wait& wait = thread.wait;
  const auto number = static_cast<std::int32_t>(wait.object);
  if (wait.kind == WaitKind::process && number > 0) return text("process {}", number);
  if (wait.kind == WaitKind::input_output && number >= 0) return text("descriptor {}", number);
  const std::string_view noun = noun_of(thread, observation);
  if (noun == row_of(wait.kind).noun && row_of(wait.kind).ender == Ender::holder)
    return lock_in_words(wait.kind, wait.object, observation);
  const auto name = observation.variables.find(wait.object);
  // Some of the standard library's waits are on a table of its own.
  const bool has_name = name != observation.variables.end() && row_of(wait.kind).ender != Ender::outside &&
                        !name->second.starts_with("std::") && !name->second.starts_with("guard variable");
  return has_name ? text("{} {}", noun, name->second) : with_article(noun);
}

std::string waiting_function_of(const Observation::Thread& thread, const Observation& observation) {
  const auto frames = library_frames_of(thread, observation);
  const Location& location = observation.location_of(thread.site(observation.now));
  const bool is_called_by_user = !frames.empty() && frames.size() < location.stack.size();
  if (is_called_by_user && frames.back().function.starts_with("std::") && thread.wait.kind == WaitKind::futex)
    return frames.back().function;
  if (const StackFrame* frame = recognize(thread, observation).frame; frame != nullptr && frame->is_python)
    return frame->function;
  return thread.wait.site != no_id ? location.call : std::string(name_of(thread.wait.kind));
}

bool is_joining(const Observation::Thread& thread, const Observation& observation) {
  return noun_of(thread, observation) == join_noun;
}

bool looks_idle(const Observation::Thread& thread, const Observation& observation) {
  const std::string_view noun = noun_of(thread, observation);
  return thread.wait.kind == WaitKind::condition || noun == queue_noun || noun == team_noun ||
         thread.wait.site == no_id;
}

}  // namespace streamjam::watched
