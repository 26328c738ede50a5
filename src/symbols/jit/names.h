/* The names that V8 and the JVM give their code, as a programmer of the language would say them: one for each
 * function, whichever compiler made the code. */
#pragma once

#include "base/text.h"

struct tidy_name {
    char *name;
    char *file; /* where the function starts; or NULL */
    u32 line;
};

/* "JS:*parse /app/a.js:7:15" gives "js::parse:/app/a.js:7", and "int org.app.Parser.parse(int)" gives
 * "org.app.Parser.parse". Other names stay as they are. */
struct tidy_name tidy_name_of(const char *name);
void tidy_name_deinit(struct tidy_name *tidy);

bool name_is_of_v8(const char *name);

/* Drops the address from the name of a hidden class, such as a lambda's, which differs in each run. In place.
 */
void java_class_drop_address(char *name);
