//===- BuiltinTable.h - What each of TFLite's ops becomes -------*- C++ -*-===//

#ifndef TFIMPORT_LIB_IMPORT_TFLITE_BUILTINTABLE_H
#define TFIMPORT_LIB_IMPORT_TFLITE_BUILTINTABLE_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringRef.h"

namespace mlir::tfimp {

struct Builtin {
  enum class Kind {
    /// It becomes the `tfl` op of its name.
    Own,
    /// It becomes `tensorFlowOp`, also if it is quantised: it only moves or
    /// orders elements.
    Moves,
    /// It becomes `tensorFlowOp`, unless it is quantised. Then it becomes the
    /// `tfl` op of its name, if there is one.
    Computes,
    /// It becomes two recurrent ops, of which one runs backwards.
    Bidirectional,
  };

  /// Returns null for an op that is not supported.
  static const Builtin *find(StringRef name);

  StringRef name;
  Kind kind = Kind::Own;
  StringRef tensorFlowOp;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_LIB_IMPORT_TFLITE_BUILTINTABLE_H
