package builtin

import (
	"bytes"
	"math"
	"strconv"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/numeric/picture"
)

func (r *registry) addNumberTemplates() {
	r.add("to_char(numeric,text)", numberToChar(func(dst []byte, p *picture.Picture, stored []byte) ([]byte, error) {
		rounded, err := numeric.Load(stored).Round(p.Decimals()).AppendStored(nil)
		if err != nil {
			return nil, err
		}
		return numeric.AppendText(dst, rounded), nil
	}))
	integer := numberToChar(func(dst []byte, _ *picture.Picture, v int64) ([]byte, error) {
		return strconv.AppendInt(dst, v, 10), nil
	})
	r.add("to_char(int4,text)", integer)
	r.add("to_char(int8,text)", integer)
	r.add("to_char(float4,text)", floatToChar(6))
	r.add("to_char(float8,text)", floatToChar(15))
	r.add("to_number(text,text)", withSite(func(site *Site) (Function, error) {
		pictures := pictureCache{site: site}
		return build2(func(dst, text, template []byte) ([]byte, error) {
			p, err := pictures.get(template)
			if err != nil || len(template) == 0 {
				return nil, orNull(err)
			}
			stored, err := p.Read(text)
			return append(dst, stored...), err
		}), nil
	}))
}

// pictureCache keeps the latest template.
type pictureCache struct {
	site     *Site
	template []byte
	picture  *picture.Picture
}

func (c *pictureCache) get(template []byte) (_ *picture.Picture, err error) {
	if c.picture == nil || !bytes.Equal(c.template, template) {
		style := c.site.Style
		c.template = append(c.template[:0], template...)
		c.picture, err = picture.New(template, picture.Locale{
			Numeric: style.Numeric, Monetary: style.Monetary, Encoding: style.Encoding,
			NumericDoubt: style.Doubts.Numeric, MonetaryDoubt: style.Doubts.Monetary,
		})
	}
	return c.picture, err
}

// numberToChar takes a function that appends a value in plain digits, rounded for the picture.
func numberToChar[T scalar](appendDigits func(dst []byte, p *picture.Picture, value T) ([]byte, error)) Function {
	return withSite(func(site *Site) (Function, error) {
		pictures := pictureCache{site: site}
		var digits []byte
		return build2(func(dst []byte, value T, template []byte) ([]byte, error) {
			p, err := pictures.get(template)
			if err == nil {
				digits, err = appendDigits(digits[:0], p, value)
			}
			if err != nil {
				return nil, err
			}
			return p.Append(dst, digits)
		}), nil
	})
}

func floatToChar(significantDigits int) Function {
	return numberToChar(func(dst []byte, p *picture.Picture, value float64) ([]byte, error) {
		// PostgreSQL cuts the output short there.
		if whole := len(strconv.AppendFloat(dst, math.Abs(value), 'f', 0, 64)); p.Decimals() > max(significantDigits-whole, 0) {
			return nil, sqlstate.Unsupported("to_char of a float with more than %d digits", significantDigits).WithHint("Cast it to numeric.")
		}
		return strconv.AppendFloat(dst, value, 'f', p.Decimals(), 64), nil
	})
}
