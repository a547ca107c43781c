#include "host/analysis/record/print_steps.hpp"

#include "common/text/format.hpp"

namespace streamjam::watched {
namespace {

class StepPrinter {
 public:
  explicit StepPrinter(const WrittenSteps& steps) : steps_(steps), flags_(steps.flags) {}

  std::string print() && {
    for (const WrittenThread& thread : steps_.threads) {
      threads_ += text("  {}:\n{}    steps:\n", thread.name,
                       thread.has_per_thread_default ? "    default_stream: per-thread\n" : "");
      print(thread.lines, "      ", false);
    }
    std::string head;
    if (!steps_.streams.empty()) head += text("streams:\n  {}\n", join(steps_.streams, "\n  "));
    if (!buffers_.empty()) head += text("buffers:\n  {}\n", join(buffers_, "\n  "));
    if (!flags_.empty()) head += text("flags: [{}]  # nothing was seen to raise these\n", join(flags_, ", "));
    return head + "threads:\n" + threads_;
  }

 private:
  void put(const std::string& indent, const std::string& words, const std::string& comment) {
    threads_ += text("{}- {}{}{}\n", indent, words, comment.empty() ? "" : "  # ", comment);
  }

  void print(const Lines& lines, const std::string& indent, bool is_in_loop) {
    for (const Line& line : lines) {
      switch (line.form) {
        case Line::Form::plain: put(indent, line.words, line.comment); break;
        case Line::Form::callback: print_callback(line, indent); break;
        case Line::Form::loop:
          threads_ += text("{0}- repeat: {1}\n{0}  steps:\n", indent, line.rounds);
          print(line.body, indent + "    ", true);
          break;
        case Line::Form::free: print_free(line, indent, is_in_loop); break;
        case Line::Form::wait_value:
        case Line::Form::write_value: print_value(line, indent); break;
        case Line::Form::await: print_await(line, indent); break;
      }
    }
  }

  void print_callback(const Line& line, const std::string& indent) {
    if (line.body.empty()) {
      put(indent, text("{{callback: [{{spin: 1us}}], stream: {}}}", line.words), line.comment);
      return;
    }
    put(indent, "callback:", line.comment);
    print(line.body, indent + "    ", false);
    threads_ += text("{}  stream: {}\n", indent, line.words);
  }

  void print_free(const Line& line, const std::string& indent, bool is_in_loop) {
    const auto name = text("buffer{}", ++buffer_count_);
    if (is_in_loop) {
      put(indent, text("{{alloc: {}, memory: {}}}", name, line.words),
          "added, so that each round has one to free");
    } else {
      buffers_.push_back(text("{}: {}", name, line.words));
    }
    put(indent, "free: " + name, line.comment);
  }

  /// The values are not known, so each operation gets a flag of its own.
  void print_value(const Line& line, const std::string& indent) {
    const auto flag = text("value{}", ++value_count_);
    const bool waits = line.form == Line::Form::wait_value;
    if (waits) flags_.insert(flag);
    put(indent, text("{{{}: {}, stream: {}}}", waits ? "wait_value" : "write_value", flag, line.words),
        line.comment);
  }

  void print_await(const Line& line, const std::string& indent) {
    const std::uint64_t count = line.needs.front().first;
    put(indent, count == 1 ? "await: " + line.words : text("{{await: {}, count: {}}}", line.words, count),
        line.comment);
  }

  const WrittenSteps& steps_;
  std::set<std::string> flags_;
  std::vector<std::string> buffers_;
  std::string threads_;
  Index buffer_count_ = 0;
  Index value_count_ = 0;
};

}  // namespace

std::string print_steps(const WrittenSteps& steps) {
  return StepPrinter(steps).print();
}

}  // namespace streamjam::watched
