//===- Cache.cpp - Keeps compiled models on disk --------------------------===//
//
// An entry holds each product after its size and its checksum.
//
//===----------------------------------------------------------------------===//

#include "Cache.h"

#include "TFImport/Driver/OutputFile.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"
#include "llvm/TargetParser/Host.h"

#include <link.h>

using namespace mlir;
using namespace mlir::tfimp;
namespace fs = llvm::sys::fs;

static constexpr uint64_t kMaxCacheBytes = uint64_t(4) << 30;
static constexpr std::chrono::days kMaxIdleTime(30);

namespace {
class KeyStream : public llvm::raw_ostream {
public:
  KeyStream() : raw_ostream(/*unbuffered=*/true) {}

  /// The size keeps one field from running into the next.
  void addField(StringRef bytes) { *this << bytes.size() << ':' << bytes; }
  std::string finish() { return llvm::toHex(hash.final(), /*LowerCase=*/true); }

private:
  void write_impl(const char *data, size_t size) override {
    hash.update(StringRef(data, size));
    position += size;
  }
  uint64_t current_pos() const override { return position; }

  llvm::BLAKE3 hash;
  uint64_t position = 0;
};
} // namespace

/// Adds the notes of the compiler and of each library that it has loaded. They
/// hold the build IDs, which linkers derive from the contents.
static void addBuildIDs(KeyStream &key) {
  auto addNotes = [](dl_phdr_info *object, size_t, void *stream) {
    for (const auto &segment : ArrayRef(object->dlpi_phdr, object->dlpi_phnum))
      if (segment.p_type == PT_NOTE)
        static_cast<KeyStream *>(stream)->addField(
            {reinterpret_cast<const char *>(object->dlpi_addr +
                                            segment.p_vaddr),
             segment.p_memsz});
    return 0;
  };
  dl_iterate_phdr(addNotes, &key);
}

static void addHost(KeyStream &key) {
  key.addField(llvm::sys::getHostCPUName());
  SmallVector<std::string> features;
  for (const auto &[name, isPresent] : llvm::sys::getHostCPUFeatures())
    if (isPresent)
      features.push_back(name.str());
  llvm::sort(features);
  key.addField(llvm::join(features, ","));
}

/// Returns null unless the file holds all that it gives to a link. A thin
/// archive and a linker script only name other files.
static std::unique_ptr<llvm::MemoryBuffer> readLinkedFile(StringRef path) {
  if (!fs::is_regular_file(path))
    return nullptr;
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return nullptr;
  StringRef bytes = (*file)->getBuffer();
  if (!bytes.starts_with("\177ELF") && !bytes.starts_with("!<arch>\n"))
    return nullptr;
  return std::move(*file);
}

static void addLinkedFile(KeyStream &key, StringRef path) {
  std::unique_ptr<llvm::MemoryBuffer> contents = readLinkedFile(path);
  if (!contents)
    return;
  key.addField(contents->getBuffer());
  // A model may record where a shared library is.
  SmallString<128> absolute(path);
  if (llvm::identify_magic(contents->getBuffer()) ==
          llvm::file_magic::elf_shared_object &&
      !fs::make_absolute(absolute))
    key.addField(absolute);
}

bool CacheEntry::canHold(const CompileOptions &options) {
  // These do more than make the files.
  if (options.tuning.seconds || options.codegen.reportHostNodes)
    return false;
  return llvm::all_of(options.target.linkedFiles, [](StringRef linked) {
    return readLinkedFile(linked) != nullptr;
  });
}

CacheEntry::CacheEntry(ModuleOp module, StringRef samplesDigest,
                       const CompileOptions &options, BinaryKind kind)
    : folder(options.cache.folder), path(folder) {
  KeyStream key;
  addBuildIDs(key);
  addHost(key);
  key.addField(std::to_string(int(kind)));
  key.addField(options.target.name);
  key.addField(samplesDigest);
  for (StringRef word : options.cache.flags)
    key.addField(word);
  for (StringRef linked : options.target.linkedFiles)
    addLinkedFile(key, linked);
  if (!options.codegen.schedules.empty())
    if (auto schedules =
            llvm::MemoryBuffer::getFile(options.codegen.schedules.getValue()))
      key.addField((*schedules)->getBuffer());
  // It fails only when asked for an older version.
  (void)writeBytecodeToFile(module, key);
  // `pruneCache` touches no file without this prefix.
  llvm::sys::path::append(path, "llvmcache-" + key.finish());
}

std::optional<Products> CacheEntry::read() {
  auto opened = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
  if (!opened)
    return std::nullopt;
  file = std::move(*opened);
  llvm::DataExtractor data(file->getBuffer(), /*IsLittleEndian=*/true,
                           /*AddressSize=*/0);
  Products products;
  uint64_t position = 0;
  for (StringRef *part :
       {&products.binary, &products.header, &products.summary}) {
    uint64_t size = data.getU64(&position);
    uint64_t checksum = data.getU64(&position);
    *part = data.getBytes(&position, size);
    if (llvm::xxh3_64bits(*part) != checksum)
      return std::nullopt;
  }
  return products;
}

llvm::Error CacheEntry::write(const Products &products) const {
  // The entries are code that the user will load.
  if (std::error_code error = fs::create_directories(
          folder, /*IgnoreExisting=*/true, fs::owner_all))
    return llvm::createStringError(error, "cannot create '" + folder +
                                              "': " + error.message());
  llvm::pruneCache(
      folder, {.Expiration = kMaxIdleTime, .MaxSizeBytes = kMaxCacheBytes});
  tfimport::OutputFile entry(path);
  if (llvm::Error error = entry.open())
    return error;
  llvm::support::endian::Writer writer(entry.getStream(),
                                       llvm::endianness::little);
  for (StringRef part : {products.binary, products.header, products.summary}) {
    writer.write<uint64_t>({part.size(), llvm::xxh3_64bits(part)});
    entry.getStream() << part;
  }
  return entry.commit();
}
