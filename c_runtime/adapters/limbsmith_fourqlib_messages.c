/* The names of FourQlib's statuses. Some chips keep text in RAM, so this is linked only if used. */
#include "FourQ_api.h"

/* One string, since a table of pointers would need relocating in position-independent code. */
static const char names[] = "ECCRYPTO_ERROR\0"
                            "ECCRYPTO_SUCCESS\0"
                            "ECCRYPTO_ERROR_DURING_TEST\0"
                            "ECCRYPTO_ERROR_UNKNOWN\0"
                            "ECCRYPTO_ERROR_NOT_IMPLEMENTED\0"
                            "ECCRYPTO_ERROR_NO_MEMORY\0"
                            "ECCRYPTO_ERROR_INVALID_PARAMETER\0"
                            "ECCRYPTO_ERROR_SHARED_KEY\0"
                            "ECCRYPTO_ERROR_SIGNATURE_VERIFICATION\0"
                            "not an ECCRYPTO_STATUS";

const char *FourQ_get_error_message(ECCRYPTO_STATUS status)
{
    const char *name = names;

    if (status < 0 || status > ECCRYPTO_ERROR_END_OF_LIST)
        status = ECCRYPTO_ERROR_END_OF_LIST;
    while (status)
        if (!*name++)
            status--;
    return name;
}
