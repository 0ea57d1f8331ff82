#include "go_asm.h"
#include "textflag.h"

#define SPLAT(value, register) \
	MOVQ         $value, AX; \
	VMOVQ        AX, X0;     \
	VPBROADCASTQ X0, register

// func decodeQuadsAVX2(out []tid.TID, deltas []byte, packed uint64, tables *quadTables) (count, size int, last uint64)
TEXT ·decodeQuadsAVX2(SB), NOSPLIT, $0-88
	MOVQ         out_base+0(FP), DI
	MOVQ         deltas_base+24(FP), SI
	MOVQ         deltas_len+32(FP), R8
	VPBROADCASTQ packed+48(FP), Y3
	MOVQ         tables+56(FP), R9
	SPLAT(0x7F7F7F7F7F7F7F7F, X4)       // payload bits
	SPLAT(0x8001800180018001, X5)       // weights of a pair of bytes: 1 and 1<<7
	SPLAT(0x4000000140000001, X6)       // weights of a pair of pairs: 1 and 1<<14
	SPLAT(const_offsetMask, Y7)
	XORL         BX, BX                 // bytes read
	XORL         CX, CX                 // TIDs written
	SUBQ         $16, R8                // the last place at which a load stays within deltas

quad:
	CMPQ      BX, R8
	JGT       done
	VMOVDQU   (SI)(BX*1), X0
	VPMOVMSKB X0, AX
	ANDL      $((1<<const_maxQuadSize)-1), AX
	MOVBLZX   (R9)(AX*2), DX
	TESTL     DX, DX
	JZ        done
	ADDQ      DX, BX
	MOVBLZX   1(R9)(AX*2), AX
	SHLL      $4, AX

	// Put each delta together in its lane.
	VPAND      X4, X0, X0
	VPSHUFB    quadTables_shuffles(R9)(AX*1), X0, X0
	VPMADDUBSW X0, X5, X0
	VPMADDWD   X6, X0, X0

	// Add them up, from the last TID on.
	VPSLLDQ   $4, X0, X1
	VPADDD    X1, X0, X0
	VPSLLDQ   $8, X0, X1
	VPADDD    X1, X0, X0
	VPMOVZXDQ X0, Y0
	VPADDQ    Y3, Y0, Y0
	VPERMQ    $0xFF, Y0, Y3

	// Unpack the sums.
	VPSRLQ  $const_offsetBits, Y0, Y1
	VPSLLQ  $16, Y1, Y1
	VPAND   Y7, Y0, Y0
	VPOR    Y1, Y0, Y0
	VMOVDQU Y0, (DI)(CX*8)
	ADDQ    $const_quadLength, CX
	JMP     quad

done:
	MOVQ  CX, count+64(FP)
	MOVQ  BX, size+72(FP)
	VMOVQ X3, last+80(FP)
	VZEROUPPER
	RET
