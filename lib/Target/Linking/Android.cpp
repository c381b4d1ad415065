//===- Android.cpp - Links models for Android -----------------------------===//

#include "ELF.h"

using namespace mlir;
using namespace mlir::tfimp;

constinit const FamilyLinker tfimp::kAndroidLinker = {
    .checkOffers = checkELFOffers,
    .link = linkELF,
};
