// Package bitstring implements PostgreSQL's bit and bit varying.
//
// The stored form is the number of bits, in four bytes, and then the bits from
// the top of the first byte on. The last byte is padded with zeros.
package bitstring

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	headerSize = 4
	// MaxDeclared is the largest n of bit(n).
	MaxDeclared = 8 * 10 << 20
)

// Sound reports whether stored is a bit string. All other functions assume that.
func Sound(stored []byte) bool {
	return len(stored) >= headerSize && (Len(stored)+7)/8 == len(stored)-headerSize
}

// Len returns the number of bits.
func Len(stored []byte) int { return int(binary.LittleEndian.Uint32(stored)) }

// Bytes returns the bits with their padding.
func Bytes(stored []byte) []byte { return stored[headerSize:] }

// At returns bit i, counted from 0 at the left. It is 0 beyond either end.
func At(stored []byte, i int) byte {
	if i < 0 || i >= Len(stored) {
		return 0
	}
	return stored[headerSize+i/8] >> (7 - i%8) & 1
}

// Append appends a string of n bits, each of which at returns.
func Append(dst []byte, n int, at func(i int) byte) []byte {
	dst = binary.LittleEndian.AppendUint32(dst, uint32(n))
	for i := range n {
		if i%8 == 0 {
			dst = append(dst, 0)
		}
		dst[len(dst)-1] |= at(i) << (7 - i%8)
	}
	return dst
}

// AppendText appends the bits as digits.
func AppendText(dst, stored []byte) []byte {
	for i := range Len(stored) {
		dst = append(dst, '0'+At(stored, i))
	}
	return dst
}

// Compare orders bit by bit, and puts a prefix first.
func Compare(a, b []byte) int {
	return cmp.Or(bytes.Compare(Bytes(a), Bytes(b)), cmp.Compare(Len(a), Len(b)))
}

// Parse reads binary digits, which may follow a B, or hexadecimal ones after an X.
func Parse(text string) ([]byte, error) {
	digits, name, width := "01", "binary", 1
	if text != "" && text[0]|0x20 == 'x' {
		text, digits, name, width = text[1:], "0123456789abcdefABCDEF", "hexadecimal", 4
	} else if text != "" && text[0]|0x20 == 'b' {
		text = text[1:]
	}
	if rest := strings.TrimLeft(text, digits); rest != "" {
		return nil, sqlstate.Errorf(sqlstate.InvalidTextRepresentation, `"%.1s" is not a valid %s digit`, rest, name)
	}
	return Append(nil, width*len(text), func(i int) byte {
		value := strings.IndexByte(digits, text[i/width]|0x20)
		return byte(value) >> (width - 1 - i%width) & 1
	}), nil
}

// CheckLength refuses a string that is not of a declared length, or if varying is set, one that is longer.
func CheckLength(stored []byte, declared int32, varying bool) error {
	switch n := Len(stored); {
	case declared <= 0 || n == int(declared) || varying && n < int(declared):
		return nil
	case varying:
		return sqlstate.Errorf(sqlstate.StringDataRightTruncation, "bit string too long for type bit varying(%d)", declared)
	default:
		return sqlstate.Errorf(sqlstate.StringDataLengthMismatch, "bit string length %d does not match type bit(%d)", n, declared)
	}
}

// AppendBinary appends the protocol's form.
func AppendBinary(dst, stored []byte) []byte {
	return append(binary.BigEndian.AppendUint32(dst, uint32(Len(stored))), Bytes(stored)...)
}

// ParseBinary is the inverse of AppendBinary. It returns nil if sent is not valid.
func ParseBinary(sent []byte) []byte {
	if len(sent) < headerSize {
		return nil
	}
	stored := append(binary.LittleEndian.AppendUint32(nil, binary.BigEndian.Uint32(sent)), sent[headerSize:]...)
	if !Sound(stored) {
		return nil
	}
	return Append(nil, Len(stored), func(i int) byte { return At(stored, i) })
}
