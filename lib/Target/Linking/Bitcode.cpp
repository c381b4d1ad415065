//===- Bitcode.cpp - Joins the runtime to a model as bitcode --------------===//

#include "Bitcode.h"
#include "ELF.h"

#include "TFImport/Target/Machine/LLVMPasses.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/IRObjectFile.h"

using namespace mlir;
using namespace mlir::tfimp;
using llvm::Error;

/// Returns, for each symbol of the runtime, the object that defines it.
static llvm::StringMap<StringRef> indexRuntime(const RuntimeChoice &runtime) {
  llvm::StringMap<StringRef> members;
  for (StringRef contents : getArchives(runtime)) {
    auto archive = llvm::cantFail(
        llvm::object::Archive::create({contents, "the runtime"}));
    for (const auto &symbol : archive->symbols())
      members.try_emplace(
          symbol.getName(),
          llvm::cantFail(llvm::cantFail(symbol.getMember()).getBuffer()));
  }
  return members;
}

static Error linkMember(llvm::Linker &linker, const llvm::Module &model,
                        StringRef object) {
  // A member of an archive may lie at any address.
  auto aligned = llvm::MemoryBuffer::getMemBufferCopy(object, "the runtime");
  auto bitcode = llvm::object::IRObjectFile::findBitcodeInMemBuffer(*aligned);
  if (!bitcode)
    return bitcode.takeError();
  auto member = llvm::parseBitcodeFile(*bitcode, model.getContext());
  if (!member)
    return member.takeError();
  (*member)->setTargetTriple(model.getTargetTriple());
  (*member)->setDataLayout(model.getDataLayout());
  if (linker.linkInModule(std::move(*member)))
    return llvm::createStringError("cannot join the runtime to the model");
  return Error::success();
}

/// Takes the members that define what is missing, as a linker would.
static Error linkRuntime(llvm::Module &model, const RuntimeChoice &runtime,
                         ArrayRef<StringLiteral> roots) {
  llvm::StringMap<StringRef> members = indexRuntime(runtime);
  llvm::Linker linker(model);
  DenseSet<const char *> taken;
  while (true) {
    SmallVector<StringRef> wanted;
    auto want = [&](StringRef name) {
      StringRef member = members.lookup(name);
      if (!member.empty() && taken.insert(member.data()).second)
        wanted.push_back(member);
    };
    llvm::for_each(roots, want);
    for (llvm::GlobalValue &value : model.global_values())
      if (value.isDeclarationForLinker())
        want(value.getName());
    if (wanted.empty())
      return Error::success();
    for (StringRef member : wanted)
      if (Error error = linkMember(linker, model, member))
        return error;
  }
}

static void keepGlobal(llvm::Module &module, ArrayRef<std::string> exports) {
  for (llvm::GlobalValue &value : module.global_values()) {
    if (auto *object = dyn_cast<llvm::GlobalObject>(&value))
      object->setComdat(nullptr);
    if (!value.isDeclarationForLinker() && !value.hasLocalLinkage() &&
        !value.hasAppendingLinkage() &&
        !llvm::is_contained(exports, value.getName()))
      value.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  module.getComdatSymbolTable().clear();
}

llvm::Expected<SmallVector<ObjectCode>>
tfimp::compileWithRuntime(llvm::Module &model, Machine machine,
                          const RuntimeChoice &runtime,
                          ArrayRef<std::string> exports) {
  const Retargeting &retargeting = *findRetargeting(runtime);
  llvm::Triple triple = retargeting.getTriple(llvm::Triple(machine.triple));
  machine.triple = triple.str();
  model.setTargetTriple(triple);
  // The model's own functions must not stand in for the runtime's.
  keepGlobal(model, exports);
  return generateOneObject(model, machine, [&]() -> Error {
    if (Error error = linkRuntime(model, runtime, retargeting.roots))
      return error;
    keepGlobal(model, exports);
    retargeting.adapt(model);
    runPasses(model, "globaldce");
    return Error::success();
  });
}

llvm::Expected<SmallVector<std::string>>
tfimp::listImports(const LinkInputs &inputs) {
  auto file = llvm::object::ObjectFile::createObjectFile(
      {inputs.objects.front(), "the model"});
  if (!file)
    return file.takeError();
  OwningObject object(std::move(*file), nullptr);
  SmallVector<std::string> imports, missing;
  for (StringRef name : listUndefined(object)) {
    if (object.getBinary()->isMachO())
      name.consume_front("_");
    if (!llvm::is_contained(inputs.customFunctions, name))
      (inputs.libraries.defines(name) ? imports : missing).emplace_back(name);
  }
  if (missing.empty())
    return imports;
  return llvm::createStringError("cannot link the model: undefined symbol: " +
                                 llvm::join(missing, ", "));
}

Error tfimp::writeFile(StringRef path, StringRef contents) {
  std::error_code error;
  llvm::raw_fd_ostream os(path, error);
  if (!error) {
    os << contents;
    os.flush();
    error = os.error();
    os.clear_error();
  }
  return error ? llvm::createFileError(path, error) : Error::success();
}

Error tfimp::writeJoinedObject(const LinkInputs &inputs, BinaryKind,
                               StringRef path) {
  if (!inputs.linkedFiles.empty())
    return llvm::createStringError(
        "--link does not work for " + inputs.runtime.platform.name +
        "; give those files to your own linker, with the model's object");
  if (auto imports = listImports(inputs); !imports)
    return imports.takeError();
  return writeFile(path, inputs.objects.front());
}
