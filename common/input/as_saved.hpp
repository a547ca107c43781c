#pragma once

#include <string>
#include <string_view>

// What editors and web pages do to a YAML file.
namespace streamjam {

/// With spaces for the no-break spaces that lay it out, and LF for each lone CR. UTF-16 is left as it is.
std::string with_plain_layout(const std::string& document);

/// With U+FFFD for whatever is not a character in UTF-8. The emitter does the same, so a child process or a
/// replay gets the names that were checked.
std::string in_utf8(const std::string& word);

/// Where the message quotes a word that in_utf8 had to change, it also says how to save the file.
std::string with_encoding_hint(const std::string& message);

/// For a document that does not parse: a likely reason that its author may not see, or nothing.
std::string_view hint_for(std::string_view document);

}  // namespace streamjam
