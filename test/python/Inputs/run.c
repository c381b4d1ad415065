/* Runs the model `graph` between guard pages and on a small stack, with no
 * Python: `run THREADS`.
 *
 * Each input comes on standard input: the size of an element, the shape, and
 * the elements. Each output leaves as its rank, its shape and its elements.
 * Sizes are int64. */

#include "graph.h"
#include "small_stack.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef GUARD_ACCESS
#define GUARD_ACCESS PROT_NONE
#endif

/* Whether buffers touch the guard page before them, or else the one after. */
static int touchesStart;

static void *allocateGuarded(size_t bytes, size_t alignment) {
  size_t page = sysconf(_SC_PAGESIZE), room = (bytes + page - 1) / page * page;
  char *start = (char *)mmap(NULL, room + 2 * page, GUARD_ACCESS,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) +
                page;
  if (room > 0 && mprotect(start, room, PROT_READ | PROT_WRITE) != 0)
    abort();
  /* What is read before it is written is a NaN. */
  memset(start, 0xff, room);
  return touchesStart ? start : start + (room - bytes) / alignment * alignment;
}

/* The model takes its arena and its other buffers from here. */
int posix_memalign(void **memory, size_t alignment, size_t bytes) {
  *memory = allocateGuarded(bytes, alignment < 64 ? alignment : 64);
  return 0;
}
void free(void *memory) {}

static void *readNew(size_t bytes) {
  void *data = malloc(bytes + 1);
  if (fread(data, 1, bytes, stdin) != bytes)
    abort();
  return data;
}

/* Moves each tensor to a buffer of exactly its capacity. */
static void placeGuarded(tfimp_tensor *tensors, int32_t count, int keepsData) {
  for (tfimp_tensor *tensor = tensors; tensor < tensors + count; ++tensor) {
    void *data = allocateGuarded(tensor->capacity, 1);
    tensor->data =
        keepsData ? memcpy(data, tensor->data, tensor->capacity) : data;
    tensor->flags = 0;
  }
}

int main(int argc, char **argv) {
  const tfimp_entry *entry = graph_get_model()->entries[0];
  int32_t inputCount = entry->input_count, outputCount = entry->output_count;
  tfimp_tensor *inputs = calloc(inputCount + 1, sizeof *inputs);
  tfimp_tensor *outputs = calloc(outputCount, sizeof *outputs);
  for (int32_t i = 0; i < inputCount; ++i) {
    const tfimp_tensor_info *info = entry->inputs[i];
    int64_t bytes = *(int64_t *)readNew(sizeof bytes);
    int64_t *shape = readNew(info->rank * sizeof(int64_t));
    for (int32_t axis = 0; axis < info->rank; ++axis)
      bytes *= shape[axis];
    inputs[i] = tfimp_input(readNew(bytes), info->dtype, info->rank, shape);
    inputs[i].capacity = bytes;
  }

  /* The first run tells the outputs' sizes. */
  tfimp_options options = {sizeof options, argc > 1 ? atoi(argv[1]) : 0, 0};
  for (touchesStart = 1; touchesStart >= 0; --touchesStart) {
    placeGuarded(inputs, inputCount, /*keepsData=*/1);
    if (!touchesStart)
      placeGuarded(outputs, outputCount, /*keepsData=*/0);
    tfimp_instance *instance = graph_create(&options);
    if (runOnSmallStack(instance, entry, inputs, outputs) != TFIMP_OK) {
      fprintf(stderr, "%s\n", tfimp_error(instance));
      return 1;
    }
  }
  for (int32_t i = 0; i < outputCount; ++i) {
    int64_t rank = outputs[i].rank;
    fwrite(&rank, sizeof rank, 1, stdout);
    fwrite(outputs[i].shape, sizeof(int64_t), rank, stdout);
    fwrite(outputs[i].data, 1, outputs[i].capacity, stdout);
  }
  return 0;
}
