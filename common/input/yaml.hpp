#pragma once

#include <string>

#include "common/input/node.hpp"

namespace streamjam {

/// Reads one YAML document. Throws InputError on bad syntax, a duplicate key or input past the limits.
Node parse_yaml(const std::string& document);

/// Reads a file of at most limits::file_bytes, which may be a pipe.
Node read_yaml_file(const std::string& path);

/// A document for people to read, which parse_yaml reads back to the same values, though not to the same
/// positions.
std::string write_yaml(const Node& root);

}  // namespace streamjam
