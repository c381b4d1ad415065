/* Runs the first entry point of `model` on an emulated Cortex-M, and counts its
 * instructions and its stack. firmware.py writes the file `request`, and reads
 * `reply`. */

#include "board.h"
#include "tfimp.h"

// NOLINTBEGIN(readability-identifier-naming)
const tfimp_model *model_get_model(void);
tfimp_instance *model_create_in(void *memory, size_t size);
// NOLINTEND(readability-identifier-naming)

extern uint8_t bssEnd[], stackTop[];

enum { STACK_BYTES = 256 << 10, GUARD_BYTES = 32, MAX_BUFFERS = 4096 };
enum { PAINT = 0xA5 };
enum { SYS_OPEN = 1, SYS_WRITE = 5, SYS_READ = 6, READING = 1, WRITING = 5 };

static void fail(const char *message, int status) {
  boardPrint(message);
  boardExit(status);
}

static uint32_t measureText(const char *text) {
  uint32_t size = 0;
  while (text[size])
    ++size;
  return size;
}

static uint32_t openFile(const char *name, uint32_t mode) {
  const uint32_t arguments[] = {(uint32_t)name, mode, measureText(name)};
  return boardRequest(SYS_OPEN, arguments);
}

static void transfer(uint32_t call, uint32_t file, const void *data,
                     uint32_t size) {
  const uint32_t arguments[] = {file, (uint32_t)data, size};
  if (size && boardRequest(call, arguments) != 0)
    fail("a file is too short", 3);
}

static uint8_t *guards[MAX_BUFFERS];
static uint32_t guardCount;

/* Returns memory that is aligned to no more than it must be, between guards. */
static void *allocate(uint32_t size, uint32_t alignment) {
  uint8_t *end = guardCount ? guards[guardCount - 1] : bssEnd;
  uint8_t *start =
      (uint8_t *)((uint32_t)(end + GUARD_BYTES + 31) & ~31u) + alignment;
  if (guardCount + 2 > MAX_BUFFERS ||
      start + size + GUARD_BYTES > stackTop - STACK_BYTES)
    fail("the board has too little RAM", 4);
  guards[guardCount++] = start - GUARD_BYTES;
  guards[guardCount++] = start + size;
  __builtin_memset(start - GUARD_BYTES, PAINT, size + 2 * GUARD_BYTES);
  return start;
}

static void checkGuards(void) {
  for (uint32_t i = 0; i < guardCount * GUARD_BYTES; ++i)
    if (guards[i / GUARD_BYTES][i % GUARD_BYTES] != PAINT)
      fail("the model wrote outside a buffer", 3);
}

static tfimp_tensor allocateTensor(const tfimp_tensor_info *info) {
  static const uint8_t kElementBytes[] = {0, 4, 8, 4, 1, 2, 1,  0, 8, 8, 1, 1,
                                          1, 4, 2, 2, 2, 2, 16, 2, 0, 0, 4, 8};
  uint32_t element = kElementBytes[info->dtype];
  tfimp_tensor tensor = tfimp_input(NULL, info->dtype, info->rank, info->shape);
  tensor.capacity = element * tfimp_element_count(&tensor);
  tensor.data = allocate(tensor.capacity, element);
  return tensor;
}

/* SysTick counts down from 2^24 - 1, in step with the instructions. */
#define SYSTICK ((volatile uint32_t *)0xE000E010)
enum { CONTROL, RELOAD, CURRENT, PERIOD = 1 << 24 };
static volatile uint32_t periods;

void onTick(void) { ++periods; }

static void startTimer(void) {
  periods = 0;
  SYSTICK[RELOAD] = PERIOD - 1;
  SYSTICK[CURRENT] = 0;
  SYSTICK[CONTROL] = 7;
}

static uint32_t stopTimer(void) {
  uint32_t rest = -SYSTICK[CURRENT] % PERIOD;
  SYSTICK[CONTROL] = 4;
  return periods * PERIOD + rest;
}

/* Returns the ticks of a million instructions. */
static uint32_t calibrate(void) {
  uint32_t count = 500000;
  startTimer();
  __asm__ volatile(".syntax unified\n1: subs %0, #1\n bne 1b"
                   : "+l"(count)
                   :
                   : "cc");
  return stopTimer();
}

int main(void) {
  uint32_t request = openFile("request", READING);
  uint32_t reply = openFile("reply", WRITING);
  struct {
    uint32_t memory_size, runs;
  } wish;
  transfer(SYS_READ, request, &wish, sizeof wish);

  const tfimp_entry *entry = model_get_model()->entries[0];
  int32_t count = entry->input_count + entry->output_count;
  tfimp_tensor *inputs = allocate(count * sizeof *inputs, 8);
  tfimp_tensor *outputs = inputs + entry->input_count;
  for (int32_t i = 0; i < entry->input_count; ++i)
    inputs[i] = allocateTensor(entry->inputs[i]);
  for (int32_t i = 0; i < entry->output_count; ++i)
    outputs[i] = allocateTensor(entry->outputs[i]);
  tfimp_instance *instance =
      model_create_in(allocate(wish.memory_size, 1), wish.memory_size);

  for (uint32_t run = 0; run < wish.runs; ++run) {
    for (int32_t i = 0; i < entry->input_count; ++i)
      transfer(SYS_READ, request, inputs[i].data, inputs[i].capacity);
    uint32_t million = calibrate();
    volatile uint8_t *top, *bottom = stackTop - STACK_BYTES;
    __asm__ volatile("mov %0, sp" : "=r"(top));
    for (volatile uint8_t *at = bottom; at < top; ++at)
      *at = PAINT;

    startTimer();
    tfimp_status status = tfimp_run(instance, entry, inputs, entry->input_count,
                                    outputs, entry->output_count, NULL);
    uint32_t ticks = stopTimer();
    while (*bottom == PAINT)
      ++bottom;
    checkGuards();
    if (status != TFIMP_OK)
      fail(tfimp_error(instance), 5);

    const uint32_t counts[] = {ticks, million, top - bottom,
                               entry->output_count};
    transfer(SYS_WRITE, reply, counts, sizeof counts);
    for (int32_t i = 0; i < entry->output_count; ++i) {
      const tfimp_tensor_info *info = entry->outputs[i];
      const uint32_t fields[] = {info->dtype, info->rank, outputs[i].capacity};
      transfer(SYS_WRITE, reply, fields, sizeof fields);
      transfer(SYS_WRITE, reply, info->shape, info->rank * sizeof(int64_t));
      transfer(SYS_WRITE, reply, outputs[i].data, outputs[i].capacity);
    }
  }
  return 0;
}
