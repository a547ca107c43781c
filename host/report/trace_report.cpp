#include "host/report/trace_report.hpp"

#include <cmath>

#include "host/report/json.hpp"

namespace streamjam {
namespace {

using json::Json;

std::string label_of(const Timeline::Track& track) {
  return (track.is_stream ? "stream " : "thread ") + track.name;
}

Json arguments_of(const Timeline::Span& span) {
  Json arguments{{"line", span.line}, {"had_not_ended", span.is_open}};
  if (const auto& late = span.late)
    arguments.update({{"late_by_us", span.begin - late->since},
                      {"late_because", (late->is_inferred ? "inferred: " : "") + late->reason}});
  return arguments;
}

}  // namespace

Json json::of_timeline(const Timeline& timeline) {
  const auto of_track = [](const Timeline::Track& track) -> Json {
    return {{"name", label_of(track)}, {"kind", track.is_stream ? "stream" : "thread"}};
  };
  const auto rounded = [](double time) { return std::round(time * 1e3) / 1e3; };
  const auto of_span = [&](const Timeline::Span& span) {
    Json json{{"track", span.track},          {"name", span.name},        {"kind", name_of(span.kind)},
              {"begin", rounded(span.begin)}, {"end", rounded(span.end)}, {"line", span.line}};
    // There can be very many spans, so each has only the keys that it needs.
    if (!span.file.empty()) json["file"] = span.file;
    if (span.is_open) json["open"] = true;
    if (span.is_inferred) json["inferred"] = true;
    if (span.from != no_index) json["from"] = span.from;
    if (const auto& late = span.late)
      json["late"] = {{"since", rounded(late->since)},
                      {"cause", late->cause},
                      {"reason", late->reason},
                      {"inferred", late->is_inferred}};
    return json;
  };
  Json sms = Json::array();
  for (const Timeline::Track& track : timeline.tracks) {
    if (!track.sms.empty()) sms.push_back({{"stream", track.name}, {"sms", track.sms}});
  }
  return {{"unit", timeline.counts_steps ? "step" : "us"},
          {"is_partial", timeline.is_partial},
          {"tracks", array_of(timeline.tracks, of_track)},
          {"spans", array_of(timeline.spans, of_span)},
          {"sm_count", timeline.sm_count},
          {"sms", sms}};
}

std::string trace_report(const std::vector<std::pair<std::string, const Timeline*>>& timelines) {
  Json events = Json::array();
  // Perfetto treats a thread whose id equals its process's id as the main thread, and id 0 as the idle task.
  // So ids start at 1, and no two are the same.
  Index next_number = 1;
  for (const auto& [title, timeline] : timelines) {
    const Index process = next_number++;
    const auto add = [&, process](const char* phase, const std::string& name, Index track, const Json& rest) {
      events.emplace_back(Json{{"ph", phase}, {"name", name}, {"pid", process}, {"tid", process + 1 + track}})
          .update(rest);
    };
    add("M", "process_name", 0, {{"args", {{"name", title}}}});
    for (Index track = 0; track < timeline->tracks.size(); ++track, ++next_number)
      add("M", "thread_name", track, {{"args", {{"name", label_of(timeline->tracks[track])}}}});
    for (const Timeline::Span& span : timeline->spans) {
      // The format has only slices that ran, and those of one track must not overlap in part.
      if (span.is_inferred || span.kind == Timeline::Span::Kind::queued) continue;
      add("X", span.name, span.track,
          {{"cat", span.is_in_stream() ? name_of(span.kind) : "step"},
           {"ts", span.begin},
           {"dur", span.end - span.begin},
           {"args", arguments_of(span)}});
      if (span.from == no_index) continue;
      // Draw an arrow from the launch call to its kernel. Perfetto attaches each end to the slice that
      // contains the end's timestamp, so both timestamps must lie inside their slices.
      const Timeline::Span& launch = timeline->spans[span.from];
      const double inside_kernel = (span.begin + span.end) / 2;
      const Index arrow = events.size();
      add("s", "launch", launch.track,
          {{"cat", "launch"},
           {"id", arrow},
           {"ts", std::min((launch.begin + launch.end) / 2, (launch.begin + inside_kernel) / 2)}});
      add("f", "launch", span.track, {{"cat", "launch"}, {"id", arrow}, {"ts", inside_kernel}, {"bp", "e"}});
    }
  }
  // Some releases of Perfetto stop reading at the first unknown key, so `traceEvents` must be the only
  // top-level key.
  return Json{{"traceEvents", events}}.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace streamjam
