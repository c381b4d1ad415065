//===- Report.cpp - Tells people about a compiled model -------------------===//

#include "Report.h"

#include "TFImport/Dialect/Host/HostAttrs.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"
#include "TFImport/Target/Target.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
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
    StringRef name =
        names && !names.empty() ? cast<StringAttr>(names[axis]).getValue() : "";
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

static void printTensors(StringRef role, ArrayRef<Attribute> tensors,
                         raw_ostream &os) {
  constexpr size_t maxListed = 8;
  for (Attribute item : tensors.take_front(maxListed)) {
    auto tensor = cast<host::TensorAttr>(item);
    os << role << ' ' << toPrintable(tensor.getName()) << ": "
       << tensor.getDtype() << ' '
       << formatShape(tensor.getShape(), tensor.getDims());
    if (FloatAttr scale = tensor.getScale())
      os << llvm::format(", scale %.9g, zero point %d",
                         scale.getValueAsDouble(), tensor.getZeroPoint());
    os << '\n';
  }
  if (tensors.size() > maxListed)
    os << role << "s: " << tensors.size() - maxListed << " more\n";
}

std::string tfimp::summarizeInterface(ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream os(text);
  auto entries = host::getList<host::EntryAttr>(module, host::kEntriesAttr);
  llvm::erase_if(entries, [](host::EntryAttr entry) {
    return entry.getInitializer() || entry.getDeriver();
  });
  std::string indent = entries.size() > 1 ? "    " : "  ";
  for (host::EntryAttr entry : entries) {
    if (entries.size() > 1)
      os << "  signature " << toPrintable(entry.getName()) << ":\n";
    printTensors(indent + "input", entry.getInputs().getValue(), os);
    printTensors(indent + "output", entry.getOutputs().getValue(), os);
    os << indent << "arena: " << formatBytes(entry.getArena())
       << (entry.getGrows() ? ", and buffers that each call sizes\n" : "\n");
  }
  if (auto scratch = module->getAttrOfType<IntegerAttr>(kScratchAttr))
    os << "  scratch: " << formatBytes(scratch.getValue().getLimitedValue())
       << " for each thread\n";
  SmallVector<Attribute> variables;
  for (auto variable :
       host::getList<host::VariableAttr>(module, host::kStateAttr))
    variables.push_back(variable.getTensor());
  printTensors("  variable", variables, os);
  return text;
}

std::string tfimp::summarizeFootprint(const Footprint &footprint) {
  return llvm::formatv("  flash: {0:N} bytes ({1:N} of code, {2:N} of weights "
                       "and other constants)\n"
                       "  RAM: {3:N} bytes, besides the inputs and outputs\n"
                       "  stack: at most {4:N} bytes\n",
                       footprint.code + footprint.constants, footprint.code,
                       footprint.constants, footprint.ram, footprint.stack);
}
