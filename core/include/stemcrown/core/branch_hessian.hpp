#pragma once

#include <string>
#include <vector>

namespace stemcrown {

/// The most tips in a Hessian, which then takes 800 MB.
inline constexpr int kMaxHessianTips = 5000;

/// One partition's log-likelihood to second order in the branch lengths of an unrooted tree: a
/// block of MCMCtree's in.BV.
struct BranchHessian {
  /// The tree in preorder. Node 0 is the top, with three children; branch i is above node i + 1.
  std::vector<int> parents;
  std::vector<std::string> names;  ///< Per node; empty for internal ones.
  /// Per branch, at the maximum of the likelihood, in substitutions per site.
  std::vector<double> lengths;
  std::vector<double> gradient;
  std::vector<double> hessian;  ///< Row by row.
  std::string place;            ///< For messages.
};

}  // namespace stemcrown
