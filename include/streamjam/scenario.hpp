#pragma once

#include <chrono>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

// A scenario, from a file or from code. Verbs, keys and values are those of docs/scenarios.md.
namespace streamjam {
inline namespace v1 {

/// what() reads "file:line:column: error: message".
class BadInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Step;
class Value;
using Steps = std::vector<Step>;
using Keys = std::vector<std::pair<std::string, Value>>;

/// What may follow a key in a scenario: a word, a number, a truth value, a time, words, `Steps{...}` or
/// `Keys{...}`.
class Value {
 public:
  Value(std::string word);
  Value(const char* word);
  Value(const std::vector<std::string>& words);
  Value(std::initializer_list<const char*> words);
  Value(const Steps& steps);
  Value(const Keys& keys);
  // NOLINTNEXTLINE(modernize-use-constraints, modernize-avoid-c-arrays): this header is C++17.
  template <typename Integer, typename = std::enable_if_t<std::is_integral_v<Integer>>>
  Value(Integer number) : Value(word_for(number)) {}
  template <typename Count, typename Unit>
  Value(std::chrono::duration<Count, Unit> time)
      : Value(std::to_string(std::chrono::round<std::chrono::nanoseconds>(time).count()) + "ns") {}

 private:
  friend struct Internals;
  struct Content;

  static std::string word_for(bool truth) { return truth ? "true" : "false"; }
  template <typename Integer>
  static std::string word_for(Integer number) {
    return std::to_string(number);
  }

  std::shared_ptr<const Content> content_;
};

/// One verb with its options: `Step("launch", "stage", {{"times", 5}})`. Reports give the line that made it,
/// if it is in the file that made the scenario.
class Step {
 public:
  Step(const std::string& verb, Value subject, Keys options = {}, int line = __builtin_LINE(),
       const char* file = __builtin_FILE());

 private:
  friend struct Internals;

  Keys keys_;
  int line_;
  std::string file_;
};

/// A copyable value. Its steps are checked when it is run, since that depends on the GPU.
class Scenario {
 public:
  /// An empty one, to build on. Reports give the file that made it.
  explicit Scenario(const std::string& name, const char* file = __builtin_FILE());
  /// From a path, or else a name in the catalogue. Throws BadInput.
  static Scenario load(const std::string& path_or_name);
  /// From YAML, for which reports give this name. Throws BadInput.
  static Scenario parse(const std::string& yaml, const std::string& name = "scenario");

  // Each of these adds an entry, or replaces the one of that name.
  /// A scenario that was loaded or parsed must have the param already. Throws BadInput.
  Scenario& param(const std::string& name, const Value& value);
  Scenario& env(const std::string& variable, const Value& value);
  Scenario& stream(const std::string& name, const Keys& keys = {});
  Scenario& buffer(const std::string& name, const Keys& keys = {});
  Scenario& thread(const std::string& name, const Steps& steps, const Keys& keys = {});
  /// Any other top-level key, such as `flags` or `profile`.
  Scenario& set(const std::string& key, const Value& value);

  /// A file that the `streamjam` program reads.
  [[nodiscard]] std::string yaml() const;

 private:
  friend struct Internals;
  struct Content;

  explicit Scenario(std::shared_ptr<Content> content) : content_(std::move(content)) {}

  std::shared_ptr<Content> content_;
};

}  // namespace v1
}  // namespace streamjam
