#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <span>
#include <vector>

namespace stemcrown {

/// Any sequence of numbers from Python. A contiguous buffer of doubles is read where it lies.
class Numbers {
 public:
  explicit Numbers(const pybind11::object& source) {
    if (PyObject_CheckBuffer(source.ptr()) != 0) buffer_ = pybind11::buffer(source).request();
    if (buffer_.ndim == 1 && buffer_.format == "d" && buffer_.strides[0] == sizeof(double)) {
      view_ = {static_cast<const double*>(buffer_.ptr), static_cast<std::size_t>(buffer_.size)};
      return;
    }
    for (const pybind11::handle item : source) {
      copy_.push_back(PyFloat_AsDouble(item.ptr()));
      if (PyErr_Occurred() != nullptr) throw pybind11::error_already_set();
    }
    view_ = copy_;
  }

  std::span<const double> view() const { return view_; }

 private:
  pybind11::buffer_info buffer_;
  std::vector<double> copy_;
  std::span<const double> view_;
};

/// A new array.array of doubles, which NumPy takes without copying. It is filled through `values`.
struct NewArray {
  explicit NewArray(std::span<const double> start)
      : object(pybind11::module_::import("array").attr("array")("d")) {
    object.attr("frombytes")(
        pybind11::memoryview::from_memory(static_cast<const void*>(start.data()),
                                          static_cast<pybind11::ssize_t>(start.size_bytes())));
    values = {static_cast<double*>(pybind11::buffer(object).request(true).ptr), start.size()};
  }

  pybind11::object object;
  std::span<double> values;
};

}  // namespace stemcrown
