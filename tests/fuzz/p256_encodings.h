/* Whatever P-256's readers accept is written back as the same bytes. The input is a compressed key,
 * a digest, and then a signature in DER. */
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t compressed[33], digest[32], pk[64], sig[64], again[72];
    ls_status key, signature;

    TAKE(compressed);
    TAKE(digest);
    key = ls_p256_decompress(pk, compressed);
    REQUIRE(ls_p256_compress(again, pk) == key);
    REQUIRE(key == LS_OK ? SAME(compressed, again) : IS_ZERO(pk));

    signature = ls_p256_signature_from_der(sig, data, size);
    REQUIRE(ls_p256_signature_to_der(again, sig) == signature);
    if (signature == LS_OK)
        REQUIRE(LS_P256_DER_LENGTH(again) == size && memcmp(again, data, size) == 0);

    if (ls_p256_verify(sig, pk, digest) == LS_OK) {
        REQUIRE(key == LS_OK && signature == LS_OK);
        digest[31] ^= 1;
        REQUIRE(ls_p256_verify(sig, pk, digest) == LS_BAD_SIGNATURE);
    }
    return 0;
}
