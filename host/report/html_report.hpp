#pragma once

#include <string>

namespace streamjam {

/// One page that needs no other file. `document` is a JSON report on one line, with its timelines.
std::string html_report(const std::string& document);

}  // namespace streamjam
