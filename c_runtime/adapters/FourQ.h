/* The types of FourQlib's interface. FourQ_api.h has its functions. */
#ifndef LS_FOURQLIB_TYPES_H
#define LS_FOURQLIB_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "FourQlib's interface is for little-endian machines: use limbsmith.h"
#endif

#if defined(__INT_MAX__) && __INT_MAX__ < 32767
#error "limbsmith needs an int of at least 16 bits: build without -mint8"
#endif

/* C++98 hides UINTPTR_MAX. */
#if (defined(__SIZEOF_POINTER__) && __SIZEOF_POINTER__ > 4) || \
    (defined(UINTPTR_MAX) && UINTPTR_MAX > 0xFFFFFFFF)
#define RADIX 64
typedef uint64_t digit_t;
typedef int64_t sdigit_t;
#else
#define RADIX 32
typedef uint32_t digit_t;
typedef int32_t sdigit_t;
#endif

#define NWORDS_FIELD (128 / RADIX)
#define NWORDS_ORDER (256 / RADIX) /* the digits of a scalar, lowest first */

typedef digit_t felm_t[NWORDS_FIELD];
typedef felm_t f2elm_t[2]; /* the real part, and then the imaginary */

typedef struct {
    f2elm_t x, y;
} point_affine;

typedef point_affine point_t[1];

/* Zero is a failure. A status is an int, since -fshort-enums changes the size of a plain enum. */
#if defined(__cplusplus) && __cplusplus >= 201103L
enum ECCRYPTO_STATUS : int
#else
typedef int ECCRYPTO_STATUS;
enum
#endif
{
    ECCRYPTO_ERROR,
    ECCRYPTO_SUCCESS,
    ECCRYPTO_ERROR_DURING_TEST,
    ECCRYPTO_ERROR_UNKNOWN,
    ECCRYPTO_ERROR_NOT_IMPLEMENTED,
    ECCRYPTO_ERROR_NO_MEMORY,
    ECCRYPTO_ERROR_INVALID_PARAMETER,
    ECCRYPTO_ERROR_SHARED_KEY,
    ECCRYPTO_ERROR_SIGNATURE_VERIFICATION,
    ECCRYPTO_ERROR_END_OF_LIST
};

#endif
