# make run CPU=cortex-m0plus, cortex-m4 or cortex-m55

CPU ?= cortex-m4
TFIMP_COMPILE ?= ../../build/bin/tfimp-compile
OUT ?= ../../build/bare-metal-$(CPU)

# For each core: its triple, gcc's float ABI, and the board that QEMU emulates.
cortex-m0plus = thumbv6m-none-eabi soft microbit
cortex-m4 = thumbv7em-none-eabihf hard mps2-an386
cortex-m55 = thumbv8.1m.main-none-eabihf hard mps3-an547
TRIPLE = $(word 1,$($(CPU)))
FLOAT_ABI = $(word 2,$($(CPU)))
BOARD = $(word 3,$($(CPU)))

CC = arm-none-eabi-gcc
CFLAGS = -mcpu=$(CPU) -mthumb -mfloat-abi=$(FLOAT_ABI) -Os -Wall -Wextra -ffreestanding -I$(OUT)

$(OUT)/digits.elf: main.c startup.c $(OUT)/digits.o $(OUT)/samples.inc board.h board.ld sections.ld
	$(CC) $(CFLAGS) -nostdlib -T board.ld $(filter %.c %.o,$^) -lgcc -o $@

# This also writes digits.h.
$(OUT)/digits.o: ../digits/digits.pb | $(OUT)
	$(TFIMP_COMPILE) $< -o $@ --input image=1x8x8x1 --output probs --triple $(TRIPLE) --cpu $(CPU)

$(OUT)/samples.inc: ../digits/samples.txt | $(OUT)
	sed 's/ /, /g; s/.*/{&},/' $< > $@

$(OUT):
	mkdir -p $@

.PHONY: run
run: $(OUT)/digits.elf
	qemu-system-arm -M $(BOARD) -display none -semihosting -kernel $<
