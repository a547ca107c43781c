#include "host/cli/commands.hpp"
#include "host/cli/program.hpp"
#include "host/cli/terminal.hpp"

int main(int count, char** arguments) {
  using namespace streamjam;
  try {
    if (const auto status = serve_as_child({arguments, static_cast<std::size_t>(count)})) return *status;
    return run_program(count, arguments);
  } catch (const Interrupted&) {
    return exit_status::interrupted + caught_signal();
  } catch (const InputError& error) {
    print_refusal({error.file, error.position, error.what()});
    return exit_status::bad_input;
  } catch (const std::exception& error) {
    print_refusal({.message = error.what()});
    return exit_status::cannot_run_here;
  }
}
