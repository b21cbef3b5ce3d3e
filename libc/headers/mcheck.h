/* GNU's tracing of allocations, which traces nothing. */
#ifndef _MCHECK_H
#define _MCHECK_H

void mtrace(void);
void muntrace(void);

#endif
