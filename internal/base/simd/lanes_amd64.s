#include "textflag.h"

// STEP mixes 32 bytes of the row at SI into eight lanes. Y15 holds the prime.
#define STEP(offset, lanes, shifted) \
	VPXOR   offset(SI), lanes, lanes \
	VPSRLD  $17, lanes, shifted      \
	VPMULLD Y15, lanes, lanes        \
	VPXOR   shifted, lanes, lanes

// func mixAVX2(l *Lanes, rows []byte)
TEXT ·mixAVX2(SB), NOSPLIT, $0-32
	MOVQ l+0(FP), DI
	MOVQ rows_base+8(FP), SI
	MOVQ rows_len+16(FP), CX
	SHRQ $7, CX
	JZ   done

	MOVL         $16777619, AX
	VMOVD        AX, X14
	VPBROADCASTD X14, Y15
	VMOVDQU      0(DI), Y0
	VMOVDQU      32(DI), Y1
	VMOVDQU      64(DI), Y2
	VMOVDQU      96(DI), Y3

row:
	// A page's first reader is this loop, so it comes from main memory.
	PREFETCHT0 2048(SI)
	PREFETCHT0 2112(SI)
	STEP(0, Y0, Y4)
	STEP(32, Y1, Y5)
	STEP(64, Y2, Y6)
	STEP(96, Y3, Y7)
	ADDQ $128, SI
	DECQ CX
	JNZ  row

	VMOVDQU Y0, 0(DI)
	VMOVDQU Y1, 32(DI)
	VMOVDQU Y2, 64(DI)
	VMOVDQU Y3, 96(DI)
	VZEROUPPER

done:
	RET
