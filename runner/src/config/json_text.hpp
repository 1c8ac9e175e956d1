#pragma once

#include <boost/algorithm/hex.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <string>

namespace stemcrown {

/// A path or a quoted input need not be UTF-8, and must not cost a summary or a message.
template <typename Value>
std::string dump_json(const Value& value, int indent = -1) {
  return value.dump(indent, ' ', false, Value::error_handler_t::replace);
}

/// A config that can be written and read again: each path that is not UTF-8 is given by its bytes,
/// as Context::path reads them.
template <typename Value>
Value with_lasting_paths(Value config) {
  if (config.is_structured()) {
    for (Value& item : config) item = with_lasting_paths(std::move(item));
  } else if (config.is_string()) {
    const auto text = config.template get<std::string>();
    if (boost::locale::conv::utf_to_utf<char>(text) != text)
      config = "hex:" + boost::algorithm::hex(text);
  }
  return config;
}

}  // namespace stemcrown
