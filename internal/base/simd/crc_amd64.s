#include "textflag.h"

// SUM adds the CX bytes at SI to the checksum in AX.
#define SUM(words, four, two, one, done) \
words: \
	CMPQ   CX, $8 \
	JB     four \
	CRC32Q (SI), AX \
	ADDQ   $8, SI \
	SUBQ   $8, CX \
	JMP    words \
four: \
	TESTQ  $4, CX \
	JZ     two \
	CRC32L (SI), AX \
	ADDQ   $4, SI \
two: \
	TESTQ  $2, CX \
	JZ     one \
	CRC32W (SI), AX \
	ADDQ   $2, SI \
one: \
	TESTQ  $1, CX \
	JZ     done \
	CRC32B (SI), AX \
done:

// func crc32cSSE42(first, second []byte) uint32
TEXT ·crc32cSSE42(SB), NOSPLIT, $0-52
	MOVL $0xFFFFFFFF, AX
	MOVQ first_base+0(FP), SI
	MOVQ first_len+8(FP), CX
	SUM(words1, four1, two1, one1, done1)
	MOVQ second_base+24(FP), SI
	MOVQ second_len+32(FP), CX
	SUM(words2, four2, two2, one2, done2)
	NOTL AX
	MOVL AX, ret+48(FP)
	RET
