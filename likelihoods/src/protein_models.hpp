#pragma once

#include "stemcrown/likelihoods/sequence/substitution_model.hpp"

// The published exchangeabilities and frequencies of amino acids.
namespace stemcrown {

/// Le and Gascuel 2008.
SubstitutionParameters lg_parameters();
/// Whelan and Goldman 2001.
SubstitutionParameters wag_parameters();
/// Jones, Taylor and Thornton 1992.
SubstitutionParameters jtt_parameters();

}  // namespace stemcrown
