//===- OutputFile.cpp - Writes a file whole or not at all -----------------===//

#include "TFImport/Driver/OutputFile.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

using namespace tfimport;
namespace fs = llvm::sys::fs;

OutputFile::~OutputFile() {
  if (stream)
    llvm::consumeError(flush());
  if (temporary.empty())
    return;
  fs::remove(temporary);
  llvm::sys::DontRemoveFileOnSignal(temporary);
}

llvm::Error OutputFile::check(std::error_code error) const {
  if (!error)
    return llvm::Error::success();
  return llvm::createStringError(error, "cannot write '" + destination +
                                            "': " + error.message());
}

llvm::Error OutputFile::open() {
  bool isDirect = destination == "-" || (fs::exists(destination) &&
                                         !fs::is_regular_file(destination));
  if (!isDirect) {
    if (fs::real_path(destination, target))
      target = destination;
    // `fs::TempFile` would take a '%' in the folder's name as part of a
    // pattern.
    llvm::SmallString<32> name;
    fs::createUniquePath(".tfimp-%%%%%%%%%%%%", name, /*MakeAbsolute=*/false);
    temporary = llvm::sys::path::parent_path(target);
    llvm::sys::path::append(temporary, name);
    llvm::sys::RemoveFileOnSignal(temporary);
  }
  std::error_code error;
  stream.emplace(getPath(), error,
                 isDirect ? fs::CD_OpenExisting : fs::CD_CreateNew);
  return check(error);
}

llvm::Error OutputFile::flush() {
  stream->flush();
  std::error_code error = stream->error();
  stream->clear_error();
  return check(error);
}

llvm::Error OutputFile::commit() {
  if (llvm::Error error = flush())
    return error;
  return check(temporary.empty() ? std::error_code()
                                 : fs::rename(temporary, target));
}
