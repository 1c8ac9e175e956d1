#pragma once

#include "stemcrown/likelihoods/characters/character_patterns.hpp"
#include "stemcrown/likelihoods/sequence/sequence_likelihood.hpp"

namespace stemcrown {

/// The likelihood of one group of discrete characters. If only variable ones were recorded, each
/// one's is divided by the chance of varying. That is Mkv, and is not a sum over sites.
class CharacterLikelihood final : public BranchLikelihood {
 public:
  /// Only the rates among sites of `rates` count. A `free_tree` is as for SequenceLikelihood.
  CharacterLikelihood(const CharacterPatterns::Group& group, const SubstitutionParameters& rates,
                      const Tree* free_tree = nullptr);

  void set_parameters(const SubstitutionParameters& rates);

  double evaluate(std::span<const double> lengths) override;
  double recompute(std::span<const double> lengths) const override;
  void differentiate(std::span<const double> lengths, std::span<double> slopes) override;
  void estimate_slopes(std::span<const double> lengths, std::span<double> slopes) override;

  void focus(int v) override;
  double try_branch(double length) override;
  double try_node(double length, double left, double right) override;
  void accept_trial() override;
  void finish_sweep() override;

  Work work() const override;

 private:
  struct Constant {
    std::unique_ptr<SequenceLikelihood> likelihood;
    int copies;
    double chance = 0;  // Of all its copies, at the held lengths and in the last trial.
    double tried = 0;
  };

  void add_correction_slopes(std::span<const double> lengths, std::span<double> slopes);
  double correction(double constant_chance) const;
  template <typename Trial>
  double try_lengths(Trial trial);

  MkProcess process_;
  double characters_;
  SubstitutionParameters rates_;
  SequenceLikelihood observed_;
  std::vector<Constant> constants_;
  std::vector<double> own_slopes_;
};

/// Likelihoods whose sum is that of the characters.
std::vector<std::unique_ptr<CharacterLikelihood>> make_character_pieces(
    const CharacterPatterns& characters, const SubstitutionParameters& rates,
    const Tree* free_tree = nullptr);

}  // namespace stemcrown
