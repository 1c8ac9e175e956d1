#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "stemcrown/core/tree.hpp"

namespace stemcrown::moves {

/// A set of tips, as the sum of a random number for each.
using CladeKey = std::uint64_t;

/// By node.
void find_clade_keys(const Tree& tree, std::vector<CladeKey>& keys);

/// The ways in which warm-up has seen each clade split, and the mean and spread of some numbers
/// that went with each. All of it lies in a move's memory, from `offset` on.
class SplitLibrary {
 public:
  /// One way to split a clade. The *first* side is the one with the lower key.
  class Split {
   public:
    explicit Split(const double* record) : record_(record) {}

    CladeKey clade() const;
    CladeKey first() const;
    /// For proposals. It rises with the number of sightings.
    double weight() const { return record_[kWeight]; }
    /// How often number i was seen, its mean, and the sum of its squared deviations.
    double count(int i) const { return record_[kNumbers + kMoments * i]; }
    double mean(int i) const { return record_[kNumbers + kMoments * i + 1]; }
    double scatter(int i) const { return record_[kNumbers + kMoments * i + 2]; }

   private:
    const double* record_;
  };
  /// The known splits of one clade.
  struct Shelf {
    std::size_t begin = 0;
    std::size_t end = 0;
    double weight = 0;
  };

  /// It keeps at most `capacity` splits, each with so many `numbers`. The first is always seen.
  SplitLibrary(std::vector<double>& memory, std::size_t offset, int numbers, std::size_t capacity);

  std::size_t size() const { return static_cast<std::size_t>(memory_[offset_]); }
  Split operator[](std::size_t i) const { return Split(record(i)); }
  Shelf find(CladeKey clade) const;

  /// A number that is NaN was not seen. Notes have no effect until they are pooled.
  void note(CladeKey clade, CladeKey first, std::span<const double> numbers);
  std::vector<double> notes() const;
  /// Adds those of all chains to the library, in which older sightings then count for less.
  void pool(std::span<const std::vector<double>> notes);

 private:
  enum Field { kClade, kFirst, kWeight, kNumbers };
  static constexpr int kMoments = 3;

  const double* record(std::size_t i) const { return memory_.data() + offset_ + 1 + i * width_; }
  std::size_t start_of_notes() const { return offset_ + 1 + size() * width_; }
  std::vector<double> merged(std::span<const double> records, double least_count) const;

  std::vector<double>& memory_;  // The number of splits, their records in order, and the notes.
  std::size_t offset_;
  std::size_t width_;
  std::size_t capacity_;
};

}  // namespace stemcrown::moves
