#include "limbsmith_schnorrq.h"

#include "limbsmith_hardened.h"
