//===- ELF.cpp - Links ELF objects and shared libraries -------------------===//

#include "ELF.h"

#include "TFImport/Support/RuntimeFunctions.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ObjCopy/ConfigManager.h"
#include "llvm/ObjCopy/ObjCopy.h"
#include "llvm/Object/Archive.h"

LLD_HAS_DRIVER(elf)

using namespace mlir;
using namespace mlir::tfimp;
using llvm::Error;
using tfimport::TemporaryFiles;

static std::string getEmulationFlag(const RuntimeChoice &runtime) {
  return ("-m" + runtime.platform.linkerEmulation).str();
}

Error tfimp::runELFLinker(const Arguments &flags, const Arguments &files,
                          StringRef output) {
  Arguments arguments = {"ld.lld", "--threads=1", "--fatal-warnings",
                         // A full disk would be a signal in a mapped file.
                         "--no-mmap-output-file", "-o", output.str()};
  llvm::append_range(arguments, flags);
  llvm::append_range(arguments, files);
  return runLLD({lld::Gnu, &lld::elf::link}, arguments);
}

static Error addCode(const RuntimeChoice &runtime, ArrayRef<ObjectCode> objects,
                     ArrayRef<std::string> usersFiles,
                     TemporaryFiles &temporaries, Arguments &files) {
  // The path of a library with no soname is where the model will look for it.
  for (StringRef given : usersFiles) {
    SmallString<128> path(given);
    if (std::error_code error = llvm::sys::fs::make_absolute(path))
      return llvm::createFileError(given, error);
    files.emplace_back(path);
  }
  SmallVector<StringRef> contents(objects);
  contents.append(getArchives(runtime));
  for (StringRef content : contents)
    if (Error error = temporaries.add(files, content))
      return error;
  return Error::success();
}

/// A relocatable link collects the unwind tables. Returns a script that keeps
/// those of the user's files, and those with which Regex.cpp catches what RE2
/// throws.
static std::string keepUnwindTables(ArrayRef<std::string> usersFiles) {
  std::string script = "SECTIONS { .eh_frame : { KEEP(*Regex.*.o(.eh_frame))";
  for (std::string pattern : usersFiles) {
    std::ranges::replace_if(pattern, std::not_fn(llvm::isAlnum), '?');
    // The star matches an archive's members.
    script += " KEEP(" + pattern + "*(.eh_frame))";
  }
  return script + " } }";
}

llvm::Expected<OwningObject>
tfimp::linkReachable(const RuntimeChoice &runtime, ArrayRef<ObjectCode> objects,
                     ArrayRef<std::string> roots, TemporaryFiles &temporaries,
                     ArrayRef<std::string> usersFiles) {
  Arguments files, linked;
  if (Error error = addCode(runtime, objects, usersFiles, temporaries, files))
    return error;
  std::string script =
      keepUnwindTables(ArrayRef(files).take_front(usersFiles.size()));
  if (Error error = temporaries.add(files, script))
    return error;
  if (Error error = temporaries.add(linked))
    return error;
  // Without their groups, the inline functions of one model cannot be dropped
  // in favour of another's, which are local.
  Arguments flags = {"-r", "--gc-sections", "--force-group-allocation",
                     getEmulationFlag(runtime)};
  for (const std::string &root : roots)
    flags.push_back("--undefined=" + root);
  if (Error error = runELFLinker(flags, files, linked.front()))
    return error;
  return llvm::object::ObjectFile::createObjectFile(linked.front());
}

SmallVector<StringRef> tfimp::listUndefined(const OwningObject &object) {
  using llvm::object::SymbolRef;
  SmallVector<StringRef> names;
  for (SymbolRef symbol : object.getBinary()->symbols()) {
    uint32_t flags = llvm::cantFail(symbol.getFlags());
    StringRef name = llvm::cantFail(symbol.getName());
    if ((flags & SymbolRef::SF_Undefined) && !(flags & SymbolRef::SF_Weak) &&
        !name.empty() && name != "_GLOBAL_OFFSET_TABLE_")
      names.push_back(name.split('@').first);
  }
  return names;
}

static bool defines(const OwningObject &object, StringRef name) {
  return !llvm::is_contained(listUndefined(object), name) &&
         llvm::any_of(object.getBinary()->symbols(), [&](auto &symbol) {
           return llvm::cantFail(symbol.getName()) == name;
         });
}

static bool isInArchives(const RuntimeChoice &runtime, StringRef symbol) {
  return llvm::any_of(getArchives(runtime), [&](StringRef contents) {
    auto archive = llvm::cantFail(
        llvm::object::Archive::create({contents, "the runtime"}));
    return llvm::cantFail(archive->findSym(symbol)).has_value();
  });
}

Error tfimp::checkELFOffers(const RuntimeChoice &runtime,
                            const SystemLibraries &, StringRef function) {
  const Platform &platform = runtime.platform;
  // Only ops call libraries, and this machine's runtime has them all.
  if (platform.isHost() ||
      (!lookUpRuntimeFunction(function) && isInArchives(runtime, function)))
    return Error::success();
  TemporaryFiles temporaries;
  auto object = linkReachable({platform, /*noHeap=*/false}, {}, function.str(),
                              temporaries);
  if (!object)
    return object.takeError();
  // The libraries that ops call are in C++, but for nanopb.
  auto isOfALibrary = [](StringRef name) {
    return name.starts_with("_Z") || name.starts_with("pb_");
  };
  if (defines(*object, function) &&
      llvm::none_of(listUndefined(*object), isOfALibrary))
    return Error::success();
  return llvm::createStringError(
      "this op needs a library that TFImport does not carry for " +
      platform.name +
      (platform.family == Family::Linux
           ? "; run scripts/install-deps, and build TFImport again"
           : "; compile for Linux, or do its work in your program and feed the "
             "result with --input"));
}

namespace {

class Linker {
public:
  explicit Linker(const LinkInputs &inputs) : inputs(inputs) {}

  Error linkSharedLibrary(StringRef path);
  Error linkObject(StringRef path);

private:
  /// Adds one object with the code and the runtime, in which only the exports
  /// are global, so that one program can link several models.
  Error addLinkedCode(Arguments &files);
  /// Adds libraries with the names of the system's, and next to no symbols.
  Error addLibraryStubs(Arguments &files);
  Error checkResolved(const OwningObject &object) const;

  const LinkInputs &inputs;
  TemporaryFiles temporaries;
};

} // namespace

Error Linker::addLibraryStubs(Arguments &files) {
  for (const SystemLibrary *library : inputs.libraries.getParts()) {
    Arguments flags = {"-shared", std::string("--soname=") + library->soname,
                       getEmulationFlag(inputs.runtime)};
    std::string script, versions;
    for (StringRef name : library->versionedSymbols) {
      script += (name + " = 0;\n").str();
      versions += (name + "; ").str();
    }
    if (!versions.empty())
      script +=
          ("VERSION { " + library->version + " { " + versions + "}; }").str();
    Arguments sources;
    if (Error error = temporaries.add(sources, script))
      return error;
    if (Error error = temporaries.add(files))
      return error;
    if (Error error = runELFLinker(flags, sources, files.back()))
      return error;
  }
  return Error::success();
}

Error Linker::linkSharedLibrary(StringRef path) {
  if (!inputs.customFunctions.empty() && inputs.linkedFiles.empty())
    return llvm::createStringError(
        "the custom ops call " + llvm::join(inputs.customFunctions, ", ") +
        "; give the object that defines that with --link");
  Arguments flags = {"-shared",
                     "--gc-sections",
                     "--exclude-libs=ALL",
                     "-Bsymbolic",
                     "--eh-frame-hdr",
                     "-znow",
                     "--defsym=tfimp_get_model=" + inputs.exports.front()};
  Arguments files(inputs.weightObjects.begin(), inputs.weightObjects.end());
  if (Error error = addCode(inputs.runtime, inputs.objects, inputs.linkedFiles,
                            temporaries, files))
    return error;
  const Platform &platform = inputs.runtime.platform;
  // The user's own code may need anything of this machine's C library.
  if (platform.isHost() && !inputs.linkedFiles.empty()) {
    auto libraries = inputs.libraries.findFiles();
    if (!libraries)
      return libraries.takeError();
    llvm::append_range(files, *libraries);
    flags.insert(flags.end(), {"--no-undefined", "--as-needed"});
    return runELFLinker(flags, files, path);
  }

  // Android's pages may have 16 KiB on any processor.
  if (platform.family == Family::Android)
    flags.push_back("-zmax-page-size=16384");
  if (Error error = addLibraryStubs(files))
    return error;
  if (Error error = runELFLinker(flags, files, path))
    return error;
  if (!llvm::sys::fs::is_regular_file(path))
    return Error::success();
  auto library = llvm::object::ObjectFile::createObjectFile(path);
  return library ? checkResolved(*library) : library.takeError();
}

/// The link has left undefined symbols to the user's, or to the loader.
Error Linker::checkResolved(const OwningObject &object) const {
  // The user's own code may need anything.
  if (!inputs.customFunctions.empty() || !inputs.linkedFiles.empty())
    return Error::success();
  SmallVector<StringRef> missing = listUndefined(object);
  llvm::erase_if(missing, [&](StringRef name) {
    return name == inputs.weightsSymbol || inputs.libraries.defines(name);
  });
  if (missing.empty())
    return Error::success();
  return llvm::createStringError("cannot link the model: undefined symbol: " +
                                 llvm::join(missing, ", "));
}

Error Linker::addLinkedCode(Arguments &files) {
  using namespace llvm::objcopy;
  auto object = linkReachable(inputs.runtime, inputs.objects, inputs.exports,
                              temporaries, inputs.linkedFiles);
  if (!object)
    return object.takeError();
  if (Error error = checkResolved(*object))
    return error;

  ConfigManager config;
  for (const std::string &name : inputs.exports)
    llvm::cantFail(
        config.Common.SymbolsToKeepGlobal.addMatcher(NameOrPattern::create(
            name, MatchStyle::Literal, [](Error error) { return error; })));
  ObjectCode localized;
  llvm::raw_svector_ostream os(localized);
  if (Error error = executeObjcopyOnBinary(config, *object->getBinary(), os))
    return error;
  return temporaries.add(files, localized);
}

Error Linker::linkObject(StringRef path) {
  // The weights join last, to be copied as seldom as can be.
  Arguments parts;
  if (Error error = addLinkedCode(parts))
    return error;
  llvm::append_range(parts, inputs.weightObjects);
  return runELFLinker({"-r"}, parts, path);
}

Error tfimp::linkELF(const LinkInputs &inputs, BinaryKind kind,
                     StringRef path) {
  Linker linker(inputs);
  return kind == BinaryKind::Object ? linker.linkObject(path)
                                    : linker.linkSharedLibrary(path);
}
