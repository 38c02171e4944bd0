/* conda-forge's PostgreSQL 18 expects this header, which glibc has dropped. */
#include <locale.h>
