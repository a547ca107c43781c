#pragma once

#include <map>
#include <string>

#include "common/text/suggest.hpp"
#include "host/validate/generator.hpp"

namespace streamjam {

/// Each rule lists texts to choose from, and repeats a text to make it likelier.
using Grammar = std::map<std::string_view, Words>;

/// Replaces each `<name>` in the pattern by one of the texts of the rule `name`, until none is left.
inline std::string expand(const Grammar& grammar, std::string pattern, const Draw& draw) {
  for (auto open = pattern.find('<'); open != std::string::npos; open = pattern.find('<', open)) {
    const auto length = pattern.find('>', open) - open;
    const Words& texts = grammar.at(std::string_view(pattern).substr(open + 1, length - 1));
    pattern.replace(open, length + 1, texts[texts.size() == 1 ? 0 : draw(texts.size())]);
  }
  return pattern;
}

}  // namespace streamjam
