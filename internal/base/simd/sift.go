package simd

import "golang.org/x/sys/cpu"

// HasAVX2 is set if the processor has all that the kernels of that name use.
var HasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI2

// HasAVX512 is set if the processor has all that the kernels of that name use.
var HasAVX512 = cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL && cpu.X86.HasBMI2

// Sieve turns away most of the texts that do not contain a literal, by looking for three of its bytes. The assembly knows its fields.
type Sieve struct {
	// middle and last are places in the literal, and bytes has what is at 0 and at those.
	middle, last int
	bytes        [3]byte
	// fold is the bit that is set in every byte before it is compared. A text with a byte that has a bit of foreign passes.
	fold, foreign byte
}

// NewSieve takes a literal that is not empty. With anyCase, that must be ASCII, and all texts that are not pass.
func NewSieve(literal []byte, anyCase bool) *Sieve {
	s := &Sieve{middle: len(literal) / 2, last: len(literal) - 1}
	if anyCase {
		s.fold, s.foreign = 'a'-'A', 0x80
	}
	s.bytes = [3]byte{literal[0] | s.fold, literal[s.middle] | s.fold, literal[s.last] | s.fold}
	return s
}

// Keep returns, in the memory of kept, those rows whose texts may contain the literal. Without HasAVX512 it is no faster than a search.
func (s *Sieve) Keep(texts [][]byte, rows, kept []uint16) []uint16 {
	if len(rows) == 0 {
		return kept[:0]
	}
	// Rows ascend, so this checks the bounds for the assembly.
	return kept[:sift(s, texts[:int(rows[len(rows)-1])+1], rows, kept[:len(rows)])]
}

func siftPortable(s *Sieve, texts [][]byte, rows, kept []uint16) (n int) {
	for _, row := range rows {
		text := texts[row]
		for i, b := range text {
			if b&s.foreign != 0 || i+s.last < len(text) && [3]byte{b | s.fold, text[i+s.middle] | s.fold, text[i+s.last] | s.fold} == s.bytes {
				kept[n] = row
				n++
				break
			}
		}
	}
	return n
}
