#include "go_asm.h"
#include "textflag.h"

// SI is the lanes, CX the first of the eight at hand, and DX their count. DI is 0, as the base of whole addresses.
#define START \
	MOVQ l+0(FP), SI; \
	MOVQ lanes_count(SI), DX; \
	VPMOVZXDQ lanes_owed(SI), Z31; \
	XORQ CX, CX; \
	XORQ DI, DI

#define NEXT ADDQ $8, CX; CMPQ CX, DX; JLT loop

#define BROADCAST(value, to) MOVQ value, AX; VPBROADCASTQ AX, to

// AT puts the tuples' places in Z0.
#define AT \
	VMOVDQU64 lanes_offsets(SI)(CX*8), Z0; \
	VPERMQ Z31, Z0, Z1; \
	VPADDQ Z1, Z0, Z0

// NOTE adds the lanes of a mask to a set.
#define NOTE(mask, set) KMOVB mask, AX; SHLXQ CX, AX, AX; ORQ AX, set

// func readHeadersAVX512(l *lanes, columns int) uint64
TEXT ·readHeadersAVX512(SB), NOSPLIT, $0-24
	START
	MOVQ columns+8(FP), BX
	VPBROADCASTQ BX, Z16
	BROADCAST($24, Z17)          // SizeofHeapTupleHeader, aligned
	BROADCAST($0x7FF, Z18)       // HEAP_NATTS_MASK
	BROADCAST($0xFF, Z19)
	BROADCAST($0x100000000, Z20) // HEAP_HASNULL
	BROADCAST($7, Z21)
	BROADCAST($184, Z22)         // the bit at which t_bits starts
	BROADCAST($const_lost, Z23)
	VPTERNLOGQ $0xFF, Z24, Z24, Z24 // all ones
	VMOVDQA64 Z24, Z25           // everywhere

loop:
	VPMOVZXDQ lanes_lengths(SI)(CX*4), Z0
	VMOVDQU64 lanes_tuples(SI)(CX*8), Z1
	VPCMPUQ $5, Z17, Z0, K2
	VPXORQ Z2, Z2, Z2
	VPGATHERQQ 16(DI)(Z1*1), K2, Z2 // t_infomask2 from bit 16, t_infomask, t_hoff, and a byte of t_bits
	VPSRLQ $16, Z2, Z3
	VPANDQ Z18, Z3, Z3 // attributes
	VPSRLQ $48, Z2, Z4
	VPANDQ Z19, Z4, Z4 // t_hoff
	VPTESTMQ Z20, Z2, K3

	VPCMPUQ $5, Z16, Z3, K1 // the valid ones
	VPTESTNMQ Z21, Z4, K1, K1
	VPCMPUQ $2, Z0, Z4, K1, K1
	VMOVDQA64 Z22, Z5
	VPADDQ Z3, Z5, K3, Z5
	VPSLLQ $3, Z4, Z6
	VPCMPUQ $2, Z6, Z5, K1, K1
	VPBLENDMQ Z4, Z23, K1, Z5
	VMOVDQU64 Z5, lanes_offsets(SI)(CX*8)

	KANDB K1, K3, K3
	VMOVDQA64 Z24, Z5
	VPSRLQ $56, Z2, K3, Z5
	VPCMPUQ $6, Z17, Z4, K3, K3 // those whose bitmap is longer
	CMPQ BX, $8
	JLE store
	KORTESTB K3, K3
	JEQ store
	VPGATHERQQ 23(DI)(Z1*1), K3, Z5

store:
	VMOVDQU64 Z5, lanes_present(SI)(CX*8)
	VPANDQ Z5, Z25, Z25
	NEXT
	VMOVDQA64 Z25, Z0
	VEXTRACTI64X4 $1, Z0, Y1
	VPAND Y1, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPAND X1, X0, X0
	VPEXTRQ $1, X0, AX
	VMOVQ X0, BX
	ANDQ BX, AX
	MOVQ AX, ret+16(FP)
	VZEROUPPER
	RET

// func overFixedAVX512(l *lanes, bit, length, padding uint64) (absent uint64)
TEXT ·overFixedAVX512(SB), NOSPLIT, $0-40
	START
	BROADCAST(bit+8(FP), Z16)
	BROADCAST(length+16(FP), Z17)
	BROADCAST(padding+24(FP), Z18)
	XORQ R8, R8

loop:
	AT
	VPTESTMQ lanes_present(SI)(CX*8), Z16, K1
	VPADDQ Z18, Z0, Z1
	VPANDNQ Z1, Z18, Z1
	VPADDQ Z17, Z1, K1, Z0
	VMOVDQU64 Z0, lanes_offsets(SI)(CX*8)
	KNOTB K1, K1
	NOTE(K1, R8)
	NEXT
	MOVQ R8, absent+32(FP)
	VZEROUPPER
	RET

// func overShortAVX512(l *lanes, bit uint64) (absent, long uint64)
TEXT ·overShortAVX512(SB), NOSPLIT, $0-32
	START
	BROADCAST(bit+8(FP), Z16)
	BROADCAST($0x100000000000000, Z17) // the bit that marks a one-byte header
	BROADCAST($1, Z18)
	XORQ R8, R8
	XORQ R9, R9

loop:
	AT
	VPTESTMQ lanes_present(SI)(CX*8), Z16, K1
	VPMOVZXDQ lanes_lengths(SI)(CX*4), Z1
	VPCMPUQ $1, Z1, Z0, K1, K2
	VPADDQ lanes_tuples(SI)(CX*8), Z0, Z1
	VPXORQ Z2, Z2, Z2
	VPGATHERQQ -7(DI)(Z1*1), K2, Z2 // ends with the header
	VPTESTMQ Z17, Z2, K2
	VPSRLQ.Z $57, Z2, K2, Z2 // the size, which is 0 for a TOAST pointer too
	VPADDQ Z2, Z0, Z0
	VMOVDQU64 Z0, lanes_offsets(SI)(CX*8)
	VPSUBUSW Z18, Z2, Z3
	VMOVDQU64 Z3, lanes_sizes(SI)(CX*8)
	VPTESTNMQ Z2, Z2, K1, K2
	KNOTB K1, K1
	NOTE(K1, R8)
	NOTE(K2, R9)
	NEXT
	MOVQ R8, absent+16(FP)
	MOVQ R9, long+24(FP)
	VZEROUPPER
	RET

// func lastWordsAVX512(l *lanes, out *[laneCount]int64, shift, sign uint64)
TEXT ·lastWordsAVX512(SB), NOSPLIT, $0-32
	START
	MOVQ out+8(FP), BX
	BROADCAST(shift+16(FP), Z16)
	BROADCAST(sign+24(FP), Z17)

loop:
	AT
	VPMOVZXDQ lanes_lengths(SI)(CX*4), Z1
	VPCMPUQ $2, Z1, Z0, K1
	VPADDQ lanes_tuples(SI)(CX*8), Z0, Z1
	VPXORQ Z2, Z2, Z2
	VPGATHERQQ -8(DI)(Z1*1), K1, Z2
	VPSRLVQ Z16, Z2, Z2
	VPXORQ Z17, Z2, Z2
	VPSUBQ Z17, Z2, Z2
	VMOVDQU64 Z2, (BX)(CX*8)
	NEXT
	VZEROUPPER
	RET

// func overrunAVX512(l *lanes) uint64
TEXT ·overrunAVX512(SB), NOSPLIT, $0-16
	START
	XORQ R8, R8

loop:
	AT
	VPMOVZXDQ lanes_lengths(SI)(CX*4), Z1
	VPCMPUQ $6, Z1, Z0, K1
	NOTE(K1, R8)
	NEXT
	MOVQ R8, ret+8(FP)
	VZEROUPPER
	RET
