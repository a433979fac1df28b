/* The constants that define FourQ, under FourQlib's names. Each has 64-bit words, lowest first, and
 * an element of the field has its real part first. FourQlib's internal functions, its tables and its
 * other constants are not offered.
 */
#ifndef LS_FOURQLIB_PARAMS_H
#define LS_FOURQLIB_PARAMS_H

#include "FourQ_api.h"

__attribute__((unused)) static const uint64_t PARAMETER_d[4] = {
    0x0000000000000142u, 0x00000000000000E4u, 0xB3821488F1FC0C8Du, 0x5E472F846657E0FCu};
__attribute__((unused)) static const uint64_t GENERATOR_x[4] = {
    0x286592AD7B3833AAu, 0x1A3472237C2FB305u, 0x96869FB360AC77F6u, 0x1E1F553F2878AA9Cu};
__attribute__((unused)) static const uint64_t GENERATOR_y[4] = {
    0xB924A2462BCBB287u, 0x0E3FEE9BA120785Au, 0x49A7C344844C8B5Cu, 0x6E1C4AF8630E0242u};
__attribute__((unused)) static const uint64_t curve_order[4] = {
    0x2FB2540EC7768CE7u, 0xDFBD004DFE0F7999u, 0xF05397829CBC14E5u, 0x0029CBC14E5E0A72u};

#endif
