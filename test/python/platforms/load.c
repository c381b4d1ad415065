/* Runs compiled models on another system. For each line STEM of its input, it
 * loads the library STEM, reads STEM.in, writes STEM.out, and prints a line.
 *
 * A tensor is its rank, its shape, and then each string, or all its numbers, as
 * a size and bytes. An output starts with its type. STEM.out starts with the
 * status, and after a failure holds only the message. Integers are int64. */

#include "TFImport/Runtime/tfimp.h"

#include <stdio.h>
#include <stdlib.h>

#ifdef _WIN32
#include <windows.h>
#define LOAD(path) LoadLibraryA(path)
#define FIND(library, name) (void *)GetProcAddress(library, name)
#define EXPLAIN() "Windows refuses it"
#else
#include <dlfcn.h>
#define LOAD(path) dlopen(path, RTLD_NOW)
#define FIND(library, name) dlsym(library, name)
#define EXPLAIN() dlerror()
#endif

static FILE *in, *out;

static void *readNew(size_t bytes) {
  char *data = calloc(bytes + 1, 1);
  if (fread(data, 1, bytes, in) != bytes)
    abort();
  return data;
}

static int64_t readNumber(void) { return *(int64_t *)readNew(sizeof(int64_t)); }

static void writeNumber(int64_t number) {
  fwrite(&number, sizeof number, 1, out);
}

static void writeBytes(const void *data, size_t size) {
  writeNumber(size);
  fwrite(data, 1, size, out);
}

static void readTensor(tfimp_tensor *tensor) {
  tensor->rank = readNumber();
  tensor->shape = readNew(tensor->rank * sizeof(int64_t));
  if (tensor->dtype != TFIMP_STRING) {
    tensor->data = readNew(readNumber());
    return;
  }
  size_t count = tfimp_element_count(tensor);
  tfimp_string *strings = tensor->data = calloc(count + 1, sizeof *strings);
  for (size_t i = 0; i < count; ++i) {
    strings[i].size = readNumber();
    strings[i].data = readNew(strings[i].size);
  }
}

static size_t getElementSize(tfimp_dtype type) {
  switch (type) {
  case TFIMP_BOOL:
  case TFIMP_INT8:
  case TFIMP_QINT8:
  case TFIMP_QUINT8:
  case TFIMP_UINT8:
    return 1;
  case TFIMP_BFLOAT16:
  case TFIMP_FLOAT16:
  case TFIMP_INT16:
  case TFIMP_QINT16:
  case TFIMP_QUINT16:
  case TFIMP_UINT16:
    return 2;
  case TFIMP_FLOAT32:
  case TFIMP_INT32:
  case TFIMP_QINT32:
  case TFIMP_UINT32:
    return 4;
  case TFIMP_COMPLEX128:
    return 16;
  default:
    return 8;
  }
}

static void writeTensor(const tfimp_tensor *tensor) {
  writeNumber(tensor->dtype);
  writeNumber(tensor->rank);
  fwrite(tensor->shape, sizeof(int64_t), tensor->rank, out);
  size_t count = tfimp_element_count(tensor);
  const tfimp_string *strings = tensor->data;
  if (tensor->dtype != TFIMP_STRING)
    writeBytes(tensor->data, count * getElementSize(tensor->dtype));
  else
    for (size_t i = 0; i < count; ++i)
      writeBytes(strings[i].data, strings[i].size);
}

static void run(const tfimp_model *model) {
  const tfimp_entry *entry = model->entries[0];
  tfimp_tensor *inputs = calloc(entry->input_count + 1, sizeof *inputs);
  tfimp_tensor *outputs = calloc(entry->output_count + 1, sizeof *outputs);
  for (int32_t i = 0; i < entry->input_count; ++i) {
    inputs[i].dtype = entry->inputs[i]->dtype;
    readTensor(&inputs[i]);
  }
  tfimp_instance *instance = tfimp_create(model, NULL);
  tfimp_status status = tfimp_run(instance, entry, inputs, entry->input_count,
                                  outputs, entry->output_count, NULL);
  writeNumber(status);
  if (status != TFIMP_OK)
    fputs(tfimp_error(instance), out);
  else
    for (int32_t i = 0; i < entry->output_count; ++i)
      writeTensor(&outputs[i]);
  tfimp_destroy(instance);
}

int main(void) {
  for (char stem[100], path[110]; scanf("%99s", stem) == 1;) {
    void *library = LOAD(stem);
    if (!library) {
      fprintf(stderr, "cannot load %s: %s\n", stem, EXPLAIN());
      return 1;
    }
    const tfimp_model *(*getModel)(void) = FIND(library, "tfimp_get_model");
    sprintf(path, "%s.in", stem);
    in = fopen(path, "rb");
    sprintf(path, "%s.out", stem);
    out = fopen(path, "wb");
    run(getModel());
    fclose(in);
    fclose(out);
    puts("done");
    fflush(stdout);
  }
  return 0;
}
