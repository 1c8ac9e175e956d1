#include "stemcrown/traits/pruning.hpp"

#include <numbers>

#include "stemcrown/core/log_product.hpp"
#include "traits/transition.hpp"

namespace stemcrown::traits {
namespace {

int column_count(const Model& model, const Data& data) {
  return static_cast<int>(data.values.cols() / model.traits() +
                          model.traits() * (model.blocks + data.predictors.cols()));
}

// Each subtree is reduced to at most one equation per state. Where two subtrees meet, the state is
// eliminated from the surplus equations, which are then contrasts and leave the computation.
// Nothing is inverted but their variances, so branches of length 0 and missing cells need no
// special care. Sizes other than 0 are known when compiling, which lets the loops unroll. To trace
// a junction, the equations carry further columns, which enter it as an identity matrix.
template <int Size, int Columns = 0, bool Traces = false>
class Pruning {
 public:
  Pruning(const Phylogeny& phylogeny, const Painting& painting, const Model& model,
          const Data& data)
      : tree_(*phylogeny.tree),
        pulse_(phylogeny.pulse),
        model_(model),
        data_(data),
        branches_(phylogeny, painting, model),
        states_(model.states()),
        traits_(model.traits()),
        data_columns_(static_cast<int>(data.values.cols()) / traits_),
        columns_(column_count(model, data)),
        step_(states_),
        gram_(columns_ * columns_) {}

  Whitened trace(const std::vector<bool>& traced, std::vector<Junction>& junctions) {
    traced_ = &traced;
    junctions_ = &junctions;
    return run(nullptr);
  }

  Whitened run(std::vector<Evidence>* evidence) {
    std::vector<int> first_row(tree_.tip_count() + 1);
    for (const int tip : data_.tips) ++first_row[tip + 1];
    for (int tip = 0; tip < tree_.tip_count(); ++tip) first_row[tip + 1] += first_row[tip];
    const auto finish = [&](int v) {
      if (evidence != nullptr) (*evidence)[v] = evidence_of(top());
      if (v != tree_.root())
        branches_.upwards<Size>(v, step_, [&](int block) { ascend(top(), block); });
    };
    for (int v = tree_.tip_count(); v <= tree_.root(); ++v) {
      for (const int child : tree_.children(v)) {
        if (!tree_.is_tip(child)) continue;
        push_tip(first_row[child], first_row[child + 1]);
        finish(child);
      }
      if (Size == 0) pulse_();  // With many traits, even one pass is long.
      merge();
      finish(v);
    }
    return finish_at_root(0);
  }

  Whitened run_again(std::span<const int> nodes, const SubtreeStore& store) {
    std::vector<double> packed;
    double below = 0;
    for (const int v : nodes) {
      depth_ = count_ = 0;
      below = 0;
      determinant_ = {};
      std::ranges::fill(gram_, 0);
      for (const int child : tree_.children(v)) {
        if (tree_.is_tip(child)) {
          const auto [first, end] = std::ranges::equal_range(data_.tips, child);
          push_tip(static_cast<int>(first - data_.tips.begin()),
                   static_cast<int>(end - data_.tips.begin()));
        } else {
          below += unpack(store.load(child), push());
        }
        branches_.upwards<Size>(child, step_, [&](int block) { ascend(top(), block); });
      }
      merge();
      pack(top(), singular_ ? std::nan("") : below + determinant_.log(), packed);
      store.save(v, packed);
    }
    return finish_at_root(below);
  }

 private:
  Whitened finish_at_root(double further_log_determinant) {
    close(branches_.map(tree_.root()));
    Matrix gram = Matrix::Map(gram_.data(), columns_, columns_);
    gram.triangularView<Eigen::StrictlyLower>() = Matrix(gram.transpose());
    return {std::move(gram),
            singular_ ? std::nan("") : determinant_.log() + further_log_determinant, count_,
            data_columns_};
  }

  // There is room for twice as many rows as states.
  struct Equations {
    int rows = 0;
    std::vector<double> view;
    std::vector<double> noise;
    std::vector<double> columns;
    int source = Junction::kNone;
  };

  int size() const { return Size > 0 ? Size : states_; }
  int gram_width() const { return Columns > 0 ? Columns : columns_; }
  int width() const { return gram_width() + (Traces ? 2 * size() : 0); }
  Equations& top() { return stack_[depth_ - 1]; }
  double& noise(Equations& e, int i, int j) const { return e.noise[i * 2 * size() + j]; }

  Equations& push() {
    if (depth_++ == stack_.size()) {
      const std::size_t rows = 2 * size();
      stack_.push_back({0, std::vector<double>(rows * size()), std::vector<double>(rows * rows),
                        std::vector<double>(rows * width())});
    }
    top().rows = 0;
    top().source = Junction::kNone;
    return top();
  }

  void push_tip(int first_row, int end_row) {
    if (first_row == end_row) push();
    for (int row = first_row; row < end_row; ++row) {
      observe(push(), row);
      if (Traces && (*traced_)[row]) top().source = Junction::of_row(row);
      if (row > first_row) merge();
    }
  }

  // What a node stores: its subtree's count, determinant and Gram matrix, and then its equations.
  void pack(const Equations& e, double log_determinant, std::vector<double>& out) const {
    out.assign({1.0 * count_, log_determinant, 1.0 * e.rows});
    out.insert(out.end(), gram_.begin(), gram_.end());
    // Beyond its rows the room holds what earlier nodes left, which must not enter a state.
    const auto write = [&](const double* from, int used, int count) {
      out.insert(out.end(), from, from + used);
      out.insert(out.end(), count - used, 0);
    };
    write(e.view.data(), e.rows * size(), size() * size());
    write(e.columns.data(), e.rows * width(), size() * width());
    for (int i = 0; i < size(); ++i)
      write(&e.noise[i * 2 * size()], i < e.rows ? e.rows : 0, size());
  }

  // Returns the log determinant.
  double unpack(std::span<const double> stored, Equations& e) {
    count_ += static_cast<int>(stored[0]);
    e.rows = static_cast<int>(stored[2]);
    const double* next = &stored[3];
    for (double& entry : gram_) entry += *next++;
    const auto read = [&](double* to, int count) {
      std::copy_n(std::exchange(next, next + count), count, to);
    };
    read(e.view.data(), size() * size());
    read(e.columns.data(), size() * width());
    for (int i = 0; i < size(); ++i) read(&noise(e, i, 0), size());
    return stored[1];
  }

  void observe(Equations& e, int row) {
    const int traits = Size == 1 ? 1 : traits_;
    for (int trait = 0; trait < traits; ++trait) {
      if (std::isnan(data_.values(row, trait))) continue;
      const int i = e.rows++;
      for (int j = 0; j < size(); ++j) e.view[i * size() + j] = j == trait ? 1 : 0;
      for (int other = 0, j = 0; other <= trait; ++other) {
        if (std::isnan(data_.values(row, other))) continue;
        noise(e, i, j) = noise(e, j, i) = model_.error.size() == 0 ? 0 : model_.error(trait, other);
        ++j;
      }
      if (data_.errors.size() > 0) noise(e, i, i) += data_.errors(row, trait);
      double* columns = &e.columns[i * width()];
      for (int c = 0; c < width(); ++c)
        columns[c] = c < data_columns_ ? data_.values(row, trait + c) : 0;
      for (int k = 0; k < data_.predictors.cols(); ++k)
        columns[data_columns_ + (model_.blocks + k) * traits + trait] = data_.predictors(row, k);
    }
  }

  void ascend(Equations& e, int block) {
    const int traits = Size == 1 ? 1 : traits_;
    const int rows = std::min(e.rows, size());
    double* product = step_.scratch.data();
    multiply_small(e.view.data(), step_.noise.data(), product, rows, size());
    for (int i = 0; i < rows; ++i) {
      for (int j = 0; j < rows; ++j) {
        double sum = 0;
        for (int k = 0; k < size(); ++k) sum += product[i * size() + k] * e.view[j * size() + k];
        noise(e, i, j) += sum;
      }
      for (int j = 0; j < traits && block >= 0; ++j) {
        double sum = 0;
        for (int k = 0; k < size(); ++k) sum += e.view[i * size() + k] * step_.gain[k * traits + j];
        e.columns[i * width() + data_columns_ + block * traits + j] += sum;
      }
    }
    multiply_small(e.view.data(), step_.carry.data(), product, rows, size());
    for (int i = 0; i < rows * size(); ++i) e.view[i] = product[i];
  }

  void merge() {
    Equations& from = top();
    Equations& e = stack_[--depth_ - 1];
    if (Traces) open_junction(e, from);
    join(e, from);
    if (Traces) close_junction(e);
  }

  void open_junction(Equations& e, Equations& from) {
    is_open_ = e.source != Junction::kNone || from.source != Junction::kNone;
    if (!is_open_) return;
    int count = 0;
    for (Equations* own : {&e, &from}) {
      for (int i = 0; i < own->rows; ++i, ++count) {
        for (int j = 0; j < 2 * size(); ++j)
          own->columns[i * width() + columns_ + j] = j == count ? 1 : 0;
      }
    }
    junctions_->push_back(
        {{e.source, from.source}, e.rows, {}, Matrix(0, count), Matrix(0, columns_)});
  }

  void close_junction(Equations& e) {
    if (!std::exchange(is_open_, false)) return;
    Junction& junction = junctions_->back();
    junction.kept = Matrix::Map(e.columns.data(), width(), e.rows)
                        .middleRows(columns_, junction.contrasts.cols())
                        .transpose();
    e.source = static_cast<int>(junctions_->size()) - 1;
  }

  void trace_contrast(const double* contrast, double variance) {
    Junction& junction = junctions_->back();
    for (Matrix* part : {&junction.values, &junction.contrasts}) {
      part->conservativeResize(part->rows() + 1, Eigen::NoChange);
      part->bottomRows(1) = Matrix::Map(contrast, 1, part->cols()) / std::sqrt(variance);
      contrast += part->cols();
    }
  }

  void join(Equations& e, Equations& from) {
    if (Size == 1 && e.rows == 1 && from.rows == 1) return merge_single(e, from);
    for (int i = 0; i < from.rows; ++i) {
      const int row = e.rows + i;
      for (int j = 0; j < size(); ++j) e.view[row * size() + j] = from.view[i * size() + j];
      std::copy_n(&from.columns[i * width()], width(), &e.columns[row * width()]);
      for (int j = 0; j < e.rows; ++j) noise(e, row, j) = noise(e, j, row) = 0;
      for (int j = 0; j < from.rows; ++j) noise(e, row, e.rows + j) = noise(from, i, j);
    }
    e.rows += from.rows;
    if (e.rows > size()) emit_beyond(e, eliminate(e));
  }

  // The same for one state, where it is most of the work.
  void merge_single(Equations& e, Equations& from) {
    if (std::abs(from.view[0]) > std::abs(e.view[0])) std::swap(e, from);
    const double factor = from.view[0] == 0 ? 0 : from.view[0] / e.view[0];
    const double variance = from.noise[0] + factor * factor * e.noise[0];
    const double weight = factor * e.noise[0] / variance;
    for (int c = 0; c < width(); ++c) {
      from.columns[c] -= factor * e.columns[c];
      e.columns[c] += weight * from.columns[c];
    }
    e.noise[0] *= from.noise[0] / variance;
    record(from.columns.data(), variance);
  }

  void swap_rows(Equations& e, int a, int b) const {
    if (a == b) return;
    std::swap_ranges(&e.view[a * size()], &e.view[a * size()] + size(), &e.view[b * size()]);
    std::swap_ranges(&e.columns[a * width()], &e.columns[a * width()] + width(),
                     &e.columns[b * width()]);
    for (int j = 0; j < e.rows; ++j) std::swap(noise(e, a, j), noise(e, b, j));
    for (int j = 0; j < e.rows; ++j) std::swap(noise(e, j, a), noise(e, j, b));
  }

  // Returns how many rows still involve the state. They come first.
  int eliminate(Equations& e) const {
    int rank = 0;
    for (int state = 0; state < size(); ++state) {
      const auto entry = [&](int row) { return e.view[row * size() + state]; };
      int pivot = rank;
      for (int row = rank + 1; row < e.rows; ++row)
        pivot = std::abs(entry(row)) > std::abs(entry(pivot)) ? row : pivot;
      if (entry(pivot) == 0) continue;
      swap_rows(e, rank, pivot);
      for (int row = rank + 1; row < e.rows; ++row) {
        const double factor = entry(row) / entry(rank);
        if (factor == 0) continue;
        for (int j = 0; j < size(); ++j)
          e.view[row * size() + j] -= factor * e.view[rank * size() + j];
        for (int c = 0; c < width(); ++c)
          e.columns[row * width() + c] -= factor * e.columns[rank * width() + c];
        for (int j = 0; j < e.rows; ++j) noise(e, row, j) -= factor * noise(e, rank, j);
        noise(e, row, row) -= factor * noise(e, row, rank);
        for (int j = 0; j < e.rows; ++j) noise(e, j, row) = noise(e, row, j);
      }
      ++rank;
    }
    return rank;
  }

  void emit_beyond(Equations& e, int kept) {
    for (; e.rows > kept; --e.rows) {
      const int last = e.rows - 1;
      const double variance = noise(e, last, last);
      record(&e.columns[last * width()], variance);
      const double precision = 1 / variance;
      for (int i = 0; i < last; ++i) {
        const double weight = noise(e, last, i) * precision;
        for (int c = 0; c < width(); ++c)
          e.columns[i * width() + c] -= weight * e.columns[last * width() + c];
        for (int j = 0; j < last; ++j) noise(e, i, j) -= weight * noise(e, last, j);
      }
    }
  }

  void record(const double* contrast, double variance) {
    singular_ |= !(variance > 0);
    determinant_.multiply(variance);
    ++count_;
    if (Traces && is_open_) trace_contrast(contrast, variance);
    for (int a = 0; a < gram_width(); ++a) {
      if (contrast[a] == 0) continue;
      const double weighted = contrast[a] / variance;
      for (int b = 0; b <= a; ++b) gram_[a * gram_width() + b] += weighted * contrast[b];
    }
  }

  void close(const BranchMap& root) {
    for (int block = 0; block < model_.blocks; ++block) {
      const bool is_last = block == model_.blocks - 1;
      for (int i = 0; i < size(); ++i) {
        for (int j = 0; j < size(); ++j) {
          step_.carry[i * size() + j] = i == j ? 1 : 0;
          step_.noise[i * size() + j] = is_last ? root.noise(i, j) : 0;
        }
        for (int j = 0; j < traits_; ++j)
          step_.gain[i * traits_ + j] = root.gain(i, block * traits_ + j);
      }
      ascend(top(), block);
    }
    Equations none;
    if (Traces) open_junction(top(), none);
    emit_beyond(top(), 0);
    if (Traces) close_junction(top());
  }

  Evidence evidence_of(const Equations& e) const {
    const auto read = [&](const std::vector<double>& cells, int stride, int used) {
      return Matrix(Matrix::Map(cells.data(), stride, e.rows).topRows(used).transpose());
    };
    return {read(e.view, size(), size()), read(e.noise, 2 * size(), e.rows),
            read(e.columns, width(), width())};
  }

  const Tree& tree_;
  const Pulse& pulse_;
  const Model& model_;
  const Data& data_;
  Branches branches_;
  int states_;
  int traits_;
  int data_columns_;
  int columns_;
  Transition step_;
  std::vector<double> gram_;
  std::vector<Equations> stack_;
  std::size_t depth_ = 0;
  LogProduct determinant_;
  int count_ = 0;
  bool singular_ = false;
  const std::vector<bool>* traced_ = nullptr;
  std::vector<Junction>* junctions_ = nullptr;
  bool is_open_ = false;
};

// Calls `use` with the fastest Pruning that suits the model.
template <typename Use>
Whitened with_pruning(const Phylogeny& phylogeny, const Painting& painting, const Model& model,
                      const Data& data, const Use& use) {
  switch (model.states()) {
    case 1:
      if (column_count(model, data) == 2)
        return use(Pruning<1, 2>(phylogeny, painting, model, data));
      return use(Pruning<1>(phylogeny, painting, model, data));
    case 2:
      return use(Pruning<2>(phylogeny, painting, model, data));
    case 3:
      return use(Pruning<3>(phylogeny, painting, model, data));
    case 4:
      return use(Pruning<4>(phylogeny, painting, model, data));
    default:
      return use(Pruning<0>(phylogeny, painting, model, data));
  }
}

}  // namespace

double Whitened::log_likelihood(const Vector& coefficients) const {
  Vector weights(gram.rows());
  weights << 1, -coefficients;
  return -(count * std::log(2 * std::numbers::pi) + log_determinant + weights.dot(gram * weights)) /
         2;
}

Whitened whiten(const Phylogeny& phylogeny, const Painting& painting, const Model& model,
                const Data& data, std::vector<Evidence>* evidence) {
  phylogeny.pulse();
  if (evidence != nullptr) evidence->resize(phylogeny.tree->node_count());
  return with_pruning(phylogeny, painting, model, data,
                      [&](auto pass) { return pass.run(evidence); });
}

int stored_size(const Model& model, const Data& data) {
  const int columns = column_count(model, data);
  return 3 + columns * columns + model.states() * (2 * model.states() + columns);
}

Whitened whiten_again(const Phylogeny& phylogeny, const Painting& painting, const Model& model,
                      const Data& data, std::span<const int> nodes, const SubtreeStore& store) {
  return with_pruning(phylogeny, painting, model, data,
                      [&](auto pass) { return pass.run_again(nodes, store); });
}

Whitened whiten_and_trace(const Phylogeny& phylogeny, const Painting& painting, const Model& model,
                          const Data& data, const std::vector<bool>& traced,
                          std::vector<Junction>& junctions) {
  return model.states() == 1
             ? Pruning<1, 0, true>(phylogeny, painting, model, data).trace(traced, junctions)
             : Pruning<0, 0, true>(phylogeny, painting, model, data).trace(traced, junctions);
}

}  // namespace stemcrown::traits
