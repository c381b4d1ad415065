//===- FileSystem.h - What checkpoints ask of a system ----------*- C++ -*-===//
//
// They are defined in lib/Runtime/Platforms. Paths are UTF-8. A function that
// fails returns false or null, with the reason in `errno`.
//
//===----------------------------------------------------------------------===//

#ifndef TFIMPORT_LIB_RUNTIME_CHECKPOINT_FILESYSTEM_H
#define TFIMPORT_LIB_RUNTIME_CHECKPOINT_FILESYSTEM_H

#include <cstdint>
#include <cstdio>

namespace tfimport::runtime::system {

/// Opens a file to read it, or creates it to write. No child process gets it.
FILE *openFile(const char *path, bool toWrite);
/// Returns the size, or -1.
int64_t getFileSize(FILE *file);
bool seek(FILE *file, int64_t offset);
/// Waits until what was written is on the disk.
bool flushToDisk(FILE *file);

enum class FileKind { Missing, Regular, Other };
FileKind getFileKind(const char *path);

bool removeFile(const char *path);
/// Gives a file a second name.
bool linkFile(const char *path, const char *newPath);
/// Renames a file durably, over any that has the new name. `folder` holds both.
bool replaceFile(const char *path, const char *newPath, const char *folder);

/// Calls `visit` with each name in a folder, for as long as it returns true.
void listFolder(const char *path, bool (*visit)(void *, const char *name),
                void *closure);

/// Waits until no other lock, in any process, has the same path. Returns -1 at
/// once if that file cannot be made.
intptr_t lockFile(const char *path);
/// Also removes the file, if it is empty.
void unlockFile(const char *path, intptr_t lock);

/// Whether `c` ends the name of a folder in a path.
bool isSeparator(char c);

} // namespace tfimport::runtime::system

#endif // TFIMPORT_LIB_RUNTIME_CHECKPOINT_FILESYSTEM_H
