#include "device/inject/python/python.hpp"

namespace streamjam::inject::python {
void look_for_interpreter() {}
std::string_view unsupported_version() { return {}; }
bool is_interpreter_code(const void*) { return false; }
std::uint64_t stack_key() { return 0; }
void visit_frames(std::size_t, void (*)(const Frame&, void*), void*) {}
std::optional<Gil> gil_behind(const pthread_cond_t*, const pthread_mutex_t*, const void*) { return {}; }
std::optional<Parking> parking_behind(const sem_t*) { return {}; }
std::string_view name_of_new_thread(const void*, std::span<char>) { return {}; }
}
