//===- Variants.cpp - One module with code for several processors ---------===//

#include "TFImport/Dialect/Host/HostAttrs.h"
#include "TFImport/Dialect/Kernel/KernelOps.h"
#include "TFImport/Target/Machine/Machine.h"
#include "TFImport/Target/Machine/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::tfimp {
#define GEN_PASS_DEF_MERGEVARIANTSPASS
#define GEN_PASS_DEF_SPLITVARIANTSPASS
#include "TFImport/Target/Machine/Passes.h.inc"
} // namespace mlir::tfimp

using namespace mlir;
using namespace mlir::tfimp;

/// Tells whether `existing` can stand for `op`, which has the same name.
static bool isShared(Operation *op, Operation *existing) {
  return llvm::all_of(op->getRegions(), std::mem_fn(&Region::empty)) &&
         llvm::all_of(existing->getRegions(), std::mem_fn(&Region::empty)) &&
         op->getName() == existing->getName() &&
         op->getAttrDictionary() == existing->getAttrDictionary();
}

/// Moves what is particular to `variant` to the module of `symbols`, and
/// renames it in the attributes of `variant` too.
static void moveSymbols(ModuleOp variant, SymbolTable &symbols) {
  MLIRContext *context = variant.getContext();
  Machine machine = Machine::of(variant);
  auto features = LLVM::TargetFeaturesAttr::get(context, machine.features);

  DenseMap<Attribute, Attribute> renamed;
  SmallVector<Operation *> moved;
  for (auto op :
       llvm::make_early_inc_range(variant.getOps<SymbolOpInterface>())) {
    StringAttr name = op.getNameAttr();
    if (Operation *existing = symbols.lookup(name);
        existing && isShared(op, existing))
      continue;
    auto function = dyn_cast<LLVM::LLVMFuncOp>(*op);
    if (function && !function.isExternal()) {
      function.setTargetCpu(machine.cpu);
      function.setTargetFeaturesAttr(features);
    }
    if (!function || !function.isExternal())
      op.setName(StringAttr::get(context, name.strref() + "." + machine.cpu));
    op->remove();
    renamed[FlatSymbolRefAttr::get(name)] =
        FlatSymbolRefAttr::get(symbols.insert(op));
    moved.push_back(op);
  }

  AttrTypeReplacer replacer;
  replacer.addReplacement([&](FlatSymbolRefAttr symbol) {
    return std::pair(renamed.lookup_or(symbol, symbol), WalkResult::skip());
  });
  for (Operation *op : moved)
    replacer.recursivelyReplaceElementsIn(op);
  replacer.replaceElementsIn(variant);
}

static SmallVector<host::EntryAttr> getEntries(ModuleOp module) {
  return host::getList<host::EntryAttr>(module, host::kEntriesAttr);
}

/// Returns the entry points of `base`, which list those of `variants`.
static Attribute listVariants(ModuleOp base, ArrayRef<ModuleOp> variants) {
  Builder b(base);
  SmallVector<Attribute> entries;
  for (auto [index, entry] : llvm::enumerate(getEntries(base))) {
    SmallVector<Attribute> functions;
    for (ModuleOp variant : variants)
      functions.push_back(getEntries(variant)[index].getFunction());
    entries.push_back(entry.withVariants(b.getArrayAttr(functions)));
  }
  return b.getArrayAttr(entries);
}

static int64_t getScratchBytes(ModuleOp module) {
  auto bytes = module->getAttrOfType<IntegerAttr>(kScratchAttr);
  return bytes ? bytes.getValue().getLimitedValue() : 0;
}

namespace {

struct SplitVariantsPass
    : tfimp::impl::SplitVariantsPassBase<SplitVariantsPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto targets = module->getAttrOfType<ArrayAttr>(host::kVariantsAttr);
    if (!targets)
      return;
    module->removeAttr(host::kVariantsAttr);
    SmallVector<ModuleOp> variants;
    for (Attribute target : targets) {
      variants.push_back(module.clone());
      variants.back()->setAttr(host::kTargetAttr, target);
    }
    module.getBody()->clear();
    module->setAttrs(DictionaryAttr::get(&getContext()));
    for (ModuleOp variant : variants)
      module.push_back(variant);
  }
};

struct MergeVariantsPass
    : tfimp::impl::MergeVariantsPassBase<MergeVariantsPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto variants = llvm::to_vector(module.getOps<ModuleOp>());
    if (variants.empty())
      return;
    auto countEntries = [](ModuleOp variant) -> int64_t {
      auto entries = variant->getAttrOfType<ArrayAttr>(host::kEntriesAttr);
      return entries ? entries.size() : -1;
    };
    if (countEntries(variants.front()) < 0 ||
        !llvm::all_equal(llvm::map_range(variants, countEntries))) {
      emitError(module.getLoc(),
                "expected variants with the same entry points");
      return signalPassFailure();
    }

    ModuleOp base = variants.pop_back_val();
    module.getBody()->getOperations().splice(module.end(),
                                             base.getBody()->getOperations());
    SymbolTable symbols(module);
    for (ModuleOp variant : variants)
      moveSymbols(variant, symbols);
    module->setAttrs(base->getAttrDictionary());
    module->setAttr(host::kEntriesAttr, listVariants(base, variants));
    for (ModuleOp variant : variants) {
      if (getScratchBytes(variant) > getScratchBytes(module))
        module->setAttr(kScratchAttr, variant->getAttr(kScratchAttr));
      variant.erase();
    }
    base.erase();
  }
};

} // namespace
