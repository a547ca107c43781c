#pragma once

#include <sys/mman.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/watch/gpu_trace.hpp"
#include "common/watch/link.hpp"

namespace streamjam::testing {

/// What one process had written when it ended.
struct LeftTrace {
  pid_t process = 0;
  std::shared_ptr<const watched::Trace> trace;
  /// Null if it never started CUDA.
  std::shared_ptr<const watched::GpuTrace> gpu;

  [[nodiscard]] std::string text(watched::Text offset) const { return &trace->text.records.at(offset); }
  [[nodiscard]] std::string function_at(watched::Id site) const {
    return site == watched::no_id ? "" : text(trace->sites.records.at(site).function);
  }
};

/// Stands in for the watcher. The traces wait in its socket until the processes have ended.
class TraceSocket {
 public:
  TraceSocket() {
    const watched::LinkAddress address(name);
    if (bind(socket_, address.get(), address.size()) != 0 || listen(socket_, SOMAXCONN) != 0)
      throw std::runtime_error("cannot listen for traces");
  }
  TraceSocket(const TraceSocket&) = delete;
  TraceSocket& operator=(const TraceSocket&) = delete;
  ~TraceSocket() { close(socket_); }

  /// In the order in which the processes began.
  [[nodiscard]] std::vector<LeftTrace> collect() const {
    std::vector<LeftTrace> traces;
    for (int link = 0; (link = accept(socket_, nullptr, nullptr)) >= 0; close(link)) {
      watched::Envelope envelope;
      int memory = -1;
      envelope.receive(link, memory);
      if (memory < 0) continue;
      const pid_t process = watched::peer_of(link);
      if (envelope.message.kind == watched::Message::Kind::trace) {
        traces.push_back({process, map<watched::Trace>(memory)});
      } else {
        std::ranges::find(traces.rbegin(), traces.rend(), process, &LeftTrace::process)->gpu =
            map<watched::GpuTrace>(memory);
      }
      close(memory);
    }
    return traces;
  }

  const std::string name = "streamjam-test-" + std::to_string(getpid());

 private:
  template <typename Memory>
  static std::shared_ptr<const Memory> map(int descriptor) {
    void* address = mmap(nullptr, sizeof(Memory), PROT_READ, MAP_SHARED, descriptor, 0);
    if (address == MAP_FAILED) throw std::runtime_error("cannot map a trace");
    return {static_cast<const Memory*>(address),
            [address](const Memory*) { munmap(address, sizeof(Memory)); }};
  }

  int socket_ = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
};

}  // namespace streamjam::testing
