/* A program as it would be written for FourQlib. Each function takes its arguments from one buffer. */
#include "FourQ_api.h"
#include "FourQ_params.h"

typedef struct {
    digit_t k[NWORDS_ORDER], l[NWORDS_ORDER];
    point_t point;
    unsigned char secret[32], pk[64], out[64], valid, flag, length[2], message[300];
} record;

#ifndef DRAWN
#define DRAWN(i, old) (i + 1) /* byte i, in place of an old one */
#endif

#ifndef NO_RANDOM_BYTES
int random_bytes(unsigned char *out, unsigned int n)
{
    for (unsigned int i = 0; i < n; i++)
        ((volatile unsigned char *)out)[i] = (unsigned char)DRAWN(i, out[i]);
    return 1;
}
#endif

int run(record *r, unsigned operation)
{
    unsigned int valid = 7, length = r->length[0] | (unsigned)r->length[1] << 8;
    int status = -1;

    if (operation == 0)
        status = (eccset(r->point), 1);
    if (operation == 1)
        status = ecc_mul(r->point, r->k, r->point, r->flag);
    if (operation == 2)
        status = ecc_mul_fixed(r->k, r->point);
    if (operation == 3)
        status = ecc_mul_double(r->k, r->point, r->l, r->point);
    if (operation == 4)
        status = CompressedPublicKeyGeneration(r->secret, r->pk);
    if (operation == 5)
        status = PublicKeyGeneration(r->secret, r->pk);
    if (operation == 6)
        status = SchnorrQ_KeyGeneration(r->secret, r->pk);
    if (operation == 7)
        status = CompressedKeyGeneration(r->secret, r->pk);
    if (operation == 8)
        status = KeyGeneration(r->secret, r->pk);
    if (operation == 9)
        status = SchnorrQ_FullKeyGeneration(r->secret, r->pk);
    if (operation == 10)
        status = CompressedSecretAgreement(r->secret, r->pk, r->out);
    if (operation == 11)
        status = SecretAgreement(r->secret, r->pk, r->out);
    if (operation == 12)
        status = SchnorrQ_Sign(r->secret, r->pk, r->message, length, r->out);
    if (operation == 13)
        status = SchnorrQ_Verify(r->pk, r->message, length, r->out, &valid);
    if (operation == 14)
        status = crypto_sha512(r->message, length, r->out);
    r->valid = (unsigned char)valid;
    return status;
}
