#include "host/kernels/dump_folder.hpp"

#include <fcntl.h>

#include <algorithm>
#include <boost/interprocess/file_mapping.hpp>
#include <boost/interprocess/mapped_region.hpp>
#include <cstdlib>
#include <thread>

#include "common/base/index.hpp"
#include "common/text/format.hpp"
#include "host/kernels/dump_reader.hpp"
#include "host/process/descriptor.hpp"
#include "host/process/proc_files.hpp"

namespace streamjam::watched {
namespace {

namespace fs = std::filesystem;

std::optional<GpuView> read_dump_file(const fs::path& path) {
  using namespace boost::interprocess;
  std::error_code error;
  if (fs::file_size(path, error) == 0 || error) return std::nullopt;
  const mapped_region region(file_mapping(path.c_str(), read_only), read_only);
  return read_dump({static_cast<const char*>(region.get_address()), region.get_size()});
}

}  // namespace

// NOLINTBEGIN(concurrency-mt-unsafe): the watcher has one thread.
std::string DumpFolder::obstacle() {
  const char* pipes = std::getenv("CUDA_MPS_PIPE_DIRECTORY");
  std::error_code error;
  if (pipes != nullptr || fs::exists("/tmp/nvidia-mps/control", error))
    return "under MPS, a GPU core dump would end the other clients too";
  constexpr std::array users_own{"CUDA_ENABLE_USER_TRIGGERED_COREDUMP", "CUDA_ENABLE_COREDUMP_ON_EXCEPTION",
                                 "CUDA_COREDUMP_FILE"};
  const bool has_own =
      std::ranges::any_of(users_own, [](const char* name) { return std::getenv(name) != nullptr; });
  return has_own ? "the command has its own settings for GPU core dumps" : "";
}
// NOLINTEND(concurrency-mt-unsafe)

DumpFolder::DumpFolder(bool keeps_dumps) : keeps_dumps_(keeps_dumps) {
  std::string name = fs::absolute(fs::temp_directory_path()) / "streamjam-dump-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), name);
  path_ = name;
}

DumpFolder::~DumpFolder() {
  std::error_code error;
  if (!keeps_dumps_ || !has_dump_) fs::remove_all(path_, error);
}

std::map<std::string, std::string> DumpFolder::variables() const {
  // Driver 580 breaks some dumps off if it has to write constant banks without the global memory.
  return {{"CUDA_ENABLE_USER_TRIGGERED_COREDUMP", "1"},
          {"CUDA_COREDUMP_PIPE", path_ / "pipe.%p"},
          {"CUDA_COREDUMP_FILE", path_ / "core.%p"},
          {"CUDA_COREDUMP_GENERATION_FLAGS",
           "skip_nonrelocated_elf_images,skip_global_memory,skip_shared_memory,skip_local_memory,"
           "skip_constbank_memory,skip_abort"}};
}

GpuView DumpFolder::dump(pid_t process) {
  using namespace std::chrono_literals;
  const Descriptor pipe(open((path_ / text("pipe.{}", process)).c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
  if (write(pipe.get(), "\n", 1) != 1) return {.obstacle = "the driver takes no request for a GPU core dump"};
  const fs::path file = path_ / text("core.{}", process);
  for (const auto give_up = Clock::now() + 15s; Clock::now() < give_up; std::this_thread::sleep_for(20ms)) {
    const bool has_ended = !state_of_process(process).is_alive;
    auto view = read_dump_file(file);
    if (!view && has_ended) break;
    if (!view) continue;
    has_dump_ = true;
    if (keeps_dumps_) view->source += text(", which is kept in {}", file.string());
    return std::move(*view);
  }
  return {.obstacle = "the driver wrote no whole GPU core dump"};
}

}  // namespace streamjam::watched
