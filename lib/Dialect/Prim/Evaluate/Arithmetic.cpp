//===- Arithmetic.cpp - Arithmetic on constants ---------------------------===//
//
// Elements are widened to double, int64_t or uint64_t a run at a time, and
// narrowed when they are stored. For the basic operations that rounds exactly
// as the narrow type would.
//
//===----------------------------------------------------------------------===//

#include "TFImport/Dialect/Prim/Evaluate.h"

#include <cmath>
#include <cstring>

using namespace mlir;
using namespace mlir::tfimp;
using namespace mlir::tfimp::prim;

namespace {
/// The 16-bit floats. As at run time, a value is rounded to f32 first. APFloat
/// would take seconds over a model's weights.
struct Half {
  Half() = default;
  explicit Half(float wide) : value(static_cast<_Float16>(wide)) {}
  operator double() const { return static_cast<float>(value); }
  _Float16 value;
};

struct BFloat {
  BFloat() = default;
  explicit BFloat(float wide) {
    auto all = llvm::bit_cast<uint32_t>(wide);
    // Just under half a step carries on a tie only if the upper half is odd.
    uint32_t rounded = all + 0x7FFF + (all >> 16 & 1);
    bits = std::isnan(wide) ? all >> 16 | 0x40 : rounded >> 16;
  }
  operator double() const {
    return llvm::bit_cast<float>(uint32_t(bits) << 16);
  }
  uint16_t bits;
};
} // namespace

/// Calls `fn` with a value of the C++ type that stores a real `type`.
template <typename Fn>
static void withStorageType(Type type, Fn fn) {
  if (type.isF32())
    return fn(float());
  if (type.isF64())
    return fn(double());
  if (type.isF16())
    return fn(Half());
  if (type.isBF16())
    return fn(BFloat());
  bool isUnsigned = type.isUnsignedInteger();
  switch (type.getIntOrFloatBitWidth()) {
  case 1:
    return fn(bool());
  case 8:
    return isUnsigned ? fn(uint8_t()) : fn(int8_t());
  case 16:
    return isUnsigned ? fn(uint16_t()) : fn(int16_t());
  case 32:
    return isUnsigned ? fn(uint32_t()) : fn(int32_t());
  default:
    return isUnsigned ? fn(uint64_t()) : fn(int64_t());
  }
}

/// Calls `fn` with a value of the C++ type that a real `type` is widened to.
template <typename Fn>
static Folded withWideType(Type type, Fn fn) {
  if (!type.isIntOrFloat())
    return std::nullopt;
  if (isa<FloatType>(type))
    return fn(double());
  return type.isUnsignedInteger() ? fn(uint64_t()) : fn(int64_t());
}

template <typename Wide>
static void loadRun(Type type, const char *run, int64_t step, int64_t length,
                    Wide *values) {
  withStorageType(type, [&](auto stored) {
    for (int64_t i = 0; i < length; ++i) {
      std::memcpy(&stored, run + i * step, sizeof(stored));
      values[i] = static_cast<Wide>(stored);
    }
  });
}

template <typename Wide>
static void storeRun(Type type, char *run, int64_t length, const Wide *values) {
  withStorageType(type, [&]<typename Stored>(Stored) {
    for (int64_t i = 0; i < length; ++i) {
      auto stored = static_cast<Stored>(values[i]);
      std::memcpy(run + i * sizeof(Stored), &stored, sizeof(Stored));
    }
  });
}

template <typename Wide>
static SmallVector<Wide> loadAll(const Literal &literal) {
  SmallVector<Wide> values(literal.getNumElements());
  Wide *next = values.data();
  forEachRun(&literal, [&](auto runs, auto steps, int64_t length) {
    loadRun(literal.getElementType(), runs[0], steps[0], length, next);
    next += length;
  });
  return values;
}

SmallVector<int64_t> prim::getInts(const Literal &literal) {
  return loadAll<int64_t>(literal);
}

SmallVector<double> prim::getFloats(const Literal &literal) {
  return loadAll<double>(literal);
}

template <typename Wide>
static Literal makeScalar(Type type, Wide value) {
  Literal result = Literal::allocate(type, {});
  if (auto complex = dyn_cast<ComplexType>(type))
    type = complex.getElementType();
  storeRun(type, result.getMutableData(), 1, &value);
  return result;
}

Literal prim::getScalar(Type type, double value) {
  return makeScalar(type, value);
}

Literal prim::getScalar(Type type, int64_t value) {
  return makeScalar(type, value);
}

Literal prim::getIdentity(Combiner combiner, Type type) {
  if (combiner != Combiner::Max && combiner != Combiner::Min)
    return getScalar(type, int64_t(combiner == Combiner::Mul));
  bool highest = combiner == Combiner::Min;
  if (!type.isInteger())
    return getScalar(type, highest ? HUGE_VAL : -HUGE_VAL);
  unsigned width = type.getIntOrFloatBitWidth();
  if (type.isUnsignedInteger() || width == 1)
    return getScalar(type, int64_t(highest ? -1 : 0));
  return getScalar(type, highest ? llvm::maxIntN(width) : llvm::minIntN(width));
}

BinaryKind prim::getBinaryKind(Combiner combiner) {
  return *symbolizeBinaryKind(stringifyCombiner(combiner));
}

/// Applies `fn` to the elements of `lhs` and `rhs`, which have one shape. Axes
/// that both only broadcast stay broadcast.
template <typename Wide>
static Folded map(const Literal &lhs, const Literal &rhs, Type resultType,
                  function_ref<Wide(Wide, Wide)> fn) {
  int64_t rank = lhs.getRank();
  SmallVector<int64_t> shape(lhs.compact().getShape());
  for (auto [size, other] :
       llvm::zip_equal(shape, llvm::to_vector(rhs.compact().getShape())))
    size = std::max(size, other);
  if (!isWorthFolding(shape, {lhs, rhs}))
    return std::nullopt;

  SmallVector<int64_t> zeros(rank, 0), ones(rank, 1);
  Literal x = lhs.slice(zeros, shape, ones), y = rhs.slice(zeros, shape, ones);
  Literal result = Literal::allocate(resultType, shape);
  forEachRun({&x, &y, &result}, [&](auto runs, auto steps, int64_t length) {
    std::array<Wide, kMaxRun> xs, ys;
    loadRun(x.getElementType(), runs[0], steps[0], length, xs.data());
    loadRun(y.getElementType(), runs[1], steps[1], length, ys.data());
    for (int64_t i = 0; i < length; ++i)
      xs[i] = fn(xs[i], ys[i]);
    storeRun(resultType, runs[2], length, xs.data());
  });
  return result.broadcast(lhs.getShape(), llvm::to_vector(llvm::seq(rank)));
}

/// The functions that graphs apply to weights and sizes. The rest wait for the
/// run, where their one implementation is.
static double (*getFloatFunction(UnaryKind kind))(double) {
  switch (kind) {
  case UnaryKind::Neg:
    return [](double x) { return -x; };
  case UnaryKind::Abs:
    return std::fabs;
  case UnaryKind::Floor:
    return std::floor;
  case UnaryKind::Ceil:
    return std::ceil;
  case UnaryKind::RoundEven:
    return std::nearbyint;
  case UnaryKind::Sqrt:
    return std::sqrt;
  case UnaryKind::Rsqrt:
    return [](double x) { return 1 / std::sqrt(x); };
  case UnaryKind::Exp:
    return std::exp;
  case UnaryKind::Log:
    return std::log;
  case UnaryKind::Sin:
    return std::sin;
  case UnaryKind::Cos:
    return std::cos;
  case UnaryKind::Tanh:
    return std::tanh;
  default:
    return nullptr;
  }
}

Folded prim::evaluateUnary(UnaryKind kind, const Literal &input) {
  Type type = input.getElementType();
  if (type.isInteger())
    return map<uint64_t>(input, input, type, [&](uint64_t x, uint64_t) {
      if (kind == UnaryKind::Not)
        return type.isInteger(1) ? x ^ 1 : ~x;
      bool isNegative = !type.isUnsignedInteger() && int64_t(x) < 0;
      return kind == UnaryKind::Neg || isNegative ? -x : x;
    });
  auto *fn = getFloatFunction(kind);
  if (!isa<FloatType>(type) || !fn)
    return std::nullopt;
  return map<double>(input, input, type,
                     [&](double x, double) { return fn(x); });
}

static double apply(BinaryKind kind, Type, double x, double y) {
  switch (kind) {
  case BinaryKind::Add:
    return x + y;
  case BinaryKind::Sub:
    return x - y;
  case BinaryKind::Mul:
    return x * y;
  case BinaryKind::Div:
    return x / y;
  case BinaryKind::Rem:
    return std::fmod(x, y);
  case BinaryKind::Pow:
    return std::pow(x, y);
  case BinaryKind::Max:
    return x > y || std::isnan(x) ? x : y;
  case BinaryKind::Min:
    return x < y || std::isnan(x) ? x : y;
  case BinaryKind::Atan2:
    return std::atan2(x, y);
  default:
    llvm_unreachable("not a function of floats");
  }
}

template <std::integral Wide>
static Wide apply(BinaryKind kind, Type type, Wide x, Wide y) {
  // Unsigned arithmetic wraps.
  uint64_t ux = x, uy = y;
  bool isMinusOne = std::is_signed_v<Wide> && y == Wide(-1);
  Wide shift = std::clamp<Wide>(y, 0, type.getIntOrFloatBitWidth() - 1);
  switch (kind) {
  case BinaryKind::Add:
    return ux + uy;
  case BinaryKind::Sub:
    return ux - uy;
  case BinaryKind::Mul:
    return ux * uy;
  case BinaryKind::Div:
    return y == 0 ? 0 : (isMinusOne ? Wide(-ux) : x / y);
  case BinaryKind::Rem:
    return y == 0 || isMinusOne ? 0 : x % y;
  case BinaryKind::Pow: {
    uint64_t power = y >= 0;
    for (; y > 0; y >>= 1, ux *= ux)
      power *= y & 1 ? ux : 1;
    return power;
  }
  case BinaryKind::Max:
    return std::max(x, y);
  case BinaryKind::Min:
    return std::min(x, y);
  case BinaryKind::And:
    return x & y;
  case BinaryKind::Or:
    return x | y;
  case BinaryKind::Xor:
    return x ^ y;
  case BinaryKind::Shl:
    return ux << shift;
  case BinaryKind::Shr:
    return x >> shift;
  case BinaryKind::MulHi:
    return (ux * uy) >> 32;
  default:
    llvm_unreachable("not a function of integers");
  }
}

Folded prim::evaluateBinary(BinaryKind kind, const Literal &lhs,
                            const Literal &rhs) {
  Type type = lhs.getElementType();
  if (kind == BinaryKind::Complex)
    return std::nullopt;
  return withWideType(type, [&]<typename Wide>(Wide) {
    return map<Wide>(lhs, rhs, type,
                     [&](Wide x, Wide y) { return apply(kind, type, x, y); });
  });
}

Folded prim::evaluateCompare(Predicate predicate, const Literal &lhs,
                             const Literal &rhs) {
  Type type = lhs.getElementType();
  return withWideType(type, [&]<typename Wide>(Wide) {
    return map<Wide>(lhs, rhs, IntegerType::get(type.getContext(), 1),
                     [&](Wide x, Wide y) -> Wide {
                       return applyPredicate(predicate, x, y);
                     });
  });
}

Folded prim::evaluateConvert(const Literal &input, Type type) {
  if (!type.isIntOrFloat())
    return std::nullopt;
  // What a float out of range becomes is for the generated code to say.
  bool truncates = isa<FloatType>(input.getElementType()) && type.isInteger() &&
                   !type.isInteger(1);
  double limit = std::ldexp(1, type.getIntOrFloatBitWidth() - 1);
  double lowest = type.isUnsignedInteger() ? 0 : -limit;
  bool fits = true;
  Folded result =
      withWideType(input.getElementType(), [&]<typename Wide>(Wide) {
        return map<Wide>(input, input, type, [&](Wide x, Wide) {
          fits &= !truncates || (x >= lowest && x < lowest + 2 * limit);
          return fits ? x : 0;
        });
      });
  return fits ? result : std::nullopt;
}

Folded prim::evaluateReduce(Combiner combiner, const Literal &input,
                            ArrayRef<int64_t> axes) {
  SmallVector<int64_t> order, shape;
  for (auto [axis, size] : llvm::enumerate(input.getShape())) {
    if (llvm::is_contained(axes, axis))
      continue;
    order.push_back(axis);
    shape.push_back(size);
  }
  if (!isWorthFolding(input.getShape(), input) || !isWorthFolding(shape, input))
    return std::nullopt;
  llvm::append_range(order, axes);

  Type type = input.getElementType();
  BinaryKind kind = getBinaryKind(combiner);
  return withWideType(type, [&]<typename Wide>(Wide) {
    Literal result = Literal::allocate(type, shape);
    SmallVector<Wide> elements = loadAll<Wide>(input.transpose(order));
    SmallVector<Wide> totals(result.getNumElements(),
                             loadAll<Wide>(getIdentity(combiner, type))[0]);
    for (auto [index, element] : llvm::enumerate(elements)) {
      Wide &total = totals[index / (elements.size() / totals.size())];
      total = apply(kind, type, total, element);
    }
    storeRun(type, result.getMutableData(), totals.size(), totals.data());
    return result;
  });
}
