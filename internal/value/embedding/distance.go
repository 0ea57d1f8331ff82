package embedding

import (
	"math"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Pair is two vectors of one length, taken apart. It keeps its memory from one pair to the next.
type Pair struct {
	Width Width
	A, B  []float32
}

// Load fails if the lengths differ.
func (p *Pair) Load(a, b []byte) error {
	if Len(a) != Len(b) {
		return sqlstate.Errorf(sqlstate.DataException, "different %s dimensions %d and %d", p.Width.Name(), Len(a), Len(b))
	}
	p.A, p.B = p.Width.Load(p.A, a), p.Width.Load(p.B, b)
	return nil
}

// fused is sum + x·y without rounding the product, which a float64 holds exactly.
func fused(sum, x, y float32) float32 { return float32(float64(sum) + float64(x)*float64(y)) }

// dot adds in eight lanes, then in four, then one at a time. A halfvec has no step with four.
func (p *Pair) dot(x, y []float32) float32 {
	var s0, s1, s2, s3, s4, s5, s6, s7 float32
	for ; len(x) >= 8 && len(y) >= 8; x, y = x[8:], y[8:] {
		s0, s1, s2, s3 = fused(s0, x[0], y[0]), fused(s1, x[1], y[1]), fused(s2, x[2], y[2]), fused(s3, x[3], y[3])
		s4, s5, s6, s7 = fused(s4, x[4], y[4]), fused(s5, x[5], y[5]), fused(s6, x[6], y[6]), fused(s7, x[7], y[7])
	}
	s0, s1, s2, s3 = s0+s4, s1+s5, s2+s6, s3+s7
	if len(x) >= 4 && p.Width == Full {
		s0, s1, s2, s3 = fused(s0, x[0], y[0]), fused(s1, x[1], y[1]), fused(s2, x[2], y[2]), fused(s3, x[3], y[3])
		x, y = x[4:], y[4:]
	}
	sum := (s0 + s2) + (s1 + s3)
	for i := range x {
		sum = fused(sum, x[i], y[i])
	}
	return sum
}

// InnerProduct is the dot product.
func (p *Pair) InnerProduct() float64 { return float64(p.dot(p.A, p.B)) }

// SquaredDistance uses the pair up.
func (p *Pair) SquaredDistance() float64 {
	for i, b := range p.B[:len(p.A)] {
		p.A[i] -= b
	}
	return float64(p.dot(p.A, p.A))
}

// TaxicabDistance uses the pair up.
func (p *Pair) TaxicabDistance() float64 {
	for i, b := range p.B[:len(p.A)] {
		p.A[i], p.B[i] = max(p.A[i]-b, b-p.A[i]), 1
	}
	return p.InnerProduct()
}

// CosineDistance is NaN if a vector is all zeros.
func (p *Pair) CosineDistance() float64 {
	similarity := p.InnerProduct() / math.Sqrt(float64(p.dot(p.A, p.A))*float64(p.dot(p.B, p.B)))
	return 1 - min(max(similarity, -1), 1)
}

// Norm returns a vector's length, which is summed as float64s. The order, and so the last digit, differs between pgvector's own builds.
func Norm(list []float32) float64 {
	var lanes [4]float64
	for ; len(list) >= len(lanes); list = list[len(lanes):] {
		for i := range lanes {
			lanes[i] += float64(list[i]) * float64(list[i])
		}
	}
	sum := (lanes[0] + lanes[2]) + (lanes[1] + lanes[3])
	for _, f := range list {
		sum += float64(f) * float64(f)
	}
	return math.Sqrt(sum)
}
