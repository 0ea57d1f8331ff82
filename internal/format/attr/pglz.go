package attr

// Layout: common/pg_lzcompress.h.

// expandPGLZ reports whether input expands to exactly fill out.
//
// The input is groups of eight items, each group led by a byte whose bits, low
// first, tell a literal byte (0) from a reference to earlier output (1).
func expandPGLZ(out, input []byte) bool {
	const noFlagsLeft = 1
	flags, written := uint(noFlagsLeft), 0
	for len(input) > 0 && written < len(out) {
		if flags == noFlagsLeft {
			flags, input = 0x100|uint(input[0]), input[1:]
			continue
		}
		isReference := flags&1 == 1
		flags >>= 1
		if !isReference {
			out[written], input = input[0], input[1:]
			written++
			continue
		}
		distance, length, size := pglzReference(input)
		if distance == 0 || distance > written {
			return false
		}
		input = input[size:]
		// A reference may overlap its own output; each copy doubles what there is to repeat.
		from, end := written-distance, min(written+length, len(out))
		for written < end {
			written += copy(out[written:end], out[from:written])
		}
	}
	return len(input) == 0 && written == len(out)
}

// pglzReference decodes a reference of size bytes. The distance is 0 if it is cut short.
func pglzReference(input []byte) (distance, length, size int) {
	const shortest, extended = 3, 18
	length, size = int(input[0]&0x0F)+shortest, 2
	if length == extended {
		size = 3
	}
	if len(input) < size {
		return 0, 0, 0
	}
	if length == extended {
		length += int(input[2])
	}
	return int(input[0]>>4)<<8 | int(input[1]), length, size
}
