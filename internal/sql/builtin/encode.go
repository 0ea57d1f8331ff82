package builtin

import (
	"bytes"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"math"
	"slices"
	"strconv"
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
	r.add("sha256(bytea)", build1(func(dst, data []byte) ([]byte, error) {
		sum := sha256.Sum256(data)
		return append(dst, sum[:]...), nil
	}))
	r.add("decode(text,text)", build2(appendDecoded))
	r.add("encode(bytea,text)", build2(appendEncoded))
	r.add("to_hex(int4)", build1(func(dst []byte, v int64) ([]byte, error) { return strconv.AppendUint(dst, uint64(uint32(v)), 16), nil }))
	r.add("to_hex(int8)", build1(func(dst []byte, v int64) ([]byte, error) { return strconv.AppendUint(dst, uint64(v), 16), nil }))
	r.add("ascii(text)", withCharset(func(cs charset) Function { return total1(cs.firstCode) }))
	r.add("chr(int4)", withCharset(func(cs charset) Function { return build1(cs.appendCode) }))
	r.add("quote_ident(text)", build1(func(dst, name []byte) ([]byte, error) {
		return append(dst, types.QuoteIdentifier(string(name))...), nil
	}))
	r.add("quote_literal(text)", build1(appendQuotedLiteral))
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
	return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, `unrecognized encoding: "%s"`, format)
}

// appendDecoded reads regular text only: decoders differ in which faults they overlook.
func appendDecoded(dst, text, format []byte) (_ []byte, err error) {
	switch string(bytes.ToLower(format)) {
	case "hex":
		dst, err = hex.AppendDecode(dst, text)
	case "base64":
		dst, err = base64.StdEncoding.AppendDecode(dst, text)
	default:
		return nil, sqlstate.Unsupported(`decoding the format "%s"`, format).WithHint("Use hex or base64.")
	}
	if err != nil {
		return nil, sqlstate.Unsupported("decoding irregular %s text", format)
	}
	return dst, nil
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

func appendQuotedLiteral(dst, text []byte) ([]byte, error) {
	if slices.Contains(text, '\\') {
		dst = append(dst, 'E')
	}
	dst = append(dst, '\'')
	for _, b := range text {
		if b == '\'' || b == '\\' {
			dst = append(dst, b)
		}
		dst = append(dst, b)
	}
	return append(dst, '\''), nil
}

func (cs charset) firstCode(text []byte) int64 {
	switch {
	case len(text) == 0:
		return 0
	case cs.singleByte:
		return int64(text[0])
	}
	code, _ := utf8.DecodeRune(text)
	return int64(code)
}

func (cs charset) appendCode(dst []byte, code int64) ([]byte, error) {
	switch {
	case code < 0:
		return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "character number must be positive")
	case code == 0:
		return nil, sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "null character not permitted")
	case code > utf8.MaxRune || cs.singleByte && code > math.MaxUint8:
		return nil, sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "requested character too large for encoding: %d", code)
	case cs.singleByte:
		return append(dst, byte(code)), nil
	case !utf8.ValidRune(rune(code)):
		return nil, sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "requested character not valid for encoding: %d", code)
	}
	return utf8.AppendRune(dst, rune(code)), nil
}
