package builtin

import "github.com/pgsift/pgsift/internal/value/numeric"

func (r *registry) addNumerics() {
	r.add("numeric_add(numeric,numeric)", numericOperator(numeric.Number.Add).exactly(ExactSum))
	r.add("numeric_sub(numeric,numeric)", numericOperator(numeric.Number.Sub).exactly(ExactDifference))
	r.add("numeric_mul(numeric,numeric)", numericOperator(numeric.Number.Mul).exactly(ExactProduct))
	r.add("numeric_div(numeric,numeric)", partialNumericOperator(numeric.Number.Div))
	r.add("numeric_mod(numeric,numeric)", partialNumericOperator(numeric.Number.Mod))
	r.add("mod(numeric,numeric)", partialNumericOperator(numeric.Number.Mod))
	r.add("div(numeric,numeric)", partialNumericOperator(numeric.Number.Quo))
	power := withSite(func(site *Site) (Function, error) {
		return partialNumericOperator(func(n, m numeric.Number) (numeric.Number, error) { return n.Pow(m, site.Style.Release) }), nil
	})
	for _, name := range [...]string{"numeric_power", "pow", "power"} {
		r.add(name+"(numeric,numeric)", power)
	}
	r.add("log(numeric,numeric)", partialNumericOperator(numeric.Number.Log))
	r.add("gcd(numeric,numeric)", numericOperator(numeric.Number.GCD))
	r.add("lcm(numeric,numeric)", numericOperator(numeric.Number.LCM))

	r.add("numeric_uplus(numeric)", sameBytes)
	r.add("numeric_uminus(numeric)", numericFunction(numeric.Number.Neg))
	r.add("numeric_abs(numeric)", numericFunction(numeric.Number.Abs))
	r.add("abs(numeric)", numericFunction(numeric.Number.Abs))
	r.add("ceil(numeric)", numericFunction(numeric.Number.Ceil))
	r.add("ceiling(numeric)", numericFunction(numeric.Number.Ceil))
	r.add("floor(numeric)", numericFunction(numeric.Number.Floor))
	r.add("trim_scale(numeric)", numericFunction(numeric.Number.TrimScale))
	r.add("round(numeric)", numericFunction(func(n numeric.Number) numeric.Number { return n.Round(0) }))
	r.add("trunc(numeric)", numericFunction(func(n numeric.Number) numeric.Number { return n.Trunc(0) }))
	r.add("round(numeric,int4)", numericRescale(numeric.Number.Round))
	r.add("trunc(numeric,int4)", numericRescale(numeric.Number.Trunc))
	r.add("sign(numeric)", numericFunction(func(n numeric.Number) numeric.Number {
		if n.IsNaN() {
			return n
		}
		return numeric.Int(int64(n.Sign()))
	}))
	r.add("scale(numeric)", numericScale(numeric.Number.Scale))
	r.add("min_scale(numeric)", numericScale(func(n numeric.Number) int { return n.TrimScale().Scale() }))
	r.add("sqrt(numeric)", partialNumericFunction(numeric.Number.Sqrt))
	r.add("exp(numeric)", partialNumericFunction(numeric.Number.Exp))
	r.add("ln(numeric)", partialNumericFunction(numeric.Number.Ln))
	r.add("log(numeric)", partialNumericFunction(numeric.Int(10).Log))
	r.add("log10(numeric)", partialNumericFunction(numeric.Int(10).Log))
	r.add("factorial(int8)", build1(func(dst []byte, n int64) ([]byte, error) {
		product, err := numeric.Factorial(n)
		return appendNumber(dst, product, err)
	}))
}

func numericScale(of func(numeric.Number) int) Function {
	return fn1(func(stored []byte) (int64, error) {
		if n := numeric.Load(stored); n.IsFinite() {
			return int64(of(n)), nil
		}
		return 0, errNull
	})
}

func partialNumericFunction(f func(numeric.Number) (numeric.Number, error)) Function {
	return build1(func(dst, stored []byte) ([]byte, error) {
		n, err := f(numeric.Load(stored))
		return appendNumber(dst, n, err)
	})
}

// appendNumber stores the result of a computation that may have failed.
func appendNumber(dst []byte, n numeric.Number, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return n.AppendStored(dst)
}

func withArithmetic(f Function, arithmetic func(a, b numeric.Number) (numeric.Number, error)) Function {
	f.Arithmetic = arithmetic
	return f
}

func (f Function) exactly(operation Exact) Function {
	f.Exact = operation
	return f
}

func numericFunction(f func(numeric.Number) numeric.Number) Function {
	return withArithmetic(
		build1(func(dst, a []byte) ([]byte, error) { return f(numeric.Load(a)).AppendStored(dst) }),
		func(a, _ numeric.Number) (numeric.Number, error) { return f(a), nil })
}

func numericRescale(f func(numeric.Number, int) numeric.Number) Function {
	return withArithmetic(
		build2(func(dst, a []byte, scale int64) ([]byte, error) {
			return f(numeric.Load(a), int(scale)).AppendStored(dst)
		}),
		func(a, b numeric.Number) (numeric.Number, error) {
			scale, _, _ := b.Parts()
			return f(a, int(scale)), nil
		})
}

func numericOperator(f func(a, b numeric.Number) numeric.Number) Function {
	return partialNumericOperator(func(a, b numeric.Number) (numeric.Number, error) { return f(a, b), nil })
}

func partialNumericOperator(f func(a, b numeric.Number) (numeric.Number, error)) Function {
	return withArithmetic(build2(func(dst, a, b []byte) ([]byte, error) {
		n, err := f(numeric.Load(a), numeric.Load(b))
		return appendNumber(dst, n, err)
	}), f)
}
