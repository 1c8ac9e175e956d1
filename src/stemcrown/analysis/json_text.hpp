#pragma once

#include <string>

namespace stemcrown {

/// A path or a quoted input need not be UTF-8, and must not cost a summary or a message.
template <typename Value>
std::string dump_json(const Value& value, int indent = -1) {
  return value.dump(indent, ' ', false, Value::error_handler_t::replace);
}

}  // namespace stemcrown
