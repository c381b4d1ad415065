//===- DataObject.cpp - A WebAssembly object of constant data -------------===//
//
// LLVM's writer would hold two more copies of the weights. The format is that
// of "Linking.md" in WebAssembly's tool conventions.
//
//===----------------------------------------------------------------------===//

#include "DataObject.h"

#include "llvm/BinaryFormat/Wasm.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/LEB128.h"

using namespace mlir;
using namespace llvm::wasm;

static std::string number(uint64_t value) {
  std::string bytes;
  llvm::raw_string_ostream os(bytes);
  llvm::encodeULEB128(value, os);
  return bytes;
}

/// A name, or the contents of a section, come after their size.
static std::string sized(const std::string &bytes) {
  return number(bytes.size()) + bytes;
}

void tfimp::writeWasmDataObject(StringRef symbol, uint64_t size,
                                llvm::Align alignment,
                                function_ref<void()> writeData,
                                raw_ostream &os) {
  os.write(WasmMagic, sizeof WasmMagic);
  llvm::support::endian::write(os, WasmVersion, llvm::endianness::little);

  // One segment, with no flags, at the address 0.
  std::string one = number(1), zero = number(0);
  std::string start = one + zero + number(WASM_OPCODE_I32_CONST) + zero +
                      number(WASM_OPCODE_END) + number(size);
  os << number(WASM_SEC_DATA) << number(start.size() + size) << start;
  writeData();

  // The symbol covers that segment from its start.
  std::string symbols = one + number(WASM_SYMBOL_TYPE_DATA) +
                        number(WASM_SYMBOL_VISIBILITY_HIDDEN) +
                        sized(symbol.str()) + zero + zero + number(size);
  std::string segments =
      one + sized(".rodata.weights") + number(Log2(alignment)) + zero;
  os << number(WASM_SEC_CUSTOM)
     << sized(sized("linking") + number(WasmMetadataVersion) +
              number(WASM_SYMBOL_TABLE) + sized(symbols) +
              number(WASM_SEGMENT_INFO) + sized(segments));
}
