/* The guest addresses that the interfaces in `haliotis/` do not give. */
#ifndef HALIOTIS_SHARED_ADDRESSES_H
#define HALIOTIS_SHARED_ADDRESSES_H

/* Where a program that maps files can read the shared region. No heap reaches this far. */
#define HAL_SHARED_ADDRESS 0x100000000ul

#endif
