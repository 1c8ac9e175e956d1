#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "stemcrown/core/density.hpp"

namespace stemcrown {

/// A built-in density whose arguments are numbers. Configs, labels in trees and the C interface all
/// take its name, the order of its arguments and their defaults from here.
struct DensityForm {
  struct Argument {
    const char* name;
    const char* description;
    std::optional<double> fallback{};  ///< Those that have one come last.
  };

  const char* name;
  const char* description;
  std::vector<Argument> arguments;
  /// From every argument, in order.
  DensityPtr (*make)(std::span<const double>);

  /// The first arguments, and the defaults of the rest. Throws InputError if there are too few or
  /// too many.
  std::vector<double> completed(std::span<const double> first) const;
};

const std::vector<DensityForm>& density_forms();
/// Throws InputError if there is none of this name.
const DensityForm& density_form(std::string_view name);
/// The density of this name, from its first arguments.
DensityPtr make_density(std::string_view name, std::span<const double> first);

}  // namespace stemcrown
