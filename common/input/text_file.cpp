#include "common/input/text_file.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <cstring>
#include <fstream>
#include <system_error>

#include "common/base/limits.hpp"
#include "common/input/input_error.hpp"
#include "common/text/units.hpp"

namespace streamjam {

std::string read_input_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string document(limits::file_bytes + 1, '\0');
  if (file) file.read(document.data(), static_cast<std::streamsize>(document.size()));
  if (file.fail() && !file.eof())
    throw InputError("cannot read the file: " + std::generic_category().message(errno));
  document.resize(static_cast<std::size_t>(file.gcount()));
  if (document.size() > limits::file_bytes)
    throw InputError({1, 1}, "the file is over the size limit of " + show_size(limits::file_bytes));
  return document;
}

std::string read_text_file(const std::string& path) {
  std::string document = read_input_file(path);
  // This is how Windows saves "Unicode", and what PowerShell's > writes.
  if (document.starts_with("\xFF\xFE")) {
    std::u16string wide(document.size() / 2, u'\0');
    std::memcpy(wide.data(), document.data(), 2 * wide.size());
    document = boost::locale::conv::utf_to_utf<char>(wide);
  }
  if (document.find('\0') != std::string::npos)
    throw InputError({1, 1}, "this is not UTF-8 text; save the file as UTF-8");
  boost::replace_all(document, "\uFEFF", "");
  boost::replace_all(document, "\u00A0", " ");
  return with_plain_layout(document);
}

}  // namespace streamjam
