#include "go_asm.h"
#include "textflag.h"

#define BROADCAST(value, to) MOVQ $value, AX; VPBROADCASTQ AX, to

// func decodeAVX512(b *shortForm, words *[ShortBlock]int64, sizes *[ShortBlock]uint64, wanted uint64) (left, magnitudes uint64)
TEXT ·decodeAVX512(SB), NOSPLIT, $0-48
	MOVQ b+0(FP), SI
	MOVQ words+8(FP), DI
	MOVQ sizes+16(FP), R10
	MOVQ wanted+24(FP), R8
	MOVQ R8, DX
	ORQ $1, DX
	BSRQ DX, DX
	INCQ DX // how many values there are

	VPBROADCASTQ shortForm_header(SI), Z16
	VPBROADCASTQ shortForm_places(SI), Z17
	VPBROADCASTQ shortForm_unit(SI), Z18
	VPBROADCASTQ shortForm_reciprocal(SI), Z19
	MOVQ shortForm_rest(SI), BX
	IMUL3Q $const_base, BX, AX
	VPBROADCASTQ AX, Z20 // the weight of the first two digits together
	SHLQ $32, BX
	ORQ $(1<<16+const_base), BX
	VPBROADCASTQ BX, Z21 // the weights within each pair of digits
	BROADCAST(64, Z22)
	BROADCAST(const_shortFormAndScale, Z23)
	BROADCAST(0x270F270F270F270F, Z24) // the highest digit
	BROADCAST(0xFFFF, Z25)
	BROADCAST(const_shortNegative, Z26)
	BROADCAST(1, Z27)
	BROADCAST(4, Z28)
	VPXORQ Z29, Z29, Z29
	VPXORQ Z30, Z30, Z30 // magnitudes
	XORQ R9, R9 // a bit for each that is decoded
	XORQ CX, CX

loop:
	CMPQ CX, DX
	JGE done
	SHRXQ CX, R8, AX
	KMOVB AX, K1 // the lanes that are still valid

	VMOVDQU64 (R10)(CX*8), Z0
	VPSLLQ $3, Z0, Z1
	VPSUBQ Z1, Z22, Z1 // bits to cut off. Any size past 8 cuts off all.
	VMOVDQU64 (DI)(CX*8), Z2
	VPSRLQ $48, Z2, Z3 // last
	VPSRLVQ Z1, Z2, Z2 // word
	VPTESTMQ Z3, Z3, K1, K1
	VPSRLQ $16, Z2, Z3 // digits

	VPSLLQ $57, Z2, Z4
	VPSRAQ $57, Z4, Z4
	VPADDQ Z17, Z4, Z4 // total
	VPCMPUQ $2, Z28, Z4, K1, K1
	VPADDQ Z27, Z4, Z5
	VPADDQ Z5, Z5, Z5
	VPCMPUQ $2, Z5, Z0, K1, K1
	VPSLLQ $4, Z4, Z4
	VPSUBQ Z4, Z22, Z4
	VPSLLVQ Z4, Z3, Z4 // aligned
	VPSRLQ $48, Z4, Z5
	VPMULUDQ Z19, Z5, Z6
	VPSRLQ $const_reciprocalShift, Z6, Z6 // shown

	VPMULUDQ Z18, Z6, Z7
	VPXORQ Z5, Z7, Z7 // invalid
	VPANDQ Z23, Z2, Z5
	VPTERNLOGQ $0xF6, Z16, Z5, Z7 // Z7 | Z5^Z16
	VPTERNLOGQ $0xF8, Z27, Z0, Z7 // Z7 | Z0&Z27
	VPSUBUSW Z24, Z3, Z5
	VPORQ Z5, Z7, Z7
	VPTESTNMQ Z7, Z7, K1, K1
	VPTESTMQ Z3, Z3, K2
	VPTESTNMQ Z25, Z3, K2, K2 // the first digit is 0
	KANDNB K1, K2, K1

	VPMADDWD Z21, Z4, Z4
	VPMULUDQ Z20, Z4, Z5
	VPSRLQ $32, Z4, Z4
	VPADDQ Z4, Z5, Z5
	VPADDQ Z6, Z5, Z5 // whole
	VPORQ Z5, Z30, K1, Z30
	VPTESTMQ Z26, Z2, K2
	VPSUBQ Z5, Z29, K2, Z5
	VMOVDQU64 Z5, (DI)(CX*8)

	KMOVB K1, AX
	SHLXQ CX, AX, AX
	ORQ AX, R9
	ADDQ $8, CX
	JMP loop

done:
	XORQ R8, R9
	MOVQ R9, left+32(FP)
	VEXTRACTI64X4 $1, Z30, Y0
	VPORQ Y30, Y0, Y0
	VEXTRACTI128 $1, Y0, X1
	VPOR X1, X0, X0
	VPEXTRQ $1, X0, AX
	VMOVQ X0, BX
	ORQ BX, AX
	MOVQ AX, magnitudes+40(FP)
	VZEROUPPER
	RET
