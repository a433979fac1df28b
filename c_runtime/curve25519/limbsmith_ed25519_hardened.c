#include "limbsmith_ed25519.h"

#include "limbsmith_hardened.h"
