//===- Native.cpp - The parts of a call that are too slow in Python -------===//
//
// This is the module `tfimp._native`, which `_native.pyi` describes. It uses
// Python's stable ABI, and reaches arrays only through the buffer protocol, so
// one build serves every version of Python and of NumPy.
//
//===----------------------------------------------------------------------===//

#include <Python.h>

#include "TFImport/Runtime/tfimp.h"

#include <algorithm>
#include <iterator>
#include <utility>

// These are set once, and never freed.
static PyObject *arrayType, *makeEmptyArray, *dtypeName;
/// The NumPy type in which each `tfimp_dtype` is returned.
static PyObject *dtypes;

namespace {

/// Owns a reference, or is null.
class Object {
public:
  explicit Object(PyObject *object) : object(object) {}
  Object(const Object &) = delete;
  ~Object() { Py_XDECREF(object); }

  operator PyObject *() const { return object; }
  PyObject *release() { return std::exchange(object, nullptr); }

private:
  PyObject *object;
};

/// The contiguous memory of an object. If it has none, an exception is set.
class Buffer {
public:
  explicit Buffer(PyObject *object)
      : isValid(object &&
                PyObject_GetBuffer(object, &view, PyBUF_C_CONTIGUOUS) == 0) {}
  Buffer(const Buffer &) = delete;
  ~Buffer() {
    if (isValid)
      PyBuffer_Release(&view);
  }

  explicit operator bool() const { return isValid; }
  const Py_buffer *operator->() const { return &view; }
  template <typename T>
  T *as() const {
    return static_cast<T *>(view.buf);
  }

private:
  Py_buffer view;
  bool isValid;
};

/// Lets other threads run during its life, and runs the handlers of signals.
class ReleasedGIL {
public:
  ReleasedGIL() : thread(PyEval_SaveThread()) {}
  ReleasedGIL(const ReleasedGIL &) = delete;
  ~ReleasedGIL() {
    PyEval_RestoreThread(thread);
    if (type)
      PyErr_Restore(type, value, traceback);
  }

  /// A `should_stop` that ends a run once a handler raises, as Ctrl-C's does.
  static int32_t checkSignals(void *context) {
    auto &self = *static_cast<ReleasedGIL *>(context);
    PyEval_RestoreThread(self.thread);
    if (!self.type && PyErr_CheckSignals() < 0)
      PyErr_Fetch(&self.type, &self.value, &self.traceback);
    self.thread = PyEval_SaveThread();
    return self.type != nullptr;
  }

private:
  PyThreadState *thread;
  PyObject *type = nullptr, *value = nullptr, *traceback = nullptr;
};

} // namespace

template <typename T>
static T *toPointer(PyObject *address) {
  return address == Py_None ? nullptr
                            : static_cast<T *>(PyLong_AsVoidPtr(address));
}

static bool expectArguments(Py_ssize_t count, Py_ssize_t expected) {
  if (count != expected)
    PyErr_Format(PyExc_TypeError, "expected %zd arguments", expected);
  return count == expected;
}

/// Returns a `bytes` of zeros with room for `count` of `T`, and sets `items`.
template <typename T>
static PyObject *allocate(Py_ssize_t count, T *&items, Py_ssize_t spare = 0) {
  Py_ssize_t size = count * sizeof(T) + spare;
  PyObject *bytes = PyBytes_FromStringAndSize(nullptr, size);
  items = bytes ? static_cast<T *>(memset(PyBytes_AsString(bytes), 0, size))
                : nullptr;
  return bytes;
}

//===----------------------------------------------------------------------===//
// Inputs
//===----------------------------------------------------------------------===//

/// Makes `tensor` refer to `value`, if the model can read that as it is.
static bool referToArray(PyObject *value, const tfimp_tensor_info &info,
                         int64_t *shape, tfimp_tensor &tensor) {
  if (!value || reinterpret_cast<PyObject *>(Py_TYPE(value)) != arrayType ||
      info.dtype == TFIMP_STRING || info.dtype == TFIMP_BFLOAT16)
    return false;
  Object dtype(PyObject_GetAttr(value, dtypeName));
  PyObject *wanted = PyTuple_GetItem(dtypes, info.dtype);
  if (!dtype || !wanted || PyObject_RichCompareBool(dtype, wanted, Py_EQ) != 1)
    return false;
  Buffer buffer(value);
  if (!buffer || buffer->ndim != info.rank ||
      reinterpret_cast<uintptr_t>(buffer->buf) % buffer->itemsize != 0)
    return false;
  std::copy_n(buffer->shape, info.rank, shape);
  tensor = tfimp_input(buffer->buf, info.dtype, info.rank, shape);
  return true;
}

static PyObject *bindArrays(PyObject *, PyObject *const *arguments,
                            Py_ssize_t count) {
  if (!expectArguments(count, 3))
    return nullptr;
  const auto *entry = toPointer<const tfimp_entry>(arguments[0]);
  PyObject *names = arguments[1], *values = arguments[2];
  if (!PyDict_CheckExact(values) || PyDict_Size(values) != entry->input_count)
    Py_RETURN_NONE;

  Py_ssize_t axes = 0;
  for (int32_t i = 0; i < entry->input_count; ++i)
    axes += entry->inputs[i]->rank;
  Object bound(PyTuple_New(1 + entry->input_count));
  tfimp_tensor *tensors;
  Object memory(allocate(entry->input_count, tensors, axes * sizeof(int64_t)));
  if (!bound || !memory)
    return nullptr;
  PyTuple_SetItem(bound, 0, memory.release());

  auto *shape = reinterpret_cast<int64_t *>(tensors + entry->input_count);
  for (int32_t i = 0; i < entry->input_count; ++i) {
    PyObject *value = PyDict_GetItem(values, PyTuple_GetItem(names, i));
    PyTuple_SetItem(bound, 1 + i, Py_XNewRef(value));
    if (!referToArray(value, *entry->inputs[i], shape, tensors[i])) {
      PyErr_Clear();
      Py_RETURN_NONE;
    }
    shape += tensors[i].rank;
  }
  return bound.release();
}

static PyObject *locateStrings(PyObject *, PyObject *list) {
  Py_ssize_t count = PyList_Size(list);
  tfimp_string *strings = nullptr;
  Object memory(count < 0 ? nullptr : allocate(count, strings));
  for (Py_ssize_t i = 0; memory && i < count; ++i) {
    PyObject *item = PyList_GetItem(list, i);
    Py_ssize_t size = 0;
    if (PyBytes_CheckExact(item) || PyBytes_Check(item)) {
      strings[i].data = PyBytes_AsString(item);
      size = Py_SIZE(item);
    } else if (PyUnicode_Check(item)) {
      strings[i].data = PyUnicode_AsUTF8AndSize(item, &size);
    } else if (Object name{PyType_GetName(Py_TYPE(item))}) {
      PyErr_Format(PyExc_TypeError,
                   "found type %U, but the model expects strings",
                   static_cast<PyObject *>(name));
    }
    if (!strings[i].data)
      return nullptr;
    strings[i].size = size;
  }
  return memory.release();
}

//===----------------------------------------------------------------------===//
// Outputs
//===----------------------------------------------------------------------===//

static PyObject *makeArray(tfimp_dtype dtype, int32_t rank,
                           const int64_t *shape) {
  Object sizes(PyTuple_New(rank));
  for (int32_t axis = 0; sizes && axis < rank; ++axis) {
    PyObject *size = PyLong_FromLongLong(shape[axis]);
    if (!size)
      return nullptr;
    PyTuple_SetItem(sizes, axis, size);
  }
  PyObject *type = sizes ? PyTuple_GetItem(dtypes, dtype) : nullptr;
  return type ? PyObject_CallFunctionObjArgs(makeEmptyArray,
                                             static_cast<PyObject *>(sizes),
                                             type, nullptr)
              : nullptr;
}

static PyObject *copyToArray(const tfimp_tensor &tensor) {
  Object array(makeArray(tensor.dtype, tensor.rank, tensor.shape));
  Buffer buffer(array);
  if (!buffer)
    return nullptr;
  int64_t count = tfimp_element_count(&tensor);
  if (tensor.dtype == TFIMP_STRING) {
    const auto *strings = static_cast<const tfimp_string *>(tensor.data);
    for (int64_t i = 0; i < count; ++i) {
      PyObject *text =
          PyBytes_FromStringAndSize(strings[i].data, strings[i].size);
      if (!text)
        return nullptr;
      Py_DecRef(std::exchange(buffer.as<PyObject *>()[i], text));
    }
  } else if (tensor.dtype == TFIMP_BFLOAT16) {
    const auto *halves = static_cast<const uint16_t *>(tensor.data);
    std::transform(halves, halves + count, buffer.as<uint32_t>(),
                   [](uint32_t half) { return half << 16; });
  } else if (count > 0) {
    memcpy(buffer->buf, tensor.data, buffer->len);
  }
  return array.release();
}

static PyObject *readTensor(PyObject *, PyObject *tensor) {
  Buffer buffer(tensor);
  return buffer ? copyToArray(*buffer.as<tfimp_tensor>()) : nullptr;
}

/// Tells whether the model can write an output straight to a new array.
static bool isWrittenInPlace(const tfimp_tensor_info &info) {
  return info.dtype != TFIMP_STRING && info.dtype != TFIMP_BFLOAT16 &&
         std::all_of(info.shape, info.shape + info.rank,
                     [](int64_t size) { return size >= 0; });
}

//===----------------------------------------------------------------------===//
// Running
//===----------------------------------------------------------------------===//

static PyObject *run(PyObject *, PyObject *const *arguments, Py_ssize_t count) {
  if (!expectArguments(count, 10))
    return nullptr;
  auto *instance = toPointer<tfimp_instance>(arguments[0]);
  const auto *entry = toPointer<const tfimp_entry>(arguments[1]);
  PyObject *names = arguments[2], *given = arguments[4];
  Buffer inputs(arguments[3]), cancelled(arguments[7]);
  tfimp_run_options options = {.struct_size = sizeof options,
                               .stream = toPointer<void>(arguments[5]),
                               .timeout_ms = PyLong_AsLongLong(arguments[6])};
  options.other_streams = toPointer<void *const>(arguments[9]);
  tfimp_tensor *outputs;
  Object memory(allocate(entry->output_count, outputs)), results(PyDict_New());
  if (PyErr_Occurred())
    return nullptr;
  if (given != Py_None) {
    Buffer buffer(given);
    if (!buffer)
      return nullptr;
    outputs = buffer.as<tfimp_tensor>();
  }

  auto isOnDevice = [&](int32_t i) {
    return outputs[i].flags & TFIMP_ON_DEVICE;
  };
  for (int32_t i = 0; i < entry->output_count; ++i) {
    const tfimp_tensor_info &info = *entry->outputs[i];
    bool isInPlace = !isOnDevice(i) && isWrittenInPlace(info);
    Object array(isInPlace ? makeArray(info.dtype, info.rank, info.shape)
                           : Py_NewRef(Py_None));
    if (!array || PyDict_SetItem(results, PyTuple_GetItem(names, i), array) < 0)
      return nullptr;
    if (!isInPlace)
      continue;
    Buffer buffer(array);
    if (!buffer)
      return nullptr;
    outputs[i] = tfimp_output(buffer->buf, buffer->len);
  }

  bool handlesSignals =
      PyLong_AsUnsignedLongMask(arguments[8]) == PyThread_get_thread_ident();
  tfimp_status status;
  {
    ReleasedGIL released;
    if (instance->model->version >= 2) {
      options.cancelled = cancelled.as<int32_t>();
      options.context = &released;
      if (handlesSignals)
        options.should_stop = ReleasedGIL::checkSignals;
    }
    status =
        tfimp_run(instance, entry, inputs.as<tfimp_tensor>(),
                  entry->input_count, outputs, entry->output_count, &options);
  }
  if (PyErr_Occurred())
    return nullptr;
  if (status != TFIMP_OK)
    return PyLong_FromLong(status);

  for (int32_t i = 0; i < entry->output_count; ++i) {
    if (isOnDevice(i) || isWrittenInPlace(*entry->outputs[i]))
      continue;
    Object array(copyToArray(outputs[i]));
    if (!array || PyDict_SetItem(results, PyTuple_GetItem(names, i), array) < 0)
      return nullptr;
  }
  return results.release();
}

static PyObject *runArrays(PyObject *, PyObject *const *arguments,
                           Py_ssize_t count) {
  if (!expectArguments(count, 5))
    return nullptr;
  PyObject *layout = arguments[1], *entry = PyTuple_GetItem(layout, 0);
  PyObject *toBind[] = {entry, PyTuple_GetItem(layout, 1), arguments[2]};
  Object bound(bindArrays(nullptr, toBind, std::size(toBind)));
  if (!bound || bound == Py_None)
    return bound.release();
  Object noTimeout(PyLong_FromLong(0));
  PyObject *toRun[] = {arguments[0],
                       entry,
                       PyTuple_GetItem(layout, 2),
                       PyTuple_GetItem(bound, 0),
                       Py_None,
                       Py_None,
                       noTimeout,
                       arguments[3],
                       arguments[4],
                       Py_None};
  return run(nullptr, toRun, std::size(toRun));
}

//===----------------------------------------------------------------------===//
// The module
//===----------------------------------------------------------------------===//

static PyObject *setDtypes(PyObject *, PyObject *table) {
  dtypes = Py_NewRef(table);
  Py_RETURN_NONE;
}

static PyCFunction eraseType(auto function) {
  return reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(function));
}

// NOLINTNEXTLINE(readability-identifier-naming)
PyMODINIT_FUNC PyInit__native() {
  static PyMethodDef methods[] = {
      {"bind_arrays", eraseType(bindArrays), METH_FASTCALL},
      {"locate_strings", locateStrings, METH_O},
      {"read_tensor", readTensor, METH_O},
      {"run", eraseType(run), METH_FASTCALL},
      {"run_arrays", eraseType(runArrays), METH_FASTCALL},
      {"set_dtypes", setDtypes, METH_O},
      {}};
  static PyModuleDef module = {PyModuleDef_HEAD_INIT, "tfimp._native", nullptr,
                               -1, methods};
  Object numpy(PyImport_ImportModule("numpy"));
  if (!numpy || !(arrayType = PyObject_GetAttrString(numpy, "ndarray")) ||
      !(makeEmptyArray = PyObject_GetAttrString(numpy, "empty")) ||
      !(dtypeName = PyUnicode_InternFromString("dtype")))
    return nullptr;
  return PyModule_Create(&module);
}
