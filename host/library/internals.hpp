#pragma once

#include <variant>

#include "host/report/text_report.hpp"
#include "host/run/runner.hpp"

// Some public types have the names of the program's own, which are ambiguous once both are declared. So the
// program's get a second name here, and this header must come after any other of the program's.
namespace streamjam::inner {

using streamjam::CannotRunHere;
using streamjam::Edge;
using streamjam::Engine;
using streamjam::Finding;
using streamjam::RunOptions;
using streamjam::Scenario;

}  // namespace streamjam::inner

#include "include/streamjam/streamjam.hpp"

namespace streamjam {
inline namespace v1 {

struct Scenario::Content {
  inner::Scenario scenario;
  /// Otherwise it has declared its params, and another name is a slip.
  bool takes_new_params = false;
};

struct Value::Content {
  std::variant<Node, Steps, Keys> held;
};

/// The way into the public classes.
struct Internals {
  static const inner::Scenario& of(const Scenario& scenario) { return scenario.content_->scenario; }
  // `file` is the scenario's.
  static Node of(const Value& value, const std::string& file);
  static Node of(const Step& step, const std::string& file);
  /// Copies share their content until one is edited.
  static inner::Scenario& to_edit(Scenario& scenario);
};

/// Runs `action`, and turns the program's exceptions into the public ones.
template <typename Action>
auto with_public_errors(const Action& action) {
  try {
    return action();
  } catch (const InputError& error) {
    std::string message = text_report(Refusal{error.file, error.position, error.what()});
    message.pop_back();
    throw BadInput(message);
  } catch (const inner::CannotRunHere& error) {
    throw CannotRunHere(error.what());
  }
}

/// Starts this program again. Throws std::logic_error if that would run its main().
Launcher own_launcher();

Finding finding_of(const Result& result);

}  // namespace v1
}  // namespace streamjam
