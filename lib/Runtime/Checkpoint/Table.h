//===- Table.h - Uncompressed LevelDB tables --------------------*- C++ -*-===//
//
// The index of a V2 checkpoint is such a table, as is a file of a V1
// checkpoint.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNTIME_CHECKPOINT_TABLE_H
#define TFIMPORT_LIB_RUNTIME_CHECKPOINT_TABLE_H

#include "Files.h"
#include "Pool.h"
#include "Wire.h"

namespace tfimport::runtime {

struct Row {
  std::string_view key, value;
};

/// Adds the rows of `table` to `rows`, with their keys in `pool`. Returns false
/// if the table is malformed, or with an error if memory is short.
bool readTable(std::string_view table, Array<Row> &rows, Pool &pool,
               Error &error);

/// Writes `rows`, which are sorted by key, and finishes the file.
bool writeTable(std::span<const Row> rows, PendingFile &file, Error &error);

} // namespace tfimport::runtime

#endif // TFIMPORT_LIB_RUNTIME_CHECKPOINT_TABLE_H
