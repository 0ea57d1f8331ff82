package builtin

import (
	"math"
	"math/bits"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/bitstring"
	"github.com/pgsift/pgsift/internal/value/embedding"
	"github.com/pgsift/pgsift/internal/value/numeric"
	"github.com/pgsift/pgsift/internal/value/types"
)

// embeddings adds pgvector's functions for one of its two dense types.
type embeddings struct {
	r     *registry
	width embedding.Width
}

func (r *registry) addEmbeddings() {
	for _, width := range []embedding.Width{embedding.Full, embedding.Half} {
		e := embeddings{r, width}
		e.addDistances()
		e.addArithmetic()
		e.addCasts()
	}
	r.add("vector:hamming_distance(bit,bit)", bitDistance(func(either, both int) float64 { return float64(either - both) }))
	r.add("vector:jaccard_distance(bit,bit)", bitDistance(func(either, both int) float64 { return 1 - float64(both)/float64(max(either, 1)) }))
}

func (e embeddings) add(name, moreArgs string, choose func(*Site, *embedding.Pair) Function) {
	e.r.add("vector:"+name+"("+e.width.Name()+moreArgs+")", withSite(func(site *Site) (Function, error) {
		return choose(site, &embedding.Pair{Width: e.width}), nil
	}))
}

func (e embeddings) addDistances() {
	own := e.width.Name()
	for name, measure := range map[string]func(*embedding.Pair) float64{
		"l2_distance": func(p *embedding.Pair) float64 { return math.Sqrt(p.SquaredDistance()) },
		"l1_distance": (*embedding.Pair).TaxicabDistance, "cosine_distance": (*embedding.Pair).CosineDistance,
		"inner_product": (*embedding.Pair).InnerProduct, own + "_l2_squared_distance": (*embedding.Pair).SquaredDistance,
		own + "_negative_inner_product": func(p *embedding.Pair) float64 { return -p.InnerProduct() },
	} {
		e.add(name, ","+own, func(_ *Site, p *embedding.Pair) Function {
			return fn2(func(a, b []byte) (float64, error) {
				if err := p.Load(a, b); err != nil {
					return 0, err
				}
				return measure(p), nil
			})
		})
	}
	e.r.add("vector:vector_dims("+own+")", counted(embedding.Len))
	e.add(map[embedding.Width]string{embedding.Full: "vector_norm", embedding.Half: "l2_norm"}[e.width], "", func(_ *Site, p *embedding.Pair) Function {
		return total1(func(v []byte) float64 {
			p.A = e.width.Load(p.A, v)
			return embedding.Norm(p.A)
		})
	})
}

// addMaker adds a function whose result is what edit makes of its argument's floats.
func (e embeddings) addMaker(name, moreArgs string, to embedding.Width, edit func(floats []float32, c *Call, row uint16) ([]float32, error)) {
	e.add(name, moreArgs, func(_ *Site, p *embedding.Pair) Function {
		var result builder
		return fromKernel(func(c *Call) error {
			for _, row := range c.Rows {
				p.A = e.width.Load(p.A, c.Args[0].Bytes[row])
				floats, err := edit(p.A, c, row)
				if err != nil {
					return err
				}
				stored, err := to.AppendStored(result.empty(), floats)
				if err := result.keep(c, row, stored, err); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func (e embeddings) addArithmetic() {
	own := e.width.Name()
	for name, operate := range map[string]func(a, b float32) float32{
		"add": func(a, b float32) float32 { return a + b }, "sub": func(a, b float32) float32 { return a - b }, "mul": func(a, b float32) float32 { return a * b },
	} {
		e.add(own+"_"+name, ","+own, func(_ *Site, p *embedding.Pair) Function {
			return build2(func(dst, a, b []byte) ([]byte, error) {
				if err := p.Load(a, b); err != nil {
					return dst, err
				}
				for i, x := range p.A {
					p.A[i] = e.width.Round(operate(x, p.B[i]))
					switch {
					case infinite(float64(p.A[i])):
						return dst, errFloatOverflow
					case name == "mul" && p.A[i] == 0 && x != 0 && p.B[i] != 0:
						return dst, errFloatUnderflow
					}
				}
				return e.width.AppendStored(dst, p.A)
			})
		})
	}
	e.addMaker(own+"_concat", ","+own, e.width, func(floats []float32, c *Call, row uint16) ([]float32, error) {
		return append(floats, e.width.Load(nil, c.Args[1].Bytes[row])...), nil
	})
	e.addMaker("subvector", ",int4,int4", e.width, func(floats []float32, c *Call, row uint16) ([]float32, error) {
		start, count := c.Args[1].Words[row]-1, c.Args[2].Words[row]
		end := max(min(start+count, int64(len(floats))), 0)
		return floats[min(max(start, 0), end):end], nil
	})
	e.addMaker("l2_normalize", "", e.width, func(floats []float32, _ *Call, _ uint16) ([]float32, error) {
		norm := embedding.Norm(floats)
		if norm == 0 {
			return make([]float32, len(floats)), nil
		}
		for i, f := range floats {
			floats[i] = float32(float64(f) / norm)
		}
		return floats, nil
	})
	e.add("binary_quantize", "", func(*Site, *embedding.Pair) Function {
		return fn1(func(v []byte) ([]byte, error) {
			signs := make([]byte, embedding.Len(v))
			for i := range signs {
				signs[i] = '0' + byte(boolWord(e.width.At(v, i) > 0))
			}
			return bitstring.Parse(string(signs))
		})
	})
}

func (e embeddings) addCasts() {
	const modifiers = ",int4,bool"
	own, other := e.width.Name(), embedding.Full+embedding.Half-e.width
	e.r.add("vector:"+own+"("+own+modifiers+")", fn3(func(v []byte, typmod int64, _ bool) ([]byte, error) {
		return v, types.CheckVectorLength(v, int32(typmod))
	}))
	e.addMaker(own+"_to_"+other.Name(), modifiers, other, func(floats []float32, c *Call, row uint16) ([]float32, error) {
		return floats, types.CheckVectorLength(c.Args[0].Bytes[row], int32(c.Args[1].Words[row]))
	})
	e.add(own+"_to_float4", modifiers, func(site *Site, _ *embedding.Pair) Function {
		var elements []types.Element
		return build1(func(dst, v []byte) ([]byte, error) {
			elements = elements[:0]
			for i := range embedding.Len(v) {
				elements = append(elements, types.Element{Datum: types.FloatDatum(float64(e.width.At(v, i)))})
			}
			return appendList(site.Result, dst, elements, site.Style.Pool)
		})
	})
	for _, array := range []string{"_int4", "_float4", "_float8", "_numeric"} {
		e.r.add("vector:array_to_"+own+"("+array+modifiers+")", withSite(e.fromArray))
	}
}

func (e embeddings) fromArray(site *Site) (Function, error) {
	array := newArrayArgument(site, 0)
	var floats []float32
	return build2(func(dst, stored []byte, typmod int64) (_ []byte, err error) {
		switch err := array.load(stored); {
		case err != nil:
			return dst, err
		case len(array.dims) > 1:
			return dst, sqlstate.Errorf(sqlstate.DataException, "array must be 1-D")
		case firstNull(array.elements) >= 0:
			return dst, sqlstate.Errorf(sqlstate.NullValueNotAllowed, "array must not contain nulls")
		}
		floats = floats[:0]
		for _, element := range array.elements {
			f := element.Float()
			switch site.Args[0].Element.Kind {
			case types.Int4:
				f = float64(element.Word)
			case types.Numeric:
				f, err = numeric.Float(element.Bytes, 32)
			default:
			}
			if err != nil {
				return dst, err
			}
			floats = append(floats, float32(f))
		}
		if dst, err = e.width.AppendStored(dst, floats); err != nil {
			return dst, err
		}
		return dst, types.CheckVectorLength(dst, int32(typmod))
	}), nil
}

// bitDistance measures by how many bits are set in either string, and in both.
func bitDistance(measure func(either, both int) float64) Function {
	return fn2(func(a, b []byte) (float64, error) {
		if bitstring.Len(a) != bitstring.Len(b) {
			return 0, sqlstate.Errorf(sqlstate.DataException, "different bit lengths %d and %d", bitstring.Len(a), bitstring.Len(b))
		}
		either, both := 0, 0
		a, b = bitstring.Bytes(a), bitstring.Bytes(b)
		for i := range a {
			either, both = either+bits.OnesCount8(a[i]|b[i]), both+bits.OnesCount8(a[i]&b[i])
		}
		return measure(either, both), nil
	})
}
