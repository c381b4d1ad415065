//===- Models.cpp - Fuzzes what tfimp-compile reads -----------------------===//

#include "Targets.h"

#include "Formats/Protobuf/Protobuf.h"
#include "Import/Graph/Attributes.h"
#include "Import/Importer.h"
#include "Import/StableHLO/Artifact.h"
#include "TFImport/Conversion/TFImpToPrim/Passes.h"
#include "TFImport/Dialect/TFImp/DataTypes.h"
#include "TFImport/Dialect/TFImp/TFImpDialect.h"
#include "TFImport/Dialect/TFImp/Transforms/Passes.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/FileSystem.h"

#include <leveldb/env.h>
#include <leveldb/table_builder.h>
#include <map>

using namespace mlir;
using namespace tfimport;

/// A context keeps what it is given, so it is replaced now and then.
static MLIRContext *getContext() {
  constexpr int kUsesPerContext = 200;
  static std::unique_ptr<MLIRContext> context;
  static int uses = 0;
  if (uses++ % kUsesPerContext == 0) {
    DialectRegistry registry;
    tfimp::registerShapeInferenceModels(registry);
    context = std::make_unique<MLIRContext>(registry,
                                            MLIRContext::Threading::DISABLED);
    context->loadDialect<tfimp::TFImpDialect>();
    context->getDiagEngine().registerHandler([](Diagnostic &) {});
  }
  return context.get();
}

/// Writes to the working folder, and returns the path.
static std::string writeFile(StringRef name, StringRef contents) {
  std::error_code error;
  llvm::raw_fd_ostream(name, error) << contents;
  return name.str();
}

/// Any model that is one file: binary or text, of any of the formats.
static void fuzzGraph(std::string_view input) {
  if (auto model = llvm::expectedToOptional(loadModel({input, "./model"}, {})))
    (void)tfimp::importModel(*model, {}, getContext());
}

/// A StableHLO module, in a node that gives it the inputs that it takes.
static void fuzzStableHLO(std::string_view input) {
  auto artifact =
      llvm::expectedToOptional(tfimp::stablehlo::Artifact::read(input));
  Operation *main = artifact ? (*artifact)->findFunction("main") : nullptr;
  if (!main)
    return;
  auto getCode = [](Type type) {
    return Attr{TypeCode::of(tfimp::getDataType(getElementTypeOrSelf(type))
                                 .value_or(DataType::Float32))};
  };
  Model model;
  Node call = {.name = "call", .op = "XlaCallModule"};
  for (Type type : main->getRegion(0).getArgumentTypes()) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    Node &feed = model.graph.nodes.emplace_back(Node{
        .name = "x" + std::to_string(call.inputs.size()), .op = "Placeholder"});
    feed.attrs.set("dtype", getCode(type));
    feed.attrs.set("shape", {tensor ? tfimp::exportShape(tensor) : Shape()});
    call.inputs.push_back(feed.name);
  }
  AttrList results;
  if (Block &body = main->getRegion(0).front(); !body.empty())
    llvm::append_range(results,
                       llvm::map_range(body.back().getOperandTypes(), getCode));
  call.attrs.set("Tout", {results});
  call.attrs.set("Tin", {AttrList()});
  call.attrs.set("version", {int64_t(9)});
  call.attrs.set("module", {std::string(input)});
  model.graph.nodes.push_back(call);

  // Its shapes are checked only as it is expanded.
  MLIRContext *context = getContext();
  if (OwningOpRef<ModuleOp> module = tfimp::importModel(model, {}, context)) {
    PassManager passes(context);
    passes.addPass(tfimp::createInlinePass());
    passes.addPass(tfimp::createTFImpToPrimPass());
    (void)passes.run(*module);
  }
}

/// A `model.json`, a NUL, and its one shard.
static void fuzzTFJS(std::string_view input) {
  auto [manifest, shard] = StringRef(input).split('\0');
  writeFile("shard.bin", shard);
  fuzzGraph(manifest);
}

/// A TFLite model. Its identifier is put back, so that no mutation is spent on
/// the other formats.
static void fuzzTFLite(std::string_view input) {
  constexpr size_t kStart = 4;
  constexpr std::string_view kIdentifier = "TFL3";
  if (input.size() >= kStart + kIdentifier.size())
    fuzzGraph(
        std::string(input).replace(kStart, kIdentifier.size(), kIdentifier));
}

/// A `TensorProto`.
static void fuzzTensor(std::string_view input) {
  proto::Tensor message;
  if (!message.ParseFromArray(input.data(), input.size()))
    return;
  Tensor tensor = convert(message);
  // A tensor within the limit is valid, but slow to fill.
  constexpr uint64_t kSlowBytes = 1 << 20, kRefusedBytes = 1 << 30;
  if (uint64_t bytes = tfimp::countRepeatedBytes(tensor);
      bytes < kSlowBytes || bytes > kRefusedBytes)
    (void)tfimp::importTensor(tensor, "tensor", UnknownLoc::get(getContext()));
}

namespace {
struct StringFile : leveldb::WritableFile {
  leveldb::Status Append(const leveldb::Slice &data) override {
    contents.append(data.data(), data.size());
    return {};
  }
  leveldb::Status Close() override { return {}; }
  leveldb::Status Flush() override { return {}; }
  leveldb::Status Sync() override { return {}; }

  std::string contents;
};
} // namespace

/// Fields that each start with a 16-bit length: a name, a slice, the data file,
/// and the keys and values of the table. Its checksums are computed here, since
/// no mutation would get past them. With no keys, the data file is the table.
static void fuzzCheckpoint(std::string_view input) {
  llvm::DataExtractor fields(input, /*IsLittleEndian=*/true, /*AddressSize=*/0);
  llvm::DataExtractor::Cursor cursor(0);
  auto read = [&] { return fields.getBytes(cursor, fields.getU16(cursor)); };
  StringRef name = read(), slice = read(), data = read();
  std::map<StringRef, StringRef> entries;
  for (StringRef key = read(); cursor; key = read())
    entries[key] = read();
  llvm::consumeError(cursor.takeError());

  StringFile table;
  leveldb::TableBuilder builder({}, &table);
  for (auto [key, value] : entries)
    builder.Add(key.str(), value.str());
  builder.Finish();
  StringRef contents = entries.empty() ? data : table.contents;
  writeFile("v2.data-00000-of-00001", data);
  for (const std::string &path :
       {writeFile("v1", contents), writeFile("v2.index", contents)})
    if (auto checkpoint = llvm::expectedToOptional(Checkpoint::open(path)))
      llvm::consumeError((*checkpoint)->read(name, slice).takeError());
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  static FuzzTarget target = chooseTarget({{"graph", fuzzGraph},
                                           {"tensor", fuzzTensor},
                                           {"checkpoint", fuzzCheckpoint},
                                           {"stablehlo", fuzzStableHLO},
                                           {"tfjs", fuzzTFJS},
                                           {"tflite", fuzzTFLite}});
  target({data, size});
  return 0;
}
