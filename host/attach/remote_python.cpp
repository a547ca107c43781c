#include "host/attach/remote_python.hpp"

#include "common/python/objects.hpp"
#include "common/text/format.hpp"
#include "common/watch/trace.hpp"

namespace streamjam::watched {

using cpython::Address;

RemotePython::RemotePython(const RemoteProcess& process) : process_(process) {
  const std::string_view module = process.address_of("", "_PyRuntime") != 0 ? "" : "libpython";
  const Address runtime = process.address_of(module, "_PyRuntime");
  if (runtime == 0) return;
  // Py_Version is new in 3.11, and Py_NewRef in 3.10.
  const Address version = process.address_of(module, "Py_Version");
  const int older = process.address_of(module, "Py_NewRef") != 0 ? 10 : 0;
  const int minor = version != 0 ? static_cast<std::uint8_t>(process.memory.read(version) >> 16U) : older;
  const Address code_type = process.address_of(module, "PyCode_Type");
  const auto layout = cpython::layout_of(minor, runtime, code_type, process.memory);
  if (!layout) {
    unread_version = minor == 0 ? "3.9 or older"
                                : text("3.{}{}", minor,
                                       cpython::is_free_threaded(minor, runtime, process.memory) ? "t" : "");
    return;
  }
  python_ = {*layout, runtime, code_type};
  // The main interpreter is the last of the list.
  Address main = process.memory.read(runtime + layout->runtime_interpreters);
  for (int left = 64; left > 0 && process.memory.read(main + layout->interpreter_next) != 0; --left)
    main = process.memory.read(main + layout->interpreter_next);
  gil_ = layout->runtime_gil != 0 ? runtime + layout->runtime_gil
                                  : process.memory.read(main + layout->interpreter_gil);
}

std::map<pid_t, std::vector<CallStack::PythonFrame>> RemotePython::frames() const {
  std::map<pid_t, std::vector<CallStack::PythonFrame>> all;
  const cpython::Layout& layout = python_.layout;
  const cpython::Memory memory = process_.memory;
  // A list that is half changed may form a ring.
  auto steps_left = static_cast<int>(most_threads);
  for (Address interpreter = python_.runtime != 0 ? memory.read(python_.runtime + layout.runtime_interpreters)
                                                  : 0;
       interpreter != 0 && --steps_left > 0;
       interpreter = memory.read(interpreter + layout.interpreter_next)) {
    for (Address state = memory.read(interpreter + layout.interpreter_threads);
         state != 0 && --steps_left > 0; state = memory.read(state + cpython::offset::thread_next)) {
      if (auto found = frames_of(state); !found.empty())
        all.try_emplace(process_.id_of_thread(memory.read(state + layout.thread_id)), std::move(found));
    }
  }
  return all;
}

std::vector<CallStack::PythonFrame> RemotePython::frames_of(Address state) const {
  const cpython::Layout& layout = python_.layout;
  const cpython::Memory memory = process_.memory;
  const Address link = memory.read(state + layout.thread_frame);
  const Address innermost =
      link != 0 && layout.c_frame_frame ? memory.read(link + *layout.c_frame_frame) : link;
  std::vector<CallStack::PythonFrame> found;
  const auto text_at = [&](Address field) {
    std::array<char, 1024> room{};
    return std::string(cpython::text_of(memory.read(field), room, layout, memory));
  };
  walk_frames_from(innermost, python_, memory, most_python_frames, [&](const cpython::RunningFrame& frame) {
    found.push_back({text_at(frame.code + layout.code_file), text_at(frame.code + layout.code_name),
                     line_of(frame.code, frame.instruction, layout, memory),
                     is_entry(frame.address, layout, memory)});
  });
  return found;
}

pid_t RemotePython::holder_of_gil() const {
  const auto gil = process_.memory.read<cpython::GilState>(gil_);
  return gil.is_locked == 1
             ? process_.id_of_thread(process_.memory.read(gil.last_holder + python_.layout.thread_id))
             : 0;
}

}  // namespace streamjam::watched
