/* Classifies handwritten digits on a microcontroller. */

#include "board.h"
#include "digits.h"

/* Each is its label, and then the ink in each pixel. */
static const uint8_t samples[][1 + digits_input_image_count] = {
#include "samples.inc"
};

/* All the RAM that the model needs, but for its stack. */
static char memory[digits_memory_size];

int main(void) {
  tfimp_instance *network = digits_create_in(memory, sizeof memory);
  int mistakes = 0;
  for (size_t n = 0; n < sizeof samples / sizeof *samples; ++n) {
    float image[digits_input_image_count], probs[digits_output_probs_count];
    for (int i = 0; i < digits_input_image_count; ++i)
      image[i] = samples[n][1 + i];
    if (digits_run(network, image, probs) != TFIMP_OK) {
      boardPrint(tfimp_error(network));
      return 1;
    }
    int best = 0;
    for (int digit = 1; digit < digits_output_probs_count; ++digit)
      if (probs[digit] > probs[best])
        best = digit;

    char line[] = "label 0: predicted 0\n";
    line[6] += samples[n][0];
    line[19] += best;
    boardPrint(line);
    mistakes += best != samples[n][0];
  }
  return mistakes > 0;
}
