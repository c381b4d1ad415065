//===- Weights.cpp - Large constants, kept away from LLVM -----------------===//

#include "Weights.h"
#include "../WebAssembly/DataObject.h"
#include "CodeGen.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCSectionELF.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/Object/ELF.h"
#include "llvm/Target/TargetLoweringObjectFile.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir;
using namespace mlir::tfimp;
namespace elf = llvm::ELF;

/// Smaller constants stay with LLVM, which can fold loads from them.
static constexpr size_t kMinBlobBytes = 1024;

/// Returns the bytes of a constant, if its attribute holds them as they will
/// lie in memory.
static ArrayRef<char> getBytes(LLVM::GlobalOp global,
                               const DataLayout &layout) {
  ArrayRef<char> bytes;
  Attribute value = global.getValueOrNull();
  if (auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(value))
    bytes = resource.getData();
  else if (auto dense = dyn_cast_if_present<DenseIntOrFPElementsAttr>(value))
    bytes = dense.getRawData();
  else if (auto text = dyn_cast_if_present<StringAttr>(value))
    bytes = {text.data(), text.size()};
  // Splats and packed bools are shorter.
  if (bytes.empty() || bytes.size() != layout.getTypeSize(global.getType()))
    return {};
  return bytes;
}

Weights::Weights(ModuleOp module, const Platform &platform, std::string symbol,
                 uint64_t largeDataThreshold)
    : platform(platform), symbol(std::move(symbol)),
      largeDataThreshold(largeDataThreshold) {
  DataLayout layout(module);
  for (auto global : module.getOps<LLVM::GlobalOp>()) {
    ArrayRef<char> bytes = getBytes(global, layout);
    if (!global.getConstant() || bytes.size() < kMinBlobBytes)
      continue;
    alignment = std::max(alignment, global.getAlignment().value_or(1));
    size = llvm::alignTo(size, alignment);
    blobs.push_back({global.getSymName(), bytes, size});
    size += bytes.size();
    global.removeValueAttr();
    global.setLinkage(LLVM::Linkage::External);
  }
}

bool Weights::isLarge() const {
  return size >= largeDataThreshold && platform.largeSectionFlag != 0;
}

void Weights::redirectUses(llvm::Module &module) const {
  if (empty())
    return;
  auto *byte = llvm::Type::getInt8Ty(module.getContext());
  auto *index = llvm::Type::getInt64Ty(module.getContext());
  auto *base = new llvm::GlobalVariable(
      module, llvm::ArrayType::get(byte, size), /*isConstant=*/true,
      llvm::GlobalValue::ExternalLinkage, /*Initializer=*/nullptr);
  base->setVisibility(llvm::GlobalValue::HiddenVisibility);
  base->setAlignment(llvm::Align(alignment));
  if (isLarge())
    base->setCodeModel(llvm::CodeModel::Large);

  for (const Blob &blob : blobs) {
    llvm::GlobalVariable *global = module.getNamedGlobal(blob.global);
    global->replaceAllUsesWith(llvm::ConstantExpr::getInBoundsGetElementPtr(
        byte, base, llvm::ConstantInt::get(index, blob.offset)));
    global->eraseFromParent();
  }
  base->setName(symbol);
}

llvm::Error Weights::defineIn(llvm::Module &module) const {
  // Code reaches 2 GiB, and the rest of the program needs some of that.
  constexpr uint64_t kMaxMiB = 1900;
  if (size > kMaxMiB << 20)
    return llvm::createStringError(
        "the weights have " + Twine(llvm::divideCeil(size, 1 << 20)) +
        " MiB, but a model for " + platform.name + " holds at most " +
        Twine(kMaxMiB) + " MiB; make them smaller with --weights");
  if (empty())
    return llvm::Error::success();
  std::string bytes(size, '\0');
  for (const Blob &blob : blobs)
    llvm::copy(blob.bytes, bytes.begin() + blob.offset);
  module.getNamedGlobal(symbol)->setInitializer(
      llvm::ConstantDataArray::getString(module.getContext(), bytes,
                                         /*AddNull=*/false));
  return llvm::Error::success();
}

void Weights::emitBlankSection(llvm::MCStreamer &streamer) const {
  llvm::MCContext &context = streamer.getContext();
  llvm::MCSectionELF *section = context.getELFSection(
      isLarge() ? ".lrodata.weights" : ".rodata.weights", elf::SHT_NOBITS,
      elf::SHF_ALLOC | (isLarge() ? platform.largeSectionFlag : 0));
  streamer.switchSection(section);
  streamer.emitValueToAlignment(llvm::Align(alignment));

  llvm::MCSymbol *start = context.getOrCreateSymbol(symbol);
  for (llvm::MCSymbolAttr attribute :
       {llvm::MCSA_Global, llvm::MCSA_Hidden, llvm::MCSA_ELF_TypeObject})
    streamer.emitSymbolAttribute(start, attribute);
  streamer.emitELFSize(start, llvm::MCConstantExpr::create(size, context));
  streamer.emitLabel(start);
  streamer.emitZeros(size);
}

/// Has the blank section of `object` take its contents from `offset` in the
/// file.
template <typename ELFT>
static void placeContents(MutableArrayRef<char> object, uint64_t offset) {
  auto file = llvm::cantFail(
      llvm::object::ELFFile<ELFT>::create({object.data(), object.size()}));
  for (const auto &section : llvm::cantFail(file.sections())) {
    if (section.sh_type != elf::SHT_NOBITS || section.sh_size == 0)
      continue;
    auto &header = const_cast<typename ELFT::Shdr &>(section);
    header.sh_type = elf::SHT_PROGBITS;
    header.sh_offset = offset;
  }
}

void Weights::writeBytes(raw_ostream &os) const {
  uint64_t start = os.tell();
  for (const Blob &blob : blobs) {
    os.write_zeros(start + blob.offset - os.tell());
    os.write(blob.bytes.data(), blob.bytes.size());
  }
}

llvm::Error Weights::writeObject(llvm::raw_fd_ostream &file) const {
  llvm::Triple triple = platform.getTriple();
  if (triple.isOSBinFormatWasm()) {
    writeWasmDataObject(
        symbol, size, llvm::Align(alignment), [&] { writeBytes(file); }, file);
    return llvm::Error::success();
  }
  auto created = createTargetMachine({triple.str()});
  if (!created)
    return created.takeError();
  llvm::TargetMachine &target = **created;
  llvm::MCContext context(triple, target.getMCAsmInfo(),
                          target.getMCRegisterInfo(),
                          target.getMCSubtargetInfo());
  target.getObjFileLowering()->Initialize(context, target);
  context.setObjectFileInfo(target.getObjFileLowering());

  // The streamer would keep a copy of every byte that it is given, and is slow
  // even with zeros. So it writes an object without the weights, which follow.
  SmallVector<char, 0> object;
  llvm::raw_svector_ostream os(object);
  auto streamer = target.createMCStreamer(
      os, /*DwoOut=*/nullptr, llvm::CodeGenFileType::ObjectFile, context);
  if (!streamer)
    return streamer.takeError();
  (*streamer)->initSections(/*NoExecStack=*/true, *target.getMCSubtargetInfo());
  emitBlankSection(**streamer);
  (*streamer)->finish();

  uint64_t start = llvm::alignTo(object.size(), alignment);
  if (triple.isArch64Bit())
    placeContents<llvm::object::ELF64LE>(object, start);
  else
    placeContents<llvm::object::ELF32LE>(object, start);
  file.write(object.data(), object.size());
  file.write_zeros(start - file.tell());
  writeBytes(file);
  return llvm::Error::success();
}
