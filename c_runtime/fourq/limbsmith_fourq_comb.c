/* Multiples of FourQ's generator. */
#include "limbsmith_fourq_point.h"

#define CURVE(name) ls_fourq_##name
#define COLUMNS LS_FOURQ_COMB_COLUMNS
#define SPACING LS_FOURQ_COMB_SPACING
#define FINISH(p) ls_fourq_to_affine(&(p)->affine, &(p)->extended)

#include "limbsmith_comb.h"
