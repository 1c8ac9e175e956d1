#include "config/plugins.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <boost/dll/shared_library.hpp>

#include "stemcrown/core/error.hpp"
#include "stemcrown/core/version.hpp"

namespace stemcrown {

void load_plugin(const std::filesystem::path& path, Registry& registry) {
  const auto refuse = [&](const std::string& why) {
    return InputError(fmt::format("{}: {}. Build the plugin against the headers of Stemcrown {}",
                                  path.string(), why, STEMCROWN_VERSION));
  };
  // Lazily, so that a plugin for another release gets as far as saying so. It is never unloaded,
  // since components and exceptions may outlive any owner.
  const auto mode = static_cast<boost::dll::load_mode::type>(RTLD_LAZY | RTLD_NODELETE);
  boost::dll::shared_library library;
  try {
    library.load(std::filesystem::absolute(path), mode);
  } catch (const std::system_error& error) {
    throw refuse(fmt::format("it cannot be loaded ({})", error.what()));
  }
  if (!library.has("stemcrown_plugin_version")) throw refuse("it has no STEMCROWN_PLUGIN");
  const std::string built_for = library.get<const char*()>("stemcrown_plugin_version")();
  if (built_for != STEMCROWN_VERSION) throw refuse("it was built for version " + built_for);
  library.get<void(Registry&)>("stemcrown_plugin_register")(registry);
}

}  // namespace stemcrown
