#include "host/stand_in/stand_in.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <array>
#include <boost/algorithm/string/split.hpp>
#include <cstdlib>
#include <system_error>

#include "common/driver/environment.hpp"
#include "common/input/yaml.hpp"
#include "common/text/format.hpp"
#include "host/stand_in/kernels_file.hpp"
#include "host/stand_in/refusals.hpp"
#include "host/symbols/ownership.hpp"
#include "host/symbols/symbols.hpp"

namespace streamjam::stand_in {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view driver_file = "libcuda.so.1";

Descriptor file_in_memory(const char* name) {
  Descriptor file(memfd_create(name, MFD_CLOEXEC));
  if (file.get() < 0) throw std::system_error(errno, std::generic_category(), "cannot make a file in memory");
  return file;
}

/// Other processes of this user can open it, for as long as it is open here.
std::string path_of(const Descriptor& file) {
  return text("/proc/{}/fd/{}", getpid(), file.get());
}

fs::path own_folder() {
  const fs::path beside = fs::read_symlink("/proc/self/exe").parent_path();
  const fs::path installed = beside.parent_path() / "lib" / "streamjam" / "model";
  return fs::exists(beside / "model" / driver_file) ? beside / "model" : installed;
}

/// Puts `first` in front of what a variable's list holds now.
std::string in_front(const std::string& first, const char* variable) {
  const char* rest = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing sets one.
  return rest != nullptr && *rest != '\0' ? text("{}:{}", first, rest) : first;
}

std::uint64_t number_in(const std::string& field) {
  return std::strtoull(field.c_str(), nullptr, 10);
}

}  // namespace

StandIn::StandIn(const Profile& profile, std::string kernels_file, fs::path folder)
    : kernels_file_(std::move(kernels_file)),
      folder_(folder.empty() ? own_folder() : std::move(folder)),
      settings_(file_in_memory("streamjam-model")) {
  KernelsFile file;
  if (!kernels_file_.empty())
    file = reading(kernels_file_, [&] { return read_kernels(read_yaml_file(kernels_file_)); });
  descriptions_ = file.kernels;
  // A variable that the model cannot follow is better refused here than in the program.
  Environment environment;
  inherit_variables(environment);
  const std::string bytes = pack({profile, std::move(file.kernels), file.gpus});
  if (std::cmp_not_equal(write(settings_.get(), bytes.data(), bytes.size()), bytes.size()))
    throw std::system_error(errno, std::generic_category(), "cannot write the model's settings");

  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder_, ignored)) {
    if (const std::string name = entry.path().filename(); name.starts_with("libcudart.so."))
      runtime_ = std::max(runtime_, name);
  }
  // The loader's lists have no way to quote these.
  if (folder_.string().find_first_of(" :;$") != std::string::npos) {
    open_folder_ = Descriptor(open(folder_.c_str(), O_PATH | O_CLOEXEC));
    folder_ = path_of(open_folder_);
  }
}

std::string StandIn::refusal_of(const std::string& program) const {
  if (runtime_.empty() || !fs::exists(folder_ / driver_file))
    return "the stand-in for CUDA is missing: it is built only with a CUDA Toolkit, and belongs in model/ "
           "beside "
           "streamjam or in ../lib/streamjam/model";
  const Linking linking = Linking::of(program);
  if (!linking.refused_library.empty()) return because_it_needs(linking.refused_library);
  if (linking.has_static_runtime) return because_of_static_runtime();
  return linking.runtime.empty() || linking.runtime == runtime_
             ? ""
             : because_of_runtime_version(linking.runtime, runtime_);
}

std::map<std::string, std::string> StandIn::begin_run(std::uint64_t seed) {
  notes_file_ = file_in_memory("streamjam-model-notes");
  heard_bytes_ = 0;
  notes_.clear();
  return {{settings_variable, path_of(settings_)},
          {notes_variable, path_of(notes_file_)},
          {seed_variable, std::to_string(seed)},
          {"LD_LIBRARY_PATH", in_front(folder_, "LD_LIBRARY_PATH")}};
}

const std::map<pid_t, ProcessNotes>& StandIn::notes() {
  std::string unheard;
  std::array<char, 16384> block{};
  for (ssize_t size = 1; size > 0;) {
    size = pread(notes_file_.get(), block.data(), block.size(),
                 heard_bytes_ + static_cast<off_t>(unheard.size()));
    unheard.append(block.data(), std::max<ssize_t>(size, 0));
  }
  std::string_view rest = unheard;
  for (auto end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
    hear(rest.substr(0, end));
    rest.remove_prefix(end + 1);
    heard_bytes_ += static_cast<off_t>(end + 1);
  }
  return notes_;
}

void StandIn::hear(std::string_view line) {
  std::vector<std::string> fields;
  boost::split(fields, line, [](char letter) { return letter == '\t'; });
  const auto kind = from_name<NoteKind>(fields.front());
  if (!kind || fields.size() < 3) return;
  ProcessNotes& process = notes_[static_cast<pid_t>(number_in(fields[1]))];
  switch (*kind) {
    case NoteKind::started: process.has_started = true; break;
    case NoteKind::kernel: kernels_.insert(fields[2]); break;
    case NoteKind::matched: matched_.insert(fields[2]); break;
    case NoteKind::undescribed: process.undescribed.insert(fields[2]); break;
    case NoteKind::not_modelled: process.not_modelled.insert(watched::as_written(fields[2])); break;
    case NoteKind::needs: process.refusal = because_it_needs(fields[2]); break;
    case NoteKind::real_runtime: process.refusal = because_of_real_runtime(runtime_); break;
    case NoteKind::misfit:
      fields.resize(5);
      misfit_.emplace(
          Position{static_cast<int>(number_in(fields[2])), static_cast<int>(number_in(fields[3]))},
          fields[4]);
      break;
    case NoteKind::running:
      process.running.clear();
      for (Index next = 2; next + 3 < fields.size(); next += 4) {
        process.running.push_back({watched::short_name(watched::demangled(fields[next])),
                                   number_in(fields[next + 1]), number_in(fields[next + 2]),
                                   number_in(fields[next + 3])});
      }
      break;
  }
}

void StandIn::check_descriptions(bool is_whole) {
  const bool has_started =
      std::ranges::any_of(notes(), [](const auto& entry) { return entry.second.has_started; });
  reading(kernels_file_, [&] {
    if (misfit_) throw InputError(*misfit_);
    // A user may have left out a kernel's namespaces.
    Words known = words_of(kernels_);
    for (const std::string_view name : kernels_) {
      if (const auto colon = name.rfind(':'); colon != std::string_view::npos)
        known.push_back(name.substr(colon + 1));
    }
    for (const KernelDescription& description : descriptions_) {
      if (!has_started || matched_.contains(description.name)) continue;
      if (is_whole || !did_you_mean(description.name, known).empty())
        throw InputError(description.position, unknown("kernel", description.name, known));
    }
  });
}

}  // namespace streamjam::stand_in
