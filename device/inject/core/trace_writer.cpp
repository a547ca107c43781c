#include "device/inject/core/trace_writer.hpp"

#include <xxhash.h>

#include "device/inject/core/caches.hpp"
#include "device/inject/core/threads.hpp"

namespace streamjam::inject {

Text add_text(std::string_view text) {
  constexpr std::size_t longest = 8191;
  text = text.substr(0, longest);
  const Id found = caches->texts.find_or_add(XXH3_64bits(text.data(), text.size()), [&] {
    const Id offset = trace().text.add(static_cast<std::uint32_t>(text.size() + 1));
    if (offset != no_id) text.copy(&trace().text.records[offset], text.size());
    return offset;
  });
  return found == no_id ? 0 : found;
}

void report_problem(std::string_view problem) {
  auto& kept = trace().problem;
  if (!std::atomic_ref(trace().has_problem).exchange(true)) problem.copy(kept.data(), kept.size() - 1);
}

void note_incident(Incident incident) {
  auto& incidents = trace().incidents;
  Id& first = incident.site < trace().sites.size() ? trace().sites.records[incident.site].incident
                                                   : caches->incident_with_no_site;
  for (Id known = load(first); known != 0; known = incidents.records[known - 1].next) {
    Incident& earlier = incidents.records[known - 1];
    if (earlier.kind != incident.kind) continue;
    std::atomic_ref(earlier.count).fetch_add(1, std::memory_order_relaxed);
    return;
  }
  const Id added = incidents.add();
  if (added == no_id) {
    report_problem("it has more than 4,096 places to warn of, and the others were lost");
    return;
  }
  incident.thread = this_thread.index;
  incident.count = 1;
  incident.next = load(first);
  Incident& record = incidents.records[added] = incident;
  store(record.time, stamp_now());
  while (!std::atomic_ref(first).compare_exchange_weak(record.next, added + 1)) {
  }
}

}  // namespace streamjam::inject
