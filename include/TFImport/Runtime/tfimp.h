/* The C interface that every model compiled by TFImport has. C99 and C++.
 *
 * A program built with this header works with models from later releases. A
 * struct that a model owns is reached through a pointer and grows at its end,
 * as `tfimp_model.version` tells. A struct that the caller owns starts as all
 * zeros, and states its size or has reserved fields. */

#ifndef TFIMP_INTERFACE_VERSION
#define TFIMP_INTERFACE_VERSION 2

#include <stddef.h>
#include <stdint.h>

/* A microcontroller's toolchain may come with no C library. */
#if defined(__GNUC__) && defined(__has_include)
#if !__has_include(<string.h>)
#define TFIMP_LIBC(name) __builtin_##name
#endif
#endif
#ifndef TFIMP_LIBC
#include <string.h>
#define TFIMP_LIBC(name) name
#endif

/* NOLINTBEGIN(modernize-use-nullptr, modernize-use-bool-literals) */
#ifdef __cplusplus
extern "C" {
#endif

/* `TFIMP_OK`, or a failure that `tfimp_error` explains. */
typedef int32_t tfimp_status;
enum {
  TFIMP_OK = 0,
  /* An argument is not what the model takes. */
  TFIMP_INVALID_ARGUMENT = 1,
  TFIMP_OUT_OF_MEMORY = 2,
  /* A node failed on the values that it was given. */
  TFIMP_MODEL_ERROR = 3,
  /* The device is missing or it failed, or the CPU lacks an instruction. */
  TFIMP_DEVICE_ERROR = 4,
  /* A file cannot be read or written, or is corrupt. */
  TFIMP_FILE_ERROR = 5,
  /* The run was told to stop. */
  TFIMP_CANCELLED = 6,
  /* The run took longer than its timeout. */
  TFIMP_DEADLINE_EXCEEDED = 7,
  /* Another call is using the instance. */
  TFIMP_BUSY = 8
};

/* An element type. The numbers are TensorFlow's. */
typedef int32_t tfimp_dtype;
enum {
  TFIMP_FLOAT32 = 1,
  TFIMP_FLOAT64 = 2,
  TFIMP_INT32 = 3,
  TFIMP_UINT8 = 4,
  TFIMP_INT16 = 5,
  TFIMP_INT8 = 6,
  TFIMP_STRING = 7,    /* a tfimp_string */
  TFIMP_COMPLEX64 = 8, /* two floats */
  TFIMP_INT64 = 9,
  TFIMP_BOOL = 10, /* a byte, 0 or 1 */
  TFIMP_QINT8 = 11,
  TFIMP_QUINT8 = 12,
  TFIMP_QINT32 = 13,
  TFIMP_BFLOAT16 = 14,
  TFIMP_QINT16 = 15,
  TFIMP_QUINT16 = 16,
  TFIMP_UINT16 = 17,
  TFIMP_COMPLEX128 = 18, /* two doubles */
  TFIMP_FLOAT16 = 19,
  TFIMP_UINT32 = 22,
  TFIMP_UINT64 = 23
};

/* Any bytes. Those that a model returns are followed by a NUL. */
typedef struct tfimp_string {
  const char *data;
  size_t size;
} tfimp_string;

/* The bits of `tfimp_tensor.flags`. */
enum {
  /* Set on a result whose `data` belongs to the instance. */
  TFIMP_INSTANCE_OWNED = 1,
  /* `data` is in the memory of the instance's device. Set on a result with null
   * `data`, it has the instance allocate there. */
  TFIMP_ON_DEVICE = 2,
  /* Private: `PREFIX_run` was given no place of its own for this result. */
  TFIMP_MISSING = 4
};

/* A dense row-major tensor, aligned to its element.
 *
 * To receive a result in your own buffer, set `data` and `capacity`; the call
 * fails if the result would overlap an input or another result. Leave `data`
 * null to have the instance allocate it. Either way the call sets `dtype`,
 * `rank` and `shape`. The instance owns the shape, the bytes of strings and the
 * data that it allocated. They last until its next `tfimp_run`, which may take
 * them as inputs. */
typedef struct tfimp_tensor {
  void *data;
  const int64_t *shape;
  int32_t rank;
  tfimp_dtype dtype;
  size_t capacity; /* in bytes; unused for an input */
  uint64_t flags;
  uint64_t reserved[3];
} tfimp_tensor;

/* What a model declares for an input, an output or a variable. */
typedef struct tfimp_tensor_info {
  const char *name;
  const int64_t *shape;         /* -1 where each call decides */
  const char *const *dim_names; /* sizes of one name are equal; "" is none */
  int32_t rank;
  tfimp_dtype dtype;
} tfimp_tensor_info;

/* The bits of `tfimp_variable_info.flags`. */
enum {
  /* TensorFlow does not save it, so a checkpoint may lack it. */
  TFIMP_VARIABLE_LOCAL = 1,
  /* Its label does not tell it from the model's other variables. */
  TFIMP_VARIABLE_UNNAMED = 2,
  /* It is the counter of a random op that has no seed. */
  TFIMP_VARIABLE_UNSEEDED = 4
};

/* What a model declares for a variable, from version 2. */
typedef struct tfimp_variable_info {
  tfimp_tensor_info tensor;
  const char *key;   /* in the checkpoints that the model starts */
  const char *slice; /* the part of that tensor, as in "10 4 0,5:-", or "" */
  const char *path;  /* its place in the model's object graph, or "" */
  const char *label; /* the name that it was given, which others may have too */
  uint64_t flags;
} tfimp_variable_info;

/* An integer `q` of a quantised tensor stands for `(q - zero_point) * scale`.
 * Any other tensor has the scale 0. */
typedef struct tfimp_quantization {
  float scale;
  int32_t zero_point;
} tfimp_quantization;

/* One function of a model. */
typedef struct tfimp_entry {
  const char *name;
  const tfimp_tensor_info *const *inputs;
  const tfimp_tensor_info *const *outputs;
  int32_t input_count;
  int32_t output_count;
  /* Since version 2: one for each input, and one for each output. */
  const tfimp_quantization *input_quantization;
  const tfimp_quantization *output_quantization;
} tfimp_entry;

typedef struct tfimp_options {
  size_t struct_size; /* sizeof(tfimp_options) */
  int32_t threads;    /* for one call; 0 is as many as its pool has */
  int32_t device;     /* which of the target's devices; the CPU is 0 */
  int64_t timeout_ms; /* the longest that any run may take; 0 is no limit */
  /* Unless 0, random ops that have no seed give the same numbers for the same
   * one. Its highest bit is ignored. */
  uint64_t seed;
  /* Unless 0, a run that needs more bytes than this at once fails with
   * `TFIMP_OUT_OF_MEMORY`. Weights and the caller's buffers do not count. */
  uint64_t memory_limit;
} tfimp_options;

/* The `seed` for any `number` from 0 to 2^63 - 1, as other languages take it.
 */
#define TFIMP_SEED(number) ((uint64_t)(number) | (uint64_t)1 << 63)

/* A kernel or an algorithm that a run has just finished. The strings last as
 * long as the model. */
typedef struct tfimp_step {
  const char *node;   /* the node that does most of its work, or "" */
  const char *symbol; /* the function that ran */
  int64_t flops;      /* the operations of its sums of products, or 0 */
  /* Since version 2: the kind of loops that a kernel has, for people, or "". */
  const char *schedule;
} tfimp_step;

typedef struct tfimp_run_options {
  size_t struct_size; /* sizeof(tfimp_run_options) */
  /* A CUstream to work on, or null. The default stream is CU_STREAM_LEGACY. */
  void *stream;
  /* For profilers: unless null, it is called with `context` after each step. */
  void (*after_step)(void *context, const tfimp_step *step);
  void *context;
  /* Unless 0, it takes the place of the instance's timeout. */
  int64_t timeout_ms;
  /* Unless null, the run is cancelled once this is not 0. Any thread may set
   * it, also before the run begins. */
  const volatile int32_t *cancelled;
  /* Unless null, a long run calls it with `context` about every 0.1 s, on the
   * calling thread, and is cancelled if it returns anything but 0. */
  int32_t (*should_stop)(void *context);
  /* Unless null, a list of CUstreams that ends with null. The run follows what
   * is on each of them, and precedes what is put there later. */
  void *const *other_streams;
} tfimp_run_options;

/* Threads that work on a call's large kernels. Several calls may use a pool at
 * once. */
typedef struct tfimp_thread_pool {
  /* Returns how many threads can work at once, the caller included. */
  int32_t (*count_threads)(void *context);
  /* Calls `job(closure, i)` once for each `i` in `[0, count)`, on any threads
   * and in any order, and returns when they all have. Jobs never wait for each
   * other, and the first to start takes over the work of those that do not. */
  void (*run)(void *context, void (*job)(void *closure, int32_t index),
              void *closure, int32_t count);
  void *context;
} tfimp_thread_pool;

/* One run of a custom op. It lasts until the op's function returns. */
typedef struct tfimp_op_call tfimp_op_call;
struct tfimp_op_call {
  const char *op; /* its name, such as "Swish" */
  const tfimp_tensor *inputs;
  /* They have the types and shapes of the op's signature, with -1 for a `?`.
   * Write to `data`; where that is null, use `tfimp_op_set_output`. */
  tfimp_tensor *outputs;
  const char *const *attribute_names;
  const tfimp_tensor *attributes;
  int32_t input_count;
  int32_t output_count;
  int32_t attribute_count;
  void *data; /* as given to `tfimp_set_op_handler` */
  tfimp_status (*set_output)(tfimp_op_call *, int32_t, const tfimp_tensor *);
  tfimp_status (*fail)(tfimp_op_call *, const char *);
};

/* Computes a custom op. Several instances may call it at once. */
typedef tfimp_status (*tfimp_op_function)(tfimp_op_call *call);

typedef struct tfimp_model tfimp_model;

/* Working memory and variables. An instance serves one call at a time, and
 * refuses others meanwhile; any number of instances run at once, on one copy of
 * the weights. */
typedef struct tfimp_instance {
  const tfimp_model *model;
} tfimp_instance;

/* What the `tfimp_` functions below call. */
typedef struct tfimp_functions {
  tfimp_instance *(*create)(const tfimp_model *, const tfimp_options *);
  void (*destroy)(tfimp_instance *);
  const char *(*error)(const tfimp_instance *);
  tfimp_status (*run)(tfimp_instance *, const tfimp_entry *,
                      const tfimp_tensor *, int32_t, tfimp_tensor *, int32_t,
                      const tfimp_run_options *);
  tfimp_status (*get_variable)(tfimp_instance *, const char *, tfimp_tensor *);
  tfimp_status (*set_variable)(tfimp_instance *, const char *,
                               const tfimp_tensor *);
  tfimp_status (*reset_variables)(tfimp_instance *);
  tfimp_status (*share_variables)(tfimp_instance *, tfimp_instance *);
  /* Private: how `share_variables` reaches another model's variable. */
  void *(*export_variable)(tfimp_instance *, int32_t);
  tfimp_status (*save_variables)(tfimp_instance *, const char *);
  tfimp_status (*restore_variables)(tfimp_instance *, const char *);
  tfimp_status (*set_op_handler)(tfimp_instance *, tfimp_op_function, void *);
  /* From version 2. */
  void (*cancel)(tfimp_instance *);
  const tfimp_thread_pool *thread_pool;
  tfimp_status (*set_thread_pool)(tfimp_instance *, const tfimp_thread_pool *);
  tfimp_status (*pair_variables)(tfimp_instance *, tfimp_instance *,
                                 const char *const *);
  tfimp_status (*release_memory)(tfimp_instance *);
  tfimp_status (*wait)(tfimp_instance *);
} tfimp_functions;

/* A compiled model, as `PREFIX_get_model()` returns it. Every shared library
 * also exports that function as `tfimp_get_model`. */
struct tfimp_model {
  int64_t version; /* its TFIMP_INTERFACE_VERSION */
  const tfimp_functions *functions;
  const char *name;   /* the prefix of its symbols */
  const char *target; /* "cpu", "cuda" or "cuda-emulated" */
  const tfimp_entry *const *entries;
  const tfimp_tensor_info *const *variables;
  int32_t entry_count;
  int32_t variable_count;
};

/* Returns a new instance, or null if memory is short. `options` may be null.
 * The functions below take a null instance, and report the shortage. If the
 * options cannot be met, every run fails with the reason. */
static inline tfimp_instance *tfimp_create(const tfimp_model *model,
                                           const tfimp_options *options) {
  return model->functions->create(model, options);
}

static inline void tfimp_destroy(tfimp_instance *instance) {
  if (instance)
    instance->model->functions->destroy(instance);
}

/* Says why the last call on `instance` failed, until the next one. */
static inline const char *tfimp_error(const tfimp_instance *instance) {
  return instance ? instance->model->functions->error(instance)
                  : "out of memory: the instance could not be created";
}

/* Returns the entry point called `name`, or null. */
static inline const tfimp_entry *tfimp_find_entry(const tfimp_model *model,
                                                  const char *name) {
  for (int32_t i = 0; i < model->entry_count; ++i)
    if (TFIMP_LIBC(strcmp)(model->entries[i]->name, name) == 0)
      return model->entries[i];
  return NULL;
}

/* Says more of `model->variables[index]`. It is null for a model of version 1.
 */
static inline const tfimp_variable_info *
tfimp_get_variable_info(const tfimp_model *model, int32_t index) {
  return model->version < 2
             ? NULL
             : (const tfimp_variable_info *)model->variables[index];
}

/* Returns a tensor that refers to `data` and `shape`, to pass as an input. */
static inline tfimp_tensor tfimp_input(const void *data, tfimp_dtype dtype,
                                       int32_t rank, const int64_t *shape) {
  tfimp_tensor tensor = {NULL, shape, rank, dtype, 0, 0, {0, 0, 0}};
  /* This drops const without a warning. */
  TFIMP_LIBC(memcpy)(&tensor.data, &data, sizeof data);
  return tensor;
}

/* Returns a tensor that receives a result: in the `capacity` bytes at `data`,
 * or in the instance's memory if `data` is null. */
static inline tfimp_tensor tfimp_output(void *data, size_t capacity) {
  tfimp_tensor tensor = {data, NULL, 0, 0, capacity, 0, {0, 0, 0}};
  return tensor;
}

/* Runs `entry`, with tensors in the order that it lists. `options` may be null.
 * A failure leaves the variables as they were, and the outputs undefined. */
static inline tfimp_status
tfimp_run(tfimp_instance *instance, const tfimp_entry *entry,
          const tfimp_tensor *inputs, int32_t inputCount, tfimp_tensor *outputs,
          int32_t outputCount, const tfimp_run_options *options) {
  if (!instance)
    return TFIMP_OUT_OF_MEMORY;
  return instance->model->functions->run(instance, entry, inputs, inputCount,
                                         outputs, outputCount, options);
}

/* Waits for the runs that `instance` has left on streams, and fails if one of
 * them has. It also fails if the model is of version 1. */
static inline tfimp_status tfimp_wait(tfimp_instance *instance) {
  if (!instance)
    return TFIMP_OUT_OF_MEMORY;
  if (instance->model->version < 2)
    return TFIMP_INVALID_ARGUMENT;
  return instance->model->functions->wait(instance);
}

/* Makes the run that is in progress on `instance`, if there is one, fail with
 * `TFIMP_CANCELLED`. Any thread may call this, and so may a signal handler. It
 * fails if the model is of version 1. */
static inline tfimp_status tfimp_cancel(tfimp_instance *instance) {
  if (!instance)
    return TFIMP_OUT_OF_MEMORY;
  if (instance->model->version < 2)
    return TFIMP_INVALID_ARGUMENT;
  instance->model->functions->cancel(instance);
  return TFIMP_OK;
}

/* Returns the pool that the instances of `model` start with. It lasts while the
 * model is loaded. It is null if the model has no heap, or is of version 1. */
static inline const tfimp_thread_pool *
tfimp_get_thread_pool(const tfimp_model *model) {
  return model->version < 2 ? NULL : model->functions->thread_pool;
}

/* Has `instance` work on another model's pool or on one of yours, or with null
 * on its own model's again. The pool must last while the instance runs on it.
 * It fails if the model is of version 1. */
static inline tfimp_status
tfimp_set_thread_pool(tfimp_instance *instance, const tfimp_thread_pool *pool) {
  if (!instance)
    return TFIMP_OUT_OF_MEMORY;
  if (instance->model->version < 2)
    return TFIMP_INVALID_ARGUMENT;
  return instance->model->functions->set_thread_pool(instance, pool);
}

/* Gives the working memory of `instance` back to the system, and with it the
 * results that it owns. It fails if the model is of version 1. */
static inline tfimp_status tfimp_release_memory(tfimp_instance *instance) {
  if (!instance)
    return TFIMP_OUT_OF_MEMORY;
  if (instance->model->version < 2)
    return TFIMP_INVALID_ARGUMENT;
  return instance->model->functions->release_memory(instance);
}

/* Copies a variable to `value`, which receives it as an output does. What the
 * instance owns of it lasts until that variable is next read. */
static inline tfimp_status tfimp_get_variable(tfimp_instance *instance,
                                              const char *name,
                                              tfimp_tensor *value) {
  if (!instance)
    return TFIMP_OUT_OF_MEMORY;
  return instance->model->functions->get_variable(instance, name, value);
}

/* Copies `value` to a variable. */
static inline tfimp_status tfimp_set_variable(tfimp_instance *instance,
                                              const char *name,
                                              const tfimp_tensor *value) {
  if (!instance)
    return TFIMP_OUT_OF_MEMORY;
  return instance->model->functions->set_variable(instance, name, value);
}

/* Gives each variable the value that it had in the new instance, or no value if
 * it had none. An init op runs again. */
static inline tfimp_status tfimp_reset_variables(tfimp_instance *instance) {
  if (!instance)
    return TFIMP_OUT_OF_MEMORY;
  return instance->model->functions->reset_variables(instance);
}

/* Makes each variable of `instance` one with the same variable in `source`, if
 * that has it: the one of its name, or among several of one name, of its path.
 * `source` may be of another model, and either instance may be destroyed first.
 * The two may then run at once: a call sees one whole value of each variable,
 * and the last write wins. */
static inline tfimp_status tfimp_share_variables(tfimp_instance *instance,
                                                 tfimp_instance *source) {
  if (!instance)
    return TFIMP_OUT_OF_MEMORY;
  return instance->model->functions->share_variables(instance, source);
}

/* Likewise, with one of `names` for each variable of `instance`: that of a
 * variable of `source`, "" for none, or null for the same one. It fails if the
 * model is of version 1. */
static inline tfimp_status tfimp_pair_variables(tfimp_instance *instance,
                                                tfimp_instance *source,
                                                const char *const *names) {
  if (!instance)
    return TFIMP_OUT_OF_MEMORY;
  if (instance->model->version < 2)
    return TFIMP_INVALID_ARGUMENT;
  return instance->model->functions->pair_variables(instance, source, names);
}

/* Writes all the variables to the TensorFlow V2 checkpoint `prefix`, which
 * keeps whatever else it holds. It stays whole until the new one is. */
static inline tfimp_status tfimp_save_variables(tfimp_instance *instance,
                                                const char *prefix) {
  if (!instance)
    return TFIMP_OUT_OF_MEMORY;
  return instance->model->functions->save_variables(instance, prefix);
}

/* Sets all the variables from the checkpoint `prefix`, or none of them. */
static inline tfimp_status tfimp_restore_variables(tfimp_instance *instance,
                                                   const char *prefix) {
  if (!instance)
    return TFIMP_OUT_OF_MEMORY;
  return instance->model->functions->restore_variables(instance, prefix);
}

/* Has `handler` compute the custom ops that name no function of their own. */
static inline tfimp_status tfimp_set_op_handler(tfimp_instance *instance,
                                                tfimp_op_function handler,
                                                void *data) {
  if (!instance)
    return TFIMP_OUT_OF_MEMORY;
  return instance->model->functions->set_op_handler(instance, handler, data);
}

/* Returns the node's attribute called `name`, or null. */
static inline const tfimp_tensor *tfimp_op_attribute(const tfimp_op_call *call,
                                                     const char *name) {
  for (int32_t i = 0; i < call->attribute_count; ++i)
    if (TFIMP_LIBC(strcmp)(call->attribute_names[i], name) == 0)
      return &call->attributes[i];
  return NULL;
}

/* Checks `value` against the op's signature, and copies it to an output. */
static inline tfimp_status tfimp_op_set_output(tfimp_op_call *call,
                                               int32_t index,
                                               const tfimp_tensor *value) {
  return call->set_output(call, index, value);
}

/* Fails the run with a copy of `message`. Returns a status for the op. */
static inline tfimp_status tfimp_op_fail(tfimp_op_call *call,
                                         const char *message) {
  return call->fail(call, message);
}

/* Returns the product of the sizes. */
static inline int64_t tfimp_element_count(const tfimp_tensor *tensor) {
  uint64_t count = 1;
  for (int32_t axis = 0; axis < tensor->rank; ++axis)
    count *= (uint64_t)tensor->shape[axis];
  return (int64_t)count;
}

#ifdef __cplusplus
} /* extern "C" */
#endif
/* NOLINTEND(modernize-use-nullptr, modernize-use-bool-literals) */

#endif /* TFIMP_INTERFACE_VERSION */
