//===- Tables.h - Functions as tables with interpolation --------*- C++ -*-===//

#ifndef TFIMPORT_LIB_DIALECT_PRIM_INTEGER_TABLES_H
#define TFIMPORT_LIB_DIALECT_PRIM_INTEGER_TABLES_H

#include "Fixed.h"

namespace mlir::tfimp::prim {

/// A function of one real number, and what is asked of its table.
struct Curve {
  function_ref<SmallVector<double>(ArrayRef<double>)> evaluate;
  /// The arguments that the samples gave, and those that are provided for. A
  /// function that levels off is followed as far as `outer`.
  Interval seen, domain, outer;
  /// Results saturate at these.
  Interval limits;
  /// The largest error for an argument in `seen`.
  double tolerance;
};

/// A function that is linear between some of its values.
class Table {
public:
  /// Returns the smallest table with even steps that meets the tolerance.
  static std::optional<Table> fitEvenly(MLIRContext *context,
                                        const Curve &curve);
  /// Returns a table whose steps grow with the argument, which must not be
  /// negative. Its error is a share of the result. Unless it `isForced`, there
  /// is none if that is too large.
  static std::optional<Table> fitByOctaves(MLIRContext *context,
                                           const Curve &curve, bool isForced);

  /// The argument must have the encoding `input`.
  Fixed apply(NarrowBuilder &b, const Fixed &argument) const;

  Encoding input;

private:
  /// Stores `values` as integers of a magnitude up to `limit`.
  void setEntries(ArrayRef<double> values, int64_t limit);

  SmallVector<int64_t> entries;
  double scale = 1;
  /// The bits of an argument that lie between two entries, if the steps are
  /// even.
  std::optional<int> stepBits;
};

} // namespace mlir::tfimp::prim

#endif // TFIMPORT_LIB_DIALECT_PRIM_INTEGER_TABLES_H
