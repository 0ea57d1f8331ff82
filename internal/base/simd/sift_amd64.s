#include "go_asm.h"
#include "textflag.h"

// MASK sets a mask to the first count lanes, none if that is negative. It needs 64 in R14.
#define MASK(count, to) \
	XORL AX, AX; \
	TESTQ count, count; \
	CMOVQGT count, AX; \
	CMPQ AX, R14; \
	CMOVQGT R14, AX; \
	BZHIQ AX, R15, AX; \
	KMOVQ AX, to

// func siftAVX512(s *Sieve, texts [][]byte, rows, kept []uint16) int
// A load under a mask cannot fault on the lanes that it leaves out.
TEXT ·siftAVX512(SB), NOSPLIT, $0-88
	MOVQ s+0(FP), AX
	MOVQ Sieve_middle(AX), R8
	MOVQ Sieve_last(AX), R9
	VPBROADCASTB (Sieve_bytes+0)(AX), Z16
	VPBROADCASTB (Sieve_bytes+1)(AX), Z17
	VPBROADCASTB (Sieve_bytes+2)(AX), Z18
	VPBROADCASTB Sieve_fold(AX), Z19
	VPBROADCASTB Sieve_foreign(AX), Z20
	MOVQ rows_base+32(FP), R10
	MOVQ rows_len+40(FP), R11
	MOVQ kept_base+56(FP), DI
	MOVQ $64, R14
	MOVQ $-1, R15
	XORQ R12, R12 // how many are kept

row:
	DECQ R11
	JLT done
	MOVWQZX (R10), BX
	ADDQ $2, R10
	MOVW BX, (DI)(R12*2)
	LEAQ (BX)(BX*2), BX
	MOVQ texts_base+8(FP), R13
	MOVQ (R13)(BX*8), SI
	MOVQ 8(R13)(BX*8), CX // the bytes that are left

window:
	MASK(CX, K1)
	MOVQ CX, DX
	SUBQ R9, DX
	MASK(DX, K2) // where the literal may start
	VMOVDQU8.Z (SI), K1, Z0
	VMOVDQU8.Z (SI)(R8*1), K2, Z1
	VMOVDQU8.Z (SI)(R9*1), K2, Z2
	VPTESTMB Z20, Z0, K3
	VPTERNLOGQ $0x56, Z16, Z19, Z0 // (Z0|Z19) ^ Z16
	VPTERNLOGQ $0x56, Z17, Z19, Z1
	VPTERNLOGQ $0x56, Z18, Z19, Z2
	VPTERNLOGQ $0xFE, Z2, Z1, Z0
	VPTESTNMB Z0, Z0, K2, K2
	KORTESTQ K2, K3
	JNE keep
	ADDQ $64, SI
	SUBQ $64, CX
	JGT window
	JMP row

keep:
	INCQ R12
	JMP row

done:
	MOVQ R12, ret+80(FP)
	VZEROUPPER
	RET
