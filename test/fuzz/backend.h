/*
 * backend.h
 *		Calling the extension's functions with no server around them.
 */
#ifndef FUZZ_BACKEND_H
#define FUZZ_BACKEND_H

#include "fmgr.h"

/* A broken expectation is a crash, which is what libFuzzer looks for. */
#define expect(condition)                                                     \
	((condition) ? (void) 0 : unexpected(#condition, __FILE__, __LINE__))

extern void unexpected(const char *what, const char *file, int line)
	__attribute__((noreturn));

extern bool try_call(PGFunction function, Datum first, Datum second,
					 Datum *result);
extern Datum call(PGFunction function, Datum first, Datum second);
extern const char *last_hint(void);
extern void free_all(void);

#endif /* FUZZ_BACKEND_H */
