// As built for another release, whose library had a function that ours lacks.

void removed_since();

extern "C" const char* stemcrown_plugin_version() { return "0.0.1"; }
extern "C" void stemcrown_plugin_register() { removed_since(); }
