//===- DerivedWeights.cpp - Packed copies of variables --------------------===//

#include "DerivedWeights.h"
#include "HostedCall.h"
#include "Lock.h"

using namespace tfimport;
using namespace tfimport::runtime;

/// Guards `sets` and their users. It is held while a set is computed, so that
/// other instances wait for that one.
static Mutex setsMutex;
/// Keeps a run from seeing a part of a restore.
static Mutex variablesLock;

constinit DerivedWeights::Set *DerivedWeights::sets = nullptr;

DerivedWeights::~DerivedWeights() {
  if (!set)
    return;
  Lock lock(setsMutex);
  drop();
}

void DerivedWeights::commitTogether(State &state) {
  Lock lock(variablesLock);
  state.finish(/*commit=*/true);
}

bool DerivedWeights::readVariables(State &state) const {
  variablesLock.lockShared();
  bool areRead = true;
  for (int64_t index = 0; areRead && index < state.size(); ++index)
    if (model.getVariable(index).flags & kIsReadOnly)
      areRead = state.read(index);
  variablesLock.unlockShared();
  return areRead;
}

/// New instances have values of their own, which borrow the same bytes.
bool DerivedWeights::isCurrent(const Set &candidate, const State &state) const {
  for (int64_t index = 0; index < state.size(); ++index)
    if (const Shared<Value> &source = candidate.sources[index];
        source &&
        source->getView().data != state.getSeen(index)->getView().data)
      return false;
  return true;
}

void DerivedWeights::drop() {
  Set *old = std::exchange(set, nullptr);
  if (!old || --old->users > 0)
    return;
  for (Set **link = &sets; *link; link = &(*link)->next) {
    if (*link == old) {
      *link = old->next;
      break;
    }
  }
  for (Tensor &tensor : old->tensors)
    tensor.getBuffer().release();
  destroyObject(old);
}

bool DerivedWeights::compute(HostedCall &call) {
  if (!(set = createObject<Set>()))
    return reportOutOfMemory(call.error, sizeof(Set));
  set->users = 1;
  if (!set->sources.growTo(model.variable_count, call.error) ||
      !set->tensors.growTo(model.derivedCount, call.error))
    return false;
  for (int64_t index = 0; index < model.variable_count; ++index)
    if (model.getVariable(index).flags & kIsDerivedFrom)
      set->sources[index] = call.state.getSeen(index);

  // This is not the work of the one run that happens to need it first.
  call.options = {};
  call.interruption.beginRun(call.options);
  int64_t limit = std::exchange(call.budget.limit, Budget::kNoLimit);
  bool hasRun = call.run(*model.deriver, nullptr, nullptr);
  call.budget.limit = limit;
  if (!hasRun)
    return call.error.append(" (packing the weights)");
  set->next = std::exchange(sets, set);
  return true;
}

bool DerivedWeights::update(HostedCall &call) {
  if (!model.deriver)
    return true;
  if (!readVariables(call.state))
    return false;
  if (set && isCurrent(*set, call.state))
    return true;

  Lock lock(setsMutex);
  drop();
  for (set = sets; set; set = set->next) {
    if (isCurrent(*set, call.state)) {
      ++set->users;
      return true;
    }
  }
  if (compute(call))
    return true;
  drop();
  return false;
}
