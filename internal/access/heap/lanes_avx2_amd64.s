#include "go_asm.h"
#include "textflag.h"

// SI is the lanes, CX the first of the four at hand, and DX their count. DI is 0, as the base of whole addresses, and so is Y13.
#define START \
	MOVQ l+0(FP), SI; \
	MOVQ lanes_count(SI), DX; \
	VMOVDQU lanes_owed(SI), Y14; \
	VPXOR Y13, Y13, Y13; \
	XORQ CX, CX; \
	XORQ DI, DI

#define NEXT ADDQ $4, CX; CMPQ CX, DX; JLT loop

#define BROADCAST(value, to) MOVQ value, AX; VMOVQ AX, X0; VPBROADCASTQ X0, to

// AT puts the tuples' places in Y0.
#define AT \
	VMOVDQU lanes_offsets(SI)(CX*8), Y0; \
	VPERMD Y14, Y0, Y1; \
	VPBLENDD $0xAA, Y13, Y1, Y1; \
	VPADDQ Y1, Y0, Y0

// NOTE adds the lanes of a mask to a set.
#define NOTE(mask, set) VMOVMSKPD mask, AX; SHLXQ CX, AX, AX; ORQ AX, set

// func readHeadersAVX2(l *lanes, columns int) uint64
TEXT ·readHeadersAVX2(SB), NOSPLIT, $0-24
	START
	MOVQ columns+8(FP), BX
	BROADCAST(BX, Y8)
	BROADCAST($23, Y9)     // where t_bits starts
	BROADCAST($0x7FF, Y10) // HEAP_NATTS_MASK
	BROADCAST($0xF8, Y11)  // the bits of an aligned t_hoff
	BROADCAST($const_lost, Y12)
	VPCMPEQQ Y14, Y14, Y14 // all ones
	VPXOR Y15, Y15, Y15    // the columns that have a NULL

loop:
	VPMOVZXDQ lanes_lengths(SI)(CX*4), Y0
	VMOVDQU lanes_tuples(SI)(CX*8), Y1
	VPCMPGTQ Y9, Y0, Y3
	VPXOR Y2, Y2, Y2
	VPGATHERQQ Y3, 16(DI)(Y1*1), Y2 // t_infomask2 from bit 16, t_infomask, t_hoff, and a byte of t_bits
	VPSRLQ $16, Y2, Y3
	VPAND Y10, Y3, Y3 // attributes
	VPSLLQ $8, Y2, Y4
	VPSRLQ $56, Y4, Y4 // t_hoff
	VPSLLQ $31, Y2, Y5
	VPCMPGTQ Y5, Y13, Y5 // HEAP_HASNULL

	VPCMPGTQ Y3, Y8, Y6 // the invalid ones
	VPCMPGTQ Y0, Y4, Y0
	VPOR Y0, Y6, Y6
	VPANDN Y4, Y11, Y0
	VPCMPGTQ Y13, Y0, Y0
	VPOR Y0, Y6, Y6
	VPSUBQ Y9, Y4, Y7
	VPSLLQ $3, Y7, Y7 // room for the bitmap, in bits
	VPAND Y5, Y3, Y3
	VPCMPGTQ Y7, Y3, Y0
	VPOR Y0, Y6, Y6
	VPBLENDVB Y6, Y12, Y4, Y0
	VMOVDQU Y0, lanes_offsets(SI)(CX*8)

	VPANDN Y5, Y6, Y5
	VPSRLQ $56, Y2, Y2
	VPBLENDVB Y5, Y2, Y14, Y2
	VPCMPGTQ Y9, Y7, Y7
	VPAND Y7, Y5, Y5 // those whose bitmap is longer
	CMPQ BX, $8
	JLE store
	VPTEST Y5, Y5
	JEQ store
	VPGATHERQQ Y5, 23(DI)(Y1*1), Y2

store:
	VMOVDQU Y2, lanes_present(SI)(CX*8)
	VPXOR Y14, Y2, Y2
	VPOR Y2, Y15, Y15
	NEXT
	VEXTRACTI128 $1, Y15, X0
	VPOR X15, X0, X0
	VPEXTRQ $1, X0, AX
	VMOVQ X0, BX
	ORQ BX, AX
	NOTQ AX
	MOVQ AX, ret+16(FP)
	VZEROUPPER
	RET

// func overFixedAVX2(l *lanes, bit, length, padding uint64) (absent uint64)
TEXT ·overFixedAVX2(SB), NOSPLIT, $0-40
	START
	BROADCAST(bit+8(FP), Y8)
	BROADCAST(length+16(FP), Y9)
	BROADCAST(padding+24(FP), Y10)
	XORQ R8, R8

loop:
	AT
	VPAND lanes_present(SI)(CX*8), Y8, Y2
	VPCMPEQQ Y13, Y2, Y2
	VPADDQ Y10, Y0, Y1
	VPANDN Y1, Y10, Y1
	VPADDQ Y9, Y1, Y1
	VPBLENDVB Y2, Y0, Y1, Y0
	VMOVDQU Y0, lanes_offsets(SI)(CX*8)
	NOTE(Y2, R8)
	NEXT
	MOVQ R8, absent+32(FP)
	VZEROUPPER
	RET

// func overShortAVX2(l *lanes, bit uint64) (absent, long uint64)
TEXT ·overShortAVX2(SB), NOSPLIT, $0-32
	START
	BROADCAST(bit+8(FP), Y8)
	BROADCAST($1, Y9)
	XORQ R8, R8
	XORQ R9, R9

loop:
	AT
	VPAND lanes_present(SI)(CX*8), Y8, Y4
	VPCMPEQQ Y13, Y4, Y4
	VPMOVZXDQ lanes_lengths(SI)(CX*4), Y1
	VPCMPGTQ Y0, Y1, Y3
	VPANDN Y3, Y4, Y3
	VPADDQ lanes_tuples(SI)(CX*8), Y0, Y1
	VPXOR Y2, Y2, Y2
	VPGATHERQQ Y3, -7(DI)(Y1*1), Y2 // ends with the header
	VPSLLQ $7, Y2, Y3
	VPCMPGTQ Y3, Y13, Y3 // whether it is marked as one byte
	VPSRLQ $57, Y2, Y2
	VPAND Y3, Y2, Y2 // the size, which is 0 for a TOAST pointer too
	VPADDQ Y2, Y0, Y0
	VMOVDQU Y0, lanes_offsets(SI)(CX*8)
	VPSUBUSW Y9, Y2, Y3
	VMOVDQU Y3, lanes_sizes(SI)(CX*8)
	VPCMPEQQ Y13, Y2, Y2
	VPANDN Y2, Y4, Y2
	NOTE(Y4, R8)
	NOTE(Y2, R9)
	NEXT
	MOVQ R8, absent+16(FP)
	MOVQ R9, long+24(FP)
	VZEROUPPER
	RET

// func lastWordsAVX2(l *lanes, out *[laneCount]int64, shift, sign uint64)
TEXT ·lastWordsAVX2(SB), NOSPLIT, $0-32
	START
	MOVQ out+8(FP), BX
	BROADCAST(shift+16(FP), Y8)
	BROADCAST(sign+24(FP), Y9)
	VPCMPEQQ Y10, Y10, Y10

loop:
	AT
	VPMOVZXDQ lanes_lengths(SI)(CX*4), Y1
	VPCMPGTQ Y1, Y0, Y3
	VPXOR Y10, Y3, Y3
	VPADDQ lanes_tuples(SI)(CX*8), Y0, Y1
	VPXOR Y2, Y2, Y2
	VPGATHERQQ Y3, -8(DI)(Y1*1), Y2
	VPSRLVQ Y8, Y2, Y2
	VPXOR Y9, Y2, Y2
	VPSUBQ Y9, Y2, Y2
	VMOVDQU Y2, (BX)(CX*8)
	NEXT
	VZEROUPPER
	RET

// func overrunAVX2(l *lanes) uint64
TEXT ·overrunAVX2(SB), NOSPLIT, $0-16
	START
	XORQ R8, R8

loop:
	AT
	VPMOVZXDQ lanes_lengths(SI)(CX*4), Y1
	VPCMPGTQ Y1, Y0, Y1
	NOTE(Y1, R8)
	NEXT
	MOVQ R8, ret+8(FP)
	VZEROUPPER
	RET

DATA ramp<>+0(SB)/8, $0
DATA ramp<>+8(SB)/8, $1
DATA ramp<>+16(SB)/8, $2
DATA ramp<>+24(SB)/8, $3
GLOBL ramp<>(SB), RODATA|NOPTR, $32

// func takeNormalAVX2(out *Tuples, p *page.Page, first uint64, n, last int) int
TEXT ·takeNormalAVX2(SB), NOSPLIT, $0-48
	MOVQ out+0(FP), DI
	MOVQ p+8(FP), SI
	MOVQ n+24(FP), CX
	MOVQ last+32(FP), DX
	MOVQ Tuples_Count(DI), BX
	MOVQ first+16(FP), R8
	ADDQ CX, R8
	BROADCAST(R8, Y1)
	VPADDQ ramp<>(SB), Y1, Y1 // the TIDs
	BROADCAST($4, Y8)
	BROADCAST(SI, Y9)
	BROADCAST($0x00007FFF00007FFF, Y10) // lp_off
	BROADCAST($0x0001800000018000, Y11) // lp_flags
	BROADCAST($0x0000800000008000, Y12) // LP_NORMAL
	BROADCAST($0x0000001800000018, Y13) // the shortest tuple
	BROADCAST($0x0000200000002000, Y14) // BLCKSZ

loop:
	MOVQ DX, R9
	SUBQ CX, R9
	INCQ R9 // the lines that are left
	JLE done
	VMOVDQU 20(SI)(CX*4), X2
	VPAND X10, X2, X3
	VPSRLD $17, X2, X4 // lp_len
	VPAND X11, X2, X2
	VPCMPEQD X12, X2, X2
	VPCMPGTD X4, X13, X5
	VPANDN X2, X5, X2
	VPADDD X3, X4, X5
	VPCMPGTD X14, X5, X5
	VPANDN X2, X5, X2
	VPAND X2, X3, X3 // No pointer may lead out of the page.
	VPMOVZXDQ X3, Y3
	VPADDQ Y9, Y3, Y3
	VMOVDQU Y3, Tuples_starts(DI)(BX*8)
	VMOVDQU X4, Tuples_lengths(DI)(BX*4)
	VMOVDQU Y1, Tuples_TIDs(DI)(BX*8)
	VPADDQ Y8, Y1, Y1
	VMOVMSKPS X2, AX
	CMPQ AX, $15
	JNE partial
	CMPQ R9, $4
	JLT partial
	ADDQ $4, BX
	ADDQ $4, CX
	JMP loop

partial:
	NOTL AX
	TZCNTL AX, AX
	CMPQ R9, AX
	CMOVQLT R9, AX
	ADDQ AX, BX
	ADDQ AX, CX

done:
	MOVQ BX, Tuples_Count(DI)
	MOVQ CX, ret+40(FP)
	VZEROUPPER
	RET
