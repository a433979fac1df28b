/* Adds a block of traces to the sums of two groups. Samples are at most 4,096 in size, so the
 * squares of up to 64 lanes fit 31 bits. */
#include <stddef.h>
#include <stdint.h>

/* `member` is all ones where a lane belongs to a group. `sums` holds the sum, then that of squares. */
void accumulate(const int16_t (*samples)[LANES], size_t count, const int16_t member[2][LANES],
                int64_t (*sums)[2][2])
{
    for (size_t i = 0; i < count; i++)
        for (int group = 0; group < 2; group++) {
            int32_t sum = 0, squares = 0;
            for (int lane = 0; lane < LANES; lane++) {
                int16_t x = samples[i][lane] & member[group][lane];
                sum += x;
                squares += x * x;
            }
            sums[i][group][0] += sum;
            sums[i][group][1] += squares;
        }
}
