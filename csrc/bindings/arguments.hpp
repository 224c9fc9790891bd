// Passes Python's arguments to a kernel: arrays as pointers, named tuples as structures, field by field.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <tuple>
#include <type_traits>
#include <variant>

namespace tabrl::bindings {

namespace py = pybind11;

template <class T>
T convert(py::handle object);

// Becomes whatever type of field it initialises.
struct Field {
  py::handle object;
  template <class T>
  operator T() const {
    return convert<T>(object);
  }
};

template <class T, class... Fields>
T from_tuple(const py::tuple& tuple, Fields... fields) {
  if constexpr (requires { T{fields..., Field{}}; }) {
    return from_tuple<T>(tuple, fields..., Field{tuple[sizeof...(fields)]});
  } else {
    if (tuple.size() != sizeof...(fields)) throw py::type_error("too many fields for " + py::type_id<T>());
    return T{fields...};
  }
}

// An array of another type or order is refused: an update made to a converted copy would be lost.
template <class T>
T* from_array(py::handle object) {
  using Array = py::array_t<std::remove_const_t<T>, py::array::c_style>;
  if (!py::isinstance<Array>(object)) throw py::type_error("not a contiguous array of " + py::type_id<T>());
  auto array = py::reinterpret_borrow<Array>(object);
  if constexpr (std::is_const_v<T>) {
    return array.data();
  } else {
    return array.mutable_data();
  }
}

// A named tuple says by its `variant` which of the alternatives it is.
template <class T, std::size_t index = 0>
T from_alternatives(py::handle object, std::size_t wanted) {
  if constexpr (index == std::variant_size_v<T>) {
    throw py::type_error("no such variant of " + py::type_id<T>());
  } else {
    if (index == wanted) return convert<std::variant_alternative_t<index, T>>(object);
    return from_alternatives<T, index + 1>(object, wanted);
  }
}

template <class T>
T convert(py::handle object) {
  if constexpr (std::is_pointer_v<T>) {
    return from_array<std::remove_pointer_t<T>>(object);
  } else if constexpr (requires { T{}.has_value(); }) {
    return object.is_none() ? T{} : T{convert<typename T::value_type>(object)};
  } else if constexpr (requires { std::variant_size<T>::value; }) {
    return from_alternatives<T>(object, object.attr("variant").cast<std::size_t>());
  } else if constexpr (std::is_class_v<T>) {
    return from_tuple<T>(object.cast<py::tuple>());
  } else {
    return object.cast<T>();
  }
}

template <class>
using Handle = py::handle;

template <class Result, class... Arguments>
void define(py::module_& module, const char* name, Result (*kernel)(Arguments...)) {
  module.def(name, [kernel](Handle<Arguments>... objects) {
    const std::tuple arguments{convert<std::remove_cvref_t<Arguments>>(objects)...};
    const py::gil_scoped_release unlocked;
    return std::apply(kernel, arguments);
  });
}

// A function that converts the arguments once, and returns the kernel bound to them. It keeps the GIL, and is
// a bare C function, since pybind11's dispatch would cost more than the kernel.
template <class Result, class... Arguments>
void define_binder(py::module_& module, const char* name, Result (*kernel)(Arguments...)) {
  struct Bound {
    Result (*function)(Arguments...);
    std::tuple<std::remove_cvref_t<Arguments>...> arguments;
    py::tuple alive;
  };
  static constexpr auto call = [](PyObject* capsule, PyObject*) -> PyObject* {
    const Bound& bound = *static_cast<Bound*>(PyCapsule_GetPointer(capsule, nullptr));
    if constexpr (std::is_void_v<Result>) {
      std::apply(bound.function, bound.arguments);
      Py_RETURN_NONE;
    } else {
      return PyLong_FromLongLong(std::apply(bound.function, bound.arguments));
    }
  };
  static PyMethodDef method{"bound", call, METH_NOARGS, nullptr};
  module.def(name, [kernel](Handle<Arguments>... objects) {
    auto* bound = new Bound{kernel, {convert<std::remove_cvref_t<Arguments>>(objects)...}, py::make_tuple(objects...)};
    const py::capsule owner(bound, [](void* held) { delete static_cast<Bound*>(held); });
    return py::reinterpret_steal<py::object>(PyCFunction_New(&method, owner.ptr()));
  });
}

}  // namespace tabrl::bindings
