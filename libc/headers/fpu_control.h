/* The x87's control word. Doubles do not use that unit on x86-64, so setting it changes nothing. */
#ifndef _FPU_CONTROL_H
#define _FPU_CONTROL_H

typedef unsigned short fpu_control_t;

#define _FPU_MASK_IM 0x01
#define _FPU_MASK_DM 0x02
#define _FPU_MASK_ZM 0x04
#define _FPU_MASK_OM 0x08
#define _FPU_MASK_UM 0x10
#define _FPU_MASK_PM 0x20
#define _FPU_SINGLE 0
#define _FPU_DOUBLE 0x200
#define _FPU_EXTENDED 0x300
#define _FPU_RC_NEAREST 0
#define _FPU_RC_DOWN 0x400
#define _FPU_RC_UP 0x800
#define _FPU_RC_ZERO 0xc00
#define _FPU_DEFAULT 0x37f
#define _FPU_IEEE _FPU_DEFAULT

#define _FPU_GETCW(word) ((word) = _FPU_DEFAULT)
#define _FPU_SETCW(word) ((void)(word))

#endif
