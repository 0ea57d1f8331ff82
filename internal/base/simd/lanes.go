// Package simd holds the assembly kernels that know no value's format. Each has a pure-Go twin, which other
// processors use and which the tests compare it with.
package simd

import "encoding/binary"

// Lanes is 32 independent running hashes.
type Lanes [32]uint32

// RowSize is the input that one round of Mix takes: four bytes for each lane.
const RowSize = 128

const fnvPrime = 16777619

// Mix folds whole rows into the lanes with the step of PostgreSQL's page
// checksum: FNV-1a, plus a shift that carries high bits down.
func (l *Lanes) Mix(rows []byte) { mix(l, rows) }

func mixPortable(l *Lanes, rows []byte) {
	for ; len(rows) >= RowSize; rows = rows[RowSize:] {
		for i := range l {
			mixed := l[i] ^ binary.LittleEndian.Uint32(rows[4*i:])
			l[i] = mixed*fnvPrime ^ mixed>>17
		}
	}
}
