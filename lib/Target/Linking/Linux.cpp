//===- Linux.cpp - Links models for Linux ---------------------------------===//

#include "ELF.h"

using namespace mlir;
using namespace mlir::tfimp;

constinit const FamilyLinker tfimp::kLinuxLinker = {
    .checkOffers = checkELFOffers,
    .link = linkELF,
};
