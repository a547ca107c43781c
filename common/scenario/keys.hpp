#pragma once

#include "common/input/node.hpp"

// What each mapping of a scenario may hold, for the loader and the schema alike. verbs.hpp has the steps'.
namespace streamjam::keys {

inline Words of_scenario() {
  return {"version", "name",    "description", "params", "env",     "profile",
          "streams", "buffers", "flags",       "events", "threads", "expect"};
}

inline Words of_thread() {
  return {"count", "repeat", "default_stream", "steps"};
}

inline Words of_stream() {
  return {"kind", "count", "priority", "sms"};
}

inline Words of_buffer() {
  return {"memory", "bytes"};
}

}  // namespace streamjam::keys
