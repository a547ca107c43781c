#pragma once

#include "tests/watch/watching.hpp"

namespace streamjam::testing {

class Modelled : public Cli {
 protected:
  /// With the programs on the path. The file `k.yaml` describes the kernels of support.cuh, and then has
  /// `more`.
  [[nodiscard]] Exit with_programs(std::string_view script, std::string_view more = "") const {
    write("k.yaml", text(R"(version: 1
kernels:
  consume: {{waits: {{at: arg0, reaches: arg1}}}}
  publish: {{sets: {{at: arg0, to: arg1}}}}
  take: {{takes: {{count: arg0, each: 1ns}}}}
{})",
                         more));
    return shell(text("PATH={}:{}:$PATH; {}", shell_word(STREAMJAM_MODELLED_PROGRAMS),
                      shell_word(STREAMJAM_WATCHED_PROGRAMS), script));
  }

  [[nodiscard]] Exit watch(std::string_view arguments, std::string_view more = "") const {
    return with_programs(text("timeout 200 streamjam watch --engine model --kernels k.yaml {}", arguments),
                         more);
  }

  [[nodiscard]] json first_result_in(const std::string& file) const {
    return json::parse(read(file))["results"].at(0);
  }
};

}  // namespace streamjam::testing
