// The name of the threading.Thread that is being started.

#include <array>

#include "common/python/objects.hpp"
#include "device/inject/python/python.hpp"
#include "device/inject/python/walk.hpp"

namespace streamjam::inject::python {
namespace {

/// The `self` of the innermost frame, if that frame is Thread.start. Otherwise it is 0.
Address thread_being_started(const Interpreter& python) {
  const Layout& layout = python.layout;
  Address thread = 0;
  walk_frames(python, trusted_memory, 1, [&](const RunningFrame& frame) {
    std::array<char, 1024> room{};
    const auto text_at = [&](Offset field) {
      return text_of(trusted_memory.read(frame.code + field), room, layout, trusted_memory);
    };
    if (text_at(layout.code_name) != "start") return;
    // A program that was packed into one file has no folder in its names.
    const std::string_view file = text_at(layout.code_file);
    if (file.substr(file.rfind('/') + 1) == "threading.py" || file == "<frozen threading>")
      thread = without_flags(trusted_memory.read(frame.address + layout.frame_locals));
  });
  return thread;
}

/// A new reference, or 0. It skips __getattribute__ and refuses a property, since those are the user's code.
Address stored_attribute(Address object, Address name, const Api& api) {
  const Address in_type = api.find_in_type(trusted_memory.read(object + offset::object_type), name);
  if (in_type != 0 &&
      trusted_memory.read(trusted_memory.read(in_type + offset::object_type) + offset::type_getter) != 0)
    return 0;
  return api.plain_attribute(object, name, 0, 1);
}

}  // namespace

std::string_view name_of_new_thread(const void* caller, std::span<char> room) {
  const Interpreter* python = supported_interpreter.load(std::memory_order_acquire);
  if (python == nullptr || !is_interpreter_code(caller)) return {};
  const Api& api = python->api;
  const Address thread = thread_being_started(*python);
  if (thread == 0 || api.state_that_has_gil() != api.state_of_this_thread() || api.pending_exception() != 0)
    return {};

  const Address attribute = api.new_string("_name");
  const Address name = attribute == 0 ? 0 : stored_attribute(thread, attribute, api);
  const std::string_view text = name == 0 ? "" : text_of(name, room, python->layout, trusted_memory);
  api.release(name);
  api.release(attribute);
  api.clear_exception();
  return text;
}

}  // namespace streamjam::inject::python
