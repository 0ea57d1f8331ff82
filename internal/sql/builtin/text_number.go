package builtin

import (
	"bytes"

	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/numeric/picture"
)

func (r *registry) addNumberTemplates() {
	r.add("to_char(numeric,text)", numberToChar(func(dst []byte, p *picture.Picture, stored []byte) ([]byte, error) {
		return p.AppendNumeric(dst, numeric.Load(stored))
	}))
	r.add("to_char(int4,text)", integerToChar(32))
	r.add("to_char(int8,text)", integerToChar(64))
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

func numberToChar[T scalar](write func(dst []byte, p *picture.Picture, value T) ([]byte, error)) Function {
	return withSite(func(site *Site) (Function, error) {
		pictures := pictureCache{site: site}
		return build2(func(dst []byte, value T, template []byte) ([]byte, error) {
			p, err := pictures.get(template)
			if err != nil {
				return nil, err
			}
			return write(dst, p, value)
		}), nil
	})
}

func integerToChar(bits int) Function {
	return numberToChar(func(dst []byte, p *picture.Picture, value int64) ([]byte, error) {
		return p.AppendInteger(dst, value, bits)
	})
}

func floatToChar(significantDigits int) Function {
	return numberToChar(func(dst []byte, p *picture.Picture, value float64) ([]byte, error) {
		return p.AppendFloat(dst, value, significantDigits)
	})
}
