/* The groups of timers. Some libraries define their own before they include this. */
#ifndef UNITRACE_TAU_GROUPS_H
#define UNITRACE_TAU_GROUPS_H

#ifndef TAU_DEFAULT
#define TAU_DEFAULT 0xffffffff
#endif
#ifndef TAU_DISABLE
#define TAU_DISABLE 0x0
#endif
#ifndef TAU_MESSAGE
#define TAU_MESSAGE 0x1
#endif
#ifndef TAU_PETE
#define TAU_PETE 0x2
#endif
#ifndef TAU_VIZ
#define TAU_VIZ 0x4
#endif
#ifndef TAU_ASSIGN
#define TAU_ASSIGN 0x8
#endif
#ifndef TAU_IO
#define TAU_IO 0x10
#endif
#ifndef TAU_FIELD
#define TAU_FIELD 0x20
#endif
#ifndef TAU_LAYOUT
#define TAU_LAYOUT 0x40
#endif
#ifndef TAU_SPARSE
#define TAU_SPARSE 0x80
#endif
#ifndef TAU_DOMAINMAP
#define TAU_DOMAINMAP 0x100
#endif
#ifndef TAU_UTILITY
#define TAU_UTILITY 0x200
#endif
#ifndef TAU_REGION
#define TAU_REGION 0x400
#endif
#ifndef TAU_PARTICLE
#define TAU_PARTICLE 0x800
#endif
#ifndef TAU_MESHES
#define TAU_MESHES 0x1000
#endif
#ifndef TAU_SUBFIELD
#define TAU_SUBFIELD 0x2000
#endif
#ifndef TAU_COMMUNICATION
#define TAU_COMMUNICATION 0x4000
#endif
#ifndef TAU_DESCRIPTOR_OVERHEAD
#define TAU_DESCRIPTOR_OVERHEAD 0x8000
#endif
#ifndef TAU_BLITZ
#define TAU_BLITZ 0x10000
#endif
#ifndef TAU_HPCXX
#define TAU_HPCXX 0x20000
#endif
#ifndef TAU_PYTHON
#define TAU_PYTHON 0x40000
#endif
#ifndef TAU_KOKKOS
#define TAU_KOKKOS 0x80000
#endif
#ifndef TAU_FFT
#define TAU_FFT 0x100000
#endif
#ifndef TAU_ACLMPL
#define TAU_ACLMPL 0x200000
#endif
#ifndef TAU_PAWS1
#define TAU_PAWS1 0x400000
#endif
#ifndef TAU_PAWS2
#define TAU_PAWS2 0x800000
#endif
#ifndef TAU_PAWS3
#define TAU_PAWS3 0x1000000
#endif
#ifndef TAU_EXCLUDE
#define TAU_EXCLUDE 0x4000000
#endif
#ifndef TAU_USER4
#define TAU_USER4 0x8000000
#endif
#ifndef TAU_USER3
#define TAU_USER3 0x10000000
#endif
#ifndef TAU_USER2
#define TAU_USER2 0x20000000
#endif
#ifndef TAU_USER1
#define TAU_USER1 0x40000000
#endif
#ifndef TAU_USER
#define TAU_USER 0x80000000
#endif
#ifndef TAU_GROUP_0
#define TAU_GROUP_0 0x80000000
#endif
#ifndef TAU_GROUP_1
#define TAU_GROUP_1 0x40000000
#endif
#ifndef TAU_GROUP_2
#define TAU_GROUP_2 0x20000000
#endif
#ifndef TAU_GROUP_3
#define TAU_GROUP_3 0x10000000
#endif
#ifndef TAU_GROUP_4
#define TAU_GROUP_4 0x8000000
#endif
#ifndef TAU_GROUP_5
#define TAU_GROUP_5 0x4000000
#endif
#ifndef TAU_GROUP_6
#define TAU_GROUP_6 0x2000000
#endif
#ifndef TAU_GROUP_7
#define TAU_GROUP_7 0x1000000
#endif
#ifndef TAU_GROUP_8
#define TAU_GROUP_8 0x800000
#endif
#ifndef TAU_GROUP_9
#define TAU_GROUP_9 0x400000
#endif
#ifndef TAU_GROUP_10
#define TAU_GROUP_10 0x200000
#endif
#ifndef TAU_GROUP_11
#define TAU_GROUP_11 0x100000
#endif
#ifndef TAU_GROUP_12
#define TAU_GROUP_12 0x80000
#endif
#ifndef TAU_GROUP_13
#define TAU_GROUP_13 0x40000
#endif
#ifndef TAU_GROUP_14
#define TAU_GROUP_14 0x20000
#endif
#ifndef TAU_GROUP_15
#define TAU_GROUP_15 0x10000
#endif
#ifndef TAU_GROUP_16
#define TAU_GROUP_16 0x8000
#endif
#ifndef TAU_GROUP_17
#define TAU_GROUP_17 0x4000
#endif
#ifndef TAU_GROUP_18
#define TAU_GROUP_18 0x2000
#endif
#ifndef TAU_GROUP_19
#define TAU_GROUP_19 0x1000
#endif
#ifndef TAU_GROUP_20
#define TAU_GROUP_20 0x800
#endif
#ifndef TAU_GROUP_21
#define TAU_GROUP_21 0x400
#endif
#ifndef TAU_GROUP_22
#define TAU_GROUP_22 0x200
#endif
#ifndef TAU_GROUP_23
#define TAU_GROUP_23 0x100
#endif
#ifndef TAU_GROUP_24
#define TAU_GROUP_24 0x80
#endif
#ifndef TAU_GROUP_25
#define TAU_GROUP_25 0x40
#endif
#ifndef TAU_GROUP_26
#define TAU_GROUP_26 0x20
#endif
#ifndef TAU_GROUP_27
#define TAU_GROUP_27 0x10
#endif
#ifndef TAU_GROUP_28
#define TAU_GROUP_28 0x8
#endif
#ifndef TAU_GROUP_29
#define TAU_GROUP_29 0x4
#endif
#ifndef TAU_GROUP_30
#define TAU_GROUP_30 0x2
#endif
#ifndef TAU_GROUP_31
#define TAU_GROUP_31 0x1
#endif

#endif
