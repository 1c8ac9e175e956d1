// libFuzzer's entry. STEMCROWN_PARSER names the target.

#include "stemcrown/core/error.hpp"
#include "targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace stemcrown;
  static const char* const chosen = std::getenv("STEMCROWN_PARSER");
  static const std::string name = chosen == nullptr ? fuzz_targets().begin()->first : chosen;
  static const FuzzTarget target = fuzz_targets().at(name);
  // read_text() lets neither of these through.
  std::string text(data, size);
  if (name != "file") std::erase_if(text, [](char c) { return c == '\0' || c == '\r'; });
  Problems().attempt([&] { target(text); });
  return 0;
}
