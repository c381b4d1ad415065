//===- Samples.h - Inputs that a model is run on while compiling -*- C++
//-*-===//

#ifndef TFIMPORT_CALIBRATION_SAMPLES_H
#define TFIMPORT_CALIBRATION_SAMPLES_H

#include "TFImport/Runner/Array.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tfimp {

using tfimport::runner::Array;

/// What one file gives to one entry point.
struct Feed {
  struct Input {
    const Array *array;
    /// What the model takes in one call.
    tfimport::DataType type;
    std::vector<int64_t> shape;
    /// How far a call moves along the array's first axis; 0 if it has none.
    int64_t step;
  };

  /// The path is empty if the inputs were made up.
  std::string path, entry;
  std::vector<Input> inputs;
  int64_t batchCount = 1;
};

/// The inputs of one call.
struct Batch {
  std::vector<Array> read() const;
  /// Returns "sample 3 of 'a.npz'", or the like.
  std::string describe() const;

  const Feed *feed;
  int64_t index;
};

/// The contents of `.npz` files, with an array for each input.
class Samples {
public:
  static FailureOr<Samples> read(ArrayRef<std::string> paths,
                                 MLIRContext *context);
  Samples(Samples &&) = default;
  Samples &operator=(Samples &&) = default;

  /// Has each file feed the entry points of `module` that it fits. Fails if it
  /// fits none, or has an array that they do not take.
  LogicalResult bind(ModuleOp module);

  /// Returns the batches in order. With a `limit`, returns about that many,
  /// from all over each file.
  std::vector<Batch> listBatches(std::optional<int64_t> limit = {}) const;

  /// Tells whether any file feeds the entry point `name`.
  bool feedsEntry(StringRef name) const;

  /// Returns a hash of the files' contents.
  StringRef getDigest() const { return digest; }

  struct File {
    std::string path;
    std::vector<std::pair<std::string, Array>> arrays;
  };

private:
  Samples() = default;

  std::vector<File> files;
  std::vector<Feed> feeds;
  std::string digest;
};

} // namespace mlir::tfimp

#endif // TFIMPORT_CALIBRATION_SAMPLES_H
