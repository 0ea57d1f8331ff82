package builtin

import (
	"math"

	"github.com/pgsift/pgsift/internal/value/libm"
)

const radiansPerDegree = math.Pi / 180

// addDegreeFunctions adds the trigonometry that is exact at 30, 45, 60 and 90 degrees. Each
// function is scaled by its own value at one of those angles, so that the errors cancel there.
// The conversions keep arm64 from fusing a product into a sum.
func (r *registry) addDegreeFunctions() {
	for name, f := range map[string]func(sin, cos float64) float64{
		"sind": func(sin, _ float64) float64 { return sin },
		"cosd": func(_, cos float64) float64 { return cos },
		"tand": func(sin, cos float64) float64 { return unsignedZero(sin / cos) },
		"cotd": func(sin, cos float64) float64 { return unsignedZero(cos / sin) },
	} {
		r.add(name+"(float8)", definedWithin(-math.MaxFloat64, math.MaxFloat64, func(x float64) float64 { return f(sinCosDegrees(x)) }))
	}
	r.add("asind(float8)", definedWithin(-1, 1, func(x float64) float64 {
		angle, _ := inverseDegrees(math.Abs(x))
		return math.Copysign(angle, x)
	}))
	r.add("acosd(float8)", definedWithin(-1, 1, func(x float64) float64 {
		ofSin, ofCos := inverseDegrees(math.Abs(x))
		if x < 0 {
			return 90 + ofSin
		}
		return ofCos
	}))
	r.add("atand(float8)", total1(func(x float64) float64 { return libm.Atan.Of(x) / libm.Atan.Of(1) * 45 }))
	r.add("atan2d(float8,float8)", total2(func(y, x float64) float64 { return libm.Atan2(y, x) / libm.Atan.Of(1) * 45 }))
}

func unsignedZero(x float64) float64 {
	if x == 0 {
		return 0
	}
	return x
}

func sinCosDegrees(x float64) (sin, cos float64) {
	sinSign, cosSign := 1.0, 1.0
	x = math.Mod(x, 360)
	if x < 0 {
		x, sinSign = -x, -1
	}
	if x > 180 {
		x, sinSign = 360-x, -sinSign
	}
	if x > 90 {
		x, cosSign = 180-x, -1
	}
	switch {
	case x <= 30:
		sin, cos = sinUpTo30(x), cosUpTo60(x)
	case x <= 60:
		sin, cos = cosUpTo60(90-x), cosUpTo60(x)
	default:
		sin, cos = cosUpTo60(90-x), sinUpTo30(90-x)
	}
	return sinSign * sin, cosSign * cos
}

func sinUpTo30(x float64) float64 {
	sin := func(x float64) float64 { return libm.Sin.Of(x * radiansPerDegree) }
	return sin(x) / sin(30) / 2
}

func cosUpTo60(x float64) float64 {
	fall := func(x float64) float64 { return 1 - libm.Cos.Of(x*radiansPerDegree) }
	return 1 - float64(fall(x)/fall(60)/2)
}

// inverseDegrees returns the angles whose sine and cosine is x, which is not negative.
func inverseDegrees(x float64) (ofSin, ofCos float64) {
	if x <= 0.5 {
		ofSin = float64(libm.Asin.Of(x) / libm.Asin.Of(0.5) * 30)
		return ofSin, 90 - ofSin
	}
	ofCos = float64(libm.Acos.Of(x) / libm.Acos.Of(0.5) * 60)
	return 90 - ofCos, ofCos
}
