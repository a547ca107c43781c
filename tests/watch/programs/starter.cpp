// Usage: starter FUNCTION PROGRAM ARGUMENT
// Starts the program through that function of the C library, with MARK=given as its whole environment.

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <string>

int main(int count, char** words) {
  if (count != 4) return 64;
  const std::string function = words[1];
  const char* program = words[2];
  char* const* arguments = &words[2];
  std::string mark = "MARK=given";
  std::array<char*, 2> given{mark.data(), nullptr};
  if (function.starts_with("posix_spawn")) {
    const auto spawn = function == "posix_spawn" ? posix_spawn : posix_spawnp;
    errno = spawn(nullptr, program, nullptr, nullptr, arguments, given.data());
    if (int status = 0; errno == 0 && wait(&status) > 0) return WEXITSTATUS(status);
  }
  if (function == "execve") execve(program, arguments, given.data());
  if (function == "execvpe") execvpe(program, arguments, given.data());
  if (function == "execle") execle(program, program, words[3], nullptr, given.data());
  if (function == "fexecve") fexecve(open(program, O_PATH), arguments, given.data());
  if (function == "execveat") execveat(open(".", O_PATH), program, arguments, given.data(), 0);
  environ = given.data();
  if (function == "execv") execv(program, arguments);
  if (function == "execvp") execvp(program, arguments);
  if (function == "execl") execl(program, program, words[3], nullptr);
  if (function == "execlp") execlp(program, program, words[3], nullptr);
  std::printf("errno %d\n", errno);
  return 127;
}
