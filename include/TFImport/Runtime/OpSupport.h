//===- OpSupport.h - For authors of runtime functions -----------*- C++ -*-===//
//
// Each file in lib/Runtime/Ops defines functions of Functions.td, and a model
// links those that it calls. Functions.h declares them:
//
//   extern "C" bool tfimpNormalize(Call *call,
//                                  const NormalizeOperands &operands,
//                                  const NormalizeResults &results) {
//     return dispatch(call, operands.x.type, Floats(), [&]<typename T>() {
//       std::span<const T> x = getElements<const T>(operands.x);
//       if (x.empty())
//         return fail(call, "expected at least one element");
//       ...
//       return true;
//     });
//   }
//
// Models link libc and libm only. The header-only parts of the C++ library and
// of Eigen work, but end the process where they would throw: take memory from
// `Scratch`, or use AllocationGuard.h. Globals must need no constructor.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_RUNTIME_OPSUPPORT_H
#define TFIMPORT_RUNTIME_OPSUPPORT_H

#include "TFImport/Runtime/ABI.h"
#include "TFImport/Runtime/Quantized.h"

#include <complex>
#include <span>
#include <type_traits>

namespace tfimport::runtime {

//===----------------------------------------------------------------------===//
// Failing
//===----------------------------------------------------------------------===//

/// Records why the call fails, and returns false. The node's name is added by
/// the caller.
[[gnu::format(printf, 2, 3)]] bool fail(Call *call, const char *format, ...);

//===----------------------------------------------------------------------===//
// Elements
//===----------------------------------------------------------------------===//

inline std::span<const int64_t> getShape(const TensorView &tensor) {
  return {tensor.shape, static_cast<size_t>(tensor.rank)};
}

/// Returns a size. A negative `axis` counts from the end.
inline int64_t getDim(const TensorView &tensor, int32_t axis) {
  return tensor.shape[axis < 0 ? axis + tensor.rank : axis];
}

inline int64_t getNumElements(std::span<const int64_t> shape) {
  // Unsigned, since the other sizes of an empty tensor may overflow.
  uint64_t count = 1;
  for (int64_t size : shape)
    count *= size;
  return count;
}

inline int64_t getNumElements(const TensorView &tensor) {
  return getNumElements(getShape(tensor));
}

template <typename T>
std::span<T> getElements(const TensorView &tensor) {
  return {static_cast<T *>(tensor.data),
          static_cast<size_t>(getNumElements(tensor))};
}

template <typename T>
T getScalar(const TensorView &tensor) {
  return *static_cast<const T *>(tensor.data);
}

/// Returns an element of a tensor of integers, of any width, or of bools.
int64_t getInteger(const TensorView &tensor, int64_t index = 0);

//===----------------------------------------------------------------------===//
// Dispatch on the element type
//===----------------------------------------------------------------------===//

/// These only hold the bits: not every platform has arithmetic on them.
enum class Float16 : uint16_t {};
enum class BFloat16 : uint16_t {};

template <typename T>
inline constexpr DataType kDataTypeOf = T::isNotAnElementType;
#define TFIMP_ELEMENT_TYPE(T, name)                                            \
  template <>                                                                  \
  inline constexpr DataType kDataTypeOf<T> = DataType::name
TFIMP_ELEMENT_TYPE(bool, Bool);
TFIMP_ELEMENT_TYPE(int8_t, Int8);
TFIMP_ELEMENT_TYPE(int16_t, Int16);
TFIMP_ELEMENT_TYPE(int32_t, Int32);
TFIMP_ELEMENT_TYPE(int64_t, Int64);
TFIMP_ELEMENT_TYPE(uint8_t, UInt8);
TFIMP_ELEMENT_TYPE(uint16_t, UInt16);
TFIMP_ELEMENT_TYPE(uint32_t, UInt32);
TFIMP_ELEMENT_TYPE(uint64_t, UInt64);
TFIMP_ELEMENT_TYPE(Float16, Float16);
TFIMP_ELEMENT_TYPE(BFloat16, BFloat16);
TFIMP_ELEMENT_TYPE(float, Float32);
TFIMP_ELEMENT_TYPE(double, Float64);
TFIMP_ELEMENT_TYPE(std::complex<float>, Complex64);
TFIMP_ELEMENT_TYPE(std::complex<double>, Complex128);
#undef TFIMP_ELEMENT_TYPE

/// A list of element types. `+` joins two.
template <typename... Ts>
struct Types {
  template <typename... Us>
  constexpr Types<Ts..., Us...> operator+(Types<Us...>) const {
    return {};
  }
};

using Floats = Types<float, double>;
using HalfFloats = Types<Float16, BFloat16>;
using Complexes = Types<std::complex<float>, std::complex<double>>;
using Indices = Types<int32_t, int64_t>;
using Integers = Types<int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t,
                       uint32_t, uint64_t>;

/// Returns `body.operator()<T>()` for the `T` that holds `type`, or fails if it
/// is not among `Ts`. A string is its `int64_t` handle.
template <typename... Ts, typename Body>
bool dispatch(Call *call, DataType type, Types<Ts...>, Body &&body) {
  DataType held =
      type == DataType::String ? DataType::Int64 : removeQuantization(type);
  bool succeeded = false;
  if (((held == kDataTypeOf<Ts> &&
        (succeeded = body.template operator()<Ts>(), true)) ||
       ...))
    return succeeded;
  return fail(call, "elements of type %s are not supported",
              getInfo(type).name.data());
}

//===----------------------------------------------------------------------===//
// Memory, threads and strings
//===----------------------------------------------------------------------===//

/// Temporary memory, valid until this object's end. The call keeps it for the
/// next user, so a warm call allocates nothing. Of nested objects, only the
/// innermost may allocate.
class Scratch {
public:
  explicit Scratch(Call *call);
  Scratch(const Scratch &) = delete;
  ~Scratch();

  /// Returns `count` uninitialised elements, or fails and returns null.
  template <typename T>
  T *allocate(int64_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    return static_cast<T *>(allocate(count, sizeof(T)));
  }

private:
  void *allocate(int64_t count, int64_t elementBytes);

  Call *call;
  int64_t firstBuffer;
};

/// Runs `body(begin, end)` on disjoint ranges that cover `[0, count)`. The body
/// runs on several threads: of `call`, it may use only `getString`. An
/// interrupted call leaves ranges out, so this must be a function's last step.
template <typename Body>
void parallelFor(Call *call, int64_t count, Body body) {
  Task task = [](void *closure, void *, int64_t begin, int64_t end) {
    (*static_cast<Body *>(closure))(begin, end);
  };
  tfimpParallelFor(call, task, &body, count, /*scratchBytes=*/0);
}

/// Returns the bytes of a string, followed by a NUL. They last until the
/// runtime function returns.
std::string_view getString(Call *call, int64_t handle);

/// Copies `text` and sets `handle` to it, or fails.
[[nodiscard]] bool internString(Call *call, std::string_view text,
                                int64_t &handle);

} // namespace tfimport::runtime

#endif // TFIMPORT_RUNTIME_OPSUPPORT_H
