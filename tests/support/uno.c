/* Runs a sketch on a whole ATmega328P in simavr: uno FLASH.bin EEPROM.bin
 *
 * The serial port is standard input and output. A line is sent after each '>' that the sketch
 * prints. The run ends at a prompt with no line left, or when the sketch exits. Standard error
 * then gets the lowest address of the stack outside interrupts, and the most that a handler took.
 */
#include <stdio.h>
#include <stdlib.h>

#include <simavr/avr_eeprom.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_avr.h>

#define HZ 16000000
#define MAX_CYCLES (60 * HZ)
#define CHARACTER_CYCLES 4000 /* slower than the line, as simavr's queue is short */
#define JUMP_TO_SELF 0xCFFF

static int prompted;

static void on_character(avr_irq_t *irq, uint32_t character, void *unused)
{
    (void)irq, (void)unused;
    putchar((int)character);
    prompted |= character == '>';
}

static uint32_t load(const char *path, uint8_t *memory, size_t size)
{
    FILE *file = fopen(path, "rb");

    if (!file)
        exit(2);
    size = fread(memory, 1, size, file);
    fclose(file);
    return (uint32_t)size;
}

static void quiet(avr_t *avr, const int level, const char *format, va_list arguments)
{
    (void)avr, (void)level, (void)format, (void)arguments;
}

int main(int count, char **paths)
{
    static uint8_t eeprom[1024];
    uint32_t uart_flags = 0; /* no echo, and no sleeping while the sketch polls */
    unsigned lowest = 0xFFFF, interrupted = 0, handler = 0;
    avr_cycle_count_t next_character = 0;

    avr_global_logger_set(quiet);
    avr_t *avr = avr_make_mcu_by_name("atmega328p");
    if (count != 3 || avr_init(avr))
        return 2;
    avr->frequency = HZ;
    avr->codeend = load(paths[1], avr->flash, avr->flashend + 1);
    avr_eeprom_desc_t stored = {eeprom, 0, load(paths[2], eeprom, sizeof eeprom)};
    avr_ioctl(avr, AVR_IOCTL_EEPROM_SET, &stored);
    avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &uart_flags);
    avr_irq_t *uart = avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), 0);
    avr_irq_register_notify(uart + UART_IRQ_OUTPUT, on_character, NULL);

    while (avr->cycle < MAX_CYCLES && avr_run(avr) == cpu_Running) {
        unsigned opcode = avr->flash[avr->pc] | avr->flash[avr->pc + 1] << 8;
        unsigned top = (avr->data[R_SPL] | avr->data[R_SPH] << 8) + 1u;

        if (avr->interrupts.running_ptr) {
            if (!interrupted)
                interrupted = top + 2; /* before the return address was pushed */
            if (interrupted > top + handler)
                handler = interrupted - top;
        } else {
            interrupted = 0;
            /* Before an OUT, the stack pointer may be half written. */
            if (top < lowest && (opcode & 0xF800) != 0xB800)
                lowest = top;
        }
        int character = 0;
        if (prompted && avr->cycle >= next_character && (character = getchar()) != EOF) {
            avr_raise_irq(uart + UART_IRQ_INPUT, (uint32_t)character);
            next_character = avr->cycle + CHARACTER_CYCLES;
            prompted = character != '\n';
        }
        if (character == EOF || (opcode == JUMP_TO_SELF && !avr->sreg[S_I])) {
            fprintf(stderr, "%u %u\n", lowest, handler);
            return 0;
        }
    }
    fprintf(stderr, "the sketch crashed or hung, at %#x\n", (unsigned)avr->pc);
    return 1;
}
