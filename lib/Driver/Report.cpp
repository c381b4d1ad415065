//===- Report.cpp - Tells people about a compiled model -------------------===//

#include "Report.h"

#include "TFImport/Dialect/Kernel/KernelOps.h"
#include "TFImport/Support/Annotations.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Unicode.h"

using namespace mlir;
using namespace mlir::tfimp;

std::string tfimp::toPrintable(StringRef name) {
  if (llvm::sys::unicode::columnWidthUTF8(name) >= 0)
    return name.str();
  std::string text;
  llvm::raw_string_ostream(text).write_escaped(name, /*UseHexEscapes=*/true);
  return text;
}

std::string tfimp::formatShape(ArrayRef<int64_t> shape, ArrayAttr names) {
  SmallVector<std::string> sizes;
  for (auto [axis, size] : llvm::enumerate(shape)) {
    StringRef name = names ? cast<StringAttr>(names[axis]).getValue() : "";
    sizes.push_back(size >= 0      ? std::to_string(size)
                    : name.empty() ? "?"
                                   : toPrintable(name));
  }
  return "[" + llvm::join(sizes, ", ") + "]";
}

std::string tfimp::formatBytes(uint64_t bytes) {
  if (bytes < 1024)
    return std::to_string(bytes) + " B";
  unsigned power = llvm::Log2_64(bytes) / 10;
  return llvm::formatv("{0:F1} {1}iB", std::ldexp(bytes, -10 * int(power)),
                       "KMGTPE"[power - 1]);
}

static ArrayRef<Attribute> getItems(Attribute list) {
  return list ? cast<ArrayAttr>(list).getValue() : ArrayRef<Attribute>();
}

static void printTensors(StringRef role, Attribute list, raw_ostream &os) {
  constexpr size_t maxListed = 8;
  ArrayRef<Attribute> tensors = getItems(list);
  for (Attribute item : tensors.take_front(maxListed)) {
    auto tensor = cast<DictionaryAttr>(item);
    os << role << ' ' << toPrintable(tensor.getAs<StringAttr>("name")) << ": "
       << tensor.getAs<StringAttr>("dtype").getValue() << ' '
       << formatShape(tensor.getAs<DenseI64ArrayAttr>("shape"),
                      tensor.getAs<ArrayAttr>("dims"))
       << '\n';
  }
  if (tensors.size() > maxListed)
    os << role << "s: " << tensors.size() - maxListed << " more\n";
}

std::string tfimp::summarizeInterface(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream os(text);
  SmallVector<Attribute> entries(getItems(module->getAttr(kEntriesAttr)));
  llvm::erase_if(entries, [](Attribute entry) {
    return cast<DictionaryAttr>(entry).contains("initializer");
  });
  std::string indent = entries.size() > 1 ? "    " : "  ";
  for (Attribute item : entries) {
    auto entry = cast<DictionaryAttr>(item);
    if (entries.size() > 1)
      os << "  signature " << toPrintable(entry.getAs<StringAttr>("name"))
         << ":\n";
    printTensors(indent + "input", entry.get("inputs"), os);
    printTensors(indent + "output", entry.get("outputs"), os);
    if (auto arena = entry.getAs<IntegerAttr>("arena"))
      os << indent
         << "arena: " << formatBytes(arena.getValue().getLimitedValue())
         << (entry.contains("grows") ? ", and buffers that each call sizes\n"
                                     : "\n");
  }
  if (auto scratch = module->getAttrOfType<IntegerAttr>(kScratchAttr))
    os << "  scratch: " << formatBytes(scratch.getValue().getLimitedValue())
       << " for each thread\n";
  printTensors("  variable", module->getAttr(kStateAttr), os);
  return text;
}
