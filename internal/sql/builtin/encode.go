package builtin

import (
	"bytes"
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"hash/crc32"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (r *registry) addEncodings() {
	digest := build1(func(dst, data []byte) ([]byte, error) {
		sum := md5.Sum(data)
		return hex.AppendEncode(dst, sum[:]), nil
	})
	r.add("md5(text)", digest)
	r.add("md5(bytea)", digest)
	for name, newHash := range map[string]func() hash.Hash{
		"sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	} {
		r.add(name+"(bytea)", withSite(func(*Site) (Function, error) {
			h := newHash()
			return build1(func(dst, data []byte) ([]byte, error) {
				h.Reset()
				h.Write(data)
				return h.Sum(dst), nil
			}), nil
		}))
	}
	r.add("crc32(bytea)", total1(func(data []byte) int64 { return int64(crc32.ChecksumIEEE(data)) }))
	r.add("crc32c(bytea)", total1(func(data []byte) int64 { return int64(crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))) }))
	r.add("decode(text,text)", build2(appendDecoded))
	r.add("encode(bytea,text)", build2(appendEncoded))
	for name, base := range map[string]int{"to_bin": 2, "to_oct": 8, "to_hex": 16} {
		r.add(name+"(int4)", build1(func(dst []byte, v int64) ([]byte, error) {
			return strconv.AppendUint(dst, uint64(uint32(v)), base), nil
		}))
		r.add(name+"(int8)", build1(func(dst []byte, v int64) ([]byte, error) { return strconv.AppendUint(dst, uint64(v), base), nil }))
	}
	r.add("ascii(text)", withCharset(func(cs charset) Function { return fn1(cs.firstCode) }))
	r.add("chr(int4)", withCharset(func(cs charset) Function { return build1(cs.appendCode) }))
	r.addConversions()
	r.addByteAccess()
}

func appendEncoded(dst, data, format []byte) ([]byte, error) {
	switch string(bytes.ToLower(format)) {
	case "hex":
		return hex.AppendEncode(dst, data), nil
	case "base64":
		return appendBase64(dst, data), nil
	case "escape":
		return appendEscaped(dst, data), nil
	}
	return nil, unknownFormat(format)
}

// appendDecoded reads regular base64 only: decoders differ in which faults they overlook.
func appendDecoded(dst, text, format []byte) (_ []byte, err error) {
	byteaText := string(text)
	switch string(bytes.ToLower(format)) {
	case "base64":
		if dst, err = base64.StdEncoding.AppendDecode(dst, text); err != nil {
			return nil, sqlstate.Unsupported("decoding irregular base64 text")
		}
		return dst, nil
	case "hex":
		byteaText = `\x` + byteaText
	case "escape":
		if strings.HasPrefix(byteaText, `\x`) {
			return nil, sqlstate.Errorf(sqlstate.InvalidTextRepresentation, "invalid input syntax for type bytea")
		}
	default:
		return nil, unknownFormat(format)
	}
	decoded, err := (&types.Type{Kind: types.Bytea}).Parse(byteaText, types.NoModifier, &types.Style{})
	return append(dst, decoded.Bytes...), err
}

func unknownFormat(format []byte) error {
	return sqlstate.Errorf(sqlstate.InvalidParameterValue, `unrecognized encoding: "%s"`, format)
}

// appendBase64 ends every full line, even the last.
func appendBase64(dst, data []byte) []byte {
	const bytesPerLine = 57
	for line := range slices.Chunk(data, bytesPerLine) {
		dst = base64.StdEncoding.AppendEncode(dst, line)
		if len(line) == bytesPerLine {
			dst = append(dst, '\n')
		}
	}
	return dst
}

func appendEscaped(dst, data []byte) []byte {
	for _, b := range data {
		switch {
		case b == 0 || b >= utf8.RuneSelf:
			dst = appendOctalEscape(dst, b)
		case b == '\\':
			dst = append(dst, b, b)
		default:
			dst = append(dst, b)
		}
	}
	return dst
}

func (cs charset) firstCode(text []byte) (int64, error) {
	switch {
	case len(text) == 0:
		return 0, nil
	case cs.singleByte || text[0] < utf8.RuneSelf:
		return int64(text[0]), nil
	case cs.encoding.IsEUC():
		return 0, sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "requested character too large")
	}
	code, _ := utf8.DecodeRune(text)
	return int64(code), nil
}

func (cs charset) appendCode(dst []byte, code int64) ([]byte, error) {
	switch {
	case code < 0:
		return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "character number must be positive")
	case code == 0:
		return nil, sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "null character not permitted")
	case code > utf8.MaxRune || cs.singleByte && code > math.MaxUint8 || cs.encoding.IsEUC() && code >= utf8.RuneSelf:
		return nil, sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "requested character too large for encoding: %d", code)
	case cs.singleByte:
		return append(dst, byte(code)), nil
	case !utf8.ValidRune(rune(code)):
		return nil, sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "requested character not valid for encoding: %d", code)
	}
	return utf8.AppendRune(dst, rune(code)), nil
}
