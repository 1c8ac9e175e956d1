#pragma once

#include <pybind11/pybind11.h>

namespace stemcrown {

/// Adds the class Kernel to the module, which has Prior already.
void bind_kernel(pybind11::module_& module);

}  // namespace stemcrown
