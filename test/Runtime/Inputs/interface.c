#include "check.h"
#include "service.h"

static tfimp_instance *instance;

static void show(tfimp_status status) {
  printf("%d: %s\n", status, tfimp_error(instance));
}

static void testOutputs(void) {
  int32_t row[] = {1, 2}, buffer[4];
  int64_t shape[] = {1, 2};

  tfimp_tensor mine = tfimp_output(buffer, sizeof buffer);
  CHECK(!service_join_run(instance, row, shape, row, shape, &mine));
  CHECK(mine.data == buffer && mine.flags == 0 && mine.dtype == TFIMP_INT32);
  CHECK(mine.rank == 2 && mine.shape[0] == 2 && buffer[3] == 2);

  /* Each result is the next call's input, and moves as it grows. */
  tfimp_tensor rows = tfimp_output(NULL, 0);
  CHECK(!service_join_run(instance, row, shape, row, shape, &rows));
  for (int32_t i = 2; i < 100; ++i) {
    row[0] = i;
    CHECK(!service_join_run(instance, row, shape, (const int32_t *)rows.data,
                            rows.shape, &rows));
  }
  CHECK(rows.flags == TFIMP_INSTANCE_OWNED && rows.shape[0] == 100);
  for (int32_t i = 0; i < 99; ++i)
    CHECK(((const int32_t *)rows.data)[2 * i] == 99 - i);

  mine = tfimp_output(buffer, 12);
  show(service_join_run(instance, row, shape, row, shape, &mine));
  mine = tfimp_output(buffer, sizeof buffer);
  show(service_join_run(instance, row, shape, buffer + 2, shape, &mine));
}

static void testInputs(void) {
  const tfimp_entry *join = tfimp_find_entry(instance->model, "join");
  int32_t data[8] = {0};
  int64_t shape[] = {1, 2}, wide[] = {1, 3}, negative[] = {-1, 2};
  int64_t huge[] = {INT64_MAX, 2};
  tfimp_tensor good = tfimp_input(data, TFIMP_INT32, 2, shape), onDevice = good;
  onDevice.flags = TFIMP_ON_DEVICE;
  tfimp_tensor bad[] = {
      tfimp_input(data, TFIMP_FLOAT32, 2, shape),
      tfimp_input(data, TFIMP_INT32, 1, shape),
      tfimp_input(data, TFIMP_INT32, 2, wide),
      tfimp_input(data, TFIMP_INT32, 2, negative),
      tfimp_input(data, TFIMP_INT32, 2, huge),
      tfimp_input(NULL, TFIMP_INT32, 2, shape),
      tfimp_input((char *)data + 1, TFIMP_INT32, 2, shape),
      onDevice,
  };
  tfimp_tensor output = tfimp_output(NULL, 0);
  for (size_t i = 0; i < sizeof bad / sizeof *bad; ++i) {
    tfimp_tensor inputs[] = {good, bad[i]};
    show(tfimp_run(instance, join, inputs, 2, &output, 1, NULL));
  }
  show(tfimp_run(instance, join, &good, 1, &output, 1, NULL));
}

static void testVariables(void) {
  int64_t amount = 5, total;
  CHECK(!service_add_run(instance, &amount, &total) && total == 15);
  amount = 2000;
  show(service_add_run(instance, &amount, &total));
  tfimp_tensor value = tfimp_output(&total, sizeof total);
  CHECK(!tfimp_get_variable(instance, "total", &value) && total == 15);
  show(tfimp_get_variable(instance, "sum", &value));

  tfimp_instance *other = service_create(NULL);
  CHECK(!tfimp_get_variable(other, "total", &value) && total == 10);
  CHECK(!tfimp_share_variables(other, instance));
  tfimp_tensor source = tfimp_input(&amount, TFIMP_INT64, 0, NULL);
  CHECK(!tfimp_set_variable(other, "total", &source));
  tfimp_destroy(other);
  CHECK(!tfimp_get_variable(instance, "total", &value) && total == 2000);
  CHECK(!tfimp_reset_variables(instance));
  CHECK(!tfimp_get_variable(instance, "total", &value) && total == 10);
}

static void testStrings(void) {
  tfimp_tensor result = tfimp_output(NULL, 0);
  show(service_recall_run(instance, &result));
  char bytes[] = "a\0b";
  tfimp_string words[] = {{bytes, 3}, {NULL, 0}};
  int64_t count = 2;
  CHECK(!service_remember_run(instance, words, &count));
  bytes[0] = 'x';

  tfimp_string recalled[2];
  result = tfimp_output(recalled, sizeof recalled);
  CHECK(!service_recall_run(instance, &result));
  CHECK(recalled[0].size == 3 && memcmp(recalled[0].data, "a\0b", 4) == 0);
  CHECK(recalled[1].size == 0);
}

static void testOptions(void) {
  /* As a later release might lay them out. */
  struct {
    tfimp_options known;
    int64_t added;
  } options = {{.struct_size = sizeof options, .threads = 1}, 0};
  for (int variant = 0; variant < 3; ++variant) {
    options.added = variant == 1;
    options.known.device = variant == 2;
    instance = service_create(&options.known);
    int64_t amount = 1, total;
    show(service_add_run(instance, &amount, &total));
    tfimp_destroy(instance);
  }

  /* As the first release laid them out. What follows them is not theirs. */
  options.known.struct_size = offsetof(tfimp_options, timeout_ms);
  options.known.device = 0;
  options.known.timeout_ms = -1;
  instance = service_create(&options.known);
  int64_t amount = 1, total;
  CHECK(!service_add_run(instance, &amount, &total));
  tfimp_destroy(instance);

  instance = NULL;
  show(tfimp_reset_variables(instance));
}

int main(void) {
  instance = service_create(NULL);
  CHECK(instance->model->version == TFIMP_INTERFACE_VERSION);
  testOutputs();
  testInputs();
  testVariables();
  testStrings();
  tfimp_destroy(instance);
  testOptions();
  return 0;
}
