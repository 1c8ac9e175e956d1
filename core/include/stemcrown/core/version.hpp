#pragma once

/// The release that these headers are of. The build reads it from here.
#define STEMCROWN_VERSION "0.2.0"
