#include "host/kernels/debugger_output.hpp"

#include <algorithm>
#include <charconv>
#include <sstream>

#include "common/text/format.hpp"
#include "host/kernels/device_names.hpp"

namespace streamjam::watched {
namespace {

constexpr int most_stacks = 8;

/// A string, a tuple or a list of GDB's machine interface.
struct Field {
  std::string name;
  std::string value;
  std::vector<Field> parts;

  /// An empty field if there is none of that name.
  const Field& operator[](std::string_view wanted) const {
    static const Field missing;
    const auto found = std::ranges::find(parts, wanted, &Field::name);
    return found != parts.end() ? *found : missing;
  }

  template <typename Number = std::uint64_t>
  [[nodiscard]] Number number() const {
    Number read = 0;
    std::from_chars(value.data(), value.data() + value.size(), read);
    return read;
  }

  /// Of a value such as "(2,2,1)".
  [[nodiscard]] std::uint64_t product() const {
    std::istringstream sides(value);
    std::uint64_t all = 1;
    char mark = 0;
    for (std::uint64_t side = 0; sides >> mark >> side;) all *= side;
    return all;
  }
};

/// Takes what it can of a record, and always makes progress.
class RecordReader {
 public:
  explicit RecordReader(std::string_view fields) : rest_(fields) {}

  std::vector<Field> read_fields(int depth = 0) {
    std::vector<Field> fields;
    while (!rest_.empty() && !take('}') && !take(']')) {
      if (!take(',')) fields.push_back(read_field(depth));
    }
    return fields;
  }

 private:
  bool take(char mark) {
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  Field read_field(int depth) {
    constexpr int deepest = 8;
    Field field{.name = std::string(rest_.substr(0, rest_.find_first_of("=\"{[]},")))};
    rest_.remove_prefix(field.name.size());
    take('=');
    if (take('"')) {
      while (!rest_.empty() && !take('"')) field.value += read_letter();
    } else if ((take('{') || take('[')) && depth < deepest) {
      field.parts = read_fields(depth + 1);
    }
    return field;
  }

  /// A byte that is not ASCII comes as a backslash and three octal digits.
  char read_letter() {
    const bool is_escaped = rest_.size() > 1 && take('\\');
    unsigned char letter = rest_.front();
    const std::string digits(rest_.substr(0, 3));
    const bool is_octal = is_escaped && letter >= '0' && letter <= '3';
    rest_.remove_prefix(is_octal
                            ? std::from_chars(digits.data(), digits.data() + digits.size(), letter, 8).ptr -
                                  digits.data()
                            : 1);
    return static_cast<char>(letter);
  }

  std::string_view rest_;
};

/// cuda-gdb gives only the innermost of a frame's inlined calls, and not the function that has that call.
Stack stack_in(const Field& frames) {
  Stack stack;
  for (const Field& frame : frames.parts) {
    const std::string& file = frame["file"].value;
    const int line = frame["line"].number<int>();
    const std::string& caller = frame["inline_filename"].value;
    if (line <= 0) continue;
    stack.push_back(device_frame(frame[caller.empty() ? "func" : "inline_function"].value, file, line));
    if (!caller.empty()) stack.push_back(device_frame("", caller, frame["inline_line"].number<int>()));
  }
  return stack;
}

class OutputReader {
 public:
  void read_line(std::string_view line) {
    constexpr std::string_view done = "^done,";
    const auto focus = std::exchange(focus_, std::nullopt);
    if (line.starts_with(done)) {
      read_record({.parts = RecordReader(line.substr(done.size())).read_fields()}, focus);
    } else if (!line.starts_with('^')) {
      focus_ = focus;
      if (trouble_.empty() && is_trouble(line)) trouble_ = line;
    }
  }

  GpuView view() && {
    if (trouble_.empty() && !has_table_) trouble_ = "it gave no answer";
    if (!trouble_.empty() && view_.kernels.empty()) view_.obstacle = "cuda-gdb failed: " + trouble_;
    std::ranges::sort(view_.kernels, {}, &RunningKernel::grid);
    return std::move(view_);
  }

 private:
  /// After any of these, cuda-gdb still prints a table with no kernels.
  static bool is_trouble(std::string_view line) {
    constexpr std::array signs{"fatal:",         "ptrace:",     "Could not attach",
                               "Could not find", "CUDBG_ERROR", "Debugging is not possible"};
    return std::ranges::any_of(signs,
                               [&](const char* sign) { return line.find(sign) != std::string_view::npos; });
  }

  void read_record(const Field& record, std::optional<std::size_t> focus) {
    if (const Field& table = record["InfoCudaKernelsTable"]; !table.name.empty()) {
      has_table_ = true;
      for (const Field& row : table["body"].parts) {
        numbers_.push_back(row["kernel"].value);
        view_.kernels.push_back({device_frame(row["invocation"].value, "", 0).function, row["grid"].number(),
                                 row["gridDim"].product(), row["blockDim"].product()});
      }
    }
    const auto number = std::ranges::find(numbers_, record["CudaFocus"]["kernel"].value);
    if (number != numbers_.end()) focus_ = number - numbers_.begin();
    // After a switch that failed, the stack is that of some other thread.
    if (focus && !record["stack"].name.empty()) view_.kernels[*focus].stack = stack_in(record["stack"]);
  }

  GpuView view_{.source = "cuda-gdb"};
  /// The debugger's number for each of the view's kernels.
  std::vector<std::string> numbers_;
  /// The kernel that the record before has switched to.
  std::optional<std::size_t> focus_;
  bool has_table_ = false;
  std::string trouble_;
};

}  // namespace

std::vector<std::string> debugger_commands() {
  std::vector<std::string> commands{"interpreter-exec mi -cuda-info-kernels"};
  for (int kernel = 0; kernel < most_stacks; ++kernel) {
    commands.push_back(text("interpreter-exec mi \"-cuda-focus-switch kernel {}\"", kernel));
    commands.emplace_back("interpreter-exec mi \"-stack-list-frames 0 15\"");
  }
  // To let the GPU go, it evaluates a C expression in the language of the last frame, which may be another.
  commands.insert(commands.end(), {"set language c", "detach"});
  return commands;
}

GpuView read_debugger_output(std::string_view output) {
  OutputReader reader;
  std::istringstream lines{std::string(output)};
  // A last line with no end may have been cut short.
  for (std::string line; std::getline(lines, line) && !lines.eof();) reader.read_line(line);
  return std::move(reader).view();
}

}  // namespace streamjam::watched
