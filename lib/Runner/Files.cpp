//===- Files.cpp - Reads files and loads models ---------------------------===//

#include "Files.h"

#include <cerrno>
#include <dlfcn.h>
#include <elf.h>
#include <filesystem>
#include <memory>
#include <random>

using namespace tfimport;
using namespace tfimport::runner;
namespace fs = std::filesystem;

using File = std::unique_ptr<FILE, int (*)(FILE *)>;

static File openFile(const std::string &path, const char *mode) {
  return {fopen(path.c_str(), mode), fclose};
}

Failure runner::readFile(const std::string &path, std::string &contents) {
  File file = openFile(path, "rb");
  if (!file)
    return strerror(errno);
  char block[1 << 16];
  while (size_t size = fread(block, 1, sizeof block, file.get()))
    contents.append(block, size);
  return ferror(file.get()) ? Failure(strerror(errno)) : std::nullopt;
}

static Failure writeFile(const std::string &path, const char *mode,
                         std::string_view header, const Array &array) {
  File file = openFile(path, mode);
  if (!file)
    return strerror(errno);
  fwrite(header.data(), 1, header.size(), file.get());
  if (!array.bytes.empty())
    fwrite(array.bytes.data(), 1, array.bytes.size(), file.get());
  if (ferror(file.get()) || fclose(file.release()) != 0)
    return strerror(errno);
  return {};
}

Failure runner::checkFitsNpy(const Array &array) {
  for (size_t i = 0; i < array.strings.size(); ++i)
    if (array.strings[i].ends_with('\0'))
      return "string " + std::to_string(i) +
             " ends in a NUL byte, which a .npy file would take for padding; "
             "write a single string with --output NAME=@FILE, or print them "
             "with --output NAME";
  return {};
}

/// Writes `header`, and then the bytes of `array`.
static Failure replaceFile(const std::string &path, std::string_view header,
                           const Array &array) {
  std::error_code error;
  if (fs::exists(path, error) && !fs::is_regular_file(path, error))
    return writeFile(path, "wb", header, array);

  // A failure leaves the earlier file whole.
  fs::path target = fs::weakly_canonical(path, error);
  if (error)
    return error.message();
  fs::path temporary = target;
  temporary.replace_filename(".tfimp-" +
                             std::to_string(std::random_device()()));
  Failure failure = writeFile(temporary, "wbx", header, array);
  if (!failure && rename(temporary.c_str(), target.c_str()) != 0)
    failure = strerror(errno);
  if (failure)
    fs::remove(temporary, error);
  return failure;
}

Failure runner::writeNpy(const std::string &path, Array array) {
  if (array.type == DataType::BFloat16)
    widenFromBFloat16(array);
  std::string header = prepareNpy(array);
  return replaceFile(path, header, array);
}

Failure runner::writeBytes(const std::string &path, std::string_view bytes) {
  return replaceFile(path, bytes, {});
}

/// The loader would die of a signal on a truncated library.
static Failure checkSharedLibrary(const std::string &path) {
  File file = openFile(path, "rb");
  if (!file)
    return strerror(errno);
  Elf64_Ehdr header;
  if (fread(&header, sizeof header, 1, file.get()) != 1 ||
      memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_DYN)
    return "it is not a shared library; make one with "
           "`tfimp-compile MODEL -o model.so`";
  fseek(file.get(), 0, SEEK_END);
  if (ftell(file.get()) < header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr))
    return "it is truncated";
  return {};
}

Failure runner::loadModel(const std::string &path, const tfimp_model *&model) {
  if (Failure failure = checkSharedLibrary(path))
    return failure;
  // A name with no slash would be looked for among the system's libraries.
  std::string located = path.find('/') == path.npos ? "./" + path : path;
  void *library = dlopen(located.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return dlerror();
  void *accessor = dlsym(library, "tfimp_get_model");
  if (!accessor)
    return "it was not made by tfimp-compile";
  model = reinterpret_cast<const tfimp_model *(*)()>(accessor)();
  return {};
}
