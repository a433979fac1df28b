/* A program as it would be written for FourQlib's protected functions. */
#include "FourQ_api.h"

typedef struct {
    digit_t k[NWORDS_ORDER];
    point_t point, blinding;
    unsigned char secret[32], pk[64], out[64], length[2], flag, message[300];
} record;

/* There are no writable globals here, so the bytes come from what the buffer held. */
int random_bytes(unsigned char *out, unsigned int n)
{
    for (unsigned int i = 0; i < n; i++)
        ((volatile unsigned char *)out)[i] += (unsigned char)(29 * i + 1);
#ifdef FAILING_SIZE
    return n != FAILING_SIZE;
#else
    return 1;
#endif
}

int run(record *r, unsigned operation)
{
    unsigned int length = r->length[0] | (unsigned)r->length[1] << 8;
    unsigned char *const b = (unsigned char *)r->blinding;
    int status = -1;

    if (operation == 0)
        status = ecc_mul_SCA_secure(r->point, r->blinding, r->k, r->point, r->flag);
    if (operation == 1)
        status = CompressedPublicKeyGeneration_SCA_secure(r->secret, r->pk, b);
    if (operation == 2)
        status = PublicKeyGeneration_SCA_secure(r->secret, r->pk, b);
    if (operation == 3)
        status = SchnorrQ_KeyGeneration_SCA_secure(r->secret, r->pk, b);
    if (operation == 4)
        status = CompressedKeyGeneration_SCA_secure(r->secret, r->pk, b);
    if (operation == 5)
        status = KeyGeneration_SCA_secure(r->secret, r->pk, b);
    if (operation == 6)
        status = SchnorrQ_FullKeyGeneration_SCA_secure(r->secret, r->pk, b);
    if (operation == 7)
        status = CompressedSecretAgreement_SCA_secure(r->secret, r->pk, r->out, b);
    if (operation == 8)
        status = SecretAgreement_SCA_secure(r->secret, r->pk, r->out, b);
    if (operation == 9)
        status = SchnorrQ_Sign_SCA_secure(r->secret, r->pk, r->message, length, r->out, b);
    return status;
}
