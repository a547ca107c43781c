// Starting the machine, and its contexts.

#include <unistd.h>

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "device/stand_in/machine/machine.hpp"
#include "device/stand_in/machine/notes.hpp"

namespace streamjam::stand_in {
namespace {

enum class Phase : std::uint8_t { unstarted, running, forked };
constinit std::atomic<Phase> phase = Phase::unstarted;

std::string_view variable_called(const char* name) {
  const char* value =
      std::getenv(name);  // NOLINT(concurrency-mt-unsafe): the real driver reads its own now too.
  return value != nullptr ? value : "";
}

Settings read_settings() {
  const std::string path(variable_called(settings_variable));
  if (path.empty()) throw std::runtime_error("it works only under 'streamjam run --engine model'");
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("it cannot read its settings from " + path);
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return unpack(bytes.str());
}

}  // namespace

Machine& machine() {
  static Machine* const only = std::make_unique<Machine>().release();
  return *only;
}

bool Machine::is_running() {
  return phase == Phase::running;
}

bool Machine::is_in_forked_child() {
  return phase == Phase::forked;
}

void Machine::start() {
  if (is_running()) return;
  try {
    settings = read_settings();
    Environment environment;
    inherit_variables(environment);
    rules_ = std::make_unique<Rules>(settings.profile, environment);
  } catch (const std::runtime_error& error) {
    std::fprintf(stderr, "streamjam: the model of CUDA cannot start: %s\n", error.what());
    throw Refusal(CUDA_ERROR_NO_DEVICE);
  }
  const std::string_view seed = variable_called(seed_variable);
  std::uint64_t number = 0;
  std::from_chars(seed.data(), seed.data() + seed.size(), number);
  pace = Pace(number);
  devices.resize(settings.gpus);
  note(NoteKind::started);
  code.describe_with(settings.kernels);
  pthread_atfork(nullptr, nullptr, [] { phase = Phase::forked; });
  phase = Phase::running;
}

Context& Machine::add_context(int device) {
  Context& context = contexts_.emplace_back(device, *rules_);
  legacy_streams[&context] = make_stream(context, StreamKind::legacy, 0);
  return context;
}

void Machine::empty(Context& context) {
  perform(context, std::make_shared<Work>(OpKind::free, Call::free));
  perform(context, std::make_shared<Work>(OpKind::sync_device, Call::device_sync));
  std::erase_if(captures, [&](const auto& open) { return open->streams.front()->context == &context; });
  std::vector<Index> places;
  streams.remove_if([&](const Stream& stream) {
    if (stream.context == &context) places.push_back(stream.place);
    return stream.context == &context;
  });
  for (const Index place : places) {
    perform(context, std::make_shared<Work>(OpKind::destroy_stream, Call::information));
    context.retire_stream(place);
  }
  events.remove_if([&](const Event& event) { return event.context == &context; });
  memory.remove_all_of(context);
  context.reset();
}

std::shared_ptr<Allocation> Machine::flag(const std::string& name) {
  auto& word = flags_[name];
  if (!word) word = std::make_shared<Allocation>(nullptr, Memory::pinned, sizeof(std::uint64_t));
  return word;
}

}  // namespace streamjam::stand_in
